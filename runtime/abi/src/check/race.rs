//! The race check: each access is compared with those that its words remember.
//!
//! Order comes only from the kernel's own synchronisation, never from how an engine happened to run
//! it. So lanes in lockstep race like any others, and so do groups that one thread runs in turn.

use std::io::{self, Write};

use parking_lot::{Mutex, MutexGuard, Once};
use rustc_hash::FxHashMap;
use trefoil_nir::{Loc, Probe, Space, Span, Touch};

use super::Call;
use super::cell::{Cell, Moment, Packing, Record, SITE_BITS, WORD};
use super::order::Order;
use super::releases::Releases;
use crate::report::Finding;
use crate::{OtherAccess, ReportClass, Site, WorkItem};

/// The words whose cells are allocated and locked together.
const PAGE: u64 = 64;
const SHARDS: usize = 256;

type Pages = FxHashMap<u64, Box<[Cell]>>;

/// What the threads of a launch have done so far.
pub struct History {
    /// The cells of global memory, by page.
    shards: Box<[Mutex<Pages>]>,
    sites: Mutex<Vec<Site>>,
    releases: Mutex<Releases>,
}

impl Default for History {
    fn default() -> Self {
        let (sites, releases) = Default::default();
        Self { shards: (0..SHARDS).map(|_| Mutex::default()).collect(), sites, releases }
    }
}

impl History {
    /// Sites beyond those that a record can tell apart share the last number, which has no place.
    fn number(&self, site: Site) -> u16 {
        let mut sites = self.sites.lock();
        let number = sites.iter().position(|&known| known == site).unwrap_or(sites.len());
        if number == sites.len() && number + 1 < 1 << SITE_BITS {
            sites.push(site);
        }
        number as u16
    }

    fn site(&self, number: u16) -> Site {
        self.sites.lock().get(usize::from(number)).copied().unwrap_or(Loc::NONE.into())
    }
}

/// Keeps a page locked while neighbouring lanes use it.
struct GlobalCells<'a> {
    history: &'a History,
    held: Option<(u64, parking_lot::MappedMutexGuard<'a, [Cell]>)>,
}

impl GlobalCells<'_> {
    /// `None` if the host has no memory left for it.
    #[inline]
    fn get(&mut self, word: u64) -> Option<&mut Cell> {
        if self.held.as_ref().is_none_or(|held| held.0 != word / PAGE) {
            self.hold(word / PAGE);
        }
        self.held.as_mut()?.1.get_mut((word % PAGE) as usize)
    }

    fn hold(&mut self, page: u64) {
        self.held = None;
        // Neighbouring pages share a shard, so that a thread mostly keeps to one.
        let shard = (page / 16).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56;
        let allocate = || {
            let mut cells = Vec::new();
            if cells.try_reserve_exact(PAGE as usize).is_ok() {
                cells.resize(PAGE as usize, Cell::default());
            } else {
                static WARNED: Once = Once::new();
                let warning = b"trefoil: warning: out of memory, so some races may be missed\n";
                WARNED.call_once(|| _ = io::stderr().write_all(warning));
            }
            cells.into_boxed_slice()
        };
        let pages = self.history.shards[shard as usize % SHARDS].lock();
        self.held = Some((
            page,
            MutexGuard::map(pages, |pages| &mut **pages.entry(page).or_insert_with(allocate)),
        ));
    }
}

/// The race check of one work-group at a time.
#[derive(Default)]
pub struct Detector {
    order: Order,
    local: Vec<Cell>,
    local_packing: Packing,
    global_packing: Packing,
    site_numbers: FxHashMap<Site, u16>,
}

impl Detector {
    pub fn begin_group(&mut self, call: &Call<'_>) {
        let geometry = &call.launch.geometry;
        self.local_packing = Packing::new(geometry.group_size(), 1);
        self.global_packing = Packing::new(geometry.group_size(), geometry.group_count());
        let number = self.global_packing.cut_group(geometry.number_of(call.first.group));
        self.order.begin_group(number, geometry.group_size(), call.shared.subgroup_size);
        self.local.clear();
        let words = u64::from(call.launch.arguments.memory().end(Space::Local)).div_ceil(WORD);
        self.local.resize(words as usize, Cell::default());
    }

    pub fn synchronise(&mut self, call: &Call<'_>, probe: Probe) {
        self.order.synchronise(call, probe, &call.shared.history.releases);
    }

    pub fn access(&mut self, call: &Call<'_>, touch: Touch, span: Span) {
        let (history, is_local) = (&call.shared.history, span.space == Space::Local);
        if !is_local && span.space != Space::Global {
            return;
        }
        let site = *self.site_numbers.entry(call.site).or_insert_with(|| history.number(call.site));
        let packing = if is_local { self.local_packing } else { self.global_packing };
        let (group, time) = self.order.now();
        let access = packing.record(touch, site, group, time);
        let moment = |old| {
            if is_local { Moment { group, ..packing.moment(old) } } else { packing.moment(old) }
        };
        let mut global = GlobalCells { history, held: None };
        for (lane, start) in call.accesses() {
            let (index, end) = (call.item(lane).index, start.saturating_add(span.bytes.into()));
            let (horizon, mut rival) = (self.order.horizon(index), None);
            for word in start / WORD..end.div_ceil(WORD) {
                let first = word * WORD;
                let bytes =
                    0xf << start.saturating_sub(first) & 0xf >> (first + WORD).saturating_sub(end);
                let cell =
                    if is_local { self.local.get_mut(word as usize) } else { global.get(word) };
                let Some(cell) = cell else { continue };
                let precedes =
                    |old| self.order.precedes(moment(old), &horizon, span.space, &history.releases);
                rival = cell.add(access.by(index, bytes), precedes).or(rival);
            }
            if let Some(rival) = rival {
                report(
                    call,
                    lane,
                    (touch, span),
                    (rival, moment(rival)),
                    moment(rival).group == group,
                );
            }
        }
    }
}

#[cold]
fn report(
    call: &Call<'_>,
    lane: usize,
    (touch, span): (Touch, Span),
    (rival, moment): (Record, Moment),
    is_same_group: bool,
) {
    let (launch, other_site) = (call.launch, call.shared.history.site(rival.site()));
    launch.report_pair(ReportClass::Race, [call.site, other_site], || {
        let group =
            if is_same_group { call.first.group } else { launch.geometry.group(moment.group) };
        let work_item = launch.geometry.global_id(WorkItem { group, index: moment.index });
        let other =
            OtherAccess { place: launch.place(other_site), work_item, writes: rival.writes() };
        let text = format!(
            ", which work-item {} of {} work-group {}{} at {}, with nothing to order the two",
            launch.describe_id(work_item),
            if is_same_group { "the same" } else { "another" },
            if rival.is_atomic() { "atomically " } else { "" },
            if other.writes { "writes" } else { "reads" },
            other.place,
        );
        Finding { other: Some(other), ..call.describe(lane, touch, span) }.followed_by(text)
    });
}
