//! Hyperbolic functions and their inverses, in forms that neither cancel nor overflow early.

use std::f64::consts::LN_2;

use super::coefficients::SINH;
use super::exponential::{moderate_expm1, scaled_exp};
use super::logarithm::log1p;
use crate::builtins::expr::Float;

pub fn sinh(x: Float) -> Float {
    let half_exp = scaled_exp(x.abs(), -1);
    let magnitude =
        (half_exp - 0.25 / half_exp).replace_if(x.abs().lt(1.0), SINH.odd_series(x.abs()));
    magnitude.times_sign_of(x)
}

pub fn cosh(x: Float) -> Float {
    let half_exp = scaled_exp(x.abs(), -1);
    half_exp + 0.25 / half_exp
}

pub fn tanh(x: Float) -> Float {
    // From here on the result rounds to one.
    let limit = (x.format().fraction_bits + 4) as f64 * LN_2;
    let grown = moderate_expm1((x.abs() * 2.0).at_most(limit));
    (grown / (grown + 2.0)).times_sign_of(x)
}

pub fn asinh(x: Float) -> Float {
    let a = x.abs();
    log1p_or_log_of_double(a, a + a * a / (a.fma(a, 1.0).sqrt() + 1.0)).times_sign_of(x)
}

pub fn acosh(x: Float) -> Float {
    let t = x - 1.0;
    log1p_or_log_of_double(x, t + t.fma(t, t + t).sqrt()).replace_if(x.lt(1.0), f64::NAN)
}

pub fn atanh(x: Float) -> Float {
    let a = x.abs();
    (log1p((a + a) / (1.0 - a)) * 0.5).replace_if(a.gt(1.0), f64::NAN).times_sign_of(x)
}

/// `ln(1 + usual)`, or for an `x` so large that its square might overflow, the limit `ln(2x)`.
fn log1p_or_log_of_double<'a>(x: Float<'a>, usual: Float<'a>) -> Float<'a> {
    let large = x.gt(1.0 / x.format().epsilon());
    let ln = log1p(usual.replace_if(large, x));
    ln.replace_if(large, ln + LN_2)
}
