//! Lanes meet where the source's structure says, and no earlier (`SPV_KHR_maximal_reconvergence`).
//!
//! The engines finish a natural loop before they run anything after it, and a block that ends in
//! `break` or `return` is after it. That is cheap, and nobody can tell unless the block works
//! across lanes or other lanes wait for it. Such a block is made part of the loop, by leading its
//! way out through the latch:
//!
//! ```text
//! head: branch got, won, head          head:  branch got, won, latch(again)
//! won:  unlock; jump after       =>    won:   unlock; jump latch(leave)
//!                                      latch(way): switch way [leave: after, again: head]
//! ```
//!
//! The invariant: in a function that [`observes_other_lanes`], no pass may send an edge past a block
//! that branches, or copy such a block into its predecessors. Either could undo the above, or part
//! lanes that the source has meet.

use rustc_hash::{FxHashMap, FxHashSet};
use trefoil_nir::analysis::{ControlFlow, Loop, defining_blocks};
use trefoil_nir::{
    Block, Edge, FuncId, Function, Module, Op, Rewrite, Scope, SecondaryMap, Terminator, rewrite,
};

use crate::form::{add_dispatcher, localize_derefs, move_to_registers, registers_to_ssa};

/// Whether the function's results may depend on which lanes run together, or in what order.
pub fn observes_other_lanes(func: &Function) -> bool {
    func.insts().any(|inst| is_observer(func.op(inst), &|_| true))
}

fn is_observer(op: Op, callee_observes: &dyn Fn(FuncId) -> bool) -> bool {
    match op {
        Op::Call(callee) => callee_observes(callee),
        Op::SubGroup(_) | Op::Barrier(Scope::SubGroup, _) => true,
        Op::Atomic(..) | Op::AtomicDeref(..) => true,
        _ => op.access().is_some_and(|access| access.is_volatile()),
    }
}

/// Applies the rule to every loop, and removes the frontends' marks.
pub fn keep_exits_in_loops(module: &mut Module) -> bool {
    // A callee that has not been looked at is part of a cycle, which `link` refuses.
    let mut observers = SecondaryMap::with_default(true);
    let order = module.call_order(module.functions.keys());
    let mut changed = false;
    for id in order.unwrap_or_else(|_| module.functions.keys().collect()) {
        let func = &mut module.functions[id];
        func.sort_blocks();
        let marks = take_marks(func);
        let observes = |op| is_observer(op, &|callee| observers[callee]);
        let is_observing = func.insts().any(|inst| observes(func.op(inst)));
        changed |= !marks.is_empty();
        changed |= is_observing && lead_exits_through_latches(func, &marks, &observes);
        observers[id] = is_observing;
    }
    changed
}

/// For the header of a loop, the blocks that the source has inside it.
type Marks = FxHashMap<Block, Vec<Block>>;

fn take_marks(func: &mut Function) -> Marks {
    let mut marks = Marks::default();
    if !func.insts().any(|inst| matches!(func.op(inst), Op::LoopHeader | Op::InLoop)) {
        return marks;
    }
    let homes = defining_blocks(func);
    for inst in func.insts().filter(|&inst| func.op(inst) == Op::InLoop) {
        marks.entry(homes[func.args(inst)[0]]).or_default().push(homes[inst]);
    }
    rewrite(func, |b, inst| match b.op(inst) {
        Op::LoopHeader => Rewrite::Replace(b.constant(b.ty(inst), 0)),
        Op::InLoop => Rewrite::Remove,
        _ => Rewrite::Keep,
    });
    marks
}

fn lead_exits_through_latches(
    func: &mut Function,
    marks: &Marks,
    observes: &dyn Fn(Op) -> bool,
) -> bool {
    let mut flow = ControlFlow::new(func);
    let headers: Vec<_> = flow.loops.iter().map(|(_, data)| data.header).collect();
    let mut changed = false;
    // The blocks of the rounds that have changed since `flow` was made. It still holds for others.
    let mut outdated = FxHashSet::default();
    for header in headers {
        let round_in = |flow: &ControlFlow| {
            Some(Round::of(func, flow, flow.loops.headed_by(header)?, marks, observes))
        };
        let mut round = round_in(&flow);
        if round.as_ref().is_some_and(|round| !round.blocks.is_disjoint(&outdated)) {
            flow = ControlFlow::new(func);
            outdated.clear();
            round = round_in(&flow);
        }
        let Some(round) = round else { continue };
        let leaving = round.leaving_blocks(func, &flow);
        if leaving.is_empty() {
            continue;
        }
        if !changed {
            // The latch will be a new way to each exit, which no definition dominates.
            localize_derefs(func);
            move_to_registers(func, |_| true);
            changed = true;
        }
        outdated.extend(&round.blocks);
        round.redirect(func, leaving);
    }
    if changed {
        registers_to_ssa(func);
    }
    changed
}

