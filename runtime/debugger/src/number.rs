//! Scalars, and C's arithmetic on them.

use std::cmp::Ordering;
use std::fmt;

use trefoil_nir::{NumberKind, float_bits, float_value};

/// A kind, and a size in bytes: 1, 2, 4 or 8.
pub type NumberType = (NumberKind, u32);

pub const INT: NumberType = (NumberKind::Int, 4);
pub const LONG: NumberType = (NumberKind::Int, 8);
pub const ULONG: NumberType = (NumberKind::Uint, 8);

const NAMES: [(&str, NumberType); 12] = [
    ("char", (NumberKind::Int, 1)),
    ("uchar", (NumberKind::Uint, 1)),
    ("short", (NumberKind::Int, 2)),
    ("ushort", (NumberKind::Uint, 2)),
    ("int", INT),
    ("uint", (NumberKind::Uint, 4)),
    ("long", LONG),
    ("ulong", ULONG),
    ("size_t", ULONG),
    ("half", (NumberKind::Float, 2)),
    ("float", (NumberKind::Float, 4)),
    ("double", (NumberKind::Float, 8)),
];

#[derive(Clone, Copy, Debug)]
pub struct Number {
    pub ty: NumberType,
    bits: u64,
}

impl Number {
    pub fn type_named(name: &str) -> Option<NumberType> {
        NAMES.iter().find(|known| known.0 == name).map(|known| known.1)
    }

    /// `None` for a type that C does not have.
    pub fn name_of(ty: NumberType) -> Option<&'static str> {
        NAMES.iter().find(|known| known.1 == ty).map(|known| known.0)
    }

    pub fn from_bytes(ty: NumberType, bytes: &[u8]) -> Option<Self> {
        let bits = bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        Self::name_of(ty).map(|_| Self { ty, bits })
    }

    pub fn bytes(self) -> Vec<u8> {
        self.bits.to_le_bytes()[..self.ty.1 as usize].to_vec()
    }

    /// Wraps round.
    pub fn integer(ty: NumberType, value: i128) -> Self {
        Self { ty, bits: value as u64 & u64::MAX >> (64 - 8 * ty.1) }
    }

    pub fn float(bytes: u32, value: f64) -> Self {
        Self { ty: (NumberKind::Float, bytes), bits: float_bits(8 * bytes, value) }
    }

    pub fn truth(holds: bool) -> Self {
        Self::integer(INT, holds.into())
    }

    pub fn is_float(self) -> bool {
        self.ty.0 == NumberKind::Float
    }

    pub fn as_integer(self) -> i128 {
        let spare = 64 - 8 * self.ty.1;
        match self.ty.0 {
            NumberKind::Float => self.as_float() as i128,
            NumberKind::Int => ((self.bits << spare) as i64 >> spare).into(),
            _ => self.bits.into(),
        }
    }

    fn as_float(self) -> f64 {
        if self.is_float() {
            float_value(8 * self.ty.1, self.bits)
        } else {
            self.as_integer() as f64
        }
    }

    pub fn is_true(self) -> bool {
        self.as_float() != 0.0
    }

    pub fn cast(self, ty: NumberType) -> Self {
        match ty {
            (NumberKind::Float, bytes) => Self::float(bytes, self.as_float()),
            _ => Self::integer(ty, self.as_integer()),
        }
    }

    pub fn promoted(self) -> Self {
        if !self.is_float() && self.ty.1 < INT.1 { self.cast(INT) } else { self }
    }

    pub fn unary(self, op: &str) -> Result<Self, String> {
        Ok(match op {
            "!" => Self::truth(!self.is_true()),
            "-" if self.is_float() => Self::float(self.ty.1, -self.as_float()),
            "-" => Self::integer(self.ty, -self.as_integer()),
            "~" if self.is_float() => return Err("`~` needs an integer".to_owned()),
            "~" => Self::integer(self.ty, !self.as_integer()),
            _ => self,
        })
    }

    /// With the usual arithmetic conversions, but for promotion.
    pub fn binary(self, op: &str, other: Self) -> Result<Self, String> {
        if matches!(op, "<<" | ">>") && !self.is_float() && !other.is_float() {
            // As in OpenCL C, the count goes round.
            let (value, count) = (self.as_integer(), other.bits % u64::from(8 * self.ty.1));
            return Ok(Self::integer(
                self.ty,
                if op == "<<" { value << count } else { value >> count },
            ));
        }
        let rank =
            |number: &Self| (number.is_float(), number.ty.1, number.ty.0 == NumberKind::Uint);
        let ty = std::cmp::max_by_key(self, other, rank).ty;
        let (left, right) = (self.cast(ty), other.cast(ty));
        let order = match left.is_float() {
            true => left.as_float().partial_cmp(&right.as_float()),
            false => Some(left.as_integer().cmp(&right.as_integer())),
        };
        Ok(Self::truth(match op {
            "==" => order == Some(Ordering::Equal),
            "!=" => order != Some(Ordering::Equal),
            "<" => order.is_some_and(Ordering::is_lt),
            "<=" => order.is_some_and(Ordering::is_le),
            ">" => order.is_some_and(Ordering::is_gt),
            ">=" => order.is_some_and(Ordering::is_ge),
            _ if left.is_float() => {
                return float_arithmetic(left.as_float(), op, right.as_float())
                    .map(|value| Self::float(ty.1, value));
            }
            _ => {
                return integer_arithmetic(left.as_integer(), op, right.as_integer())
                    .map(|value| Self::integer(ty, value));
            }
        }))
    }
}

fn float_arithmetic(left: f64, op: &str, right: f64) -> Result<f64, String> {
    Ok(match op {
        "+" => left + right,
        "-" => left - right,
        "*" => left * right,
        "/" => left / right,
        _ => return Err(format!("`{op}` needs integers")),
    })
}

fn integer_arithmetic(left: i128, op: &str, right: i128) -> Result<i128, String> {
    Ok(match op {
        "+" => left + right,
        "-" => left - right,
        "*" => left.wrapping_mul(right),
        "/" | "%" if right == 0 => return Err("that is a division by zero".to_owned()),
        "/" => left / right,
        "%" => left % right,
        "&" => left & right,
        "|" => left | right,
        _ => left ^ right,
    })
}

/// A float has the fewest digits that read back as it.
impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.ty {
            (NumberKind::Float, 8) => write!(f, "{:?}", self.as_float()),
            (NumberKind::Float, _) => write!(f, "{:?}", self.as_float() as f32),
            _ => write!(f, "{}", self.as_integer()),
        }
    }
}
