//! What a function spends its time on, and whether it runs faster one work-item at a time.
//!
//! Vectors lose where most of the work is accesses that go lane by lane anyway, above all in loops
//! in which lanes idle. Costs are rough cycles for one work-item.

use rustc_hash::FxHashMap;
use trefoil_nir::analysis::{ControlFlow, Loop};
use trefoil_nir::{Block, Class, Function, Op, SecondaryMap, Value};

use super::{Bundles, Certainty, Demand, Stepped, Strides};

/// How many rounds a loop is taken to make.
const ROUNDS: f64 = 8.0;
/// Scalar code has risks that are not counted, such as branches that are hard to predict.
const MARGIN: f64 = 1.3;

/// Whether the scalar work of finding and checking places, which a wider step shares among more
/// lanes, rivals the arithmetic. Only loops count, if there are any.
pub fn is_bound_by_accesses(code: &Stepped<'_>) -> bool {
    const OPERATIONS_PER_ACCESS: usize = 12;
    let (func, loops) = (code.func, ControlFlow::new(code.func).loops);
    let is_hot = |block| loops.iter().next().is_none() || loops.innermost(block).is_some();
    let hot = || {
        func.blocks
            .iter()
            .filter(|&(block, _)| is_hot(block))
            .flat_map(|(_, data)| &data.insts)
            .copied()
    };
    let accesses = || hot().filter_map(|inst| func.memory_access(inst));
    // Transposing takes registers of its own.
    accesses().all(|at| !at.ty.is_vector() || !code.is_varying(at.offset))
        && OPERATIONS_PER_ACCESS * accesses().count()
            >= hot().filter(|&inst| code.is_varying(inst)).count()
}

/// Counts the accesses that are neither to one place nor to neighbours, and so go lane by lane.
#[derive(Default)]
pub struct IrregularAccesses {
    /// With a bundle as one, and with those that are only often dense.
    pub all: usize,
    pub of_scalars_outside_loops: usize,
}

impl IrregularAccesses {
    pub fn of(code: &Stepped<'_>) -> Self {
        let (func, strides) = (code.func, Strides::new(code));
        let (loops, bundles) = (ControlFlow::new(func).loops, Bundles::new(code, &strides));
        let mut counts = Self::default();
        for (block, data) in &func.blocks {
            for &inst in &data.insts {
                let Some(at) = func.memory_access(inst) else { continue };
                let dense_step = 4 * u64::from(at.ty.bytes());
                let stride = strides.of(code, at.offset);
                let dense = stride.filter(|stride| stride.step.unsigned_abs() <= dense_step);
                let bundle = bundles.of(inst);
                if dense.is_none_or(|stride| stride.certainty == Certainty::Often) {
                    counts.all += usize::from(bundle.is_none_or(|members| members[0] == inst));
                }
                if dense.is_none() && !at.ty.is_vector() && bundle.is_none() {
                    counts.of_scalars_outside_loops +=
                        usize::from(loops.innermost(block).is_none());
                }
            }
        }
        counts
    }
}

pub fn is_faster_unvectorized(code: &Stepped<'_>, lanes: u32) -> bool {
    let (func, strides) = (code.func, Strides::new(code));
    let (flow, bundles, demand) =
        (ControlFlow::new(func), Bundles::new(code, &strides), Demand::new(code, &strides));
    let (width, lanes) = (f64::from(code.plan.width), f64::from(lanes));
    let in_vectors = |inst: Value| match func.memory_access(inst) {
        Some(at) if code.is_varying(at.offset) || code.is_varying(at.base) => {
            let vectors = f64::from(at.ty.bytes().div_ceil(4));
            match strides.of(code, at.offset) {
                _ if matches!(func.op(inst), Op::Atomic(..)) => 1.5,
                Some(stride) if stride.step.unsigned_abs() <= 8 => vectors / lanes,
                // These move 16 bytes at a time, and then transpose.
                _ if at.ty.is_vector() || bundles.of(inst).is_some() => 0.6 * vectors,
                Some(_) => 0.7,
                None => 1.8,
            }
        }
        _ if demand.is_deferred(inst) || !code.is_varying(inst) => 0.3 / width,
        _ => 0.4 * f64::from(func.ty(inst).bits().div_ceil(32)) / lanes,
    };

    let mut cycles: SecondaryMap<Block, [f64; 2]> = SecondaryMap::new();
    for (block, data) in &func.blocks {
        // A block that is not in a loop stands for all such, and a header for its loop.
        let home = flow.loops.innermost(block).map_or(Block::ENTRY, |id| flow.loops[id].header);
        let working = || {
            data.insts
                .iter()
                .copied()
                .filter(|&inst| !matches!(func.op(inst), Op::Vec | Op::Extract(_)))
        };
        cycles[home][0] += working().map(in_vectors).sum::<f64>();
        cycles[home][1] += 0.5 + scalar_cycles(func, working(), lanes);
    }
    let [mut vector, mut scalar] = cycles[Block::ENTRY];
    for (id, data) in flow.loops.iter() {
        let rounds = ROUNDS.powi(flow.loops.around(data.header).count() as i32);
        vector += rounds
            * cycles[data.header][0]
            * if has_varying_exit(code, &flow, id) { 2.0 } else { 1.0 };
        scalar += rounds * cycles[data.header][1].max(carried_latency(func, &flow, id));
    }
    vector > MARGIN * scalar
}

