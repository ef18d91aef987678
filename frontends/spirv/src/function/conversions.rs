//! Conversions between numbers, bit casts, and the operations on pointers themselves.

use spirv::{Decoration, FPRoundingMode, Op, StorageClass};
use trefoil_nir::{Builtin, Conversion, NumberKind, Rounding, Type, Value};

use super::Body;
use crate::binary::{Id, Instruction};
use crate::error::{Result, invalid};
use crate::kernel;
use crate::module::storage_class;

pub(super) fn conversion(op: Op) -> Option<Conversion> {
    use NumberKind::{Float, Int, Uint};
    Some(match op {
        Op::ConvertFToU => Conversion::new(Float, Uint),
        Op::ConvertFToS => Conversion::new(Float, Int),
        Op::ConvertSToF => Conversion::new(Int, Float),
        Op::ConvertUToF => Conversion::new(Uint, Float),
        Op::UConvert => Conversion::UNSIGNED,
        Op::SConvert => Conversion::SIGNED,
        Op::FConvert => Conversion::FLOAT,
        Op::SatConvertSToU => Conversion::new(Int, Uint).saturated(),
        Op::SatConvertUToS => Conversion::new(Uint, Int).saturated(),
        _ => return None,
    })
}

pub(crate) fn rounding_mode(number: u32) -> Result<Rounding> {
    match FPRoundingMode::from_u32(number) {
        Some(FPRoundingMode::RTE) => Ok(Rounding::NearestEven),
        Some(FPRoundingMode::RTZ) => Ok(Rounding::TowardZero),
        Some(FPRoundingMode::RTP) => Ok(Rounding::Up),
        Some(FPRoundingMode::RTN) => Ok(Rounding::Down),
        None => Err(invalid!("unknown rounding mode {number}")),
    }
}

impl Body<'_, '_, '_> {
    pub(super) fn numeric_conversion(
        &self,
        inst: &Instruction,
        mut how: Conversion,
    ) -> Result<Value> {
        let annotations = &self.unit.annotations;
        if how.from != NumberKind::Float && how.to != NumberKind::Float {
            how.saturate |= annotations.has(inst.result, Decoration::SaturatedConversion);
        } else if let Some(mode) = annotations.operand(inst.result, Decoration::FPRoundingMode) {
            how.rounding = rounding_mode(mode)?;
        } else if how.to == NumberKind::Float {
            how.rounding = self.math(inst).rounding;
        }
        let [value] = self.operands(inst)?;
        self.convert(how, self.unit.types.number(inst.result_type)?.bits(), value)
    }

    pub fn convert(&self, how: Conversion, bits: u32, value: Value) -> Result<Value> {
        let from = self.b.ty(value).bits();
        let exists = |kind, bits| kind != NumberKind::Float || bits >= 16;
        if !(exists(how.from, from) && exists(how.to, bits)) {
            return Err(invalid!("there is no float of fewer than 16 bits"));
        }
        Ok(self.b.convert(how, bits, value))
    }

    pub(super) fn bitcast(&self, inst: &Instruction) -> Result<Value> {
        let (b, [source]) = (self.b, inst.words()?);
        let (from, to) = (
            self.unit.types.parts(self.type_of(source)?)?,
            self.unit.types.parts(inst.result_type)?,
        );
        let (&[from], &[to]) = (&from[..], &to[..]) else {
            return Err(invalid!("only scalars, vectors and pointers can be cast"));
        };
        let value = self.single(source)?;
        let reshape = |value, ty: Type| {
            let total_bits = |ty: Type| ty.bits() * ty.components() as u32;
            (total_bits(b.ty(value)) == total_bits(ty))
                .then(|| b.bitcast(ty, value))
                .ok_or_else(|| invalid!("the two types differ in size"))
        };
        match (from.spaces, to.spaces) {
            (Some(_), Some(_)) => Ok(value),
            (Some(_), None) => reshape(b.pack_pointer(value), to.ty),
            (None, Some(spaces)) => Ok(b.unpack_pointer(spaces, reshape(value, Type::B64)?)),
            (None, None) => reshape(value, to.ty),
        }
    }

    /// Gives `None` for an instruction of another family.
    pub(super) fn pointer_operation(&self, inst: &Instruction) -> Result<Option<Value>> {
        let (b, types) = (self.b, &self.unit.types);
        let to_result = |value| Ok(b.i2i(types.number(inst.result_type)?.bits(), value));
        let pointee_size = |id: Id| self.pointer_stride(id);
        let result: Result<Value> = match (inst.op, inst.operands) {
            (Op::PtrCastToGeneric | Op::GenericCastToPtr, &[pointer]) => self.single(pointer),
            (Op::GenericCastToPtrExplicit, &[pointer, class]) => {
                let cast = match storage_class(class)? {
                    StorageClass::CrossWorkgroup => Builtin::ToGlobal,
                    StorageClass::Workgroup => Builtin::ToLocal,
                    StorageClass::Function => Builtin::ToPrivate,
                    other => return Err(invalid!("a generic pointer cannot point to {other:?}")),
                };
                Ok(b.checked_builtin(cast, Type::POINTER, &[self.single(pointer)?])?)
            }
            // The semantics' bits for local and global memory are the fence flags, moved up.
            (Op::GenericPtrMemSemantics, operands) => {
                Ok(b.ishl(self.builtin(inst, Builtin::GetFence, operands)?, 8))
            }
            (Op::ConvertPtrToU, &[pointer]) => to_result(b.pack_pointer(self.single(pointer)?)),
            (Op::ConvertUToPtr, &[bits]) => {
                let spaces = kernel::spaces(types.pointer(inst.result_type)?.0)?;
                Ok(b.unpack_pointer(spaces, self.size(bits)?))
            }
            (Op::PtrEqual, _) => self.operands(inst).map(|[x, y]| b.pointers_equal(x, y)),
            (Op::PtrNotEqual, _) => {
                self.operands(inst).map(|[x, y]| b.inot(b.pointers_equal(x, y)))
            }
            (Op::PtrDiff, &[first, _]) => {
                let [x, y] = self.operands(inst)?.map(|pointer| b.pack_pointer(pointer));
                to_result(b.idiv(b.isub(x, y), pointee_size(first)?))
            }
            (Op::SizeOf, &[pointer]) => {
                to_result(b.constant(Type::B64, pointee_size(pointer)?.into()))
            }
            _ => return Ok(None),
        };
        result.map(Some)
    }
}
