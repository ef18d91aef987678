//! The one table of ALU operations. Each row gives a name, types, algebraic flags and a meaning;
//! the enum, the builder's methods, the text form, the folder and the simulator all come from it.
//!
//! Every operation is total. In a row, `uint`, `int` and `float` are the types of the
//! operation's size, and `wide` holds the product of any two `int`s.

use libm::Libm;
use strum::{Display, EnumString, VariantArray};

use super::lane::{Half, Lane, map_lanes};
use super::{AluFlags, Class, LaneFn};
use crate::{Builder, Operand, Value};

macro_rules! class {
    (uint) => {
        Class::Int
    };
    (int) => {
        Class::Int
    };
    (float) => {
        Class::Float
    };
    (bool) => {
        Class::Bool
    };
    (i32) => {
        Class::Int32
    };
}

/// A row's meaning as a [`LaneFn`], for one choice of the row's type names.
macro_rules! lane_fn {
    ([$($alias:ident = $lane:ty),*] ($($arg:ident: $class:ident),*) -> $result:ident = $body:expr) => {{
        #[allow(non_camel_case_types, dead_code)]
        mod lane {
            use super::Half;
            pub type half = Half;
            pub type bool = std::primitive::bool;
            pub type i32 = std::primitive::i32;
            $(pub type $alias = $lane;)*
        }
        $(
            #[allow(non_camel_case_types, dead_code)]
            type $alias = <lane::$alias as Lane>::Number;
        )*
        |result, operands| {
            map_lanes(result, operands, |[$($arg,)* ..]| {
                $(let $arg = <lane::$class as Lane>::read($arg);)*
                <lane::$result as Lane>::write($body)
            })
        }
    }};
}

macro_rules! lane_fn_of_size {
    (integer, $bits:expr, $($row:tt)*) => {
        match $bits {
            1 | 8 => lane_fn!([uint = u8, int = i8] $($row)*),
            16 => lane_fn!([uint = u16, int = i16] $($row)*),
            32 => lane_fn!([uint = u32, int = i32] $($row)*),
            64 => lane_fn!([uint = u64, int = i64] $($row)*),
            _ => return None,
        }
    };
    (float, $bits:expr, $($row:tt)*) => {
        match $bits {
            16 => lane_fn!([float = half] $($row)*),
            32 => lane_fn!([float = f32] $($row)*),
            64 => lane_fn!([float = f64] $($row)*),
            _ => return None,
        }
    };
}

macro_rules! alu_ops {
    ($($family:ident {$(
        #[doc = $doc:literal]
        $variant:ident $name:ident($($arg:ident: $class:ident),*) -> $result:ident
            [$($flag:ident)*] = $body:expr;
    )*})*) => {
        /// An arithmetic operation, applied to each component on its own.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, VariantArray, serde::Serialize, serde::Deserialize)]
        #[strum(serialize_all = "lowercase")]
        #[non_exhaustive]
        pub enum AluOp {
            $($(#[doc = $doc] $variant,)*)*
        }

        impl AluOp {
            /// Every operation.
            pub const ALL: &[Self] = Self::VARIANTS;

            /// What it does, in a sentence.
            pub fn summary(self) -> &'static str {
                match self { $($(Self::$variant => $doc.trim_start(),)*)* }
            }

            /// How it reads each operand.
            pub fn operands(self) -> &'static [Class] {
                match self { $($(Self::$variant => &[$(class!($class)),*],)*)* }
            }

            /// What it gives.
            pub fn result(self) -> Class {
                match self { $($(Self::$variant => class!($result),)*)* }
            }

            /// Its algebraic facts.
            pub fn flags(self) -> AluFlags {
                match self { $($(Self::$variant => AluFlags::empty() $(| AluFlags::$flag)*,)*)* }
            }

            /// Its meaning on components of `bits` bits, if it has that size.
            #[allow(clippy::unnecessary_cast, clippy::useless_conversion)]
            pub fn lane_fn(self, bits: u32) -> Option<LaneFn> {
                if bits == 1 && !self.flags().contains(AluFlags::LOGICAL) {
                    return None;
                }
                Some(match self {$($(
                    Self::$variant => {
                        lane_fn_of_size!($family, bits, ($($arg: $class),*) -> $result = $body)
                    }
                )*)*})
            }
        }

        impl Builder<'_> {$($(
            #[doc = $doc]
            pub fn $name(&self, $($arg: impl Into<Operand>),*) -> Value {
                self.alu(AluOp::$variant, &[$($arg.into()),*])
            }
        )*)*}
    };
}

