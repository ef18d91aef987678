//! Which blocks the source wrote inside each loop: those before its merge block.

use rustc_hash::FxHashMap;
use spirv::Op;
use trefoil_nir::analysis::ControlFlow;
use trefoil_nir::{Block, Function};

use crate::binary::{Id, Instruction};

/// `code` has the instructions after each label, and `blocks` the blocks of the reachable labels.
pub(super) fn mark_source_loops(
    func: &mut Function,
    code: &FxHashMap<Id, &[Instruction]>,
    blocks: &FxHashMap<Id, Block>,
) {
    // A loop that only returns has a merge block that cannot be reached.
    let mut merges: FxHashMap<Block, Option<Block>> = FxHashMap::default();
    for (label, &header) in blocks {
        if let Some(inst) = code[label].iter().find(|inst| inst.op == Op::LoopMerge) {
            merges
                .insert(header, inst.operands.first().and_then(|merge| blocks.get(merge)).copied());
        }
    }
    if merges.is_empty() {
        return;
    }
    let flow = ControlFlow::new(func);
    func.mark_source_loops(&flow, |id, block| match merges.get(&flow.loops[id].header) {
        Some(&merge) => merge == Some(block),
        None => true,
    });
}
