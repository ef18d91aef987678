//! The functions that a module wants run when it is loaded.

use trefoil_nir::{Builder, Function, Kernel};

use crate::error::{Cause, Result};
use crate::llvm::{self, Kind};
use crate::module::Unit;

impl<'m> Unit<'m> {
    /// Reads a variable whose name starts with `llvm.`.
    pub fn add_special_variable(&mut self, variable: llvm::Value<'m>) -> Result<()> {
        match variable.name().as_str() {
            "llvm.global_ctors" => {
                for (priority, function) in listed_functions(variable)? {
                    self.add_constructor(priority, function)?;
                }
                Ok(())
            }
            "llvm.global_dtors" if !listed_functions(variable)?.is_empty() => {
                Err(Cause::unsupported("a global destructor"))
            }
            // The others, such as `llvm.used`, are notes for the optimiser and the linker.
            _ => Ok(()),
        }
    }

    pub fn add_constructor(&mut self, priority: u32, function: llvm::Value<'m>) -> Result<()> {
        if function.parameter_count() != 0 || function.return_type().kind() != Kind::Void {
            let name = function.name();
            return Err(Cause(format!("the constructor `{name}` must take and give nothing")));
        }
        let id = self.function(function)?;
        // One that is itself a kernel is not for the host to launch.
        self.module
            .kernels
            .retain(|kernel| kernel.function != id || kernel.constructor_priority.is_some());
        // The function may be defined in another module, or be called as well.
        let mut entry = Function::new(function.name(), &[], &[]);
        let b = Builder::new(&mut entry);
        b.call(id, &[], &[]);
        b.ret(&[]);
        let mut kernel = Kernel::new(function.name(), self.module.functions.push(entry), vec![]);
        kernel.constructor_priority = Some(priority);
        self.module.kernels.push(kernel);
        Ok(())
    }
}

/// The priority and the function of each entry of `llvm.global_ctors` or `llvm.global_dtors`.
fn listed_functions(list: llvm::Value) -> Result<Vec<(u32, llvm::Value)>> {
    let Some(entries) = list.initializer().filter(|all| !all.is_zero_or_undefined()) else {
        return Ok(Vec::new());
    };
    let mut functions = Vec::new();
    for entry in (0..).map_while(|index| entries.element(index)) {
        let malformed = || Cause(format!("`{entry}` is not a priority and a function"));
        let priority =
            entry.element(0).and_then(llvm::Value::constant_bits).ok_or_else(malformed)?;
        let function = entry.element(1).ok_or_else(malformed)?.without_casts();
        if function.is_function() {
            functions.push((priority as u32, function));
        } else if !function.is_zero_or_undefined() {
            return Err(malformed());
        }
    }
    Ok(functions)
}
