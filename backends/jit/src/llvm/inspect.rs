//! Reading back what has been built.
#![allow(clippy::undocumented_unsafe_blocks, reason = "every call rests on the rule in `llvm`")]

use std::iter::successors;

use inkwell::llvm_sys::core as c;
use inkwell::llvm_sys::prelude::{LLVMBasicBlockRef, LLVMValueRef};

use super::{Ir, Label, Opcode, Val};

impl Ir {
    /// The functions that have a body, in the order of their making.
    pub(super) fn definitions(&self) -> Vec<Val> {
        let present = |function: LLVMValueRef| (!function.is_null()).then_some(Val(function));
        let first = present(unsafe { c::LLVMGetFirstFunction(self.module) });
        successors(first, |function| present(unsafe { c::LLVMGetNextFunction(function.0) }))
            .filter(|function| unsafe { c::LLVMIsDeclaration(function.0) } == 0)
            .collect()
    }
}

impl Val {
    /// A function's blocks, in the order of their making.
    pub fn labels(self) -> Vec<Label> {
        let present = |block: LLVMBasicBlockRef| (!block.is_null()).then_some(Label(block));
        let first = present(unsafe { c::LLVMGetFirstBasicBlock(self.0) });
        successors(first, |label| present(unsafe { c::LLVMGetNextBasicBlock(label.0) })).collect()
    }

    /// The block of an instruction.
    pub(super) fn home(self) -> Option<Label> {
        unsafe {
            (!c::LLVMIsAInstruction(self.0).is_null())
                .then(|| Label(c::LLVMGetInstructionParent(self.0)))
        }
    }

    pub(super) fn is(self, opcode: Opcode) -> bool {
        self.home().is_some() && unsafe { c::LLVMGetInstructionOpcode(self.0) } == opcode
    }

    /// Of an instruction.
    pub(super) fn operands(self) -> Vec<Val> {
        let count = unsafe { c::LLVMGetNumOperands(self.0) } as u32;
        (0..count).map(|index| Val(unsafe { c::LLVMGetOperand(self.0, index) })).collect()
    }
}

impl Label {
    pub fn function(self) -> Val {
        Val(unsafe { c::LLVMGetBasicBlockParent(self.0) })
    }

    pub(super) fn instructions(self) -> Vec<Val> {
        let present = |inst: LLVMValueRef| (!inst.is_null()).then_some(Val(inst));
        let first = present(unsafe { c::LLVMGetFirstInstruction(self.0) });
        successors(first, |inst| present(unsafe { c::LLVMGetNextInstruction(inst.0) })).collect()
    }

    pub(super) fn terminator(self) -> Option<Val> {
        let last = unsafe { c::LLVMGetBasicBlockTerminator(self.0) };
        (!last.is_null()).then_some(Val(last))
    }
}
