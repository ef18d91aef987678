//! Which arguments are worth compiling into a kernel.

use rustc_hash::FxHashSet;
use trefoil_nir::analysis::Divergence;
use trefoil_nir::{AluOp, ArgKind, Function, Module, NumberKind, Op, Type, Value};

/// The offset and type of each scalar argument of a lowered kernel that decides a branch for a whole
/// work-group, divides, or spaces the work-items' data apart.
pub fn steering_arguments(lowered: &Module, index: usize) -> Vec<(u32, Type)> {
    let kernel = &lowered.kernels[index];
    let func = &lowered.functions[kernel.function];
    let mut pending = steering_values(func);
    let (mut seen, mut offsets) = (FxHashSet::default(), FxHashSet::default());
    while let Some(value) = pending.pop() {
        match func.op(value) {
            Op::LoadArg(offset) => _ = offsets.insert(offset),
            op if op.is_pure() && seen.insert(value) => pending.extend(func.args(value)),
            _ => {}
        }
    }
    let scalars = kernel.args.iter().zip(kernel.arg_offsets()).filter_map(|(arg, offset)| {
        let is_float = arg.element.is_some_and(|number| number.kind == NumberKind::Float);
        match arg.kind {
            ArgKind::Value(ty) if !ty.is_vector() && !is_float => Some((offset, ty)),
            ArgKind::Sampler => Some((offset, Type::B64)),
            _ => None,
        }
    });
    scalars.filter(|(offset, _)| offsets.contains(offset)).collect()
}

fn steering_values(func: &Function) -> Vec<Value> {
    let divergence = Divergence::of_work_group(func);
    let mut values: Vec<_> =
        func.blocks.values().filter_map(|block| block.terminator.selector()).collect();
    for inst in func.insts().filter(|&inst| divergence.is_varying(inst)) {
        match (func.op(inst), func.args(inst)) {
            (Op::Alu(AluOp::Select), &[condition, ..]) => values.push(condition),
            (Op::Alu(AluOp::IDiv | AluOp::UDiv | AluOp::IRem | AluOp::URem), &[_, divisor]) => {
                values.push(divisor)
            }
            (Op::Alu(AluOp::IMul), factors) => values.extend(factors),
            _ => {}
        }
    }
    values.retain(|&value| !divergence.is_varying(value));
    values
}
