//! Control flow, by partial linearisation (Moll and Hack, 2018).
//!
//! A uniform branch stays a branch. A divergent one leaves lanes waiting at each of its targets,
//! and the earliest block that may have some runs next, or is skipped if it has none. The divergence
//! analysis has worked out which block that is. Masks and phis live in variables, which LLVM turns
//! back into SSA.

use rustc_hash::FxHashSet;
use smallvec::smallvec;
use trefoil_abi::Site;
use trefoil_nir::{Block, Class, Edge, EntityRef, NumberKind, Op, SecondaryMap, Terminator, Value};

use super::function::Translator;
use super::lanes::FirstLane;
use super::mask::Mask;
use super::parts::Partition;
use crate::Error;
use crate::analysis::{Certainty, blocks_of_small_loops, cuts};
use crate::llvm::{Label, Odds, Val};
use crate::plan::Size;

/// In instructions. LLVM selects and schedules a block in more than linear time.
const LONGEST_BLOCK: usize = 500;

/// The LLVM side of a block.
struct BlockState {
    /// Tests for lanes, and then runs the body or skips it.
    turn: Label,
    body: Label,
    /// The variable for the lanes that wait here, unless all that entered the function do.
    waiting: Option<Val>,
    phis: Vec<PhiState>,
}

/// The variables for the forms in which a phi is needed.
struct PhiState {
    lanes: Option<Val>,
    first_lane: Option<Val>,
    guard: Option<Val>,
}

