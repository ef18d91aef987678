//! The runtime's part of the `uninit` check: it finds the shadows of host memory, and words reports.

use std::cell::Cell;

use trefoil_nir::{Space, Usage};

use super::written::{Written, shadow_of_written};
use crate::report::Finding;
use crate::{Extent, Launch, ReportClass, Site, Watched, WorkItem, lanes_of};

impl Watched {
    /// The bytes that a kernel takes for its shadow.
    pub fn shadow(&self) -> Extent {
        let own = self.written.as_ref().and_then(|written| written.shadow_of(self.extent));
        own.unwrap_or_else(|| shadow_of_written(self.extent.size))
    }
}

impl Launch<'_> {
    /// Does [`Op::FindShadow`](trefoil_nir::Op::FindShadow) for the lanes of `mask`. Each pair is a
    /// row of addresses and a row of sizes.
    pub fn find_shadows(&self, mask: u64, objects: [&[Cell<u64>]; 2], shadows: [&[Cell<u64>]; 2]) {
        let find = |object: Extent| {
            let own = self.records_near(object.address).find_map(|record| record.shadow_of(object));
            (object, own.unwrap_or_else(|| shadow_of_written(object.size)))
        };
        let mut last: Option<(Extent, Extent)> = None;
        for lane in lanes_of(mask) {
            let object = Extent { address: objects[0][lane].get(), size: objects[1][lane].get() };
            last.take_if(|last| last.0 != object);
            let (_, shadow) = last.get_or_insert_with(|| find(object));
            shadows[0][lane].set(shadow.address);
            shadows[1][lane].set(shadow.size);
        }
    }

    /// Some records, among which is that of the allocation at `address` if it has one.
    fn records_near(&self, address: u64) -> impl Iterator<Item = &Written> {
        let objects = self.checker.map_or(&[][..], |checker| &checker.shared.objects);
        let blocks = self.shared_blocks.filter(|_| self.checker.is_some());
        let of_block = blocks.into_iter().filter_map(move |blocks| blocks.written_at(address));
        objects.iter().filter_map(|object| object.written.as_deref()).chain(of_block)
    }

    /// For a store whose object only the judge could find, so that the kernel has missed its shadow.
    pub(crate) fn mark_written(&self, bytes: Extent) {
        self.records_near(bytes.address).for_each(|written| written.mark(bytes));
    }

    /// The bytes that have a shadow at a fixed distance, among which is that at `address`.
    pub(crate) fn shadowed_at(&self, space: Space, address: u64) -> Option<(Extent, u64)> {
        if space.has_host_addresses() {
            return self.records_near(0).find_map(|written| written.shadowed_at(address));
        }
        let shadow = self.arguments.memory().shadow(space);
        Some((Extent { address: 0, size: shadow.len() as u64 }, shadow.start as u64))
    }

    /// Reports a use by the lanes of `mask`, where lane zero is the work-item `first`.
    #[cold]
    pub(super) fn report_uninitialized(
        &self,
        (usage, site): (Usage, Site),
        first: WorkItem,
        mask: u64,
        origins: Option<&[Cell<u64>]>,
    ) {
        let predicate = match usage {
            Usage::Branch => "branches on an uninitialised value",
            Usage::Address => "makes an address of an uninitialised value",
            Usage::Store => "stores an uninitialised value to global memory",
            Usage::Atomic => "has an uninitialised value in an atomic operation",
            _ => "prints an uninitialised value",
        };
        for lane in lanes_of(mask) {
            self.report(ReportClass::Uninit, site, || {
                let item = WorkItem { index: first.index + lane as u32, ..first };
                let origin = origins.map_or(0, |origins| origins[lane].get());
                self.with_origin(self.that_item(item, predicate), origin)
            });
        }
    }

    /// Adds where the work-item last read uninitialised memory: likely where the value came from.
    fn with_origin(&self, finding: Finding, origin: u64) -> Finding {
        /// How often an object may cross a multiple of 4 GiB.
        const MOST_CARRIES: u64 = 64;
        let layout = self.arguments.memory().shadows.as_ref();
        let Some((loc, space, lowest)) = layout.and_then(|layout| layout.origin(origin)) else {
            return finding;
        };
        let mut candidates = (0..MOST_CARRIES).map(|carries| lowest + (carries << 32));
        let is_live = |&address: &u64| self.find_object(space, address).contains(address, 1);
        let address = candidates.find(is_live).unwrap_or(lowest);
        let (text, object) =
            self.describe_address(space, self.find_object(space, address), address);
        let hint = format_args!("; it last read one {text}, at {}", self.place(loc.into()));
        Finding { object, ..finding }.followed_by(hint)
    }
}
