//! Which address spaces each pointer may be in, followed through phis, selects and calls.

use super::origin;
use crate::{
    AluOp, ArgKind, Builtin, FuncId, Function, Module, Op, SecondaryMap, Spaces, Terminator, Type,
    Value,
};

/// Where a pointer or deref may have come from. Null comes from nowhere.
#[derive(Clone, Copy, Default, PartialEq)]
struct Origins {
    /// The spaces of the variables, arguments and unpacked pointers among its sources.
    spaces: Spaces,
    /// Whether any source is just two numbers.
    is_forged: bool,
}

impl Origins {
    const FORGED: Self = Self { spaces: Spaces::empty(), is_forged: true };

    fn of(spaces: impl Into<Spaces>) -> Self {
        Self { spaces: spaces.into(), is_forged: false }
    }

    fn may_be_in(self) -> Spaces {
        if self.is_forged { Spaces::all() } else { self.spaces }
    }

    fn union(self, other: Self) -> Self {
        Self { spaces: self.spaces | other.spaces, is_forged: self.is_forged || other.is_forged }
    }
}

/// The analysis of a whole module.
pub struct PointerSpaces {
    values: SecondaryMap<FuncId, SecondaryMap<Value, Origins>>,
    results: SecondaryMap<FuncId, Vec<Origins>>,
    changed: bool,
}

impl PointerSpaces {
    /// Analyses `module`, starting from its kernels' arguments.
    pub fn new(module: &Module) -> Self {
        let mut this =
            Self { values: SecondaryMap::new(), results: SecondaryMap::new(), changed: true };
        for (id, func) in &module.functions {
            this.results[id] = vec![Origins::default(); func.results.len()];
        }
        for kernel in &module.kernels {
            for (&param, arg) in module.functions[kernel.function].params().iter().zip(&kernel.args)
            {
                this.values[kernel.function][param] = match arg.kind {
                    ArgKind::Pointer(space) => Origins::of(space),
                    ArgKind::Struct { .. } => Origins::of(Spaces::PRIVATE),
                    ArgKind::Image(_) => Origins::of(Spaces::CONSTANT),
                    ArgKind::Value(_) | ArgKind::Sampler => Origins::FORGED,
                };
            }
        }
        while std::mem::take(&mut this.changed) {
            module.functions.keys().rev().for_each(|id| this.sweep(module, id));
        }
        this
    }

    /// The spaces that a deref or pointer may be in. Empty for one that is always null.
    pub fn may_be_in(&self, func: FuncId, value: Value) -> Spaces {
        self.values[func][value].may_be_in()
    }

    /// The spaces that one of a function's results may be in.
    pub fn result_may_be_in(&self, func: FuncId, index: usize) -> Spaces {
        self.results[func][index].may_be_in()
    }

    /// Whether a value is a pointer to something, rather than a pair of numbers.
    pub fn is_pointer(&self, func: FuncId, value: Value) -> bool {
        !self.values[func][value].spaces.is_empty()
    }

    /// The positions of a function's results that are pointers.
    pub fn pointer_results(&self, func: FuncId) -> Vec<usize> {
        (0..self.results[func].len())
            .filter(|&at| !self.results[func][at].spaces.is_empty())
            .collect()
    }

    fn origins(&self, id: FuncId, func: &Function, value: Value) -> Origins {
        match func.as_const(value) {
            Some(1..) => Origins::FORGED,
            _ => self.values[id][value],
        }
    }

    fn grow(changed: &mut bool, known: &mut Origins, more: Origins) {
        *changed |= *known != known.union(more);
        *known = known.union(more);
    }

    fn sweep(&mut self, module: &Module, id: FuncId) {
        let func = &module.functions[id];
        let pass = |this: &mut Self, args: &[Value], to: FuncId, phis: &[Value]| {
            for (&arg, &phi) in
                args.iter().zip(phis).filter(|(arg, _)| func.ty(**arg) == Type::POINTER)
            {
                let more = this.origins(id, func, arg);
                Self::grow(&mut this.changed, &mut this.values[to][phi], more);
            }
        };
        for block in func.blocks.values() {
            for &inst in &block.insts {
                if let Op::Call(callee) = func.op(inst) {
                    pass(self, func.args(inst), callee, module.functions[callee].params());
                } else if matches!(func.ty(inst), Type::POINTER | Type::DEREF) {
                    let more = self.origins_of_result(module, id, inst);
                    Self::grow(&mut self.changed, &mut self.values[id][inst], more);
                }
            }
            for edge in block.terminator.edges() {
                pass(self, &edge.args, id, &func.blocks[edge.target].phis);
            }
            if let Terminator::Return(results) = &block.terminator {
                for (index, &result) in results.iter().enumerate() {
                    let more = self.origins(id, func, result);
                    Self::grow(&mut self.changed, &mut self.results[id][index], more);
                }
            }
        }
    }

    fn origins_of_result(&self, module: &Module, id: FuncId, inst: Value) -> Origins {
        let func = &module.functions[id];
        let operand = |index: usize| self.origins(id, func, func.args(inst)[index]);
        match func.op(inst) {
            Op::DerefVar(_) | Op::Builtin(Builtin::ToPrivate) => Origins::of(Spaces::PRIVATE),
            Op::Builtin(Builtin::ToLocal) => Origins::of(Spaces::LOCAL),
            Op::Builtin(Builtin::ToGlobal) => Origins::of(Spaces::GLOBAL),
            Op::DerefGlobal(global) => Origins::of(module.globals[global].space),
            Op::ArgPointer(space, _) => Origins::of(space),
            Op::UnpackPointer(spaces) if spaces.single().is_some() => Origins::of(spaces),
            // The tag decides, whatever the module promises.
            Op::UnpackPointer(spaces) => Origins::of(spaces | Spaces::GENERIC),
            Op::DerefPtrAsArray(_)
            | Op::DerefArray(_)
            | Op::DerefStruct(_)
            | Op::DerefBounded
            | Op::AddressFromDeref => operand(0),
            // Otherwise the address of one pointer could be paired with the space of the other.
            Op::Alu(AluOp::Select) if is_splat(func, func.args(inst)[0]) => {
                operand(1).union(operand(2))
            }
            Op::CallResult(index) => match func.op(func.args(inst)[0]) {
                Op::Call(callee) => self.results[callee][index as usize],
                _ => Origins::FORGED,
            },
            _ => Origins::FORGED,
        }
    }
}

fn is_splat(func: &Function, pair: Value) -> bool {
    func.as_const(pair).is_some() || origin(func, (pair, 0)) == origin(func, (pair, 1))
}
