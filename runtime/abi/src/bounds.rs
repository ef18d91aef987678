//! The judge of the bounds check, for both engines.
//!
//! Their own tests only have to be sure when they let an access through. Whatever fails one comes
//! here, and is a fault only if it fails here too.

use trefoil_nir::{Space, Touch};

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
        if object.contains(address, access.bytes.into()) {
            return first_bytes(access.bytes);
        }
        admitted_chunks(access.bytes, chunk_bytes, |skipped, bytes| {
            let chunk = AccessSite { bytes, ..*access };
            self.admit(&chunk, object, address.wrapping_add(skipped), &item)
        })
    }

    /// Like [`Self::admit_chunks`], for an access to a shadow. It goes ahead where the access that
    /// it shadows does, and only that one is reported.
    #[cold]
    pub fn admit_shadow(
        &self,
        access: &AccessSite,
        chunk_bytes: u32,
        shadow: Extent,
        address: u64,
    ) -> u128 {
        let shadowed = self.shadowed_at(access.space, shadow.address);
        admitted_chunks(access.bytes, chunk_bytes, |skipped, bytes| {
            let (address, bytes) = (address.wrapping_add(skipped), bytes.into());
            let is_found_elsewhere = |(all, distance): (Extent, u64)| {
                let known = Extent { address: shadow.address.wrapping_sub(distance), ..shadow };
                let address = address.wrapping_sub(distance);
                all.contains(address, bytes)
                    && self.true_object(access.space, known, address).contains(address, bytes)
            };
            shadow.contains(address, bytes) || shadowed.is_some_and(is_found_elsewhere)
        })
    }

    /// Compiled code only knows an argument's bytes from its address on, and knows no object for a
    /// pointer that was outside its own when it was loaded. Neither need be a fault.
    fn true_object(&self, space: Space, known: Extent, address: u64) -> Extent {
        if self.descriptors_of(space, known).is_some() {
            return known;
        }
        // A buffer may start just past a shared block, and is no part of it.
        let mut blocks = self.allocations_at(space, known.address);
        match blocks.find(|block| block.contains(known.address, known.size)) {
            Some(block) => block,
            None if known.size == 0 && known.address != 0 => self.find_reach(space, address).bytes,
            None => known,
        }
    }

    #[cold]
    fn admit_stray(
        &self,
        access: &AccessSite,
        known: Extent,
        address: u64,
        item: WorkItem,
    ) -> bool {
        let AccessSite { site, space, bytes, writes } = *access;
        let object = self.true_object(space, known, address);
        if object.contains(address, bytes.into()) {
            if writes && known.size == 0 && space.has_host_addresses() {
                self.mark_written(Extent { address, size: bytes.into() });
            }
            return true;
        }
        if self.descriptors_of(space, known).is_some_and(|descriptors| descriptors.is_robust()) {
            return false;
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

/// A set bit for each of the first `count` bytes.
#[inline]
fn first_bytes(count: u32) -> u128 {
    u128::MAX.unbounded_shr(128_u32.saturating_sub(count))
}

/// A set bit for each byte of the chunks that `is_admitted`, given their offsets and their bytes.
#[inline]
fn admitted_chunks(bytes: u32, chunk_bytes: u32, is_admitted: impl Fn(u64, u32) -> bool) -> u128 {
    let mut admitted = 0;
    for skipped in (0..bytes.min(128)).step_by(chunk_bytes.max(1) as usize) {
        let chunk_bytes = chunk_bytes.min(bytes - skipped);
        if is_admitted(skipped.into(), chunk_bytes) {
            admitted |= first_bytes(chunk_bytes) << skipped;
        }
    }
    admitted
}
