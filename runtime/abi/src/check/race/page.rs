//! What the race check remembers of 256 bytes, in the least form that holds it.
//!
//! A page starts as a few [runs](Run). They are only kept while no two can race: where a run might,
//! the page is spread into words, which are judged one by one.

use std::array;
use std::io::{self, Write};
use std::ops::Range;

use parking_lot::Once;
use smallvec::SmallVec;

use super::cell::{Cell, Distance, Packing, Record, WORD};
use super::run::Run;

pub const PAGE: u64 = 256;
const WORDS: usize = (PAGE / WORD) as usize;

/// Comparing with more runs than this takes longer than going word by word.
const MOST_RUNS: usize = 8;

pub enum Page {
    Runs(SmallVec<[Run; 4]>),
    /// At most one record for each word.
    Singles(Box<[Record; WORDS]>),
    Cells(Box<[Cell; WORDS]>),
    /// A cell for each byte, where work-items that share words would crowd each other out.
    Bytes(Box<[[Cell; WORD as usize]; WORDS]>),
}

impl Default for Page {
    fn default() -> Self {
        Self::Runs(SmallVec::new())
    }
}

/// What it takes to order the runs of a group whose only synchronisation is its barriers.
#[derive(Clone, Copy)]
pub struct Epoch {
    pub packing: Packing,
    /// The running group, and the time of its last barrier.
    pub group: u64,
    pub start: u32,
}

impl Epoch {
    /// How two records of a page stand, as far as the epoch shows and at the worst.
    fn distance(self, old: Record, new: Record) -> Distance {
        let [old, new] = [old, new].map(|record| self.packing.moment(record));
        let straddles_barrier =
            old.group == self.group && old.time < self.start && self.start <= new.time;
        if old.group == new.group && (old.index == new.index || straddles_barrier) {
            Distance::Ordered
        } else {
            Distance::Device
        }
    }
}

/// Each word of a page that `bytes` reach, with a bit for each of its bytes that they do.
#[inline]
pub fn words_of(bytes: Range<i64>) -> impl Iterator<Item = (usize, u8)> {
    let (start, end) = (bytes.start.max(0) as usize, bytes.end.clamp(0, PAGE as i64) as usize);
    (start / 4..end.div_ceil(4)).map(move |word| {
        let (before, after) = (start.saturating_sub(4 * word), (4 * word + 4).saturating_sub(end));
        (word, 0xf << before & 0xf >> after)
    })
}

pub fn warn_of_memory() {
    static WARNED: Once = Once::new();
    let warning = b"trefoil: warning: out of memory, so some races may be missed\n";
    WARNED.call_once(|| _ = io::stderr().write_all(warning));
}

/// `None` if the host has no memory left.
fn allocate<T>(of_word: impl FnMut(usize) -> T) -> Option<Box<[T; WORDS]>> {
    let mut words = Vec::new();
    words.try_reserve_exact(WORDS).inspect_err(|_| warn_of_memory()).ok()?;
    words.extend((0..WORDS).map(of_word));
    words.try_into().ok()
}

impl Page {
    fn is_empty(&self) -> bool {
        matches!(self, Self::Runs(runs) if runs.is_empty())
    }

    /// Adds a run of the running group, unless its accesses have to be judged one by one.
    #[inline]
    pub fn add_run(&mut self, new: Run, epoch: Epoch) -> bool {
        let Self::Runs(runs) = self else { return false };
        // A bit for each run that the new one makes needless.
        let mut outdated = 0_u32;
        let (mut whole, mut is_repeated) = (new, false);
        let time = epoch.packing.moment(new.record).time;
        for (position, &old) in runs.iter().enumerate() {
            if !old.may_overlap(new) {
                if let Some(joined) = old.followed_by(whole) {
                    whole = joined;
                    outdated |= 1 << position;
                }
                continue;
            }
            let moment = epoch.packing.moment(old.record);
            let is_own = moment.group == epoch.group;
            if is_own && old.has_same_owners(new, epoch.packing) {
                is_repeated |=
                    moment.time == time && old.record.stands_for(new.record) && old.covers(new);
            } else if (!is_own || moment.time >= epoch.start)
                && new.record.conflicts_with(old.record, Distance::Device)
            {
                return false;
            }
        }
        if is_repeated {
            return true;
        }
        let mut has_peer = false;
        for (position, &old) in runs.iter().enumerate() {
            if !whole.record.stands_for(old.record) || !old.may_overlap(whole) {
                continue;
            }
            let moment = epoch.packing.moment(old.record);
            let is_own = moment.group == epoch.group;
            let is_outdated = if is_own && old.has_same_owners(whole, epoch.packing) {
                whole.covers(old)
            } else if !whole.has_same_places(old) {
                false
            } else if is_own && moment.time < epoch.start {
                true
            } else {
                // As in a cell, the first and the latest of unordered accesses alike will do.
                whole.record.is_same_kind(old.record) && std::mem::replace(&mut has_peer, true)
            };
            outdated |= u32::from(is_outdated) << position;
        }
        if outdated == 0 && runs.len() >= MOST_RUNS {
            return false;
        }
        while outdated != 0 {
            let last = outdated.ilog2();
            runs.remove(last as usize);
            outdated ^= 1 << last;
        }
        runs.push(whole);
        true
    }

