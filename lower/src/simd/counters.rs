//! Writes down how far the counter of a loop goes, where the optimiser can see it.
//!
//! ```text
//! for (k = 0; k < 32; k += 2) use(k)   =>   for (k = 0; k < 32; k += 2) use(umin(k, 30))
//! ```
//!
//! Indices that are made from it then have a known range, and so need no sign, no bounds check and
//! only 32 bits. The minimum changes no value, and what follows from it holds by itself.

use rustc_hash::FxHashMap;
use trefoil_nir::analysis::{ControlFlow, Loop, upper_bound};
use trefoil_nir::{AluOp, Block, Function, Op, Terminator, Value};

/// A counter that may go further indexes nothing whose size is known.
const MOST_COUNT: u64 = 1 << 16;

/// For work-groups that are no larger than `group_size`.
pub fn bound_counters(func: &mut Function, group_size: [u32; 3]) -> bool {
    let flow = ControlFlow::new(func);
    let mut changed = false;
    // Outer loops come first, since their counters may limit the inner ones.
    for (id, data) in flow.loops.iter().rev() {
        let Some(Counter { phi, next, body, last }) = Counter::of(func, &flow, id, group_size)
        else {
            continue;
        };
        let (ty, loc) = (func.ty(phi), func.loc(next));
        let last = func.constant(ty, last);
        let bounded = func.create(Op::Alu(AluOp::UMin), ty, &[phi, last], loc);
        let bounded_next = func.create(func.op(next), ty, &[bounded, func.args(next)[1]], loc);
        // The step to the next round keeps the plain counter, or each round would wait for the minimum.
        let copies = FxHashMap::from_iter([(phi, bounded), (next, bounded_next)]);
        for &block in data.blocks.iter().filter(|&&block| flow.dominators.dominates(body, block)) {
            for inst in func.blocks[block].insts.clone().into_iter().filter(|&inst| inst != next) {
                for arg in func.args_mut(inst) {
                    *arg = copies.get(arg).copied().unwrap_or(*arg);
                }
            }
        }
        func.blocks[body].insts.splice(..0, [bounded, bounded_next]);
        changed = true;
    }
    changed
}

/// A phi that starts at a constant and goes up by a constant while it is below a limit.
struct Counter {
    phi: Value,
    /// Its value in the next round.
    next: Value,
    /// The block that the header's test leads to.
    body: Block,
    /// Its greatest value there.
    last: u64,
}

impl Counter {
    fn of(func: &Function, flow: &ControlFlow, id: Loop, group_size: [u32; 3]) -> Option<Self> {
        let header = flow.loops[id].header;
        let Terminator::Branch(test, edges) = &func.blocks[header].terminator else { return None };
        let (body, exit) = (edges[0].target, edges[1].target);
        if flow.loops.contains(id, exit) || flow.cfg.predecessors(body) != [header] {
            return None;
        }
        let (Op::Alu(comparison), &[phi, limit]) = (func.op(*test), func.args(*test)) else {
            return None;
        };
        let limit = upper_bound(func, limit, group_size);
        let most = match comparison {
            AluOp::ILt | AluOp::ULt => limit.checked_sub(1)?,
            AluOp::ILe | AluOp::ULe => limit,
            _ => return None,
        };

        let position = func.blocks[header].phis.iter().position(|&own| own == phi)?;
        let &[entry, latch] = flow.cfg.predecessors(header) else { return None };
        let passed_by = |source: Block| match &func.blocks[source].terminator {
            Terminator::Jump(edge) => Some(edge.args[position]),
            _ => None,
        };
        let (first, next) = (func.as_const(passed_by(entry)?)?, passed_by(latch)?);
        let [_, step] = func.as_alu(next, AluOp::IAdd).filter(|&[from, _]| from == phi)?;
        let step = func.as_const(step).filter(|&step| step > 0)?;

        let never_wraps = most.checked_add(step)? < func.ty(phi).sign_bit();
        let last = first + most.checked_sub(first)? / step * step;
        (never_wraps && last < MOST_COUNT).then_some(Self { phi, next, body, last })
    }
}
