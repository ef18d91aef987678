//! Conversions between number types, evaluated exactly with integer arithmetic.

use strum::{Display, EnumString};

use crate::{NumberKind, Type};

/// Which neighbour an inexact result takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
pub enum Rounding {
    /// The nearer, and of two equally near the even one.
    #[strum(serialize = "rte")]
    NearestEven,
    /// The one nearer zero.
    #[strum(serialize = "rtz")]
    TowardZero,
    /// The greater.
    #[strum(serialize = "rtp")]
    Up,
    /// The lesser.
    #[strum(serialize = "rtn")]
    Down,
}

/// A conversion. The sizes come from the types of the operand and the result.
///
/// A float that becomes an integer always saturates, and a NaN becomes zero.
/// A one-bit operand is an integer: true is 1 unsigned, and -1 signed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Conversion {
    /// How the operand is read.
    pub from: NumberKind,
    /// How the result is written.
    pub to: NumberKind,
    /// How an inexact result is rounded.
    pub rounding: Rounding,
    /// Whether an integer that does not fit another is clamped, rather than cut.
    pub saturate: bool,
}

impl Conversion {
    /// Extends an integer with zeros, or cuts it.
    pub const UNSIGNED: Self = Self::new(NumberKind::Uint, NumberKind::Uint);
    /// Extends an integer with its sign, or cuts it.
    pub const SIGNED: Self = Self::new(NumberKind::Int, NumberKind::Int);
    /// Changes the size of a float, rounding to nearest.
    pub const FLOAT: Self = Self::new(NumberKind::Float, NumberKind::Float);

    /// C's conversion: towards zero for an integer result, and to nearest for a float.
    pub const fn new(from: NumberKind, to: NumberKind) -> Self {
        let rounding = match to {
            NumberKind::Float => Rounding::NearestEven,
            _ => Rounding::TowardZero,
        };
        Self { from, to, rounding, saturate: false }
    }

    /// The same conversion in another rounding mode.
    pub const fn rounded(self, rounding: Rounding) -> Self {
        Self { rounding, ..self }
    }

    /// The same conversion with saturation.
    pub const fn saturated(self) -> Self {
        Self { saturate: true, ..self }
    }

    /// Whether it only extends or cuts an integer.
    pub fn is_resize(self) -> bool {
        self.from != NumberKind::Float && self.to != NumberKind::Float && !self.saturate
    }

    /// Converts one component of `from_bits` bits to one of `to_bits` bits.
    pub fn eval(self, from_bits: u32, to_bits: u32, operand: u64) -> u64 {
        let (from, to) = (Type::scalar(from_bits), Type::scalar(to_bits));
        let number = match self.from {
            NumberKind::Float => Format::of(from_bits).decode(operand),
            NumberKind::Uint => Number::integer(operand.into()),
            NumberKind::Int => Number::integer(from.sign_extend(operand).into()),
        };
        if self.to == NumberKind::Float {
            return Format::of(to_bits).encode(number, self.rounding);
        }
        let mut integer = number.to_integer(self.rounding);
        if !self.is_resize() {
            let (least, greatest) = self.to.integer_range(to_bits);
            integer = integer.clamp(least, greatest);
        }
        integer as u64 & to.mask()
    }
}

impl NumberKind {
    /// The least and greatest integer of `bits` bits, signed if this is [`Self::Int`].
    pub fn integer_range(self, bits: u32) -> (i128, i128) {
        match self {
            Self::Int => (-(1 << (bits - 1)), (1 << (bits - 1)) - 1),
            _ => (0, (1 << bits) - 1),
        }
    }
}

/// The bits of the float of `bits` bits that is nearest to `value`.
#[inline]
pub fn float_bits(bits: u32, value: f64) -> u64 {
    Conversion::FLOAT.eval(64, bits, value.to_bits())
}

/// The value of a float of `bits` bits.
#[inline]
pub fn float_value(bits: u32, float: u64) -> f64 {
    match bits {
        16 => half::f16::from_bits(float as u16).to_f64(),
        32 => f64::from_bits(Conversion::FLOAT.eval(32, 64, float)),
        _ => f64::from_bits(float),
    }
}

#[derive(Clone, Copy)]
struct Number {
    negative: bool,
    magnitude: Magnitude,
}

