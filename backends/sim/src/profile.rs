//! Counting what a GPU would do, by a model that `docs/profiles.md` states.

use rustc_hash::FxHashMap;
use trefoil_abi::{Counts, lanes_of};
use trefoil_nir::{Loc, Op, Space};

use crate::program::{Address, Exit};
use crate::subgroup::{Mask, SubGroup};

const BANK_BYTES: u64 = 4;

/// Whether an operation takes an issue slot. The others only name registers, or serve the checks.
pub fn is_issued(op: Op) -> bool {
    let is_for_checks = matches!(op, Op::Probe(_) | Op::FindObject | Op::FindShadow)
        || op.access().is_some_and(|access| access.is_shadow());
    !is_for_checks && !matches!(op, Op::Vec | Op::Extract(_) | Op::CallResult(_))
}

/// The counts of one sub-group's runs.
#[derive(Default)]
pub struct Tally {
    blocks: FxHashMap<usize, BlockTally>,
    accesses: FxHashMap<Loc, Counts>,
}

#[derive(Clone, Copy, Default)]
struct BlockTally {
    runs: u64,
    active_lanes: u64,
    divergent_exits: u64,
}

impl SubGroup<'_> {
    /// Counts a block that `active` has run, and whose exit has just sent them on.
    pub fn count_block(&mut self, block: usize, active: Mask) {
        let edges = match &self.program.blocks[block].exit {
            Exit::Branch(_, edges) => &edges[..],
            Exit::Switch(_, _, edges) => edges,
            Exit::Jump(_) | Exit::Return => &[],
        };
        let took_part = |target: usize| ![0, active].contains(&(self.waiting[target] & active));
        let parted = edges.iter().any(|edge| took_part(edge.target));
        let tally = self.tally.blocks.entry(block).or_default();
        tally.runs += 1;
        tally.active_lanes += u64::from(active.count_ones());
        tally.divergent_exits += u64::from(parted);
    }

    pub fn count_access(&mut self, at: &Address, active: Mask) {
        if at.is_shadow {
            return;
        }
        let (target, bytes) = (&self.program.target, u64::from(at.access.bytes));
        let (bases, offsets) = (self.lanes(at.base), self.lanes(at.offset));
        let addresses =
            lanes_of(active).map(|lane| bases[lane].get().wrapping_add(offsets[lane].get()));
        let addresses: Vec<_> = addresses.collect();
        // The distinct aligned units of this size that the lanes touch.
        let units = |size: u64| {
            let touched =
                |&address: &u64| address / size..=address.saturating_add(bytes - 1) / size;
            let mut units: Vec<_> = addresses.iter().flat_map(touched).collect();
            units.sort_unstable();
            units.dedup();
            units
        };
        let counts = self.tally.accesses.entry(at.access.site.loc()).or_default();
        let arms = match at.access.space {
            Space::Global | Space::Constant => {
                let segment = u64::from(target.transaction_bytes);
                counts.global_transactions += units(segment).len() as u64;
                counts.ideal_transactions += (units(1).len() as u64).div_ceil(segment);
                &mut counts.global_arms
            }
            Space::Local => {
                let (words, banks) = (units(BANK_BYTES), u64::from(target.local_banks));
                let mut depths = [0; 64];
                words.iter().for_each(|word| depths[(word % banks) as usize] += 1);
                let cycles: u64 = depths.into_iter().max().unwrap_or(0);
                counts.local_accesses += 1;
                counts.bank_conflicts += cycles - (words.len() as u64).div_ceil(banks);
                &mut counts.local_arms
            }
            Space::Private => &mut counts.private_arms,
        };
        *arms += u64::from(at.is_arm);
    }

    /// All that has been counted. A location may come several times.
    pub fn counts(&self) -> impl Iterator<Item = (Loc, Counts)> {
        let of_blocks = self.tally.blocks.iter().flat_map(|(&block, tally)| {
            let code = &self.program.blocks[block];
            let mut issued = Counts::default();
            (issued.instructions, issued.active_lanes) = (tally.runs, tally.active_lanes);
            let mut branch = issued;
            (branch.branches, branch.divergent_branches) = (tally.runs, tally.divergent_exits);
            let is_conditional = matches!(code.exit, Exit::Branch(..) | Exit::Switch(..));
            let exit = is_conditional.then_some((code.site.loc(), branch));
            code.issued.iter().map(move |&loc| (loc, issued)).chain(exit)
        });
        of_blocks.chain(self.tally.accesses.iter().map(|(&loc, &counts)| (loc, counts)))
    }
}
