//! Predecessors and reverse postorder.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::{Block, Function};

/// The reachable blocks, each before its successors apart from along back edges.
pub fn reverse_postorder(func: &Function) -> Vec<Block> {
    reverse_postorder_from(func, Block::ENTRY)
}

/// The same for the blocks that can be reached from `start`.
pub fn reverse_postorder_from(func: &Function, start: Block) -> Vec<Block> {
    let mut order = Vec::new();
    let mut seen: SecondaryMap<Block, bool> = SecondaryMap::new();
    let successors = |block: Block| func.blocks[block].terminator.successors();
    let mut path = vec![(start, successors(start))];
    seen[start] = true;
    while let Some((block, rest)) = path.last_mut() {
        // The last successor is visited first, so that the result follows the source.
        if let Some(next) = rest.rfind(|&next| !seen[next]) {
            seen[next] = true;
            path.push((next, successors(next)));
        } else {
            order.push(*block);
            path.pop();
        }
    }
    order.reverse();
    order
}

/// The reachable part of a function's graph.
#[derive(Clone, Debug)]
pub struct Cfg {
    order: Vec<Block>,
    position: SecondaryMap<Block, u32>,
    predecessors: SecondaryMap<Block, SmallVec<[Block; 4]>>,
}

impl Cfg {
    /// Analyses `func`.
    pub fn new(func: &Function) -> Self {
        let order = reverse_postorder(func);
        let mut position = SecondaryMap::with_default(u32::MAX);
        let mut predecessors: SecondaryMap<Block, SmallVec<_>> = SecondaryMap::new();
        for (index, &block) in (0..).zip(&order) {
            position[block] = index;
            for next in func.blocks[block].terminator.successors() {
                if predecessors[next].last() != Some(&block) {
                    predecessors[next].push(block);
                }
            }
        }
        Self { order, position, predecessors }
    }

    /// See [`reverse_postorder`].
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// Where a block stands in [`Self::order`].
    pub fn position(&self, block: Block) -> u32 {
        self.position[block]
    }

    /// The blocks with an edge to `block`, each once, in reverse postorder.
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.predecessors[block]
    }
}
