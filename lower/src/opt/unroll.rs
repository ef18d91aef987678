//! Unrolls short loops whose number of rounds is known.

use rustc_hash::FxHashMap;
use trefoil_nir::analysis::{ControlFlow, Loop};
use trefoil_nir::{Block, Edge, Function, Op, SecondaryMap, Value};

use super::fold::evaluate;
use crate::clone::BlockCopy;
use crate::form::close_loops;

const MOST_ROUNDS: usize = 64;
/// The most work that an unrolled loop may come to, in scalar operations.
const BUDGET: usize = 400;
/// The same for a loop of arithmetic alone, which is quick to compile.
const ARITHMETIC_BUDGET: usize = 600;
/// The same, where unrolling may let an array become values.
const ARRAY_BUDGET: usize = 3000;
/// An access is a few operations, and its check.
const ACCESS_COST: usize = 8;
/// How many operations deep an index or a test is followed.
const DEPTH: u32 = 5;

/// Copies the body once for each round, and leaves the simplifier to fold the tests.
pub fn unroll_loops(func: &mut Function) -> bool {
    if choose_loops(func, &ControlFlow::new(func)).is_empty() {
        return false;
    }
    close_loops(func);
    let flow = ControlFlow::new(func);
    let snapshot = func.clone();
    let chosen = choose_loops(func, &flow);
    for &(id, rounds) in &chosen {
        let (header, blocks) = (flow.loops[id].header, &flow.loops[id].blocks);
        let sources = flow.cfg.predecessors(header).iter().copied();
        let (latches, mut entries): (Vec<_>, _) =
            sources.partition(|&from| flow.loops.contains(id, from));
        let mut entered = header;
        for _ in 0..rounds {
            let copy = BlockCopy::within(func, &snapshot, blocks);
            redirect(func, &entries, entered, copy.block(header));
            entered = copy.block(header);
            entries = latches.iter().map(|&latch| copy.block(latch)).collect();
        }
        // The last round always leaves, so this edge only keeps the graph whole until it folds.
        redirect(func, &entries, entered, header);
    }
    func.sort_blocks();
    !chosen.is_empty()
}

fn redirect(func: &mut Function, sources: &[Block], old: Block, new: Block) {
    for &source in sources {
        for edge in func.blocks[source].terminator.edges_to_mut(old) {
            edge.target = new;
        }
    }
}

/// Loops that neither hold nor directly follow one another, with how often each header runs.
fn choose_loops(func: &Function, flow: &ControlFlow) -> Vec<(Loop, usize)> {
    let mut taken: SecondaryMap<Block, bool> = SecondaryMap::new();
    let mut chosen = Vec::new();
    for (id, data) in flow.loops.iter() {
        let neighbours = || data.blocks.iter().chain(flow.cfg.predecessors(data.header));
        if neighbours().any(|&block| taken[block]) {
            continue;
        }
        let insts = || data.blocks.iter().flat_map(|&block| &func.blocks[block].insts).copied();
        let Some(cost) = insts().map(|inst| cost(func, inst)).sum::<Option<usize>>() else {
            continue;
        };
        let inner_tests = data
            .blocks
            .iter()
            .filter(|&&block| block != data.header && flow.loops.headed_by(block).is_some());
        let mut inner_tests =
            inner_tests.filter_map(|&block| func.blocks[block].terminator.selector());
        let budget = if insts().any(|inst| indexes_variable(func, inst))
            && inner_tests.all(|test| may_become_constant(func, test, DEPTH))
        {
            ARRAY_BUDGET
        } else if insts().all(|inst| func.op(inst).is_pure()) {
            ARITHMETIC_BUDGET
        } else {
            BUDGET
        };
        let most = (budget / cost.max(1)).clamp(1, MOST_ROUNDS) + 1;
        if let Some(rounds) = count_rounds(func, flow, id, most) {
            let exits =
                data.blocks.iter().flat_map(|&block| func.blocks[block].terminator.successors());
            exits.chain([data.header]).for_each(|block| taken[block] = true);
            chosen.push((id, rounds));
        }
    }
    chosen
}

/// A loop with a barrier is left alone: each copy would be another region to compile.
fn cost(func: &Function, inst: Value) -> Option<usize> {
    match func.op(inst) {
        Op::Barrier(..) => None,
        Op::Alu(_) | Op::Convert(_) => Some(func.ty(inst).components()),
        op if op.is_pure() => Some(0),
        _ => Some(ACCESS_COST),
    }
}

fn indexes_variable(func: &Function, inst: Value) -> bool {
    let is_step = |deref: &Value| matches!(func.op(*deref), Op::DerefArray(_) | Op::DerefStruct(_));
    let chain =
        std::iter::successors(Some(inst), |deref| is_step(deref).then(|| func.args(*deref)[0]));
    matches!(func.op(inst), Op::DerefArray(_))
        && func.as_const(func.args(inst)[1]).is_none()
        && may_become_constant(func, func.args(inst)[1], DEPTH)
        && chain.last().is_some_and(|root| matches!(func.op(root), Op::DerefVar(_)))
}

/// Whether a value is made only of constants and phis, as far back as `depth` operations.
fn may_become_constant(func: &Function, value: Value, depth: u32) -> bool {
    match func.op(value) {
        Op::Const => true,
        Op::Phi => !func.params().contains(&value),
        Op::Alu(_) | Op::Convert(_) => {
            depth == 0
                || func.args(value).iter().all(|&arg| may_become_constant(func, arg, depth - 1))
        }
        _ => false,
    }
}

/// Runs the loop on what is constant, until a test that every round makes leaves it.
fn count_rounds(func: &Function, flow: &ControlFlow, id: Loop, most: usize) -> Option<usize> {
    let ControlFlow { cfg, dominators, loops } = flow;
    let header = loops[id].header;
    let &[entry, latch] = cfg.predecessors(header) else { return None };
    let edge_from = |source: Block| {
        let mut edges =
            func.blocks[source].terminator.edges().iter().filter(|edge| edge.target == header);
        edges.next().filter(|_| edges.next().is_none())
    };
    let (mut edge, back): (&Edge, _) = (edge_from(entry)?, edge_from(latch)?);
    let every_round: Vec<_> =
        loops[id].blocks.iter().filter(|&&block| dominators.dominates(block, latch)).collect();

    let mut known: FxHashMap<Value, u64> = FxHashMap::default();
    let look_up =
        |known: &FxHashMap<_, _>, value| func.as_const(value).or(known.get(&value).copied());
    for round in 1..=most {
        let passed = func.blocks[header].phis.iter().zip(&edge.args);
        known = passed.filter_map(|(&phi, &arg)| Some((phi, look_up(&known, arg)?))).collect();
        if known.is_empty() {
            return None;
        }
        for data in every_round.iter().map(|&&block| &func.blocks[block]) {
            for &inst in &data.insts {
                let result = evaluate(func, inst, |arg| look_up(&known, arg));
                known.extend(result.map(|bits| (inst, bits)));
            }
            let selector = data.terminator.selector().and_then(|value| look_up(&known, value));
            let taken =
                selector.map(|bits| &data.terminator.edges()[data.terminator.edge_taken(bits)]);
            if taken.is_some_and(|edge| !loops.contains(id, edge.target)) {
                return Some(round);
            }
        }
        edge = back;
    }
    None
}
