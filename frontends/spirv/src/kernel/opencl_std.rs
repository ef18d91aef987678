//! The OpenCL.std extended instructions, and copies by a work-group.

use spirv::{OpenclStd100Op as Std, Scope, StorageClass};
use trefoil_nir::{Builtin, Conversion, Note, Rounding, Type, Value};

use crate::binary::{Id, Instruction};
use crate::error::{Result, invalid, unsupported};
use crate::function::{Body, rounding_mode};
use crate::types::Kind;

impl Body<'_, '_, '_> {
    /// Gives the result, if the instruction has one.
    pub fn opencl_std(&self, inst: &Instruction) -> Result<Option<Value>> {
        let [_, number] = inst.words()?;
        let op = Std::from_u32(number)
            .ok_or_else(|| invalid!("OpenCL.std has no instruction {number}"))?;
        let usual = self.unit.controls.of(16).rounding;
        let stated = || rounding_mode(inst.words::<6>()?[5]);
        match op {
            Std::vloadn => self.vector_load(inst, Builtin::Vloadn, None).map(Some),
            Std::vload_half | Std::vload_halfn => {
                self.vector_load(inst, Builtin::Vloadn, Some(16)).map(Some)
            }
            Std::vloada_halfn => self.vector_load(inst, Builtin::Vloadan, Some(16)).map(Some),
            Std::vstoren => self.vector_store(inst, Builtin::Vstoren, None),
            Std::vstore_half | Std::vstore_halfn => {
                self.vector_store(inst, Builtin::Vstoren, Some(usual))
            }
            Std::vstore_half_r | Std::vstore_halfn_r => {
                self.vector_store(inst, Builtin::Vstoren, Some(stated()?))
            }
            Std::vstorea_halfn => self.vector_store(inst, Builtin::Vstorean, Some(usual)),
            Std::vstorea_halfn_r => self.vector_store(inst, Builtin::Vstorean, Some(stated()?)),
            Std::printf => self.printf(inst.words_from(2)).map(Some),
            Std::prefetch => Ok(None),
            _ => {
                let builtin = Builtin::from_std_name(&format!("{op:?}"));
                let builtin = builtin.ok_or_else(|| unsupported!("`{op:?}`"))?;
                self.builtin(inst, builtin, inst.words_from(2)).map(Some)
            }
        }
    }

    /// `operands` are the format and the arguments.
    pub fn printf(&self, operands: &[Id]) -> Result<Value> {
        let mut args = self.singles(operands)?;
        for (arg, &id) in args.iter_mut().zip(operands).skip(1) {
            if self.unit.types.pointer(self.type_of(id)?).is_ok() {
                *arg = self.b.pack_pointer(*arg);
            }
        }
        Ok(self.b.checked_builtin(Builtin::Printf, Type::B32, &args)?)
    }

    /// `float_bits` is the size of the floats in memory, if the result has another.
    fn vector_load(
        &self,
        inst: &Instruction,
        load: Builtin,
        float_bits: Option<u32>,
    ) -> Result<Value> {
        let [_, _, offset, pointer] = inst.words()?;
        let result = self.unit.types.number(inst.result_type)?;
        let stored = result.with_bits(float_bits.unwrap_or(result.bits()));
        let loaded =
            self.b.checked_builtin(load, stored, &[self.size(offset)?, self.single(pointer)?])?;
        match float_bits {
            Some(_) => self.convert(Conversion::FLOAT, result.bits(), self.as_controlled(loaded)),
            None => Ok(loaded),
        }
    }

    /// With a rounding mode, the data is stored as halves.
    fn vector_store(
        &self,
        inst: &Instruction,
        store: Builtin,
        rounding: Option<Rounding>,
    ) -> Result<Option<Value>> {
        let [_, _, data, offset, pointer] = inst.words()?;
        let mut data = self.single(data)?;
        if let Some(rounding) = rounding {
            data =
                self.as_controlled(self.convert(Conversion::FLOAT.rounded(rounding), 16, data)?);
        }
        self.b.checked_builtin(
            store,
            Type::VOID,
            &[data, self.size(offset)?, self.single(pointer)?],
        )?;
        Ok(None)
    }

    pub fn group_copy(&self, inst: &Instruction) -> Result<Value> {
        let [scope, to, from, count, stride, event] = inst.words()?;
        self.require_work_group(scope)?;
        let (class, element) = self.unit.types.pointer(self.type_of(to)?)?;
        let mut element = self.unit.types.get(element)?;
        // An element is a scalar or a vector, but clang may pass a pointer to a whole array of them.
        while let Kind::Array { element: inner, .. } = element.kind {
            element = self.unit.types.get(inner)?;
        }
        if matches!(element.kind, Kind::Number(number) if number.ty.components() == 3) {
            self.b.note(Note::PaddedCopy, &[]);
        }
        let size = self.b.constant(Type::B64, element.size.into());
        let (one, stride) = (self.b.constant(Type::B64, 1), self.size(stride)?);
        let to_local = class == StorageClass::Workgroup;
        let [to_stride, from_stride] = if to_local { [one, stride] } else { [stride, one] };
        let args =
            [self.single(to)?, self.single(from)?, self.size(count)?, size, to_stride, from_stride];
        self.b.checked_builtin(Builtin::GroupCopy, Type::VOID, &args)?;
        Ok(self.b.copy_event(self.single(event)?))
    }

    pub fn wait_for_group_copies(&self, inst: &Instruction) -> Result<()> {
        let [scope, count, list] = inst.words()?;
        self.require_work_group(scope)?;
        self.b.note_events(self.single(count)?, self.single(list)?);
        self.b.wait_for_group_copies();
        Ok(())
    }

    pub fn require_work_group(&self, scope: Id) -> Result<()> {
        if self.unit.required_bits(scope)? != Scope::Workgroup as u64 {
            return Err(unsupported!("an operation of any group but a work-group"));
        }
        Ok(())
    }
}
