//! Why a module cannot be written.

use trefoil_nir::{Function, Loc, Module};

/// Why a module cannot be written, and where.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{place}: cannot be written as SPIR-V: {cause}")]
pub struct Error {
    place: String,
    cause: String,
}

/// An error whose place is still to be added.
#[derive(Debug)]
pub(crate) struct Cause(pub String);

pub(crate) type Result<T, E = Cause> = std::result::Result<T, E>;

impl Cause {
    pub fn at(self, place: String) -> Error {
        Error { place, cause: self.0 }
    }

    pub fn in_code(self, module: &Module, func: &Function, loc: Loc) -> Error {
        self.at(module.describe(loc).unwrap_or_else(|| format!("function `{}`", func.name)))
    }
}

impl From<rspirv::dr::Error> for Cause {
    fn from(error: rspirv::dr::Error) -> Self {
        Self(format!("internal error: {error}"))
    }
}
