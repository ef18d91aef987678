//! Reuses the value that an earlier load or store left in a place.

use rustc_hash::FxHashMap;
use trefoil_nir::analysis::{Cfg, Reach};
use trefoil_nir::{Block, Effects, Function, Op, SecondaryMap, Type, Value, Values, rewrite};

use super::Facts;

/// How many places are remembered at once, which keeps the pass linear.
const MOST_KNOWN: usize = 64;

/// The contents of places, each named by its reach, type and address operands.
type Known = FxHashMap<(Reach, Type, Values), Value>;

/// Works on memory intrinsics, along paths with no join. A checked store is not forwarded: it may
/// have been dropped, and the load must then give zero.
pub fn remove_redundant_loads(func: &mut Function, facts: &Facts<'_>) -> bool {
    if !func.insts().any(|inst| matches!(func.op(inst), Op::Load(..))) {
        return false;
    }
    func.sort_blocks();
    let cfg = Cfg::new(func);
    let mut by_block: SecondaryMap<Block, Option<Known>> = SecondaryMap::new();
    rewrite(func, |b, inst| {
        let block = b.block();
        if by_block[block].is_none() {
            let only_source = <[Block; 1]>::try_from(cfg.predecessors(block)).ok();
            by_block[block] = only_source.and_then(|[source]| by_block[source].clone());
        }
        visit(&b.func(), inst, by_block[block].get_or_insert_default(), facts)
    })
}

fn visit(func: &Function, inst: Value, known: &mut Known, facts: &Facts<'_>) -> Option<Value> {
    let op = func.op(inst);
    let plain = func.memory_access(inst).filter(|at| !at.access.is_volatile());
    let Some(at) = plain.filter(|_| !matches!(op, Op::Atomic(..))) else {
        if op.effects().contains(Effects::WRITES) {
            known.clear();
        }
        return None;
    };
    if known.len() >= MOST_KNOWN {
        known.clear();
    }
    let place = (Reach::of(func, &at), at.ty, func.args(inst)[at.data.len()..].into());
    match *at.data {
        [stored] => {
            known.retain(|other, _| !other.0.may_overlap(place.0, facts.are_buffers_disjoint));
            known.extend(at.size.is_none().then_some((place, stored)));
            None
        }
        _ => Some(*known.entry(place).or_insert(inst)).filter(|&earlier| earlier != inst),
    }
}
