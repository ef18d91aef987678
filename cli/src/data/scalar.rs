//! The scalar types of OpenCL C. A value is held as its bits, in a `u64`.

use std::fmt;

use anyhow::{Context, Result, ensure};
use trefoil::nir::{NumberKind, Type, float_bits, float_value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    name: &'static str,
    pub kind: NumberKind,
    pub bits: u32,
}

const ALL: [Scalar; 11] = [
    Scalar::UCHAR,
    Scalar { name: "ushort", kind: NumberKind::Uint, bits: 16 },
    Scalar { name: "uint", kind: NumberKind::Uint, bits: 32 },
    Scalar::ULONG,
    Scalar { name: "char", kind: NumberKind::Int, bits: 8 },
    Scalar { name: "short", kind: NumberKind::Int, bits: 16 },
    Scalar { name: "int", kind: NumberKind::Int, bits: 32 },
    Scalar { name: "long", kind: NumberKind::Int, bits: 64 },
    Scalar { name: "half", kind: NumberKind::Float, bits: 16 },
    Scalar { name: "float", kind: NumberKind::Float, bits: 32 },
    Scalar::DOUBLE,
];

impl Scalar {
    pub const UCHAR: Self = Self { name: "uchar", kind: NumberKind::Uint, bits: 8 };
    pub const ULONG: Self = Self { name: "ulong", kind: NumberKind::Uint, bits: 64 };
    pub const DOUBLE: Self = Self { name: "double", kind: NumberKind::Float, bits: 64 };

    pub fn new(kind: NumberKind, bits: u32) -> Option<Self> {
        ALL.into_iter().find(|scalar| (scalar.kind, scalar.bits) == (kind, bits))
    }

    pub fn named(name: &str) -> Option<Self> {
        ALL.into_iter().find(|scalar| scalar.name == name)
    }

    pub fn size(self) -> usize {
        self.bits as usize / 8
    }

    pub fn is_float(self) -> bool {
        self.kind == NumberKind::Float
    }

    /// The greatest value of an integer type.
    pub fn greatest(self) -> f64 {
        let mask = self.ty().mask();
        (if self.kind == NumberKind::Int { mask >> 1 } else { mask }) as f64
    }

    fn ty(self) -> Type {
        Type::scalar(self.bits)
    }

    /// The values in little-endian `bytes`.
    pub fn read_all(self, bytes: &[u8]) -> impl Iterator<Item = u64> {
        let read =
            |bytes: &[u8]| bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        bytes.chunks_exact(self.size()).map(read)
    }

    /// Puts a value at the start of `bytes`.
    pub fn write(self, bytes: &mut [u8], bits: u64) {
        bytes[..self.size()].copy_from_slice(&bits.to_le_bytes()[..self.size()]);
    }

    /// A value of type `from` as a cast to this type leaves it, or a cast to `bool`.
    pub fn converted(self, from: Self, bits: u64, is_bool: bool) -> u64 {
        if is_bool {
            return u64::from(from.to_f64(bits) != 0.0);
        }
        match (from.kind, self.is_float()) {
            _ if from == self => bits,
            (NumberKind::Int, false) => from.ty().sign_extend(bits) as u64 & self.ty().mask(),
            (NumberKind::Uint, false) => bits & self.ty().mask(),
            _ => self.nearest(from.to_f64(bits)),
        }
    }

    /// A number in decimal, or an integer's bits in hexadecimal.
    pub fn parse(self, text: &str) -> Result<u64> {
        let not_one = || format!("`{text}` is not a value of type {self}");
        if self.is_float() {
            // Straight to a float, since going through a double would round twice.
            let value =
                if self.bits == 32 { text.parse::<f32>().map(f64::from) } else { text.parse() };
            return Ok(self.nearest(value.ok().with_context(not_one)?));
        }
        let hexadecimal = text.strip_prefix("0x");
        let value =
            hexadecimal.map_or_else(|| text.parse(), |digits| i128::from_str_radix(digits, 16));
        let value = value.ok().with_context(not_one)?;
        let is_signed = self.kind == NumberKind::Int && hexadecimal.is_none();
        let lowest = if is_signed { -1 << (self.bits - 1) } else { 0 };
        let range = lowest..lowest + (1 << self.bits);
        ensure!(range.contains(&value), "{text} is out of range for type {self}");
        Ok(value as u64 & self.ty().mask())
    }

    /// The nearest float, or the integer that `value` wraps to.
    pub fn nearest(self, value: f64) -> u64 {
        if self.is_float() {
            float_bits(self.bits, value)
        } else {
            value as i64 as u64 & self.ty().mask()
        }
    }

    pub fn to_f64(self, bits: u64) -> f64 {
        match self.kind {
            NumberKind::Float => float_value(self.bits, bits),
            NumberKind::Int => self.ty().sign_extend(bits) as f64,
            NumberKind::Uint => bits as f64,
        }
    }

    /// Text that reads back as the same value.
    pub fn format(self, bits: u64) -> String {
        match self.kind {
            NumberKind::Float if self.bits == 64 => format!("{:?}", self.to_f64(bits)),
            NumberKind::Float => format!("{:?}", self.to_f64(bits) as f32),
            NumberKind::Int => self.ty().sign_extend(bits).to_string(),
            NumberKind::Uint => bits.to_string(),
        }
    }

    /// How many steps from one float to the next lie between two of them.
    pub fn ulps_between(self, a: u64, b: u64) -> u64 {
        let sign = self.ty().sign_bit();
        let rank = |bits: u64| if bits & sign == 0 { bits as i64 } else { -((bits ^ sign) as i64) };
        rank(a).abs_diff(rank(b))
    }

    /// Any integer, or a float in [0, 1), from 64 random bits.
    pub fn random(self, noise: u64) -> u64 {
        let precision = match (self.kind, self.bits) {
            (NumberKind::Float, 16) => 11,
            (NumberKind::Float, 32) => 24,
            (NumberKind::Float, _) => 53,
            _ => return noise >> (64 - self.bits),
        };
        self.nearest((noise >> (64 - precision)) as f64 / (1_u64 << precision) as f64)
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
