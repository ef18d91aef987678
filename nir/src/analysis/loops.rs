//! The forest of natural loops.

use std::ops::Index;

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};

use super::{Cfg, Dominators};
use crate::Block;

/// A natural loop. A loop's number is lower than those of the loops around it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

/// What is known of one loop.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LoopData {
    /// The only block that is entered from outside.
    pub header: Block,
    /// The loop directly around this one.
    pub parent: Option<Loop>,
    /// Its blocks and those of the loops inside it, in reverse postorder.
    pub blocks: Vec<Block>,
}

/// The loops of a function. A cycle with several entries is not one.
#[derive(Clone, Debug)]
pub struct Loops {
    loops: PrimaryMap<Loop, LoopData>,
    innermost: SecondaryMap<Block, Option<Loop>>,
}

impl Loops {
    /// Analyses a graph.
    pub fn new(cfg: &Cfg, dominators: &Dominators) -> Self {
        let mut forest = Self { loops: PrimaryMap::new(), innermost: SecondaryMap::new() };
        for &header in cfg.order().iter().rev() {
            let sources = cfg.predecessors(header).iter().copied();
            let mut inside: Vec<_> =
                sources.filter(|&source| dominators.dominates(header, source)).collect();
            if inside.is_empty() {
                continue;
            }
            let this = forest.loops.push(LoopData { header, parent: None, blocks: Vec::new() });
            forest.innermost[header] = Some(this);
            while let Some(block) = inside.pop() {
                match forest.around(block).last() {
                    None => {
                        forest.innermost[block] = Some(this);
                        inside.extend(cfg.predecessors(block));
                    }
                    Some(inner) if inner != this => {
                        forest.loops[inner].parent = Some(this);
                        inside.extend(cfg.predecessors(forest.loops[inner].header));
                    }
                    Some(_) => {}
                }
            }
        }
        for &block in cfg.order() {
            let mut around = forest.innermost[block];
            while let Some(id) = around {
                forest.loops[id].blocks.push(block);
                around = forest.loops[id].parent;
            }
        }
        forest
    }

    /// Every loop, inner ones first.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (Loop, &LoopData)> {
        self.loops.iter()
    }

    /// The smallest loop that holds `block`.
    pub fn innermost(&self, block: Block) -> Option<Loop> {
        self.innermost[block]
    }

    /// The loops that hold `block`, from the inside out.
    pub fn around(&self, block: Block) -> impl Iterator<Item = Loop> + '_ {
        std::iter::successors(self.innermost[block], |&id| self.loops[id].parent)
    }

    /// Whether `block` is in the loop.
    pub fn contains(&self, id: Loop, block: Block) -> bool {
        self.around(block).find(|&around| around >= id) == Some(id)
    }

    /// The outermost loop that holds `user` but not `home`. Each of its rounds needs a value that
    /// `home` defines and `user` uses, so in a linear scan the value is live through all of it.
    pub fn entered_after(&self, home: Block, user: Block) -> Option<Loop> {
        self.around(user).take_while(|&id| !self.contains(id, home)).last()
    }

    /// The loop that starts at `block`.
    pub fn headed_by(&self, block: Block) -> Option<Loop> {
        self.innermost[block].filter(|&id| self.loops[id].header == block)
    }
}

impl Index<Loop> for Loops {
    type Output = LoopData;

    fn index(&self, id: Loop) -> &LoopData {
        &self.loops[id]
    }
}
