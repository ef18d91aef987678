//! Reuses the value that an earlier load or store left in a place.

use trefoil_nir::analysis::Cfg;
use trefoil_nir::{Block, Effects, Function, Op, SecondaryMap, Value};

use super::Facts;
use super::places::{MOST_KNOWN, PlainAccess, keep_common};

/// Accesses whose places still hold the value that they read or wrote.
type Known = Vec<(PlainAccess, Value)>;

/// Works on memory intrinsics. Nothing is known at the top of a loop. A checked store is not
/// forwarded: it may have been dropped, and the load must then give zero.
pub fn remove_redundant_loads(func: &mut Function, facts: &Facts<'_>) -> bool {
    if !func.insts().any(|inst| matches!(func.op(inst), Op::Load(..))) {
        return false;
    }
    func.sort_blocks();
    let cfg = Cfg::new(func);
    let mut at_end: SecondaryMap<Block, Known> = SecondaryMap::new();
    let mut replaced: SecondaryMap<Value, Option<Value>> = SecondaryMap::new();
    let mut changed = false;
    for block in func.blocks.keys() {
        let mut known = keep_common(cfg.predecessors(block).iter().map(|&from| &at_end[from]));
        let mut insts = std::mem::take(&mut func.blocks[block].insts);
        insts.retain(|&inst| {
            func.args_mut(inst).iter_mut().for_each(|arg| *arg = replaced[*arg].unwrap_or(*arg));
            let Some(earlier) = visit(func, inst, &mut known, facts) else { return true };
            replaced[inst] = Some(earlier);
            changed = true;
            false
        });
        let data = &mut func.blocks[block];
        data.terminator.values_mut().for_each(|arg| *arg = replaced[*arg].unwrap_or(*arg));
        (data.insts, at_end[block]) = (insts, known);
    }
    changed
}

fn visit(func: &Function, inst: Value, known: &mut Known, facts: &Facts<'_>) -> Option<Value> {
    let Some(access) = PlainAccess::of(func, inst) else {
        if func.op(inst).effects().contains(Effects::WRITES) {
            known.clear();
        }
        return None;
    };
    if known.len() >= MOST_KNOWN {
        known.clear();
    }
    if let Op::Store(..) = func.op(inst) {
        known.retain(|(other, _)| !other.may_overlap(&access, facts));
        if !access.is_checked() {
            known.push((access, func.args(inst)[0]));
        }
        return None;
    }
    let earlier = known.iter().find(|(other, _)| *other == access).map(|found| found.1);
    if earlier.is_none() {
        known.push((access, inst));
    }
    earlier
}
