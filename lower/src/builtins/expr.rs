//! Values with operators, so that a numerical algorithm reads as its formulas do.
//!
//! Each operation appends one instruction. A plain number takes the type of the value beside it.

use std::ops;

use trefoil_nir::{AluOp, Builder, Builtin, Conversion, NumberKind, Operand, Type, Value};

/// A [`Builder`], without the lifetime of its function in its type.
trait Emit {
    fn ty(&self, value: Value) -> Type;
    fn value(&self, ty: Type, operand: Operand) -> Value;
    fn alu(&self, op: AluOp, operands: &[Operand]) -> Value;
    fn convert(&self, conversion: Conversion, bits: u32, value: Value) -> Value;
    fn if_any(&self, mask: Value, then: &dyn Fn() -> Value, otherwise: Value) -> Value;
}

impl Emit for Builder<'_> {
    fn ty(&self, value: Value) -> Type {
        Builder::ty(self, value)
    }

    fn value(&self, ty: Type, operand: Operand) -> Value {
        Builder::value(self, ty, operand)
    }

    fn alu(&self, op: AluOp, operands: &[Operand]) -> Value {
        Builder::alu(self, op, operands)
    }

    fn convert(&self, conversion: Conversion, bits: u32, value: Value) -> Value {
        Builder::convert(self, conversion, bits, value)
    }

    fn if_any(&self, mask: Value, then: &dyn Fn() -> Value, otherwise: Value) -> Value {
        self.if_else(super::vector::vote(self, Builtin::Any, mask), || [then()], || [otherwise])[0]
    }
}

/// What can stand where a `T` is wanted: a `T`, or a plain number.
pub trait Like<T>: Into<Operand> + Copy {}

macro_rules! value_kinds {
    ($($(#[$doc:meta])* $kind:ident, $number:ty;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $kind<'a> {
            b: &'a dyn Emit,
            pub value: Value,
        }

        impl<'a> Like<$kind<'a>> for $kind<'a> {}
        impl Like<$kind<'_>> for $number {}

        impl From<$kind<'_>> for Operand {
            fn from(wrapped: $kind) -> Self {
                Self::Value(wrapped.value)
            }
        }
    )*};
}

value_kinds! {
    /// A scalar or vector of floats.
    Float, f64;
    /// A scalar or vector of integers.
    Int, i64;
    /// A scalar or vector of truth values.
    Mask, bool;
}

/// Methods that are one ALU operation on `self` and the other arguments.
macro_rules! methods {
    ($($name:ident($($arg:ident),*) -> $result:ident = $op:ident;)*) => {$(
        pub fn $name(self, $($arg: impl Like<Self>),*) -> $result<'a> {
            $result { b: self.b, value: self.b.alu(AluOp::$op, &[self.into(), $($arg.into()),*]) }
        }
    )*};
}

macro_rules! operators {
    ($($kind:ident, $number:ty: $($operator:ident $method:ident $op:ident),*;)*) => {$($(
        impl<'a, T: Like<$kind<'a>>> ops::$operator<T> for $kind<'a> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                Self { value: self.b.alu(AluOp::$op, &[self.into(), other.into()]), ..self }
            }
        }

        impl<'a> ops::$operator<$kind<'a>> for $number {
            type Output = $kind<'a>;

            fn $method(self, other: $kind<'a>) -> $kind<'a> {
                $kind { value: other.b.alu(AluOp::$op, &[self.into(), other.into()]), ..other }
            }
        }
    )*)*};
}

operators! {
    Float, f64: Add add FAdd, Sub sub FSub, Mul mul FMul, Div div FDiv;
    Int, i64: Add add IAdd, Sub sub ISub, BitAnd bitand IAnd, BitOr bitor IOr, BitXor bitxor IXor,
        Shl shl IShl, Shr shr UShr;
    Mask, bool: BitAnd bitand IAnd, BitOr bitor IOr, BitXor bitxor IXor;
}

impl ops::Neg for Float<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary(AluOp::FNeg)
    }
}

impl ops::Not for Mask<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self ^ true
    }
}

/// The layout of one of IEEE 754's binary formats.
#[derive(Clone, Copy)]
pub struct Format {
    pub exponent_bits: i64,
    pub fraction_bits: i64,
}

impl Format {
    pub fn bits(self) -> i64 {
        1 + self.exponent_bits + self.fraction_bits
    }

    pub fn bias(self) -> i64 {
        (1 << (self.exponent_bits - 1)) - 1
    }

    /// The distance from one to the next number.
    pub fn epsilon(self) -> f64 {
        two_to_the(-self.fraction_bits)
    }

    pub fn min_normal(self) -> f64 {
        two_to_the(1 - self.bias())
    }
}

/// Exact on every host, which `powi` does not promise.
pub fn two_to_the(exponent: i64) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

impl<'a> Float<'a> {
    pub fn new(b: &'a Builder, value: Value) -> Self {
        Self { b, value }
    }

    methods! {
        abs() -> Float = FAbs;
        sqrt() -> Float = FSqrt;
        floor() -> Float = FFloor;
        trunc() -> Float = FTrunc;
        round_even() -> Float = FRoundEven;
        min(other) -> Float = FMin;
        max(other) -> Float = FMax;
        fma(factor, addend) -> Float = FFma;
        eq(other) -> Mask = FEq;
        ne(other) -> Mask = FNe;
        lt(other) -> Mask = FLt;
        le(other) -> Mask = FLe;
    }

