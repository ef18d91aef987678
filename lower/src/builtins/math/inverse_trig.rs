//! Inverse trigonometric functions: identities fold the argument into one short interval.

use std::f64::consts::{FRAC_PI_2, PI};

use super::coefficients::{ASIN, ATAN};
use crate::builtins::expr::{Float, Mask};

pub fn asin(x: Float) -> Float {
    let (angle, folded) = folded_asin(x);
    angle.replace_if(folded, angle.fma(-2.0, FRAC_PI_2)).times_sign_of(x)
}

pub fn acos(x: Float) -> Float {
    let (angle, folded) = folded_asin(x);
    let near_an_end = (angle + angle).replace_if(x.lt(0.0), angle.fma(-2.0, PI));
    (FRAC_PI_2 - angle.times_sign_of(x)).replace_if(folded, near_an_end)
}

/// `asin(|x|)`, or where the mask is set and the series would be slow, `acos(|x|) / 2`.
fn folded_asin(x: Float) -> (Float, Mask) {
    let folded = x.abs().gt(0.5);
    let sine = x.abs().replace_if(folded, x.abs().fma(-0.5, 0.5).sqrt());
    (ASIN.odd_series(sine), folded)
}

pub fn atan(x: Float) -> Float {
    let steep = x.abs().gt(1.0);
    let angle = ATAN.odd_series(x.abs().replace_if(steep, 1.0 / x.abs()));
    angle.replace_if(steep, FRAC_PI_2 - angle).times_sign_of(x)
}

pub fn atan2<'a>(y: Float<'a>, x: Float<'a>) -> Float<'a> {
    let (rise, run) = (y.abs(), x.abs());
    let steep = rise.gt(run);
    let slope = rise.replace_if(steep, run) / run.replace_if(steep, rise);
    // Two infinities lie on a diagonal, and two zeros on the x axis.
    let slope = slope.replace_if(rise.eq(run), x.constant(1.0).replace_if(run.eq(0.0), 0.0));
    let angle = ATAN.odd_series(slope);
    let angle = angle.replace_if(steep, FRAC_PI_2 - angle);
    angle.replace_if(x.bits().is_negative(), PI - angle).times_sign_of(y)
}
