//! How much is live at once.

use rustc_hash::{FxHashMap, FxHashSet};
use trefoil_nir::analysis::{Cfg, Scalar, defining_blocks};
use trefoil_nir::{Block, SecondaryMap};

use super::counted::{Counted, Operand};
use crate::liveness::Liveness;

/// The largest sum of `weight` over the scalars that the kernel's own work still needs, between any
/// two instructions.
pub fn peak_live(counted: &Counted<'_>, weight: impl Fn(Scalar) -> u32) -> u32 {
    let func = counted.func;
    let needed = |operand: Operand| {
        Some(operand.scalar).filter(|&scalar| operand.is_counted && weight(scalar) > 0)
    };
    let mut live_out = live_out(counted, needed);
    let mut peak = 0;
    for (block, data) in &func.blocks {
        let leaving = counted.operands_of_leaving(block).filter_map(needed);
        let mut live: FxHashSet<_> = live_out[block].drain(..).chain(leaving).collect();
        let mut sum: u32 = live.iter().map(|&scalar| weight(scalar)).sum();
        peak = peak.max(sum);
        for &inst in data.insts.iter().rev() {
            for result in (0..func.ty(inst).components()).map(|component| (inst, component)) {
                if live.remove(&result) {
                    sum -= weight(result);
                }
            }
            for operand in counted.operands(inst).filter_map(needed) {
                if live.insert(operand) {
                    sum += weight(operand);
                }
            }
            peak = peak.max(sum);
        }
    }
    peak
}

/// The scalars that are live at the end of each block. A list may have repeats.
fn live_out(
    counted: &Counted<'_>,
    needed: impl Fn(Operand) -> Option<Scalar>,
) -> SecondaryMap<Block, Vec<Scalar>> {
    let func = counted.func;
    let (cfg, homes) = (Cfg::new(func), defining_blocks(func));
    let mut users: FxHashMap<Scalar, Vec<Block>> = FxHashMap::default();
    for (block, data) in &func.blocks {
        let operands = data.insts.iter().flat_map(|&inst| counted.operands(inst));
        let used = operands.chain(counted.operands_of_leaving(block)).filter_map(&needed);
        used.filter(|scalar| homes[scalar.0] != block)
            .for_each(|scalar| users.entry(scalar).or_default().push(block));
    }
    let mut live: SecondaryMap<Block, Vec<Scalar>> = SecondaryMap::new();
    let mut liveness = Liveness::new(&cfg);
    for (scalar, users) in users {
        for block in liveness.live_in(users, |block| block == homes[scalar.0]) {
            for &source in cfg.predecessors(block) {
                live[source].push(scalar);
            }
        }
    }
    live
}
