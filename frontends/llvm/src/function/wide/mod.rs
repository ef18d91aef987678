//! Integers of 65 to 128 bits: OpenCL C's `long long`, and what the optimiser makes for closed
//! forms of loops and for copies.

mod division;
mod floats;
mod halves;
mod intrinsics;

use trefoil_nir::{AluOp, Builder, Conversion, NumberKind, Type, Value, Values};

use super::{Body, Width};
use crate::error::{Cause, Result};
use crate::llvm::{self, Kind};
use halves::Halves;

/// Whether `ty` is such an integer, or a vector of them.
pub(super) fn is_wide(ty: llvm::Type) -> bool {
    matches!(ty.scalar().kind(), Kind::Int(65..))
}

impl<'m> Body<'_, '_, 'm> {
    /// An integer of any width, or each of a vector's, extended to 128 bits.
    fn halves(&mut self, value: llvm::Value<'m>, signed: bool) -> Result<Vec<Halves>> {
        let (b, width) = (self.b, Width::of(value));
        let extend = |parts: Values| match parts[..] {
            [low, high] => [low, Width(width.0 - 64).widen_to_64(b, high, signed)],
            _ if signed => halves::sign_extended(b, width.widen_to_64(b, parts[0], true)),
            _ => halves::zero_extended(b, parts[0]),
        };
        Ok(self.elements(value)?.into_iter().map(extend).collect())
    }

    /// The parts of a value of type `ty`, each of whose elements is cut from 128 bits.
    fn cut_halves(&self, ty: llvm::Type<'m>, elements: Vec<Halves>) -> Values {
        let mut lanes = Values::new();
        for [low, high] in elements {
            match Width::of_type(ty) {
                Width(bits @ 65..) => lanes.extend([low, Width(bits - 64).cut(self.b, high)]),
                narrow => lanes.push(narrow.fit(self.b, low)),
            }
        }
        self.assemble(ty, lanes)
    }

    /// Applies an operation to the first `N` operands, element by element.
    fn map_wide<const N: usize>(
        &mut self,
        inst: llvm::Value<'m>,
        signed: bool,
        apply: impl Fn(&Builder, [Halves; N]) -> Halves,
    ) -> Result<Values> {
        let operands = inst.operands().take(N).map(|operand| self.halves(operand, signed));
        let operands = operands.collect::<Result<Vec<_>>>()?;
        let element = |index: usize| apply(self.b, std::array::from_fn(|at| operands[at][index]));
        Ok(self.cut_halves(inst.ty(), (0..operands[0].len()).map(element).collect()))
    }

    pub(super) fn wide_binary(&mut self, inst: llvm::Value<'m>, op: AluOp) -> Result<Values> {
        self.map_wide(inst, super::arithmetic::is_signed(op), |b, [x, y]| binary(b, op, x, y))
    }

    pub(super) fn wide_reduce(&mut self, inst: llvm::Value<'m>, op: AluOp) -> Result<Values> {
        let elements = self.halves(inst.operand(0), super::arithmetic::is_signed(op))?;
        let total = elements.into_iter().reduce(|x, y| binary(self.b, op, x, y));
        Ok(self.cut_halves(inst.ty(), Vec::from_iter(total)))
    }

    pub(super) fn wide_compare(
        &mut self,
        inst: llvm::Value<'m>,
        op: AluOp,
        swapped: bool,
    ) -> Result<Values> {
        self.map_wide(inst, super::arithmetic::is_signed(op), |b, [x, y]| {
            let (x, y) = if swapped { (y, x) } else { (x, y) };
            // The result has only a low half.
            [halves::compare(b, op, x, y); 2]
        })
    }

    /// A conversion to or from such an integer. One from a float saturates.
    pub(super) fn wide_convert(
        &mut self,
        inst: llvm::Value<'m>,
        how: Conversion,
    ) -> Result<Values> {
        if how != Conversion::new(how.from, how.to) {
            let what = "rounding or saturating an integer of more than 64 bits in this way";
            return Err(Cause::unsupported(what));
        }
        let (b, source, bits) = (self.b, inst.operand(0), Width::of(inst).0);
        let signed = how.from == NumberKind::Int || how.to == NumberKind::Int;
        if how.from == NumberKind::Float {
            let lanes = self.lanes(source)?;
            return Ok(self.floats_to_wide(inst.ty(), lanes, signed));
        }
        let integers = self.halves(source, signed)?;
        if how.to == NumberKind::Float {
            let lanes = integers.into_iter().map(|x| floats::to_float(b, x, signed, bits));
            return Ok(self.assemble(inst.ty(), lanes.collect()));
        }
        Ok(self.cut_halves(inst.ty(), integers))
    }

    pub(super) fn floats_to_wide(&self, ty: llvm::Type<'m>, lanes: Values, signed: bool) -> Values {
        let convert = |x| floats::from_float(self.b, x, signed, Width::of_type(ty).0);
        self.cut_halves(ty, lanes.into_iter().map(convert).collect())
    }

    /// Which case of the switch `inst` is taken, counting from zero; for none, their number.
    pub(super) fn wide_case_number(&mut self, inst: llvm::Value<'m>) -> Result<Value> {
        let (b, selector) = (self.b, self.halves(inst.operand(0), false)?[0]);
        let mut number = b.constant(Type::B32, inst.cases().count() as u64);
        for (index, case) in (0u32..).zip(inst.cases()) {
            let is_taken = halves::compare(b, AluOp::IEq, selector, self.halves(case, false)?[0]);
            number = b.select(is_taken, index, number);
        }
        Ok(number)
    }
}

fn binary(b: &Builder, op: AluOp, x: Halves, y: Halves) -> Halves {
    let choose =
        |less, first, second| halves::select(b, halves::compare(b, less, x, y), first, second);
    match op {
        AluOp::IAnd | AluOp::IOr | AluOp::IXor => halves::bitwise(b, op, x, y),
        AluOp::IAdd => halves::add(b, x, y),
        AluOp::ISub => halves::subtract(b, x, y),
        AluOp::IMul => halves::multiply(b, x, y),
        AluOp::IShl | AluOp::UShr | AluOp::IShr => halves::shift(b, op, x, y[0]),
        AluOp::UDiv => division::unsigned(b, x, y).quotient,
        AluOp::URem => division::unsigned(b, x, y).remainder,
        AluOp::IDiv => division::signed(b, x, y).quotient,
        AluOp::IRem => division::signed(b, x, y).remainder,
        AluOp::UMin => choose(AluOp::ULt, x, y),
        AluOp::UMax => choose(AluOp::ULt, y, x),
        AluOp::IMin => choose(AluOp::ILt, x, y),
        AluOp::IMax => choose(AluOp::ILt, y, x),
        _ => unreachable!("LLVM's verifier allows no {op} of integers"),
    }
}

impl Width {
    pub(super) fn widen_to_64(self, b: &Builder, value: Value, signed: bool) -> Value {
        if signed { b.i2i(64, self.sign_extend(b, value)) } else { b.u2u(64, value) }
    }
}
