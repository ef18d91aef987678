//! The checks of one access: its alignment, its object's terms, and races.

use std::array;
use std::cell::Cell;

use trefoil_nir::{Space, Touch, Watch};

use super::places::{Addresses, MOST_LANES, Places};
use super::race::Scene;
use super::{Checker, Watched};
use crate::{Extent, Launch, ReportClass, Site, WorkItem, lanes_of};

/// With a wider stride, the lanes of a step could span more than local memory's addresses do.
const WIDEST_STRIDE: i64 = 1 << 24;

/// The [address](Watch::address) of each active lane, from the operands of its probe.
pub fn addresses_of(
    watch: Watch,
    mask: u64,
    [bases, offsets, sizes]: [&[Cell<u64>]; 3],
) -> [Cell<u64>; MOST_LANES] {
    let row = [const { Cell::new(0) }; MOST_LANES];
    for lane in lanes_of(mask) {
        row[lane].set(watch.address(bases[lane].get(), offsets[lane].get(), sizes[lane].get()));
    }
    row
}

impl Launch<'_> {
    /// Does a [`Probe::Watch`](trefoil_nir::Probe::Watch) for lanes with one object, whose offsets
    /// are `offset` in lane zero and `stride` more in each further one. `mask` is not empty.
    #[inline]
    pub fn watch_evenly(
        &self,
        access: (Site, Watch),
        first: WorkItem,
        mask: u64,
        object: Extent,
        (offset, stride): (u64, i64),
    ) {
        let address_of = |lane: u32| {
            let offset = offset.wrapping_add_signed(stride.wrapping_mul(lane.into()));
            access.1.address(object.address, offset, object.size)
        };
        let ends_count = address_of(mask.trailing_zeros()) != 0 && address_of(mask.ilog2()) != 0;
        if ends_count && object.size != 0 && stride.unsigned_abs() <= WIDEST_STRIDE as u64 {
            let (address, stride) = (object.address.wrapping_add(offset), stride as i32);
            let addresses = Addresses::Even { first: address, stride };
            return self.watch(access, first, Places { mask, addresses });
        }
        let row: [_; MOST_LANES] = array::from_fn(|lane| Cell::new(address_of(lane as u32)));
        self.watch_each(access, first, mask, &row);
    }

    /// The same for lanes with any [addresses](Watch::address).
    pub fn watch_each(
        &self,
        access: (Site, Watch),
        first: WorkItem,
        mask: u64,
        addresses: &[Cell<u64>],
    ) {
        self.watch(access, first, Places { mask, addresses: Addresses::Listed(addresses) });
    }

    /// Does a [`Probe::Misaligned`](trefoil_nir::Probe::Misaligned).
    pub(super) fn report_misaligned(
        &self,
        access: (Site, Watch),
        first: WorkItem,
        places: Places<'_>,
    ) {
        let align = access.1.align;
        let fault = (ReportClass::Misaligned, &*format!("which is not aligned to {align} bytes"));
        self.report_lanes(fault, access, first, places, |address| address % u64::from(align) != 0);
    }

    #[inline(always)]
    fn watch(&self, access: (Site, Watch), first: WorkItem, places: Places<'_>) {
        let Some(Checker { shared, state }) = self.checker.filter(|_| places.mask != 0) else {
            return;
        };
        let (watch, state) = (access.1, &mut *state.borrow_mut());
        if !places.must_be_aligned(watch.align) {
            self.report_misaligned(access, first, places);
        }
        if watch.span.space.has_host_addresses() {
            self.check_terms(&shared.objects, access, first, places);
            if shared.keeps_footprint {
                let site = self.descriptors.is_some().then_some(access.0);
                state.footprint.add(site, watch, places);
            }
        }
        if watch.span.space != Space::Private && self.reports.checks().contains(ReportClass::Race) {
            state.races.access(Scene { launch: self, shared }, access, &first, places);
        }
    }

    /// Whether the access is one that its buffer's flags allow.
    #[inline]
    fn check_terms(
        &self,
        objects: &[Watched],
        access: (Site, Watch),
        first: WorkItem,
        places: Places<'_>,
    ) {
        let check = |fault, forbids: fn(&Watched) -> bool| {
            let mut forbidding = objects.iter().filter(|object| forbids(object)).peekable();
            if forbidding.peek().is_none() {
                return;
            }
            let hull = places.hull();
            let is_near = |Watched { extent, .. }: &Watched| {
                extent.address < hull.end && hull.start < extent.address + extent.size
            };
            // An object may be passed twice, and forbid the access as only one of the arguments.
            let is_forbidden = |address| {
                let mut holders =
                    objects.iter().filter(|object| object.extent.contains(address, 1));
                holders.next().is_some_and(forbids) && holders.all(forbids)
            };
            if forbidding.any(is_near) {
                self.report_lanes(fault, access, first, places, is_forbidden);
            }
        };
        if access.1.touch.writes() {
            check((ReportClass::WriteToReadOnly, "which is read-only"), |object| {
                object.is_read_only
            });
        }
        if access.1.reads() {
            let fault = (ReportClass::ReadFromWriteOnly, "which is write-only");
            check(fault, |object| object.is_write_only);
        }
    }

    #[cold]
    fn report_lanes(
        &self,
        (class, fault): (ReportClass, &str),
        (site, watch): (Site, Watch),
        first: WorkItem,
        places: Places<'_>,
        is_faulty: impl Fn(u64) -> bool,
    ) {
        let touch = match class {
            ReportClass::ReadFromWriteOnly if watch.updates => Touch::AtomicRead,
            _ => watch.touch,
        };
        for (lane, address) in places.lanes().filter(|&(_, address)| is_faulty(address)) {
            self.report(class, site, || {
                let (item, space) =
                    (WorkItem { index: first.index + lane, ..first }, watch.span.space);
                let bytes = Extent { address, size: watch.span.bytes.into() };
                self.that_item_touches(
                    item,
                    touch,
                    (space, bytes),
                    self.find_object(space, address),
                )
                .followed_by(format_args!(", {fault}"))
            });
        }
    }
}
