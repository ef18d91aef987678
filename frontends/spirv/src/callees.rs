//! The module's functions: their signatures, and which are translated under which float controls.
//!
//! Every function is translated once. Entry points with float controls of their own also get copies
//! of the functions that they reach.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{FunctionControl, Op};
use trefoil_nir::{Builder, FuncId, Function, Inlining, Linkage, OpenClFunction, Terminator, Type};

use crate::binary::{Id, Instruction};
use crate::error::{Error, Fault, Result, invalid, unsupported};
use crate::float_controls::FloatControls;
use crate::function;
use crate::module::Unit;

pub(crate) enum Callee<'a> {
    Function {
        id: FuncId,
        parameters: Vec<Instruction<'a>>,
    },
    /// An imported symbol that names one of OpenCL C's built-in functions.
    Builtin(String),
}

/// The instructions of one function.
struct Text<'c, 'a> {
    header: &'c Instruction<'a>,
    /// From any debug information before the header, to `OpFunctionEnd`.
    code: &'c [Instruction<'a>],
    control: FunctionControl,
    has_body: bool,
}

/// Entry points that have the same float controls.
struct Family {
    controls: FloatControls,
    entries: Vec<Id>,
}

impl<'a> Unit<'a> {
    /// `entries` are the functions at which entry points start.
    pub fn add_functions(&mut self, code: &[Instruction<'a>], entries: &[Id]) -> Result<(), Error> {
        let texts = self.split_functions(code)?;
        // `-O0` marks whatever it can `DontInline`, and then the mark says nothing.
        let marks = FunctionControl::DONT_INLINE | FunctionControl::INLINE;
        let marks_are_meant = texts.iter().any(|it| it.has_body && !it.control.intersects(marks));

        for (index, family) in self.families(entries)?.into_iter().enumerate() {
            self.controls = family.controls;
            let reached = reached_from(&family.entries, &texts);
            let is_copy = index > 0;
            let mut definitions = Vec::new();
            for text in &texts {
                let is_reached = reached.contains(&text.header.result);
                if is_copy && !(is_reached && text.has_body) {
                    continue;
                }
                match self.declare_function(text, is_copy) {
                    Ok(id) => definitions.extend(id.map(|id| (id, text, is_reached))),
                    Err(fault @ Fault::Unsupported(_)) if !is_reached => {
                        self.refused.insert(text.header.result, fault);
                    }
                    Err(fault) => return Err(fault.at(text.header)),
                }
            }
            for (id, text, is_reached) in definitions {
                if marks_are_meant && text.control.contains(FunctionControl::DONT_INLINE) {
                    self.module.functions[id].inlining = Inlining::Never;
                }
                self.define_function(id, text, is_reached)?;
            }
            for entry in family.entries {
                if let Some(&Callee::Function { id, .. }) = self.callees.get(&entry) {
                    self.entries.insert(entry, id);
                }
            }
        }
        Ok(())
    }

    /// The function at which an entry point starts, and its parameters.
    pub fn entry_function(&self, function: Id) -> Result<(FuncId, &[Instruction<'a>])> {
        match (self.entries.get(&function), self.callees.get(&function)) {
            (Some(&id), Some(Callee::Function { parameters, .. })) => Ok((id, parameters)),
            _ => Err(invalid!("%{function} is not a function")),
        }
    }

    fn split_functions<'c>(&self, code: &'c [Instruction<'a>]) -> Result<Vec<Text<'c, 'a>>, Error> {
        let mut texts = Vec::new();
        for code in code.split_inclusive(|inst| inst.op == Op::FunctionEnd) {
            // Debug information can stand between functions.
            let is_code =
                |inst: &&Instruction| !inst.op.is_debug() && !self.is_debug_information(inst);
            let Some(header) = code.iter().find(is_code) else { continue };
            let (Op::Function, &[control, _]) = (header.op, header.operands) else {
                return Err(invalid!("a whole function was expected").at(header));
            };
            if code.last().is_none_or(|end| end.op != Op::FunctionEnd) {
                return Err(invalid!("the function has no end").at(header));
            }
            let control = FunctionControl::from_bits_retain(control);
            let has_body = code.iter().any(|inst| inst.op == Op::Label);
            texts.push(Text { header, code, control, has_body });
        }
        Ok(texts)
    }

    /// The first family's functions are those that other modules link to.
    fn families(&self, entries: &[Id]) -> Result<Vec<Family>, Error> {
        let mut families = Vec::new();
        if self.shader.is_none() || entries.is_empty() {
            families.push(Family { controls: self.usual_controls(), entries: Vec::new() });
        }
        for &entry in entries {
            let controls = self.controls_of(entry)?;
            match families.iter_mut().find(|family| family.controls == controls) {
                Some(family) => family.entries.push(entry),
                None => families.push(Family { controls, entries: vec![entry] }),
            }
        }
        Ok(families)
    }

    /// Gives the function's id if it has a body.
    fn declare_function(&mut self, text: &Text<'_, 'a>, is_copy: bool) -> Result<Option<FuncId>> {
        let &Text { header, code, control, has_body } = text;
        let (name, linkage) = self.annotations.symbol(header.result)?;
        if has_body == (linkage == Linkage::Import) {
            return Err(invalid!("`{name}` must either have a body or be imported"));
        }
        // DPC++ links in a stand-in for this one, which a driver that has the real one replaces.
        let is_replaced = name == "__devicelib_assert_fail";
        if (!has_body || is_replaced) && !matches!(OpenClFunction::from_symbol(&name), Ok(None)) {
            self.callees.insert(header.result, Callee::Builtin(name));
            return Ok(None);
        }
        // All that are known are promises or advice.
        if FunctionControl::from_bits(control.bits()).is_none() {
            return Err(unsupported!("the function control {:#x}", control.bits()));
        }
        self.annotations.check(header)?;

        let parameters: Vec<_> =
            code.iter().filter(|inst| inst.op == Op::FunctionParameter).copied().collect();
        let mut params = Vec::new();
        for parameter in &parameters {
            self.annotations.check(parameter)?;
            params.extend(self.types.part_types(parameter.result_type)?);
            if params.len() > Function::MAX_OPERANDS {
                return Err(unsupported!("a function with so many parameters"));
            }
        }
        params.extend(self.captures(header.result).iter().map(|_| Type::POINTER));
        let mut results = self.types.part_types(header.result_type)?;
        if self.types.is_large(header.result_type) {
            // The caller has room for the result, and passes its address last.
            params.append(&mut results);
        }
        if params.len() > Function::MAX_OPERANDS {
            return Err(unsupported!("a function that uses so many variables"));
        }
        let mut func = Function::new(name, &params, &results);
        func.linkage = if is_copy { Linkage::Internal } else { linkage };
        let id = self.module.functions.push(func);
        self.callees.insert(header.result, Callee::Function { id, parameters });
        Ok(has_body.then_some(id))
    }

    /// What no entry point reaches may use anything. The linker refuses it if another module does.
    fn define_function(&mut self, id: FuncId, text: &Text, is_reached: bool) -> Result<(), Error> {
        let mut func = self.module.functions[id].clone();
        match function::translate_body(self, text.code, &mut func) {
            Ok(()) => self.module.functions[id] = func,
            Err(error) if error.is_unsupported() && !is_reached => {
                let func = &mut self.module.functions[id];
                func.unsupported = Some(error.diagnostic().into());
                Builder::new(func).terminate(Terminator::Unreachable);
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }
}

/// `roots`, and the functions that they call, directly or not.
fn reached_from(roots: &[Id], texts: &[Text]) -> FxHashSet<Id> {
    let code: FxHashMap<_, _> = texts.iter().map(|text| (text.header.result, text.code)).collect();
    let (mut reached, mut pending) = (FxHashSet::default(), roots.to_vec());
    while let Some(function) = pending.pop() {
        if reached.insert(function)
            && let Some(code) = code.get(&function)
        {
            let calls = code.iter().filter(|inst| inst.op == Op::FunctionCall);
            pending.extend(calls.filter_map(|call| call.operands.first()));
        }
    }
    reached
}
