//! The pages of an address space, and how the accesses of some lanes get into them.

use std::ops::RangeInclusive;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::cell::{Distance, Record, WORD};
use super::page::{Epoch, PAGE, Page, warn_of_memory, words_of};
use super::run::Run;
use crate::check::places::{Places, Stretch};

/// The pages that are found by one look-up.
const CHUNK: u64 = 16;

/// Accesses further apart than this have too few in a page to be worth a run.
const WIDEST_STRIDE: i64 = 128;

#[derive(Default)]
pub struct Shadow {
    /// Where each chunk starts in `pages`.
    chunks: FxHashMap<u64, usize>,
    pages: Vec<Page>,
}

/// The tables of earlier launches. Fresh memory costs more in page faults than the check does in it.
static SPARE_TABLES: Mutex<Vec<Vec<Page>>> = Mutex::new(Vec::new());
const SPARE_PAGES: RangeInclusive<usize> = 1 << 10..=1 << 21;

impl Drop for Shadow {
    fn drop(&mut self) {
        if self.pages.capacity() < *SPARE_PAGES.start() {
            return;
        }
        self.pages.clear();
        let mut spare = SPARE_TABLES.lock();
        let kept: usize = spare.iter().map(Vec::capacity).sum();
        if SPARE_PAGES.contains(&(kept + self.pages.capacity())) {
            spare.push(std::mem::take(&mut self.pages));
        }
    }
}

/// What decides races, and hears of them.
pub trait Judge {
    /// How `old` stands to what the work-item `index` of the running group does now.
    fn distance(&mut self, old: Record, index: u32) -> Distance;
    fn race(&mut self, index: u32, address: u64, rival: Record);
}

/// One instruction's accesses, but for their lanes.
#[derive(Clone, Copy)]
pub struct Step {
    /// As made by the first work-item of the group.
    pub record: Record,
    pub bytes: u8,
    /// The work-item in lane zero.
    pub first_index: u32,
    pub epoch: Epoch,
    /// Whether the epoch tells all about what is ordered.
    pub may_use_runs: bool,
}

impl Shadow {
    pub fn page_count(&self) -> usize {
        self.pages.len()
    }

    pub fn clear(&mut self) {
        if !self.pages.is_empty() {
            self.chunks.clear();
            self.pages.clear();
        }
    }

    /// `None` if the host has no memory left for it.
    #[inline]
    fn page(&mut self, number: u64) -> Option<&mut Page> {
        let start = match self.chunks.get(&(number / CHUNK)) {
            Some(&start) => start,
            None => self.add_chunk(number / CHUNK)?,
        };
        self.pages.get_mut(start + (number % CHUNK) as usize)
    }

    #[inline(never)]
    fn add_chunk(&mut self, chunk: u64) -> Option<usize> {
        if self.pages.len() == *SPARE_PAGES.start()
            && self.pages.len() == self.pages.capacity()
            && let Some(mut table) = SPARE_TABLES.lock().pop()
        {
            table.append(&mut self.pages);
            self.pages = table;
        }
        if self.pages.try_reserve(CHUNK as usize).is_err() || self.chunks.try_reserve(1).is_err() {
            warn_of_memory();
            return None;
        }
        let start = self.pages.len();
        self.pages.resize_with(start + CHUNK as usize, Page::default);
        self.chunks.insert(chunk, start);
        Some(start)
    }

    #[inline]
    pub fn add(&mut self, step: Step, places: Places<'_>, judge: &mut impl Judge) {
        let mut stretches = SmallVec::new();
        if step.may_use_runs && places.find_stretches(&mut stretches) {
            for &stretch in &stretches {
                self.add_stretch(step, stretch, judge);
            }
        } else {
            self.add_lanes(step, places.lanes(), judge);
        }
    }

    #[inline]
    fn add_stretch(&mut self, step: Step, stretch: Stretch, judge: &mut impl Judge) {
        let Stretch { count, stride, .. } = stretch;
        if count == 1 || (i64::from(step.bytes)..=WIDEST_STRIDE).contains(&stride) {
            return self.add_runs(step, stretch, judge);
        }
        // Of lanes that read one place, the first and the last will do, unless there is a race.
        let mut taken = 0;
        if stride == 0 && !step.record.conflicts_with(step.record, Distance::WorkGroup) {
            let ends = [0..1, count - 1..count].map(|lanes| stretch.part(lanes));
            taken = ends.iter().take_while(|&&end| self.try_single(step, end)).count() as u32;
        }
        if taken < 2 {
            self.add_lanes(step, stretch.part(taken..count).lanes(), judge);
        }
    }

