//! The checkers that a kernel's [probes](Probe) call, in either engine.

mod copies;
mod footprint;
mod initialized;
mod places;
mod race;
mod watch;
mod written;

use std::cell::{Cell, RefCell};
use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use trefoil_nir::{CopyStep, Probe, Scope, Touch, Watch};

use crate::{Extent, Launch, Place, ReportClass, Site, WorkItem, lanes_of};
use footprint::Footprint;
use places::{Addresses, Places};
use race::Scene;
use watch::addresses_of;
pub use written::Written;

/// One of a launch's objects in host memory, and what the checkers have to know of it.
#[derive(Clone)]
#[non_exhaustive]
pub struct Watched {
    /// Its bytes.
    pub extent: Extent,
    /// Whether kernels may only read it.
    pub is_read_only: bool,
    /// Whether they may only write it.
    pub is_write_only: bool,
    /// Which bytes have been given a value, unless all have.
    pub written: Option<Arc<Written>>,
}

impl Watched {
    /// An object that is initialised, and may be written.
    pub fn new(extent: Extent) -> Self {
        Self { extent, is_read_only: false, is_write_only: false, written: None }
    }
}

/// What the checkers of one launch share.
pub struct LaunchChecks {
    objects: Vec<Watched>,
    history: race::History,
    subgroup_size: u32,
    /// How many threads run the launch, if they may leave work for later.
    threads: Option<usize>,
    /// What they have left: the race checks that no thread is using.
    paused: Mutex<Vec<race::Detector>>,
    keeps_footprint: bool,
    footprint: Mutex<Footprint>,
}

impl LaunchChecks {
    /// For a launch that has not begun.
    pub fn new(objects: Vec<Watched>, subgroup_size: u32) -> Self {
        let (history, threads, paused, keeps_footprint, footprint) = Default::default();
        Self { objects, history, subgroup_size, threads, paused, keeps_footprint, footprint }
    }

    /// Lets the checkers of so many threads put work off, which is much quicker. Each must then
    /// [pause](Checker::pause) after its work-groups, and the launch must [finish](Self::finish).
    #[must_use]
    pub fn deferring(self, threads: NonZeroUsize, keeps_footprint: bool) -> Self {
        Self { threads: Some(threads.get()), keeps_footprint, ..self }
    }

    /// Reports the races between the threads' work-groups.
    pub fn finish(&self, launch: &Launch<'_>) {
        for mut races in self.paused.lock().drain(..) {
            races.hand_in(Scene { launch, shared: self });
        }
    }

    /// With `keeps_footprint`, the first `most` ranges of host addresses that probes saw touched so.
    pub fn footprint(&self, touch: Touch, most: usize) -> Vec<Range<u64>> {
        self.footprint.lock().ranges(touch, most)
    }

    /// The same for each place in the source. It is only kept for a launch with descriptors.
    pub fn footprint_by_place(
        &self,
        launch: &Launch<'_>,
        most: usize,
    ) -> Vec<(Touch, Place, Vec<Range<u64>>)> {
        let sites = self.footprint.lock().ranges_by_site(most).into_iter();
        sites.map(|(touch, site, ranges)| (touch, launch.place(site), ranges)).collect()
    }
}

/// The checkers of one thread, which runs one work-group at a time.
pub struct Checker<'a> {
    shared: &'a LaunchChecks,
    state: RefCell<State>,
}

#[derive(Default)]
struct State {
    races: race::Detector,
    footprint: Footprint,
    copies: copies::Copies,
}

impl<'a> Checker<'a> {
    /// For a thread that runs some of the launch's work-groups.
    pub fn new(shared: &'a LaunchChecks) -> Self {
        let races = shared.paused.lock().pop().unwrap_or_default();
        Self { shared, state: RefCell::new(State { races, ..State::default() }) }
    }

    /// Ends a checker of a [deferring](LaunchChecks::deferring) launch. The next takes its work on.
    pub fn pause(&self, launch: &Launch<'_>) {
        let State { mut races, mut footprint, .. } = self.state.take();
        races.pause(Scene { launch, shared: self.shared });
        self.shared.paused.lock().push(races);
        self.shared.footprint.lock().absorb(&mut footprint);
    }
}

/// One probe, by some neighbouring work-items.
#[derive(Clone, Copy)]
struct Call<'a> {
    launch: &'a Launch<'a>,
    shared: &'a LaunchChecks,
    site: Site,
    first: WorkItem,
    mask: u64,
    addresses: &'a [Cell<u64>],
}

