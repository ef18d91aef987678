//! The number types of OpenCL C.

use std::fmt;

use trefoil::nir::NumberKind;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Type {
    pub kind: NumberKind,
    pub bits: u32,
    pub width: u32,
}

impl Type {
    pub const UINT: Self = Self { kind: NumberKind::Uint, bits: 32, width: 1 };

    pub fn is_float(self) -> bool {
        self.kind == NumberKind::Float
    }

    pub fn is_vector(self) -> bool {
        self.width > 1
    }

    pub fn with_kind(self, kind: NumberKind) -> Self {
        Self { kind, ..self }
    }

    pub fn with_width(self, width: u32) -> Self {
        Self { width, ..self }
    }

    pub fn element(self) -> Self {
        self.with_width(1)
    }

    /// The type in which integer arithmetic wraps. A narrow scalar would be promoted to `int`.
    pub fn wrapping(self) -> Self {
        let bits = if self.is_vector() { self.bits } else { self.bits.max(32) };
        Self { kind: NumberKind::Uint, bits, ..self }
    }

    /// Converts an integer expression of the same width to this integer type, dropping high bits.
    pub fn cast(self, value: &str) -> String {
        if self.is_vector() { format!("as_{self}({value})") } else { format!("({self})({value})") }
    }

    /// The expression with any NaN replaced, since a NaN's sign and payload may differ.
    pub fn without_nan(self, value: &str) -> String {
        if self.is_float() { format!("fmax({value}, ({self})(-INFINITY))") } else { value.into() }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let size = (self.bits / 8).ilog2() as usize;
        match self.kind {
            NumberKind::Float => f.write_str(["half", "float", "double"][size - 1])?,
            NumberKind::Int => f.write_str(["char", "short", "int", "long"][size])?,
            NumberKind::Uint => f.write_str(["uchar", "ushort", "uint", "ulong"][size])?,
        }
        if self.is_vector() {
            write!(f, "{}", self.width)?;
        }
        Ok(())
    }
}
