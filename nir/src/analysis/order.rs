//! The order in which both engines consider blocks.

use cranelift_entity::SecondaryMap;

use super::ControlFlow;
use crate::Block;

/// The blocks of a reducible graph in a topological order where each loop is contiguous, and so is
/// each subtree of the dominator tree once loops count as single nodes.
///
/// Lanes that part at a branch meet again because the earliest block with waiting lanes runs next.
pub fn execution_order(flow: &ControlFlow) -> Vec<Block> {
    let ControlFlow { cfg, dominators, loops } = flow;
    let mut inside: SecondaryMap<Block, Vec<Block>> = SecondaryMap::new();
    let mut after_loop: SecondaryMap<Block, Vec<Block>> = SecondaryMap::new();
    for &block in cfg.order() {
        let Some(parent) = dominators.parent(block) else { continue };
        match loops.around(parent).take_while(|&id| !loops.contains(id, block)).last() {
            Some(left) => after_loop[loops[left].header].push(block),
            None => inside[parent].push(block),
        }
    }
    let mut order = Vec::with_capacity(cfg.order().len());
    let mut stack = vec![Block::ENTRY];
    while let Some(block) = stack.pop() {
        order.push(block);
        stack.extend(inside[block].iter().chain(&after_loop[block]).rev());
    }
    order
}
