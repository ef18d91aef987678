//! A whole module: its target, variables, functions and kernels.

use std::collections::BTreeSet;
use std::hash::BuildHasher;

use inkwell::context::Context;
use rustc_hash::{FxBuildHasher, FxHashMap};
use trefoil_nir::{
    Diagnostic, FuncId, Function, Global, GlobalId, InlinedCall, Inlining, Linkage, Loc, Module,
    Space, Type,
};

use crate::error::{Cause, Error, Result};
use crate::llvm::{self, Kind};
use crate::requirements::Requirements;
use crate::symbols::SymbolTable;
use crate::types::{Types, spaces};
use crate::{function, kernel, local_variables};

/// The priority of a constructor that states none, as in clang.
const LAST_PRIORITY: u32 = 65535;

/// Translates text or bitcode that is trusted not to crash LLVM's reader. If Trefoil ran clang
/// for it, `prototypes` has the names of the built-ins that its source declares overloads of.
pub(crate) fn translate(
    bytes: &[u8],
    prototypes: Option<&BTreeSet<String>>,
    wants_symbols: bool,
) -> Result<Module, Error> {
    let context = Context::create();
    let source = llvm::Module::parse(&context, bytes).map_err(Error::InvalidModule)?;
    check_module(&source).map_err(|cause| cause.within("module"))?;

    let mut unit = Unit::new(&source);
    unit.has_marked_declarations = prototypes.is_some();
    unit.add_variables(&source)?;
    if wants_symbols {
        unit.symbols = Some(SymbolTable::new(bytes, &source));
        let defined = source.variables().filter(|variable| !variable.is_declaration());
        unit.described_variables =
            defined.filter_map(|it| Some((it, it.debug_variable()?))).collect();
    }
    for declaration in source.functions().filter(|function| function.is_declaration()) {
        unit.add_stand_in(declaration, prototypes.unwrap_or(&BTreeSet::new()));
    }
    unit.add_functions(&source)?;
    for variable in source.variables().filter(|&variable| is_special(variable)) {
        unit.add_special_variable(variable).map_err(|cause| cause.within(name_of(variable)))?;
    }
    if !unit.initialized_locals.is_empty() {
        local_variables::initialize_in_kernels(&mut unit.module, &unit.initialized_locals);
    }
    unit.module.symbols = unit.symbols.map(|table| table.symbols).unwrap_or_default();
    unit.module.validate().map_err(|error| Error::InvalidModule(error.to_string()))?;
    Ok(unit.module)
}

fn check_module(source: &llvm::Module) -> Result<()> {
    check_target(&source.triple())?;
    if source.layout_text().split('-').any(|rule| rule == "E") {
        return Err(Cause::unsupported("a big-endian data layout"));
    }
    if source.has_assembly() {
        return Err(Cause::unsupported("module-level assembly"));
    }
    Ok(())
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
    pub requirements: Requirements<'m>,
    /// Whether clang cleared each variable only to show where it is declared.
    pub has_marked_declarations: bool,
    /// If they are wanted, and the module's variables that have any.
    pub symbols: Option<SymbolTable<'m>>,
    pub described_variables: Vec<(llvm::Value<'m>, llvm::Node<'m>)>,
    /// A variable that cannot be declared is only an error where it is used.
    variables: FxHashMap<llvm::Value<'m>, Result<GlobalId>>,
    initialized_locals: BTreeSet<GlobalId>,
    functions: FxHashMap<llvm::Value<'m>, FuncId>,
    files: FxHashMap<&'m [u8], u16>,
    inlined: FxHashMap<InlinedCall, u16>,
}

impl<'m> Unit<'m> {
    fn new(source: &'m llvm::Module) -> Self {
        Self {
            module: Module::default(),
            types: Types::new(source.layout()),
            requirements: Requirements::new(source),
            has_marked_declarations: false,
            symbols: None,
            described_variables: Vec::new(),
            variables: FxHashMap::default(),
            initialized_locals: BTreeSet::new(),
            functions: FxHashMap::default(),
            files: FxHashMap::default(),
            inlined: FxHashMap::default(),
        }
    }

    fn add_variables(&mut self, source: &'m llvm::Module) -> Result<(), Error> {
        let is_data = |&variable: &llvm::Value| {
            !is_special(variable)
                && !variable.is_in_metadata_section()
                && function::spirv_variable_name(variable).is_none()
        };
        for variable in source.variables().filter(is_data) {
            let id = self.declare_variable(variable).map(|global| self.module.globals.push(global));
            self.variables.insert(variable, id);
        }
        for variable in source.variables().filter(is_data) {
            let initializer = variable.initializer().filter(|contents| !contents.is_undefined());
            let (Ok(id), Some(initializer)) = (self.variable(variable), initializer) else {
                continue;
            };
            self.initialize(id, 0, initializer).map_err(|cause| cause.within(name_of(variable)))?;
            if self.module.globals[id].space == Space::Local {
                self.initialized_locals.insert(id);
            }
        }
        Ok(())
    }

