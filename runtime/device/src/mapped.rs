//! The `mapped` check: commands that use bytes while the host has them mapped.
//!
//! A map lasts from when its command runs until the unmap's does. A launch that is given mapped
//! bytes runs on the simulator, which tests each access, so no other launch pays for the check.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use trefoil_abi::{Extent, MappedBox};

use crate::{Buffer, Command, Device, Error, Rect, ReportClass};

/// For all devices, since a transfer belongs to none.
static REGIONS: Mutex<Vec<Weak<Region>>> = Mutex::new(Vec::new());
/// Until this is set, commands take no lock.
static HAS_REGIONS: AtomicBool = AtomicBool::new(false);

/// The host's direct use of some of a buffer's bytes. It is over once it is dropped, at the latest.
pub struct Mapping(Option<Arc<Region>>);

struct Region {
    device: Device,
    /// From its first byte to its last.
    span: Buffer,
    bytes: MappedBox,
    is_mapped: AtomicBool,
}

impl Device {
    /// Tells the `mapped` check that the host will use a box of `size` bytes, rows and slices.
    pub fn mapping(
        &self,
        (buffer, rect): (&Buffer, Rect),
        size: [usize; 3],
        is_for_writing: bool,
    ) -> Result<Mapping, Error> {
        let span = rect.span(size).ok_or(Error::OutOfBounds)?;
        let span = buffer.slice(span.start, span.len())?;
        if !self.settings().checks.contains(ReportClass::Mapped) {
            return Ok(Mapping(None));
        }
        let pitches = [rect.row_pitch as u64, rect.slice_pitch as u64];
        let size = size.map(|side| side as u64);
        let bytes = MappedBox::new(span.extent().address, size, pitches, is_for_writing);
        let is_mapped = AtomicBool::new(false);
        let region = Arc::new(Region { device: self.clone(), span, bytes, is_mapped });
        REGIONS.lock().push(Arc::downgrade(&region));
        HAS_REGIONS.store(true, Ordering::Release);
        Ok(Mapping(Some(region)))
    }
}

impl Mapping {
    /// The command after which the bytes are the host's.
    pub fn begin(&self) -> Command {
        self.command(true)
    }

    /// The command after which they are the device's again.
    pub fn end(self) -> Command {
        self.command(false)
    }

    fn command(&self, is_mapped: bool) -> Command {
        match self.0.clone() {
            Some(region) => {
                Command::call(move || region.is_mapped.store(is_mapped, Ordering::Release))
            }
            None => Command::nothing(),
        }
    }
}

/// The regions that are mapped now, in the allocation that `buffer` is a view of. The host's side
/// of a transfer is in none, even if a map gave its address.
fn regions_of(buffer: &Buffer) -> Vec<Arc<Region>> {
    if !HAS_REGIONS.load(Ordering::Acquire) {
        return Vec::new();
    }
    let mut live: Vec<_> = {
        let mut regions = REGIONS.lock();
        regions.retain(|region| region.strong_count() > 0);
        regions.iter().filter_map(Weak::upgrade).collect()
    };
    live.retain(|it| it.is_mapped.load(Ordering::Acquire) && it.span.shares_storage_with(buffer));
    live
}

/// The mapped boxes that a kernel could trespass on through `buffer`.
pub(crate) fn boxes_in(buffer: &Buffer, may_write: bool) -> impl Iterator<Item = MappedBox> {
    let boxes = regions_of(buffer).into_iter().map(|region| region.bytes);
    boxes.filter(move |bytes| bytes.forbids(buffer.extent(), may_write))
}

/// Reports a transfer that uses `rows` of `buffer` while they are mapped.
pub(crate) fn check_transfer(
    buffer: &Buffer,
    rows: impl Iterator<Item = Extent> + Clone,
    writes: bool,
) {
    for region in regions_of(buffer) {
        if rows.clone().any(|row| region.bytes.forbids(row, writes)) {
            let verb = if writes { "writes to" } else { "reads from" };
            let (size, purpose) = (region.span.len(), region.bytes.purpose());
            let message = format!(
                "a transfer {verb} a region of {size} bytes that the host has mapped for {purpose}"
            );
            region.device.report_host(ReportClass::Mapped, message);
        }
    }
}
