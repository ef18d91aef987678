//! Finds the shadows that are always zero, which most are.
//!
//! The shadow of a loop's counter is a phi of zero and of something made from itself. Folding cannot
//! see through that, so this takes every value for zero until something shows that it may not be.

use trefoil_nir::{AluOp, Function, Module, Op, SecondaryMap, SubGroupOp, Value, rewrite};

use super::spread::spread;

/// Leaves the phis and instructions that it has replaced unused.
pub fn fold_zeros(module: &mut Module) {
    let marks = spread(module, |id, value, marks| may_be_set(&module.functions[id], value, marks));
    for (id, func) in &mut module.functions {
        let defined = func.blocks.keys().flat_map(|block| func.definitions_in(block));
        let zeros: Vec<_> =
            defined.filter(|&value| func.ty(value).is_data() && !marks[id][value]).collect();
        let mut replaced: SecondaryMap<Value, Option<Value>> = SecondaryMap::new();
        for value in zeros {
            replaced[value] = Some(func.constant(func.ty(value), 0));
        }
        func.replace_uses(|value| replaced[value].unwrap_or(value));
        // A kernel that is not optimised should not pay for them either.
        rewrite(func, |b, inst| replaced[inst].filter(|_| b.op(inst).is_pure()));
    }
}

/// Knows the operations that shadows are made with.
fn may_be_set(func: &Function, value: Value, marks: &SecondaryMap<Value, bool>) -> bool {
    let args = func.args(value);
    let any = || args.iter().any(|&arg| marks[arg]);
    match func.op(value) {
        Op::Const => func.as_const(value) != Some(0),
        Op::Vec | Op::Extract(_) => any(),
        Op::Convert(conversion) if conversion.is_resize() => any(),
        Op::Alu(AluOp::IOr | AluOp::IXor | AluOp::ISub | AluOp::INe) => any(),
        Op::Alu(AluOp::IAnd) => args.iter().all(|&arg| marks[arg]),
        Op::Alu(AluOp::IShl | AluOp::IShr | AluOp::UShr | AluOp::Rotl) => marks[args[0]],
        Op::Alu(AluOp::Select) => (marks[args[0]] && marks[args[1]]) || marks[args[2]],
        Op::SubGroup(SubGroupOp::Ballot | SubGroupOp::Shuffle) => marks[args[0]],
        Op::SubGroup(which) if which.combiner() == Some(AluOp::IOr) => marks[args[0]],
        _ => true,
    }
}
