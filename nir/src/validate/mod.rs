//! The rules that every module keeps.
//!
//! - Ids are in range, and each value is defined once, before each use on every path.
//! - No edge leads to the entry block, and each edge passes its target's phis.
//! - Operands and results have the types that their operation asks for.
//! - Derefs only feed derefs and memory operations.
//! - A kernel's function takes its arguments, or nothing once lowered, and reads no others.

mod engine_form;
mod phase;
mod signature;

use cranelift_entity::{EntityRef, SecondaryMap};
use thiserror::Error;

use crate::analysis::{Cfg, Dominators};
use crate::{
    ArgKind, Block, Function, Global, Kernel, Loc, Module, Op, Space, Terminator, Type, Value,
};

pub use phase::Phase;

/// A broken rule, and where.
#[derive(Clone, Debug, Error)]
#[error("{place}: {problem}")]
pub struct ValidationError {
    place: String,
    problem: String,
}

type Check = Result<(), String>;

fn require(holds: bool, problem: impl FnOnce() -> String) -> Check {
    if holds { Ok(()) } else { Err(problem()) }
}

impl Module {
    /// Checks the rules that passes and engines rely on.
    pub fn validate(&self) -> Result<(), ValidationError> {
        let at = |kind: &str, name: &str, problem| ValidationError {
            place: format!("{kind} `{name}`"),
            problem,
        };
        for global in self.globals.values() {
            self.check_global(global).map_err(|problem| at("variable", &global.name, problem))?;
        }
        for func in self.functions.values() {
            let mut checker = Checker { module: self, func, loc: Loc::NONE };
            checker.check().map_err(|problem| match self.describe(checker.loc) {
                Some(source) => at(&format!("{source}: function"), &func.name, problem),
                None => at("function", &func.name, problem),
            })?;
        }
        for kernel in &self.kernels {
            self.check_kernel(kernel).map_err(|problem| at("kernel", &kernel.name, problem))?;
        }
        Ok(())
    }

    fn check_global(&self, global: &Global) -> Check {
        require(global.align.is_power_of_two(), || "its alignment is no power of two".into())?;
        require(global.space != Space::Private, || "a module has no private variables".into())?;
        let fits = global.initializer.len() as u64 <= global.size;
        require(fits, || "its initializer is larger than it is".into())?;
        global.relocations.iter().try_for_each(|pointer| {
            let target = self.globals.get(pointer.target);
            let valid = target.is_some_and(|target| target.space.has_host_addresses())
                && pointer.offset.checked_add(8).is_some_and(|end| end <= global.size);
            require(valid, || format!("the pointer at byte {} is invalid", pointer.offset))
        })
    }

    fn check_kernel(&self, kernel: &Kernel) -> Check {
        let defined = kernel.functions().all(|id| self.functions.is_valid(id));
        require(defined, || "its function does not exist".into())?;
        for (index, arg) in kernel.args.iter().enumerate() {
            let valid = match arg.kind {
                ArgKind::Value(ty) => ty.is_data(),
                ArgKind::Pointer(space) => space != Space::Private,
                ArgKind::Struct { align, .. } => align.is_power_of_two(),
                ArgKind::Image(_) | ArgKind::Sampler => true,
            };
            require(valid, || format!("argument {index} cannot be {:?}", arg.kind))?;
        }
        let is_constructor = kernel.constructor_priority.is_some();
        require(!is_constructor || kernel.args.is_empty(), || {
            "a constructor takes no arguments".into()
        })?;
        if let Some(size) = kernel.required_sub_group_size {
            require(size.is_power_of_two() && size <= 64, || {
                format!("a sub-group size of {size} is not supported, only a power of two up to 64")
            })?;
        }
        self.check_argument_reads(kernel)?;
        let func = &self.functions[kernel.function];
        let expected: Vec<_> = kernel.args.iter().map(|arg| arg.kind.param_type()).collect();
        let params = func.types_of(func.params());
        require(params.is_empty() || params == expected, || {
            format!("its arguments are {expected:?}, but its function takes {params:?}")
        })?;
        kernel.memory.objects.iter().try_for_each(|object| {
            let is_on_chip = !object.space.has_host_addresses();
            require(is_on_chip, || format!("`{}` must be local or private", object.name))?;
            let valid = object.address.checked_add(object.size).is_some();
            require(valid, || format!("`{}` lies beyond the last address", object.name))
        })
    }