/// The blocks that must run in each round of one loop.
struct Round {
    header: Block,
    latches: Vec<Block>,
    blocks: FxHashSet<Block>,
    /// Those of them for which it can be seen whether they do.
    noticeable: Vec<Block>,
}

impl Round {
    fn of(
        func: &Function,
        flow: &ControlFlow,
        id: Loop,
        marks: &Marks,
        observes: &dyn Fn(Op) -> bool,
    ) -> Self {
        let (header, natural) = (flow.loops[id].header, &flow.loops[id].blocks);
        let has_observer =
            |block: Block| func.blocks[block].insts.iter().any(|&inst| observes(func.op(inst)));
        let mut noticeable: Vec<_> =
            natural.iter().copied().filter(|&block| has_observer(block)).collect();
        // Lanes that spin may be waiting for a plain store, too.
        let may_spin = !noticeable.is_empty();
        let marked = marks.get(&header).into_iter().flatten().copied();
        let mut pending: Vec<_> = marked.filter(|&block| may_spin || has_observer(block)).collect();
        noticeable.extend(&pending);

        let mut blocks: FxHashSet<_> = natural.iter().copied().collect();
        while let Some(block) = pending.pop() {
            if blocks.insert(block) {
                pending.extend(flow.cfg.predecessors(block));
            }
        }
        let sources = flow.cfg.predecessors(header).iter().copied();
        let latches = sources.filter(|&source| flow.loops.contains(id, source)).collect();
        Self { header, latches, blocks, noticeable }
    }

    /// The blocks by which lanes can leave after a noticeable one.
    ///
    /// That includes blocks of the natural loop, whose other edges may yet be folded away. Only one
    /// that every round passes is sure to stay in the loop.
    fn leaving_blocks(&self, func: &Function, flow: &ControlFlow) -> Vec<Block> {
        let mut seen = FxHashSet::default();
        let mut pending = self.noticeable.clone();
        let mut leaving = Vec::new();
        while let Some(block) = pending.pop() {
            if !seen.insert(block) {
                continue;
            }
            let terminator = &func.blocks[block].terminator;
            let is_inside = |next: &Block| self.blocks.contains(next);
            pending.extend(
                terminator.successors().filter(|next| *next != self.header && is_inside(next)),
            );
            let leaves = terminator.edges().is_empty()
                || !terminator.successors().all(|next| is_inside(&next));
            let is_in_every_round =
                self.latches.iter().all(|&latch| flow.dominators.dominates(block, latch));
            if leaves && !is_in_every_round {
                leaving.push(block);
            }
        }
        leaving.sort_unstable();
        leaving
    }

    fn redirect(self, func: &mut Function, leaving: Vec<Block>) {
        let mut targets = Vec::new();
        for &block in &leaving {
            if func.blocks[block].terminator.edges().is_empty() {
                move_return_to_own_block(func, block);
            }
            let successors = func.blocks[block].terminator.successors();
            targets.extend(successors.filter(|next| !self.blocks.contains(next)));
        }
        targets.sort_unstable();
        targets.dedup();
        targets.push(self.header);
        let mut sources = [leaving, self.latches].concat();
        sources.sort_unstable();
        sources.dedup();
        add_dispatcher(func, &sources, &targets);
    }
}

fn move_return_to_own_block(func: &mut Function, block: Block) {
    let end = func.add_block();
    let mut terminator = std::mem::take(&mut func.blocks[block].terminator);
    let results = terminator.operands().to_vec();
    for result in terminator.values_mut() {
        *result = func.add_phi(end, func.ty(*result));
    }
    func.blocks[end].terminator = terminator;
    func.blocks[end].loc = func.blocks[block].loc;
    func.blocks[block].terminator = Terminator::Jump(Edge::new(end, &results));
}