#[allow(non_camel_case_types)]
type wide = i128;

alu_ops! {
    integer {
        /// Sum, wrapping.
        IAdd iadd(a: uint, b: uint) -> uint [COMMUTATIVE ASSOCIATIVE] = a.wrapping_add(b);
        /// Difference, wrapping.
        ISub isub(a: uint, b: uint) -> uint [] = a.wrapping_sub(b);
        /// Low half of the product.
        IMul imul(a: uint, b: uint) -> uint [COMMUTATIVE ASSOCIATIVE] = a.wrapping_mul(b);
        /// High half of the signed product.
        IMulHigh imul_high(a: int, b: int) -> int [COMMUTATIVE] =
            ((a as wide * b as wide) >> int::BITS) as int;
        /// High half of the unsigned product.
        UMulHigh umul_high(a: uint, b: uint) -> uint [COMMUTATIVE] =
            ((a as wide).wrapping_mul(b as wide) >> uint::BITS) as uint;
        /// Signed quotient, towards zero. Dividing by zero, or overflowing, gives `a`.
        IDiv idiv(a: int, b: int) -> int [EXPENSIVE] = a.checked_div(b).unwrap_or(a);
        /// Unsigned quotient. Dividing by zero gives `a`.
        UDiv udiv(a: uint, b: uint) -> uint [EXPENSIVE] = a.checked_div(b).unwrap_or(a);
        /// Remainder with the sign of `a`. Dividing by zero gives zero.
        IRem irem(a: int, b: int) -> int [EXPENSIVE] = a.checked_rem(b).unwrap_or(0);
        /// Unsigned remainder. Dividing by zero gives zero.
        URem urem(a: uint, b: uint) -> uint [EXPENSIVE] = a.checked_rem(b).unwrap_or(0);
        /// Signed sum, clamped to the type.
        IAddSat iadd_sat(a: int, b: int) -> int [COMMUTATIVE] = a.saturating_add(b);
        /// Unsigned sum, clamped to the type.
        UAddSat uadd_sat(a: uint, b: uint) -> uint [COMMUTATIVE] = a.saturating_add(b);
        /// Signed difference, clamped to the type.
        ISubSat isub_sat(a: int, b: int) -> int [] = a.saturating_sub(b);
        /// Unsigned difference, clamped to zero.
        USubSat usub_sat(a: uint, b: uint) -> uint [] = a.saturating_sub(b);
        /// Magnitude of a signed value, as an unsigned one.
        IAbs iabs(a: int) -> uint [] = a.unsigned_abs();
        /// The smaller, signed.
        IMin imin(a: int, b: int) -> int [COMMUTATIVE ASSOCIATIVE IDEMPOTENT] = a.min(b);
        /// The larger, signed.
        IMax imax(a: int, b: int) -> int [COMMUTATIVE ASSOCIATIVE IDEMPOTENT] = a.max(b);
        /// The smaller, unsigned.
        UMin umin(a: uint, b: uint) -> uint [COMMUTATIVE ASSOCIATIVE IDEMPOTENT] = a.min(b);
        /// The larger, unsigned.
        UMax umax(a: uint, b: uint) -> uint [COMMUTATIVE ASSOCIATIVE IDEMPOTENT] = a.max(b);

        /// Bitwise and.
        IAnd iand(a: uint, b: uint) -> uint [COMMUTATIVE ASSOCIATIVE IDEMPOTENT LOGICAL] = a & b;
        /// Bitwise or.
        IOr ior(a: uint, b: uint) -> uint [COMMUTATIVE ASSOCIATIVE IDEMPOTENT LOGICAL] = a | b;
        /// Bitwise exclusive or.
        IXor ixor(a: uint, b: uint) -> uint [COMMUTATIVE ASSOCIATIVE LOGICAL] = a ^ b;
        /// Left shift, by `b` modulo the size.
        IShl ishl(a: uint, b: uint) -> uint [] = a.wrapping_shl(b as u32);
        /// Right shift that copies the sign, by `b` modulo the size.
        IShr ishr(a: int, b: uint) -> int [] = a.wrapping_shr(b as u32);
        /// Right shift that brings in zeros, by `b` modulo the size.
        UShr ushr(a: uint, b: uint) -> uint [] = a.wrapping_shr(b as u32);
        /// Left rotation.
        Rotl rotl(a: uint, b: uint) -> uint [] = a.rotate_left(b as u32);
        /// The number of leading zero bits.
        Clz clz(a: uint) -> uint [] = a.leading_zeros() as uint;
        /// The number of trailing zero bits.
        Ctz ctz(a: uint) -> uint [] = a.trailing_zeros() as uint;
        /// The number of set bits.
        Popcount popcount(a: uint) -> uint [] = a.count_ones() as uint;
        /// The bits in reverse order.
        BitReverse bit_reverse(a: uint) -> uint [] = a.reverse_bits();

        /// Whether the bits are the same.
        IEq ieq(a: uint, b: uint) -> bool [COMMUTATIVE LOGICAL] = a == b;
        /// Whether the bits differ.
        INe ine(a: uint, b: uint) -> bool [COMMUTATIVE LOGICAL] = a != b;
        /// Whether `a < b`, signed.
        ILt ilt(a: int, b: int) -> bool [] = a < b;
        /// Whether `a <= b`, signed.
        ILe ile(a: int, b: int) -> bool [] = a <= b;
        /// Whether `a < b`, unsigned.
        ULt ult(a: uint, b: uint) -> bool [] = a < b;
        /// Whether `a <= b`, unsigned.
        ULe ule(a: uint, b: uint) -> bool [] = a <= b;
        /// `a` where the condition holds, and `b` elsewhere.
        Select select(condition: bool, a: uint, b: uint) -> uint [LOGICAL] =
            if condition { a } else { b };
    }

    float {
        /// Sum.
        FAdd fadd(a: float, b: float) -> float [COMMUTATIVE] = a + b;
        /// Difference.
        FSub fsub(a: float, b: float) -> float [] = a - b;
        /// Product.
        FMul fmul(a: float, b: float) -> float [COMMUTATIVE] = a * b;
        /// Quotient, correctly rounded.
        FDiv fdiv(a: float, b: float) -> float [] = a / b;
        /// `a * b + c`, rounded once.
        FFma ffma(a: float, b: float, c: float) -> float [COMMUTATIVE] = a.mul_add(b, c);
        /// Square root, correctly rounded.
        FSqrt fsqrt(a: float) -> float [] = a.sqrt();
        /// The exact remainder with the sign of `a`: C's `fmod`.
        FRem frem(a: float, b: float) -> float [EXPENSIVE] = Libm::<float>::fmod(a, b);
        /// Flips the sign.
        FNeg fneg(a: float) -> float [] = -a;
        /// Clears the sign.
        FAbs fabs(a: float) -> float [] = a.abs();
        /// `a` with the sign of `b`.
        FCopySign fcopysign(a: float, b: float) -> float [] = a.copysign(b);
        /// The smaller, ignoring a NaN. Of two zeros, `a`.
        FMin fmin(a: float, b: float) -> float [IDEMPOTENT] =
            if b < a || a.is_nan() { b } else { a };
        /// The larger, ignoring a NaN. Of two zeros, `a`.
        FMax fmax(a: float, b: float) -> float [IDEMPOTENT] =
            if b > a || a.is_nan() { b } else { a };
        /// `a` clamped to [0, 1]; zero for a NaN.
        FSat fsat(a: float) -> float [] = if a > 0.0 { a.min(1.0) } else { 0.0 };
        /// `a * (1 - t) + b * t`, as two fused multiply-adds.
        FLrp flrp(a: float, b: float, t: float) -> float [] = b.mul_add(t, (-a).mul_add(t, a));
        /// Rounds down to an integer.
        FFloor ffloor(a: float) -> float [] = a.floor();
        /// Rounds up to an integer.
        FCeil fceil(a: float) -> float [] = a.ceil();
        /// Rounds towards zero to an integer.
        FTrunc ftrunc(a: float) -> float [] = a.trunc();
        /// Rounds to the nearest integer, ties to even.
        FRoundEven fround_even(a: float) -> float [] = a.round_ties_even();

        /// The exact remainder of least magnitude: C's `remainder`.
        FRemainder fremainder(a: float, b: float) -> float [EXPENSIVE] =
            Libm::<float>::remainder(a, b);
        /// The sign and low bits of the quotient that goes with `fremainder`.
        FRemQuotient frem_quotient(a: float, b: float) -> i32 [EXPENSIVE] =
            Libm::<float>::remquo(a, b).1;
        /// Sine, from the math library.
        FSin fsin(a: float) -> float [EXPENSIVE] = Libm::<float>::sin(a);
        /// Cosine, from the math library.
        FCos fcos(a: float) -> float [EXPENSIVE] = Libm::<float>::cos(a);
        /// Tangent, from the math library.
        FTan ftan(a: float) -> float [EXPENSIVE] = Libm::<float>::tan(a);
        /// Cube root, from the math library.
        FCbrt fcbrt(a: float) -> float [EXPENSIVE] = Libm::<float>::cbrt(a);
        /// The error function, from the math library.
        FErf ferf(a: float) -> float [EXPENSIVE] = Libm::<float>::erf(a);
        /// One minus the error function, from the math library.
        FErfc ferfc(a: float) -> float [EXPENSIVE] = Libm::<float>::erfc(a);
        /// The gamma function, from the math library.
        FGamma fgamma(a: float) -> float [EXPENSIVE] = Libm::<float>::tgamma(a);
        /// The logarithm of the gamma function's magnitude, from the math library.
        FLogGamma flog_gamma(a: float) -> float [EXPENSIVE] = Libm::<float>::lgamma(a);

        /// `fadd`, which `lower` may merge with other relaxed operations.
        RelaxedAdd relaxed_add(a: float, b: float) -> float [COMMUTATIVE] = a + b;
        /// `fsub`, likewise.
        RelaxedSub relaxed_sub(a: float, b: float) -> float [] = a - b;
        /// `fmul`, likewise.
        RelaxedMul relaxed_mul(a: float, b: float) -> float [COMMUTATIVE] = a * b;
        /// `fmin`, likewise.
        RelaxedMin relaxed_min(a: float, b: float) -> float [IDEMPOTENT] =
            if b < a || a.is_nan() { b } else { a };
        /// `fmax`, likewise.
        RelaxedMax relaxed_max(a: float, b: float) -> float [IDEMPOTENT] =
            if b > a || a.is_nan() { b } else { a };

        /// Whether `a == b`; false for a NaN.
        FEq feq(a: float, b: float) -> bool [COMMUTATIVE] = a == b;
        /// Whether `a != b`; true for a NaN.
        FNe fne(a: float, b: float) -> bool [COMMUTATIVE] = a != b;
        /// Whether `a < b`; false for a NaN.
        FLt flt(a: float, b: float) -> bool [] = a < b;
        /// Whether `a <= b`; false for a NaN.
        FLe fle(a: float, b: float) -> bool [] = a <= b;
    }
}
