//! What a frontend has to say about its input.

use std::fmt;

use crate::{Loc, Module};

/// How grave a [`Diagnostic`] is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Severity {
    /// The build fails.
    #[default]
    Error,
    /// The build goes on.
    Warning,
    /// Explains the diagnostic before it.
    Note,
}

/// A message about a place in the input. It prints as a line of a build log:
///
/// ```
/// let refusal = trefoil_nir::Diagnostic::error("this is odd").at("k.cl", 3, 14);
/// assert_eq!(refusal.to_string(), "k.cl:3:14: error: this is odd");
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// How grave it is.
    pub severity: Severity,
    /// The file, or empty if the frontend does not know its name.
    pub file: String,
    /// The line, from one. Zero is unknown.
    pub line: u32,
    /// The column, from one. Zero is unknown.
    pub column: u32,
    /// The place in the input's own terms, such as a function and an instruction, or empty.
    pub context: String,
    /// The cause.
    pub message: String,
}

impl Diagnostic {
    /// An error with no place yet.
    pub fn error(message: impl Into<String>) -> Self {
        Self { message: message.into(), ..Self::default() }
    }

    /// The same, at a place in a file.
    pub fn at(self, file: impl Into<String>, line: u32, column: u32) -> Self {
        Self { file: file.into(), line, column, ..self }
    }

    /// The same, at a location of `module`. An unknown location changes nothing.
    pub fn at_loc(self, module: &Module, loc: Loc) -> Self {
        match module.file_of(loc) {
            Some(file) => self.at(&**file, loc.line, loc.column.into()),
            None => self,
        }
    }

    /// The same, with a [`Self::context`].
    pub fn within(self, context: impl Into<String>) -> Self {
        Self { context: context.into(), ..self }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.file.is_empty() {
            f.write_str(&self.file)?;
            for number in [self.line, self.column].into_iter().take_while(|&number| number > 0) {
                write!(f, ":{number}")?;
            }
            f.write_str(": ")?;
        }
        write!(f, "{}: ", self.severity)?;
        if !self.context.is_empty() {
            write!(f, "{}: ", self.context)?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for Diagnostic {}
