//! The choice of a translation for the instructions that shaders have in their own way.

use spirv::Op;
use trefoil_nir::{Builtin, NumberKind, Op as IrOp, Type, Value, Values};

use super::{fragment, glsl_std};
use crate::binary::{Id, Instruction};
use crate::error::{Result, invalid};
use crate::function::{Body, atomic_op, flushed};
use crate::module::Unit;
use crate::types::Kind;

/// The string that is the format, if `inst` is a call of `debugPrintfEXT`.
pub fn printf_format(unit: &Unit, inst: &Instruction) -> Option<Id> {
    let (Op::ExtInst, &[set, _, format, ..]) = (inst.op, inst.operands) else { return None };
    (unit.annotations.string(set).ok()? == "NonSemantic.DebugPrintf").then_some(format)
}

impl Body<'_, '_, '_> {
    /// Translates an instruction that does more than give a result, and says whether it was one.
    pub fn shader_instruction(&mut self, inst: &Instruction) -> Result<bool> {
        let nothing = |done: Result<()>| done.map(|()| Values::new());
        match (inst.op, inst.operands) {
            _ if self.unit.fills_table(inst) => {}
            (Op::Store, &[pointer, ..]) if self.is_hidden_from_helpers(pointer)? => {
                self.unless_helper(&[], || nothing(self.store(inst)))?;
            }
            (Op::AtomicStore, _) => {
                self.unless_helper(&[], || nothing(self.atomic(inst).map(drop)))?;
            }
            (Op::ImageWrite, _) => {
                self.unless_helper(&[], || nothing(self.write_texel(inst)))?;
            }
            (Op::ImageTexelPointer, _) => self.point_to_texel(inst)?,
            (Op::DemoteToHelperInvocation, _) => self.demote()?,
            // No two fragments of a launch share a pixel.
            (Op::BeginInvocationInterlockEXT | Op::EndInvocationInterlockEXT, _) => {}
            _ if let Some(format) = printf_format(self.unit, inst) => {
                self.unless_helper(&[], || nothing(self.debug_printf(format, inst.words_from(3))))?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Gives `None` for an instruction that means what it does in a kernel.
    pub fn shader_result(&self, inst: &Instruction) -> Result<Option<Values>> {
        let one = |value| Values::from_slice(&[value]);
        Ok(Some(match (inst.op, inst.operands) {
            (Op::ExtInst, &[set, ..]) if self.unit.annotations.string(set)? == glsl_std::NAME => {
                self.glsl_std(inst)?
            }
            (Op::FunctionCall, &[callee, ..]) => {
                let results = self.call(inst)?;
                self.return_if_discarded(callee)?;
                results
            }
            (Op::CopyObject, &[original]) if let Ok(pointee) = self.pointee(original) => {
                self.note_pointee(inst.result, pointee);
                self.parts(original)?
            }
            (op, _) if atomic_op(op).is_some() && op != Op::AtomicLoad => {
                let results = self.unit.types.part_types(inst.result_type)?;
                self.unless_helper(&results, || self.atomic(inst).map(one))?
            }
            _ if let Some(columns) = self.matrix_operation(inst)? => columns,
            _ => return Ok(self.single_shader_result(inst)?.map(one)),
        }))
    }

    fn single_shader_result(&self, inst: &Instruction) -> Result<Option<Value>> {
        let b = self.b;
        Ok(Some(match inst.op {
            Op::ArrayLength => self.array_length(inst)?,
            Op::IsHelperInvocationEXT => self.is_helper(),
            // The formula that GLSL gives, which also sets its precision.
            Op::FMod => {
                let ([x, y], math) = (self.floats(inst.operands)?, self.math(inst));
                math.sub(x, math.mul(y, b.ffloor(b.fdiv(x, y))))
            }
            Op::QuantizeToF16 => {
                let [x] = self.floats(inst.operands)?;
                b.f2f(b.ty(x).bits(), flushed(b, b.f2f(16, x)))
            }
            op if let Some(how) = fragment::derivative(op) => self.differentiate(inst, how)?,
            _ if let Some(result) = self.image_operation(inst)? => result,
            _ => return self.shader_sub_group(inst),
        }))
    }

    /// The whole elements that the block's buffer has room for.
    fn array_length(&self, inst: &Instruction) -> Result<Value> {
        let (b, types, [block, index]) = (self.b, &self.unit.types, inst.words()?);
        let member = types.member(self.pointee(block)?, index.into())?;
        let pointer = self.single(block)?;
        let object = b.emit(IrOp::FindObject, Type::POINTER, &b.components(pointer));
        let before = b.isub(b.address_of(pointer), b.extract(object, 0));
        let room = b.usub_sat(b.isub(b.extract(object, 1), before), member.offset);
        let length = b.udiv(room, types.get(member.ty)?.stride);
        Ok(b.u2u(types.number(inst.result_type)?.bits(), length))
    }

    fn debug_printf(&self, format: Id, arguments: &[Id]) -> Result<()> {
        let (b, formats) = (self.b, &self.unit.dialect()?.formats);
        let mut args = self.singles(arguments)?;
        for arg in &mut args {
            *arg = b.u2u(b.ty(*arg).bits().max(8), *arg);
        }
        args.insert(0, b.address_from_deref(b.deref_global(formats[&format])));
        Ok(b.checked_builtin(Builtin::Printf, Type::B32, &args).map(drop)?)
    }

    /// The first `N` operands, which must be floats or vectors of them.
    pub(super) fn floats<const N: usize>(&self, ids: &[Id]) -> Result<[Value; N]> {
        let ids = ids.first_chunk::<N>().ok_or_else(|| invalid!("an operand is missing"))?;
        for &id in ids {
            let kind = &self.unit.types.get(self.type_of(id)?)?.kind;
            if !matches!(kind, Kind::Number(number) if number.kind == NumberKind::Float) {
                return Err(invalid!("%{id} is not a float or a vector of floats"));
            }
        }
        let values = self.singles(ids)?;
        Ok(std::array::from_fn(|index| values[index]))
    }
}
