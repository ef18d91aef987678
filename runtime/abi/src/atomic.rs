//! The meaning of an atomic operation on host memory.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU32, AtomicU64};

use trefoil_nir::AtomicOp;

/// Applies `op` to the 32 or 64 bits at `place`, and returns the old ones.
///
/// # Safety
///
/// `place` must be valid for reading and writing that many bits.
pub unsafe fn apply_atomic(op: AtomicOp, bits: u32, place: *mut u8, data: [u64; 2]) -> u64 {
    let [operand, expected] = data;
    let updated = |old: u64| match op {
        AtomicOp::Load => None,
        AtomicOp::Store | AtomicOp::Exchange => Some(operand),
        AtomicOp::CompareExchange => (old == expected).then_some(operand),
        _ => op.combiner()?.eval(bits, &[old, operand]),
    };

    macro_rules! update {
        ($word:ty, $atomic:ty) => {{
            let place = place.cast::<$word>();
            let updated = |old: $word| updated(old.into()).map(|new| new as $word);
            // SAFETY: the caller vouches for the memory, and alignment is tested here. A
            // misaligned atomic is the kernel's fault, and is merely not atomic.
            unsafe {
                if place.is_aligned() {
                    let (Ok(old) | Err(old)) =
                        <$atomic>::from_ptr(place).fetch_update(SeqCst, SeqCst, updated);
                    old
                } else {
                    let old = place.read_unaligned();
                    if let Some(new) = updated(old) {
                        place.write_unaligned(new);
                    }
                    old
                }
            }
        }};
    }
    if bits == 32 { update!(u32, AtomicU32).into() } else { update!(u64, AtomicU64) }
}
