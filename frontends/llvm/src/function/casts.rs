//! Casts between numbers and pointers.

use trefoil_nir::{Conversion, NumberKind, Values};

use super::{Body, Width, one, unsupported, wide};
use crate::error::Result;
use crate::llvm::{self, Kind, Opcode};
use crate::types::spaces;

/// The conversion for a cast that involves a float.
pub(super) fn conversion(opcode: Opcode) -> Option<Conversion> {
    use NumberKind::{Float, Int, Uint};
    Some(match opcode {
        Opcode::LLVMFPTrunc | Opcode::LLVMFPExt => Conversion::FLOAT,
        Opcode::LLVMFPToSI => Conversion::new(Float, Int),
        Opcode::LLVMFPToUI => Conversion::new(Float, Uint),
        Opcode::LLVMSIToFP => Conversion::new(Int, Float),
        Opcode::LLVMUIToFP => Conversion::new(Uint, Float),
        _ => return None,
    })
}

impl<'m> Body<'_, '_, 'm> {
    pub(super) fn convert(&mut self, inst: llvm::Value<'m>, how: Conversion) -> Result<Values> {
        let (from, to) = (Width::of(inst.operand(0)), Width::of(inst));
        self.map(inst, |b, [x]| {
            let x = if how.from == NumberKind::Int { from.sign_extend(b, x) } else { x };
            to.cut(b, b.convert(how, to.container(), x))
        })
    }

    pub(super) fn resize(&mut self, inst: llvm::Value<'m>, signed: bool) -> Result<Values> {
        if wide::is_wide(inst.ty()) || wide::is_wide(inst.operand(0).ty()) {
            return self.wide_resize(inst, signed);
        }
        let how = if signed { Conversion::SIGNED } else { Conversion::UNSIGNED };
        self.convert(inst, how)
    }

    pub(super) fn bitcast(&mut self, inst: llvm::Value<'m>) -> Result<Values> {
        let source = inst.operand(0);
        let (from, to) = (Width::of(source), Width::of(inst));
        let is_vector = |value: llvm::Value| matches!(value.ty().kind(), Kind::Vector(..));
        if from.0 == to.0 {
            return self.parts(source);
        }
        if [(source, from), (inst, to)].iter().any(|&(v, w)| is_vector(v) && w.container() != w.0) {
            return Err(unsupported(inst));
        }
        let lanes = self.lanes(source)?;
        let mut lanes = self.b.regroup(&lanes, to.container());
        // The container of an odd integer can have bits to spare.
        if let Kind::Vector(_, count) = inst.ty().kind() {
            lanes.truncate(count as usize);
        }
        Ok(self.assemble(inst.ty(), lanes))
    }

    pub(super) fn pointer_to_integer(&mut self, inst: llvm::Value<'m>) -> Result<Values> {
        let width = Width::of(inst);
        let lanes = self.map(inst, |b, [pointer]| width.fit(b, b.pack_pointer(pointer)))?;
        Ok(self.assemble(inst.ty(), lanes))
    }

    pub(super) fn integer_to_pointer(&mut self, inst: llvm::Value<'m>) -> Result<Values> {
        let Kind::Pointer(number) = inst.ty().scalar().kind() else {
            return Err(unsupported(inst));
        };
        let (b, spaces) = (self.b, spaces(number)?);
        let source = inst.operand(0);
        let lanes = self.lanes(source)?;
        let lanes = if wide::is_wide(source.ty()) { one(lanes[0]) } else { lanes };
        Ok(lanes.iter().map(|&bits| b.unpack_pointer(spaces, b.u2u(64, bits))).collect())
    }
}
