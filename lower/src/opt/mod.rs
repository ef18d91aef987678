//! The passes that only make code faster.

mod algebra;
mod cfg;
mod dead_code;
mod dead_stores;
mod fold;
mod hoist;
mod hoist_loads;
mod if_to_select;
mod inline;
mod places;
mod pointer_phis;
mod redundant_loads;
mod simplify;
mod unroll;
mod vars_to_ssa;

use trefoil_nir::analysis::upper_bound;
use trefoil_nir::{Builder, Function, Global, GlobalId, Kernel, PrimaryMap, Value};

use crate::Options;

pub use algebra::{simplify_shuffle, trailing_zeros};
pub use cfg::clean_cfg;
pub use dead_code::{remove_dead_code, remove_dead_code_but_notes};
pub use dead_stores::{remove_overwritten_stores, remove_unread_stores};
pub use hoist::hoist_invariants;
pub use hoist_loads::hoist_loads;
pub use if_to_select::if_to_select;
pub use inline::{inline, inline_all};
pub use pointer_phis::unpack_pointer_phis;
pub use redundant_loads::remove_redundant_loads;
pub use simplify::simplify;
pub use unroll::unroll_loops;
pub use vars_to_ssa::vars_to_ssa;

/// What holds wherever a function runs.
#[derive(Clone, Copy)]
pub struct Facts<'m> {
    /// The module's variables.
    pub globals: &'m PrimaryMap<GlobalId, Global>,
    /// No work-group is larger than this along any axis.
    pub group_size: [u32; 3],
    /// Whether no two pointer arguments share a byte.
    pub are_buffers_disjoint: bool,
    /// Whether [`optimize`] leaves redundant loads and dead stores.
    pub keeps_accesses: bool,
}

impl<'m> Facts<'m> {
    /// What holds for any launch.
    pub fn new(globals: &'m PrimaryMap<GlobalId, Global>) -> Self {
        Self {
            globals,
            group_size: [Kernel::MAX_GROUP_SIZE; 3],
            are_buffers_disjoint: false,
            keeps_accesses: false,
        }
    }

    /// What holds for the launches that `options` speaks of.
    pub fn under(options: &Options, globals: &'m PrimaryMap<GlobalId, Global>) -> Self {
        let (any, known) = (Self::new(globals), &options.specialization);
        Self {
            globals,
            group_size: known.local_size.unwrap_or(any.group_size),
            are_buffers_disjoint: known.are_buffers_disjoint,
            keeps_accesses: options.keeps_accesses,
        }
    }

    fn upper_bound(&self, b: &Builder<'_>, value: Value) -> u64 {
        upper_bound(&b.func(), value, self.group_size)
    }

    /// How many of its lowest bits may be set.
    fn significant_bits(&self, b: &Builder<'_>, value: Value) -> u32 {
        u64::BITS - self.upper_bound(b, value).leading_zeros()
    }

    fn is_non_negative(&self, b: &Builder<'_>, value: Value) -> bool {
        self.upper_bound(b, value) < b.ty(value).sign_bit()
    }
}

/// Real code settles in a handful of rounds. The limit keeps contrived code from taking long.
const MOST_ROUNDS: usize = 24;

/// Runs all the passes until they stop making progress.
pub fn optimize(func: &mut Function, facts: &Facts<'_>) -> bool {
    let mut changed = false;
    for _ in 0..MOST_ROUNDS {
        let mut progress = simplify(func, facts);
        progress |= remove_dead_code(func);
        progress |= vars_to_ssa(func);
        progress |= unpack_pointer_phis(func);
        progress |= clean_cfg(func);
        // The rest judge code by its size or shape, so they wait for it to settle.
        if !progress {
            progress |= if_to_select(func);
            progress |= remove_needless_accesses(func, facts);
        }
        if !progress {
            progress |= unroll_loops(func);
        }
        if !progress {
            break;
        }
        changed = true;
    }
    if hoist_invariants(func) {
        simplify(func, facts);
        changed = true;
    }
    remove_dead_code(func);
    func.compact();
    changed
}

fn remove_needless_accesses(func: &mut Function, facts: &Facts<'_>) -> bool {
    if facts.keeps_accesses {
        return false;
    }
    let removed_loads = remove_redundant_loads(func, facts);
    let removed_stores = remove_overwritten_stores(func, facts);
    removed_loads || removed_stores
}
