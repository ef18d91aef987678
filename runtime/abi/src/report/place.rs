//! Where a fault is, how the kernel got there, and quoting both.

use std::fmt;

use serde::Serialize;

/// A place in the source. Where there are no source lines, a place in a function's IR.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub struct Place {
    /// The file's name.
    pub file: String,
    /// The line, from one. Zero if it is not known.
    pub line: u32,
    /// The column, in bytes from one. Zero if it is not known.
    pub column: u32,
    /// The function, if the line is one of its IR.
    pub function: Option<String>,
    /// The text of the line, if it is at hand.
    pub source: Option<String>,
    /// The definitions of the macro that is used here, and of those that it passes on to.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub macros: Vec<MacroDefinition>,
    /// The calls that led here, the innermost first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub callers: Vec<Place>,
}

/// A macro that faulty code came from.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub struct MacroDefinition {
    /// Its name.
    pub name: String,
    /// Where that follows `#define`.
    #[serde(flatten)]
    pub place: Place,
    /// Whether it is the only definition. The preprocessor chose between several.
    pub is_certain: bool,
}

impl MacroDefinition {
    /// The definition of `name` at `place`.
    pub fn new(name: String, place: Place, is_certain: bool) -> Self {
        Self { name, place, is_certain }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

impl Place {
    /// Writes the line, and then the macros and the calls that led to it.
    pub(super) fn trace(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.quote(f)?;
        for MacroDefinition { name, place, is_certain } in &self.macros {
            let doubt = if *is_certain { "" } else { "perhaps as " };
            write!(f, "\n  in the macro `{name}`, {doubt}defined at {place}")?;
            place.quote(f)?;
        }
        for call in &self.callers {
            write!(f, "\n  called from {call}")?;
            call.trace(f)?;
        }
        Ok(())
    }

    /// The most characters shown on each side of the caret. Generated source may be one long line.
    const CONTEXT: usize = 100;

    /// Writes the line, and a caret under the column.
    fn quote(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(text) = &self.source else { return Ok(()) };
        let shown = |c: char| if c.is_control() && c != '\t' { ' ' } else { c };
        let column = text.floor_char_boundary(self.column.saturating_sub(1) as usize);
        let (before, after) = text.split_at(column);
        let hidden = before.chars().count().saturating_sub(Self::CONTEXT);
        let before: String = before.chars().skip(hidden).map(shown).collect();
        let after: String = after.chars().take(Self::CONTEXT).map(shown).collect();
        let indent: String = before.chars().map(|c| if c == '\t' { c } else { ' ' }).collect();
        let number = format!("{:>5}", self.line);
        write!(f, "\n{number} | {before}{after}\n{:1$} | {indent}^", "", number.len())
    }
}
