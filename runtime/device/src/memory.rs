//! Device memory, which is host memory: an address means the same to a kernel and to the host.

use std::alloc::{self, Layout};
use std::fmt;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Weak};

use memmap2::{MmapOptions, MmapRaw};
use trefoil_abi::{Extent, Watched, Written};

use crate::Error;
use crate::limits::BUFFER_ALIGNMENT;

const HUGE_PAGE: usize = 2 << 20;

/// What keeps a buffer's bytes alive.
enum Storage {
    Heap { start: NonNull<u8>, layout: Layout },
    Pages(MmapRaw),
    Borrowed,
}

impl Drop for Storage {
    fn drop(&mut self) {
        if let Self::Heap { start, layout } = *self {
            // SAFETY: `Buffer::on_heap` allocated `start` with this layout, and no view is left.
            unsafe { alloc::dealloc(start.as_ptr(), layout) };
        }
    }
}

// SAFETY: the pointer is only used to free the block, which any thread may do.
unsafe impl Send for Storage {}
// SAFETY: a shared `Storage` offers no access to the block.
unsafe impl Sync for Storage {}

/// Tells whether a buffer's bytes are still there, without keeping them.
pub(crate) struct Allocation(Weak<Storage>);

impl Allocation {
    pub(crate) fn is_live(&self) -> bool {
        self.0.strong_count() > 0
    }
}

/// A range of bytes that kernels and commands can use. Clones and slices share the bytes.
///
/// The bytes are never lent out as a Rust reference. Commands that are not ordered by a queue or
/// an event, and touch the same bytes, leave unspecified values there.
#[derive(Clone)]
pub struct Buffer {
    storage: Arc<Storage>,
    address: usize,
    len: usize,
    is_read_only: bool,
    is_write_only: bool,
    /// For the whole storage, if the `uninit` check follows it.
    written: Option<Arc<Written>>,
}

impl Buffer {
    /// Allocates `len` zero bytes, aligned to [`BUFFER_ALIGNMENT`].
    pub fn zeroed(len: usize) -> Result<Self, Error> {
        let buffer = if len >= HUGE_PAGE { Self::on_huge_pages(len) } else { Self::on_heap(len) };
        buffer.ok_or(Error::OutOfMemory(len))
    }

    /// Allocates a copy of `bytes`.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let buffer = Self::zeroed(bytes.len())?;
        // SAFETY: the new buffer has this length and nothing else uses it yet.
        unsafe { buffer.as_ptr().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        Ok(buffer)
    }

    /// Uses the host's own memory in place.
    ///
    /// # Safety
    /// The `len` bytes at `start` must stay valid for whatever commands do with the buffer, until
    /// those commands have finished.
    pub unsafe fn borrowing(start: *mut u8, len: usize) -> Self {
        Self::over(Storage::Borrowed, start.expose_provenance(), len)
    }

    fn over(storage: Storage, address: usize, len: usize) -> Self {
        Self {
            storage: Arc::new(storage),
            address,
            len,
            is_read_only: false,
            is_write_only: false,
            written: None,
        }
    }

    fn on_heap(len: usize) -> Option<Self> {
        let layout = Layout::from_size_align(len.max(1), BUFFER_ALIGNMENT).ok()?;
        // SAFETY: the layout's size is not zero.
        let start = NonNull::new(unsafe { alloc::alloc_zeroed(layout) })?;
        Some(Self::over(Storage::Heap { start, layout }, start.as_ptr().expose_provenance(), len))
    }

    fn on_huge_pages(len: usize) -> Option<Self> {
        // Buffers that all began on a page boundary would compete for the same cache sets.
        static SERIAL: AtomicUsize = AtomicUsize::new(0);
        let stagger = SERIAL.fetch_add(1, Ordering::Relaxed) % 16 * 9 * BUFFER_ALIGNMENT;

        let reserved = len.checked_add(HUGE_PAGE + stagger)?;
        let mapping = MmapRaw::from(MmapOptions::new().len(reserved).map_anon().ok()?);
        // Only advice: small pages work too.
        #[cfg(target_os = "linux")]
        let _ = mapping.advise(memmap2::Advice::HugePage);
        let first_page = mapping.as_mut_ptr().expose_provenance().next_multiple_of(HUGE_PAGE);
        Some(Self::over(Storage::Pages(mapping), first_page + stagger, len))
    }

