//! Replaces calls with copies of their callees, within a budget.
//!
//! Callees are judged first, so each is in its final shape when it is copied. A function with one
//! call is the exception: its own calls wait until it has been copied, or a chain of such functions
//! would copy its last link once for each of the others.

use std::mem;

use rustc_hash::FxHashMap;
use trefoil_nir::analysis::reverse_postorder;
use trefoil_nir::{
    Block, Builder, Edge, FuncId, Function, Inlining, Kernel, Module, Op, SecondaryMap, Terminator,
    Value, Values,
};

use super::Facts;
use crate::call_chains::mark_copy;
use crate::clone::BlockCopy;
use crate::link::keep_reachable_functions;
use crate::{Checks, Error, Options};

/// A function of at most this many instructions is inlined however often it is called.
const SMALL: usize = 100;
/// The most instructions that the copies of a larger one may add to the program.
const GROWTH: usize = 4000;
/// The most instructions that one function may come to.
const LARGEST: usize = 1 << 21;
/// The most calls that may be under way at once, since both engines keep them on the host's stack.
const DEEPEST: usize = 128;

/// Always inlines a function that reaches a work-group barrier, since the engines only wait in a
/// kernel's own function, and one whose calls nest too deeply. Inlines others when optimising.
pub fn inline(module: &mut Module, options: &Options) -> Result<bool, Error> {
    let goal = if options.optimize { Goal::Speed } else { Goal::Least };
    let chains = match (options.keeps_calls, options.checks.contains(Checks::RACE)) {
        (false, _) => Chains::Dropped,
        (true, false) => Chains::Kept,
        (true, true) => Chains::Wanted,
    };
    Inliner::run(module, goal, chains)
}

/// Leaves only the functions of kernels, with no calls.
pub fn inline_all(module: &mut Module) -> Result<(), Error> {
    // A module that has chains of calls was asked to keep them.
    let chains =
        if module.inlined.iter().next().is_some() { Chains::Kept } else { Chains::Dropped };
    Inliner::run(module, Goal::NoCalls, chains).map(drop)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Goal {
    /// Only what the engines need.
    Least,
    Speed,
    NoCalls,
}

/// Whether a copy's locations name the call that it replaced.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Chains {
    Dropped,
    Kept,
    /// Reason enough to inline: the race check remembers an access by its location alone.
    Wanted,
}

/// How much reason there is to inline a function.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Verdict {
    #[default]
    Keep,
    IfThereIsRoom,
    Always,
}

/// What a function comes to once its calls have been inlined.
#[derive(Clone, Copy, Default)]
struct Shape {
    /// Its instructions and blocks.
    size: usize,
    /// How deeply the calls that stay can nest.
    depth: usize,
    has_barrier: bool,
}

struct Inliner<'m> {
    module: &'m mut Module,
    goal: Goal,
    chains: Chains,
    calls: SecondaryMap<FuncId, usize>,
    is_kernel: SecondaryMap<FuncId, bool>,
    shapes: SecondaryMap<FuncId, Shape>,
    verdicts: SecondaryMap<FuncId, Verdict>,
    /// The functions whose calls wait until they have been copied.
    is_put_off: SecondaryMap<FuncId, bool>,
    changed: bool,
}

impl<'m> Inliner<'m> {
    fn run(module: &'m mut Module, goal: Goal, chains: Chains) -> Result<bool, Error> {
        keep_reachable_functions(module)?;
        let (mut calls, mut is_kernel) = (SecondaryMap::new(), SecondaryMap::new());
        for callee in module.functions.values().flat_map(Function::callees) {
            calls[callee] += 1;
        }
        for id in module.kernels.iter().flat_map(Kernel::functions) {
            is_kernel[id] = true;
        }
        let (shapes, verdicts, is_put_off) = Default::default();
        let mut inliner = Self {
            module,
            goal,
            chains,
            calls,
            is_kernel,
            shapes,
            verdicts,
            is_put_off,
            changed: false,
        };
        for id in inliner.module.functions.keys() {
            inliner.visit(id)?;
        }
        keep_reachable_functions(inliner.module)?;
        Ok(inliner.changed)
    }

    fn visit(&mut self, id: FuncId) -> Result<(), Error> {
        if self.added_size(id, Verdict::Always) > LARGEST {
            return Err(self.too_large(id));
        }
        let has_room = self.added_size(id, Verdict::IfThereIsRoom) <= LARGEST;
        let least = if has_room { Verdict::IfThereIsRoom } else { Verdict::Always };
        self.judge(id, Some(least));
        let is_copied_once =
            self.calls[id] == 1 && !self.is_kernel[id] && self.verdicts[id] != Verdict::Keep;
        if is_copied_once && has_room {
            self.is_put_off[id] = true;
            return Ok(());
        }

        if !has_room {
            // Some will stay functions after all.
            for callee in self.module.functions[id].callees().collect::<Vec<_>>() {
                if mem::take(&mut self.is_put_off[callee]) {
                    self.inline_calls(callee, Verdict::IfThereIsRoom);
                }
            }
        }
        self.inline_calls(id, least);
        if self.goal == Goal::Speed && self.calls[id] > 1 {
            super::optimize(&mut self.module.functions[id], &Facts::new(&self.module.globals));
        }
        self.judge(id, None);
        Ok(())
    }

