//! Gives a cycle with several entries a single one, a [dispatcher](super::dispatcher).
//!
//! The cycles are those of Steensgaard (1993): the strongly connected components of the graph, and
//! then those of each component without its entries. All are found before any is changed.

use rustc_hash::FxHashSet;
use trefoil_nir::analysis::Cfg;
use trefoil_nir::{Block, Function};

use super::dispatcher::add_narrow_dispatcher;
use super::registers::{localize_derefs, move_to_registers, registers_to_ssa};

/// Copies no code.
pub fn make_reducible(func: &mut Function) -> bool {
    func.sort_blocks();
    let cfg = Cfg::new(func);
    let tangles = tangled_entries(func, &cfg);
    if tangles.is_empty() {
        return false;
    }
    // A dispatcher is a new way to each entry, which no definition dominates.
    localize_derefs(func);
    move_to_registers(func, |_| true);
    for entries in tangles {
        let mut sources: Vec<_> =
            entries.iter().flat_map(|&entry| cfg.predecessors(entry)).copied().collect();
        sources.sort_unstable();
        sources.dedup();
        add_narrow_dispatcher(func, &sources, &entries);
    }
    registers_to_ssa(func);
    true
}

/// The entries of each cycle that has more than one.
fn tangled_entries(func: &Function, cfg: &Cfg) -> Vec<Vec<Block>> {
    let mut tangles = Vec::new();
    let mut regions = vec![cfg.order().to_vec()];
    while let Some(region) = regions.pop() {
        for cycle in cycles(func, cfg, &region) {
            let members: FxHashSet<_> = cycle.iter().copied().collect();
            let is_entered =
                |block: &Block| cfg.predecessors(*block).iter().any(|it| !members.contains(it));
            let (mut entries, others): (Vec<_>, _) = cycle.into_iter().partition(is_entered);
            regions.push(others);
            if entries.len() > 1 {
                entries.sort_unstable();
                tangles.push(entries);
            }
        }
    }
    tangles
}

/// The strongly connected components of `region` that have several blocks, by Kosaraju's method.
fn cycles(func: &Function, cfg: &Cfg, region: &[Block]) -> Vec<Vec<Block>> {
    let mut unplaced: FxHashSet<_> = region.iter().copied().collect();
    let mut cycles = Vec::new();
    for root in postorder(func, region).into_iter().rev() {
        let (mut component, mut pending) = (Vec::new(), vec![root]);
        while let Some(block) = pending.pop() {
            if unplaced.remove(&block) {
                component.push(block);
                pending.extend(cfg.predecessors(block));
            }
        }
        if component.len() > 1 {
            cycles.push(component);
        }
    }
    cycles
}

/// The order in which depth-first searches that stay in `region` finish its blocks.
fn postorder(func: &Function, region: &[Block]) -> Vec<Block> {
    let successors = |block: Block| func.blocks[block].terminator.successors();
    let mut unseen: FxHashSet<_> = region.iter().copied().collect();
    let (mut order, mut path) = (Vec::new(), Vec::new());
    for &root in region {
        if unseen.remove(&root) {
            path.push((root, successors(root)));
        }
        while let Some((block, rest)) = path.last_mut() {
            match rest.next() {
                Some(next) if unseen.remove(&next) => path.push((next, successors(next))),
                Some(_) => {}
                None => {
                    order.push(*block);
                    path.pop();
                }
            }
        }
    }
    order
}
