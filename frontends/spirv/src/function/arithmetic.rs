//! Arithmetic, bit, logical and relational instructions.

use spirv::Op;
use trefoil_nir::{AluOp, Builtin, Operand, Type, Value, Values};

use super::Body;
use crate::binary::Instruction;
use crate::error::{Result, invalid};

/// How an instruction is made of one operation of the IR.
enum Recipe {
    Alu(AluOp),
    Swapped(AluOp),
    Builtin(Builtin),
    /// The opposite of another instruction.
    Not(Op),
}

fn recipe(op: Op) -> Option<Recipe> {
    use Recipe::{Alu, Not, Swapped};
    Some(match op {
        Op::IAdd => Alu(AluOp::IAdd),
        Op::ISub => Alu(AluOp::ISub),
        Op::IMul => Alu(AluOp::IMul),
        Op::UDiv => Alu(AluOp::UDiv),
        Op::SDiv => Alu(AluOp::IDiv),
        Op::UMod => Alu(AluOp::URem),
        Op::SRem => Alu(AluOp::IRem),
        Op::FNegate => Alu(AluOp::FNeg),
        Op::FAdd => Alu(AluOp::FAdd),
        Op::FSub => Alu(AluOp::FSub),
        Op::FMul | Op::VectorTimesScalar => Alu(AluOp::FMul),
        Op::FDiv => Alu(AluOp::FDiv),
        Op::FRem => Alu(AluOp::FRem),
        Op::FmaKHR => Alu(AluOp::FFma),
        Op::Dot => Recipe::Builtin(Builtin::Dot),

        Op::BitwiseAnd | Op::LogicalAnd => Alu(AluOp::IAnd),
        Op::BitwiseOr | Op::LogicalOr => Alu(AluOp::IOr),
        Op::BitwiseXor => Alu(AluOp::IXor),
        Op::BitReverse => Alu(AluOp::BitReverse),

        Op::IEqual | Op::LogicalEqual => Alu(AluOp::IEq),
        Op::INotEqual | Op::LogicalNotEqual => Alu(AluOp::INe),
        Op::ULessThan => Alu(AluOp::ULt),
        Op::ULessThanEqual => Alu(AluOp::ULe),
        Op::UGreaterThan => Swapped(AluOp::ULt),
        Op::UGreaterThanEqual => Swapped(AluOp::ULe),
        Op::SLessThan => Alu(AluOp::ILt),
        Op::SLessThanEqual => Alu(AluOp::ILe),
        Op::SGreaterThan => Swapped(AluOp::ILt),
        Op::SGreaterThanEqual => Swapped(AluOp::ILe),

        Op::FOrdEqual => Alu(AluOp::FEq),
        Op::FUnordNotEqual => Alu(AluOp::FNe),
        Op::FOrdLessThan => Alu(AluOp::FLt),
        Op::FOrdLessThanEqual => Alu(AluOp::FLe),
        Op::FOrdGreaterThan => Swapped(AluOp::FLt),
        Op::FOrdGreaterThanEqual => Swapped(AluOp::FLe),
        Op::FOrdNotEqual | Op::LessOrGreater => Recipe::Builtin(Builtin::Islessgreater),
        Op::Unordered => Recipe::Builtin(Builtin::Isunordered),
        Op::Ordered => Not(Op::Unordered),
        Op::FUnordEqual => Not(Op::FOrdNotEqual),
        Op::FUnordLessThan => Not(Op::FOrdGreaterThanEqual),
        Op::FUnordLessThanEqual => Not(Op::FOrdGreaterThan),
        Op::FUnordGreaterThan => Not(Op::FOrdLessThanEqual),
        Op::FUnordGreaterThanEqual => Not(Op::FOrdLessThan),

        Op::IsNan => Recipe::Builtin(Builtin::Isnan),
        Op::IsInf => Recipe::Builtin(Builtin::Isinf),
        Op::IsFinite => Recipe::Builtin(Builtin::Isfinite),
        Op::IsNormal => Recipe::Builtin(Builtin::Isnormal),
        Op::SignBitSet => Recipe::Builtin(Builtin::Signbit),
        _ => return None,
    })
}

/// Whether an instruction is one operation of the IR, or its opposite.
pub(super) fn is_plain(op: Op) -> bool {
    recipe(op).is_some()
}

