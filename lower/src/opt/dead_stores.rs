//! Removes stores whose bytes nothing can read.

use rustc_hash::FxHashSet;
use trefoil_nir::analysis::Place;
use trefoil_nir::{Block, Effects, FuncId, Function, Module, Op, SecondaryMap, Space, Value};

use super::Facts;
use super::places::{MOST_KNOWN, PlainAccess, keep_common};

/// The most pairs of a store and a load that are compared for one kernel.
const MOST_PAIRS: usize = 1 << 20;

/// Removes a store that every path repeats before anything could see it. If it strays, so does the
/// one that stays, and that is reported.
pub fn remove_overwritten_stores(func: &mut Function, facts: &Facts<'_>) -> bool {
    if func.insts().filter(|&inst| matches!(func.op(inst), Op::Store(..))).nth(1).is_none() {
        return false;
    }
    func.sort_blocks();
    // A block's list is empty until it has been visited, so nothing is known across a back edge.
    let mut at_start: SecondaryMap<Block, Vec<PlainAccess>> = SecondaryMap::new();
    let mut changed = false;
    for block in func.blocks.keys().rev() {
        let targets = func.blocks[block].terminator.successors();
        let mut ahead = keep_common(targets.map(|target| &at_start[target]));
        let insts = func.blocks[block].insts.iter().rev().copied();
        let dead: FxHashSet<_> =
            insts.filter(|&inst| is_dead(func, inst, &mut ahead, facts)).collect();
        func.blocks[block].insts.retain(|inst| !dead.contains(inst));
        changed |= !dead.is_empty();
        at_start[block] = ahead;
    }
    changed
}

/// `ahead` has the stores that are sure to follow, with no read of their places before them.
fn is_dead(func: &Function, inst: Value, ahead: &mut Vec<PlainAccess>, facts: &Facts<'_>) -> bool {
    match (func.op(inst), PlainAccess::of(func, inst)) {
        (Op::Store(..), Some(store)) if ahead.contains(&store) => return true,
        (Op::Store(..), Some(store)) => {
            if ahead.len() >= MOST_KNOWN {
                ahead.clear();
            }
            ahead.push(store);
        }
        (_, Some(load)) => ahead.retain(|store| !store.may_overlap(&load, facts)),
        (op, None) if op.effects().intersects(Effects::READS | Effects::WRITES) => ahead.clear(),
        _ => {}
    }
    false
}

/// Removes a kernel's stores to local and private variables that it never reads, unless they may stray.
pub fn remove_unread_stores(module: &mut Module) -> bool {
    let mut entries: SecondaryMap<FuncId, usize> = SecondaryMap::new();
    let starts = module.kernels.iter().map(|kernel| kernel.function);
    starts
        .chain(module.functions.values().flat_map(Function::callees))
        .for_each(|id| entries[id] += 1);
    let mut changed = false;
    for index in 0..module.kernels.len() {
        let id = module.kernels[index].function;
        if entries[id] == 1 {
            let dead = unread_stores(module, id).unwrap_or_default();
            let blocks = module.functions[id].blocks.values_mut().filter(|_| !dead.is_empty());
            blocks.for_each(|block| block.insts.retain(|inst| !dead.contains(inst)));
            changed |= !dead.is_empty();
        }
    }
    changed
}

fn unread_stores(module: &Module, id: FuncId) -> Option<FxHashSet<Value>> {
    let on_chip = |func: &Function, inst| {
        let at = func.memory_access(inst)?;
        matches!(at.space, Space::Local | Space::Private).then(|| Place::of(func, &at))
    };
    let own = &module.functions[id];
    let is_candidate = |inst: &Value| matches!(own.op(*inst), Op::Store(_, access) if !access.is_checked() && !access.is_volatile());
    let stores: Vec<_> = own
        .insts()
        .filter(is_candidate)
        .filter_map(|inst| Some((inst, on_chip(own, inst)?)))
        .collect();
    let mut reads = Vec::new();
    for id in module.call_order([id]).ok().filter(|_| !stores.is_empty())? {
        let func = &module.functions[id];
        for inst in func.insts() {
            match func.op(inst) {
                Op::Print | Op::ReportAssert => return None,
                Op::Load(..) | Op::Atomic(..) => reads.extend(on_chip(func, inst)),
                _ => {}
            }
        }
    }
    let is_unread = |store: &Place| !reads.iter().any(|read| read.may_ever_overlap(store, false));
    (stores.len() * reads.len() <= MOST_PAIRS)
        .then(|| stores.iter().filter(|store| is_unread(&store.1)).map(|store| store.0).collect())
}
