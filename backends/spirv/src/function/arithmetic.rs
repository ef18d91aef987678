//! ALU operations and conversions.

use spirv::{Decoration, FPRoundingMode, Op as Spv, Word};
use trefoil_nir::{AluOp, Conversion, NumberKind, Op, Rounding, Type, Value};

use super::Body;
use crate::error::{Cause, Result};
use crate::forms::Form;

impl Body<'_, '_> {
    pub(super) fn alu(&mut self, inst: Value, op: AluOp) -> Result<Word> {
        if op == AluOp::Select {
            return self.select(inst);
        }
        let on_truths = self.func.ty(self.func.args(inst)[0]).bits() == 1;
        let opcode = if on_truths { logical_opcode(op) } else { opcode(op) };
        let opcode = opcode.ok_or_else(|| Cause(format!("`{op}` has no counterpart")))?;
        let operands = self.numbers(inst)?;
        self.emit(opcode, self.form(inst), operands)
    }

    fn select(&mut self, inst: Value) -> Result<Word> {
        let (func, form, args) = (self.func, self.form(inst), self.func.args(inst));
        let truths = Form::Int(func.ty(args[0]));
        // The IR chooses a pointer's two halves by the same condition, twice over.
        let condition = match (form, func.op(args[0])) {
            (Form::Pointer(_), Op::Vec) => {
                self.value(func.args(args[0])[0], Form::Int(Type::BOOL))?
            }
            (Form::Pointer(_), _) => {
                let both = self.value(args[0], truths)?;
                self.extract(Form::Int(Type::BOOL), both, 0)?
            }
            _ => self.value(args[0], truths)?,
        };
        let choices = self.all_as(&args[1..], |_| form)?;
        self.emit(Spv::Select, form, [condition].into_iter().chain(choices))
    }

    pub(super) fn convert(&mut self, inst: Value, how: Conversion) -> Result<Word> {
        use NumberKind::{Float, Int, Uint};
        let narrows = self.func.ty(inst).bits() < self.func.ty(self.func.args(inst)[0]).bits();
        // The IR's floats always saturate, while SPIR-V's are otherwise undefined out of range.
        let (opcode, saturates) = match (how.from, how.to) {
            (Float, Float) => (Spv::FConvert, false),
            (Float, Int) => (Spv::ConvertFToS, true),
            (Float, Uint) => (Spv::ConvertFToU, true),
            (Int, Float) => (Spv::ConvertSToF, false),
            (Uint, Float) => (Spv::ConvertUToF, false),
            (Int, Uint) if how.saturate => (Spv::SatConvertSToU, false),
            (Uint, Int) if how.saturate => (Spv::SatConvertUToS, false),
            (Int, _) => (Spv::SConvert, how.saturate && narrows),
            (Uint, _) => (Spv::UConvert, how.saturate && narrows),
        };
        let operands = self.numbers(inst)?;
        let id = self.emit(opcode, self.form(inst), operands)?;
        if saturates {
            self.w.builder.decorate(id, Decoration::SaturatedConversion, []);
        }
        let has_float = how.from == Float || how.to == Float;
        if has_float && how.rounding != Conversion::new(how.from, how.to).rounding {
            let mode = match how.rounding {
                Rounding::NearestEven => FPRoundingMode::RTE,
                Rounding::TowardZero => FPRoundingMode::RTZ,
                Rounding::Up => FPRoundingMode::RTP,
                Rounding::Down => FPRoundingMode::RTN,
            };
            self.w.builder.decorate(id, Decoration::FPRoundingMode, [mode.into()]);
        }
        Ok(id)
    }
}

fn logical_opcode(op: AluOp) -> Option<Spv> {
    Some(match op {
        AluOp::IAnd => Spv::LogicalAnd,
        AluOp::IOr => Spv::LogicalOr,
        AluOp::IXor | AluOp::INe => Spv::LogicalNotEqual,
        AluOp::IEq => Spv::LogicalEqual,
        _ => return None,
    })
}

fn opcode(op: AluOp) -> Option<Spv> {
    Some(match op {
        AluOp::IAdd => Spv::IAdd,
        AluOp::ISub => Spv::ISub,
        AluOp::IMul => Spv::IMul,
        AluOp::IDiv => Spv::SDiv,
        AluOp::UDiv => Spv::UDiv,
        AluOp::IRem => Spv::SRem,
        AluOp::URem => Spv::UMod,
        AluOp::IAnd => Spv::BitwiseAnd,
        AluOp::IOr => Spv::BitwiseOr,
        AluOp::IXor => Spv::BitwiseXor,
        AluOp::IShl => Spv::ShiftLeftLogical,
        AluOp::IShr => Spv::ShiftRightArithmetic,
        AluOp::UShr => Spv::ShiftRightLogical,
        AluOp::IEq => Spv::IEqual,
        AluOp::INe => Spv::INotEqual,
        AluOp::ILt => Spv::SLessThan,
        AluOp::ILe => Spv::SLessThanEqual,
        AluOp::ULt => Spv::ULessThan,
        AluOp::ULe => Spv::ULessThanEqual,
        AluOp::FAdd => Spv::FAdd,
        AluOp::FSub => Spv::FSub,
        AluOp::FMul => Spv::FMul,
        AluOp::FDiv => Spv::FDiv,
        AluOp::FNeg => Spv::FNegate,
        AluOp::FEq => Spv::FOrdEqual,
        AluOp::FNe => Spv::FUnordNotEqual,
        AluOp::FLt => Spv::FOrdLessThan,
        AluOp::FLe => Spv::FOrdLessThanEqual,
        _ => return None,
    })
}
