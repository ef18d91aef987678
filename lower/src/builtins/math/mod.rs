//! The math functions.
//!
//! The approximations serve `float` and `double` alike, with a table of coefficients for each;
//! `half` is computed as `float`. They are made for vector units: no look-up tables, no integers
//! wider than the argument, and special values patched in by selects at the end.

mod coefficients;
pub(super) mod exact;
pub(super) mod exponential;
pub(super) mod hyperbolic;
pub(super) mod inverse_trig;
pub(super) mod logarithm;
pub(super) mod power;
pub(super) mod trig;

use super::expr::{Float, Int};

/// Numbers that depend on the precision.
struct Table {
    single: &'static [f64],
    double: &'static [f64],
}

impl Table {
    /// The numbers for the precision of `x`.
    fn for_type_of(&self, x: Float) -> &'static [f64] {
        if x.is_double() { self.double } else { self.single }
    }

    /// The polynomial with these coefficients, by Horner's rule.
    fn at<'a>(&self, x: Float<'a>) -> Float<'a> {
        let terms = self.for_type_of(x).iter().rev().map(|&coefficient| x.constant(coefficient));
        terms.reduce(|sum, term| sum.fma(x, term)).expect("a table for each precision in use")
    }

    /// `x + x³ P(x²)`, the form of an odd function whose slope at zero is one.
    fn odd_series<'a>(&self, x: Float<'a>) -> Float<'a> {
        let square = x * x;
        (x * square).fma(self.at(square), x)
    }

    /// `x - n * c`, where this table holds the parts of `c`. Cancellation costs no accuracy,
    /// because each product is exact inside its fused operation.
    fn subtract_multiple<'a>(&self, x: Float<'a>, n: Float<'a>) -> Float<'a> {
        self.for_type_of(x).iter().fold(x, |rest, &part| n.fma(-part, rest))
    }
}

/// A whole number in the two forms that a range reduction needs.
#[derive(Clone, Copy)]
struct Whole<'a> {
    value: Float<'a>,
    /// The lower bits of the fraction field hold the number plus an offset.
    low_bits: Int<'a>,
}

/// Rounds `x * scale`, which must be well below `2^fraction_bits`, to the nearest whole number.
///
/// Adding a constant so large that its last bit is worth one does the rounding and the conversion
/// to an integer in a single operation.
fn round_product(x: Float, scale: f64, offset: i64) -> Whole {
    let shifter = ((3 << (x.format().fraction_bits - 1)) + offset) as f64;
    let shifted = x.fma(scale, shifter);
    Whole { value: shifted - shifter, low_bits: shifted.bits() }
}

/// The power of two whose exponent field is the low bits of `biased`.
fn power_of_two(biased: Int) -> Float {
    (biased << biased.as_float().format().fraction_bits).as_float()
}

/// `x * 2^n`, given `n` plus twice the exponent bias. Two factors reach from below the denormals
/// to beyond the largest number, and only the second product rounds.
fn scale<'a>(x: Float<'a>, twice_biased: Int<'a>) -> Float<'a> {
    let half = twice_biased >> 1;
    x * power_of_two(half) * power_of_two(twice_biased - half)
}

/// An exponent beyond which [`scale`] turns any number near one into zero or infinity.
fn saturating_exponent(x: Float) -> i64 {
    x.format().bias() + x.format().fraction_bits + 10
}
