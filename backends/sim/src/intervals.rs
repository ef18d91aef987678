//! From where to where each value needs its register, with the blocks in the order in which they run.
//!
//! That is from the first place that touches it to the last, and through any loop that touches it
//! from outside. So it also covers the lanes that wait while others run.

use rustc_hash::FxHashMap;
use trefoil_nir::analysis::{ControlFlow, Divergence, Scalar, defining_blocks, origin};
use trefoil_nir::{Block, Function, Op, SecondaryMap, Value};

use crate::displacements::Displacements;

/// An instruction reads at its position and writes at the next.
const POSITIONS: usize = 2;

#[derive(Clone, Copy)]
pub struct Interval {
    pub span: [usize; 2],
    /// Its uses, each weighed by how deep in loops it is.
    weight: f32,
}

impl Interval {
    /// What spilling it costs for each position that it frees.
    pub fn density(self) -> f32 {
        self.weight / (self.span[1] - self.span[0] + 1) as f32
    }
}

pub fn live_intervals(
    func: &Function,
    divergence: &Divergence,
    displacements: &Displacements,
) -> FxHashMap<Scalar, Interval> {
    let (loops, homes) = (ControlFlow::new(func).loops, defining_blocks(func));
    let mut spans: SecondaryMap<Block, [usize; 2]> = SecondaryMap::new();
    let (mut next, mut weights) = (0, SecondaryMap::new());
    for (block, data) in &func.blocks {
        weights[block] = 8_f32.powi(loops.around(block).take(8).count() as i32);
        spans[block] = [next, next + POSITIONS * (data.insts.len() + 1)];
        next = spans[block][1] + POSITIONS;
    }

    let mut loop_spans = SecondaryMap::new();
    for (id, data) in loops.iter() {
        let end = data.blocks.iter().map(|&block| spans[block][1] + 1).max();
        loop_spans[id] = [spans[data.header][0], end.unwrap_or(0)];
    }

    let mut intervals: FxHashMap<Scalar, Interval> = FxHashMap::default();
    let mut touch = |value: Value, block: Block, position: usize| {
        for component in 0..func.ty(value).components() {
            let scalar @ (value, _) = origin(func, (value, component));
            if func.as_const(value).is_some() {
                continue;
            }
            let entered = loops.entered_after(homes[value], block);
            let [first, last] = entered.map_or([position; 2], |id| loop_spans[id]);
            let Interval { span, weight } =
                intervals.entry(scalar).or_insert(Interval { span: [first, last], weight: 0.0 });
            *span = [span[0].min(first), span[1].max(last)];
            *weight += weights[block];
        }
    };
    for (block, data) in &func.blocks {
        let [start, end] = spans[block];
        data.phis.iter().for_each(|&phi| touch(phi, block, start));
        for (position, &inst) in (start + POSITIONS..).step_by(POSITIONS).zip(&data.insts) {
            if displacements.is_folded(inst) {
                continue;
            }
            func.args(inst)
                .iter()
                .for_each(|&arg| touch(displacements.split(arg).0, block, position));
            touch(inst, block, position + usize::from(reads_before_it_writes(func, inst)));
        }
        data.terminator.values().for_each(|value| touch(value, block, end));
        let later = data
            .terminator
            .successors()
            .filter(|&target| !runs_next(func, divergence, block, target));
        later
            .flat_map(|target| &func.blocks[target].phis)
            .for_each(|&phi| touch(phi, block, end + 1));
    }
    intervals
}

/// Whether its result may have the register of an operand that is not needed again.
fn reads_before_it_writes(func: &Function, inst: Value) -> bool {
    func.ty(inst).components() == 1
        && matches!(func.op(inst), Op::Alu(_) | Op::Convert(_) | Op::Load(..))
}

/// Whether nothing runs between the edge and its target, so that its phis need no register before.
fn runs_next(func: &Function, divergence: &Divergence, block: Block, target: Block) -> bool {
    let selector = func.blocks[block].terminator.selector();
    selector.is_none_or(|selector| !divergence.is_varying(selector))
        && divergence.waiting(block).first().is_none_or(|&waiting| target <= waiting)
}
