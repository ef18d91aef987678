//! Calls of functions and of OpenCL C's built-ins.

use trefoil_nir::{Access, OpenClFunction, Type, Values};

use super::{Body, one, wide};
use crate::error::{Cause, Result};
use crate::llvm::{self, Kind};
use crate::types::unsupported_type;

/// clang moves the body of kernel `k` to a function of this prefix and `k`, for others to call.
const KERNEL_BODY_PREFIX: &str = "__clang_ocl_kern_imp_";

impl<'m> Body<'_, '_, 'm> {
    pub(super) fn call(&mut self, inst: llvm::Value<'m>) -> Result<Values> {
        if let Some((text, constraints)) = inst.assembly() {
            return self.assembly(inst, text, constraints);
        }
        let callee = inst.callee().ok_or_else(|| match inst.named_callee() {
            Some(callee) => {
                Cause(format!("`{}` is called with types other than its own", callee.name()))
            }
            None => Cause::unsupported("an indirect call"),
        })?;
        let name = callee.name();
        check_bundles(inst, &name)?;
        if callee.is_declaration() && !self.unit.defines(callee) {
            if let Some(intrinsic) = name.strip_prefix("llvm.") {
                let start = self.b.bookmark();
                let parts = self.intrinsic(inst, intrinsic)?;
                let saturates = intrinsic.contains(".sat.");
                self.b.note_steps(start, if saturates { &[] } else { &parts });
                return Ok(parts);
            }
            if let Some(function) = plain_name(&name).strip_prefix("__spirv_")
                && let Some(result) = self.call_spirv(inst, function)?
            {
                return Ok(result);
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
        if forwards {
            // The source has no such call for a report to name.
            b.set_loc(trefoil_nir::Loc::NONE);
        }
        if self.unit.types.is_large(inst.ty()) {
            let result = self.new_object(inst.ty())?;
            args.push(result);
            b.call(id, &args, &[]);
            return Ok(one(result));
        }
        Ok(b.call(id, &args, &self.unit.module.functions[id].results))
    }

    /// Assembly with no instructions only holds back the optimiser, and may pass a value through.
    fn assembly(
        &mut self,
        inst: llvm::Value<'m>,
        text: &[u8],
        constraints: &[u8],
    ) -> Result<Values> {
        if text.trim_ascii().is_empty() {
            if inst.ty().kind() == Kind::Void {
                return Ok(Values::new());
            }
            let is_tied = constraints.split(|&byte| byte == b',').nth(1) == Some(b"0");
            if is_tied && inst.operand(0).ty() == inst.ty() {
                return self.parts(inst.operand(0));
            }
        }
        Err(Cause::unsupported("inline assembly"))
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
            } else if wide::is_wide(argument.ty()) && function.is_variadic() {
                // No conversion of `printf` reads more than 64 bits.
                args.push(self.low_part(argument)?);
            } else {
                args.extend(self.parts(argument)?);
            }
        }
        Ok(function.call(self.b, result, &args)?.map(one).unwrap_or_default())
    }
}

/// A bundle adds to what a call means. Those of `llvm.assume` are hints, and lanes already meet
/// where `convergencectrl` would have them.
fn check_bundles(call: llvm::Value, callee: &str) -> Result<()> {
    match call.bundle_tags().into_iter().find(|tag| tag != "convergencectrl") {
        Some(tag) if callee != "llvm.assume" => {
            Err(Cause::unsupported(format!("the operand bundle `{tag}`")))
        }
        _ => Ok(()),
    }
}

/// The name that the source gave a function, whose symbol may be mangled.
pub(crate) fn plain_name(symbol: &str) -> &str {
    let demangle = || {
        let mangled = symbol.strip_prefix("_Z")?;
        let (length, rest) = mangled.split_at(mangled.find(|c: char| !c.is_ascii_digit())?);
        rest.get(..length.parse().ok()?)
    };
    demangle().unwrap_or(symbol)
}
