//! Takes one lowered kernel on to the form that the JIT vectorises.

mod coarse_ids;
mod counters;
mod float_atomics;
mod host_types;
mod interior;
mod intermediates;
mod liveness;
mod merge_branches;
mod needless_probes;
mod regions;
mod rematerialize;
mod scalar_phis;
mod shadows;
mod steering;
mod strands;
mod volatile_variables;

use std::ops::ControlFlow;

use trefoil_nir::{Function, Module, Op, Phase, Space, SystemValue, rewrite};

use crate::conversions::lower_conversions;
use crate::form::to_engine_form;
use crate::link::{extract_kernel, keep_reachable_functions};
use crate::opt::{Facts, hoist_loads, optimize};
use crate::pass::{Pass, on_functions, on_module, run_all};
use crate::split_vectors::split_vectors;
use crate::{Error, Options};

pub use needless_probes::{ArgumentUse, Watching, argument_uses};
pub use shadows::{HostShadows, ShadowUses};
pub use steering::steering_arguments;

/// What is known of the launches that a compiled kernel will serve.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Specialization {
    /// The size of every work-group.
    pub local_size: Option<[u32; 3]>,
    /// The bits of some scalar arguments, each after its offset in the argument block.
    pub arguments: Vec<(u32, u64)>,
    /// Whether no two pointer arguments share a byte.
    pub are_buffers_disjoint: bool,
    /// Whether global ids start at zero.
    pub has_no_offset: bool,
    /// Whether a buffer may have a GiB or more.
    pub has_huge_buffers: bool,
    /// The offsets of the pointer arguments that point into the middle of a shared block. For each,
    /// the kernel gets one more argument: the whole block.
    pub interior_pointers: Vec<u32>,
    /// What lets the checks do less. With `None` they see every access.
    pub watching: Option<Watching>,
    /// What the `uninit` check has to do in host memory. Its arguments come before those blocks.
    pub host_shadows: HostShadows,
}

impl Specialization {
    /// For work-groups of this size only, or with `None` for any.
    pub fn for_local_size(local_size: Option<[u32; 3]>) -> Self {
        Self { local_size, ..Self::default() }
    }
}

/// Each works on every kernel of a lowered module.
pub(crate) const PIPELINE: &[Pass] = &[
    on_module("place_intermediates", |module, _| Ok(intermediates::place_intermediates(module)))
        .needing(Phase::ExplicitMemory),
    on_module("host_shadows", |module, options| {
        Ok(shadows::specialize_shadows(module, options.specialization.host_shadows))
    })
    .needing(Phase::ExplicitMemory),
    on_module("whole_blocks", |module, options| {
        Ok(interior::check_against_whole_blocks(module, &options.specialization.interior_pointers))
    })
    .needing(Phase::ExplicitMemory),
    on_functions("substitute", |func, cx| substitute(func, &cx.options.specialization)),
    on_module("needless_probes", |module, options| {
        Ok(needless_probes::remove_needless_probes(module, &options.specialization))
    })
    .needing(Phase::ExplicitMemory),
    on_module("volatile_variables", |module, _| match module.functions.values_mut().into_slice() {
        [only] => Ok(volatile_variables::promote_volatile_variables(only)),
        _ => Ok(false),
    })
    .needing(Phase::ExplicitMemory),
    on_functions("host_types", |func, _| {
        let mut progress = lower_conversions(func);
        progress |= host_types::widen_halves(func);
        progress |= host_types::access_words(func);
        progress
    }),
    on_module("scalarize", |module, _| Ok(split_vectors(module, 1, usize::MAX)))
        .needing(Phase::ExplicitMemory),
    on_functions("optimize_scalars", |func, cx| optimize(func, &cx.facts)),
    on_functions("float_atomics", |func, cx| {
        let progress = float_atomics::fuse_float_additions(func);
        optimize_if(progress, func, &cx.facts)
    }),
    on_functions("merge_branches", |func, cx| merge_ladders(func, &cx.facts)),
    on_functions("hoist_from_loops", |func, cx| {
        let progress = hoist_loads(func, &cx.facts);
        optimize_if(progress, func, &cx.facts)
    }),
    on_functions("counters", |func, cx| {
        let progress = counters::bound_counters(func, cx.facts.group_size);
        optimize_if(progress, func, &cx.facts)
    }),
    on_functions("coarse_ids", |func, cx| {
        let row = cx.options.specialization.local_size.map_or(1, |size| size[0]);
        let progress = coarse_ids::coarsen_ids(func, row);
        optimize_if(progress, func, &cx.facts)
    }),
    on_functions("jit_form", |func, _| to_engine_form(func)).giving(Phase::EngineForm),
    on_module("regions", |module, options| {
        let progress = regions::cut_at_barriers(module, options);
        keep_reachable_functions(module)?;
        Ok(progress)
    })
    .needing(Phase::EngineForm),
    on_functions("scalar_phis", |func, _| scalar_phis::split_phis(func)),
    on_functions("strands", |func, _| strands::group_strands(func)).giving(Phase::EngineForm),
];

/// A module with only the kernel at `index` of a lowered one, in which:
///
/// - arithmetic is scalar, converts as C does, and is not on halves;
/// - phis are scalar;
/// - the kernel has been cut into [`Region`](trefoil_nir::Region)s at its barriers;
/// - every function is in engine form, and comes after those that it calls.
pub fn specialize(lowered: &Module, index: usize, known: &Specialization) -> Result<Module, Error> {
    let mut module = extract_kernel(lowered, index)?;
    let options = Options { specialization: known.clone(), ..Options::default() };
    run_all(PIPELINE, &mut module, &options, |_, _| ControlFlow::Continue(()))?;
    Ok(module)
}

/// Cleans up after a pass that made `progress`, and hands that on.
fn optimize_if(progress: bool, func: &mut Function, facts: &Facts<'_>) -> bool {
    if progress {
        optimize(func, facts);
    }
    progress
}

/// Each round merges one more rung.
fn merge_ladders(func: &mut Function, facts: &Facts<'_>) -> bool {
    let mut progress = false;
    for _ in Space::ALL {
        if !merge_branches::merge_branches(func) {
            break;
        }
        optimize(func, facts);
        progress = true;
    }
    progress
}

fn substitute(func: &mut Function, known: &Specialization) -> bool {
    rewrite(func, |b, inst| {
        if let Op::LoadArg(offset) = b.op(inst) {
            let &(_, bits) = known.arguments.iter().find(|argument| argument.0 == offset)?;
            return Some(b.constant(b.ty(inst), bits));
        }
        if let Op::System(SystemValue::GlobalOffset(_)) = b.op(inst) {
            return known.has_no_offset.then(|| b.constant(b.ty(inst), 0));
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
    })
}
