//! Joining modules, and checking that the result is a whole program.

use rustc_hash::FxHashMap;
use trefoil_nir::{
    EntityRef, FuncId, Function, Global, GlobalId, InlinedCall, Kernel, Linkage, Loc, Module, Op,
    PrimaryMap, Space,
};

use crate::Error;

/// Joins valid modules into one. Imports that none of them defines stay imports.
pub fn link(modules: Vec<Module>) -> Result<Module, Error> {
    let mut linked = Module::default();
    let (mut functions, mut globals) = (Symbols::default(), Symbols::default());
    for module in modules {
        let files: Vec<_> = module.files.iter().map(|file| linked.intern_file(file)).collect();
        let mut numbers: FxHashMap<u16, u16> = (0..=u16::MAX).zip(files).collect();
        let moved = |numbers: &FxHashMap<u16, u16>, file| numbers.get(&file).copied().unwrap_or(0);
        for (number, InlinedCall { file, call }) in module.inlined.iter() {
            let call = Loc { file: moved(&numbers, call.file), ..call };
            let entry = InlinedCall { file: moved(&numbers, file), call };
            let new = linked.inlined.push(entry, linked.files.len());
            numbers.insert(number, new.unwrap_or(entry.file));
        }
        linked.symbols.extend(module.symbols);
        let new_functions = functions.merge(&mut linked.functions, module.functions)?;
        let new_globals = globals.merge(&mut linked.globals, module.globals)?;
        let function_id = |old: FuncId| new_functions[old.index()].0;
        let global_id = |old: GlobalId| new_globals[old.index()].0;

        for &(id, _) in new_functions.iter().filter(|(_, taken)| *taken) {
            let func = &mut linked.functions[id];
            func.edit_locs(|loc| loc.file = moved(&numbers, loc.file));
            func.edit_ops(|op| match op {
                Op::Call(callee) => *callee = function_id(*callee),
                Op::DerefGlobal(global) | Op::GlobalAddress(global) => *global = global_id(*global),
                _ => {}
            });
        }
        for &(id, _) in new_globals.iter().filter(|(_, taken)| *taken) {
            let pointers = linked.globals[id].relocations.iter_mut();
            pointers.for_each(|pointer| pointer.target = global_id(pointer.target));
        }
        for mut kernel in module.kernels {
            if kernel.constructor_priority.is_none() && linked.kernel(&kernel.name).is_some() {
                return Err(Error::Redefined(kernel.name.to_string()));
            }
            kernel.function = function_id(kernel.function);
            kernel.regions.iter_mut().for_each(|part| part.function = function_id(part.function));
            linked.kernels.push(kernel);
        }
    }
    Ok(linked)
}

trait Symbol {
    fn identity(&self) -> (&str, Linkage);
    fn has_type_of(&self, other: &Self) -> bool;
}

impl Symbol for Function {
    fn identity(&self) -> (&str, Linkage) {
        (&self.name, self.linkage)
    }

    fn has_type_of(&self, other: &Self) -> bool {
        self.results == other.results
            && self.types_of(self.params()) == other.types_of(other.params())
    }
}

impl Symbol for Global {
    fn identity(&self) -> (&str, Linkage) {
        (&self.name, self.linkage)
    }

    /// Sizes may differ, as a declared array need not have one.
    fn has_type_of(&self, other: &Self) -> bool {
        self.space == other.space
    }
}

/// The visible names so far.
struct Symbols<Id>(FxHashMap<String, Id>);

impl<Id> Default for Symbols<Id> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<Id: EntityRef> Symbols<Id> {
    /// Gives each incoming symbol's new id, and whether it is the one that now stands there.
    fn merge<T: Symbol>(
        &mut self,
        linked: &mut PrimaryMap<Id, T>,
        incoming: PrimaryMap<Id, T>,
    ) -> Result<Vec<(Id, bool)>, Error> {
        let mut placed: Vec<(Id, bool)> = Vec::new();
        for (_, symbol) in incoming {
            let (name, linkage) = symbol.identity();
            let Some(&id) = self.0.get(name).filter(|_| linkage != Linkage::Internal) else {
                if linkage != Linkage::Internal {
                    self.0.insert(name.to_owned(), linked.next_key());
                }
                placed.push((linked.push(symbol), true));
                continue;
            };
            if !symbol.has_type_of(&linked[id]) {
                return Err(Error::Mismatched(name.to_owned()));
            }
            let wins = match (linked[id].identity().1, linkage) {
                (Linkage::Export, Linkage::Export) => {
                    return Err(Error::Redefined(name.to_owned()));
                }
                (_, Linkage::Export) | (Linkage::Import, Linkage::Weak) => true,
                _ => false,
            };
            if wins {
                linked[id] = symbol;
                placed.iter_mut().filter(|earlier| earlier.0 == id).for_each(|lost| lost.1 = false);
            }
            placed.push((id, wins));
        }
        Ok(placed)
    }
}

