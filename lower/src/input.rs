//! Takes in IR of any phase, which a file may hold whatever made it.

use trefoil_nir::{Module, Op, Probe, Rewrite, Space, rewrite};

use crate::pointers::check_layout;
use crate::{Checks, Error, Options};

/// Refuses what no engine could run safely, and removes the probes that lowering makes anew.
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
        Op::Probe(Probe::LoadShadow(_) | Probe::StoreShadow(_) | Probe::Uninitialized(_))
        | Op::Probe(Probe::Use(_))
        | Op::Undefined(_) => !follows_values,
        _ => matches!(op, Op::Probe(_)),
    };
    let mut changed = false;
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
