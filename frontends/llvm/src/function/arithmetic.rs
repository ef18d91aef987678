//! Binary operations, comparisons and `select`.

use trefoil_nir::{AluOp, Builder, Builtin, Note, Rounding, Value, Values};

use super::{Body, Width, wide};
use crate::error::{Cause, Result};
use crate::llvm::{self, FloatPredicate, IntPredicate, Kind, Opcode};
use crate::requirements::Decorations;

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

/// Whether an operation on integers reads its operands as signed.
pub(super) fn is_signed(op: AluOp) -> bool {
    use AluOp::{IDiv, ILe, ILt, IMax, IMin, IRem, IShr};
    matches!(op, IDiv | IRem | IShr | IMin | IMax | ILt | ILe)
}

impl<'m> Body<'_, '_, 'm> {
    pub(super) fn binary(&mut self, inst: llvm::Value<'m>, op: AluOp) -> Result<Values> {
        if wide::is_wide(inst.ty()) {
            let start = self.b.bookmark();
            let parts = self.wide_binary(inst, op)?;
            self.b.note_steps(start, &[]);
            return Ok(parts);
        }
        if let Some(rounding) = Decorations::of(inst).rounding
            && rounding != Rounding::NearestEven
        {
            return Err(Cause::unsupported(format!(
                "arithmetic in the rounding mode `{rounding}`"
            )));
        }
        let (width, signed) = (Width::of(inst), is_signed(op));
        self.map(inst, |b, operands: [Value; 2]| {
            if op.supports(width.0) {
                let result = b.alu(op, &operands.map(Into::into));
                if inst.must_not_wrap() {
                    b.note(Note::Signed, &[result]);
                }
                return result;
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
            return self.wide_compare(inst, op, swapped);
        }
        let width = Width::of(first);
        let pointers = matches!(first.ty().scalar().kind(), Kind::Pointer(_));
        let truths = self.map(inst, |b, [x, y]| {
            let operands = if swapped { [y, x] } else { [x, y] }.map(|operand| {
                let number = if pointers { b.pack_pointer(operand) } else { operand };
                width.widen(b, number, is_signed(op)).into()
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
        // Each condition chooses an equal share of the parts.
        let share = (then.len() / conditions.len()).max(1);
        let pairs = then.chunks(share).zip(otherwise.chunks(share));
        let chosen = conditions.into_iter().zip(pairs);
        Ok(chosen.flat_map(|(condition, (x, y))| self.choose(condition, x, y)).collect())
    }

    /// The parts `then` where `condition` holds, and the parts `otherwise` elsewhere.
    pub(super) fn choose(&self, condition: Value, then: &[Value], otherwise: &[Value]) -> Values {
        then.iter().zip(otherwise).map(|(&x, &y)| self.b.select(condition, x, y)).collect()
    }
}

/// Reads a predicate as the constrained comparisons spell it.
pub(super) fn float_predicate(name: &str) -> Option<FloatPredicate> {
    use FloatPredicate as P;
    Some(match name {
        "oeq" => P::LLVMRealOEQ,
        "ogt" => P::LLVMRealOGT,
        "oge" => P::LLVMRealOGE,
        "olt" => P::LLVMRealOLT,
        "ole" => P::LLVMRealOLE,
        "one" => P::LLVMRealONE,
        "ord" => P::LLVMRealORD,
        "ueq" => P::LLVMRealUEQ,
        "ugt" => P::LLVMRealUGT,
        "uge" => P::LLVMRealUGE,
        "ult" => P::LLVMRealULT,
        "ule" => P::LLVMRealULE,
        "une" => P::LLVMRealUNE,
        "uno" => P::LLVMRealUNO,
        _ => return None,
    })
}

pub(super) fn compare_floats(b: &Builder, predicate: FloatPredicate, x: Value, y: Value) -> Value {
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
