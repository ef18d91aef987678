//! Keeps masks in 32-bit lanes, for hosts without mask registers.
//!
//! Between blocks, LLVM would hold a vector of truth values in bytes, and pack and unpack it at
//! every comparison and blend. This redoes the phis and logic on masks in the width that those use.
#![allow(clippy::undocumented_unsafe_blocks, reason = "every call rests on the rule in `llvm`")]

use std::iter::successors;

use inkwell::llvm_sys::core as c;
use inkwell::llvm_sys::prelude::LLVMValueRef;
use rustc_hash::FxHashMap;

use super::split::place_before;
use super::{Ir, Label, Opcode, Val};

/// Leaves the old instructions unused. The module must have no unreachable blocks.
pub fn widen_masks(ir: &Ir) {
    let instructions = instructions(ir);
    let mut widener = Widener { ir, wide: FxHashMap::default(), unfilled: Vec::new() };
    for user in instructions.into_iter().filter(|&inst| !is_mask_logic(inst)) {
        for (index, mask) in (0..).zip(user.operands()).filter(|&(_, operand)| is_mask(operand)) {
            if is_mask_logic(mask) || mask.home().is_some_and(|home| Some(home) != user.home()) {
                let wide = widener.widen(mask);
                place_before(ir, user);
                unsafe { c::LLVMSetOperand(user.0, index, ir.slt(wide, 0).0) };
            }
        }
    }
    while let Some((old, new)) = widener.unfilled.pop() {
        for (index, incoming) in (0..).zip(old.operands()) {
            ir.add_incoming(
                new,
                Label(unsafe { c::LLVMGetIncomingBlock(old.0, index) }),
                widener.widen(incoming),
            );
        }
    }
}

struct Widener<'a> {
    ir: &'a Ir,
    wide: FxHashMap<Val, Val>,
    /// Old phis, and their wide twins that have no incoming values yet.
    unfilled: Vec<(Val, Val)>,
}

impl Widener<'_> {
    /// All ones in the lanes of `mask`, computed where it is.
    fn widen(&mut self, mask: Val) -> Val {
        if let Some(&known) = self.wide.get(&mask) {
            return known;
        }
        let ir = self.ir;
        let wide = match (opcode(mask), &mask.operands()[..]) {
            (Some(Opcode::LLVMPHI), _) => {
                place_before(ir, mask);
                let phi = ir.empty_phi(mask.ty().of(ir.int(32)));
                self.unfilled.push((mask, phi));
                phi
            }
            (Some(Opcode::LLVMSelect), &[condition, a, b]) if is_mask_logic(mask) => {
                let (a, b) = (self.widen(a), self.widen(b));
                place_before(ir, mask);
                ir.select(condition, a, b)
            }
            (Some(logic), &[a, b]) if is_mask_logic(mask) => {
                let (a, b) = (self.widen(a), self.widen(b));
                place_before(ir, mask);
                ir.binary(logic, a, b)
            }
            (Some(Opcode::LLVMShuffleVector), &[one, _]) if is_splat(mask, one) => {
                place_before(ir, mask);
                ir.splat(ir.resize(one.operands()[1], 32, true), mask.ty().lanes().unwrap_or(1))
            }
            _ => {
                first_place_with(mask).inspect(|&next| place_before(ir, next));
                ir.resize(mask, 32, true)
            }
        };
        self.wide.insert(mask, wide);
        wide
    }
}

fn is_mask(value: Val) -> bool {
    value.is_vector() && value.ty().is_integer() && value.ty().bits() == 1
}

/// Whether `shuffle` repeats the first lane of `source`, which has just been inserted.
fn is_splat(shuffle: Val, source: Val) -> bool {
    let mut lanes = 0..unsafe { c::LLVMGetNumMaskElements(shuffle.0) };
    opcode(source) == Some(Opcode::LLVMInsertElement)
        && unsafe { c::LLVMIsNull(source.operands()[2].0) } != 0
        && lanes.all(|lane| unsafe { c::LLVMGetMaskValue(shuffle.0, lane) } == 0)
}

fn is_mask_logic(value: Val) -> bool {
    is_mask(value)
        && match opcode(value) {
            Some(Opcode::LLVMPHI | Opcode::LLVMAnd | Opcode::LLVMOr | Opcode::LLVMXor) => true,
            Some(Opcode::LLVMSelect) => !value.operands()[0].is_vector(),
            _ => false,
        }
}

fn present(value: LLVMValueRef) -> Option<Val> {
    (!value.is_null()).then_some(Val(value))
}

fn as_instruction(value: Val) -> Option<Val> {
    present(unsafe { c::LLVMIsAInstruction(value.0) })
}

fn opcode(value: Val) -> Option<Opcode> {
    as_instruction(value).map(|inst| unsafe { c::LLVMGetInstructionOpcode(inst.0) })
}

/// The first instruction at which a value is available. A constant needs none.
fn first_place_with(value: Val) -> Option<Val> {
    unsafe {
        if let Some(param) = present(c::LLVMIsAArgument(value.0)) {
            return present(c::LLVMGetFirstInstruction(c::LLVMGetEntryBasicBlock(
                c::LLVMGetParamParent(param.0),
            )));
        }
        present(c::LLVMGetNextInstruction(as_instruction(value)?.0))
    }
}

fn instructions(ir: &Ir) -> Vec<Val> {
    let first = present(unsafe { c::LLVMGetFirstFunction(ir.module) });
    let functions = successors(first, |at| present(unsafe { c::LLVMGetNextFunction(at.0) }));
    functions.flat_map(Val::labels).flat_map(Label::instructions).collect()
}
