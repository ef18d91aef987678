//! How large an integer can be.

use crate::{AluOp, Function, NumberKind, Op, SystemValue, Value};

/// How many definitions back a query looks, which keeps it constant in time.
const DEPTH: u32 = 9;

/// A number that no component of `value` exceeds, read as unsigned, in work-groups that are no
/// larger than `group_size` along each axis.
pub fn upper_bound(func: &Function, value: Value, group_size: [u32; 3]) -> u64 {
    bound(func, value, group_size, DEPTH)
}

fn bound(func: &Function, value: Value, group_size: [u32; 3], depth: u32) -> u64 {
    let ty = func.ty(value);
    let args = func.args(value);
    let of = |index: usize| bound(func, args[index], group_size, depth - 1);
    let constant = |index: usize| func.as_const(args[index]);
    let shift = || constant(1).map(|count| count as u32 % ty.bits());
    let non_negative = |index: usize| Some(of(index)).filter(|&most| most < ty.sign_bit());
    // Where one operand is unknown, so is the result, and the other need not be followed.
    let bounded = |index: usize| Some(of(index)).filter(|&most| most < ty.mask());
    let known = || match func.op(value) {
        Op::Const => func.as_const(value),
        Op::System(SystemValue::LocalId(axis)) => {
            u64::from(group_size[axis as usize]).checked_sub(1)
        }
        Op::System(SystemValue::LocalSize(axis) | SystemValue::EnqueuedLocalSize(axis)) => {
            Some(group_size[axis as usize].into())
        }
        _ if depth == 0 => None,
        Op::Convert(conversion) if conversion.is_resize() => {
            let signed = conversion.from == NumberKind::Int;
            Some(of(0)).filter(|&most| !signed || most < func.ty(args[0]).sign_bit())
        }
        Op::Alu(op) => match op {
            AluOp::IAdd => bounded(0)?.checked_add(of(1)),
            AluOp::IMul => bounded(0)?.checked_mul(of(1)),
            AluOp::IShl => of(0).checked_mul(1 << shift()?),
            AluOp::UShr => Some(of(0) >> shift().unwrap_or(0)),
            AluOp::IShr => Some(non_negative(0)? >> shift().unwrap_or(0)),
            AluOp::IAnd | AluOp::UMin => Some(of(0).min(of(1))),
            AluOp::IOr | AluOp::IXor => u64::MAX.checked_shr((bounded(0)? | of(1)).leading_zeros()),
            AluOp::UMax => Some(of(0).max(of(1))),
            AluOp::IMin => Some(non_negative(0)?.min(non_negative(1)?)),
            AluOp::IMax => Some(non_negative(0)?.max(non_negative(1)?)),
            AluOp::Select => Some(of(1).max(of(2))),
            AluOp::UDiv => Some(of(0) / constant(1).unwrap_or(1).max(1)),
            AluOp::URem => Some(of(0).min(of(1).saturating_sub(1))),
            AluOp::Clz | AluOp::Ctz | AluOp::Popcount => Some(ty.bits().into()),
            _ => None,
        },
        _ => None,
    };
    known().filter(|&most| most <= ty.mask()).unwrap_or(ty.mask())
}
