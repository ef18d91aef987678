//! Finding the live object at an address.

use trefoil_nir::{ArgKind, Space};

use crate::Launch;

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

impl Launch<'_> {
    /// The object that `address` points into or just past. Where there is none, no bytes.
    pub fn find_object(&self, space: Space, address: u64) -> Extent {
        let named = self.named_objects(space).map(|(_, extent)| extent);
        named
            .chain(self.allocation_at(space, address))
            .filter(|extent| extent.contains(address, 0))
            .max_by_key(|extent| (extent.contains(address, 1), extent.size))
            .unwrap_or(Extent { address, size: 0 })
    }

    /// The block of shared virtual memory that `address` points into or just past.
    pub(crate) fn allocation_at(&self, space: Space, address: u64) -> Option<Extent> {
        let after = self.allocations.partition_point(|block| block.address <= address);
        let block = self.allocations[after.checked_sub(1)?];
        (space.has_host_addresses() && block.contains(address, 0)).then_some(block)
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
