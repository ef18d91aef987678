//! Uses intermediate buffers again once nothing will read them, by a linear scan over the passes.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use trefoil_nir::analysis::{Loop, Loops, Scalar};
use trefoil_nir::{Block, Function, Intermediate, SecondaryMap};

use super::graph::Graph;
use super::node::{Work, components};
use super::schedule::Schedule;

pub struct Buffers {
    /// The buffer that stands for each of the schedule's.
    assigned: Vec<u32>,
    /// How many the kernel's own work has, and how many it had in the schedule.
    pub count: u32,
    pub count_without_reuse: u32,
    /// How many there are, with those of the checks.
    pub total: u32,
}

impl Buffers {
    pub fn place(&self, home: Intermediate) -> Intermediate {
        let start = self.assigned[home.buffer() as usize] * Intermediate::BUFFER_WORDS;
        Intermediate { word: start + home.word % Intermediate::BUFFER_WORDS, ..home }
    }
}

/// Pass `n` reads at time `2 * n`, and writes at the next.
#[derive(Clone, Copy)]
struct Life {
    start: usize,
    end: usize,
    /// The first block that writes it.
    origin: Block,
}

pub fn allocate(func: &Function, graph: &Graph, schedule: &Schedule, loops: &Loops) -> Buffers {
    let lives = lives(func, graph, schedule, loops);
    let mut order: Vec<_> = (0..lives.len()).filter_map(|at| Some((at, lives[at]?))).collect();
    order.sort_by_key(|(_, life)| life.start);
    let assigned = vec![0; lives.len()];
    let mut buffers = Buffers { assigned, count: 0, count_without_reuse: 0, total: 0 };
    // The kernel's own, and those of the checks: each with the time from which it is free.
    let mut pools: [BinaryHeap<Reverse<(usize, u32)>>; 2] = Default::default();
    for (index, life) in order {
        let is_own = !schedule.buffers[index];
        let pool = &mut pools[usize::from(is_own)];
        let free = pool.peek().is_some_and(|earliest| earliest.0.0 <= life.start);
        let buffer = if free && let Some(Reverse((_, buffer))) = pool.pop() {
            buffer
        } else {
            buffers.count += u32::from(is_own);
            buffers.total += 1;
            buffers.total - 1
        };
        pool.push(Reverse((life.end + 1, buffer)));
        buffers.assigned[index] = buffer;
        buffers.count_without_reuse += u32::from(is_own);
    }
    buffers
}

/// A buffer lives from its first write to its last access, and through any loop that reads it and
/// does not hold that write.
fn lives(func: &Function, graph: &Graph, schedule: &Schedule, loops: &Loops) -> Vec<Option<Life>> {
    let passes = &schedule.passes;
    let end_of_run = |run: usize| 2 * passes.partition_point(|pass| pass.run <= run);
    let mut loop_ends: SecondaryMap<Loop, usize> = SecondaryMap::new();
    for (index, run) in graph.runs.iter().enumerate() {
        loops.around(run.first).for_each(|id| loop_ends[id] = end_of_run(index));
    }

    let mut lives: Vec<Option<Life>> = vec![None; schedule.buffers.len()];
    let buffer = |scalar: Scalar| schedule.scalars[scalar].home.map(|home| home.buffer() as usize);
    let of_copy = |copy: &(Scalar, Intermediate)| copy.1.buffer() as usize;
    for (number, pass) in passes.iter().enumerate() {
        let (time, origin) = (2 * number + 1, graph.runs[pass.run].first);
        let phis = pass.nodes.iter().filter_map(|&id| match graph.nodes[id].work {
            Work::Assign { phi, .. } => Some(components(func, phi)),
            _ => None,
        });
        let homes = phis.flatten().chain(pass.saves.iter().copied()).filter_map(buffer);
        for written in homes.chain(pass.gathers.iter().map(of_copy)) {
            lives[written].get_or_insert(Life { start: time, end: time, origin }).end = time;
        }
    }

    let of_passes = passes.iter().enumerate().flat_map(|(number, pass)| {
        let operands = pass.nodes.iter().flat_map(|&id| &graph.nodes[id].operands);
        // A home outlives the copying, as the operands of the pass that reads the copies show.
        let homes = operands.filter_map(|operand| buffer(operand.scalar));
        homes.chain(pass.gathered.iter().map(of_copy)).map(move |read| (read, pass.run, 2 * number))
    });
    let of_sequencer = (graph.runs.iter().enumerate())
        .filter_map(|(index, run)| Some((buffer(run.selector?.scalar)?, index, end_of_run(index))));
    for (read, run, time) in of_passes.chain(of_sequencer) {
        if let Some(life) = &mut lives[read] {
            let entered = loops.entered_after(life.origin, graph.runs[run].first);
            life.end = life.end.max(entered.map_or(time, |id| loop_ends[id]));
        }
    }
    lives
}
