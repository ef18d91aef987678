//! The checkers that a kernel's [probes](Probe) call, in either engine.

mod cell;
mod initialized;
mod order;
mod race;
mod releases;

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use trefoil_nir::{Probe, Scope, Space, Span, Touch, Usage};

use crate::report::Finding;
use crate::{Extent, Launch, ReportClass, Site, WorkItem, lanes_of};
pub use initialized::Written;

/// One of a launch's objects in host memory, and what the checkers have to know of it.
#[derive(Clone)]
#[non_exhaustive]
pub struct Watched {
    /// Its bytes.
    pub extent: Extent,
    /// Whether kernels may only read it.
    pub is_read_only: bool,
    /// Which bytes have been given a value, unless all have.
    pub written: Option<Arc<Written>>,
}

impl Watched {
    /// An object that is initialised, and may be written.
    pub fn new(extent: Extent) -> Self {
        Self { extent, is_read_only: false, written: None }
    }
}

/// What the checkers of one launch share.
pub struct LaunchChecks {
    objects: Vec<Watched>,
    history: race::History,
    subgroup_size: u32,
}

impl LaunchChecks {
    /// For a launch that has not begun.
    pub fn new(objects: Vec<Watched>, subgroup_size: u32) -> Self {
        Self { objects, history: race::History::default(), subgroup_size }
    }

    /// An object may be passed twice, and be read-only as only one of the arguments.
    fn is_read_only(&self, address: u64) -> bool {
        let mut holders = self.objects.iter().filter(|object| object.extent.contains(address, 1));
        holders.next().is_some_and(|first| first.is_read_only)
            && holders.all(|object| object.is_read_only)
    }
}

/// The checkers of one thread, which runs one work-group at a time.
pub struct Checker<'a> {
    shared: &'a LaunchChecks,
    state: RefCell<State>,
}

#[derive(Default)]
struct State {
    /// The group that the rest is about.
    group: Option<[u64; 3]>,
    races: race::Detector,
    shadows: initialized::Shadows,
}

impl<'a> Checker<'a> {
    /// For a thread that runs some of the launch's work-groups.
    pub fn new(shared: &'a LaunchChecks) -> Self {
        Self { shared, state: RefCell::default() }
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

    fn describe(&self, lane: usize, touch: Touch, Span { space, bytes }: Span) -> Finding {
        let (launch, address) = (self.launch, self.addresses[lane].get());
        let bytes = Extent { address, size: bytes.into() };
        launch.that_item_touches(
            self.item(lane),
            touch,
            (space, bytes),
            launch.find_object(space, address),
        )
    }

    fn check_alignment(&self, touch: Touch, span: Span, align: u8) {
        for (lane, _) in self.accesses().filter(|found| found.1 & u64::from(align - 1) != 0) {
            self.launch.report(ReportClass::Misaligned, self.site, || {
                let rule = format_args!(", which is not aligned to {align} bytes");
                self.describe(lane, touch, span).followed_by(rule)
            });
        }
    }

    fn check_writable(&self, touch: Touch, span: Span) {
        if !self.shared.objects.iter().any(|object| object.is_read_only) {
            return;
        }
        for (lane, _) in self.accesses().filter(|found| self.shared.is_read_only(found.1)) {
            self.launch.report(ReportClass::WriteToReadOnly, self.site, || {
                self.describe(lane, touch, span).followed_by(", which is read-only")
            });
        }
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

    fn report_uninitialized(&self, usage: Usage, shadows: &initialized::Shadows) {
        let predicate = match usage {
            Usage::Branch => "branches on an uninitialised value",
            Usage::Address => "makes an address of an uninitialised value",
            Usage::Store => "stores an uninitialised value to global memory",
            Usage::Atomic => "has an uninitialised value in an atomic operation",
            _ => "prints an uninitialised value",
        };
        let launch = self.launch;
        for item in lanes_of(self.mask).map(|lane| self.item(lane)) {
            launch.report(ReportClass::Uninit, self.site, || {
                let finding = launch.that_item(item, predicate);
                let Some((site, space, address)) = shadows.last_bad_read(item) else {
                    return finding;
                };
                let (text, object) =
                    launch.describe_address(space, launch.find_object(space, address), address);
                let hint = format_args!("; it last read one {text}, at {}", launch.place(site));
                Finding { object, ..finding }.followed_by(hint)
            });
        }
    }
}

impl Launch<'_> {
    /// Does a probe for the lanes of `mask`, where lane zero is the work-item `first`. `rows` holds
    /// a row of lanes for each operand, and then one for the result.
    pub fn probe(
        &self,
        probe: Probe,
        site: Site,
        first: WorkItem,
        mask: u64,
        rows: [&[Cell<u64>]; 3],
    ) {
        if let Probe::Fault(fault, formula) = probe {
            return self.report_fault((fault, formula), site, first, mask, [rows[0], rows[1]]);
        }
        let [addresses, bits, results] = rows;
        let Some(Checker { shared, state }) = self.checker else {
            return lanes_of(mask)
                .filter(|_| matches!(probe, Probe::LoadShadow(_)))
                .for_each(|lane| results[lane].set(0));
        };
        let call = &Call { launch: self, shared, site, first, mask, addresses };
        let State { group, races, shadows } = &mut *state.borrow_mut();
        let wants = |class| self.reports.checks().contains(class);
        if group.replace(first.group.id) != Some(first.group.id) {
            wants(ReportClass::Race).then(|| races.begin_group(call));
            wants(ReportClass::Uninit).then(|| shadows.begin_group(call));
        }
        match probe {
            Probe::Access(touch, span, align) => {
                call.check_alignment(touch, span, align);
                if touch.writes() && span.space == Space::Global {
                    call.check_writable(touch, span);
                }
                wants(ReportClass::Race).then(|| races.access(call, touch, span));
            }
            Probe::LoadShadow(span) => shadows.load(call, span, results),
            Probe::StoreShadow(span) => shadows.store(call, span, bits),
            Probe::Uninitialized(usage) => call.report_uninitialized(usage, shadows),
            _ if wants(ReportClass::Race) => {
                if let Probe::Barrier(Scope::SubGroup, _) = probe {
                    call.check_whole_sub_group();
                }
                races.synchronise(call, probe);
            }
            _ => {}
        }
    }
}
