//! Conversions between 128-bit integers and floats.

use trefoil_nir::{AluOp, Builder, Conversion, NumberKind, Value};

use super::halves::{
    Halves, constant, is_negative, magnitude, must_be_sign_extended, must_be_zero_extended,
    negate_if, select, shift,
};

/// The float of `bits` bits that is nearest to `x`.
pub(super) fn to_float(b: &Builder, x: Halves, signed: bool, bits: u32) -> Value {
    if must_be_zero_extended(b, x) {
        return b.u2f(bits, x[0]);
    }
    if signed && must_be_sign_extended(b, x) {
        return b.i2f(bits, x[0]);
    }
    if signed {
        let positive = to_float(b, magnitude(b, x), false, bits);
        return b.select(is_negative(b, x), b.fneg(positive), positive);
    }
    // The leading 64 bits round as the whole does, if their last says whether any later one is set.
    let zeros = b.clz(x[1]);
    let [dropped, leading] = shift(b, AluOp::IShl, x, zeros);
    let rounded = b.u2f(bits, b.ior(leading, b.u2u(64, b.ine(dropped, 0))));
    // The scale can be 2^64, so it comes in two factors.
    let exponent = b.isub(64, zeros);
    let first = b.ushr(exponent, 1);
    let power = |exponent| b.u2f(bits, b.ishl(1, exponent));
    b.fmul(b.fmul(rounded, power(first)), power(b.isub(exponent, first)))
}

/// `x` rounded towards zero and clamped to an integer of `bits` bits. A NaN gives zero.
pub(super) fn from_float(b: &Builder, x: Value, signed: bool, bits: u32) -> Halves {
    let x = b.f2f(64, x);
    let size = if signed { b.fabs(x) } else { x };
    let truncate = |x| b.convert(Conversion::new(NumberKind::Float, NumberKind::Uint), 64, x);
    // Each step is exact, since `high` has no more significant bits than `x`.
    let unit = 2f64.powi(64);
    let high = truncate(b.fmul(size, unit.recip()));
    let low = truncate(b.fsub(size, b.fmul(b.u2f(64, high), unit)));

    let value_bits = bits - u32::from(signed);
    let greatest = u128::MAX >> (128 - value_bits);
    let overflows = b.fle(2f64.powi(value_bits as i32), size);
    if !signed {
        return select(b, overflows, constant(b, greatest), [low, high]);
    }
    let is_negative = b.flt(x, 0.0);
    let limit = select(b, is_negative, constant(b, !greatest), constant(b, greatest));
    select(b, overflows, limit, negate_if(b, is_negative, [low, high]))
}
