//! Takes one lowered kernel on to the form that the JIT vectorises.

mod host_types;
mod intermediates;
mod liveness;
mod merge_branches;
mod regions;
mod rematerialize;
mod scalar_phis;
mod steering;
mod strands;

use trefoil_nir::{Function, Module, Op, Space, SystemValue, rewrite};

use crate::Error;
use crate::conversions::lower_conversions;
use crate::form::to_engine_form;
use crate::link::keep_reachable_functions;
use crate::opt::{Facts, hoist_loads, optimize};
use crate::split_vectors::split_vectors;
pub use steering::steering_arguments;

/// What is known of the launches that a compiled kernel will serve.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Specialization {
    /// The size of every work-group.
    pub local_size: Option<[u32; 3]>,
    /// The bits of some scalar arguments, each after its offset in the argument block.
    pub arguments: Vec<(u32, u64)>,
    /// Whether no two pointer arguments share a byte.
    pub are_buffers_disjoint: bool,
}

impl Specialization {
    /// For work-groups of this size only, or with `None` for any.
    pub fn for_local_size(local_size: Option<[u32; 3]>) -> Self {
        Self { local_size, ..Self::default() }
    }
}

/// A module with only the kernel at `index` of a lowered one, in which:
///
/// - arithmetic is scalar, converts as C does, and is not on halves;
/// - phis are scalar;
/// - the kernel has been cut into [`Region`](trefoil_nir::Region)s at its barriers;
/// - every function is in engine form, and comes after those that it calls.
pub fn specialize(lowered: &Module, index: usize, known: &Specialization) -> Result<Module, Error> {
    let mut module = lowered.clone();
    module.kernels = vec![lowered.kernels[index].clone()];
    keep_reachable_functions(&mut module)?;
    intermediates::place_intermediates(&mut module);
    for func in module.functions.values_mut() {
        substitute(func, known);
        lower_conversions(func);
        host_types::widen_halves(func);
        host_types::access_words(func);
    }
    split_vectors(&mut module, 1, usize::MAX);

    let globals = std::mem::take(&mut module.globals);
    let mut facts = Facts::new(&globals);
    facts.group_size = known.local_size.unwrap_or(facts.group_size);
    facts.are_buffers_disjoint = known.are_buffers_disjoint;
    let finish = |func: &mut Function| _ = optimize(func, &facts) | to_engine_form(func);
    for func in module.functions.values_mut() {
        optimize(func, &facts);
        // Each round merges one more rung of the ladders.
        for _ in Space::ALL {
            if !(merge_branches::merge_branches(func) && optimize(func, &facts)) {
                break;
            }
        }
        if hoist_loads(func, &facts) {
            optimize(func, &facts);
        }
        to_engine_form(func);
    }
    regions::cut_at_barriers(&mut module, finish);
    module.functions.values_mut().for_each(scalar_phis::split_phis);
    module.functions.values_mut().for_each(strands::group_strands);
    module.globals = globals;

    keep_reachable_functions(&mut module)?;
    if cfg!(debug_assertions) {
        module.validate().map_err(|cause| Error::Internal { pass: "specialize", cause })?;
    }
    module.shrink_to_fit();
    Ok(module)
}

fn substitute(func: &mut Function, known: &Specialization) {
    rewrite(func, |b, inst| {
        if let Op::LoadArg(offset) = b.op(inst) {
            let &(_, bits) = known.arguments.iter().find(|argument| argument.0 == offset)?;
            return Some(b.constant(b.ty(inst), bits));
        }
        let (Op::System(which), Some(size)) = (b.op(inst), known.local_size) else { return None };
        let value = match which {
            SystemValue::LocalSize(axis) | SystemValue::EnqueuedLocalSize(axis) => {
                size[axis as usize]
            }
            SystemValue::LocalId(axis) if size[axis as usize] == 1 => 0,
            _ => return None,
        };
        Some(b.constant(which.ty(), value.into()))
    });
}
