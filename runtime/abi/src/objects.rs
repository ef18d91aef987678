//! Finding the live object at an address.

use std::ops::Range;
use std::ptr;

use trefoil_nir::{ArgKind, ImageDescriptor, Space};

use crate::{Launch, Written};

/// A run of bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Extent {
    /// The first one's address.
    pub address: u64,
    /// How many there are.
    pub size: u64,
}

impl Extent {
    /// Whether the `bytes` bytes from `address` on all lie inside.
    #[inline]
    pub fn contains(self, address: u64, bytes: u64) -> bool {
        bytes <= self.size && address.wrapping_sub(self.address) <= self.size - bytes
    }
}

/// Finds blocks of shared virtual memory, which never overlap.
pub trait SharedBlocks: Sync {
    /// The live block that `address` points into or, failing that, just past.
    fn live_at(&self, address: u64) -> Option<Extent>;
    /// The block that `address` pointed into, if it has been freed.
    fn freed_at(&self, address: u64) -> Option<Extent>;
    /// What has been written of the live block at `address`, unless all counts as written.
    fn written_at(&self, _address: u64) -> Option<&Written> {
        None
    }
}

/// What a driver knows of the objects of a launch whose arguments are descriptors. Each of those is
/// an object of its own, even inside a shared block.
pub trait Descriptors: Sync {
    /// Whether an access outside an argument is allowed. It is dropped either way.
    fn is_robust(&self) -> bool;
    /// What a report says of an object, beside its name and its size.
    fn describe(&self, object: Extent) -> Option<String>;
}

/// What a pointer may reach, when only its address says where it came from.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reachable {
    /// All the objects that it points into or just past. They have that point in common, so
    /// together they are one run of bytes. Where there is none, no bytes at the address.
    pub bytes: Extent,
    /// Addresses that are sure to have the same answer.
    pub holds_for: Range<u64>,
}

