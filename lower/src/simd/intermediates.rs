//! Keeps the intermediates of a multipass kernel in private memory, where a word of all lanes is
//! one vector.

use trefoil_nir::{Access, Module, Object, Op, Rewrite, Space, Type, rewrite};

const WORD: u32 = 4;

/// They go after the variables of every kernel, and their shadows. A launch does not know them as an
/// object, so no checked access can reach them.
pub fn place_intermediates(module: &mut Module) -> bool {
    let end = module.kernels.iter().map(|kernel| kernel.memory.bytes(Space::Private) as u32).max();
    let (address, mut size) = (end.unwrap_or(0).next_multiple_of(WORD), 0);
    let is_intermediate = |op| matches!(op, Op::SaveIntermediate(_) | Op::RestoreIntermediate(_));
    for func in module.functions.values_mut() {
        if !func.insts().any(|inst| is_intermediate(func.op(inst))) {
            continue;
        }
        rewrite(func, |b, inst| {
            let (at, ty) = match b.op(inst) {
                Op::SaveIntermediate(at) => (at, b.ty(b.arg(inst, 0))),
                Op::RestoreIntermediate(at) => (at, b.ty(inst)),
                _ => return Rewrite::Keep,
            };
            let (stored, access) = (ty.with_bits(ty.bits().max(32)), Access::aligned(WORD));
            size = size.max(at.word * WORD + stored.bytes());
            let [base, offset] = [address, at.word * WORD].map(|bytes| b.value(Type::B64, bytes));
            if let [value] = b.args(inst)[..] {
                let args = [b.u2u(stored.bits(), value), base, offset];
                b.emit(Op::Store(Space::Private, access), Type::VOID, &args);
                return Rewrite::Remove;
            }
            let loaded = b.emit(Op::Load(Space::Private, access), stored, &[base, offset]);
            Rewrite::Replace(b.u2u(ty.bits(), loaded))
        });
    }
    for kernel in module.kernels.iter_mut().filter(|_| size > 0) {
        let name = "intermediates".into();
        kernel.memory.objects.push(Object { name, space: Space::Private, address, size });
    }
    size > 0
}