    /// Turns its runs into words.
    #[inline]
    pub fn spread(&mut self, epoch: Epoch) {
        if let Self::Runs(_) = self {
            self.spread_runs(epoch);
        }
    }

    #[inline(never)]
    fn spread_runs(&mut self, epoch: Epoch) {
        let Some(words) = allocate(|_| Record::default()) else { return };
        let Self::Runs(runs) = std::mem::replace(self, Self::Singles(words)) else { return };
        for run in runs {
            for (record, start) in run.accesses() {
                for (word, bytes) in words_of(start..start + i64::from(run.bytes)) {
                    self.remember(word, record.to_bytes(bytes), epoch);
                }
            }
        }
    }

    /// Adds an access that has been judged already.
    fn remember(&mut self, word: usize, new: Record, epoch: Epoch) {
        self.add(word, new, |old| epoch.distance(old, new));
    }

    /// As [`Cell::add`], for a page that has been [spread](Self::spread).
    #[inline]
    pub fn add(
        &mut self,
        word: usize,
        new: Record,
        distance_to: impl FnMut(Record) -> Distance,
    ) -> Option<Record> {
        match self {
            Self::Runs(_) => None,
            Self::Cells(cells) if !cells[word].is_crowded_by_parts() => {
                cells[word].add(new, distance_to)
            }
            Self::Cells(_) | Self::Bytes(_) => self.add_by_bytes(word, new, distance_to),
            Self::Singles(records) => {
                let old = records[word];
                if old.is_none() || (old.is_same_moment(new) && new.stands_for(old)) {
                    records[word] = new;
                    return None;
                }
                let mut cell = Cell::of(old);
                let rival = cell.add(new, distance_to);
                if let Some(only) = cell.single() {
                    records[word] = only;
                } else if let Some(mut cells) = allocate(|word| Cell::of(records[word])) {
                    cells[word] = cell;
                    *self = Self::Cells(cells);
                }
                rival
            }
        }
    }

    #[inline(never)]
    fn add_by_bytes(
        &mut self,
        word: usize,
        new: Record,
        mut distance_to: impl FnMut(Record) -> Distance,
    ) -> Option<Record> {
        if let Self::Cells(cells) = self {
            *self = Self::Bytes(allocate(|word| array::from_fn(|byte| cells[word].of_byte(byte)))?);
        }
        let Self::Bytes(words) = self else { return None };
        let mut rival = None;
        for (byte, cell) in words[word].iter_mut().enumerate() {
            if new.bytes() >> byte & 1 == 1 {
                rival = cell.add(new.to_bytes(1 << byte), &mut distance_to).or(rival);
            }
        }
        rival
    }

    #[inline]
    fn records(&self, word: usize) -> SmallVec<[Record; 4]> {
        match self {
            Self::Runs(_) => SmallVec::new(),
            Self::Singles(records) => Cell::of(records[word]).records().collect(),
            Self::Cells(cells) => cells[word].records().collect(),
            Self::Bytes(words) => words[word].into_iter().flat_map(Cell::records).collect(),
        }
    }

    /// Takes in the accesses of other work-groups, which nothing orders with its own. `found` gets
    /// each race: the word, the access taken in, and its rival.
    pub fn absorb(
        &mut self,
        mut other: Self,
        epoch: Epoch,
        mut found: impl FnMut(usize, Record, Record),
    ) {
        if other.is_empty() {
            return;
        }
        if self.is_empty() {
            *self = other;
            return;
        }
        if let (Self::Runs(own), Self::Runs(theirs)) = (&mut *self, &other) {
            let may_race = |a: &Run, b: &Run| {
                a.record.conflicts_with(b.record, Distance::Device) && a.may_overlap(*b)
            };
            let is_quiet = !own.iter().any(|a| theirs.iter().any(|b| may_race(a, b)));
            if is_quiet && own.len() + theirs.len() <= MOST_RUNS {
                return own.extend_from_slice(theirs);
            }
        }
        self.spread(epoch);
        other.spread(epoch);
        for word in 0..WORDS {
            if let (Self::Singles(own), Self::Singles(theirs)) = (&mut *self, &other)
                && (own[word].is_none() || theirs[word].is_none())
            {
                own[word] = if own[word].is_none() { theirs[word] } else { own[word] };
                continue;
            }
            let before = self.records(word);
            for new in other.records(word) {
                let races = |old: &Record| {
                    old.bytes() & new.bytes() != 0 && new.conflicts_with(*old, Distance::Device)
                };
                if let Some(rival) = before.iter().copied().find(races) {
                    found(word, new, rival);
                }
                self.remember(word, new, epoch);
            }
        }
    }
}
