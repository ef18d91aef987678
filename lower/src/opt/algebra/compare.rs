//! Rules for integer comparisons and selections.

use trefoil_nir::AluOp::{IEq, ILe, ILt, IMax, IMin, INe, Select, ULe, ULt, UMax, UMin};
use trefoil_nir::{AluOp, Builder, Op, Value};

use super::negated;
use crate::opt::Facts;

pub fn compare(b: &Builder<'_>, op: AluOp, x: Value, y: Value, facts: &Facts<'_>) -> Option<Value> {
    let ty = b.ty(x);
    let truth = |holds: bool| Some(b.constant(ty.with_bits(1), holds.into()));
    if x == y {
        return truth(matches!(op, IEq | ILe | ULe));
    }
    if let Some(c) = b.as_const(y)
        && let Some((condition, outcomes)) = two_valued(b, x)
    {
        return match outcomes.map(|bits| op.eval(ty.bits(), &[bits, c]) == Some(1)) {
            [true, false] => Some(condition),
            [false, true] => Some(b.inot(condition)),
            [always, _] => truth(always),
        };
    }
    if matches!(op, IEq | INe) && b.op(x) == Op::PackPointer && b.as_const(y) == Some(0) {
        return Some(b.alu(op, &[b.address_of(b.arg(x, 0)).into(), y.into()]));
    }
    by_range(b, op, x, y, facts).and_then(truth)
}

/// The outcome, if it is the same over the whole range of the operand that is not constant.
fn by_range(b: &Builder<'_>, op: AluOp, x: Value, y: Value, facts: &Facts<'_>) -> Option<bool> {
    let ty = b.ty(x);
    let (c, unknown) = b.as_const(y).map(|c| (c, x)).or_else(|| Some((b.as_const(x)?, y)))?;
    let most = facts.upper_bound(b, unknown);
    let at = |bits| op.eval(ty.bits(), &if unknown == x { [bits, c] } else { [c, bits] });
    let decided = match op {
        IEq | INe => c > most,
        ILt | ILe => most < ty.sign_bit() && at(0) == at(most),
        _ => at(0) == at(most),
    };
    decided.then(|| at(0) == Some(1))
}

/// A condition, and the constants that `value` is when it holds and when it does not.
fn two_valued(b: &Builder<'_>, value: Value) -> Option<(Value, [u64; 2])> {
    let ty = b.ty(value);
    match (b.op(value), &b.args(value)[..]) {
        _ if ty.bits() == 1 => Some((value, [1, 0])),
        (Op::Alu(Select), &[condition, x, y]) => {
            Some((condition, [b.as_const(x)?, b.as_const(y)?]))
        }
        (Op::Convert(conversion), &[condition]) if b.ty(condition).bits() == 1 => {
            Some((condition, [conversion.eval(1, ty.bits(), 1), 0]))
        }
        _ => None,
    }
}

pub fn select(b: &Builder<'_>, condition: Value, x: Value, y: Value) -> Option<Value> {
    if let Some(truth) = b.as_const(condition) {
        return Some(if truth == 1 { x } else { y });
    }
    if let Some(opposite) = negated(b, condition) {
        return Some(b.select(opposite, y, x));
    }
    let on_same = |value| b.as_alu(value, Select).filter(|[inner, _, _]| *inner == condition);
    match (b.as_const(x), b.as_const(y), b.ty(x).bits()) {
        _ if x == y => Some(x),
        (Some(1), _, 1) => Some(b.ior(condition, y)),
        (_, Some(0), 1) => Some(b.iand(condition, x)),
        (Some(0), _, 1) => Some(b.iand(b.inot(condition), y)),
        (_, Some(1), 1) => Some(b.ior(b.inot(condition), x)),
        (Some(1), Some(0), bits) => Some(b.u2u(bits, condition)),
        _ => match (on_same(x), on_same(y)) {
            (Some([_, x, _]), _) => Some(b.select(condition, x, y)),
            (_, Some([_, _, y])) => Some(b.select(condition, x, y)),
            _ => extremum(b, condition, x, y),
        },
    }
}

fn extremum(b: &Builder<'_>, condition: Value, x: Value, y: Value) -> Option<Value> {
    let (smaller, larger) = match b.op(condition) {
        Op::Alu(ILt | ILe) => (IMin, IMax),
        Op::Alu(ULt | ULe) => (UMin, UMax),
        _ => return None,
    };
    let compared = b.args(condition);
    let (_, op) =
        [([x, y], smaller), ([y, x], larger)].into_iter().find(|pair| compared[..] == pair.0)?;
    Some(b.alu(op, &[x.into(), y.into()]))
}
