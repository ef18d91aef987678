//! Sine, cosine and tangent: subtract the nearest multiple of π or π/2, then use a polynomial.

use std::f64::consts::{FRAC_1_PI, FRAC_2_PI, PI};

use trefoil_nir::AluOp;

use super::coefficients::{PI_PARTS, SIN, TAN};
use super::{Whole, round_product};
use crate::builtins::expr::{Float, Mask};

/// The `moderate_` functions hold up to here: three parts of π keep the remainder accurate, even
/// next to a zero of the function.
const LARGEST_REDUCIBLE: f64 = 131_072.0;

pub fn sin(x: Float) -> Float {
    or_library(AluOp::FSin, x, moderate_sin(x))
}

pub fn cos(x: Float) -> Float {
    or_library(AluOp::FCos, x, moderate_cos(x))
}

pub fn tan(x: Float) -> Float {
    or_library(AluOp::FTan, x, moderate_tan(x))
}

pub fn moderate_sin(x: Float) -> Float {
    let angle = x.abs();
    let n = round_product(angle, FRAC_1_PI, 0);
    let sine = SIN.odd_series(PI_PARTS.subtract_multiple(angle, n.value));
    negate_if_odd(n, sine).times_sign_of(x)
}

pub fn moderate_cos(x: Float) -> Float {
    // cos(a) = ±sin(a - (n - ½)π)
    let angle = x.abs();
    let n = round_product(angle.fma(FRAC_1_PI, 0.5), 1.0, 0);
    let sine = SIN.odd_series(PI_PARTS.subtract_multiple(angle, n.value - 0.5));
    negate_if_odd(n, sine)
}

pub fn moderate_tan(x: Float) -> Float {
    let angle = x.abs();
    let n = round_product(angle, FRAC_2_PI, 0);
    let tangent = TAN.odd_series(PI_PARTS.subtract_multiple(angle, n.value * 0.5));
    let tangent = tangent.replace_if(n.low_bits.is_odd(), -1.0 / tangent);
    tangent.times_sign_of(x)
}

pub fn sinpi(x: Float) -> Float {
    let (r, odd) = half_turns(x);
    let sine = SIN.odd_series(r * PI);
    sine.replace_if(odd & r.ne(0.0), -sine).times_sign_of(x)
}

pub fn cospi(x: Float) -> Float {
    let (r, odd) = half_turns(x);
    let complement = 0.5 - r.abs();
    let cosine = SIN.odd_series(complement * PI);
    cosine.replace_if(odd & complement.ne(0.0), -cosine).replace_if(r.eq(0.0) & !odd, 1.0)
}

pub fn tanpi(x: Float) -> Float {
    let (r, odd) = half_turns(x);
    let steep = r.abs().gt(0.25);
    let tangent = TAN.odd_series(r.abs().replace_if(steep, 0.5 - r.abs()) * PI);
    let tangent = tangent.replace_if(steep, 1.0 / tangent).times_sign_of(r);
    tangent.replace_if(odd & r.eq(0.0), -0.0).times_sign_of(x)
}

/// Splits `|x|` exactly into a whole number and a rest within ±½. Gives the rest, and whether
/// the whole number is odd.
fn half_turns(x: Float) -> (Float, Mask) {
    let whole = x.abs().round_even();
    (x.abs() - whole, (whole * 0.5).trunc().ne(whole * 0.5))
}

fn negate_if_odd<'a>(n: Whole<'a>, x: Float<'a>) -> Float<'a> {
    (x.bits() ^ (n.low_bits << (x.format().bits() - 1))).as_float()
}

/// Huge angles need hundreds of bits of π. They are rare, so they branch to the library.
fn or_library<'a>(function: AluOp, x: Float<'a>, usual: Float<'a>) -> Float<'a> {
    usual.replace_if_rarely(x.abs().gt(LARGEST_REDUCIBLE), || x.unary(function))
}
