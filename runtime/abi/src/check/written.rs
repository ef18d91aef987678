//! Which bytes of an allocation in host memory are uninitialised.
//!
//! Kernels load and store its shadow themselves. That has a byte for each byte: all ones until
//! anything is stored there, and zero ever after.

use std::cell::UnsafeCell;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};

use memmap2::{MmapOptions, MmapRaw};
use parking_lot::Mutex;

use crate::Extent;

const LINE: usize = 128;
/// A program may touch both ends of many large buffers only to see how much memory there is.
const MOST_ISLANDS: usize = 64;

/// Aligned as buffers are, so that a vector's shadow crosses no more cache lines than the vector.
#[repr(align(128))]
struct Line(#[expect(dead_code, reason = "pointers reach it")] UnsafeCell<[u64; LINE / 8]>);

// SAFETY: no reference to the bytes is ever made, and all that race for one store the same value.
unsafe impl Sync for Line {}

/// Which bytes of an allocation have been written, by the host or by a kernel.
pub struct Written {
    extent: Extent,
    /// The bytes from the start that are known to be written. It may lag behind the shadow.
    prefix: AtomicU64,
    /// Made when it is first needed, since the host mostly fills a buffer before that. `None` if
    /// there was no memory for it, and then all counts as written.
    shadow: OnceLock<Option<Box<[Line]>>>,
    /// The other offsets that the host has written, in order, while there is no shadow. The lock
    /// also keeps the prefix from growing while the shadow is being made of both.
    islands: Mutex<Vec<Range<u64>>>,
}

impl Written {
    /// With none written, unless no allocation can be that large.
    pub fn new(extent: Extent) -> Option<Self> {
        isize::try_from(extent.size).ok()?;
        let (prefix, shadow, islands) = Default::default();
        Some(Self { extent, prefix, shadow, islands })
    }

    /// Notes that these bytes have values. Any outside the allocation are ignored.
    pub fn mark(&self, bytes: Extent) {
        let offset =
            |address: u64| address.saturating_sub(self.extent.address).min(self.extent.size);
        let end = offset(bytes.address.saturating_add(bytes.size));
        let mut islands = self.islands.lock();
        let prefix = self.prefix.load(Ordering::Relaxed);
        let start = offset(bytes.address).max(prefix);
        if start >= end {
            return;
        }
        if self.shadow.get().is_none() && islands.len() < MOST_ISLANDS {
            let position = islands.partition_point(|island| island.start < start);
            islands.insert(position, start..end);
            let mut prefix = prefix;
            while islands.first().is_some_and(|island| island.start <= prefix) {
                prefix = prefix.max(islands.remove(0).end);
            }
            self.prefix.fetch_max(prefix, Ordering::Release);
            return;
        }
        if let Some(shadow) = self.made_shadow(&islands) {
            // SAFETY: the shadow is as long as the allocation, and the bytes are in cells.
            unsafe { shadow.add(start as usize).write_bytes(0, (end - start) as usize) };
        }
        if start == prefix {
            self.prefix.fetch_max(end, Ordering::Release);
        }
    }

    /// Whether every byte of the allocation has been written. All calls together read the shadow once.
    pub fn is_complete(&self) -> bool {
        let mut prefix = self.prefix.load(Ordering::Acquire) as usize;
        let size = self.extent.size as usize;
        if let Some(Some(lines)) = self.shadow.get().filter(|_| prefix < size) {
            let words = lines.as_ptr().cast::<u64>();
            // SAFETY: the word is inside the lines. A kernel may be clearing bytes of it meanwhile.
            while prefix < size && unsafe { words.add(prefix / 8).read_volatile() } == 0 {
                prefix = (prefix / 8 * 8 + 8).min(size);
            }
            self.prefix.fetch_max(prefix as u64, Ordering::Release);
        }
        prefix >= size
    }

    /// The shadow of those of `bytes` that are in the allocation, if they start there and it still
    /// has a need for one.
    pub(crate) fn shadow_of(&self, bytes: Extent) -> Option<Extent> {
        let is_open = self.prefix.load(Ordering::Acquire) < self.extent.size;
        if !is_open || !self.extent.contains(bytes.address, 1) {
            return None;
        }
        let islands = self.shadow.get().is_none().then(|| self.islands.lock());
        let islands = islands.as_deref().map_or(&[][..], Vec::as_slice);
        let (start, offset) = (self.made_shadow(islands)?, bytes.address - self.extent.address);
        let address = start.expose_provenance() as u64 + offset;
        Some(Extent { address, size: bytes.size.min(self.extent.size - offset) })
    }

    /// The allocation, and how far above it its shadow lies, if `address` is in that shadow.
    pub(crate) fn shadowed_at(&self, address: u64) -> Option<(Extent, u64)> {
        let start = self.shadow.get()?.as_ref()?.as_ptr().addr() as u64;
        let distance = start.wrapping_sub(self.extent.address);
        self.extent.contains(address.wrapping_sub(distance), 1).then_some((self.extent, distance))
    }

    /// The caller must hold the lock of the islands, unless the shadow has been made.
    fn made_shadow(&self, islands: &[Range<u64>]) -> Option<*mut u8> {
        let make = || {
            let (prefix, size) = (self.prefix.load(Ordering::Relaxed), self.extent.size as usize);
            let mut lines = Vec::new();
            if lines.try_reserve_exact(size.div_ceil(LINE)).is_err() {
                self.prefix.store(self.extent.size, Ordering::Release);
                return None;
            }
            lines.resize_with(size.div_ceil(LINE), || Line(UnsafeCell::new([u64::MAX; LINE / 8])));
            let start = lines.as_mut_ptr().cast::<u8>();
            // SAFETY: all runs are inside the lines. The last is past the allocation's end.
            unsafe {
                for run in islands.iter().chain([&(0..prefix)]) {
                    start.add(run.start as usize).write_bytes(0, (run.end - run.start) as usize);
                }
                start.add(size).write_bytes(0, lines.len() * LINE - size);
            }
            Some(lines.into())
        };
        Some(self.shadow.get_or_init(make).as_ref()?.as_ptr().cast_mut().cast())
    }
}

/// The shadow of any `size` bytes that are all written: zeros, which stores to shadows leave as they
/// are. Where the host refuses that much, it is shorter.
pub(crate) fn shadow_of_written(size: u64) -> Extent {
    /// Pages cost nothing until they are touched, so one mapping mostly serves the whole process.
    const LEAST_BITS: u32 = 28;
    static BY_SIZE: [OnceLock<Option<MmapRaw>>; 64] = [const { OnceLock::new() }; 64];

    let bits = (u64::BITS - size.leading_zeros()).clamp(LEAST_BITS, 62);
    let map =
        || MmapOptions::new().len(1 << bits).no_reserve_swap().map_anon().ok().map(MmapRaw::from);
    BY_SIZE[bits as usize].get_or_init(map).as_ref().map_or_else(Extent::default, |zeros| Extent {
        address: zeros.as_mut_ptr().expose_provenance() as u64,
        size: size.min(zeros.len() as u64),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(address: u64, size: u64) -> Extent {
        Extent { address, size }
    }

    fn shadow_bytes(written: &Written, bytes: Extent) -> Vec<u8> {
        let Extent { address, size } = written.shadow_of(bytes).unwrap();
        let start = std::ptr::with_exposed_provenance(address as usize);
        // SAFETY: the shadow has these bytes, and nothing else uses them.
        unsafe { std::slice::from_raw_parts(start, size as usize) }.to_vec()
    }

    #[test]
    fn unwritten_bytes_show_in_the_shadow() {
        let written = Written::new(at(1000, 130)).unwrap();
        written.mark(at(990, 12));
        written.mark(at(1062, 3));
        written.mark(at(1128, 500));
        assert_eq!(shadow_bytes(&written, at(1000, 3)), [0, 0, 0xff]);
        assert_eq!(shadow_bytes(&written, at(1061, 5)), [0xff, 0, 0, 0, 0xff]);
        assert_eq!(shadow_bytes(&written, at(1127, 4)), [0xff, 0, 0]);
    }

    #[test]
    fn an_allocation_is_complete_once_its_last_gap_is_filled() {
        let written = Written::new(at(1000, 21)).unwrap();
        written.mark(at(1010, 11));
        written.mark(at(1000, 9));
        assert!(!written.is_complete());
        written.mark(at(1009, 1));
        assert!(written.is_complete() && written.shadow_of(at(1000, 1)).is_none());
    }

    #[test]
    fn touching_both_ends_makes_no_shadow_but_many_places_are_all_kept() {
        let written = Written::new(at(1000, 1000)).unwrap();
        written.mark(at(1000, 8));
        written.mark(at(1992, 8));
        assert!(written.shadow.get().is_none());
        (0..200).for_each(|place| written.mark(at(1100 + 2 * place, 1)));
        assert_eq!(shadow_bytes(&written, at(1100, 400)), [0, 0xff].repeat(200));
        assert_eq!(shadow_bytes(&written, at(1991, 2)), [0xff, 0]);
    }

    #[test]
    fn what_is_filled_in_order_never_gets_a_shadow() {
        let written = Written::new(at(1000, 20)).unwrap();
        written.mark(at(1000, 10));
        written.mark(at(1010, 10));
        assert!(written.is_complete() && written.shadow.get().is_none());
    }
}
