//! The built-in functions that frontends name and `lower` expands.

use strum::{Display, EnumString};

/// A built-in function, named as in SPIR-V's OpenCL.std.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Builtin {
    /// `get_global_id(dimension)`.
    GlobalId,
}
