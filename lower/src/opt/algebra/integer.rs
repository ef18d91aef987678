//! Rules for integer arithmetic and logic.

use trefoil_nir::AluOp::{
    IAdd, IAnd, IDiv, IEq, ILe, ILt, IMax, IMin, IMul, INe, IOr, IRem, IShl, IShr, ISub, IXor,
    Rotl, UDiv, ULe, ULt, UMax, UMin, URem, UShr,
};
use trefoil_nir::{AluFlags, AluOp, Builder, Op, Value};

use super::fields::{take_apart, trailing_zeros};
use super::with_constant;
use crate::opt::Facts;

pub fn binary(b: &Builder<'_>, op: AluOp, x: Value, y: Value, facts: &Facts<'_>) -> Option<Value> {
    let unsigned = |op| {
        let same = facts.is_non_negative(b, x) && facts.is_non_negative(b, y);
        same.then(|| b.alu(op, &[x.into(), y.into()]))
    };
    if let Some(simpler) = b.as_const(y).and_then(|c| by_constant(b, op, x, c, facts)) {
        return Some(simpler);
    }
    match op {
        _ if x == y && op.flags().contains(AluFlags::IDEMPOTENT) => Some(x),
        ISub | IXor if x == y => Some(b.constant(b.ty(x), 0)),
        IShl | IShr | UShr if b.as_const(x) == Some(0) => Some(x),
        IAdd => sum(b, x, y).or_else(|| sum(b, y, x)),
        ISub => difference(b, x, y),
        IOr => rotation(b, x, y).or_else(|| rotation(b, y, x)),
        IDiv => unsigned(UDiv),
        IRem => unsigned(URem),
        IShr if facts.is_non_negative(b, x) => Some(b.ushr(x, y)),
        _ => None,
    }
}

fn by_constant(b: &Builder<'_>, op: AluOp, x: Value, c: u64, facts: &Facts<'_>) -> Option<Value> {
    let ty = b.ty(x);
    let constant = |bits| Some(b.constant(ty, bits));
    let most = || facts.upper_bound(b, x);
    let size = u64::from(ty.bits());
    match op {
        IAdd | ISub | IOr | IXor | UMax | IShl | IShr | UShr | Rotl if c == 0 => Some(x),
        IMul | IDiv | UDiv if c == 1 => Some(x),
        IMul | IAnd | UMin if c == 0 => constant(0),
        IOr if c == ty.mask() => constant(c),
        IShl | IShr | UShr | Rotl if c >= size => Some(b.alu(op, &[x.into(), (c % size).into()])),
        ISub => Some(b.iadd(x, c.wrapping_neg())),
        UDiv if c.is_power_of_two() => Some(b.ushr(x, c.ilog2())),
        URem if c.is_power_of_two() => Some(b.iand(x, c - 1)),
        UDiv | UShr if op.eval(ty.bits(), &[most(), c]) == Some(0) => constant(0),
        URem if most() < c => Some(x),
        UMin if most() <= c => Some(x),
        IMin if most() <= c && c < ty.sign_bit() => Some(x),
        IMax if c == 0 && facts.is_non_negative(b, x) => Some(x),
        IAnd if c.trailing_ones() >= 64 - most().leading_zeros() => Some(x),
        IAnd if c.trailing_zeros() >= 64 - most().leading_zeros() => constant(0),
        IAnd if 64 - c.leading_zeros() <= trailing_zeros(&b.func(), x) => constant(0),
        IAnd | UShr if let Some(part) = take_apart(b, op, x, c, facts) => Some(part),
        IXor if ty.bits() == 1 && opposite_comparison(b, x).is_some() => opposite_comparison(b, x),
        IShl | UShr => {
            let (inner, earlier) = with_constant(b, x, op)?;
            if earlier + c >= size {
                constant(0)
            } else {
                Some(b.alu(op, &[inner.into(), (earlier + c).into()]))
            }
        }
        _ if op.flags().contains(AluFlags::ASSOCIATIVE) => {
            let (inner, earlier) = with_constant(b, x, op)?;
            Some(b.alu(op, &[inner.into(), op.eval(ty.bits(), &[earlier, c])?.into()]))
        }
        _ => None,
    }
}

fn opposite_comparison(b: &Builder<'_>, comparison: Value) -> Option<Value> {
    let (Op::Alu(op), &[x, y]) = (b.op(comparison), &b.args(comparison)[..]) else { return None };
    let opposite = match op {
        IEq => INe,
        INe => IEq,
        ILt => ILe,
        ILe => ILt,
        ULt => ULe,
        ULe => ULt,
        _ => return None,
    };
    Some(b.alu(opposite, &[y.into(), x.into()]))
}

/// Constants move outwards, so that addresses a constant apart share the rest.
fn sum(b: &Builder<'_>, x: Value, y: Value) -> Option<Value> {
    if let Some([whole, _]) = b.as_alu(x, ISub).filter(|[_, taken]| *taken == y) {
        return Some(whole);
    }
    let (inner, c) = with_constant(b, x, IAdd).filter(|_| b.as_const(y).is_none())?;
    Some(b.iadd(b.iadd(inner, y), c))
}

fn difference(b: &Builder<'_>, x: Value, y: Value) -> Option<Value> {
    let [left, right] = b.as_alu(x, IAdd)?;
    let adds_y = |value| b.as_alu::<2>(value, IAdd).is_some_and(|terms| terms.contains(&y));
    match () {
        () if left == y => Some(right),
        () if right == y => Some(left),
        () if adds_y(left) || b.as_const(right).is_some() => Some(b.iadd(b.isub(left, y), right)),
        () if adds_y(right) => Some(b.iadd(left, b.isub(right, y))),
        () => None,
    }
}

fn rotation(b: &Builder<'_>, high: Value, low: Value) -> Option<Value> {
    let ((x, left), (y, right)) = (with_constant(b, high, IShl)?, with_constant(b, low, UShr)?);
    (x == y && left + right == u64::from(b.ty(x).bits())).then(|| b.rotl(x, left))
}
