//! Counting what a GPU would do, by a model that `docs/profiles.md` states.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use trefoil_abi::{Launch, Profiler, Resources, lanes_of};
use trefoil_nir::{Loc, Op, Space};

use crate::caches::{Caches, Level};
use crate::costs::of_native;
use crate::estimate::{Demand, estimate};
use crate::program::{Address, Exit, Program, Step};
use crate::subgroup::{Mask, SubGroup};

const BANK_BYTES: u64 = 4;

/// The counts of some work-groups.
pub struct Tally {
    resources: Resources,
    caches: Caches,
    groups: u64,
    blocks: Vec<BlockTally>,
    demands: FxHashMap<Loc, Demand>,
    /// The loads of one block are in flight together. This is how long the slowest so far takes.
    slowest_load: u64,
}

#[derive(Clone, Copy, Default)]
struct BlockTally {
    runs: u64,
    active_lanes: u64,
    divergent_exits: u64,
}

impl Tally {
    pub fn new(program: &Program, launch: &Launch<'_>) -> Self {
        let resources = program.resources(launch.arguments.memory(), launch.geometry.group_size());
        let sharing = launch.geometry.group_count().div_ceil(program.target.machine.units().into());
        let caches =
            Caches::new(&program.target, sharing.min(resources.resident_groups.into()) as u32);
        let blocks = vec![BlockTally::default(); program.blocks.len()];
        Self {
            resources,
            caches,
            groups: 0,
            blocks,
            demands: FxHashMap::default(),
            slowest_load: 0,
        }
    }

    pub fn begin_group(&mut self) {
        self.groups += 1;
        self.caches.begin_group();
    }

    pub fn hand_in(mut self, program: &Program, launch: &Launch<'_>, profiler: &Profiler) {
        self.add_instructions(program, launch);
        let mut demands = BTreeMap::from_iter(self.demands);
        let most_on_a_line = self.caches.atomics.into_values().max().unwrap_or(0);
        profiler.add_estimate(&estimate(
            &program.target,
            self.resources,
            self.groups,
            most_on_a_line,
            &mut demands,
        ));
        profiler.add(demands.into_iter().map(|(loc, demand)| (loc, demand.counts)));
    }

    fn add_instructions(&mut self, program: &Program, launch: &Launch<'_>) {
        let machine = &program.target.machine;
        let natives = native_calls(program, launch);
        for (code, tally) in
            program.blocks.iter().zip(&self.blocks).filter(|(_, tally)| tally.runs > 0)
        {
            let mut counted_natives = Vec::new();
            for issued in &code.issued {
                let demand = self.demands.entry(issued.loc).or_default();
                let (cycles, flops) = match natives
                    .get(&launch.inlined.in_file(issued.loc))
                    .filter(|_| !issued.is_spill)
                {
                    Some(_) if counted_natives.contains(&issued.loc) => (0, 0),
                    Some(&cycles) => {
                        counted_natives.push(issued.loc);
                        (cycles, 1)
                    }
                    None => (issued.cycles, issued.flops),
                };
                demand.counts.instructions += tally.runs;
                demand.counts.active_lanes += tally.active_lanes;
                demand.counts.flops += tally.active_lanes * u64::from(flops);
                demand.issue += tally.runs * u64::from(cycles);
                if issued.is_spill {
                    demand.counts.spills += tally.runs;
                    demand.load_store += tally.runs
                        * u64::from(
                            program.target.subgroup_size.div_ceil(program.target.local_banks),
                        );
                }
            }
            if matches!(code.exit, Exit::Branch(..) | Exit::Switch(..)) {
                let Demand { counts, issue, .. } = self.demands.entry(code.site.loc()).or_default();
                counts.instructions += tally.runs;
                counts.active_lanes += tally.active_lanes;
                counts.branches += tally.runs;
                counts.divergent_branches += tally.divergent_exits;
                *issue += tally.runs * u64::from(machine.simple_cycles);
            }
        }
    }
}

/// The cycles of each call of a `native_` function, by its place, which all that it became shares.
fn native_calls(program: &Program, launch: &Launch<'_>) -> FxHashMap<Loc, u32> {
    let mut calls = FxHashMap::default();
    for func in launch.module.functions.values() {
        for inst in func.insts().filter(|&inst| func.loc(inst).is_known()) {
            if let Op::Builtin(builtin) = func.op(inst)
                && let Some(cycles) = of_native(builtin, &program.target.machine)
            {
                *calls.entry(func.loc(inst)).or_default() +=
                    cycles * func.ty(inst).components() as u32;
            }
        }
    }
    calls
}

