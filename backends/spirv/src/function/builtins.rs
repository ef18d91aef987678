//! Built-in functions: as core instructions, as built-in variables, or from OpenCL.std.

use rspirv::grammar::OPENCL_STD_100_INSTRUCTION_TABLE;
use spirv::{BuiltIn, Op as Spv, StorageClass, Word};
use trefoil_nir::{Builtin, Type, Value};

use super::Body;
use crate::error::{Cause, Result};
use crate::forms::Form;
use crate::writer::ids;

const SIZE: Form = Form::Int(Type::B64);

impl Body<'_, '_> {
    pub(super) fn builtin(&mut self, inst: Value, builtin: Builtin) -> Result<Word> {
        let (form, args) = (self.form(inst), self.func.args(inst));
        if let Some((variable, beyond)) = by_dimension(builtin) {
            return self.in_dimension(variable, args[0], beyond);
        }
        if let Some(opcode) = core_opcode(builtin) {
            let operands = self.numbers(inst)?;
            return self.emit(opcode, form, operands);
        }
        match (builtin, form) {
            (Builtin::GetGlobalLinearId, _) => self.load_input(BuiltIn::GlobalLinearId, Type::B64),
            (Builtin::GetLocalLinearId, _) => {
                self.load_input(BuiltIn::LocalInvocationIndex, Type::B64)
            }
            (Builtin::ToGlobal | Builtin::ToLocal | Builtin::ToPrivate, Form::Pointer(class)) => {
                let (ty, pointer) = (self.w.ty(form), self.generic(args[0])?);
                Ok(self.w.builder.generic_cast_to_ptr_explicit(ty, None, pointer, class)?)
            }
            // The fence flags are the semantics' bits for local and global memory, moved down.
            (Builtin::GetFence, _) => {
                let (pointer, distance) = (self.generic(args[0])?, self.w.word(8));
                let semantics = self.emit(Spv::GenericPtrMemSemantics, form, [pointer])?;
                self.emit(Spv::ShiftRightLogical, form, [semantics, distance])
            }
            (Builtin::Remquo, _) => {
                let ty = self.func.ty(inst);
                let mut operands = self.all_as(&args[..2], |_| Form::Float(ty))?;
                operands.push(self.pointer_to(Form::Int(ty.with_bits(32)), args[2])?);
                self.opencl_std(builtin, form, operands)
            }
            _ if builtin.accesses_memory() => Err(Cause(format!("`{builtin}` is not expanded"))),
            _ => {
                let operands = self.numbers(inst)?;
                self.opencl_std(builtin, form, operands)
            }
        }
    }

    fn opencl_std(&mut self, builtin: Builtin, form: Form, operands: Vec<Word>) -> Result<Word> {
        let name = builtin.to_string();
        let row = OPENCL_STD_100_INSTRUCTION_TABLE.iter().find(|row| row.opname == name);
        let row = row.ok_or_else(|| Cause(format!("`{name}` has no counterpart")))?;
        let (ty, set) = (self.w.ty(form), self.w.opencl_std);
        Ok(self.w.builder.ext_inst(ty, None, set, row.opcode.into(), ids(operands))?)
    }

    fn generic(&mut self, pointer: Value) -> Result<Word> {
        self.value(pointer, Form::Pointer(StorageClass::Generic))
    }

    pub(super) fn load_input(&mut self, which: BuiltIn, ty: Type) -> Result<Word> {
        let variable = self.w.input(which, ty);
        self.emit(Spv::Load, Form::Int(ty), [variable])
    }

    fn in_dimension(&mut self, which: BuiltIn, dimension: Value, beyond: u64) -> Result<Word> {
        let known = self.func.as_const(dimension);
        let component = |body: &mut Self, axis| {
            let all = body.load_input(which, Type::B64.with_components(3))?;
            body.extract(SIZE, all, axis)
        };
        match known {
            Some(axis @ 0..3) => component(self, axis as u32),
            Some(_) => Ok(self.w.constant(SIZE, beyond)),
            None => (0..3).try_fold(self.w.constant(SIZE, beyond), |rest, axis| {
                let compared = [self.value(dimension, Form::Int(Type::B32))?, self.w.word(axis)];
                let is_this = self.emit(Spv::IEqual, Form::Int(Type::BOOL), compared)?;
                let value = component(self, axis)?;
                self.emit(Spv::Select, SIZE, [is_this, value, rest])
            }),
        }
    }
}

/// The variable of a work-item function, and what that gives for a dimension past the third.
fn by_dimension(builtin: Builtin) -> Option<(BuiltIn, u64)> {
    Some(match builtin {
        Builtin::GetGlobalId => (BuiltIn::GlobalInvocationId, 0),
        Builtin::GetLocalId => (BuiltIn::LocalInvocationId, 0),
        Builtin::GetGroupId => (BuiltIn::WorkgroupId, 0),
        Builtin::GetGlobalOffset => (BuiltIn::GlobalOffset, 0),
        Builtin::GetGlobalSize => (BuiltIn::GlobalSize, 1),
        Builtin::GetLocalSize => (BuiltIn::WorkgroupSize, 1),
        Builtin::GetEnqueuedLocalSize => (BuiltIn::EnqueuedWorkgroupSize, 1),
        Builtin::GetNumGroups => (BuiltIn::NumWorkgroups, 1),
        _ => return None,
    })
}

fn core_opcode(builtin: Builtin) -> Option<Spv> {
    Some(match builtin {
        Builtin::Dot => Spv::Dot,
        Builtin::Any => Spv::Any,
        Builtin::All => Spv::All,
        Builtin::Isfinite => Spv::IsFinite,
        Builtin::Isinf => Spv::IsInf,
        Builtin::Isnan => Spv::IsNan,
        Builtin::Isnormal => Spv::IsNormal,
        Builtin::Signbit => Spv::SignBitSet,
        Builtin::Islessgreater => Spv::FOrdNotEqual,
        Builtin::Isunordered => Spv::Unordered,
        _ => return None,
    })
}