impl Body<'_, '_, '_> {
    /// Gives `None` for an instruction of another family.
    pub(super) fn arithmetic(&self, inst: &Instruction) -> Result<Option<Value>> {
        let b = self.b;
        Ok(Some(match (inst.op, recipe(inst.op)) {
            (
                Op::BitwiseAnd | Op::BitwiseOr | Op::BitwiseXor | Op::IAdd | Op::ISub | Op::IMul,
                Some(Recipe::Alu(op)),
            ) if self.unit.is_from_llvm_back_end() => self.at_result_width(op, inst)?,
            (_, Some(Recipe::Alu(op))) => {
                let operands = self.singles(inst.operands)?;
                self.math(inst).alu(op, &self.checked_operands(op, &operands)?)
            }
            (_, Some(Recipe::Swapped(op))) => {
                self.operands(inst).and_then(|[x, y]| self.alu(op, &[y, x]))?
            }
            (_, Some(Recipe::Builtin(builtin))) => self.builtin(inst, builtin, inst.operands)?,
            (_, Some(Recipe::Not(op))) => {
                return Ok(self
                    .arithmetic(&Instruction { op, ..*inst })?
                    .map(|truth| b.inot(truth)));
            }
            (Op::Not | Op::LogicalNot, _) => self.operands(inst).map(|[x]| b.inot(x))?,
            (Op::SNegate, _) => self.operands(inst).map(|[x]| b.ineg(x))?,
            (Op::BitCount, _) => {
                let count = self.alu(AluOp::Popcount, &self.singles(inst.operands)?)?;
                b.u2u(self.unit.types.number(inst.result_type)?.bits(), count)
            }
            (Op::Any, _) => self.vote(inst, Builtin::Any)?,
            (Op::All, _) => self.vote(inst, Builtin::All)?,
            (Op::ShiftLeftLogical, _) => self.shift(inst, AluOp::IShl)?,
            (Op::ShiftRightLogical, _) => self.shift(inst, AluOp::UShr)?,
            (Op::ShiftRightArithmetic, _) => self.shift(inst, AluOp::IShr)?,
            (Op::SMod | Op::FMod, _) => self.modulo(inst)?,
            _ => return Ok(None),
        }))
    }

    /// An operation whose operands all have one size.
    fn alu(&self, op: AluOp, operands: &[Value]) -> Result<Value> {
        Ok(self.b.alu(op, &self.checked_operands(op, operands)?))
    }

    fn checked_operands(&self, op: AluOp, operands: &[Value]) -> Result<Vec<Operand>> {
        let types = self.b.func().types_of(operands);
        let fits = types.len() == op.operands().len()
            && op.supports(types[0].bits())
            && types.iter().all(|&ty| ty == types[0] || ty == types[0].element());
        if !fits {
            return Err(invalid!("it cannot take {types:?}"));
        }
        Ok(operands.iter().map(|&operand| operand.into()).collect())
    }

    /// LLVM's back end moves cuts and extensions across these operations, whose low bits only
    /// depend on their operands' low bits, and may forget to resize an operand.
    fn at_result_width(&self, op: AluOp, inst: &Instruction) -> Result<Value> {
        let bits = self.unit.types.number(inst.result_type)?.bits();
        self.alu(op, &self.operands::<2>(inst)?.map(|operand| self.b.u2u(bits, operand)))
    }

    /// LLVM's back end passes OpenCL C's integers, whose sign bits count, in place of truth values.
    fn vote(&self, inst: &Instruction, vote: Builtin) -> Result<Value> {
        let (b, [x]) = (self.b, self.operands(inst)?);
        let truths = if b.ty(x).bits() == 1 { x } else { b.ilt(x, 0) };
        Ok(b.checked_builtin(vote, Type::BOOL, &[truths])?)
    }

    /// The distance may have another width than the value.
    fn shift(&self, inst: &Instruction, op: AluOp) -> Result<Value> {
        let [value, distance] = self.operands(inst)?;
        self.alu(op, &[value, self.b.u2u(self.b.ty(value).bits(), distance)])
    }

    /// The remainder with the sign of the divisor.
    fn modulo(&self, inst: &Instruction) -> Result<Value> {
        let (b, [x, y]) = (self.b, self.operands(inst)?);
        let is_float = inst.op == Op::FMod;
        let rest = self.alu(if is_float { AluOp::FRem } else { AluOp::IRem }, &[x, y])?;
        let signs_differ = b.ilt(b.ixor(rest, y), 0);
        Ok(if is_float {
            let wrapped = self.math(inst).add(rest, y);
            let moved = b.select(b.iand(signs_differ, b.fne(rest, 0.0)), wrapped, rest);
            b.fcopysign(moved, y)
        } else {
            b.select(b.iand(signs_differ, b.ine(rest, 0)), b.iadd(rest, y), rest)
        })
    }

    /// The instructions that give a low and a high word.
    pub(super) fn extended_arithmetic(&self, inst: &Instruction) -> Result<[Value; 2]> {
        let (b, [x, y]) = (self.b, self.operands(inst)?);
        let low = |op| self.alu(op, &[x, y]);
        let word = |truth| b.u2u(b.ty(x).bits(), truth);
        Ok(match inst.op {
            Op::IAddCarry => low(AluOp::IAdd).map(|sum| [sum, word(b.ult(sum, x))])?,
            Op::ISubBorrow => [low(AluOp::ISub)?, word(b.ult(x, y))],
            Op::UMulExtended => [low(AluOp::IMul)?, b.umul_high(x, y)],
            _ => [low(AluOp::IMul)?, b.imul_high(x, y)],
        })
    }

    pub(super) fn select(&self, inst: &Instruction) -> Result<Values> {
        let [condition, then, otherwise] = inst.words()?;
        let condition = self.single(condition)?;
        let choices = self.parts(then)?.into_iter().zip(self.parts(otherwise)?);
        Ok(choices.map(|(x, y)| self.b.select(condition, x, y)).collect())
    }
}
