//! The peak of the Rust heap during some work. The command's allocator reports here.

use std::sync::atomic::{AtomicBool, AtomicIsize, Ordering::Relaxed};

static IS_WATCHED: AtomicBool = AtomicBool::new(false);
static IN_USE: AtomicIsize = AtomicIsize::new(0);
static PEAK: AtomicIsize = AtomicIsize::new(0);

/// Says that the heap grew or shrank. This costs one test unless a peak is being measured.
#[inline]
pub fn note_change(bytes: isize) {
    if IS_WATCHED.load(Relaxed) {
        PEAK.fetch_max(IN_USE.fetch_add(bytes, Relaxed) + bytes, Relaxed);
    }
}

/// The most bytes that the heap held during `work`, beyond those that it held before.
pub(crate) fn peak_during<T>(work: impl FnOnce() -> T) -> (T, u64) {
    IN_USE.store(0, Relaxed);
    PEAK.store(0, Relaxed);
    IS_WATCHED.store(true, Relaxed);
    let result = work();
    IS_WATCHED.store(false, Relaxed);
    (result, PEAK.load(Relaxed) as u64)
}
