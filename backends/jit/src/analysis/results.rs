//! Which regions a region can hand over to.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;
use trefoil_nir::{AluOp, Function, Op};

/// The constants that the function chooses its result from, if it only chooses.
pub fn possible_results(func: &Function) -> Option<BTreeSet<u64>> {
    let mut pending: Vec<_> = func.blocks.values().next_back()?.terminator.values().collect();
    let (mut seen, mut results) = (FxHashSet::default(), BTreeSet::new());
    while let Some(value) = pending.pop() {
        let args = func.args(value);
        match func.op(value) {
            _ if !seen.insert(value) => {}
            Op::Const => results.extend(func.as_const(value)),
            Op::Convert(conversion) if func.ty(args[0]).bits() == 1 => {
                results.extend([0, conversion.eval(1, func.ty(value).bits(), 1)]);
            }
            Op::Alu(AluOp::Select) => pending.extend(&args[1..]),
            Op::Phi => {
                let passed = func
                    .edges()
                    .flat_map(|edge| func.blocks[edge.target].phis.iter().zip(&edge.args));
                pending.extend(passed.filter(|(phi, _)| **phi == value).map(|(_, arg)| *arg));
            }
            _ => return None,
        }
    }
    Some(results)
}
