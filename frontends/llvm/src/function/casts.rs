//! Casts between numbers and pointers.

use trefoil_nir::{Builder, Conversion, NumberKind, Type, Value, Values};

use super::{Body, Width, unsupported, wide};
use crate::error::{Cause, Result};
use crate::llvm::{self, Kind, Opcode};
use crate::requirements::Decorations;
use crate::types::spaces;

/// The conversion for a cast between numbers.
pub(super) fn conversion(opcode: Opcode) -> Option<Conversion> {
    use NumberKind::{Float, Int, Uint};
    Some(match opcode {
        Opcode::LLVMTrunc | Opcode::LLVMZExt => Conversion::UNSIGNED,
        Opcode::LLVMSExt => Conversion::SIGNED,
        Opcode::LLVMFPTrunc | Opcode::LLVMFPExt => Conversion::FLOAT,
        Opcode::LLVMFPToSI => Conversion::new(Float, Int),
        Opcode::LLVMFPToUI => Conversion::new(Float, Uint),
        Opcode::LLVMSIToFP => Conversion::new(Int, Float),
        Opcode::LLVMUIToFP => Conversion::new(Uint, Float),
        _ => return None,
    })
}

impl<'m> Body<'_, '_, 'm> {
    pub(super) fn convert(&mut self, inst: llvm::Value<'m>, mut how: Conversion) -> Result<Values> {
        let (from, to) = (Width::of(inst.operand(0)), Width::of(inst));
        let decorations = Decorations::of(inst);
        how.rounding = decorations.rounding.unwrap_or(how.rounding);
        if decorations.saturates && to.container() != to.0 {
            return Err(Cause::unsupported(format!("saturating to `{}`", inst.ty())));
        }
        // A float that becomes an integer always saturates.
        how.saturate = decorations.saturates && how.is_resize();
        if wide::is_wide(inst.ty()) || wide::is_wide(inst.operand(0).ty()) {
            let start = self.b.bookmark();
            let parts = self.wide_convert(inst, how)?;
            self.b.note_steps(start, &[]);
            return Ok(parts);
        }
        self.map(inst, |b, [x]| {
            let x = if how.from == NumberKind::Int { from.sign_extend(b, x) } else { x };
            let converted = b.convert(how, to.container(), x);
            if decorations.saturates && how.from == NumberKind::Float {
                b.note(trefoil_nir::Note::Unchecked, &[converted]);
            }
            to.cut(b, converted)
        })
    }

    pub(super) fn bitcast(&mut self, inst: llvm::Value<'m>) -> Result<Values> {
        let source = inst.operand(0);
        let (from, to) = (Width::of(source), Width::of(inst));
        if from.0 == to.0 {
            return self.parts(source);
        }
        let lanes = self.lanes(source)?;
        if from.container() == from.0 && to.container() == to.0 {
            return Ok(self.assemble(inst.ty(), self.b.regroup(&lanes, to.0)));
        }
        let pieces: Vec<_> = lanes.into_iter().zip(lane_widths(source.ty())).collect();
        Ok(self.value_of_bits(inst.ty(), &pieces))
    }

    /// The value that has the bits of `pieces`, each of which comes with its width.
    pub(super) fn value_of_bits(&self, ty: llvm::Type<'m>, pieces: &[(Value, u32)]) -> Values {
        let lanes = repack(self.b, pieces, &lane_widths(ty), Width::of_type(ty).container());
        self.assemble(ty, lanes)
    }

    pub(super) fn pointer_to_integer(&mut self, inst: llvm::Value<'m>) -> Result<Values> {
        let (b, width) = (self.b, Width::of(inst));
        let mut lanes = Values::new();
        for pointer in self.parts(inst.operand(0))? {
            if wide::is_wide(inst.ty()) {
                lanes.extend([b.pack_pointer(pointer), b.constant(Type::B64, 0)]);
            } else {
                lanes.push(width.fit(b, b.pack_pointer(pointer)));
            }
        }
        Ok(self.assemble(inst.ty(), lanes))
    }

    pub(super) fn integer_to_pointer(&mut self, inst: llvm::Value<'m>) -> Result<Values> {
        let Kind::Pointer(number) = inst.ty().scalar().kind() else {
            return Err(unsupported(inst));
        };
        let (b, spaces) = (self.b, spaces(number)?);
        let elements = self.elements(inst.operand(0))?;
        Ok(elements.iter().map(|parts| b.unpack_pointer(spaces, b.u2u(64, parts[0]))).collect())
    }
}

/// How many bits of a number, or of a vector of numbers, each of its lanes holds.
pub(super) fn lane_widths(ty: llvm::Type) -> Vec<u32> {
    let count = if let Kind::Vector(_, count) = ty.kind() { count as usize } else { 1 };
    match Width::of_type(ty) {
        Width(bits @ 65..) => [64, bits - 64].repeat(count),
        Width(bits) => vec![bits; count],
    }
}

/// Joins `pieces`, low bits first, and cuts them again to `widths`, in values of `container` bits.
pub(super) fn repack(
    b: &Builder,
    pieces: &[(Value, u32)],
    widths: &[u32],
    container: u32,
) -> Values {
    let mut pieces = pieces.iter();
    // What is left of the current piece, and how many bits that is.
    let (mut rest, mut left) = (b.constant(Type::B64, 0), 0);
    let mut lanes = Values::new();
    for &width in widths {
        let (mut lane, mut filled) = (b.constant(Type::B64, 0), 0);
        while filled < width {
            if left == 0 {
                let Some(&(piece, bits)) = pieces.next() else { break };
                (rest, left) = (b.u2u(64, piece), bits);
            }
            let taken = left.min(width - filled);
            lane = b.ior(lane, b.ishl(rest, filled));
            rest = b.ushr(rest, taken);
            left -= taken;
            filled += taken;
        }
        lanes.push(Width(width).cut(b, b.u2u(container, lane)));
    }
    lanes
}