    /// What a function gains from the callees whose verdict is at least `least`.
    fn added_size(&self, id: FuncId, least: Verdict) -> usize {
        let copied = self.module.functions[id].callees().filter(|&it| self.verdicts[it] >= least);
        copied.map(|callee| self.shapes[callee].size).sum()
    }

    fn too_large(&self, id: FuncId) -> Error {
        let func = &self.module.functions[id];
        let name = func.name.to_string();
        if self.goal == Goal::NoCalls {
            Error::TooLargeToPartition(name)
        } else if func.callees().any(|callee| self.shapes[callee].has_barrier) {
            Error::TooLarge(name)
        } else {
            Error::TooDeep(name)
        }
    }

    /// `to_inline` is the least verdict of the callees that have yet to be copied in, if any have.
    fn judge(&mut self, id: FuncId, to_inline: Option<Verdict>) {
        let func = &self.module.functions[id];
        let inst_count = func.inst_count();
        let mut shape = Shape {
            size: inst_count + func.blocks.len(),
            depth: 0,
            has_barrier: func.insts().any(|inst| func.op(inst).is_group_barrier()),
        };
        for callee in func.callees() {
            let inner = self.shapes[callee];
            if to_inline.is_some_and(|least| self.verdicts[callee] >= least) {
                shape.size += inner.size;
                shape.depth = shape.depth.max(inner.depth);
                shape.has_barrier |= inner.has_barrier;
            } else {
                shape.depth = shape.depth.max(inner.depth + 1);
            }
        }

        let pays = inst_count <= SMALL || inst_count * self.calls[id].saturating_sub(1) <= GROWTH;
        let is_faster = self.goal == Goal::Speed && func.inlining == Inlining::Auto;
        let is_needed = self.goal == Goal::NoCalls || shape.has_barrier || shape.depth >= DEEPEST;
        self.shapes[id] = shape;
        self.verdicts[id] = if is_needed {
            Verdict::Always
        } else if pays && (is_faster || self.chains == Chains::Wanted) {
            Verdict::IfThereIsRoom
        } else {
            Verdict::Keep
        };
    }

    /// Copies in the callees whose verdict is at least `least`.
    fn inline_calls(&mut self, id: FuncId, least: Verdict) {
        let mut func = mem::replace(&mut self.module.functions[id], Function::new("", &[], &[]));
        func.sort_blocks();
        let mut results: FxHashMap<Value, Values> = FxHashMap::default();
        let mut replaced: SecondaryMap<Value, Option<Value>> = SecondaryMap::new();
        // The last is next, and a call is met before its results.
        let mut pending: Vec<_> = func.blocks.keys().rev().collect();
        let b = &Builder::new(&mut func);
        while let Some(block) = pending.pop() {
            let insts = b.edit(|func| mem::take(&mut func.blocks[block].insts));
            b.edit_terminator(block, |_| {
                for inst in insts {
                    match b.op(inst) {
                        Op::Call(callee) if self.verdicts[callee] >= least => {
                            let copy = copy_body(b, &self.module.functions[callee], inst);
                            if self.chains != Chains::Dropped {
                                let table = (&mut self.module.inlined, self.module.files.len());
                                b.edit(|func| mark_copy(func, &copy.blocks, func.loc(inst), table));
                            }
                            results.insert(inst, copy.results);
                            if self.is_put_off[callee] {
                                pending.extend(copy.blocks.iter().rev());
                            }
                        }
                        Op::CallResult(index) if let Some(all) = results.get(&b.arg(inst, 0)) => {
                            replaced[inst] = Some(all[index as usize]);
                        }
                        _ => b.append(inst),
                    }
                }
            });
        }
        func.replace_uses(|value| replaced[value].unwrap_or(value));
        self.changed |= !results.is_empty();
        self.module.functions[id] = func;
    }
}

struct CopiedBody {
    /// Each after those that dominate it.
    blocks: Vec<Block>,
    results: Values,
}

/// Builds `callee` in the place of `call`, and goes on after it.
fn copy_body(b: &Builder<'_>, callee: &Function, call: Value) -> CopiedBody {
    let originals = reverse_postorder(callee);
    let copy = b.edit(|func| BlockCopy::import(func, callee, &originals));
    let blocks: Vec<_> = originals.iter().map(|&block| copy.block(block)).collect();
    b.set_loc(b.func().loc(call));
    b.jump(copy.block(Block::ENTRY), &b.args(call));
    let after = b.add_block();
    b.edit(|func| {
        for &block in &blocks {
            let terminator = &mut func.blocks[block].terminator;
            if let Terminator::Return(results) = terminator {
                *terminator = Terminator::Jump(Edge::new(after, results));
            }
        }
    });
    b.switch_to(after);
    CopiedBody { blocks, results: callee.results.iter().map(|&ty| b.add_phi(after, ty)).collect() }
}
