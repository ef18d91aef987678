//! Removes instructions and phis whose results nothing needs.

use trefoil_nir::{Block, Function, Op, SecondaryMap, Value, Values};

/// Keeps a function's parameters, and every loop, since one may be endless.
pub fn remove_dead_code(func: &mut Function) -> bool {
    remove_all_but(func, Op::has_side_effects)
}

/// For the passes that run before the checks have read the notes.
pub fn remove_dead_code_but_notes(func: &mut Function) -> bool {
    remove_all_but(func, |op| op.has_side_effects() || matches!(op, Op::Note(_)))
}

fn remove_all_but(func: &mut Function, must_stay: impl Fn(Op) -> bool) -> bool {
    let mut changed = func.sort_blocks();
    let live = live_values(func, must_stay);
    let kept_phis: Vec<Vec<bool>> = func
        .blocks
        .values()
        .map(|block| block.phis.iter().map(|&phi| live[phi]).collect())
        .collect();
    for edge in func.edges_mut() {
        let mut kept = kept_phis[edge.target.as_u32() as usize].iter();
        edge.args.retain(|_| kept.next() == Some(&true));
    }
    for block in func.blocks.values_mut() {
        let before = block.phis.len() + block.insts.len();
        block.phis.retain(|&value| live[value]);
        block.insts.retain(|&value| live[value]);
        changed |= block.phis.len() + block.insts.len() != before;
    }
    changed
}

fn live_values(func: &Function, must_stay: impl Fn(Op) -> bool) -> SecondaryMap<Value, bool> {
    let mut sources: SecondaryMap<Value, Values> = SecondaryMap::new();
    for edge in func.edges() {
        let passed = func.blocks[edge.target].phis.iter().zip(&edge.args);
        passed.for_each(|(&phi, &arg)| sources[phi].push(arg));
    }
    let mut needed: Vec<_> = func.insts().filter(|&inst| must_stay(func.op(inst))).collect();
    needed.extend(func.blocks.values().flat_map(|block| block.terminator.operands()));
    needed.extend(&func.blocks[Block::ENTRY].phis);

    let mut live: SecondaryMap<Value, bool> = SecondaryMap::new();
    while let Some(value) = needed.pop() {
        if !std::mem::replace(&mut live[value], true) {
            needed.extend(func.args(value).iter().chain(&std::mem::take(&mut sources[value])));
        }
    }
    live
}