impl SubGroup<'_> {
    /// Counts a block that `active` has run, and whose exit has just sent them on.
    pub fn count_block(&self, tally: &mut Tally, block: usize, active: Mask) {
        let edges = match &self.program.blocks[block].exit {
            Exit::Branch(_, edges) => &edges[..],
            Exit::Switch(_, _, edges) => edges,
            Exit::Jump(_) | Exit::Return => &[],
        };
        let took_part = |target: usize| ![0, active].contains(&(self.waiting[target] & active));
        let parted = edges.iter().any(|edge| took_part(edge.target));
        tally.slowest_load = 0;
        let tally = &mut tally.blocks[block];
        tally.runs += 1;
        tally.active_lanes += u64::from(active.count_ones());
        tally.divergent_exits += u64::from(parted);
    }

    /// Going through a barrier takes about as long as a load from local memory.
    pub fn count_barrier(&self, tally: &mut Tally, loc: Loc) {
        tally.slowest_load = 0;
        tally.demands.entry(loc).or_default().waiting +=
            u64::from(self.program.target.machine.l1_latency);
    }

    pub fn count_access(&self, tally: &mut Tally, step: &Step, at: &Address, active: Mask) {
        if at.is_shadow {
            return;
        }
        let (target, bytes) = (&self.program.target, u64::from(at.access.bytes));
        let (bases, offsets) = (self.lanes(at.base), self.lanes(at.offset));
        let by_lane = || {
            Vec::from_iter(
                lanes_of(active).map(|lane| at.of(bases[lane].get(), offsets[lane].get())),
            )
        };
        let mut addresses = by_lane();
        addresses.sort_unstable();
        // The distinct aligned units of this size that some lanes touch.
        let units_of = |addresses: &[u64], size: u64| {
            let touched =
                |&address: &u64| address / size..=address.saturating_add(bytes - 1) / size;
            let mut units: Vec<_> = addresses.iter().flat_map(touched).collect();
            units.sort_unstable();
            units.dedup();
            units
        };
        let units = |size| units_of(&addresses, size);
        let is_atomic = matches!(step, Step::Atomic { .. });
        let alike = addresses.chunk_by(|one, next| one == next).map(|alike| alike.len() as u64);
        let deepest_collision = alike.clone().filter(|_| is_atomic).max().unwrap_or(1);

        let Demand { counts, load_store, atomics, waiting, .. } =
            tally.demands.entry(at.access.site.loc()).or_default();
        counts.atomic_collisions += alike.filter(|_| is_atomic).map(|lanes| lanes - 1).sum::<u64>();
        let (banks, mut level) = (u64::from(target.local_banks), Level::First);
        let arms = match at.access.space {
            Space::Global | Space::Constant => {
                let segment = u64::from(target.transaction_bytes);
                for line in units(segment) {
                    let found = tally.caches.touch(line, at.access.writes);
                    counts.global_transactions += 1;
                    counts.l2_transactions += u64::from(found >= Level::Second);
                    counts.memory_transactions += u64::from(found == Level::Memory);
                    level = level.max(found);
                    if is_atomic {
                        *tally.caches.atomics.entry(line).or_default() += deepest_collision;
                        *atomics += deepest_collision;
                    }
                }
                counts.ideal_transactions += (units(1).len() as u64).div_ceil(segment);
                *load_store += units(segment.max(banks * BANK_BYTES)).len() as u64;
                &mut counts.global_arms
            }
            Space::Local => {
                let rows = |words: &[u64]| -> u64 {
                    let mut depths = [0; 64];
                    words.iter().for_each(|word| depths[(word % banks) as usize] += 1);
                    depths.into_iter().max().unwrap_or(0)
                };
                let words = units(BANK_BYTES);
                counts.local_accesses += 1;
                counts.bank_conflicts += rows(&words) - (words.len() as u64).div_ceil(banks);
                // The banks serve as many lanes at a time as there are of them.
                let rows_of_turn = |turn: &[u64]| rows(&units_of(turn, BANK_BYTES));
                let cycles: u64 = by_lane().chunks(banks as usize).map(rows_of_turn).sum();
                // An atomic reads and writes, for one of the lanes with an address at a time.
                *load_store += if is_atomic { 2 * cycles.max(deepest_collision) } else { cycles };
                &mut counts.local_arms
            }
            Space::Private => {
                *load_store += (addresses.len() as u64 * bytes).div_ceil(banks * BANK_BYTES);
                &mut counts.private_arms
            }
        };
        *arms += u64::from(at.is_arm);

        let machine = &target.machine;
        let latency =
            [machine.l1_latency, machine.l2_latency, machine.memory_latency][level as usize].into();
        if !matches!(step, Step::Store { .. }) && latency > tally.slowest_load {
            *waiting += latency - std::mem::replace(&mut tally.slowest_load, latency);
        }
    }
}
