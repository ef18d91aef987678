//! Gives each kernel an entry function of its own.

use rustc_hash::FxHashSet;
use trefoil_nir::{Access, ArgKind, Builder, Function, Linkage, Module, Op, Space, Type, Values};

/// Gives a kernel a copy of its function if that is also called, or is another kernel's.
pub fn separate_kernels(module: &mut Module) -> bool {
    let mut taken: FxHashSet<_> = module.functions.values().flat_map(Function::callees).collect();
    let mut changed = false;
    for kernel in module.kernels.iter_mut().filter(|kernel| !taken.insert(kernel.function)) {
        let mut copy = module.functions[kernel.function].clone();
        (copy.name, copy.linkage) = (format!("{}.entry", kernel.name).into(), Linkage::Internal);
        kernel.function = module.functions.push(copy);
        changed = true;
    }
    changed
}

/// The entry function reads the argument block. Leaves the body a function of its own, which other kernels may call.
pub fn lower_kernel_args(module: &mut Module) -> bool {
    let mut changed = false;
    for kernel in &mut module.kernels {
        let body = &module.functions[kernel.function];
        if body.params().is_empty() && !kernel.args.is_empty() {
            continue;
        }
        let mut entry = Function::new(kernel.name.clone(), &[], &[]);
        let b = Builder::new(&mut entry);
        let pointer = |space, offset| b.emit(Op::ArgPointer(space, offset), Type::POINTER, &[]);
        let args: Values = (kernel.args.iter().zip(kernel.arg_offsets()))
            .map(|(arg, offset)| match arg.kind {
                ArgKind::Pointer(space) => pointer(space, offset),
                ArgKind::Image(_) => pointer(Space::Constant, offset),
                ArgKind::Struct { size, align } => {
                    let copy = b.deref_var(b.add_variable(&arg.name, size, align));
                    let original = b.deref(pointer(Space::Constant, offset));
                    b.copy_deref(copy, original, size, Access::aligned(align));
                    b.address_from_deref(copy)
                }
                kind => b.emit(Op::LoadArg(offset), kind.param_type(), &[]),
            })
            .collect();
        b.call(kernel.function, &args, &[]);
        b.ret(&[]);
        kernel.function = module.functions.push(entry);
        changed = true;
    }
    changed
}