#[derive(Clone, Copy)]
enum Magnitude {
    /// `mantissa * 2^exponent`.
    Finite {
        mantissa: u64,
        exponent: i32,
    },
    Infinite,
    /// With its payload in the top bits.
    Nan(u64),
}

impl Number {
    fn integer(value: i128) -> Self {
        let magnitude = Magnitude::Finite { mantissa: value.unsigned_abs() as u64, exponent: 0 };
        Self { negative: value < 0, magnitude }
    }

    /// The neighbouring integer, or any beyond 64 bits if it is that large.
    fn to_integer(self, rounding: Rounding) -> i128 {
        let magnitude = match self.magnitude {
            Magnitude::Nan(_) => 0,
            Magnitude::Finite { mantissa, exponent } if exponent < 63 => {
                self.scale(mantissa, exponent, rounding) as i128
            }
            _ => i128::MAX,
        };
        if self.negative { -magnitude } else { magnitude }
    }

    /// `mantissa * 2^exponent` rounded to an integer, where `mantissa` has this number's sign.
    fn scale(self, mantissa: u64, exponent: i32, rounding: Rounding) -> u128 {
        let mantissa = u128::from(mantissa);
        if exponent >= 0 {
            return mantissa << exponent;
        }
        let shift = exponent.unsigned_abs().min(127);
        let (kept, lost, half) = (mantissa >> shift, mantissa % (1 << shift), 1 << (shift - 1));
        let away = match rounding {
            Rounding::NearestEven => lost > half || (lost == half && kept % 2 == 1),
            directed => lost != 0 && self.grows(directed),
        };
        kept + u128::from(away)
    }

    /// Whether this mode may move the number away from zero.
    fn grows(self, rounding: Rounding) -> bool {
        match rounding {
            Rounding::NearestEven => true,
            Rounding::TowardZero => false,
            Rounding::Up => !self.negative,
            Rounding::Down => self.negative,
        }
    }
}

/// An IEEE 754 binary format.
#[derive(Clone, Copy)]
struct Format {
    bits: u32,
    fraction_bits: u32,
}

impl Format {
    fn of(bits: u32) -> Self {
        let fraction_bits = match bits {
            16 => 10,
            32 => 23,
            _ => 52,
        };
        Self { bits, fraction_bits }
    }

    fn sign(self) -> u64 {
        1 << (self.bits - 1)
    }

    fn infinity(self) -> u64 {
        self.sign() - (1 << self.fraction_bits)
    }

    /// The exponent of the last bit of a denormal.
    fn least_exponent(self) -> i32 {
        let bias = (self.infinity() >> (self.fraction_bits + 1)) as i32;
        1 - bias - self.fraction_bits as i32
    }

    fn decode(self, float: u64) -> Number {
        let unsigned = float % self.sign();
        let steps = (unsigned >> self.fraction_bits).saturating_sub(1);
        let magnitude = match unsigned.cmp(&self.infinity()) {
            std::cmp::Ordering::Greater => Magnitude::Nan(float << (64 - self.fraction_bits)),
            std::cmp::Ordering::Equal => Magnitude::Infinite,
            std::cmp::Ordering::Less => Magnitude::Finite {
                mantissa: unsigned - (steps << self.fraction_bits),
                exponent: self.least_exponent() + steps as i32,
            },
        };
        Number { negative: float & self.sign() != 0, magnitude }
    }

    fn encode(self, number: Number, rounding: Rounding) -> u64 {
        let unsigned = match number.magnitude {
            Magnitude::Nan(payload) => {
                self.infinity() | (payload | 1 << 63) >> (64 - self.fraction_bits)
            }
            Magnitude::Infinite => self.infinity(),
            Magnitude::Finite { mantissa: 0, .. } => 0,
            Magnitude::Finite { mantissa, exponent } => {
                let top = exponent + mantissa.ilog2() as i32;
                let last = (top - self.fraction_bits as i32).max(self.least_exponent());
                let rounded = number.scale(mantissa, exponent - last, rounding);
                // The implicit bit, and any carry out of the fraction, add to the exponent field.
                let steps = (last - self.least_exponent()) as u128;
                let limit = self.infinity() - u64::from(!number.grows(rounding));
                ((steps << self.fraction_bits) + rounded).min(limit.into()) as u64
            }
        };
        unsigned | if number.negative { self.sign() } else { 0 }
    }
}
