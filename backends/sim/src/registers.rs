//! Register allocation, by a linear scan over the blocks in the order in which they run.
//!
//! A value keeps its register from the first place that touches it to the last, and through any
//! loop that touches it from outside. That also covers the lanes that wait while others run.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;
use trefoil_nir::analysis::{ControlFlow, Scalar, defining_blocks, origin};
use trefoil_nir::{Block, Function, SecondaryMap, Value};

use crate::program::Register;

/// The registers of every scalar but the constants. New ones are numbered from `count` on.
pub fn allocate(func: &Function, count: &mut usize) -> FxHashMap<Scalar, Register> {
    let mut intervals: Vec<_> =
        live_intervals(func).into_iter().map(|(scalar, span)| (span, scalar)).collect();
    intervals.sort_unstable();
    let mut busy: BinaryHeap<Reverse<(usize, Register)>> = BinaryHeap::new();
    let mut free = Vec::new();
    let assign = |([first, last], scalar): ([usize; 2], Scalar)| {
        while let Some(&Reverse((_, register))) =
            busy.peek().filter(|earliest| earliest.0.0 < first)
        {
            busy.pop();
            free.push(register);
        }
        let register = free.pop().unwrap_or_else(|| std::mem::replace(count, *count + 1));
        busy.push(Reverse((last, register)));
        (scalar, register)
    };
    intervals.into_iter().map(assign).collect()
}

/// The first and last position at which each scalar needs its register.
fn live_intervals(func: &Function) -> FxHashMap<Scalar, [usize; 2]> {
    let (loops, homes) = (ControlFlow::new(func).loops, defining_blocks(func));
    let mut spans: SecondaryMap<Block, [usize; 2]> = SecondaryMap::new();
    let mut next = 0;
    for (block, data) in &func.blocks {
        spans[block] = [next, next + data.insts.len() + 1];
        next = spans[block][1] + 1;
    }

    let mut loop_spans = SecondaryMap::new();
    for (id, data) in loops.iter() {
        let end = data.blocks.iter().map(|&block| spans[block][1]).max();
        loop_spans[id] = [spans[data.header][0], end.unwrap_or(0)];
    }

    let mut intervals: FxHashMap<Scalar, [usize; 2]> = FxHashMap::default();
    let mut touch = |value: Value, block: Block, position: usize| {
        for component in 0..func.ty(value).components() {
            let scalar @ (value, _) = origin(func, (value, component));
            if func.as_const(value).is_some() {
                continue;
            }
            let entered = loops.entered_after(homes[value], block);
            let [first, last] = entered.map_or([position; 2], |id| loop_spans[id]);
            let interval = intervals.entry(scalar).or_insert([first, last]);
            *interval = [interval[0].min(first), interval[1].max(last)];
        }
    };
    for (block, data) in &func.blocks {
        let [start, end] = spans[block];
        data.phis.iter().for_each(|&phi| touch(phi, block, start));
        for (position, &inst) in (start + 1..).zip(&data.insts) {
            func.args(inst).iter().chain([&inst]).for_each(|&value| touch(value, block, position));
        }
        let set = data.terminator.successors().flat_map(|target| &func.blocks[target].phis);
        data.terminator.values().chain(set.copied()).for_each(|value| touch(value, block, end));
    }
    intervals
}
