use std::fmt::Display;
use std::io;

use trefoil_nir::{BuiltinError, Diagnostic, Loc, Module};

/// Why a source or a module could not be translated.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No clang of the same major version as the linked LLVM is installed.
    #[error("clang {version} was not found: install clang-{version} or name it in CLANG_PATH")]
    ClangNotFound {
        /// The major version that is needed.
        version: u32,
    },
    /// clang could not be started, or its input could not be prepared.
    #[error("cannot run clang: {0}")]
    Io(#[from] io::Error),
    /// A build option is unknown or lacks its value.
    #[error("invalid build option `{0}`")]
    InvalidOption(String),
    /// clang rejected the source. Holds its diagnostics.
    #[error("{0}")]
    Compile(String),
    /// The input is not valid LLVM IR.
    #[error("invalid LLVM IR: {0}")]
    InvalidModule(String),
    /// The module is valid LLVM IR, but holds something that cannot be translated.
    #[error("{0}")]
    Refused(Box<Diagnostic>),
    /// [`Self::Refused`], as the deprecated functions give it.
    #[error("{place}: {cause}")]
    Untranslatable {
        /// `file:line:column` if the module has line tables, otherwise the function or variable.
        place: String,
        /// What was found there.
        cause: String,
    },
}

impl From<Diagnostic> for Error {
    fn from(refusal: Diagnostic) -> Self {
        Self::Refused(Box::new(refusal))
    }
}

/// Gives a refusal, even of one function, as [`Error::Untranslatable`].
pub(crate) fn refuse_at_once(translated: Result<Module, Error>) -> Result<Module, Error> {
    let refusal = match translated {
        Ok(module) => match module.functions.values().find_map(|func| func.unsupported.clone()) {
            Some(refusal) => refusal,
            None => return Ok(module),
        },
        Err(Error::Refused(refusal)) => refusal,
        Err(other) => return Err(other),
    };
    let Diagnostic { file, line, column, context, message, .. } = *refusal;
    let place = if line == 0 { context } else { format!("{file}:{line}:{column}") };
    Err(Error::Untranslatable { place, cause: message })
}

/// What stopped a translation. The caller that knows the place makes a [`Diagnostic`] of it.
#[derive(Clone, Debug)]
pub(crate) struct Cause(pub String);

pub(crate) type Result<T, E = Cause> = std::result::Result<T, E>;

impl Cause {
    pub fn unsupported(what: impl Display) -> Self {
        Self(format!("{what} is not supported"))
    }

    pub fn within(self, context: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.0).within(context)
    }

    /// At `loc` if the module has line tables, and otherwise within `context`.
    pub fn at(self, module: &Module, loc: Loc, context: impl FnOnce() -> String) -> Diagnostic {
        if loc.is_known() {
            Diagnostic::error(self.0).at_loc(module, loc)
        } else {
            self.within(context())
        }
    }
}

impl From<BuiltinError> for Cause {
    fn from(error: BuiltinError) -> Self {
        Self(error.to_string())
    }
}
