//! Puts in each kernel's sub-group size.

use rustc_hash::FxHashMap;
use trefoil_nir::{FuncId, Function, Linkage, Module, Op, SystemValue, Target, Type, rewrite};

const SIZE: Op = Op::System(SystemValue::SubGroupSize);

/// A kernel with a size of its own gets copies of its functions, which others may call too.
pub fn fix_sub_group_sizes(module: &mut Module, target: &Target) -> bool {
    let mut changed = false;
    for index in 0..module.kernels.len() {
        let kernel = &module.kernels[index];
        let size = kernel.sub_group_size(target);
        if size != target.subgroup_size {
            module.kernels[index].function = copy_with_size(module, kernel.function, size);
            changed = true;
        }
    }
    for func in module.functions.values_mut() {
        changed |= fix_size(func, target.subgroup_size);
    }
    changed
}

fn copy_with_size(module: &mut Module, root: FuncId, size: u32) -> FuncId {
    let mut copies: FxHashMap<FuncId, FuncId> = FxHashMap::default();
    for id in module.call_order([root]).unwrap_or_default() {
        let mut copy = module.functions[id].clone();
        copy.linkage = Linkage::Internal;
        copy.edit_ops(|op| {
            if let Op::Call(callee) = op {
                *callee = copies[callee];
            }
        });
        fix_size(&mut copy, size);
        copies.insert(id, module.functions.push(copy));
    }
    copies.get(&root).copied().unwrap_or(root)
}

fn fix_size(func: &mut Function, size: u32) -> bool {
    rewrite(func, |b, inst| (b.op(inst) == SIZE).then(|| b.constant(Type::B32, size.into())))
}