    /// Adds one access as a run, if that can be done.
    fn try_single(&mut self, step: Step, single: Stretch) -> bool {
        let number = single.address / PAGE;
        single.address % PAGE + u64::from(step.bytes) <= PAGE
            && (self.page(number))
                .is_some_and(|page| page.add_run(run_in(number, step, single), step.epoch))
    }

    /// Each page gets the lanes that reach into it.
    #[inline]
    fn add_runs(&mut self, step: Step, stretch: Stretch, judge: &mut impl Judge) {
        let (start, bytes) = (stretch.address, u64::from(step.bytes));
        let stride = if stretch.count == 1 { bytes } else { stretch.stride as u64 };
        let last_byte = start.saturating_add(u64::from(stretch.count - 1) * stride + bytes - 1);
        let (first_page, last_page) = (start / PAGE, last_byte / PAGE);
        for number in first_page..last_page + 1 {
            let mut lanes = 0..stretch.count;
            if number > first_page {
                let gap = (number * PAGE - start + 1).saturating_sub(bytes);
                lanes.start = (gap as u32).div_ceil(stride as u32);
            }
            if number < last_page {
                let room = (number + 1) * PAGE - start;
                lanes.end = (room as u32).div_ceil(stride as u32).min(stretch.count);
            }
            let Some(page) = self.page(number) else { continue };
            let part = stretch.part(lanes);
            if !page.add_run(run_in(number, step, part), step.epoch) {
                add_to_words((number, page), step, part, judge);
            }
        }
    }

    fn add_lanes(
        &mut self,
        step: Step,
        lanes: impl Iterator<Item = (u32, u64)>,
        judge: &mut impl Judge,
    ) {
        for (lane, address) in lanes {
            let index = step.first_index + lane;
            let last_byte = address.saturating_add(u64::from(step.bytes) - 1);
            let mut rival = None;
            for number in address / PAGE..last_byte / PAGE + 1 {
                let Some(page) = self.page(number) else { continue };
                rival = add_access((number, page), step, index, address, judge).or(rival);
            }
            if let Some(rival) = rival {
                judge.race(index, address, rival);
            }
        }
    }

    /// As [`Page::absorb`], but `found` gets the address of the word. Leaves `other` empty.
    pub fn absorb(
        &mut self,
        other: &mut Self,
        epoch: Epoch,
        mut found: impl FnMut(u64, Record, Record),
    ) {
        if self.pages.len() < other.pages.len() {
            std::mem::swap(self, other);
        }
        let mut chunks: Vec<_> = other.chunks.iter().map(|(&chunk, &at)| (chunk, at)).collect();
        chunks.sort_unstable();
        for (chunk, start) in chunks {
            for (number, theirs) in
                (chunk * CHUNK..).zip(&mut other.pages[start..][..CHUNK as usize])
            {
                let Some(page) = self.page(number) else { continue };
                page.absorb(std::mem::take(theirs), epoch, |word, new, rival| {
                    found(number * PAGE + word as u64 * WORD, new, rival);
                });
            }
        }
        other.clear();
    }
}

#[inline]
fn run_in(page: u64, step: Step, stretch: Stretch) -> Run {
    Run {
        record: step.record.later_by(step.first_index + stretch.lane),
        start: stretch.address.wrapping_sub(page * PAGE) as i16,
        stride: if stretch.count == 1 { 0 } else { stretch.stride as i16 },
        count: stretch.count as i16,
        bytes: step.bytes.into(),
    }
}

#[inline(never)]
fn add_to_words(
    (number, page): (u64, &mut Page),
    step: Step,
    part: Stretch,
    judge: &mut impl Judge,
) {
    for (lane, address) in part.lanes() {
        let index = step.first_index + lane;
        if let Some(rival) = add_access((number, page), step, index, address, judge) {
            judge.race(index, address, rival);
        }
    }
}

/// Adds the part of one access that is in this page, and gives an earlier one that it races with.
#[inline(always)]
fn add_access(
    (number, page): (u64, &mut Page),
    step: Step,
    index: u32,
    address: u64,
    judge: &mut impl Judge,
) -> Option<Record> {
    page.spread(step.epoch);
    let record = step.record.later_by(index);
    let start = address.wrapping_sub(number * PAGE) as i64;
    let mut rival = None;
    for (word, bytes) in words_of(start..start + i64::from(step.bytes)) {
        rival = page.add(word, record.to_bytes(bytes), |old| judge.distance(old, index)).or(rival);
    }
    rival
}