    fn declare_variable(&self, variable: llvm::Value<'m>) -> Result<Global> {
        if variable.is_thread_local() {
            return Err(Cause::unsupported("a `thread_local` variable"));
        }
        if variable.linkage() == llvm::Linkage::LLVMAppendingLinkage {
            return Err(Cause::unsupported("`appending` linkage"));
        }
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
            // If a function's types cannot be translated, each call of it says so.
            if let (Err(cause), true) = (self.function(source), source.is_kernel()) {
                return Err(self.refusal(source, cause).into());
            }
        }
        for source in definitions {
            let Some(&id) = self.functions.get(&source) else { continue };
            let mut func = self.module.functions[id].clone();
            if marks_are_meant && source.has_attribute("noinline") {
                func.inlining = Inlining::Never;
            }
            match function::translate_body(self, source, &mut func) {
                Ok(()) => self.module.functions[id] = func,
                Err(refusal) => self.module.functions[id].unsupported = Some(refusal),
            }
            if source.is_kernel() {
                self.add_kernel(source, id).map_err(|cause| self.refusal(source, cause))?;
            }
        }
        Ok(())
    }

    fn add_kernel(&mut self, source: llvm::Value<'m>, id: FuncId) -> Result<()> {
        let kernel = kernel::describe(self, source, id)?;
        self.module.kernels.push(kernel);
        if self.requirements.is_initializer(source) {
            self.add_constructor(LAST_PRIORITY, source)?;
        }
        Ok(())
    }

    pub fn variable(&self, variable: llvm::Value<'m>) -> Result<GlobalId> {
        match self.variables.get(&variable) {
            Some(Ok(id)) => Ok(*id),
            Some(Err(Cause(cause))) => Err(Cause(format!("{}: {cause}", name_of(variable)))),
            None => Err(Cause::unsupported(format!("a use of `{}`", variable.name()))),
        }
    }

    /// Whether a function has a body here, which may be a stand-in.
    pub fn defines(&self, source: llvm::Value<'m>) -> bool {
        let id = self.functions.get(&source);
        id.is_some_and(|&id| self.module.functions[id].linkage != Linkage::Import)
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
        let mut results = self.types.part_types(source.return_type())?;
        // The caller says where a large result goes, since the callee's variables end with it.
        if self.types.is_large(source.return_type()) {
            params.push(Type::POINTER);
            results.clear();
        }
        let mut func = Function::new(source.name(), &params, &results);
        func.linkage = linkage(source);
        let id = self.module.functions.push(func);
        self.functions.insert(source, id);
        Ok(id)
    }

    /// Where an instruction or function is in the source.
    pub fn loc(&mut self, value: llvm::Value<'m>) -> Option<Loc> {
        let own = value.debug_location()?;
        let mut outer = None;
        for location in value.inlined_at().into_iter().rev().chain([own]) {
            let mut loc = self.loc_in_file(location);
            if let Some(call) = outer {
                let entry = InlinedCall { file: loc.file, call };
                let Module { inlined, files, .. } = &mut self.module;
                let add = || inlined.push(entry, files.len()).unwrap_or(entry.file);
                loc.file = *self.inlined.entry(entry).or_insert_with(add);
            }
            outer = Some(loc);
        }
        outer
    }

    fn loc_in_file(&mut self, location: llvm::DebugLocation<'m>) -> Loc {
        let intern = || self.module.intern_file(&String::from_utf8_lossy(location.file));
        let file = *self.files.entry(location.file).or_insert_with(intern);
        Loc { file, line: location.line, column: location.column.try_into().unwrap_or(0) }
    }

    fn refusal(&mut self, function: llvm::Value<'m>, cause: Cause) -> Diagnostic {
        let loc = self.loc(function).unwrap_or(Loc::NONE);
        cause.at(&self.module, loc, || name_of(function))
    }
}

/// Whether a variable is one of those by which a module speaks to LLVM.
fn is_special(variable: llvm::Value) -> bool {
    variable.name().starts_with("llvm.")
}

fn name_of(value: llvm::Value) -> String {
    format!("{} `{}`", if value.is_function() { "function" } else { "variable" }, value.name())
}

/// The number that stands for a function's address. Nothing can be called through it, but a block
/// holds one, and a program may compare them.
pub(crate) fn function_address(function: llvm::Value) -> u64 {
    let number = FxBuildHasher.hash_one(function.name()) as u32;
    (u64::from(number) + 1) * 16
}

fn linkage(value: llvm::Value) -> Linkage {
    match value.linkage() {
        _ if value.is_declaration() => Linkage::Import,
        llvm::Linkage::LLVMExternalLinkage => Linkage::Export,
        llvm::Linkage::LLVMInternalLinkage | llvm::Linkage::LLVMPrivateLinkage => Linkage::Internal,
        _ => Linkage::Weak,
    }
}
