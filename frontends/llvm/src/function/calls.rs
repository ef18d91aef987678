//! Calls of functions and of OpenCL C's built-ins.

use trefoil_nir::{Access, OpenClFunction, Type, Values};

use super::{Body, one};
use crate::error::{Cause, Result};
use crate::llvm::{self, Kind};
use crate::types::unsupported_type;

/// clang moves the body of kernel `k` to a function of this prefix and `k`, for others to call.
const KERNEL_BODY_PREFIX: &str = "__clang_ocl_kern_imp_";

impl<'m> Body<'_, '_, 'm> {
    pub(super) fn call(&mut self, inst: llvm::Value<'m>) -> Result<Values> {
        let callee = inst.callee().ok_or_else(|| Cause::unsupported("an indirect call"))?;
        let name = callee.name();
        if callee.is_declaration() {
            if let Some(intrinsic) = name.strip_prefix("llvm.") {
                return self.intrinsic(inst, intrinsic);
            }
            if let Some(function) = OpenClFunction::from_symbol(&name)? {
                return self.call_builtin(inst, function);
            }
        }
        if inst.argument_count() != callee.parameter_count() {
            return Err(Cause::unsupported("a call with a variable number of arguments"));
        }

        // A kernel that hands its own copies on to its body needs no second ones.
        let forwards = name.strip_prefix(KERNEL_BODY_PREFIX) == Some(&self.source.name());
        let (b, mut args) = (self.b, Values::new());
        for (index, argument) in (0..).zip(inst.arguments()) {
            match self.unit.types.by_value(callee, index)? {
                Some((size, align)) if !forwards => {
                    let copy = b.deref_var(b.add_variable(argument.name(), size, align));
                    b.copy_deref(copy, self.place(argument)?, size, Access::aligned(align));
                    args.push(b.address_from_deref(copy));
                }
                _ => args.extend(self.parts(argument)?),
            }
        }
        let id = self.unit.function(callee)?;
        Ok(b.call(id, &args, &self.unit.module.functions[id].results))
    }

    fn call_builtin(&mut self, inst: llvm::Value<'m>, function: OpenClFunction) -> Result<Values> {
        let result = match self.unit.types.part_types(inst.ty())?[..] {
            [] => Type::VOID,
            [ty] => ty,
            _ => return Err(unsupported_type(inst.ty())),
        };
        let mut args = Values::new();
        for argument in inst.arguments() {
            let is_pointer = matches!(argument.ty().kind(), Kind::Pointer(_));
            if is_pointer && function.is_variadic() && !args.is_empty() {
                args.push(self.b.pack_pointer(self.single(argument)?));
            } else {
                args.extend(self.parts(argument)?);
            }
        }
        Ok(function.call(self.b, result, &args)?.map(one).unwrap_or_default())
    }
}
