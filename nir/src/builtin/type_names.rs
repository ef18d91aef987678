//! The names of OpenCL C's scalar and vector types.

use crate::NumberKind::{Float, Int, Uint};
use crate::{NumberKind, NumberType, Type};

/// A scalar type: its name in the source, its name in a mangled symbol, its kind and its width.
pub(super) const SCALARS: &[(&str, &str, NumberKind, u32)] = &[
    ("char", "c", Int, 8),
    ("char", "a", Int, 8),
    ("uchar", "h", Uint, 8),
    ("short", "s", Int, 16),
    ("ushort", "t", Uint, 16),
    ("int", "i", Int, 32),
    ("uint", "j", Uint, 32),
    ("long", "l", Int, 64),
    ("ulong", "m", Uint, 64),
    ("half", "Dh", Float, 16),
    ("half", "DF16_", Float, 16),
    ("float", "f", Float, 32),
    ("double", "d", Float, 64),
];

impl NumberType {
    /// Reads a type as OpenCL C spells it, such as `uchar4`.
    pub fn from_opencl_name(name: &str) -> Option<Self> {
        let scalar = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let &(_, _, kind, bits) = SCALARS.iter().find(|row| row.0 == scalar)?;
        let components = if scalar == name { 1 } else { name[scalar.len()..].parse().ok()? };
        Some(Self { kind, ty: Type::new(bits, components)? })
    }

    /// How OpenCL C spells this type, if it has it.
    pub fn opencl_name(self) -> Option<String> {
        let (scalar, ..) =
            SCALARS.iter().find(|row| (row.2, row.3) == (self.kind, self.ty.bits()))?;
        Some(match self.ty.components() {
            1 => scalar.to_string(),
            count => format!("{scalar}{count}"),
        })
    }
}
