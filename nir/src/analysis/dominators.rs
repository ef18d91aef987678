//! The dominator tree, by the iteration of Cooper, Harvey and Kennedy (2001).

use cranelift_entity::SecondaryMap;

use super::Cfg;
use crate::Block;

/// Which blocks lie on every path from the entry to which others.
#[derive(Clone, Debug)]
pub struct Dominators {
    parent: SecondaryMap<Block, Option<Block>>,
    /// A block's number in a preorder walk of the tree, and the size of its subtree.
    subtree: SecondaryMap<Block, (u32, u32)>,
}

impl Dominators {
    /// Analyses a graph.
    pub fn new(cfg: &Cfg) -> Self {
        let mut tree = Self { parent: SecondaryMap::new(), subtree: SecondaryMap::new() };
        let others = &cfg.order()[1..];
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in others {
                let placed = |from: &Block| *from == Block::ENTRY || tree.parent[*from].is_some();
                // Later predecessors lie deeper, so starting with them climbs each path once.
                let sources = cfg.predecessors(block).iter().rev().copied().filter(placed);
                let parent = sources.reduce(|a, b| tree.common_ancestor(cfg, a, b));
                changed |= std::mem::replace(&mut tree.parent[block], parent) != parent;
            }
        }

        let parent = |block: Block| tree.parent[block].unwrap_or(Block::ENTRY);
        let mut size = SecondaryMap::with_default(1);
        others.iter().rev().for_each(|&block| size[parent(block)] += size[block]);
        let mut next_number = SecondaryMap::with_default(1);
        tree.subtree[Block::ENTRY] = (0, size[Block::ENTRY]);
        for &block in others {
            let number = next_number[parent(block)];
            next_number[parent(block)] += size[block];
            next_number[block] = number + 1;
            tree.subtree[block] = (number, size[block]);
        }
        tree
    }

    /// The nearest block that dominates both `a` and `b`.
    pub fn common_ancestor(&self, cfg: &Cfg, mut a: Block, mut b: Block) -> Block {
        while a != b {
            let later = if cfg.position(a) > cfg.position(b) { &mut a } else { &mut b };
            *later = self.parent[*later].unwrap_or(Block::ENTRY);
        }
        a
    }

    /// The immediate dominator. The entry has none.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.parent[block]
    }

    /// Whether every path to the reachable block `b` passes `a`. A block dominates itself.
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        let (first, size) = self.subtree[a];
        (first..first + size).contains(&self.subtree[b].0)
    }

    /// The reachable blocks in an order where each is followed at once by those it dominates.
    pub fn preorder(&self, cfg: &Cfg) -> Vec<Block> {
        let mut order = cfg.order().to_vec();
        cfg.order().iter().for_each(|&block| order[self.subtree[block].0 as usize] = block);
        order
    }
}
