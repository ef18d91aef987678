//! Logarithms: `x = 2^e (1 + f)` with `1 + f` between `√½` and `√2`, and
//! `ln(1 + f) = 2 atanh(s)` with `s = f / (2 + f)`, whose series is short.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use super::coefficients::{LOG, LOG10_2_PARTS, LOG10_E_PARTS};
use crate::builtins::expr::Float;

pub fn log(x: Float) -> Float {
    let (e, f) = decompose(x);
    with_special_values(x, e.fma(LN_2, log1p_near_zero(f)))
}

pub fn log2(x: Float) -> Float {
    let (e, f) = decompose(x);
    with_special_values(x, log1p_near_zero(f).fma(LOG2_E, e))
}

pub fn log10(x: Float) -> Float {
    let (e, f) = decompose(x);
    let ln = log1p_near_zero(f);
    let (per_e, per_ln) = (LOG10_2_PARTS.for_type_of(x), LOG10_E_PARTS.for_type_of(x));
    let low = e.fma(per_e[1], ln * per_ln[1]);
    with_special_values(x, e.fma(per_e[0], ln.fma(per_ln[0], low)))
}

pub fn log1p(x: Float) -> Float {
    let sum = x + 1.0;
    // What the sum lost to rounding, times the logarithm's slope there.
    let correction = (x - (sum - 1.0)) / sum;
    let (e, f) = decompose_normal(sum, sum.constant(0.0));
    let (s, slope) = series(f);
    let ln = f + s.fma(slope, correction);
    with_special_values(sum, e.fma(LN_2, ln)).replace_if(x.eq(0.0), x)
}

/// Gives `(e, f)` for a positive, finite `x`.
pub(super) fn decompose(x: Float) -> (Float, Float) {
    let format = x.format();
    let denormal = x.lt(format.min_normal());
    let normal = x.replace_if(denormal, x * (1.0 / format.epsilon()));
    decompose_normal(normal, x.constant(0.0).replace_if(denormal, format.fraction_bits as f64))
}

/// Like [`decompose`], for a normal `x` that is `2^excess` times too large.
fn decompose_normal<'a>(x: Float<'a>, excess: Float<'a>) -> (Float<'a>, Float<'a>) {
    let fraction_bits = x.format().fraction_bits;
    let e = (x.bits() - x.constant(FRAC_1_SQRT_2).bits()).shift_right_signed(fraction_bits);
    let significand = (x.bits() - (e << fraction_bits)).as_float();
    (e.resize_signed(32).to_float_like(x) - excess, significand - 1.0)
}

fn log1p_near_zero(f: Float) -> Float {
    let (s, slope) = series(f);
    s.fma(slope, f)
}

/// Gives `(s, t)` with `ln(1 + f) = f + s t`. Since `2s = f - s f`, the leading term is the exact
/// `f`, and the rounding of `s` touches only the smaller one.
fn series(f: Float) -> (Float, Float) {
    let s = f / (f + 2.0);
    let square = s * s;
    (s, square.fma(LOG.at(square), -f))
}

fn with_special_values<'a>(x: Float<'a>, logarithm: Float<'a>) -> Float<'a> {
    x.replace_if(x.lt(f64::INFINITY), logarithm)
        .replace_if(x.lt(0.0), f64::NAN)
        .replace_if(x.eq(0.0), f64::NEG_INFINITY)
}
