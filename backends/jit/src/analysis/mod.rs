//! What the vectoriser works out about a function before it translates it.

mod bundle;
mod cost;
mod demand;
mod leaps;
mod offset;
mod parts;
mod pressure;
mod results;
mod stride;

pub use bundle::{Bundles, NarrowIndex};
pub use cost::{IrregularAccesses, has_long_chain, is_bound_by_accesses, is_faster_unvectorized};
pub use demand::Demand;
pub use leaps::leaping_accesses;
pub use offset::Terms;
pub use parts::{blocks_of_small_loops, cuts, weight};
pub use pressure::register_pressure;
pub use results::possible_results;
pub use stride::{Certainty, Guard, Stride, Strides};

use trefoil_nir::analysis::{Divergence, upper_bound};
use trefoil_nir::{Function, Kernel, Value};

use crate::plan::Plan;

/// A function, as one step of a plan runs it.
pub struct Stepped<'a> {
    pub func: &'a Function,
    pub plan: &'a Plan,
    pub divergence: Divergence,
}

impl<'a> Stepped<'a> {
    /// `varying_params` says which parameters may differ between lanes.
    pub fn new(func: &'a Function, plan: &'a Plan, varying_params: &[bool]) -> Self {
        let varies = |value| match func.params().iter().position(|&param| param == value) {
            Some(index) => varying_params.get(index) != Some(&false),
            None => plan.varies(func.op(value)),
        };
        let agrees = |inst| plan.lane_bits_kept(func, inst) == Some(0);
        let divergence = Divergence::with_exceptions(func, varies, agrees);
        Self { func, plan, divergence }
    }

    pub fn is_varying(&self, value: Value) -> bool {
        self.divergence.is_varying(value)
    }

    pub fn upper_bound(&self, value: Value) -> u64 {
        upper_bound(self.func, value, self.plan.local_size.unwrap_or([Kernel::MAX_GROUP_SIZE; 3]))
    }
}
