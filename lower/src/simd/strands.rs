//! Orders long runs of arithmetic on wide vectors so that a few components are finished at a time.
//!
//! In source order, every component of every value is live at once, and each operation spills.

use rustc_hash::FxHashMap;
use trefoil_nir::{Function, Value};

/// The 32-bit words of independent work to keep together: enough to hide latency, and few enough
/// for two live values of each to fit 16 registers.
const WORDS: u32 = 6;
/// The fewest operations for each strand that make reordering worth it.
const LEAST_LENGTH: usize = 4;

pub fn group_strands(func: &mut Function) -> bool {
    let mut changed = false;
    for block in func.blocks.keys() {
        let mut insts = func.blocks[block].insts.clone();
        let runs = insts.chunk_by_mut(|&a, &b| func.op(a).is_pure() && func.op(b).is_pure());
        runs.for_each(|run| reorder(func, run));
        changed |= insts != func.blocks[block].insts;
        func.blocks[block].insts = insts;
    }
    changed
}

/// An operation that uses none of the run starts a strand. Any other joins the latest that it uses,
/// so sorting by strand keeps definitions before their uses.
fn reorder(func: &Function, run: &mut [Value]) {
    let (mut strand_of, mut lengths) = (FxHashMap::<Value, usize>::default(), Vec::new());
    for &inst in &*run {
        let latest = func.args(inst).iter().filter_map(|arg| strand_of.get(arg)).max().copied();
        let strand = latest.unwrap_or(lengths.len());
        if strand == lengths.len() {
            lengths.push((0, 0));
        }
        lengths[strand] = (lengths[strand].0 + 1, func.ty(inst).bits().div_ceil(32));
        strand_of.insert(inst, strand);
    }
    let mut words = 0;
    let batch_of = |&(length, size): &(usize, u32)| {
        let batch = words / WORDS;
        words += if length >= LEAST_LENGTH { size } else { 0 };
        batch
    };
    let batches: Vec<_> = lengths.iter().map(batch_of).collect();
    let is_even = lengths.iter().all(|&(length, _)| 4 * length < run.len());
    if words >= 2 * WORDS && is_even {
        run.sort_by_key(|inst| batches[strand_of[inst]]);
    }
}
