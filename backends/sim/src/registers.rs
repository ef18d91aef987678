//! Register allocation, by a linear scan over the blocks in the order in which they run.
//!
//! A value keeps its register from the first place that touches it to the last, and through any
//! loop that touches it from outside. That also covers the lanes that wait while others run.
//!
//! When the lanes' registers run out, the value with the fewest uses for its length is spilled for
//! all of it. A function's registers come after those of the functions that it calls.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use rustc_hash::FxHashMap;
use trefoil_nir::analysis::{ControlFlow, Divergence, Scalar, defining_blocks, origin};
use trefoil_nir::{
    Block, Class, Function, Machine, Op, SecondaryMap, SubGroupOp, SystemValue, Value,
};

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

#[derive(Clone, Copy)]
struct Interval {
    span: [usize; 2],
    /// Its uses, each weighed by how deep in loops it is.
    weight: f32,
}

impl Interval {
    /// What spilling it costs for each position that it frees.
    fn density(self) -> f32 {
        self.weight / (self.span[1] - self.span[0] + 1) as f32
    }
}

/// Gives every scalar but the constants a home from `tops` on, and at most `most_lanes` of the lanes'
/// registers in all.
pub fn allocate(
    func: &Function,
    tops: &mut Tops,
    machine: &Machine,
    most_lanes: u32,
) -> FxHashMap<Scalar, Home> {
    let mut intervals = Vec::from_iter(live_intervals(func));
    intervals.sort_unstable_by_key(|&(scalar, interval)| (interval.span, scalar));
    let divergence = Divergence::new(func, |value| varies_in_sub_group(func.op(value)));
    let limits = [most_lanes, machine.uniform_registers, u32::MAX, u32::MAX];
    let mut pool = Pool { tops: *tops, limits, free: BTreeSet::new() };

    // By the position of the interval. One that is spilled has none yet.
    let mut homes: Vec<Option<Home>> = Vec::with_capacity(intervals.len());
    let mut live: BinaryHeap<Reverse<(usize, usize)>> = BinaryHeap::new();
    for (position, &((value, _), interval)) in intervals.iter().enumerate() {
        while let Some(&Reverse((_, ended))) =
            live.peek().filter(|earliest| earliest.0.0 < interval.span[0])
        {
            live.pop();
            homes[ended].into_iter().for_each(|home| pool.give_back(home));
        }
        let bits = func.ty(value).bits();
        let (is_uniform, is_wide) =
            (!divergence.is_varying(value) && !needs_lanes(func.op(value)), bits == 64);
        let mut home = match bits {
            1 => pool.take(File::Predicate, false),
            _ => is_uniform
                .then(|| pool.take(File::Uniform, is_wide))
                .flatten()
                .or_else(|| pool.take(File::Lane, is_wide)),
        };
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
        homes[position] = pool.take(File::Scratch, func.ty(value).bits() == 64);
        live.push(Reverse((interval.span[1], position)));
    }
    *tops = pool.tops;
    intervals
        .into_iter()
        .zip(homes)
        .filter_map(|((scalar, _), home)| Some((scalar, home?)))
        .collect()
}

fn varies_in_sub_group(op: Op) -> bool {
    !matches!(
        op,
        Op::System(SystemValue::SubGroupId)
            | Op::SubGroup(SubGroupOp::Ballot | SubGroupOp::Reduce(_))
    )
}

/// As on most GPUs, only the lanes compute with floats.
fn needs_lanes(op: Op) -> bool {
    match op {
        Op::Alu(op) => op.result() == Class::Float,
        Op::Convert(conversion) => !conversion.is_resize(),
        _ => false,
    }
}

/// The first and last position at which each scalar needs its register.
fn live_intervals(func: &Function) -> FxHashMap<Scalar, Interval> {
    let (loops, homes) = (ControlFlow::new(func).loops, defining_blocks(func));
    let mut spans: SecondaryMap<Block, [usize; 2]> = SecondaryMap::new();
    let (mut next, mut weights) = (0, SecondaryMap::new());
    for (block, data) in &func.blocks {
        weights[block] = 8_f32.powi(loops.around(block).take(8).count() as i32);
        spans[block] = [next, next + data.insts.len() + 1];
        next = spans[block][1] + 1;
    }

    let mut loop_spans = SecondaryMap::new();
    for (id, data) in loops.iter() {
        let end = data.blocks.iter().map(|&block| spans[block][1]).max();
        loop_spans[id] = [spans[data.header][0], end.unwrap_or(0)];
    }

    let mut intervals: FxHashMap<Scalar, Interval> = FxHashMap::default();
    let mut touch = |value: Value, block: Block, position: usize| {
        for component in 0..func.ty(value).components() {
            let scalar @ (value, _) = origin(func, (value, component));
            if func.as_const(value).is_some() {
                continue;
            }
            let entered = loops.entered_after(homes[value], block);
            let [first, last] = entered.map_or([position; 2], |id| loop_spans[id]);
            let Interval { span, weight } =
                intervals.entry(scalar).or_insert(Interval { span: [first, last], weight: 0.0 });
            *span = [span[0].min(first), span[1].max(last)];
            *weight += weights[block];
        }
    };
    for (block, data) in &func.blocks {
        let [start, end] = spans[block];
        data.phis.iter().for_each(|&phi| touch(phi, block, start));
        for (position, &inst) in (start + 1..).zip(&data.insts) {
            func.args(inst).iter().chain([&inst]).for_each(|&value| touch(value, block, position));
        }
        let set = data.terminator.successors().flat_map(|target| &func.blocks[target].phis);
        data.terminator.values().chain(set.copied()).for_each(|value| touch(value, block, end));
    }
    intervals
}
