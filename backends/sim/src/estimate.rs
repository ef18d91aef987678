//! Occupancy, and the time that a launch would take. `docs/profiles.md` states the model.

use std::collections::BTreeMap;

use trefoil_abi::{Counts, Estimate, Resources};
use trefoil_nir::{Loc, MemoryLayout, Space, Target};

use crate::program::Program;
use crate::registers::File;

/// A work-item is given its registers in blocks of this many.
const REGISTER_BLOCK: u32 = 8;

/// The cycles from an instruction to one of the same sub-group that needs its result.
const DEPENDENT_CYCLES: u64 = 4;

/// What one place in the source has asked of each part, summed over all sub-groups.
#[derive(Clone, Copy, Default)]
pub struct Demand {
    pub counts: Counts,
    /// The cycles of schedulers.
    pub issue: u64,
    /// Those of the units' paths to local memory and the first-level cache.
    pub load_store: u64,
    /// The atomics on global memory.
    pub atomics: u64,
    /// The cycles that sub-groups waited for loads.
    pub waiting: u64,
}

impl Program {
    pub fn resources(&self, memory: &MemoryLayout, group_size: u32) -> Resources {
        let (machine, lanes) = (&self.target.machine, self.target.subgroup_size);
        let (registers, local) = (self.tops.of(File::Lane), memory.size(Space::Local));
        let sub_groups = group_size.max(1).div_ceil(lanes);
        let words = u64::from(registers.max(1).next_multiple_of(REGISTER_BLOCK))
            * u64::from(sub_groups * lanes);
        let limits = [
            ("sub-groups", u64::from(machine.resident_sub_groups / sub_groups)),
            ("groups", machine.resident_groups.into()),
            ("registers", u64::from(machine.register_file) / words),
            ("local", u64::from(machine.local_bytes) / local.max(1)),
        ];
        let (limit, groups) = limits.into_iter().min_by_key(|limit| limit.1).unwrap_or_default();

        let mut resources = Resources::default();
        (resources.registers, resources.uniform_registers) =
            (registers, self.tops.of(File::Uniform));
        (resources.spills, resources.group_size) = (self.tops.of(File::Scratch), group_size);
        (resources.local, resources.private) = (local, memory.size(Space::Private));
        (resources.resident_groups, resources.limit) = (groups.max(1) as u32, limit.to_owned());
        resources.occupancy =
            (100 * resources.resident_groups * sub_groups / machine.resident_sub_groups).min(100);
        resources
    }
}

/// For so many work-groups, of whose global atomics `most_on_a_line` met on one line. Gives each
/// place its share of the cycles.
pub fn estimate(
    target: &Target,
    resources: Resources,
    groups: u64,
    most_on_a_line: u64,
    demands: &mut BTreeMap<Loc, Demand>,
) -> Estimate {
    let (machine, groups) = (&target.machine, groups.max(1));
    // The unit with the most groups ends last, and runs them in rounds of those that are resident.
    let own_groups = groups.div_ceil(machine.units().into());
    let unit_share = own_groups as f64 / groups as f64;
    let rounds = own_groups.div_ceil(resources.resident_groups.into());
    let sub_groups = groups * u64::from(resources.group_size.div_ceil(target.subgroup_size));
    let atomics: u64 = demands.values().map(|demand| demand.atomics).sum();
    let bytes = f64::from(target.transaction_bytes);

    let parts = |demand: &Demand| {
        let alone =
            demand.issue.max(DEPENDENT_CYCLES * demand.counts.instructions.min(demand.issue))
                + demand.load_store
                + demand.waiting;
        [
            ("arithmetic", demand.issue as f64 * unit_share / f64::from(machine.schedulers)),
            ("load/store", demand.load_store as f64 * unit_share),
            ("l2", demand.counts.l2_transactions as f64 * bytes / f64::from(machine.l2_bandwidth)),
            (
                "memory",
                demand.counts.memory_transactions as f64 * bytes
                    / f64::from(machine.memory_bandwidth),
            ),
            ("atomics", demand.atomics as f64 * most_on_a_line as f64 / atomics.max(1) as f64),
            ("latency", alone as f64 * rounds as f64 / sub_groups.max(1) as f64),
        ]
    };
    let mut totals: BTreeMap<&str, f64> = BTreeMap::new();
    for (name, cycles) in demands.values().flat_map(parts) {
        *totals.entry(name).or_default() += cycles;
    }
    let (busiest, all) =
        (totals.values().copied().fold(0.0, f64::max), totals.values().sum::<f64>());
    for demand in demands.values_mut() {
        let own: f64 = parts(demand).into_iter().map(|part| part.1).sum();
        demand.counts.cycles = (busiest * own / all).round() as u64;
    }

    let mut estimate = Estimate::default();
    estimate.parts =
        totals.into_iter().map(|(name, cycles)| (name.to_owned(), cycles.round() as u64)).collect();
    let lanes = u64::from(machine.units() * machine.schedulers) * u64::from(target.subgroup_size);
    estimate.peak_flops = 2 * lanes * target.alu_width as u64 / u64::from(machine.simple_cycles);
    (estimate.memory_bandwidth, estimate.transaction_bytes) =
        (machine.memory_bandwidth.into(), target.transaction_bytes.into());
    estimate.resources = resources;
    estimate
}
