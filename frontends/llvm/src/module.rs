//! A whole module: its target, variables, functions and kernels.

use inkwell::context::Context;
use rustc_hash::FxHashMap;
use trefoil_nir::{FuncId, Function, Global, GlobalId, Inlining, Linkage, Loc, Module, Space};

use crate::error::{Cause, Error, Result};
use crate::llvm::{self, Kind};
use crate::types::{Types, spaces};
use crate::{function, kernel};

/// Translates text or bitcode that is trusted not to crash LLVM's reader.
pub(crate) fn translate(bytes: &[u8]) -> Result<Module, Error> {
    let context = Context::create();
    let source = llvm::Module::parse(&context, bytes).map_err(Error::InvalidModule)?;
    check_target(&source.triple()).map_err(|cause| cause.at("module"))?;

    let mut unit = Unit::new(&source);
    unit.add_variables(&source)?;
    unit.add_functions(&source)?;
    unit.module.validate().map_err(|error| Error::InvalidModule(error.to_string()))?;
    Ok(unit.module)
}

fn check_target(triple: &str) -> Result<()> {
    let architecture = triple.split('-').next().unwrap_or_default();
    if matches!(architecture, "" | "spir64") || architecture.starts_with("spirv64") {
        Ok(())
    } else if architecture == "spir" || architecture.starts_with("spirv32") {
        Err(Cause(format!("32-bit modules are not supported: the target is `{triple}`")))
    } else {
        Err(Cause(format!("the target is `{triple}`, but must be spir64 or spirv64")))
    }
}

/// The module being made, and what its functions share.
pub(crate) struct Unit<'m> {
    pub module: Module,
    pub types: Types<'m>,
    variables: FxHashMap<llvm::Value<'m>, GlobalId>,
    functions: FxHashMap<llvm::Value<'m>, FuncId>,
    files: FxHashMap<&'m [u8], u16>,
}

impl<'m> Unit<'m> {
    fn new(source: &'m llvm::Module) -> Self {
        Self {
            module: Module::default(),
            types: Types::new(source.layout()),
            variables: FxHashMap::default(),
            functions: FxHashMap::default(),
            files: FxHashMap::default(),
        }
    }

    fn add_variables(&mut self, source: &'m llvm::Module) -> Result<(), Error> {
        // Names such as `llvm.used` are notes for the optimiser.
        let variables = || source.variables().filter(|v| !v.name().starts_with("llvm."));
        let place = |variable: llvm::Value| format!("variable `{}`", variable.name());
        for variable in variables() {
            let global = self.declare_variable(variable).map_err(|c| c.at(place(variable)))?;
            self.variables.insert(variable, self.module.globals.push(global));
        }
        for variable in variables() {
            let Some(initializer) = variable.initializer() else { continue };
            self.initialize(self.variables[&variable], 0, initializer)
                .map_err(|cause| cause.at(place(variable)))?;
        }
        Ok(())
    }

    fn declare_variable(&self, variable: llvm::Value<'m>) -> Result<Global> {
        let Kind::Pointer(number) = variable.ty().kind() else { unreachable!("it is a pointer") };
        let space = spaces(number)?.single().filter(|&space| space != Space::Private);
        let space = space.ok_or_else(|| Cause::unsupported("a private or generic variable"))?;
        let ty = variable.content_type();
        let align = variable.alignment().max(self.types.align(ty)?);
        let mut global = Global::new(variable.name(), space, self.types.size(ty)?.into(), align);
        global.linkage = linkage(variable);
        Ok(global)
    }

    fn add_functions(&mut self, source: &'m llvm::Module) -> Result<(), Error> {
        let definitions: Vec<_> = source.functions().filter(|f| !f.is_declaration()).collect();
        // `-O0` marks whatever it can `noinline`, and then the mark says nothing.
        let marks_are_meant = definitions
            .iter()
            .any(|f| !f.has_attribute("noinline") && !f.has_attribute("alwaysinline"));

        for &source in &definitions {
            self.function(source).map_err(|cause| cause.at(self.place_of(source)))?;
        }
        for source in definitions {
            let id = self.functions[&source];
            let mut func = self.module.functions[id].clone();
            if marks_are_meant && source.has_attribute("noinline") {
                func.inlining = Inlining::Never;
            }
            function::translate_body(self, source, &mut func)?;
            self.module.functions[id] = func;
            if source.is_kernel() {
                let kernel = kernel::describe(&self.types, source, id);
                let kernel = kernel.map_err(|cause| cause.at(self.place_of(source)))?;
                self.module.kernels.push(kernel);
            }
        }
        Ok(())
    }

    pub fn variable(&self, variable: llvm::Value<'m>) -> Result<GlobalId> {
        let id = self.variables.get(&variable).copied();
        id.ok_or_else(|| Cause::unsupported(format!("a use of `{}`", variable.name())))
    }

    /// The function's id. It is declared, with no body, the first time it is asked for.
    pub fn function(&mut self, source: llvm::Value<'m>) -> Result<FuncId> {
        if let Some(&id) = self.functions.get(&source) {
            return Ok(id);
        }
        let mut params = Vec::new();
        for parameter in source.parameters() {
            params.extend(self.types.part_types(parameter.ty())?);
        }
        if params.len() > Function::MAX_OPERANDS {
            return Err(Cause("the function has too many parameters".into()));
        }
        let results = self.types.part_types(source.return_type())?;
        let mut func = Function::new(source.name(), &params, &results);
        func.linkage = linkage(source);
        let id = self.module.functions.push(func);
        self.functions.insert(source, id);
        Ok(id)
    }

    /// Where an instruction or function is in the source.
    pub fn loc(&mut self, value: llvm::Value<'m>) -> Option<Loc> {
        let location = value.debug_location()?;
        let intern = || self.module.intern_file(&String::from_utf8_lossy(location.file));
        let file = *self.files.entry(location.file).or_insert_with(intern);
        Some(Loc { file, line: location.line, column: location.column.try_into().unwrap_or(0) })
    }

    fn place_of(&mut self, function: llvm::Value<'m>) -> String {
        let loc = self.loc(function).unwrap_or(Loc::NONE);
        self.module.describe(loc).unwrap_or_else(|| format!("function `{}`", function.name()))
    }
}

fn linkage(value: llvm::Value) -> Linkage {
    match value.linkage() {
        _ if value.is_declaration() => Linkage::Import,
        llvm::Linkage::LLVMExternalLinkage => Linkage::Export,
        llvm::Linkage::LLVMInternalLinkage | llvm::Linkage::LLVMPrivateLinkage => Linkage::Internal,
        _ => Linkage::Weak,
    }
}
