//! Shared virtual memory: blocks that any kernel may reach through a pointer that it loads.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use trefoil_abi::Extent;

use crate::{Buffer, Error};

/// The live shared blocks of a device.
#[derive(Debug, Default)]
pub struct SharedMemory(Mutex<Blocks>);

#[derive(Debug, Default)]
struct Blocks {
    by_address: BTreeMap<usize, Buffer>,
    /// Kept between launches, so that they need not copy the map.
    snapshot: Option<Arc<Snapshot>>,
}

/// The blocks that were live at one moment, which it keeps alive.
#[derive(Debug)]
pub(crate) struct Snapshot {
    /// In order of address.
    pub(crate) extents: Vec<Extent>,
    _blocks: Vec<Buffer>,
}

impl SharedMemory {
    /// Allocates a block that lives until it is freed.
    pub fn allocate(&self, len: usize) -> Result<Buffer, Error> {
        let block = Buffer::zeroed(len)?;
        let mut blocks = self.0.lock();
        blocks.by_address.insert(block.addresses().start, block.clone());
        blocks.snapshot = None;
        Ok(block)
    }

    /// Frees the block that starts at `address`, if any. Commands already submitted keep its bytes.
    pub fn free(&self, address: usize) {
        let mut blocks = self.0.lock();
        blocks.by_address.remove(&address);
        blocks.snapshot = None;
    }

    /// The block that `address` points into, or just past.
    pub fn find(&self, address: usize) -> Option<Buffer> {
        let blocks = self.0.lock();
        let (_, block) = blocks.by_address.range(..=address).next_back()?;
        (address <= block.addresses().end).then(|| block.clone())
    }

    pub(crate) fn snapshot(&self) -> Arc<Snapshot> {
        let Blocks { by_address, snapshot } = &mut *self.0.lock();
        Arc::clone(snapshot.get_or_insert_with(|| {
            let extents = by_address.values().map(Buffer::extent).collect();
            Arc::new(Snapshot { extents, _blocks: by_address.values().cloned().collect() })
        }))
    }
}
