//! Rules for pointers, derefs and checks.

use trefoil_nir::{AccessFlags, AluOp, Builder, Op, Type, Value};

use crate::opt::Facts;

pub fn simplify(b: &Builder<'_>, inst: Value, facts: &Facts<'_>) -> Option<Value> {
    let is_zero = |value| b.as_const(value) == Some(0);
    let operand_of = |value, op| (b.op(value) == op).then(|| b.arg(value, 0));
    match (b.op(inst), &b.args(inst)[..]) {
        (Op::DerefPtrAsArray(stride), &[pointer, index]) => {
            match operand_of(pointer, Op::AddressFromDeref) {
                Some(deref) => Some(b.deref_array(deref, index, stride)),
                None => (is_zero(index) && stride != 1).then(|| b.deref(pointer)),
            }
        }
        (Op::DerefArray(stride), &[deref, index]) if stride == 0 || is_zero(index) => Some(deref),
        (Op::DerefStruct(0), &[deref]) => Some(deref),
        (Op::AddressFromDeref, &[deref]) => {
            operand_of(deref, Op::DerefPtrAsArray(1)).filter(|_| is_zero(b.arg(deref, 1)))
        }
        (Op::UnpackPointer(_), &[bits]) if is_zero(bits) => Some(b.null()),
        (unpack @ Op::UnpackPointer(_), &[bits]) => {
            operand_of(bits, Op::PackPointer).or_else(|| unpack_each_side(b, unpack, bits))
        }
        (Op::PackPointer, &[pointer]) if is_zero(pointer) => Some(b.constant(Type::B64, 0)),
        (Op::FindObject, &[address, space]) => {
            let pointer = operand_of(address, Op::Extract(0))?;
            let Op::ArgPointer(_, offset) = b.op(pointer) else { return None };
            if operand_of(space, Op::Extract(1)) != Some(pointer) {
                return None;
            }
            Some(b.vec(&[address, b.emit(Op::LoadArg(offset.saturating_add(8)), Type::B64, &[])]))
        }
        _ => without_needless_check(b, inst, facts),
    }
}

/// Selects between pointers rather than their bits, so that each side keeps its object.
fn unpack_each_side(b: &Builder<'_>, unpack: Op, bits: Value) -> Option<Value> {
    let [condition, x, y] = b.as_alu(bits, AluOp::Select)?;
    if b.op(x) != Op::PackPointer && b.op(y) != Op::PackPointer {
        return None;
    }
    let [x, y] = [x, y].map(|side| b.emit(unpack, Type::POINTER, &[side]));
    Some(b.select(condition, x, y))
}

fn without_needless_check(b: &Builder<'_>, inst: Value, facts: &Facts<'_>) -> Option<Value> {
    let (offset, size, ty) = b.func().memory_access(inst).map(|at| (at.offset, at.size, at.ty))?;
    let last_offset = b.as_const(size?)?.checked_sub(ty.bytes().into())?;
    if facts.upper_bound(b, offset) > last_offset {
        return None;
    }
    let (mut op, args) = (b.op(inst), b.args(inst));
    op.access_mut()?.flags -= AccessFlags::CHECKED;
    Some(b.emit(op, b.ty(inst), &args[..args.len() - 1]))
}
