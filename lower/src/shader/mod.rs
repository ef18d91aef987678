//! What shaders need beyond kernels: their relaxed arithmetic, and arrays without addresses.

mod arrays;
mod fusion;
mod saturation;

use trefoil_nir::{AluOp, Function, Op};

use crate::opt::{Facts, remove_dead_code, simplify};
pub use arrays::index_by_selects;

/// Leaves no relaxed operation. With `merge`, those that make up a saturate, a lerp or a
/// multiply-add become one. Exact operations take no part, which is how `precise` is honoured.
pub fn lower_relaxed_arithmetic(func: &mut Function, merge: bool, facts: &Facts<'_>) -> bool {
    if !func.insts().any(|inst| exact_twin(func.op(inst)).is_some()) {
        return false;
    }
    if merge {
        // Each step judges by the number of uses, so it must not see what the last one left unused.
        let steps = [
            saturation::recognise,
            saturation::push_through_joins,
            fusion::recognise_lerps,
            fusion::fuse_multiply_adds,
        ];
        for step in steps {
            if step(func) {
                simplify(func, facts);
                remove_dead_code(func);
            }
        }
    }
    func.edit_ops(|op| *op = exact_twin(*op).unwrap_or(*op));
    true
}

fn exact_twin(op: Op) -> Option<Op> {
    AluOp::RELAXED.into_iter().find(|twins| op == Op::Alu(twins.1)).map(|twins| Op::Alu(twins.0))
}

/// Both orders of a commutative operation's operands.
fn either_order<T: Copy>([x, y]: [T; 2]) -> impl Iterator<Item = [T; 2]> {
    [[x, y], [y, x]].into_iter()
}
