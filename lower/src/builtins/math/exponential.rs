//! Exponentials: `x = n ln(2) + r`, so `e^x = 2^n e^r`, with a polynomial for the small `r`.

use std::f64::consts::{LN_2, LN_10, LOG2_10, LOG2_E, LOG10_2};

use super::coefficients::{EXP2, EXPM1, LN_2_PARTS, LOG10_2_PARTS};
use super::{Whole, power_of_two, round_product, saturating_exponent, scale};
use crate::builtins::expr::Float;

pub fn exp(x: Float) -> Float {
    scaled_exp(x, 0)
}

/// `e^x * 2^exponent`, finite even where `e^x` alone is not.
pub(super) fn scaled_exp(x: Float, exponent: i64) -> Float {
    let limit = saturating_exponent(x) as f64 * LN_2;
    let (n, r) = reduce(x.within(-limit, limit), 2 * x.format().bias() + exponent);
    scale(exp_near_zero(r), n.low_bits)
}

pub fn exp2(x: Float) -> Float {
    let limit = saturating_exponent(x) as f64;
    let x = x.within(-limit, limit);
    let n = round_product(x, 1.0, 2 * x.format().bias());
    scale(exp2_near_zero(x - n.value), n.low_bits)
}

pub fn exp10(x: Float) -> Float {
    let limit = saturating_exponent(x) as f64 * LOG10_2;
    let x = x.within(-limit, limit);
    let n = round_product(x, LOG2_10, 2 * x.format().bias());
    let r = LOG10_2_PARTS.subtract_multiple(x, n.value) * LN_10;
    scale(exp_near_zero(r), n.low_bits)
}

pub fn expm1(x: Float) -> Float {
    let format = x.format();
    let lowest = -(format.fraction_bits + 3) as f64 * LN_2;
    let highest = (format.bias() as f64 + 1.25) * LN_2;
    // Half the result is computed, since 2^n overflows a little before the result does.
    let (n, r) = reduce(x.within(lowest, highest), format.bias() - 1);
    let half_power = power_of_two(n.low_bits);
    let half = half_power.fma(expm1_near_zero(r), half_power - 0.5);
    (half + half).replace_if(x.abs().lt(format.epsilon() / 4.0), x)
}

/// `e^x - 1` for an `x` that is not negative and is far from overflowing.
pub(super) fn moderate_expm1(x: Float) -> Float {
    let (n, r) = reduce(x, x.format().bias());
    let power = power_of_two(n.low_bits);
    power.fma(expm1_near_zero(r), power - 1.0)
}

fn reduce(x: Float, offset: i64) -> (Whole, Float) {
    let n = round_product(x, LOG2_E, offset);
    (n, LN_2_PARTS.subtract_multiple(x, n.value))
}

fn exp_near_zero(r: Float) -> Float {
    EXPM1.at(r).fma(r, 1.0).fma(r, 1.0)
}

fn expm1_near_zero(r: Float) -> Float {
    (r * r).fma(EXPM1.at(r), r)
}

pub(super) fn exp2_near_zero(r: Float) -> Float {
    EXP2.at(r).fma(r, 1.0)
}