impl Call<'_> {
    fn item(&self, lane: usize) -> WorkItem {
        WorkItem { index: self.first.index + lane as u32, ..self.first }
    }

    /// The numbers in their group of the active work-items.
    fn indices(&self) -> impl Iterator<Item = usize> + use<> {
        let first = self.first.index as usize;
        lanes_of(self.mask).map(move |lane| first + lane)
    }

    /// Each active lane whose access goes ahead, with its address.
    fn accesses(&self) -> impl Iterator<Item = (usize, u64)> {
        lanes_of(self.mask)
            .map(|lane| (lane, self.addresses[lane].get()))
            .filter(|found| found.1 != 0)
    }

    fn check_whole_sub_group(&self) {
        let present =
            (self.first.group.item_count() - self.first.index).min(self.shared.subgroup_size);
        if self.mask.count_ones() < present {
            self.launch.report(ReportClass::BarrierDivergence, self.site, || {
                let item = self.item(self.mask.trailing_zeros() as usize);
                self.launch
                    .that_item(item, "reaches this barrier without the rest of its sub-group")
            });
        }
    }
}

impl Launch<'_> {
    /// Whether a step's probe of a work-group barrier has nothing to tell, as all but the first's.
    #[inline]
    fn is_barrier_known(&self, first: &WorkItem) -> bool {
        self.checker.is_none_or(|Checker { shared, state }| {
            !state.borrow_mut().races.is_first_past_barrier(Scene { launch: self, shared }, first)
        })
    }

    /// Does a probe for the lanes of `mask`, where lane zero is the work-item `first`. `rows` holds
    /// a row of lanes for each operand, and then one for the result.
    #[inline]
    pub fn probe(
        &self,
        probe: Probe,
        site: Site,
        first: WorkItem,
        mask: u64,
        rows: [&[Cell<u64>]; 3],
    ) {
        let is_barrier = matches!(probe, Probe::Barrier(waiting, _) if waiting >= Scope::WorkGroup);
        if !(is_barrier && self.is_barrier_known(&first)) {
            self.tell_checkers(probe, site, first, mask, rows);
        }
    }

    fn tell_checkers(
        &self,
        probe: Probe,
        site: Site,
        first: WorkItem,
        mask: u64,
        rows: [&[Cell<u64>]; 3],
    ) {
        match probe {
            Probe::Fault(fault, formula) => {
                return self.report_fault((fault, formula), site, first, mask, [rows[0], rows[1]]);
            }
            Probe::Debug(progress) => {
                if let Some(observer) = self.observer {
                    observer.advance(
                        self,
                        (progress, site.loc()),
                        (first, mask),
                        [rows[0], rows[1]],
                    );
                }
                return;
            }
            Probe::Watch(watch) => {
                return self.watch_each(
                    (site, watch),
                    first,
                    mask,
                    &addresses_of(watch, mask, rows),
                );
            }
            Probe::Misaligned(watch) => {
                let addresses = Addresses::Listed(&addresses_of(watch, mask, rows));
                return self.report_misaligned((site, watch), first, Places { mask, addresses });
            }
            Probe::Access(touch, span, align) => {
                return self.watch_each(
                    (site, Watch::new(touch, span, align)),
                    first,
                    mask,
                    rows[0],
                );
            }
            Probe::Uninitialized(usage) => {
                return self.report_uninitialized((usage, site), first, mask, None);
            }
            Probe::UninitializedFrom(usage) => {
                return self.report_uninitialized((usage, site), first, mask, Some(rows[0]));
            }
            Probe::Copy(step) if let Some(checker) = self.checker => {
                let copies = &mut checker.state.borrow_mut().copies;
                return copies.step(self, (step, site), (first, mask), rows);
            }
            Probe::StoreShadow(_) => return,
            Probe::LoadShadow(_) | Probe::Copy(CopyStep::Start) => {
                return lanes_of(mask).for_each(|lane| rows[2][lane].set(0));
            }
            _ => {}
        }
        let wants_races = self.reports.checks().contains(ReportClass::Race);
        let Some(Checker { shared, state }) = self.checker.filter(|_| wants_races) else { return };
        let call = &Call { launch: self, shared, site, first, mask, addresses: rows[0] };
        if let Probe::Barrier(Scope::SubGroup, _) = probe {
            call.check_whole_sub_group();
        }
        state.borrow_mut().races.synchronise(call, probe);
    }
}
