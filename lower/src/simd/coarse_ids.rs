//! Shows which bits of the local id an operation on an id really depends on.
//!
//! Kernels that think in warps divide ids by constants. With a work-group of 128, and so a first
//! global id `start` that is a multiple of that:
//!
//! ```text
//! (start + id) >> 5   =>  (start + (id & ~31)) >> 5    the same for any 32 lanes in a row
//! (start + id) >> 7   =>  start >> 7                   the same for the whole group
//! (start + id) & 31   =>  id & 31                      counts up across those lanes
//! ```
//!
//! Loops over such a value then stay uniform, and accesses by it scalar.

use trefoil_nir::{AluOp, Axis, Builder, Function, Op, SystemValue, Type, Value, rewrite};

use crate::opt::trailing_zeros;

const ID: Op = Op::System(SystemValue::LocalId(Axis::X));
/// No step has fewer than 2 to this power of lanes, where that would matter.
const LEAST_BITS: u32 = 3;
/// How many operations deep a value is followed.
const DEPTH: u32 = 6;

/// For work-groups whose rows have `row` work-items.
pub fn coarsen_ids(func: &mut Function, row: u32) -> bool {
    let id_bits = row.next_power_of_two().ilog2();
    if id_bits < LEAST_BITS {
        return false;
    }
    rewrite(func, |b, inst| {
        let Op::Alu(op) = b.op(inst) else { return None };
        if let Some(lane) = low_bits_alone(b, inst).or_else(|| rounded_down(b, inst)) {
            return Some(lane);
        }
        let (position, ignored) = ignored_bits(&b.func(), inst)?;
        let mut args = b.args(inst);
        let bits = alignment(&b.func(), args[position], DEPTH)?.min(ignored).min(id_bits);
        let is_leaf = op == AluOp::IAnd && b.op(args[position]) == ID;
        if bits < LEAST_BITS || is_leaf {
            return None;
        }
        let kept = if bits == id_bits { 0 } else { u64::MAX << bits };
        args[position] = with_id_masked(b, args[position], kept, DEPTH);
        Some(b.emit(Op::Alu(op), b.ty(inst), &args))
    })
}

/// `(start + id) & mask`, where `start` has none of the mask's bits.
fn low_bits_alone(b: &Builder<'_>, inst: Value) -> Option<Value> {
    let [value, mask] = b.as_alu(inst, AluOp::IAnd)?;
    let mask = b.as_const(mask)?;
    let bits = u64::BITS - mask.leading_zeros();
    let is_alone = b.op(value) != ID && alignment(&b.func(), value, DEPTH)? >= bits;
    let masked = || b.iand(b.emit(ID, Type::B32, &[]), mask);
    (is_alone && bits <= 32).then(|| b.u2u(b.ty(inst).bits(), masked()))
}

/// `id - (id & mask)`.
fn rounded_down(b: &Builder<'_>, inst: Value) -> Option<Value> {
    let [id, low] = b.as_alu(inst, AluOp::ISub)?;
    let [same, mask] = b.as_alu(low, AluOp::IAnd)?;
    let mask = b.as_const(mask).filter(|_| id == same && b.op(id) == ID)?;
    Some(b.iand(id, !mask))
}

/// An operand whose lowest bits make no difference to `inst`, and how many those are.
fn ignored_bits(func: &Function, inst: Value) -> Option<(usize, u32)> {
    let (Op::Alu(op), &[first, second]) = (func.op(inst), func.args(inst)) else { return None };
    let zeros = |value| trailing_zeros(func, value);
    let ones = |value| Some(func.as_const(value)?.trailing_ones());
    let is_id = |value| alignment(func, value, DEPTH).is_some();
    let (position, bits) = match op {
        AluOp::UShr | AluOp::IShr => (0, func.as_const(second)? as u32 % func.ty(first).bits()),
        AluOp::IAnd | AluOp::UDiv => (0, func.as_const(second)?.trailing_zeros()),
        AluOp::ULt | AluOp::ILt if is_id(first) => (0, zeros(second)),
        AluOp::ULt | AluOp::ILt => (1, ones(first)?),
        AluOp::ULe | AluOp::ILe if is_id(first) => (0, ones(second)?),
        AluOp::ULe | AluOp::ILe => (1, zeros(first)),
        _ => return None,
    };
    // The sign is not one of the lowest bits.
    Some((position, bits.min(func.ty(first).bits() - 1)))
}

/// If `value` is the local id plus something, how many of the lowest bits of that are zero.
fn alignment(func: &Function, value: Value, depth: u32) -> Option<u32> {
    let (depth, args) = (depth.checked_sub(1)?, func.args(value));
    let bits = match func.op(value) {
        ID => u32::MAX,
        Op::Convert(how) if how.is_resize() => alignment(func, args[0], depth)?,
        Op::Alu(AluOp::IAdd) => match alignment(func, args[0], depth) {
            Some(bits) => bits.min(trailing_zeros(func, args[1])),
            None => alignment(func, args[1], depth)?.min(trailing_zeros(func, args[0])),
        },
        _ => return None,
    };
    // Extending a value may change all bits from its sign up.
    (!func.ty(value).is_vector()).then(|| bits.min(func.ty(value).bits() - 1))
}

/// A value that has an [`alignment`], made again with only the `kept` bits of the id.
fn with_id_masked(b: &Builder<'_>, value: Value, kept: u64, depth: u32) -> Value {
    if b.op(value) == ID {
        return b.iand(value, kept);
    }
    let mut args = b.args(value);
    let position = usize::from(alignment(&b.func(), args[0], depth - 1).is_none());
    args[position] = with_id_masked(b, args[position], kept, depth - 1);
    b.emit(b.op(value), b.ty(value), &args)
}
