//! Where the `uninit` check keeps what it knows of local and private memory.
//!
//! The *shadow* of some memory has a set bit for each of its bits that is uninitialised. Code reads
//! and writes it with accesses that are marked [`SHADOW`](crate::AccessFlags::SHADOW).

use std::ops::Range;

use crate::{Loc, MemoryLayout, Space};

/// What the `uninit` check adds to a kernel's [`MemoryLayout`].
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct ShadowLayout {
    /// How far above a local address its shadow lies. Every object ends before that.
    pub local_distance: u32,
    /// The same for private memory.
    pub private_distance: u32,
    /// The reads that an [origin](Self::origin) can name.
    pub reads: Vec<(Loc, Space)>,
}

impl ShadowLayout {
    /// An origin's high word has this many bits of an address, below the number of a read.
    pub const ORIGIN_ADDRESS_BITS: u32 = 20;

    /// How far above an address its shadow lies, or zero if that is not fixed.
    pub fn distance(&self, space: Space) -> u32 {
        match space {
            Space::Local => self.local_distance,
            Space::Private => self.private_distance,
            Space::Global | Space::Constant => 0,
        }
    }

    /// Whether every address of `space` fits the high word of an origin.
    pub fn has_short_addresses(&self, space: Space) -> bool {
        !space.has_host_addresses() && self.distance(space) <= 1 << Self::ORIGIN_ADDRESS_BITS
    }

    /// The read and the address that the 64 bits of an *origin* stand for.
    ///
    /// The high word starts with the read's position in [`Self::reads`] plus one, or zero for none.
    /// The rest of that word is a short address. Of any other, it is the upper half of the object's
    /// address, and the low word is the lower half of the address itself. So the true address is
    /// higher by a multiple of 4 GiB if the object crosses one.
    pub fn origin(&self, bits: u64) -> Option<(Loc, Space, u64)> {
        let address_bits = 32 + Self::ORIGIN_ADDRESS_BITS;
        let &(loc, space) = self.reads.get(((bits >> address_bits) as usize).checked_sub(1)?)?;
        let address = bits & ((1 << address_bits) - 1);
        Some((loc, space, if self.has_short_addresses(space) { address >> 32 } else { address }))
    }
}

impl MemoryLayout {
    /// The addresses of the shadows of a space's objects. An engine sets every bit of the local
    /// ones before each work-group.
    pub fn shadow(&self, space: Space) -> Range<usize> {
        let distance = self.shadows.as_ref().map_or(0, |shadows| shadows.distance(space));
        distance as usize..distance as usize + self.end(space).min(distance) as usize
    }

    /// The bytes of a space that an engine has to provide.
    pub fn bytes(&self, space: Space) -> usize {
        self.shadow(space).end.max(self.end(space) as usize)
    }
}
