//! Moves arithmetic that a loop repeats with the same operands to before the loop.

use trefoil_nir::Function;
use trefoil_nir::analysis::{ControlFlow, defining_blocks};

use crate::form::simplify_loops;

/// Every operation is total, so it does no harm if the loop would not have run it.
pub fn hoist_invariants(func: &mut Function) -> bool {
    simplify_loops(func);
    let ControlFlow { dominators, loops, .. } = ControlFlow::new(func);
    let mut homes = defining_blocks(func);
    let mut changed = false;
    for (id, data) in loops.iter() {
        let Some(preheader) = dominators.parent(data.header) else { continue };
        // Inner loops have already moved what they can to blocks of this one.
        for &block in data.blocks.iter().filter(|&&block| loops.innermost(block) == Some(id)) {
            let mut staying = std::mem::take(&mut func.blocks[block].insts);
            staying.retain(|&inst| {
                let is_invariant = func.op(inst).is_pure()
                    && func.args(inst).iter().all(|&arg| !loops.contains(id, homes[arg]));
                if is_invariant {
                    func.blocks[preheader].insts.push(inst);
                    (homes[inst], changed) = (preheader, true);
                }
                !is_invariant
            });
            func.blocks[block].insts = staying;
        }
    }
    changed
}
