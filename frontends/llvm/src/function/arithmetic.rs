//! Binary operations, comparisons and `select`.

use trefoil_nir::{AluOp, Builder, Builtin, Value, Values};

use super::{Body, Width, one, wide};
use crate::error::Result;
use crate::llvm::{self, FloatPredicate, IntPredicate, Kind, Opcode};

pub(super) fn binary_op(opcode: Opcode) -> Option<AluOp> {
    Some(match opcode {
        Opcode::LLVMAdd => AluOp::IAdd,
        Opcode::LLVMSub => AluOp::ISub,
        Opcode::LLVMMul => AluOp::IMul,
        Opcode::LLVMUDiv => AluOp::UDiv,
        Opcode::LLVMSDiv => AluOp::IDiv,
        Opcode::LLVMURem => AluOp::URem,
        Opcode::LLVMSRem => AluOp::IRem,
        Opcode::LLVMShl => AluOp::IShl,
        Opcode::LLVMLShr => AluOp::UShr,
        Opcode::LLVMAShr => AluOp::IShr,
        Opcode::LLVMAnd => AluOp::IAnd,
        Opcode::LLVMOr => AluOp::IOr,
        Opcode::LLVMXor => AluOp::IXor,
        Opcode::LLVMFAdd => AluOp::FAdd,
        Opcode::LLVMFSub => AluOp::FSub,
        Opcode::LLVMFMul => AluOp::FMul,
        Opcode::LLVMFDiv => AluOp::FDiv,
        Opcode::LLVMFRem => AluOp::FRem,
        _ => return None,
    })
}

impl<'m> Body<'_, '_, 'm> {
    pub(super) fn binary(&mut self, inst: llvm::Value<'m>, op: AluOp) -> Result<Values> {
        if wide::is_wide(inst.ty()) {
            return self.wide_binary(inst, op);
        }
        let width = Width::of(inst);
        let signed =
            matches!(op, AluOp::IDiv | AluOp::IRem | AluOp::IShr | AluOp::IMin | AluOp::IMax);
        self.map(inst, |b, operands: [Value; 2]| {
            if op.supports(width.0) {
                return b.alu(op, &operands.map(Into::into));
            }
            width.fit(b, b.alu(op, &operands.map(|x| width.widen(b, x, signed).into())))
        })
    }

    pub(super) fn compare_integers(&mut self, inst: llvm::Value<'m>) -> Result<Values> {
        let (op, swapped) = match inst.int_predicate() {
            IntPredicate::LLVMIntEQ => (AluOp::IEq, false),
            IntPredicate::LLVMIntNE => (AluOp::INe, false),
            IntPredicate::LLVMIntULT => (AluOp::ULt, false),
            IntPredicate::LLVMIntULE => (AluOp::ULe, false),
            IntPredicate::LLVMIntUGT => (AluOp::ULt, true),
            IntPredicate::LLVMIntUGE => (AluOp::ULe, true),
            IntPredicate::LLVMIntSLT => (AluOp::ILt, false),
            IntPredicate::LLVMIntSLE => (AluOp::ILe, false),
            IntPredicate::LLVMIntSGT => (AluOp::ILt, true),
            IntPredicate::LLVMIntSGE => (AluOp::ILe, true),
        };
        let first = inst.operand(0);
        if wide::is_wide(first.ty()) {
            return self.wide_compare(inst, op, swapped).map(one);
        }
        let width = Width::of(first);
        let pointers = matches!(first.ty().scalar().kind(), Kind::Pointer(_));
        let truths = self.map(inst, |b, [x, y]| {
            let operands = if swapped { [y, x] } else { [x, y] }.map(|operand| {
                let number = if pointers { b.pack_pointer(operand) } else { operand };
                width.widen(b, number, matches!(op, AluOp::ILt | AluOp::ILe)).into()
            });
            b.alu(op, &operands)
        })?;
        Ok(if pointers { self.assemble(inst.ty(), truths) } else { truths })
    }

    pub(super) fn compare_floats(&mut self, inst: llvm::Value<'m>) -> Result<Values> {
        let predicate = inst.float_predicate();
        self.map(inst, |b, [x, y]| compare_floats(b, predicate, x, y))
    }

    pub(super) fn select(&mut self, inst: llvm::Value<'m>) -> Result<Values> {
        let condition = inst.operand(0);
        let (then, otherwise) = (self.parts(inst.operand(1))?, self.parts(inst.operand(2))?);
        let conditions =
            if then.len() == 1 { self.parts(condition)? } else { self.lanes(condition)? };
        let choices = conditions.iter().cycle().zip(then.into_iter().zip(otherwise));
        Ok(choices.map(|(&condition, (x, y))| self.b.select(condition, x, y)).collect())
    }
}

fn compare_floats(b: &Builder, predicate: FloatPredicate, x: Value, y: Value) -> Value {
    use FloatPredicate as P;
    let truths = b.ty(x).with_bits(1);
    let not = |opposite| b.inot(compare_floats(b, opposite, x, y));
    match predicate {
        P::LLVMRealPredicateFalse => b.constant(truths, 0),
        P::LLVMRealOEQ => b.feq(x, y),
        P::LLVMRealUNE => b.fne(x, y),
        P::LLVMRealOLT => b.flt(x, y),
        P::LLVMRealOLE => b.fle(x, y),
        P::LLVMRealOGT => b.flt(y, x),
        P::LLVMRealOGE => b.fle(y, x),
        P::LLVMRealONE => b.builtin(Builtin::Islessgreater, truths, &[x, y]),
        P::LLVMRealUNO => b.builtin(Builtin::Isunordered, truths, &[x, y]),
        P::LLVMRealORD => not(P::LLVMRealUNO),
        P::LLVMRealUEQ => not(P::LLVMRealONE),
        P::LLVMRealULT => not(P::LLVMRealOGE),
        P::LLVMRealULE => not(P::LLVMRealOGT),
        P::LLVMRealUGT => not(P::LLVMRealOLE),
        P::LLVMRealUGE => not(P::LLVMRealOLT),
        P::LLVMRealPredicateTrue => b.constant(truths, 1),
    }
}
