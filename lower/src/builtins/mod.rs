//! Expands each built-in function into plain operations.

use trefoil_nir::{Axis, Builtin, Function, Op, SystemValue, rewrite};

/// Replaces every [`Op::Builtin`].
pub fn expand_builtins(func: &mut Function) -> bool {
    rewrite(func, |b, inst| {
        (b.op(inst) == Op::Builtin(Builtin::GlobalId)).then(|| {
            let ids = Axis::ALL.map(|axis| {
                let size = b.u2u(64, b.system(SystemValue::EnqueuedLocalSize(axis)));
                let first = b.imul(b.system(SystemValue::GroupId(axis)), size);
                let first = b.iadd(first, b.system(SystemValue::GlobalOffset(axis)));
                b.iadd(first, b.u2u(64, b.system(SystemValue::LocalId(axis))))
            });
            let dimension = b.arg(inst, 0);
            b.select(b.ult(dimension, 3), b.extract_dynamic(b.vec(&ids), dimension), 0)
        })
    })
}
