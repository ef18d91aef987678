//! What a check found.

mod class;
mod describe;
mod faults;
mod sink;

use std::fmt;

use serde::Serialize;

pub use class::{Checks, ReportClass};
pub(crate) use describe::Finding;
pub use sink::{Reports, Site};

/// A fault of a kernel. It prints as a line that says what happened, and then the source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Its kind.
    pub class: ReportClass,
    /// The kernel's name.
    pub kernel: String,
    /// Where it happened.
    #[serde(flatten)]
    pub place: Place,
    /// What happened.
    pub message: String,
    /// How often it happened there, in the first launch in which it did.
    pub count: u64,
    /// The global id of the first work-item that it happened to, if it concerns one.
    pub work_item: Option<[u64; 3]>,
    /// The memory concerned.
    pub object: Option<ReportedObject>,
    /// For a race, the earlier access.
    pub other: Option<OtherAccess>,
}

/// A place in the source. Where there are no source lines, a place in a function's IR.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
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
}

/// A place in one of a kernel's objects.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ReportedObject {
    /// The argument's or variable's name, if it has one.
    pub name: Option<String>,
    /// Its address space.
    pub space: String,
    /// Its size in bytes.
    pub size: u64,
    /// The bytes from its start to the access.
    pub offset: i64,
}

/// The access that another races with.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct OtherAccess {
    /// Where it is.
    #[serde(flatten)]
    pub place: Place,
    /// The global id of the work-item that made it.
    pub work_item: [u64; 3],
    /// Whether it changed the memory.
    pub writes: bool,
}

impl Report {
    /// A fault of the host program, which has neither a kernel nor a place.
    pub fn of_host(class: ReportClass, message: String) -> Self {
        let (kernel, place, work_item, object, other) = Default::default();
        Self { class, kernel, place, message, count: 1, work_item, object, other }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { class, place, kernel, message, count, .. } = self;
        if kernel.is_empty() && place.file.is_empty() {
            return write!(f, "trefoil: {class}: {message}");
        }
        write!(f, "trefoil: {class}: {place}: in kernel `{kernel}`, ")?;
        if let Some(function) = place.function.as_ref().filter(|&function| function != kernel) {
            write!(f, "function `{function}`, ")?;
        }
        f.write_str(message)?;
        if *count > 1 {
            write!(f, " ({count} times)")?;
        }
        place.quote(f)?;
        match self.other.as_ref().filter(|other| other.place != *place) {
            Some(other) => {
                write!(f, "\ntrefoil: {class}: {}: note: the other access is here", other.place)?;
                other.place.quote(f)
            }
            None => Ok(()),
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

impl Place {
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
