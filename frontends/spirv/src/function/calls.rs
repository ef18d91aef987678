//! Calls and returns.

use trefoil_nir::{Access, Linkage, OpenClFunction, Terminator, Type, Values};

use super::Body;
use crate::binary::{Id, Instruction};
use crate::callees::Callee;
use crate::error::{Result, invalid, unsupported};

impl Body<'_, '_, '_> {
    pub fn call(&self, inst: &Instruction) -> Result<Values> {
        let (b, unit) = (self.b, self.unit);
        let ([function], arguments) = (inst.words()?, inst.words_from(1));
        unit.check_usable(function)?;
        let (id, parameters) = match unit.callees.get(&function) {
            Some(Callee::Function { id, parameters }) if parameters.len() == arguments.len() => {
                (*id, parameters)
            }
            Some(Callee::Builtin(symbol))
                if let Some(builtin) = OpenClFunction::from_symbol(symbol)? =>
            {
                if self.takes_or_gives_floats(inst.result_type, arguments) {
                    self.require_default_floats(symbol)?;
                }
                return self.call_builtin(inst, builtin);
            }
            _ => {
                let count = arguments.len();
                return Err(invalid!("%{function} is not a function of {count} parameters"));
            }
        };
        let callee = &unit.module.functions[id];
        if callee.linkage == Linkage::Import {
            self.require_default_floats(&callee.name)?;
        }

        let mut args = Values::new();
        for (parameter, &argument) in parameters.iter().zip(arguments) {
            if let Some((size, align)) = unit.by_value(parameter)? {
                let name = unit.annotations.name(parameter.result);
                let copy = b.deref_var(b.add_variable(name, size, align));
                b.copy_deref(copy, self.place(argument)?, size, Access::aligned(align));
                args.push(b.address_from_deref(copy));
            } else {
                args.extend(self.parts(argument)?);
            }
        }
        args.extend(self.singles(unit.captures(function))?);
        let mut results = Values::new();
        if unit.types.is_large(inst.result_type) {
            results = self.address_of(self.new_home(inst.result_type)?);
            args.extend_from_slice(&results);
        }
        if b.func().types_of(&args) != callee.types_of(callee.params()) {
            return Err(invalid!("the arguments do not fit the parameters of `{}`", callee.name));
        }
        results.extend(b.call(id, &args, &callee.results));
        Ok(results)
    }

    fn call_builtin(&self, inst: &Instruction, builtin: OpenClFunction) -> Result<Values> {
        let arguments = inst.words_from(1);
        if builtin.is_variadic() {
            return Ok(Values::from_slice(&[self.printf(arguments)?]));
        }
        let results = self.unit.types.part_types(inst.result_type)?;
        let result = results.first().copied().unwrap_or(Type::VOID);
        Ok(builtin.call(self.b, result, &self.singles(arguments)?)?.into_iter().collect())
    }

    fn takes_or_gives_floats(&self, result: Id, arguments: &[Id]) -> bool {
        let types = arguments.iter().filter_map(|&argument| self.type_of(argument).ok());
        types.chain([result]).any(|ty| self.unit.types.float_bits(ty).is_some())
    }

    /// Float controls are built into the code, so they cannot reach code from elsewhere.
    fn require_default_floats(&self, import: &str) -> Result<()> {
        if self.unit.controls.change_results() {
            return Err(unsupported!(
                "calling the imported `{import}` under a rounding mode or DenormFlushToZero"
            ));
        }
        Ok(())
    }

    pub(super) fn return_value(&self, value: Id) -> Result<Terminator> {
        let Some(home) = self.result_home else {
            return Ok(Terminator::Return(self.parts(value)?));
        };
        self.store_value(
            self.b.deref(home.address),
            home.ty,
            value,
            self.natural_access(home.ty)?,
        )?;
        Ok(Terminator::Return(Values::new()))
    }
}
