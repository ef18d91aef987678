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
    /// The lanes of atomics that had to wait for another lane with the same address.
    atomic_collisions,
    /// Registers stored to scratch memory, or loaded from it.
    spills,
    /// The transactions that went past the first-level cache.
    l2_transactions,
    /// Those that went on to memory.
    memory_transactions,
    /// Operations on floats, in active lanes. A fused multiply-add is two.
    flops,
    /// A share of the launch's estimated cycles.
    cycles,
}

/// What a kernel takes of a compute unit.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Resources {
    /// The 32-bit registers of each work-item.
    pub registers: u32,
    /// Those of each sub-group, for what its lanes share.
    pub uniform_registers: u32,
    /// The words of each work-item that did not fit its registers.
    pub spills: u32,
    /// The bytes of a work-group's local memory.
    pub local: u64,
    /// The bytes of a work-item's private memory.
    pub private: u64,
    /// The work-items in a work-group, for which the rest holds.
    pub group_size: u32,
    /// The work-groups that are resident at once.
    pub resident_groups: u32,
    /// Their sub-groups, in percent of the most that a unit holds.
    pub occupancy: u32,
    /// What keeps that from being more: `registers`, `local`, `groups` or `sub-groups`.
    pub limit: String,
}

/// The cycles that each part of a GPU would need for some launches. The busiest decides their time.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Estimate {
    /// By the name of the part.
    pub parts: BTreeMap<String, u64>,
    /// Those of the latest launch.
    pub resources: Resources,
    /// The target's most operations on floats in a cycle.
    pub peak_flops: u64,
    /// The bytes that its memory delivers in one.
    pub memory_bandwidth: u64,
    /// The bytes of one transaction.
    pub transaction_bytes: u64,
}

impl Estimate {
    /// The part that needs the most cycles.
    pub fn bound(&self) -> Option<&str> {
        self.parts.iter().max_by_key(|(_, cycles)| **cycles).map(|(name, _)| &**name)
    }

    /// Adds the cycles of further launches.
    pub fn absorb(&mut self, more: &Self) {
        let mut parts = std::mem::take(&mut self.parts);
        for (name, &cycles) in &more.parts {
            let own = parts.entry(name.clone()).or_default();
            *own = own.saturating_add(cycles);
        }
        *self = Self { parts, ..more.clone() };
    }
}

/// Gathers the counts of one launch from its threads.
#[derive(Default)]
pub struct Profiler(Mutex<BTreeMap<Loc, Counts>>, Mutex<Estimate>);

impl Profiler {
    /// Adds the estimate for some work-groups. Caches are only modelled among those of one.
    pub fn add_estimate(&self, estimate: &Estimate) {
        self.1.lock().absorb(estimate);
    }

    /// Takes the estimate so far.
    pub fn take_estimate(&self) -> Estimate {
        std::mem::take(&mut self.1.lock())
    }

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
