//! Where a value is live, found by following it back from its uses to its definition.
//!
//! That costs as much as its live range is long, and needs no sets. The estimates that go by
//! position instead share [`Loops::entered_after`](trefoil_nir::analysis::Loops::entered_after).

use trefoil_nir::analysis::Cfg;
use trefoil_nir::{Block, SecondaryMap};

pub struct Liveness<'c> {
    cfg: &'c Cfg,
    /// The number of the last search that entered each block.
    entered: SecondaryMap<Block, usize>,
    searches: usize,
}

impl<'c> Liveness<'c> {
    pub fn new(cfg: &'c Cfg) -> Self {
        Self { cfg, entered: SecondaryMap::new(), searches: 0 }
    }

    /// The blocks at whose start a value is live, if `users` use it and it comes from the blocks
    /// for which `is_home` holds.
    pub fn live_in(&mut self, users: Vec<Block>, is_home: impl Fn(Block) -> bool) -> Vec<Block> {
        self.searches += 1;
        let (mut pending, mut live) = (users, Vec::new());
        while let Some(block) = pending.pop() {
            if self.entered[block] != self.searches && !is_home(block) {
                self.entered[block] = self.searches;
                live.push(block);
                pending.extend(self.cfg.predecessors(block));
            }
        }
        live
    }
}
