//! Functions that take floats apart, compare or round them, and have one right answer.

use super::{saturating_exponent, scale};
use crate::builtins::expr::{Float, Int};

/// Rounds to the nearest whole number, with ties away from zero.
pub fn round(x: Float) -> Float {
    let whole = x.trunc();
    whole.replace_if((x - whole).abs().ge(0.5), whole + x.constant(1.0).times_sign_of(x))
}

pub fn fdim<'a>(x: Float<'a>, y: Float<'a>) -> Float<'a> {
    (x - y).replace_if(x.le(y), 0.0)
}

pub fn maxmag<'a>(x: Float<'a>, y: Float<'a>) -> Float<'a> {
    x.max(y).replace_if(x.abs().gt(y.abs()), x).replace_if(y.abs().gt(x.abs()), y)
}

pub fn minmag<'a>(x: Float<'a>, y: Float<'a>) -> Float<'a> {
    x.min(y).replace_if(x.abs().lt(y.abs()), x).replace_if(y.abs().lt(x.abs()), y)
}

/// Gives the fraction, which is always below one, and the floor.
pub fn fract(x: Float) -> (Float, Float) {
    let floor = x.floor();
    let fraction = (x - floor).at_most(1.0 - x.format().epsilon() / 2.0);
    (fraction.replace_if(x.is_infinite() | x.eq(0.0), x.constant(0.0).times_sign_of(x)), floor)
}

/// Gives the fraction and the whole part, each with the sign of `x`.
pub fn modf(x: Float) -> (Float, Float) {
    let whole = x.trunc();
    ((x - whole).abs().replace_if(x.is_infinite(), 0.0).times_sign_of(x), whole)
}

/// Gives a significand whose magnitude is in `[½, 1)`, and a 32-bit exponent.
pub fn frexp(x: Float) -> (Float, Int) {
    let format = x.format();
    let denormal = x.abs().lt(format.min_normal());
    let normal = x.replace_if(denormal, x * (1.0 / format.epsilon()));
    let exponent = (normal.abs().bits() >> format.fraction_bits) - (format.bias() - 1);
    let significand = (normal.bits() - (exponent << format.fraction_bits)).as_float();
    let exponent = exponent.resize_signed(32);
    let exponent = exponent.replace_if(denormal, exponent - format.fraction_bits);

    let special = x.eq(0.0) | !x.is_finite();
    (significand.replace_if(special, x), exponent.replace_if(special, 0))
}

pub fn ldexp<'a>(x: Float<'a>, n: Int<'a>) -> Float<'a> {
    let limit = saturating_exponent(x);
    let (significand, exponent) = frexp(x);
    let total = (exponent + n.clamp_signed(-2 * limit, 2 * limit)).clamp_signed(-limit, limit);
    scale(significand, (total + 2 * x.format().bias()).resize_signed(x.ty().bits()))
}

pub fn ilogb(x: Float) -> Int {
    (frexp(x).1 - 1)
        .replace_if(x.eq(0.0), i64::from(i32::MIN))
        .replace_if(!x.is_finite(), i64::from(i32::MAX))
}

pub fn logb(x: Float) -> Float {
    let exponent = (frexp(x).1 - 1).to_float_like(x);
    exponent.replace_if(x.eq(0.0), f64::NEG_INFINITY).replace_if(!x.is_finite(), x.abs())
}

pub fn nextafter<'a>(x: Float<'a>, y: Float<'a>) -> Float<'a> {
    let towards_zero = x.lt(y) ^ x.gt(0.0);
    let neighbour = (x.bits() + 1).replace_if(towards_zero, x.bits() - 1);
    let smallest = x.bits().constant(1).as_float().times_sign_of(y);
    neighbour
        .as_float()
        .replace_if(x.eq(0.0), smallest)
        .replace_if(x.eq(y), y)
        .replace_if(x.is_nan() | y.is_nan(), f64::NAN)
}

/// A quiet NaN with as much of `code` as fits in its payload.
pub fn nan(code: Int) -> Float {
    let quiet = code.as_float().constant(f64::NAN);
    (quiet.bits() | (code & ((1 << quiet.format().fraction_bits) - 1))).as_float()
}

/// The sign of the gamma function as a 32-bit integer: zero at its poles.
pub fn gamma_sign(x: Float) -> Int {
    let half_floor = x.floor() * 0.5;
    let negative = x.lt(0.0) & half_floor.floor().ne(half_floor);
    let pole = x.le(0.0) & x.floor().eq(x);
    (negative.to_all_ones(32) | 1).replace_if(pole, 0)
}
