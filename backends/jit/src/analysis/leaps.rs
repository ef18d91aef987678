//! Which accesses move too far from round to round for the processor to fetch ahead.
//!
//! In `for (i = id; i < n; i += size)`, a step touches a cache line or two of each page, and would
//! wait for them one after another.

use trefoil_nir::{AluOp, SecondaryMap, Value};

use super::Stepped;
use crate::plan::Size;

/// Code with more accesses to global memory than this has enough of them in flight already.
const MOST_ACCESSES: usize = 8;
/// A counter that adds fewer elements than this moves within a page.
const LEAST_LEAP: u64 = 1024;

pub fn leaping_accesses(code: &Stepped<'_>) -> Vec<Value> {
    let func = code.func;
    let is_global =
        |&inst: &Value| func.memory_access(inst).is_some_and(|at| at.space.has_host_addresses());
    let mut accesses: Vec<_> = func.insts().filter(is_global).collect();
    if code.plan.size != Size::Usual || accesses.len() > MOST_ACCESSES {
        return Vec::new();
    }
    let leaps = leaping_values(code);
    accesses.retain(|&inst| func.memory_access(inst).is_some_and(|at| leaps[at.offset]));
    accesses
}

/// The work-items' own counters that may go up by much, and what is made from those.
fn leaping_values(code: &Stepped<'_>) -> SecondaryMap<Value, bool> {
    let func = code.func;
    let mut leaps: SecondaryMap<Value, bool> = SecondaryMap::new();
    let is_far =
        |step| func.as_const(step).is_none_or(|step| (LEAST_LEAP..1 << 31).contains(&step));
    for (block, data) in &func.blocks {
        for edge in data.terminator.edges().iter().filter(|edge| edge.target <= block) {
            for (&phi, &next) in func.blocks[edge.target].phis.iter().zip(&edge.args) {
                let Some([a, b]) = func.as_alu(next, AluOp::IAdd) else { continue };
                let adds_much = (a == phi && is_far(b)) || (b == phi && is_far(a));
                leaps[phi] = adds_much && code.is_varying(phi);
            }
        }
    }
    for inst in func.insts().filter(|&inst| func.op(inst).is_pure()) {
        leaps[inst] = func.args(inst).iter().any(|&arg| leaps[arg]);
    }
    leaps
}
