//! The memory of a program's global and constant variables.

use trefoil_abi::Watched;
use trefoil_nir::{EntityRef, Global, GlobalId, Module, Space};

use crate::{Buffer, Error};

pub(crate) struct Variables {
    /// By variable id. A local variable has no memory here, and address zero.
    addresses: Vec<u64>,
    storage: Vec<Option<Buffer>>,
}

impl Variables {
    /// Allocates the variables of `module` and gives them their first values.
    pub(crate) fn new(module: &Module) -> Result<Self, Error> {
        let storage = module.globals.values().map(allocate).collect::<Result<Vec<_>, _>>()?;
        let address = |buffer: &Option<Buffer>| buffer.as_ref().map_or(0, |b| b.addresses().start);
        let addresses: Vec<u64> = storage.iter().map(|buffer| address(buffer) as u64).collect();

        for (global, buffer) in module.globals.values().zip(&storage) {
            let Some(buffer) = buffer else { continue };
            initialize(buffer, 0, &global.initializer)?;
            for relocation in &global.relocations {
                let target = addresses[relocation.target.index()];
                let pointer = target.wrapping_add_signed(relocation.addend);
                initialize(buffer, relocation.offset as usize, &pointer.to_ne_bytes())?;
            }
        }
        Ok(Self { addresses, storage })
    }

    /// What the checkers need to know of each.
    pub(crate) fn watched(&self) -> impl Iterator<Item = Watched> {
        self.storage.iter().flatten().map(Buffer::watched)
    }

    pub(crate) fn memory(&self, id: GlobalId) -> Option<&Buffer> {
        self.storage[id.index()].as_ref()
    }

    pub(crate) fn addresses(&self) -> &[u64] {
        &self.addresses
    }
}

fn allocate(global: &Global) -> Result<Option<Buffer>, Error> {
    if !global.space.has_host_addresses() {
        return Ok(None);
    }
    let (size, align) = (global.size as usize, global.align.max(1) as usize);
    let padded = Buffer::zeroed(size.saturating_add(align - 1))?;
    let start = padded.addresses().start;
    let variable = padded.slice(start.next_multiple_of(align) - start, size)?;
    Ok(Some(if global.space == Space::Constant { variable.read_only() } else { variable }))
}

fn initialize(variable: &Buffer, offset: usize, bytes: &[u8]) -> Result<(), Error> {
    let place = variable.slice(offset, bytes.len())?;
    // SAFETY: `place` has this length, and no kernel can use the variable yet.
    unsafe { place.as_ptr().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
    Ok(())
}
