//! A hash of what a module means, which survives printing and parsing it.

use std::hash::{Hash, Hasher};
use std::mem;

use cranelift_entity::SecondaryMap;

use crate::{Function, Global, Module, Terminator, Value};

impl Module {
    /// Feeds `state` all that lowering reads: code, locations, variables and kernels. It leaves out
    /// the numbers of values, and the names of files and functions.
    pub fn hash_contents(&self, state: &mut impl Hasher) {
        let Self { files: _, symbols: _, inlined, globals, functions, kernels } = self;
        (inlined, globals.len(), functions.len()).hash(state);
        for Global { name, linkage, space, size, align, initializer, relocations, host_name: _ } in
            globals.values()
        {
            (&**name, mem::discriminant(linkage), space, size, align, initializer).hash(state);
            relocations.is_empty().hash(state);
        }
        format!("{kernels:?}").hash(state);
        for func in functions.values() {
            hash_function(func, state);
        }
    }
}

fn hash_function(func: &Function, state: &mut impl Hasher) {
    let mut numbers: SecondaryMap<Value, u32> = SecondaryMap::new();
    let defined = func.blocks.keys().flat_map(|block| func.definitions_in(block));
    for (number, value) in (1..).zip(defined) {
        numbers[value] = number;
    }
    let operand = |value: Value| (numbers[value], func.as_const(value), func.ty(value));

    (mem::discriminant(&func.linkage), mem::discriminant(&func.inlining)).hash(state);
    (&func.results, func.registers.values().as_slice()).hash(state);
    (func.variables.len(), func.blocks.len()).hash(state);
    for variable in func.variables.values() {
        (&*variable.name, variable.size, variable.align).hash(state);
    }
    for (block, data) in &func.blocks {
        (data.phis.len(), data.insts.len(), data.loc).hash(state);
        for value in func.definitions_in(block) {
            let args = func.args(value);
            (func.op(value), func.ty(value), func.loc(value), args.len()).hash(state);
            args.iter().for_each(|&arg| operand(arg).hash(state));
        }
        let terminator = &data.terminator;
        mem::discriminant(terminator).hash(state);
        if let Terminator::Switch { cases, .. } = terminator {
            cases.hash(state);
        }
        terminator.successors().for_each(|target| target.hash(state));
        terminator.values().for_each(|value| operand(value).hash(state));
    }
}
