//! What a debugger is told of a launch on the simulator.

use std::cell::Cell;
use std::{ptr, slice};

use trefoil_nir::{Loc, Progress, Space};

use crate::{Extent, Launch, WorkGroup, WorkItem};

/// Follows the work-groups that one thread runs. The launch stands still while a method runs.
pub trait Observer {
    /// `memory` can be read until the group ends.
    fn begin_group(&self, launch: &Launch<'_>, group: WorkGroup, memory: GroupMemory);
    /// The lanes of `mask` have come to a [probe](trefoil_nir::Probe::Debug) with these operands.
    fn advance(
        &self,
        launch: &Launch<'_>,
        at: (Progress, Loc),
        lanes: (WorkItem, u64),
        operands: [&[Cell<u64>]; 2],
    );
    /// A work-item has written some bytes, unless they are outside their object.
    fn stored(&self, launch: &Launch<'_>, item: WorkItem, space: Space, bytes: Extent);
    /// A check has found a new fault.
    fn found_fault(&self, launch: &Launch<'_>, item: Option<WorkItem>);
    /// The group has ended.
    fn end_group(&self, launch: &Launch<'_>);
}

/// Where a running group's local memory lies in the host's, and its work-items' private memory.
#[derive(Clone, Copy)]
pub struct GroupMemory {
    local: usize,
    private: usize,
    frame: usize,
}

impl GroupMemory {
    /// Each work-item's private memory comes `frame` bytes after that of the one before.
    pub fn new(local: *mut u8, private: *mut u8, frame: usize) -> Self {
        Self { local: local.expose_provenance(), private: private.expose_provenance(), frame }
    }

    /// Some bytes as the work-item numbered `index` sees them, if they lie in one object.
    ///
    /// # Safety
    ///
    /// The group must be one of `launch` that has not ended, and have that work-item.
    pub unsafe fn read(
        &self,
        launch: &Launch<'_>,
        index: u32,
        space: Space,
        bytes: Extent,
    ) -> Option<Vec<u8>> {
        let object = launch.find_object(space, bytes.address);
        let window = match space {
            Space::Global | Space::Constant => 0,
            Space::Local => self.local,
            Space::Private => self.private + index as usize * self.frame,
        };
        let start = ptr::with_exposed_provenance::<u8>(window.wrapping_add(bytes.address as usize));
        // SAFETY: the bytes are in a live object, and by the contract its memory is at the window.
        (object.size > 0 && object.contains(bytes.address, bytes.size))
            .then(|| unsafe { slice::from_raw_parts(start, bytes.size as usize) }.to_vec())
    }
}

impl Launch<'_> {
    /// The name of an argument's or a variable's object, as a report gives it.
    pub fn name_of(&self, space: Space, object: Extent) -> Option<String> {
        self.describe_address(space, object, object.address).1?.name
    }
}