fn has_varying_exit(code: &Stepped<'_>, flow: &ControlFlow, id: Loop) -> bool {
    flow.loops[id].blocks.iter().map(|&block| &code.func.blocks[block].terminator).any(
        |terminator| {
            terminator.selector().is_some_and(|selector| code.is_varying(selector))
                && terminator.successors().any(|target| !flow.loops.contains(id, target))
        },
    )
}

/// The parts of what was one vector operation in the source become one again.
fn scalar_cycles(func: &Function, insts: impl Iterator<Item = Value>, lanes: f64) -> f64 {
    let insts: Vec<_> = insts.collect();
    let runs = insts.chunk_by(|&a, &b| (func.op(a), func.loc(a)) == (func.op(b), func.loc(b)));
    let cost = |run: &[Value]| match func.memory_access(run[0]) {
        Some(at) => run.len() as f64 * (0.5 + 0.4 * f64::from(at.ty.bytes().div_ceil(32))),
        None if run.len() >= 4 => 0.4 * (run.len() as f64 / lanes).ceil(),
        None => 0.3 * run.len() as f64,
    };
    runs.map(cost).sum()
}

/// The longest chain from the loop's phis back to them. Scalar code has nothing else to do meanwhile.
fn carried_latency(func: &Function, flow: &ControlFlow, id: Loop) -> f64 {
    let header = flow.loops[id].header;
    let chain = |position: usize| {
        let mut ready = FxHashMap::from_iter([(func.blocks[header].phis[position], 0.0_f64)]);
        let mut longest = 0.0_f64;
        for data in flow.loops[id].blocks.iter().map(|&block| &func.blocks[block]) {
            for &inst in &data.insts {
                let latest = func
                    .args(inst)
                    .iter()
                    .filter_map(|arg| ready.get(arg))
                    .copied()
                    .reduce(f64::max);
                ready.extend(latest.map(|latest| (inst, latest + latency(func.op(inst)))));
            }
            for edge in data.terminator.edges() {
                let passed = func.blocks[edge.target].phis.iter().zip(&edge.args);
                for (&phi, time) in passed
                    .filter_map(|(phi, arg)| Some((phi, *ready.get(arg)?)))
                    .collect::<Vec<_>>()
                {
                    if edge.target != header {
                        ready.insert(phi, time);
                    } else if phi == func.blocks[header].phis[position] {
                        longest = longest.max(time);
                    }
                }
            }
        }
        longest
    };
    (0..func.blocks[header].phis.len()).map(chain).fold(0.0, f64::max)
}

/// Whether a function without loops takes so long to wait for its own results that the processor
/// cannot see past them to the next work-item.
pub fn has_long_chain(func: &Function) -> bool {
    const CYCLES: f64 = 48.0;
    let mut ready: SecondaryMap<Value, f64> = SecondaryMap::new();
    func.insts().any(|inst| {
        let latest = func.args(inst).iter().map(|&arg| ready[arg]).fold(0.0, f64::max);
        ready[inst] = latest + latency(func.op(inst));
        ready[inst] > CYCLES
    })
}

fn latency(op: Op) -> f64 {
    match op {
        Op::Load(..) => 5.0,
        Op::Alu(op) if op.result() == Class::Float => 4.0,
        Op::Alu(_) => 1.0,
        _ => 0.0,
    }
}
