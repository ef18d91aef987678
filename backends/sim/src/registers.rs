//! Register allocation, by a linear scan over the blocks in the order in which they run.
//!
//! When the lanes' registers run out, the value with the fewest uses for its length is spilled for
//! all of it. A function's registers come after those of the functions that it calls.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use rustc_hash::FxHashMap;
use trefoil_nir::analysis::{Divergence, Scalar, origin};
use trefoil_nir::{Class, Function, Machine, Op, SubGroupOp, SystemValue};

use crate::displacements::Displacements;
use crate::intervals::live_intervals;
use crate::widths::Widths;

/// Where values can be kept. All but the predicates count 32-bit words, and a 64-bit value takes an
/// even one and the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum File {
    /// A value for each lane.
    Lane,
    /// One that the active lanes share.
    Uniform,
    /// A bit for each lane.
    Predicate,
    /// Memory, for the values that did not fit the lanes' registers.
    Scratch,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Home {
    pub file: File,
    pub number: u32,
    pub is_wide: bool,
}

impl Home {
    pub fn words(self) -> impl Iterator<Item = (File, u32)> {
        (self.number..=self.number + u32::from(self.is_wide)).map(move |word| (self.file, word))
    }
}

/// How many of each file are in use.
#[derive(Clone, Copy, Default)]
pub struct Tops([u32; 4]);

impl Tops {
    pub fn of(self, file: File) -> u32 {
        self.0[file as usize]
    }

    pub fn max(self, other: Self) -> Self {
        Self(std::array::from_fn(|file| self.0[file].max(other.0[file])))
    }

    /// A register above all that are in use.
    pub fn take(&mut self, file: File, is_wide: bool) -> Home {
        let top = &mut self.0[file as usize];
        let number = top.next_multiple_of(1 + u32::from(is_wide));
        *top = number + 1 + u32::from(is_wide);
        Home { file, number, is_wide }
    }
}

/// The registers that a function has not given out.
struct Pool {
    tops: Tops,
    limits: [u32; 4],
    free: BTreeSet<(File, bool, u32)>,
}

impl Pool {
    fn take_free(&mut self, file: File, is_wide: bool) -> Option<u32> {
        let &found = self.free.range((file, is_wide, 0)..=(file, is_wide, u32::MAX)).next()?;
        self.free.take(&found).map(|(.., number)| number)
    }

    /// Takes this very one, if it is free.
    fn take_back(&mut self, Home { file, number, is_wide }: Home) -> bool {
        if self.free.remove(&(file, is_wide, number)) {
            return true;
        }
        let is_half_of_a_pair = !is_wide && self.free.remove(&(file, true, number & !1));
        if is_half_of_a_pair {
            self.free.insert((file, false, number ^ 1));
        }
        is_half_of_a_pair
    }

    fn take(&mut self, file: File, is_wide: bool) -> Option<Home> {
        if let Some(number) = self.take_free(file, is_wide) {
            return Some(Home { file, number, is_wide });
        }
        if !is_wide && let Some(number) = self.take_free(file, true) {
            self.free.insert((file, false, number + 1));
            return Some(Home { file, number, is_wide });
        }
        let (mut tops, top) = (self.tops, self.tops.of(file));
        let home = tops.take(file, is_wide);
        if tops.of(file) > self.limits[file as usize] {
            return None;
        }
        self.tops = tops;
        if home.number > top {
            self.give_back(Home { file, number: top, is_wide: false });
        }
        Some(home)
    }

    fn give_back(&mut self, Home { file, number, is_wide }: Home) {
        let is_pair =
            is_wide || (file != File::Predicate && self.free.remove(&(file, false, number ^ 1)));
        self.free.insert((file, is_pair, if is_pair { number & !1 } else { number }));
    }
}