    pub fn gt(self, other: impl Like<Self>) -> Mask<'a> {
        self.constant(other).lt(self)
    }

    pub fn ge(self, other: impl Like<Self>) -> Mask<'a> {
        self.constant(other).le(self)
    }

    pub fn unary(self, op: AluOp) -> Self {
        Self { value: self.b.alu(op, &[self.into()]), ..self }
    }

    pub fn binary(self, op: AluOp, other: Self) -> Self {
        Self { value: self.b.alu(op, &[self.into(), other.into()]), ..self }
    }

    pub fn ty(self) -> Type {
        self.b.ty(self.value)
    }

    pub fn is_double(self) -> bool {
        self.ty().bits() == 64
    }

    pub fn format(self) -> Format {
        match self.ty().bits() {
            16 => Format { exponent_bits: 5, fraction_bits: 10 },
            32 => Format { exponent_bits: 8, fraction_bits: 23 },
            _ => Format { exponent_bits: 11, fraction_bits: 52 },
        }
    }

    /// A number of the same type as `self`.
    pub fn constant(self, number: impl Like<Self>) -> Self {
        Self { value: self.b.value(self.ty(), number.into()), ..self }
    }

    pub fn bits(self) -> Int<'a> {
        Int { b: self.b, value: self.value }
    }

    /// The nearest float of another size.
    pub fn resize(self, bits: u32) -> Self {
        Self { value: self.b.convert(Conversion::FLOAT, bits, self.value), ..self }
    }

    pub fn replace_if(self, mask: Mask<'a>, other: impl Like<Self>) -> Self {
        Self { value: self.b.alu(AluOp::Select, &[mask.into(), other.into(), self.into()]), ..self }
    }

    /// [`Self::replace_if`] behind a branch, for a replacement that is slow and seldom needed.
    pub fn replace_if_rarely(self, mask: Mask<'a>, other: impl Fn() -> Self) -> Self {
        let replaced = || self.replace_if(mask, other()).value;
        Self { value: self.b.if_any(mask.value, &replaced, self.value), ..self }
    }

    /// Unlike [`Self::min`] this keeps a NaN, and is one instruction on common hosts.
    pub fn at_most(self, limit: f64) -> Self {
        self.replace_if(self.gt(limit), limit)
    }

    /// Clamps, and keeps a NaN.
    pub fn within(self, lowest: f64, highest: f64) -> Self {
        self.replace_if(self.lt(lowest), lowest).at_most(highest)
    }

    /// Flips the sign where `other` has its sign bit set.
    pub fn times_sign_of(self, other: Self) -> Self {
        (self.bits() ^ (other.bits() & self.ty().sign_bit() as i64)).as_float()
    }

    pub fn is_nan(self) -> Mask<'a> {
        self.ne(self)
    }

    pub fn is_finite(self) -> Mask<'a> {
        self.abs().lt(f64::INFINITY)
    }

    pub fn is_infinite(self) -> Mask<'a> {
        self.abs().eq(f64::INFINITY)
    }
}

impl<'a> Int<'a> {
    methods! {
        shift_right_signed(distance) -> Int = IShr;
        min_signed(other) -> Int = IMin;
        max_signed(other) -> Int = IMax;
        eq(other) -> Mask = IEq;
        ne(other) -> Mask = INe;
        lt_signed(other) -> Mask = ILt;
    }

    /// A number of the same type as `self`.
    pub fn constant(self, number: i64) -> Self {
        Self { value: self.b.value(self.b.ty(self.value), number.into()), ..self }
    }

    /// The float that has these bits.
    pub fn as_float(self) -> Float<'a> {
        Float { b: self.b, value: self.value }
    }

    /// The float nearest to this signed number, of the same size as `other`.
    pub fn to_float_like(self, other: Float) -> Float<'a> {
        let conversion = Conversion::new(NumberKind::Int, NumberKind::Float);
        Float { b: self.b, value: self.b.convert(conversion, other.ty().bits(), self.value) }
    }

    pub fn resize_signed(self, bits: u32) -> Self {
        Self { value: self.b.convert(Conversion::SIGNED, bits, self.value), ..self }
    }

    pub fn clamp_signed(self, lowest: i64, highest: i64) -> Self {
        self.max_signed(lowest).min_signed(highest)
    }

    pub fn replace_if(self, mask: Mask<'a>, other: impl Like<Self>) -> Self {
        Self { value: self.b.alu(AluOp::Select, &[mask.into(), other.into(), self.into()]), ..self }
    }

    pub fn is_negative(self) -> Mask<'a> {
        self.lt_signed(0)
    }

    pub fn is_odd(self) -> Mask<'a> {
        (self & 1).ne(0)
    }
}

impl<'a> Mask<'a> {
    /// Minus one where set, and zero elsewhere.
    pub fn to_all_ones(self, bits: u32) -> Int<'a> {
        Int { b: self.b, value: self.b.convert(Conversion::SIGNED, bits, self.value) }
    }
}
