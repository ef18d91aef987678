//! Commands that copy and fill memory.

use std::ops::Range;

use trefoil_abi::Extent;
use trefoil_nir::Touch;

use crate::command::Work;
use crate::mapped::check_transfer;
use crate::unordered::{Deed, MOST_RANGES, Use};
use crate::{Buffer, Command, Error};

/// Bytes of a transfer that are worth a thread of their own.
const PIECE: usize = 1 << 20;
/// Bytes that take less time than handing them to another thread would.
const BRIEF: usize = 16 << 10;

/// Where a box of bytes lies in a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rect {
    /// The first byte, row and slice.
    pub origin: [usize; 3],
    /// Bytes from one row to the next.
    pub row_pitch: usize,
    /// Bytes from one slice to the next.
    pub slice_pitch: usize,
}

impl Rect {
    /// The bytes from the first to the last of a box of `size` bytes, rows and slices; `None` if
    /// the box is empty, its rows run into each other, or its end cannot be counted.
    pub fn span(&self, [width, rows, slices]: [usize; 3]) -> Option<Range<usize>> {
        if width == 0 || self.row_pitch < width {
            return None;
        }
        if self.slice_pitch < self.row_pitch.checked_mul(rows)? {
            return None;
        }
        let start = self.offset(self.origin)?;
        let len = self.offset([width, rows.checked_sub(1)?, slices.checked_sub(1)?])?;
        Some(start..start.checked_add(len)?)
    }

    fn offset(&self, [x, y, z]: [usize; 3]) -> Option<usize> {
        z.checked_mul(self.slice_pitch)?.checked_add(y.checked_mul(self.row_pitch)?)?.checked_add(x)
    }
}

impl Command {
    /// Copies all of `source` to `destination`, which must have the same size.
    pub fn copy(source: Buffer, destination: Buffer) -> Result<Self, Error> {
        if source.len() != destination.len() {
            return Err(Error::OutOfBounds);
        }
        if intersect(&source.addresses(), &destination.addresses()) {
            return Err(Error::Overlap);
        }
        destination.assume_written();
        Ok(Self::new(LinearCopy { source, destination }))
    }

    /// Copies a box of `size` bytes, rows and slices.
    pub fn copy_rect(
        source: (&Buffer, Rect),
        destination: (&Buffer, Rect),
        size: [usize; 3],
    ) -> Result<Self, Error> {
        let source = Rows::new(source, size)?;
        let destination = Rows::new(destination, size)?;
        if source.overlaps(&destination) {
            return Err(Error::Overlap);
        }
        destination.assume_written();
        Ok(Self::new(RectCopy { source, destination }))
    }

    /// Repeats `pattern` over `destination`, whose size must be a multiple of the pattern's.
    pub fn fill(destination: Buffer, pattern: &[u8]) -> Result<Self, Error> {
        if pattern.is_empty() || !destination.len().is_multiple_of(pattern.len()) {
            return Err(Error::OutOfBounds);
        }
        let block = block_of(pattern, destination.len());
        destination.assume_written();
        Ok(Self::new(Fill { destination, block }))
    }

    /// Repeats `pattern` along each row of a box of `size` bytes, rows and slices.
    pub fn fill_rect(
        destination: (&Buffer, Rect),
        size: [usize; 3],
        pattern: &[u8],
    ) -> Result<Self, Error> {
        let destination = Rows::new(destination, size)?;
        if !size[0].is_multiple_of(pattern.len()) {
            return Err(Error::OutOfBounds);
        }
        destination.assume_written();
        Ok(Self::new(RectFill { destination, block: block_of(pattern, size[0]) }))
    }
}

/// Whole patterns to fill `len` bytes with: a few kilobytes at a time run at the speed of `memcpy`.
fn block_of(pattern: &[u8], len: usize) -> Vec<u8> {
    pattern.repeat(len.min(4096).div_ceil(pattern.len()).max(1))
}

/// # Safety
/// The `len` bytes at `start` must be writable.
unsafe fn repeat(block: &[u8], start: *mut u8, len: usize) {
    for done in (0..len).step_by(block.len()) {
        // SAFETY: this stays within the `len` bytes, and the block is borrowed from elsewhere.
        unsafe {
            start.add(done).copy_from_nonoverlapping(block.as_ptr(), block.len().min(len - done))
        };
    }
}

fn intersect(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start.max(b.start) < a.end.min(b.end)
}

/// The part of `0..len` that these pieces cover.
fn covered(pieces: Range<u64>, piece_len: usize, len: usize) -> Range<usize> {
    pieces.start as usize * piece_len..len.min(pieces.end as usize * piece_len)
}

fn deed_of(doer: &str, uses: Vec<Use>) -> Option<Deed> {
    Some(Deed { doer: doer.to_owned(), uses, possible: None, origin: None })
}

struct LinearCopy {
    source: Buffer,
    destination: Buffer,
}

impl Work for LinearCopy {
    fn deed(&self) -> Option<Deed> {
        deed_of(
            "a copy",
            vec![
                Use::whole(&self.source, Touch::Read),
                Use::whole(&self.destination, Touch::Write),
            ],
        )
    }

    fn prepare(&self) {
        check_transfer(&self.source, std::iter::once(self.source.extent()), false);
        check_transfer(&self.destination, std::iter::once(self.destination.extent()), true);
    }

    fn is_repeatable(&self) -> bool {
        true
    }

    fn is_brief(&self) -> bool {
        self.source.len() <= BRIEF
    }

    fn pieces(&self) -> u64 {
        self.source.len().div_ceil(PIECE) as u64
    }