    /// A view of `len` bytes from `offset`. A kernel that is given the view is kept inside it.
    pub fn slice(&self, offset: usize, len: usize) -> Result<Self, Error> {
        if offset.checked_add(len).is_none_or(|end| end > self.len) {
            return Err(Error::OutOfBounds);
        }
        Ok(Self { address: self.address + offset, len, ..self.clone() })
    }

    /// A view that the `write-to-read-only` check does not let kernels write.
    #[must_use]
    pub fn read_only(self) -> Self {
        Self { is_read_only: true, ..self }
    }

    /// A view that the `read-from-write-only` check does not let kernels read.
    #[must_use]
    pub fn write_only(self) -> Self {
        Self { is_write_only: true, ..self }
    }

    pub(crate) fn is_read_only(&self) -> bool {
        self.is_read_only
    }

    pub(crate) fn is_write_only(&self) -> bool {
        self.is_write_only
    }

    pub(crate) fn allocation(&self) -> Allocation {
        Allocation(Arc::downgrade(&self.storage))
    }

    /// Tells the `uninit` check that the bytes have values, which the host gave them directly.
    pub fn assume_written(&self) {
        self.written.as_ref().inspect(|written| written.mark(self.extent()));
    }

    pub(crate) fn with_nothing_written(self) -> Result<Self, Error> {
        let written = Written::new(self.extent()).ok_or(Error::OutOfMemory(self.len / 8))?;
        Ok(Self { written: Some(Arc::new(written)), ..self })
    }

    pub(crate) fn written(&self) -> Option<&Written> {
        self.written.as_deref()
    }

    pub(crate) fn watched(&self) -> Watched {
        let mut watched = Watched::new(self.extent());
        (watched.is_read_only, watched.written) = (self.is_read_only, self.written.clone());
        watched.is_write_only = self.is_write_only;
        watched
    }

    /// The size in bytes.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether the size is zero.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The first byte.
    pub fn as_ptr(&self) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(self.address)
    }

    /// The addresses that the buffer covers.
    pub fn addresses(&self) -> Range<usize> {
        self.address..self.address.saturating_add(self.len)
    }

    /// The addresses of the whole allocation, any of which a pointer into a shared block may reach.
    pub(crate) fn reach(&self) -> Range<usize> {
        match &*self.storage {
            Storage::Heap { start, layout } => {
                start.addr().get()..start.addr().get() + layout.size()
            }
            Storage::Pages(mapping) => {
                mapping.as_ptr().addr()..mapping.as_ptr().addr() + mapping.len()
            }
            Storage::Borrowed => self.addresses(),
        }
    }

    /// Whether nothing else can reach the bytes, or keeps a record of them.
    pub(crate) fn is_sole_owner(&self) -> bool {
        self.is_owned() && Arc::strong_count(&self.storage) == 1 && self.written.is_none()
    }

    pub(crate) fn shares_storage_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.storage, &other.storage)
    }

    /// Whether Trefoil allocated the bytes.
    pub(crate) fn is_owned(&self) -> bool {
        !matches!(*self.storage, Storage::Borrowed)
    }

    pub(crate) fn extent(&self) -> Extent {
        Extent { address: self.address as u64, size: self.len as u64 }
    }
}

impl fmt::Debug for Buffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Buffer({} bytes at {:#x})", self.len, self.address)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn buffers_of_every_size_are_aligned() {
        for len in [0, 1, 1000, HUGE_PAGE, HUGE_PAGE + 1] {
            let buffer = Buffer::zeroed(len).unwrap();
            assert_eq!((buffer.len(), buffer.address % BUFFER_ALIGNMENT), (len, 0));
        }
    }

    #[test]
    fn an_impossible_size_is_an_error() {
        for len in [usize::MAX, 1 << 60] {
            assert_eq!(Buffer::zeroed(len).unwrap_err(), Error::OutOfMemory(len));
        }
    }

    #[test]
    fn a_slice_stays_inside_its_buffer() {
        let buffer = Buffer::zeroed(16).unwrap();
        assert_eq!(buffer.slice(4, 12).unwrap().addresses().end, buffer.addresses().end);
        assert_eq!(buffer.slice(4, 13).unwrap_err(), Error::OutOfBounds);
        assert_eq!(buffer.slice(usize::MAX, 2).unwrap_err(), Error::OutOfBounds);
    }
}