    fn check_argument_reads(&self, kernel: &Kernel) -> Check {
        let size = kernel.arg_offsets().pop().unwrap_or(0);
        for id in self.call_order(kernel.functions()).unwrap_or_default() {
            let func = &self.functions[id];
            for inst in func.insts() {
                let end = match func.op(inst) {
                    Op::LoadArg(offset) => offset.saturating_add(func.ty(inst).bytes()),
                    Op::ArgPointer(_, offset) => offset.saturating_add(16),
                    _ => 0,
                };
                require(end <= size, || {
                    format!("{inst} reads past its {size} bytes of arguments")
                })?;
            }
        }
        Ok(())
    }
}

struct Checker<'m> {
    module: &'m Module,
    func: &'m Function,
    /// Of the instruction being checked.
    loc: Loc,
}

/// A block, and a position within it.
type Place = (Block, usize);

impl Checker<'_> {
    fn check(&mut self) -> Check {
        let func = self.func;
        let aligned = func.variables.values().all(|variable| variable.align.is_power_of_two());
        require(aligned, || "a variable's alignment is no power of two".into())?;
        require(func.results.iter().all(|ty| ty.is_data()), || "a result is not data".into())?;
        require(!func.blocks.is_empty(), || "it has no entry block".into())?;
        let definitions = self.definitions()?;
        let cfg = Cfg::new(func);
        let dominators = Dominators::new(&cfg);
        let available = |value: Value, (block, position): Place| {
            let defined = value.index() < func.value_count()
                && (func.as_const(value).is_some() && func.ty(value).is_data()
                    || definitions[value].is_some_and(|(home, at)| {
                        dominators.dominates(home, block) && (home != block || at < position)
                    }));
            require(defined, || format!("{value} is used in {block} where it is not defined"))
        };

        for &block in cfg.order() {
            let data = &func.blocks[block];
            for (index, &inst) in data.insts.iter().enumerate() {
                self.loc = func.loc(inst);
                let place = (block, data.phis.len() + index);
                func.args(inst).iter().try_for_each(|&arg| available(arg, place))?;
                let previous = index.checked_sub(1).map(|before| data.insts[before]);
                self.check_signature(inst, previous)?;
            }
            self.loc = data.loc;
            data.terminator.values().try_for_each(|value| available(value, (block, usize::MAX)))?;
            self.check_terminator(&data.terminator).map_err(|why| format!("{block}: {why}"))?;
        }
        Ok(())
    }

    fn definitions(&self) -> Result<SecondaryMap<Value, Option<Place>>, String> {
        let func = self.func;
        let mut definitions = SecondaryMap::new();
        for (block, data) in &func.blocks {
            for (position, value) in func.definitions_in(block).enumerate() {
                require(value.index() < func.value_count(), || format!("{value} does not exist"))?;
                let first = Option::replace(&mut definitions[value], (block, position)).is_none();
                require(first, || format!("{value} is defined twice"))?;
                let placed = match func.op(value) {
                    Op::Const => false,
                    Op::Phi => position < data.phis.len() && func.ty(value).is_data(),
                    _ => position >= data.phis.len(),
                };
                require(placed, || format!("{value} cannot stand where it does in {block}"))?;
            }
            for target in data.terminator.successors() {
                let valid = func.blocks.is_valid(target) && target != Block::ENTRY;
                require(valid, || format!("{block} cannot branch to {target}"))?;
            }
        }
        Ok(definitions)
    }

    fn check_terminator(&self, terminator: &Terminator) -> Check {
        let func = self.func;
        let passes = |values: &[Value], expected: &[Type], receiver: &dyn Fn() -> String| {
            let given = func.types_of(values);
            require(given == expected, || {
                format!("{} takes {expected:?}, but is given {given:?}", receiver())
            })
        };
        for edge in terminator.edges() {
            let phis = func.types_of(&func.blocks[edge.target].phis);
            passes(&edge.args, &phis, &|| edge.target.to_string())?;
        }
        match terminator {
            Terminator::Branch(condition, _) => {
                passes(&[*condition], &[Type::BOOL], &|| "a branch".into())
            }
            Terminator::Return(results) => passes(results, &func.results, &|| "a return".into()),
            Terminator::Switch { selector, cases, edges } => {
                let ty = func.ty(*selector);
                let mut sorted = cases.clone();
                sorted.sort_unstable();
                let valid = ty.is_data()
                    && !ty.is_vector()
                    && edges.len() == cases.len() + 1
                    && sorted.is_sorted_by(|a, b| a < b)
                    && sorted.iter().all(|&case| case <= ty.mask());
                require(valid, || "a switch needs a scalar, distinct cases and a default".into())
            }
            Terminator::Jump(_) | Terminator::Unreachable => Ok(()),
        }
    }
}
