//! Powers and roots.
//!
//! `x^y = 2^(y log2(x))`. The exponent can reach the hundreds, which magnifies any error in the
//! logarithm as much, so that is kept as a sum of two floats.

use super::coefficients::{LOG2, LOG2_TAIL, TWO_LOG2_E_PARTS, TWO_THIRDS_LOG2_E_PARTS};
use super::exponential::exp2_near_zero;
use super::logarithm::decompose;
use super::{round_product, saturating_exponent, scale};
use crate::builtins::expr::{Float, Int, Mask, two_to_the};

pub fn pow<'a>(x: Float<'a>, y: Float<'a>) -> Float<'a> {
    let whole = y.trunc().eq(y);
    let odd = whole & (y * 0.5).trunc().ne(y * 0.5);
    let base = x.abs();
    let magnitude = positive_power(base, y, None);
    let is_one = y.eq(0.0) | x.eq(1.0) | (base.eq(1.0) & y.abs().eq(f64::INFINITY));
    with_sign_if(odd, x, magnitude)
        .replace_if(x.lt(0.0) & x.gt(f64::NEG_INFINITY) & !whole, f64::NAN)
        .replace_if(is_one, 1.0)
}

pub fn powr<'a>(x: Float<'a>, y: Float<'a>) -> Float<'a> {
    positive_power(x.abs(), y, None).replace_if(x.lt(0.0), f64::NAN)
}

pub fn pown<'a>(x: Float<'a>, n: Int<'a>) -> Float<'a> {
    let y = n.to_float_like(x);
    // A float holds 24 bits of `n`. Both parts of this split are exact, and so is their excess.
    let rest = || (n & !0xff).to_float_like(x) - y + (n & 0xff).to_float_like(x);
    let magnitude = positive_power(x.abs(), y, (!x.is_double()).then(rest));
    with_sign_if(n.is_odd(), x, magnitude).replace_if(n.eq(0), 1.0)
}

pub fn rootn<'a>(x: Float<'a>, n: Int<'a>) -> Float<'a> {
    let degree = n.to_float_like(x);
    let y = 1.0 / degree;
    let rest = (-y).fma(degree, 1.0) * y;
    with_sign_if(n.is_odd(), x, positive_power(x.abs(), y, Some(rest)))
        .replace_if(n.eq(0) | (x.lt(0.0) & !n.is_odd()), f64::NAN)
}

pub fn hypot<'a>(x: Float<'a>, y: Float<'a>) -> Float<'a> {
    let (factor, inverse) = safe_scale(x.abs().max(y.abs()));
    let (a, b) = (x * factor, y * factor);
    (a.fma(a, b * b).sqrt() * inverse).replace_if(x.is_infinite() | y.is_infinite(), f64::INFINITY)
}

/// A power of two that brings `largest` to where its square neither overflows nor loses bits,
/// and the inverse of that power.
pub fn safe_scale(largest: Float) -> (Float, Float) {
    let bias = largest.format().bias();
    let (threshold, step) = (two_to_the(bias / 3), two_to_the(3 * bias / 4));
    let (large, small) = (largest.gt(threshold), largest.lt(1.0 / threshold));
    let choose =
        |step: f64| largest.constant(1.0).replace_if(large, 1.0 / step).replace_if(small, step);
    (choose(step), choose(1.0 / step))
}

fn with_sign_if<'a>(odd: Mask<'a>, x: Float<'a>, magnitude: Float<'a>) -> Float<'a> {
    magnitude.replace_if(odd, magnitude.times_sign_of(x))
}

/// `x^(y + rest)` for an `x` that is not negative and a `rest` below the last bit of `y`.
fn positive_power<'a>(x: Float<'a>, y: Float<'a>, rest: Option<Float<'a>>) -> Float<'a> {
    let (high, low) = extended_log2(x);
    let log2 =
        x.replace_if(x.lt(f64::INFINITY), high + low).replace_if(x.eq(0.0), f64::NEG_INFINITY);
    let estimate = y * log2;

    let limit = saturating_exponent(x) as f64;
    let n = round_product(estimate.within(-limit, limit), 1.0, 2 * x.format().bias());
    let r = y.fma(low, y.fma(high, -n.value));
    let r = rest.map_or(r, |rest| rest.fma(high + low, r));
    let r = r.replace_if(estimate.abs().gt(limit), 0.0);
    scale(exp2_near_zero(r), n.low_bits)
}

/// `log2(x)` as a sum that has about as many more bits as the exponent field is wide.
fn extended_log2(x: Float) -> (Float, Float) {
    let (e, f) = decompose(x);
    let inverse = 1.0 / (f + 2.0);
    let s = f * inverse;
    let s_error = (-s).fma(f, s.fma(-2.0, f)) * inverse;
    let square = s * s;

    let slope = TWO_LOG2_E_PARTS.for_type_of(x);
    let (high, low) = add_product(e, s, slope[0]);
    let low = s_error.fma(square.fma(slope[0], slope[0]), low);
    if !x.is_double() {
        return (high, s.fma(square.fma(LOG2.at(square), slope[1]), low));
    }

    // The wider range of `double` needs the cubic term in two parts as well.
    let cubic = TWO_THIRDS_LOG2_E_PARTS.for_type_of(x);
    let cube = square * s;
    let cube_error = s.fma(s, -square).fma(s, square.fma(s, -cube));
    let (high, lost) = add_product(high, cube, cubic[0]);
    let low = cube_error.fma(cubic[0], s.fma(slope[1], low + lost));
    (high, cube.fma(square.fma(LOG2_TAIL.at(square), cubic[1]), low))
}

/// `sum + x * factor` and what rounding it loses, for a `sum` that is zero or the larger term.
fn add_product<'a>(sum: Float<'a>, x: Float<'a>, factor: f64) -> (Float<'a>, Float<'a>) {
    let rounded = x.fma(factor, sum);
    (rounded, x.fma(factor, sum - rounded))
}
