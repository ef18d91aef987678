//! The judge of the bounds check, for both engines.
//!
//! Their own tests only have to be sure when they let an access through. Whatever fails one comes
//! here, and is a fault only if it fails here too.

use trefoil_nir::Touch;

use crate::{AccessSite, Extent, Launch, ReportClass, WorkItem};

impl Launch<'_> {
    /// Whether an access to `address`, by a pointer that came from `object`, may go ahead.
    /// If not, it is reported.
    #[inline]
    pub fn admit(
        &self,
        access: &AccessSite,
        object: Extent,
        address: u64,
        item: impl FnOnce() -> WorkItem,
    ) -> bool {
        object.contains(address, access.bytes.into())
            || self.admit_stray(access, object, address, item())
    }

    /// Judges each `chunk_bytes` of an access alone, as a GPU would that splits wide vectors.
    /// Gives a set bit for each byte that may be accessed, and reports the other chunks.
    #[inline]
    pub fn admit_chunks(
        &self,
        access: &AccessSite,
        chunk_bytes: u32,
        object: Extent,
        address: u64,
        item: impl Fn() -> WorkItem,
    ) -> u128 {
        let first_bytes = |count: u32| u128::MAX.unbounded_shr(128_u32.saturating_sub(count));
        if object.contains(address, access.bytes.into()) {
            return first_bytes(access.bytes);
        }
        let mut admitted = 0;
        for skipped in (0..access.bytes.min(128)).step_by(chunk_bytes.max(1) as usize) {
            let chunk = AccessSite { bytes: chunk_bytes.min(access.bytes - skipped), ..*access };
            if self.admit(&chunk, object, address.wrapping_add(skipped.into()), &item) {
                admitted |= first_bytes(chunk.bytes) << skipped;
            }
        }
        admitted
    }

    /// Compiled code only knows an argument's bytes from its address on, and knows no object for a
    /// pointer that was outside its own when it was loaded. Neither need be a fault.
    #[cold]
    fn admit_stray(
        &self,
        access: &AccessSite,
        known: Extent,
        address: u64,
        item: WorkItem,
    ) -> bool {
        let AccessSite { site, space, bytes, writes } = *access;
        // A buffer may start just past a shared block, and is no part of it.
        let mut blocks = self.allocations_at(space, known.address);
        let object = match blocks.find(|block| block.contains(known.address, known.size)) {
            Some(block) => block,
            None if known.size == 0 && known.address != 0 => self.find_reach(space, address).bytes,
            None => known,
        };
        if object.contains(address, bytes.into()) {
            return true;
        }
        let (class, touch) = match writes {
            true => (ReportClass::OobWrite, Touch::Write),
            false => (ReportClass::OobRead, Touch::Read),
        };
        self.report(class, site, || {
            let bytes = Extent { address, size: bytes.into() };
            self.that_item_touches(
                item,
                touch,
                (space, bytes),
                self.culprit(space, object, address),
            )
        });
        false
    }
}
