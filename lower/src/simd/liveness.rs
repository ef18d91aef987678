//! Which values are live at the start of some blocks.

use std::collections::BTreeMap;

use trefoil_nir::analysis::{Cfg, defining_blocks};
use trefoil_nir::{Block, Function, Value};

use crate::liveness::Liveness;

/// For each of `blocks`, the values from other blocks that are used in or after it, in order.
pub fn live_in(func: &Function, blocks: &[Block]) -> BTreeMap<Block, Vec<Value>> {
    let (cfg, homes) = (Cfg::new(func), defining_blocks(func));
    let mut users: BTreeMap<Value, Vec<Block>> = BTreeMap::new();
    for block in func.blocks.keys() {
        let foreign = func
            .uses_in(block)
            .filter(|&used| homes[used] != block && func.as_const(used).is_none());
        foreign.for_each(|used| users.entry(used).or_default().push(block));
    }

    let mut live: BTreeMap<_, _> = blocks.iter().map(|&block| (block, Vec::new())).collect();
    let mut liveness = Liveness::new(&cfg);
    for (value, users) in users {
        for block in liveness.live_in(users, |block| block == homes[value]) {
            if let Some(values) = live.get_mut(&block) {
                values.push(value);
            }
        }
    }
    live
}