    fn run(&self, pieces: Range<u64>) -> Result<(), Error> {
        let bytes = covered(pieces, PIECE, self.source.len());
        // SAFETY: `bytes` lies inside both buffers, which do not overlap.
        unsafe {
            let source = self.source.as_ptr().add(bytes.start);
            source.copy_to_nonoverlapping(self.destination.as_ptr().add(bytes.start), bytes.len());
        }
        Ok(())
    }
}

/// The rows of a box that is known to lie inside its buffer.
struct Rows {
    span: Buffer,
    rect: Rect,
    size: [usize; 3],
}

impl Rows {
    fn new((buffer, rect): (&Buffer, Rect), size: [usize; 3]) -> Result<Self, Error> {
        let span = rect.span(size).ok_or(Error::OutOfBounds)?;
        Ok(Self { span: buffer.slice(span.start, span.len())?, rect, size })
    }

    /// Where each row starts, in increasing order.
    fn starts(&self) -> impl Iterator<Item = *mut u8> + Clone {
        let [_, rows, slices] = self.size;
        let Rect { row_pitch, slice_pitch, .. } = self.rect;
        (0..slices)
            .flat_map(move |z| (0..rows).map(move |y| z * slice_pitch + y * row_pitch))
            .map(|offset| self.span.as_ptr().wrapping_add(offset))
    }

    /// Tells the `uninit` check of the rows, and not of what lies between them.
    fn assume_written(&self) {
        let Some(written) = self.span.written() else { return };
        for start in self.starts() {
            written.mark(Extent { address: start.addr() as u64, size: self.size[0] as u64 });
        }
    }

    fn used(&self, touch: Touch) -> Use {
        let row = |start: *mut u8| start.addr() as u64..(start.addr() + self.size[0]) as u64;
        Use::new(&self.span, touch, self.starts().take(MOST_RANGES).map(row).collect())
    }

    fn check_mapped(&self, writes: bool) {
        let row =
            |start: *mut u8| Extent { address: start.addr() as u64, size: self.size[0] as u64 };
        check_transfer(&self.span, self.starts().map(row), writes);
    }

    /// Whether a byte is in both boxes. Their spans may interleave without that.
    fn overlaps(&self, other: &Self) -> bool {
        if !intersect(&self.span.addresses(), &other.span.addresses()) {
            return false;
        }
        let width = self.size[0];
        let mut theirs = other.starts().map(<*mut u8>::addr).peekable();
        self.starts().map(<*mut u8>::addr).any(|ours| {
            while theirs.next_if(|&start| start + width <= ours).is_some() {}
            theirs.peek().is_some_and(|&start| start < ours + width)
        })
    }
}

struct RectCopy {
    source: Rows,
    destination: Rows,
}

impl Work for RectCopy {
    fn deed(&self) -> Option<Deed> {
        deed_of("a copy", vec![self.source.used(Touch::Read), self.destination.used(Touch::Write)])
    }

    fn prepare(&self) {
        self.source.check_mapped(false);
        self.destination.check_mapped(true);
    }

    fn is_repeatable(&self) -> bool {
        true
    }

    fn is_brief(&self) -> bool {
        self.source.span.len() <= BRIEF
    }

    fn pieces(&self) -> u64 {
        1
    }

    fn run(&self, _: Range<u64>) -> Result<(), Error> {
        for (source, destination) in self.source.starts().zip(self.destination.starts()) {
            // SAFETY: each row lies inside its buffer, and the boxes share no byte.
            unsafe { source.copy_to_nonoverlapping(destination, self.source.size[0]) };
        }
        Ok(())
    }
}

struct Fill {
    destination: Buffer,
    /// A whole number of patterns.
    block: Vec<u8>,
}

impl Fill {
    fn piece_len(&self) -> usize {
        PIECE.next_multiple_of(self.block.len())
    }
}

impl Work for Fill {
    fn deed(&self) -> Option<Deed> {
        deed_of("a fill", vec![Use::whole(&self.destination, Touch::Write)])
    }

    fn prepare(&self) {
        check_transfer(&self.destination, std::iter::once(self.destination.extent()), true);
    }

    fn is_repeatable(&self) -> bool {
        true
    }

    fn is_brief(&self) -> bool {
        self.destination.len() <= BRIEF
    }

    fn pieces(&self) -> u64 {
        self.destination.len().div_ceil(self.piece_len()) as u64
    }

    fn run(&self, pieces: Range<u64>) -> Result<(), Error> {
        let bytes = covered(pieces, self.piece_len(), self.destination.len());
        // SAFETY: `bytes` lies inside the buffer.
        unsafe { repeat(&self.block, self.destination.as_ptr().add(bytes.start), bytes.len()) };
        Ok(())
    }
}

struct RectFill {
    destination: Rows,
    /// A whole number of patterns.
    block: Vec<u8>,
}

impl Work for RectFill {
    fn deed(&self) -> Option<Deed> {
        deed_of("a fill", vec![self.destination.used(Touch::Write)])
    }

    fn prepare(&self) {
        self.destination.check_mapped(true);
    }

    fn is_repeatable(&self) -> bool {
        true
    }

    fn is_brief(&self) -> bool {
        self.destination.span.len() <= BRIEF
    }

    fn pieces(&self) -> u64 {
        1
    }

    fn run(&self, _: Range<u64>) -> Result<(), Error> {
        for row in self.destination.starts() {
            // SAFETY: each row lies inside the buffer.
            unsafe { repeat(&self.block, row, self.destination.size[0]) };
        }
        Ok(())
    }
}