impl Translator<'_> {
    /// Translates the function at the current position, and goes on after it with its results.
    pub fn run(mut self) -> Result<Vec<Val>, Error> {
        let (ir, func, entry_mask) = (self.ir, self.func, self.mask);
        if func.edges().flat_map(|edge| &edge.args).any(|&arg| func.ty(arg).is_vector()) {
            return Err(Error::NotSpecialized("a phi of vectors".into()));
        }
        let is_float = self.float_phis();
        let states: Vec<_> =
            func.blocks.keys().map(|block| self.block_state(block, &is_float)).collect();
        ir.jump(states[0].turn);
        // A large function is alone in LLVM's, so the parts of that are its own.
        let cuts =
            if self.unit.plan.size == Size::Large { cuts(func) } else { FxHashSet::default() };
        let (mut partition, mut pinned) = (Partition::default(), Vec::new());
        let hot = if self.unit.plan.is_lean { blocks_of_small_loops(func) } else { Vec::new() };
        for (block, data) in &func.blocks {
            let state = &states[block.index()];
            self.is_lean = self.unit.plan.is_lean && hot.binary_search(&block).is_err();
            if cuts.contains(&(block, 0)) || (block == Block::ENTRY && !cuts.is_empty()) {
                ir.at(partition.begin_part(ir), || ir.jump(state.turn));
            }
            partition.adopt(state.turn);
            partition.adopt(state.body);
            self.enter(block, &states, entry_mask);
            for (position, &inst) in data.insts.iter().enumerate() {
                if position > 0 && cuts.contains(&(block, position)) {
                    let start = partition.begin_part(ir);
                    ir.jump(start);
                    ir.go_to(start);
                } else if position > 0 && position % LONGEST_BLOCK == 0 {
                    pinned.push(ir.next_block());
                }
                self.instruction(inst)?;
            }
            if let Terminator::Return(results) = &data.terminator {
                return Ok(self.finish(results, partition, &pinned));
            }
            self.leave(block, &states);
        }
        Err(Error::NotSpecialized("no return".into()))
    }

    fn finish(&mut self, results: &[Value], partition: Partition, pinned: &[Label]) -> Vec<Val> {
        let ir = self.ir;
        let mut results: Vec<_> = results.iter().map(|&result| self.get_int(result)).collect();
        // Variables are how results get out of the last part.
        let mut variables = Vec::new();
        for &result in results.iter().filter(|_| partition.has_parts()) {
            let variable = self.frame.variable(result.ty());
            ir.write(variable, result);
            variables.push(variable);
        }
        partition.finish(ir, || {
            for (result, &variable) in results.iter_mut().zip(&variables) {
                if result.as_const().is_none() {
                    *result = ir.read(variable);
                }
            }
        });
        pinned.iter().for_each(|&label| ir.pin(label));
        results
    }

    /// The phis that are passed a float, and so had better stay in the registers for those.
    fn float_phis(&self) -> SecondaryMap<Value, bool> {
        let func = self.func;
        let mut is_float: SecondaryMap<Value, bool> = SecondaryMap::new();
        for edge in func.edges() {
            for (&phi, &arg) in func.blocks[edge.target].phis.iter().zip(&edge.args) {
                is_float[phi] |= match func.op(arg) {
                    Op::Alu(op) => op.result() == Class::Float,
                    Op::Convert(conversion) => {
                        conversion.to == NumberKind::Float && func.ty(arg).bits() > 16
                    }
                    _ => is_float[arg],
                };
            }
        }
        is_float
    }

    /// Makes a block's variables, all zero: a block may be passed over before any lane came to it.
    fn block_state(&self, block: Block, is_float: &SecondaryMap<Value, bool>) -> BlockState {
        let ir = self.ir;
        let variable = |ty| {
            let variable = self.frame.variable(ty);
            ir.write(variable, ty.zero());
            variable
        };
        let phi_state = |&phi: &Value| {
            let bits = self.func.ty(phi).bits();
            let element = if is_float[phi] { ir.float(bits) } else { ir.int(bits) };
            let stride = self.stride(phi).filter(|_| self.demand.needs_first_lane(phi));
            let is_exact = stride.is_some_and(|stride| stride.certainty == Certainty::Always);
            let ty = if self.code.is_varying(phi) { element.vector(self.width()) } else { element };
            PhiState {
                lanes: (!is_exact).then(|| variable(ty)),
                first_lane: stride.map(|_| variable(ir.int(bits))),
                guard: stride.filter(|_| !is_exact).map(|_| variable(ir.int(1))),
            }
        };
        let phis = if block == Block::ENTRY { &[][..] } else { &self.func.blocks[block].phis };
        let is_convergent = self.code.divergence.is_convergent(block);
        BlockState {
            turn: ir.label(),
            body: ir.label(),
            waiting: (!is_convergent).then(|| variable(self.mask.lanes.ty())),
            phis: phis.iter().map(phi_state).collect(),
        }
    }

    fn enter(&mut self, block: Block, states: &[BlockState], entry_mask: Mask) {
        let (ir, state, divergence) = (self.ir, &states[block.index()], &self.code.divergence);
        // Reading a variable clears it, so that nothing stays live around loops for no reason.
        let take = |variable| {
            let value = ir.read(variable);
            ir.write(variable, value.ty().zero());
            value
        };
        ir.go_to(state.turn);
        match state.waiting.filter(|_| divergence.may_be_empty(block)) {
            Some(waiting) => {
                let skip = states[divergence.waiting(block)[0].index()].turn;
                ir.branch(Mask::of(ir.read(waiting)).any(ir), Odds::Unknown, state.body, skip);
            }
            None => ir.jump(state.body),
        }
        ir.go_to(state.body);
        self.mask = state.waiting.map_or(entry_mask, |waiting| Mask::of(take(waiting)));
        for (&phi, variables) in self.func.blocks[block].phis.iter().zip(&state.phis) {
            self.values[phi] =
                variables.lanes.map(|lanes| smallvec![take(lanes)]).unwrap_or_default();
            let guard = variables.guard.map(take);
            self.first_lanes[phi] =
                variables.first_lane.map(|first| FirstLane { value: take(first), guard });
        }
    }

    fn leave(&mut self, block: Block, states: &[BlockState]) {
        let (ir, terminator) = (self.ir, &self.func.blocks[block].terminator);
        let edges = terminator.edges();
        if self.unit.plan.is_stoppable && edges.iter().any(|edge| edge.target <= block) {
            let site =
                self.unit.register(|tables| &mut tables.sites, Site::of_loop(self.func, block));
            self.frame.go_round(site, self.first_active_item());
        }
        let Some(selector) = terminator.selector().map(|selector| self.get_int(selector)) else {
            return self.send(block, &[(&edges[0], self.mask)], states);
        };
        let cases: &[u64] =
            if let Terminator::Switch { cases, .. } = terminator { cases } else { &[1] };
        if selector.is_vector() {
            let is_case = |&case: &u64| {
                if selector.ty().bits() == 1 && case == 1 {
                    selector
                } else {
                    ir.eq(selector, case)
                }
            };
            let mut conditions: Vec<_> = cases.iter().map(is_case).collect();
            let any_case = conditions.iter().copied().reduce(|a, b| ir.or(a, b));
            conditions.push(any_case.map_or(self.mask.lanes, |any| ir.not(any)));
            let masks = conditions.into_iter().map(|condition| self.mask.and(ir, condition));
            return self.send(block, &edges.iter().zip(masks).collect::<Vec<_>>(), states);
        }
        let labels: Vec<_> = edges.iter().map(|_| ir.label()).collect();
        match terminator {
            Terminator::Branch(..) => ir.branch(selector, Odds::Unknown, labels[0], labels[1]),
            _ => ir.switch(
                selector,
                cases.iter().copied().zip(labels.iter().copied()),
                labels[cases.len()],
            ),
        }
        for (edge, label) in edges.iter().zip(labels) {
            ir.go_to(label);
            self.send(block, &[(edge, self.mask)], states);
        }
    }

    /// Sends some lanes along each edge, and jumps to the block whose turn it then is.
    fn send(&mut self, block: Block, edges: &[(&Edge, Mask)], states: &[BlockState]) {
        let ir = self.ir;
        let mut occupied = FxHashSet::default();
        for &(edge, lanes) in edges {
            let state = &states[edge.target.index()];
            let has_others = !occupied.insert(edge.target)
                || self.code.divergence.waiting(block).binary_search(&edge.target).is_ok();
            if let Some(waiting) = state.waiting {
                ir.write(
                    waiting,
                    if has_others { ir.or(ir.read(waiting), lanes.lanes) } else { lanes.lanes },
                );
            }
            for (variables, &arg) in state.phis.iter().zip(&edge.args) {
                self.pass(arg, variables, has_others.then_some(lanes));
            }
        }
        let targets: Vec<_> = edges.iter().map(|(edge, _)| edge.target).collect();
        let handover = self.code.divergence.handover(block, &targets).expect("there is an edge");
        let next = &states[handover.next.index()];
        ir.jump(if handover.has_lanes { next.body } else { next.turn });
    }

    /// Sets a phi, in all lanes or only in some.
    fn pass(&mut self, arg: Value, phi: &PhiState, only: Option<Mask>) {
        let ir = self.ir;
        if let Some(variable) = phi.lanes {
            let new = self.get(arg);
            ir.write(variable, only.map_or(new, |lanes| lanes.blend(ir, new, ir.read(variable))));
        }
        if let Some(variable) = phi.first_lane {
            let first = self.first_lane(arg);
            ir.write(variable, first.value);
            phi.guard.inspect(|&guard| ir.write(guard, first.guard.unwrap_or(ir.int(1).int(1))));
        }
    }
}
