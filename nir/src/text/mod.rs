//! The text form, which `docs/ir.md` describes. Printing and then parsing gives the same module,
//! apart from the numbering of values and a suffix on names that repeat.

mod attributes;
mod lexer;
mod op;
mod parse;
mod parse_function;
mod print;
mod probe;

use thiserror::Error;

use crate::Diagnostic;

/// The first line of every file is `nir` and this number.
const VERSION: u32 = 1;

/// Why some text is not a module.
#[derive(Clone, Debug, Error)]
#[error("{line}:{column}: {problem}")]
pub struct ParseError {
    line: u32,
    column: u32,
    problem: String,
}

impl ParseError {
    /// The same as a line of a build log, in a file that has yet to be named.
    pub fn diagnostic(&self) -> Diagnostic {
        Diagnostic::error(&self.problem).at("", self.line, self.column)
    }
}
