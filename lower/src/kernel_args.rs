//! Gives each kernel an entry function that reads the argument block and calls the kernel's body.

use trefoil_nir::{Access, ArgKind, Builder, Function, Module, Op, Space, Type, Values};

/// Leaves the body a function of its own, which other kernels may call.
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
