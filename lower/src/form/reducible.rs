//! Gives a cycle with several entries a single one, which remembers where each edge was going.

use std::collections::BTreeSet;

use trefoil_nir::analysis::{Cfg, Dominators};
use trefoil_nir::{Block, Builder, Edge, Function, Terminator, Type, Values};

use super::registers::{localize_derefs, move_to_registers, registers_to_ssa};

/// Copies no code.
pub fn make_reducible(func: &mut Function) -> bool {
    if tangled_entries(func).is_none() {
        return false;
    }
    localize_derefs(func);
    move_to_registers(func, |_| true);
    while let Some(entries) = tangled_entries(func) {
        add_dispatcher(func, &func.blocks.keys().collect::<Vec<_>>(), &entries);
    }
    registers_to_ssa(func);
    true
}

/// The entries of some cycle that has more than one.
fn tangled_entries(func: &Function) -> Option<Vec<Block>> {
    let cfg = Cfg::new(func);
    let dominators = Dominators::new(&cfg);
    let entry = *cfg.order().iter().find(|&&block| {
        let mut sources = cfg.predecessors(block).iter();
        sources.any(|&from| {
            cfg.position(from) >= cfg.position(block) && !dominators.dominates(block, from)
        })
    })?;
    // The cycle lies below the entry's dominator, which keeps any loop around it out of the search.
    let top = dominators.parent(entry)?;
    let reach = |neighbours: &dyn Fn(Block) -> Vec<Block>| {
        let (mut reached, mut pending) = (BTreeSet::new(), vec![entry]);
        while let Some(block) = pending.pop() {
            if block != top && dominators.dominates(top, block) && reached.insert(block) {
                pending.extend(neighbours(block));
            }
        }
        reached
    };
    let forwards = reach(&|block| func.blocks[block].terminator.successors().collect());
    let cycle = &forwards & &reach(&|block| cfg.predecessors(block).to_vec());
    let is_entered =
        |block: &Block| cfg.predecessors(*block).iter().any(|from| !cycle.contains(from));
    Some(cycle.iter().copied().filter(is_entered).collect())
}

/// Leads the edges from `sources` to any of `entries` through one new block. That takes the number
/// of an entry, and then arguments for the phis of all of them.
pub fn add_dispatcher(func: &mut Function, sources: &[Block], entries: &[Block]) {
    let phi_types: Vec<_> =
        entries.iter().map(|&entry| func.types_of(&func.blocks[entry].phis)).collect();
    let b = &Builder::new(func);
    let dispatcher = b.add_block();
    for &block in sources {
        let mut terminator = b.func().blocks[block].terminator.clone();
        for edge in terminator.edges_mut() {
            let Some(chosen) = entries.iter().position(|&entry| entry == edge.target) else {
                continue;
            };
            let mut args = Values::from_elem(b.constant(Type::B32, chosen as u64), 1);
            for (index, types) in phi_types.iter().enumerate() {
                if index == chosen {
                    args.extend_from_slice(&edge.args);
                } else {
                    args.extend(types.iter().map(|&ty| b.constant(ty, 0)));
                }
            }
            *edge = Edge::new(dispatcher, &args);
        }
        b.edit(|func| func.blocks[block].terminator = terminator);
    }
    b.switch_to(dispatcher);
    let selector = b.add_phi(dispatcher, Type::B32);
    let onward = |(&target, types): (&Block, &Vec<Type>)| Edge {
        target,
        args: types.iter().map(|&ty| b.add_phi(dispatcher, ty)).collect(),
    };
    let edges = entries.iter().zip(&phi_types).map(onward).collect();
    b.terminate(Terminator::Switch {
        selector,
        cases: (0..entries.len() as u64 - 1).collect(),
        edges,
    });
}
