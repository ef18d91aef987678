//! Merges two branches in a row on the same condition, such as the ladders of one generic pointer.
//!
//! Each arm then holds its accesses together, where they can be bundled, and LLVM gets fewer blocks.

use rustc_hash::{FxHashMap, FxHashSet};
use trefoil_nir::analysis::{Cfg, Dominators};
use trefoil_nir::{Block, Function, Terminator};

use crate::clone::BlockCopy;
use crate::convergence::observes_other_lanes;
use crate::form::{move_to_registers, registers_to_ssa};

/// The most instructions between the branches, since both arms get a copy.
const MOST_BETWEEN: usize = 16;

/// A block where the arms of `head` meet, only to part in the same way.
struct Join {
    block: Block,
    head: Block,
    /// The predecessors that come from the second arm. The head is one if that arm is empty.
    otherwise: Vec<Block>,
}

pub fn merge_branches(func: &mut Function) -> bool {
    if observes_other_lanes(func) {
        return false;
    }
    let cfg = Cfg::new(func);
    let dominators = Dominators::new(&cfg);
    let joins: Vec<_> =
        cfg.order().iter().filter_map(|&block| find(func, &cfg, &dominators, block)).collect();
    if joins.is_empty() {
        return false;
    }
    let copied: FxHashSet<_> =
        joins.iter().flat_map(|join| func.definitions_in(join.block)).collect();
    move_to_registers(func, |value| copied.contains(&value));

    // The block itself stays in the first arm, and its twin goes in the second.
    let (snapshot, mut twins) = (func.clone(), FxHashMap::default());
    for Join { block, head, otherwise } in joins {
        let twin = BlockCopy::within(func, &snapshot, &[block]).block(block);
        for (side, copy) in [block, twin].into_iter().enumerate() {
            let terminator = &mut func.blocks[copy].terminator;
            *terminator = Terminator::Jump(terminator.edges()[side].clone());
        }
        for source in otherwise {
            let twin_of_source = twins.get(&source).copied();
            let own = Some(source).filter(|&source| source != head || twin_of_source.is_none());
            for source in own.into_iter().chain(twin_of_source) {
                for edge in func.blocks[source].terminator.edges_to_mut(block) {
                    edge.target = twin;
                }
            }
        }
        twins.insert(block, twin);
    }
    registers_to_ssa(func);
    true
}

fn find(func: &Function, cfg: &Cfg, dominators: &Dominators, block: Block) -> Option<Join> {
    let (head, data) = (dominators.parent(block)?, &func.blocks[block]);
    let (Terminator::Branch(first, arms), Terminator::Branch(second, _)) =
        (&func.blocks[head].terminator, &data.terminator)
    else {
        return None;
    };
    let is_cheap =
        data.insts.len() <= MOST_BETWEEN && data.insts.iter().all(|&inst| func.op(inst).is_pure());
    if first != second || !is_cheap || arms[0].target == arms[1].target {
        return None;
    }
    let comes_from = |source: Block, arm: Block| match source == head {
        true => arm == block,
        false => {
            arm != block && cfg.predecessors(arm) == [head] && dominators.dominates(arm, source)
        }
    };
    let (then, otherwise): (Vec<_>, Vec<_>) =
        cfg.predecessors(block).iter().partition(|&&source| comes_from(source, arms[0].target));
    let is_join = !then.is_empty()
        && !otherwise.is_empty()
        && otherwise.iter().all(|&source| comes_from(source, arms[1].target));
    is_join.then_some(Join { block, head, otherwise })
}
