//! Algebraic rules. Each gives exactly the bits of what it replaces, a NaN's payload and sign aside.
//!
//! A rule may count on a constant operand of a commutative operation coming second. What it builds
//! is simplified again, so no rule may undo another.

mod compare;
mod convert;
mod fields;
mod float;
mod integer;
mod memory;
mod shuffle;

use trefoil_nir::{AluOp, Builder, Class, Op, Value};

use super::Facts;
pub use fields::trailing_zeros;
pub use shuffle::simplify_shuffle;

/// A simpler value equal to `inst`, if a rule knows one.
pub fn apply(b: &Builder<'_>, inst: Value, facts: &Facts<'_>) -> Option<Value> {
    match (b.op(inst), &b.args(inst)[..]) {
        (Op::Alu(AluOp::Select), &[condition, x, y]) => compare::select(b, condition, x, y),
        (Op::Alu(op), args) if op.operands()[0] == Class::Float => float::arithmetic(b, op, args),
        (Op::Alu(op), &[x, y]) if op.result() == Class::Bool => {
            compare::compare(b, op, x, y, facts)
        }
        (Op::Alu(op), &[x, y]) => integer::binary(b, op, x, y, facts),
        (Op::Convert(conversion), &[x]) => convert::convert(b, conversion, b.ty(inst), x, facts),
        (Op::Vec | Op::Extract(_), _) => simplify_shuffle(b, inst),
        _ => memory::simplify(b, inst, facts),
    }
}

/// `x` and `c`, if `value` is `op(x, c)` for a constant `c`.
fn with_constant(b: &Builder<'_>, value: Value, op: AluOp) -> Option<(Value, u64)> {
    let [x, constant] = b.as_alu(value, op)?;
    Some((x, b.as_const(constant)?))
}

/// `x`, if `value` is `x` with every bit flipped.
fn negated(b: &Builder<'_>, value: Value) -> Option<Value> {
    with_constant(b, value, AluOp::IXor)
        .filter(|found| found.1 == b.ty(value).mask())
        .map(|found| found.0)
}