/// Drops the functions that no kernel reaches, and numbers the rest callees first.
pub fn keep_reachable_functions(module: &mut Module) -> Result<bool, Error> {
    let order = module.call_order(module.kernels.iter().flat_map(Kernel::functions));
    let order = order.map_err(|cycle| recursion(module, &cycle))?;
    let dropped = order.len() != module.functions.len();
    module.reorder_functions(&order);
    Ok(dropped)
}

/// A module with only the kernel at `index`, and copies of just the functions that it reaches.
///
/// Variables keep their ids but not their contents, which are the whole program's. Only constants'
/// stay, for the optimiser to read.
pub fn extract_kernel(module: &Module, index: usize) -> Result<Module, Error> {
    let mut kernel = module.kernels[index].clone();
    let order = module.call_order(kernel.functions()).map_err(|cycle| recursion(module, &cycle))?;
    let new_ids: FxHashMap<_, _> =
        order.iter().enumerate().map(|(at, &old)| (old, FuncId::new(at))).collect();

    let mut part = Module::default();
    let mut is_named = vec![false; module.globals.len()];
    for id in order {
        let mut func = module.functions[id].clone();
        func.edit_ops(|op| match op {
            Op::Call(callee) => *callee = new_ids[callee],
            Op::DerefGlobal(global) | Op::GlobalAddress(global) => is_named[global.index()] = true,
            _ => {}
        });
        part.functions.push(func);
    }
    for (global, is_named) in module.globals.values().zip(is_named) {
        let mut copy = Global::new(global.name.clone(), global.space, global.size, global.align);
        copy.linkage = global.linkage;
        let is_read = global.space == Space::Constant && is_named;
        part.globals.push(if is_read { global.clone() } else { copy });
    }
    kernel.function = new_ids[&kernel.function];
    kernel.regions.iter_mut().for_each(|region| region.function = new_ids[&region.function]);
    (part.files, part.inlined) = (module.files.clone(), module.inlined.clone());
    part.kernels.push(kernel);
    Ok(part)
}

fn recursion(module: &Module, cycle: &[FuncId]) -> Error {
    Error::Recursion(cycle.iter().map(|&id| module.functions[id].name.to_string()).collect())
}

/// Like [`keep_reachable_functions`], and refuses a program that needs something undefined.
pub fn keep_what_kernels_need(module: &mut Module) -> Result<bool, Error> {
    for func in module.functions.values_mut() {
        func.sort_blocks();
    }
    let dropped = keep_reachable_functions(module)?;
    for func in module.functions.values() {
        if let Some(refusal) = &func.unsupported {
            return Err(Error::Unsupported(refusal.clone()));
        }
        for inst in func.insts() {
            let place = || module.describe(func.loc(inst)).unwrap_or(format!("in `{}`", func.name));
            match func.op(inst) {
                Op::Call(callee) => require_defined(&module.functions[callee], place)?,
                Op::DerefGlobal(global) => require_defined(&module.globals[global], place)?,
                _ => {}
            }
        }
    }
    for global in module.globals.values() {
        for pointer in &global.relocations {
            require_defined(&module.globals[pointer.target], || format!("in `{}`", global.name))?;
        }
    }
    Ok(dropped)
}

fn require_defined(symbol: &impl Symbol, place: impl FnOnce() -> String) -> Result<(), Error> {
    match symbol.identity() {
        (name, Linkage::Import) => Err(Error::Undefined { place: place(), name: name.to_owned() }),
        _ => Ok(()),
    }
}
