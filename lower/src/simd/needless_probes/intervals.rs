//! Which accesses to local memory may fall between the same two barriers.
//!
//! An interval starts at the kernel's entry or at a barrier, and holds all that is reached from there
//! before the next. Work-items that are in different intervals have been reported as divergent.

use trefoil_nir::{Block, FuncId, Function, Module, Op, Probe, Scope, SecondaryMap, Spaces, Value};

/// A bit for each interval. Where there are more of them, several share one.
pub type Intervals = u128;

/// The intervals of each instruction.
pub fn find_intervals(
    module: &Module,
    entry: FuncId,
) -> SecondaryMap<FuncId, SecondaryMap<Value, Intervals>> {
    let has_barrier = |func: &Function| func.insts().any(|inst| is_barrier(func.op(inst)));
    let is_confined = module.functions.iter().all(|(id, func)| id == entry || !has_barrier(func));
    let mut found = SecondaryMap::with_default(SecondaryMap::with_default(Intervals::MAX));
    let Some(order) = module.call_order([entry]).ok().filter(|_| is_confined) else { return found };

    let mut of_calls: SecondaryMap<FuncId, Intervals> = SecondaryMap::new();
    for &id in order.iter().rev() {
        let func = &module.functions[id];
        found[id] =
            if id == entry { of_entry(func) } else { SecondaryMap::with_default(of_calls[id]) };
        for inst in func.insts() {
            if let Op::Call(callee) = func.op(inst) {
                of_calls[callee] |= found[id][inst];
            }
        }
    }
    found
}

fn is_barrier(op: Op) -> bool {
    matches!(op, Op::Probe(Probe::Barrier(waiting, spaces))
        if waiting >= Scope::WorkGroup && spaces.contains(Spaces::LOCAL))
}

fn of_entry(func: &Function) -> SecondaryMap<Value, Intervals> {
    let mut found = SecondaryMap::new();
    let mut at_start: SecondaryMap<Block, Intervals> = SecondaryMap::new();
    at_start[Block::ENTRY] = 1;
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        let mut barriers = 0;
        for (block, data) in &func.blocks {
            let mut current = at_start[block];
            for &inst in &data.insts {
                if is_barrier(func.op(inst)) {
                    barriers += 1;
                    current = 1 << (barriers % Intervals::BITS);
                }
                found[inst] = current;
            }
            for next in data.terminator.successors() {
                has_changed |= current & !at_start[next] != 0;
                at_start[next] |= current;
            }
        }
    }
    found
}
