use std::fmt::Display;
use std::io;

use trefoil_nir::BuiltinError;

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
    #[error("{place}: {cause}")]
    Untranslatable {
        /// `file:line:column` if the module has line tables, otherwise the function or variable.
        place: String,
        /// What was found there.
        cause: String,
    },
}

/// What stopped a translation. The caller that knows the place makes an [`Error`] of it.
#[derive(Debug)]
pub(crate) struct Cause(pub String);

pub(crate) type Result<T, E = Cause> = std::result::Result<T, E>;

impl Cause {
    pub fn unsupported(what: impl Display) -> Self {
        Self(format!("{what} is not supported"))
    }

    pub fn at(self, place: impl Into<String>) -> Error {
        Error::Untranslatable { place: place.into(), cause: self.0 }
    }
}

impl From<BuiltinError> for Cause {
    fn from(error: BuiltinError) -> Self {
        Self(error.to_string())
    }
}