/// Gives every scalar but the constants a home from `tops` on, and at most `most_lanes` of the lanes'
/// registers in all.
pub fn allocate(
    func: &Function,
    divergence: &Divergence,
    displacements: &Displacements,
    widths: &Widths,
    tops: &mut Tops,
    machine: &Machine,
    most_lanes: u32,
) -> FxHashMap<Scalar, Home> {
    let mut intervals = Vec::from_iter(live_intervals(func, divergence, displacements));
    intervals.sort_unstable_by_key(|&(scalar, interval)| (interval.span, scalar));
    let partners = partners(func);
    let mut wishes: FxHashMap<Scalar, Home> = FxHashMap::default();
    let limits = [most_lanes, machine.uniform_registers, u32::MAX, u32::MAX];
    let mut pool = Pool { tops: *tops, limits, free: BTreeSet::new() };

    // By the position of the interval. One that is spilled has none yet.
    let mut homes: Vec<Option<Home>> = Vec::with_capacity(intervals.len());
    let mut live: BinaryHeap<Reverse<(usize, usize)>> = BinaryHeap::new();
    for (position, &(scalar @ (value, _), interval)) in intervals.iter().enumerate() {
        while let Some(&Reverse((_, ended))) =
            live.peek().filter(|earliest| earliest.0.0 < interval.span[0])
        {
            live.pop();
            homes[ended].into_iter().for_each(|home| pool.give_back(home));
        }
        let is_wide = widths.is_wide(func, value);
        let file = match func.ty(value).bits() {
            1 => File::Predicate,
            _ if divergence.is_varying(value) || needs_lanes(func.op(value)) => File::Lane,
            _ => File::Uniform,
        };
        let wish =
            wishes.remove(&scalar).filter(|wish| (wish.file, wish.is_wide) == (file, is_wide));
        let mut home = wish
            .filter(|&wish| pool.take_back(wish))
            .or_else(|| pool.take(file, is_wide))
            .or_else(|| pool.take(File::Lane, is_wide));
        if home.is_none() {
            let fits = |&other: &usize| {
                homes[other].is_some_and(|home| home.file == File::Lane && home.is_wide >= is_wide)
            };
            let others = live.iter().map(|other| other.0.1).filter(fits);
            let cheapest = others
                .min_by(|&a, &b| intervals[a].1.density().total_cmp(&intervals[b].1.density()));
            if let Some(evicted) =
                cheapest.filter(|&other| intervals[other].1.density() < interval.density())
            {
                homes[evicted].take().into_iter().for_each(|home| pool.give_back(home));
                home = pool.take(File::Lane, is_wide);
            }
        }
        if let Some((home, partners)) = home.zip(partners.get(&scalar)) {
            wishes.extend(partners.iter().map(|&partner| (partner, home)));
        }
        homes.push(home);
        live.push(Reverse((interval.span[1], position)));
    }

    // Those that were spilled share scratch memory by a scan of their own.
    live.clear();
    for (position, &((value, _), interval)) in intervals.iter().enumerate() {
        if homes[position].is_some() {
            continue;
        }
        while let Some(&Reverse((_, ended))) =
            live.peek().filter(|earliest| earliest.0.0 < interval.span[0])
        {
            live.pop();
            homes[ended].into_iter().for_each(|home| pool.give_back(home));
        }
        homes[position] = pool.take(File::Scratch, widths.is_wide(func, value));
        live.push(Reverse((interval.span[1], position)));
    }
    *tops = pool.tops;
    intervals
        .into_iter()
        .zip(homes)
        .filter_map(|((scalar, _), home)| Some((scalar, home?)))
        .collect()
}

pub fn divergence_in_sub_group(func: &Function) -> Divergence {
    Divergence::new(func, |value| {
        !matches!(
            func.op(value),
            Op::System(SystemValue::SubGroupId)
                | Op::SubGroup(SubGroupOp::Ballot | SubGroupOp::Reduce(_))
        )
    })
}

/// As on most GPUs, only the lanes compute with floats.
fn needs_lanes(op: Op) -> bool {
    match op {
        Op::Alu(op) => op.result() == Class::Float,
        Op::Convert(conversion) => !conversion.is_resize(),
        _ => false,
    }
}

/// For each scalar, those that an edge sets it from or to. To share a register saves the move.
fn partners(func: &Function) -> FxHashMap<Scalar, Vec<Scalar>> {
    let mut partners: FxHashMap<Scalar, Vec<Scalar>> = FxHashMap::default();
    for edge in func.edges() {
        for (&phi, &arg) in func.blocks[edge.target].phis.iter().zip(&edge.args) {
            for component in 0..func.ty(phi).components() {
                let (phi, arg) = ((phi, component), origin(func, (arg, component)));
                partners.entry(phi).or_default().push(arg);
                partners.entry(arg).or_default().push(phi);
            }
        }
    }
    partners
}
