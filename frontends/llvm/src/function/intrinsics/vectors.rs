//! The intrinsics that combine or rearrange the elements of vectors.

use trefoil_nir::{AluOp, Type, Values};

use super::Extreme;
use crate::error::Result;
use crate::function::arithmetic::is_signed;
use crate::function::{Body, Width, unsupported, wide};
use crate::llvm::{self, Kind};

impl<'m> Body<'_, '_, 'm> {
    pub(super) fn vector_intrinsic(
        &mut self,
        inst: llvm::Value<'m>,
        words: &[&str],
    ) -> Option<Result<Values>> {
        Some(match *words {
            ["vector", "reduce", "fminimum", ..] => self.extreme(inst, Extreme::Least),
            ["vector", "reduce", "fmaximum", ..] => self.extreme(inst, Extreme::Greatest),
            ["vector", "reduce", name, ..] => self.reduce(inst, combiner(name)?),
            ["vector", name @ ("reverse" | "extract" | "insert"), ..] => self.rearrange(inst, name),
            ["vector", "splice", side @ ("left" | "right"), ..] => self.rearrange(inst, side),
            ["vector", name, ..] if name.starts_with("interleave") => self.interleave(inst),
            ["vector", name, ..] if name.starts_with("deinterleave") => self.deinterleave(inst),
            ["experimental", "vector", "compress", ..] => self.compress(inst),
            ["stepvector", ..] if !wide::is_wide(inst.ty()) => {
                let (b, width) = (self.b, Width::of(inst));
                let number = |index| width.fit(b, b.constant(Type::B64, index));
                Ok(self.assemble(inst.ty(), (0..length(inst.ty()) as u64).map(number).collect()))
            }
            ["get", "active", "lane", "mask", ..] => self.active_lanes(inst),
            _ => return None,
        })
    }

    /// Combines from left to right. The float sum and product have a start value before the vector.
    fn reduce(&mut self, inst: llvm::Value<'m>, op: AluOp) -> Result<Values> {
        if wide::is_wide(inst.ty()) {
            return self.wide_reduce(inst, op);
        }
        let (b, width) = (self.b, Width::of(inst));
        let mut lanes = Values::new();
        for argument in inst.arguments() {
            lanes.extend(self.lanes(argument)?);
        }
        let widen =
            |lane| if op.supports(width.0) { lane } else { width.widen(b, lane, is_signed(op)) };
        let total = lanes.into_iter().map(widen).reduce(|x, y| b.alu(op, &[x.into(), y.into()]));
        Ok(total.map(|total| width.fit(b, total)).into_iter().collect())
    }

    fn extreme(&mut self, inst: llvm::Value<'m>, which: Extreme) -> Result<Values> {
        let lanes = self.lanes(inst.operand(0))?;
        Ok(lanes.into_iter().reduce(|x, y| which.or_nan(self.b, x, y)).into_iter().collect())
    }

    /// Those that take a run of elements, whose place is their last argument, and `reverse`.
    fn rearrange(&mut self, inst: llvm::Value<'m>, name: &str) -> Result<Values> {
        let mut elements = self.elements(inst.operand(0))?;
        let place = inst.arguments().last().and_then(llvm::Value::constant_bits);
        let (place, count) = (place.unwrap_or(0) as usize, length(inst.ty()));
        let start = match name {
            "reverse" => {
                elements.reverse();
                0
            }
            "extract" => place,
            "insert" => {
                let inserted = self.elements(inst.operand(1))?;
                for (old, new) in elements.iter_mut().skip(place).zip(inserted) {
                    *old = new;
                }
                0
            }
            side => {
                elements.extend(self.elements(inst.operand(1))?);
                if side == "left" { place } else { count.wrapping_sub(place) }
            }
        };
        let run = elements.get(start..).and_then(|rest| rest.get(..count));
        Ok(self.assemble_elements(inst.ty(), run.ok_or_else(|| unsupported(inst))?))
    }

    fn interleave(&mut self, inst: llvm::Value<'m>) -> Result<Values> {
        let sources = inst.arguments().map(|vector| self.elements(vector));
        let sources = sources.collect::<Result<Vec<_>>>()?;
        let element = |index: usize| sources[index % sources.len()][index / sources.len()].clone();
        Ok(self.assemble_elements(inst.ty(), &Vec::from_iter((0..length(inst.ty())).map(element))))
    }

    fn deinterleave(&mut self, inst: llvm::Value<'m>) -> Result<Values> {
        let (elements, ty) = (self.elements(inst.operand(0))?, inst.ty().field(0));
        let count = elements.len() / length(ty);
        let vector = |first| {
            let chosen: Vec<_> = elements.iter().skip(first).step_by(count).cloned().collect();
            self.assemble_elements(ty, &chosen)
        };
        Ok((0..count).flat_map(vector).collect())
    }

    /// Moves the chosen elements to the front of the third operand.
    fn compress(&mut self, inst: llvm::Value<'m>) -> Result<Values> {
        let (b, mut result) = (self.b, self.elements(inst.operand(2))?);
        let mut filled = b.constant(Type::B32, 0);
        let (elements, mask) = (self.elements(inst.operand(0))?, self.lanes(inst.operand(1))?);
        for (element, is_chosen) in elements.iter().zip(mask) {
            for (index, old) in (0u32..).zip(&mut result) {
                *old = self.choose(b.iand(is_chosen, b.ieq(filled, index)), element, old);
            }
            filled = b.iadd(filled, b.u2u(32, is_chosen));
        }
        Ok(self.assemble_elements(inst.ty(), &result))
    }

    /// Whether a base plus each element's index is below a limit.
    fn active_lanes(&mut self, inst: llvm::Value<'m>) -> Result<Values> {
        let (b, base, limit) =
            (self.b, self.single(inst.operand(0))?, self.single(inst.operand(1))?);
        let active = b.usub_sat(b.u2u(64, limit), b.u2u(64, base));
        let lanes = (0..length(inst.ty()) as u64).map(|index| b.ult(index, active));
        Ok(self.assemble(inst.ty(), lanes.collect()))
    }
}

fn length(vector: llvm::Type) -> usize {
    if let Kind::Vector(_, count) = vector.kind() { count as usize } else { 1 }
}

fn combiner(name: &str) -> Option<AluOp> {
    Some(match name {
        "add" => AluOp::IAdd,
        "mul" => AluOp::IMul,
        "and" => AluOp::IAnd,
        "or" => AluOp::IOr,
        "xor" => AluOp::IXor,
        "smin" => AluOp::IMin,
        "smax" => AluOp::IMax,
        "umin" => AluOp::UMin,
        "umax" => AluOp::UMax,
        "fadd" => AluOp::FAdd,
        "fmul" => AluOp::FMul,
        "fmin" => AluOp::FMin,
        "fmax" => AluOp::FMax,
        _ => return None,
    })
}
