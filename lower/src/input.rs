//! Takes in IR of any phase, which a file may hold whatever made it.

use trefoil_nir::{ArgKind, Kernel, Module, Op, Probe, Rewrite, Space, Type, rewrite};

use crate::pointers::check_layout;
use crate::{Checks, Error, Options};

/// Refuses what no engine could run safely, and removes the probes and shadows that lowering makes anew.
pub fn accept_input(module: &mut Module, options: &Options) -> Result<bool, Error> {
    for kernel in &module.kernels {
        if !kernel.regions.is_empty() {
            return Err(Error::AlreadyCut(kernel.name.to_string()));
        }
        for space in [Space::Local, Space::Private] {
            let (size, end) = (kernel.memory.size(space), kernel.memory.end(space));
            check_layout(kernel, space, [size, end.into()], &options.target)?;
        }
    }
    let follows_values = options.checks.contains(Checks::UNINIT);
    let is_stale = |op| match op {
        Op::Probe(Probe::Uninitialized(_) | Probe::UninitializedFrom(_) | Probe::Use(_))
        | Op::Undefined(_) => !follows_values,
        Op::Probe(Probe::Debug(_)) => !options.is_debugged,
        Op::FindShadow => true,
        _ if let Some(access) = op.access() => access.is_shadow(),
        _ => matches!(op, Op::Probe(_)),
    };
    let mut changed = distrust_false_pointers(module);
    for kernel in &mut module.kernels {
        changed |= kernel.memory.shadows.take().is_some();
    }
    for func in module.functions.values_mut() {
        if func.insts().any(|inst| matches!(func.op(inst), Op::Save(_) | Op::Restore(_))) {
            return Err(Error::AlreadyCut(func.name.to_string()));
        }
        if !func.insts().any(|inst| is_stale(func.op(inst))) {
            continue;
        }
        changed |= rewrite(func, |b, inst| match b.ty(inst) {
            _ if !is_stale(b.op(inst)) => Rewrite::Keep,
            ty if ty.is_data() => Rewrite::Replace(b.constant(ty, 0)),
            _ => Rewrite::Remove,
        });
    }
    Ok(changed)
}

/// An [`Op::ArgPointer`] where a kernel has no such argument becomes the two numbers that it is, so
/// that its object is looked up rather than read from the arguments.
fn distrust_false_pointers(module: &mut Module) -> bool {
    let mut changed = false;
    for kernel in &module.kernels {
        let is_false =
            |op| matches!(op, Op::ArgPointer(space, at) if !has_pointer(kernel, space, at));
        for id in module.call_order(kernel.functions()).unwrap_or_default() {
            let func = &mut module.functions[id];
            if !func.insts().any(|inst| is_false(func.op(inst))) {
                continue;
            }
            changed |= rewrite(func, |b, inst| match b.op(inst) {
                op @ Op::ArgPointer(space, offset) if is_false(op) => {
                    let address = b.emit(Op::LoadArg(offset), Type::B64, &[]);
                    Some(b.vec(&[address, b.constant(Type::B64, space as u64)]))
                }
                _ => None,
            });
        }
    }
    changed
}

fn has_pointer(kernel: &Kernel, space: Space, offset: u32) -> bool {
    let position = kernel.arg_offsets().binary_search(&offset).ok();
    match position.and_then(|position| kernel.args.get(position)).map(|arg| arg.kind) {
        Some(ArgKind::Pointer(own)) if own.has_host_addresses() => space.has_host_addresses(),
        Some(ArgKind::Pointer(own)) => own == space,
        Some(ArgKind::Struct { .. } | ArgKind::Image(_)) => space == Space::Constant,
        _ => false,
    }
}
