//! Lets the `misaligned` check see through casts of arrays.
//!
//! For `*(int *)(bytes + i)`, where `bytes` is a declared array, clang states the alignment that it
//! can prove instead of the one that the cast promised. clang 19 states the latter, but the access
//! could still vanish with its variable. A cast to a type that is declared with less alignment looks
//! the same, so the frontend notes where the source may have one.

use std::ops::Range;

use trefoil_nir::{Access, AccessFlags, Function, Note, Op, Value};

/// Gives such accesses the alignment of their type, and keeps their variables in memory.
pub fn restore_cast_alignment(func: &mut Function) -> bool {
    let is_exact = func.insts().any(|inst| func.op(inst) == Op::Note(Note::ExactAlignment));
    let mut changed = false;
    for inst in func.insts().collect::<Vec<_>>() {
        let (access, ty, deref) = match (func.op(inst), func.args(inst)) {
            (Op::LoadDeref(access), &[deref]) => (access, func.ty(inst), deref),
            (Op::StoreDeref(access), &[value, deref]) => (access, func.ty(value), deref),
            _ => continue,
        };
        let natural = ty.bytes().next_power_of_two();
        // A byte offset that is known to suit the components is a compiler's, as in a copy of a struct.
        let least_stride = if access.align() >= ty.bits() / 8 { ty.bits() / 8 } else { 1 };
        let is_cast = match access.align() < natural {
            true => !is_exact && indexes_elements_of(func, deref, least_stride..natural),
            false => steps_off_alignment(func, deref, natural),
        };
        if is_cast {
            let restored = Access::aligned(natural).with(access.flags | AccessFlags::VOLATILE);
            func.op_mut(inst).access_mut().into_iter().for_each(|access| *access = restored);
            changed = true;
        }
    }
    changed
}

/// Whether the last step is by a constant that is no multiple of `align`.
fn steps_off_alignment(func: &Function, deref: Value, align: u32) -> bool {
    let (Op::DerefArray(stride) | Op::DerefPtrAsArray(stride)) = func.op(deref) else {
        return false;
    };
    let index = func.as_const(func.args(deref)[1]);
    index.is_some_and(|index| !index.wrapping_mul(stride.into()).is_multiple_of(align.into()))
}

/// A member of a packed struct is rightly unaligned, so no step may be to a member.
fn indexes_elements_of(func: &Function, mut deref: Value, sizes: Range<u32>) -> bool {
    let mut is_indexed = false;
    loop {
        match func.op(deref) {
            Op::DerefArray(stride) | Op::DerefPtrAsArray(stride) if sizes.contains(&stride) => {
                is_indexed = true
            }
            Op::AddressFromDeref => {}
            op => return is_indexed && matches!(op, Op::DerefVar(_) | Op::DerefGlobal(_)),
        }
        deref = func.args(deref)[0];
    }
}
