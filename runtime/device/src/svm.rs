//! Shared virtual memory: blocks that any kernel may reach through a pointer that it loads.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use trefoil_abi::Extent;

use crate::{Buffer, Error};

/// The live shared blocks of a device.
#[derive(Debug, Default)]
pub struct SharedMemory(Mutex<Blocks>);

/// A launch is given the blocks as two sorted lists. The older is only made again once the newer has
/// this many, so that allocating between launches does not copy all blocks each time.
const MOST_RECENT: usize = 128;

#[derive(Debug, Default)]
struct Blocks {
    by_address: BTreeMap<usize, Buffer>,
    /// All blocks but the recent ones, unless one of them has been freed.
    older: Option<Arc<List>>,
    recent: BTreeMap<usize, Buffer>,
    /// Kept between launches, until a block comes or goes.
    snapshot: Option<Arc<Snapshot>>,
}

/// Some blocks, which it keeps alive.
#[derive(Debug, Default)]
struct List {
    /// In order of address.
    extents: Vec<Extent>,
    /// In batches, which longer lists share.
    blocks: Vec<Arc<[Buffer]>>,
}

impl List {
    fn with<'a>(&self, more: impl Iterator<Item = &'a Buffer>) -> Self {
        let batch: Arc<[Buffer]> = more.cloned().collect();
        let mut extents = self.extents.clone();
        extents.extend(batch.iter().map(Buffer::extent));
        // Two sorted runs, which a stable sort only has to merge.
        extents.sort_by_key(|block| block.address);
        Self { extents, blocks: self.blocks.iter().cloned().chain([batch]).collect() }
    }
}

/// The blocks that were live at one moment.
#[derive(Debug)]
pub(crate) struct Snapshot {
    older: Arc<List>,
    recent: List,
}

impl Snapshot {
    pub(crate) fn extents(&self) -> [&[Extent]; 2] {
        [&self.older.extents, &self.recent.extents]
    }

    /// The block that `part` lies in, if that starts before it.
    pub(crate) fn block_around(&self, part: Extent) -> Option<Extent> {
        self.extents().into_iter().find_map(|list| {
            let earlier = &list[..list.partition_point(|block| block.address < part.address)];
            earlier.last().copied().filter(|block| block.contains(part.address, part.size))
        })
    }
}

impl SharedMemory {
    /// Allocates a block that lives until it is freed.
    pub fn allocate(&self, len: usize) -> Result<Buffer, Error> {
        let block = Buffer::zeroed(len)?;
        let mut blocks = self.0.lock();
        blocks.by_address.insert(block.addresses().start, block.clone());
        blocks.recent.insert(block.addresses().start, block.clone());
        blocks.snapshot = None;
        Ok(block)
    }

    /// Frees the block that starts at `address`, if any. Commands already submitted keep its bytes.
    pub fn free(&self, address: usize) {
        let mut blocks = self.0.lock();
        if blocks.by_address.remove(&address).is_some() && blocks.recent.remove(&address).is_none()
        {
            blocks.older = None;
        }
        blocks.snapshot = None;
    }

    /// The block that `address` points into, or just past.
    pub fn find(&self, address: usize) -> Option<Buffer> {
        let blocks = self.0.lock();
        let (_, block) = blocks.by_address.range(..=address).next_back()?;
        (address <= block.addresses().end).then(|| block.clone())
    }

    pub(crate) fn snapshot(&self) -> Arc<Snapshot> {
        let Blocks { by_address, older, recent, snapshot } = &mut *self.0.lock();
        Arc::clone(snapshot.get_or_insert_with(|| {
            let older = older.get_or_insert_with(|| {
                recent.clear();
                Arc::new(List::default().with(by_address.values()))
            });
            if recent.len() > MOST_RECENT {
                *older = Arc::new(older.with(std::mem::take(recent).values()));
            }
            let recent = List::default().with(recent.values());
            Arc::new(Snapshot { older: Arc::clone(older), recent })
        }))
    }
}
