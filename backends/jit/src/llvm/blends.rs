//! Keeps a load, a blend and a store as they are, for hosts without mask registers.
//!
//! LLVM would make one masked store of the three. AMD's processors take some 20 cycles over that, and a
//! load of its bytes must wait until it has reached the cache.

use inkwell::llvm_sys::core as c;

use super::{Ir, Label, Opcode, Val};

/// Marks such stores volatile. That would hinder the optimiser, so this comes after it.
pub fn keep_blended_stores(ir: &Ir) {
    let blocks = ir.definitions().into_iter().flat_map(Val::labels);
    for inst in blocks.flat_map(Label::instructions) {
        if inst.is(Opcode::LLVMStore) && is_blend_with_load(inst.operands()[0]) {
            // SAFETY: it is a store, in a module that is alive.
            unsafe { c::LLVMSetVolatile(inst.0, 1) }
        }
    }
}

fn is_blend_with_load(value: Val) -> bool {
    value.is_vector()
        && value.is(Opcode::LLVMSelect)
        && value.operands()[1..].iter().any(|side| side.is(Opcode::LLVMLoad))
}
