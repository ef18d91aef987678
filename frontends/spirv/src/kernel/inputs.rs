//! The built-in variables, which are the work-item functions in another form.

use spirv::{BuiltIn, Decoration};
use trefoil_nir::{Access, Builtin, SystemValue, Type, Value};

use crate::binary::Id;
use crate::error::{Result, invalid, unsupported};
use crate::function::{Body, sub_group_input};
use crate::types::stored_type;

impl Body<'_, '_, '_> {
    /// A pointer to a private copy of a built-in variable. The copy serves any access chain or
    /// cast, and dissolves when variables become values.
    pub fn input_variable(&self, id: Id, pointer_type: Id) -> Result<Value> {
        let (b, unit) = (self.b, self.unit);
        let which = unit.annotations.operand(id, Decoration::BuiltIn).and_then(BuiltIn::from_u32);
        let which = which.ok_or_else(|| invalid!("%{id} is an unknown built-in variable"))?;
        let by_axis = |function| {
            b.vec(
                &[0, 1, 2]
                    .map(|axis| b.builtin(function, Type::B64, &[b.constant(Type::B32, axis)])),
            )
        };
        let value = match which {
            _ if unit.shader.is_some()
                && let Some(value) = self.shader_input(which) =>
            {
                value
            }
            BuiltIn::GlobalInvocationId => by_axis(Builtin::GetGlobalId),
            BuiltIn::LocalInvocationId => by_axis(Builtin::GetLocalId),
            BuiltIn::WorkgroupId => by_axis(Builtin::GetGroupId),
            BuiltIn::GlobalSize => by_axis(Builtin::GetGlobalSize),
            BuiltIn::WorkgroupSize => by_axis(Builtin::GetLocalSize),
            BuiltIn::EnqueuedWorkgroupSize => by_axis(Builtin::GetEnqueuedLocalSize),
            BuiltIn::NumWorkgroups => by_axis(Builtin::GetNumGroups),
            BuiltIn::GlobalOffset => by_axis(Builtin::GetGlobalOffset),
            BuiltIn::GlobalLinearId => b.builtin(Builtin::GetGlobalLinearId, Type::B64, &[]),
            BuiltIn::LocalInvocationIndex => b.builtin(Builtin::GetLocalLinearId, Type::B64, &[]),
            BuiltIn::WorkDim => b.system(SystemValue::WorkDim),
            _ => sub_group_input(which)
                .and_then(|function| b.sub_group(function, &[]))
                .ok_or_else(|| unsupported!("the built-in variable {which:?}"))?,
        };

        let pointee = unit.types.pointee(pointer_type)?;
        let (declared, (size, align)) =
            (unit.types.number(pointee)?, unit.object_layout(id, pointee)?);
        if declared.components() != b.ty(value).components() {
            return Err(invalid!("the built-in variable {which:?} has the wrong type"));
        }
        let copy = b.deref_var(b.add_variable(format!("{which:?}"), size, align));
        b.store_deref(copy, b.u2u(stored_type(declared).bits(), value), Access::aligned(align));
        Ok(b.address_from_deref(copy))
    }
}
