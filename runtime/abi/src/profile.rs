//! What the simulator counts for each source line.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use trefoil_nir::Loc;

macro_rules! counts {
    ($($(#[$doc:meta])* $field:ident,)*) => {
        /// What the sub-groups of a simulated GPU did.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(default)]
        #[non_exhaustive]
        pub struct Counts {
            $($(#[$doc])* pub $field: u64,)*
        }

        impl AddAssign for Counts {
            fn add_assign(&mut self, more: Self) {
                $(self.$field = self.$field.saturating_add(more.$field);)*
            }
        }
    };
}

counts! {
    /// Instructions issued, each once for a whole sub-group.
    instructions,
    /// The sum over those of the lanes that were active.
    active_lanes,
    /// Conditional branches issued.
    branches,
    /// Those at which the active lanes went different ways.
    divergent_branches,
    /// The aligned segments of global and constant memory that accesses touched.
    global_transactions,
    /// The fewest segments that the same bytes would have fitted.
    ideal_transactions,
    /// Accesses to local memory issued.
    local_accesses,
    /// The cycles that those lost to different words in one bank.
    bank_conflicts,
    /// Accesses through a generic pointer that took the arm for global or constant memory.
    global_arms,
    /// Those that took the arm for local memory.
    local_arms,
    /// Those that took the arm for private memory.
    private_arms,
}

/// Gathers the counts of one launch from its threads.
#[derive(Default)]
pub struct Profiler(Mutex<BTreeMap<Loc, Counts>>);

impl Profiler {
    /// Adds counts, each to the line of its location.
    pub fn add(&self, counts: impl IntoIterator<Item = (Loc, Counts)>) {
        let mut lines = self.0.lock();
        for (loc, counts) in counts {
            let line = if loc.is_known() { Loc { column: 0, ..loc } } else { Loc::NONE };
            *lines.entry(line).or_default() += counts;
        }
    }

    /// Takes the counts so far, in the order of their lines.
    pub fn take(&self) -> BTreeMap<Loc, Counts> {
        std::mem::take(&mut self.0.lock())
    }
}
