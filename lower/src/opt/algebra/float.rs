//! Rules for floats. Few identities hold for signed zeros, infinities and NaNs too.

use trefoil_nir::AluOp::{FAbs, FAdd, FDiv, FFma, FMul, FNeg, FSat, FSub};
use trefoil_nir::{AluOp, Builder, Value, float_bits, float_value};

pub fn arithmetic(b: &Builder<'_>, op: AluOp, args: &[Value]) -> Option<Value> {
    let bits = b.ty(args[0]).bits();
    let is = |value, number: f64| b.as_const(value) == Some(float_bits(bits, number));
    let negated = |value| b.as_alu(value, FNeg).map(|[inner]| inner);
    match (op, args) {
        (FMul | FDiv, &[x, one]) if is(one, 1.0) => Some(x),
        (FAdd, &[x, zero]) if is(zero, -0.0) => Some(x),
        (FSub, &[x, zero]) if is(zero, 0.0) => Some(x),
        (FFma, &[x, one, y]) if is(one, 1.0) => Some(b.fadd(x, y)),
        (FFma, &[x, y, zero]) if is(zero, -0.0) => Some(b.fmul(x, y)),
        (FDiv, &[x, divisor]) => Some(b.fmul(x, exact_reciprocal(bits, b.as_const(divisor)?)?)),
        (FAdd, &[x, y]) => Some(b.fsub(x, negated(y)?)),
        (FSub, &[x, y]) => Some(b.fadd(x, negated(y)?)),
        (FSat, &[x]) => b.as_alu::<1>(x, FSat).map(|_| x),
        (FNeg, &[x]) => negated(x),
        (FAbs, &[x]) => Some(b.fabs(negated(x).or(b.as_alu(x, FAbs).map(|[inner]| inner))?)),
        _ => None,
    }
}

/// The reciprocal of a power of two, if the type holds it.
fn exact_reciprocal(bits: u32, divisor: u64) -> Option<f64> {
    let divisor = float_value(bits, divisor);
    let is_power_of_two = divisor.is_normal() && divisor.to_bits() << 12 == 0;
    let reciprocal = 1.0 / divisor;
    (is_power_of_two && float_value(bits, float_bits(bits, reciprocal)) == reciprocal)
        .then_some(reciprocal)
}