impl Launch<'_> {
    /// The object that `address` points into or just past. Where there is none, no bytes.
    pub fn find_object(&self, space: Space, address: u64) -> Extent {
        self.objects_near(space, address)
            .filter(|extent| extent.contains(address, 0))
            .max_by_key(|extent| (extent.contains(address, 1), extent.size))
            .unwrap_or(Extent { address, size: 0 })
    }

    /// The bounds for a pointer that was loaded from memory or made from an integer.
    ///
    /// Sub-buffers may touch or overlap, and the pointer could have come from any of them.
    pub fn find_reach(&self, space: Space, address: u64) -> Reachable {
        let (mut start, mut end) = (address, address);
        let mut holds_for = 0..u64::MAX;
        for object in self.objects_near(space, address) {
            let past = object.address.saturating_add(object.size);
            if object.contains(address, 0) {
                start = start.min(object.address);
                end = end.max(past);
            }
            // At either end another object may touch this one, so each is an address apart.
            let ends = [object.address, past].into_iter();
            for edge in ends.flat_map(|end| [end, end.saturating_add(1)]) {
                if edge <= address {
                    holds_for.start = holds_for.start.max(edge);
                } else {
                    holds_for.end = holds_for.end.min(edge);
                }
            }
        }
        if start == end {
            holds_for = address..address.saturating_add(1);
        }
        Reachable { bytes: Extent { address: start, size: end - start }, holds_for }
    }

    /// Makes the texels of the launch's images count among its objects. An engine calls this first.
    ///
    /// # Safety
    ///
    /// Every address in the launch must be valid for its stated size.
    pub unsafe fn read_image_descriptors(&self) {
        let is_image = |&&(position, bytes): &&(usize, Extent)| {
            matches!(self.kernel.args[position].kind, ArgKind::Image(_))
                && bytes.size >= size_of::<ImageDescriptor>() as u64
        };
        let texels = |&(_, bytes): &(usize, Extent)| {
            let descriptor =
                ptr::with_exposed_provenance::<ImageDescriptor>(bytes.address as usize);
            // SAFETY: the caller vouches for the descriptor's bytes.
            unsafe {
                let address = (&raw const (*descriptor).address).read_unaligned();
                Extent { address, size: (&raw const (*descriptor).size).read_unaligned() }
            }
        };
        let images = self.arguments.host_objects.iter().filter(is_image);
        self.arguments.texels.get_or_init(|| images.map(texels).collect());
    }

    /// The launch's descriptors, if `object` is one of them.
    pub(crate) fn descriptors_of(&self, space: Space, object: Extent) -> Option<&dyn Descriptors> {
        let is_argument = || self.arguments.host_objects.iter().any(|&(_, bytes)| bytes == object);
        self.descriptors.filter(|_| space.has_host_addresses() && is_argument())
    }

    /// The one object to name for a stray access to `address`, by a pointer that may reach `bytes`.
    pub(crate) fn culprit(&self, space: Space, bytes: Extent, address: u64) -> Extent {
        if self.named_objects(space).any(|(_, object)| object == bytes) {
            return bytes;
        }
        let nearest = address.clamp(bytes.address, bytes.address.saturating_add(bytes.size));
        let members = self.objects_near(space, nearest).filter(|object| {
            object.contains(nearest, 0) && bytes.contains(object.address, object.size)
        });
        members.max_by_key(|object| object.size).unwrap_or(bytes)
    }

    /// Some objects of a space, among which are all that `address` points into or just past.
    fn objects_near(&self, space: Space, address: u64) -> impl Iterator<Item = Extent> {
        let texels = self.arguments.texels.get().filter(|_| space.has_host_addresses());
        let named = self.named_objects(space).map(|(_, extent)| extent);
        named
            .chain(texels.into_iter().flatten().copied())
            .chain(self.allocations_at(space, address))
    }

    /// The blocks of shared virtual memory that `address` points into or just past.
    pub(crate) fn allocations_at(
        &self,
        space: Space,
        address: u64,
    ) -> impl Iterator<Item = Extent> {
        let after = self.allocations.partition_point(|block| block.address <= address);
        let listed = self.allocations[..after].iter().rev().copied();
        let listed = listed.take_while(move |block| block.contains(address, 0));

        let blocks = self.shared_blocks.filter(|_| space.has_host_addresses());
        let found = blocks.and_then(|blocks| blocks.live_at(address));
        // Another block may end where that one starts.
        let touching = match (blocks, found) {
            (Some(blocks), Some(found)) if found.address == address => {
                blocks.live_at(address.wrapping_sub(1)).filter(|block| block.contains(address, 0))
            }
            _ => None,
        };
        listed.filter(move |_| space.has_host_addresses()).chain(found).chain(touching)
    }

    /// The arguments and variables that lie in `space`.
    pub(crate) fn named_objects(&self, space: Space) -> impl Iterator<Item = (&str, Extent)> {
        let on_chip = self.arguments.memory.objects_in(space).map(|object| {
            (&*object.name, Extent { address: object.address.into(), size: object.size.into() })
        });
        // A forged pointer must not reach an image's descriptor, which its accesses trust.
        let is_reachable = move |&&(position, _): &&(usize, Extent)| {
            space == Space::Constant
                || !matches!(self.kernel.args[position].kind, ArgKind::Image(_))
        };
        let arguments = self.arguments.host_objects.iter().filter(is_reachable);
        let arguments =
            arguments.map(|&(position, extent)| (&*self.kernel.args[position].name, extent));
        let variables = self.module.globals.values().zip(self.global_addresses);
        let variables = variables
            .filter(|(global, _)| global.space.has_host_addresses())
            .map(|(global, &address)| (&*global.name, Extent { address, size: global.size }));
        let in_host = space.has_host_addresses().then(|| arguments.chain(variables));
        on_chip.chain(in_host.into_iter().flatten())
    }
}
