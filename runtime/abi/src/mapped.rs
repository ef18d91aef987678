//! The bytes that the host has mapped, and a kernel's accesses to them.

use trefoil_nir::Touch;

use crate::{AccessSite, Extent, Launch, ReportClass, WorkItem};

/// A box of bytes that the host has mapped.
#[derive(Clone, Copy, Debug)]
pub struct MappedBox {
    start: u64,
    size: [u64; 3],
    pitches: [u64; 2],
    is_for_writing: bool,
}

impl MappedBox {
    /// `size` counts bytes, rows and slices. `pitches` are the bytes from row to row and from slice
    /// to slice, which must not run into each other.
    pub fn new(start: u64, size: [u64; 3], pitches: [u64; 2], is_for_writing: bool) -> Self {
        Self { start, size, pitches: pitches.map(|pitch| pitch.max(1)), is_for_writing }
    }

    /// Whether OpenCL leaves it undefined to read these bytes, or to write them.
    pub fn forbids(&self, bytes: Extent, writes: bool) -> bool {
        let is_touched = |first: u64| first - bytes.address < bytes.size;
        (writes || self.is_for_writing) && self.first_from(bytes.address).is_some_and(is_touched)
    }

    /// "reading" or "writing".
    pub fn purpose(&self) -> &'static str {
        if self.is_for_writing { "writing" } else { "reading" }
    }

    /// The first of its bytes that is not before `address`.
    fn first_from(&self, address: u64) -> Option<u64> {
        let ([width, rows, slices], [row_pitch, slice_pitch]) = (self.size, self.pitches);
        let offset = address.saturating_sub(self.start);
        let (mut slice, in_slice) = (offset / slice_pitch, offset % slice_pitch);
        let (mut row, mut column) = (in_slice / row_pitch, in_slice % row_pitch);
        if column >= width {
            (row, column) = (row + 1, 0);
        }
        if row >= rows {
            (slice, row, column) = (slice + 1, 0, 0);
        }
        (slice < slices).then(|| self.start + slice * slice_pitch + row * row_pitch + column)
    }
}

impl Launch<'_> {
    /// Reports an access at `address` that one of the [mapped boxes](Self::mapped) forbids.
    pub fn check_mapped(&self, access: &AccessSite, address: u64, item: WorkItem) {
        let bytes = Extent { address, size: access.bytes.into() };
        let Some(mapped) = self.mapped.iter().find(|it| it.forbids(bytes, access.writes)) else {
            return;
        };
        self.report(ReportClass::Mapped, access.site, || {
            let touch = if access.writes { Touch::Write } else { Touch::Read };
            let object = self.find_object(access.space, address);
            self.that_item_touches(item, touch, (access.space, bytes), object)
                .followed_by(format_args!(", which the host has mapped for {}", mapped.purpose()))
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gaps_between_rows_and_slices_are_not_mapped() {
        let mapped = MappedBox::new(100, [3, 2, 2], [5, 14], true);
        let is_mapped =
            |address| [100, 105, 114, 119].iter().any(|&row| (row..row + 3).contains(&address));
        for address in 90..140 {
            for size in 0..8 {
                let expected = (address..address + size).any(is_mapped);
                assert_eq!(mapped.forbids(Extent { address, size }, false), expected);
            }
        }
    }
}
