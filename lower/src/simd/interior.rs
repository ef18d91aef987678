//! Lets code reach below a pointer argument that points into the middle of a shared block.
//!
//! An argument's object starts at its address, so the runtime would have to judge each such access.

use trefoil_nir::{ArgKind, KernelArg, Module, Op, Space, Type, rewrite};

/// Gives the module's first kernel one more argument for each of the pointers at `offsets`, and
/// checks the accesses through those against the new ones.
pub fn check_against_whole_blocks(module: &mut Module, offsets: &[u32]) -> bool {
    let Some(kernel) = module.kernels.first_mut() else { return false };
    for &pointer in offsets {
        let whole = kernel.arg_offsets()[kernel.args.len()];
        kernel.args.push(KernelArg::new("block", ArgKind::Pointer(Space::Global)));
        rewrite(&mut module.functions[kernel.function], |b, inst| {
            let read = |offset| b.emit(Op::LoadArg(offset), Type::B64, &[]);
            let (base, size) = (Op::LoadArg(pointer), Op::LoadArg(pointer + 8));
            let position = b.func().memory_access(inst).and_then(|at| {
                let is_own = b.op(at.base) == base && b.op(at.size?) == size;
                is_own.then_some(at.data.len())
            });
            if let Some(position) = position {
                let [start, offset] = [position, position + 1].map(|at| b.arg(inst, at));
                let block = read(whole);
                let place = [block, b.iadd(b.isub(start, block), offset), read(whole + 8)];
                b.edit(|func| func.args_mut(inst)[position..].copy_from_slice(&place));
            }
            None
        });
    }
    !offsets.is_empty()
}
