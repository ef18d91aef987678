//! Removes the blocks that control only passes through.

use std::mem;

use rustc_hash::FxHashMap;
use trefoil_nir::analysis::defining_blocks;
use trefoil_nir::{Block, Builder, Edge, Function, SecondaryMap, Terminator, Value};

use crate::convergence::observes_other_lanes;

/// Sends edges past empty blocks, and joins blocks that always run one after the other.
pub fn clean_cfg(func: &mut Function) -> bool {
    let mut changed = func.sort_blocks();
    changed |= thread_edges(func);
    changed |= merge_chains(func);
    changed
}

fn thread_edges(func: &mut Function) -> bool {
    // Passing a loop's header would merge loops, or give one a second entry.
    let mut needed: SecondaryMap<Block, bool> = SecondaryMap::new();
    let homes = defining_blocks(func);
    let keeps_meeting_points = observes_other_lanes(func);
    for (block, data) in &func.blocks {
        needed[block] |= keeps_meeting_points && data.terminator.selector().is_some();
        let headers = data.terminator.successors().filter(|&target| target <= block);
        let elsewhere = func.uses_in(block).map(|used| homes[used]).filter(|&home| home != block);
        headers.chain(elsewhere).for_each(|other| needed[other] = true);
    }

    let mut changed = false;
    // Going backwards finds each target already threaded.
    let blocks = func.blocks.keys().rev();
    let b = Builder::new(func);
    for block in blocks {
        b.edit_terminator(block, |terminator| {
            for edge in terminator.edges_mut().iter_mut().filter(|edge| !needed[edge.target]) {
                if let Some(onward) = edge_beyond(&b.func(), edge) {
                    *edge = onward;
                    changed = true;
                }
            }
        });
    }
    func.sort_blocks();
    changed
}

/// Where `edge` ends up, if its target does nothing and is sure to leave one way.
fn edge_beyond(func: &Function, edge: &Edge) -> Option<Edge> {
    let via = Some(&func.blocks[edge.target]).filter(|via| via.insts.is_empty())?;
    let passed = |value: Value| {
        via.phis.iter().position(|&phi| phi == value).map_or(value, |at| edge.args[at])
    };
    let taken = match via.terminator.selector() {
        Some(selector) => via.terminator.edge_taken(func.as_const(passed(selector))?),
        None => 0,
    };
    let onward = via.terminator.edges().get(taken)?;
    Some(Edge { target: onward.target, args: onward.args.iter().map(|&arg| passed(arg)).collect() })
}

fn merge_chains(func: &mut Function) -> bool {
    let mut entries: SecondaryMap<Block, u32> = SecondaryMap::new();
    func.edges().for_each(|edge| entries[edge.target] += 1);
    let mut replaced: FxHashMap<Value, Value> = FxHashMap::default();
    for block in func.blocks.keys() {
        while let Terminator::Jump(edge) = &func.blocks[block].terminator
            && entries[edge.target] == 1
        {
            let Edge { target, args } = edge.clone();
            let next = mem::take(&mut func.blocks[target]);
            replaced.extend(next.phis.into_iter().zip(args));
            let merged = &mut func.blocks[block];
            merged.insts.extend(next.insts);
            (merged.terminator, merged.loc) = (next.terminator, next.loc);
        }
    }
    func.replace_uses(|value| {
        std::iter::successors(Some(value), |old| replaced.get(old).copied()).last().unwrap_or(value)
    });
    func.sort_blocks()
}
