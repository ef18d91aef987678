//! Shared virtual memory: blocks that any kernel may reach through a pointer that it loads.

use std::collections::{BTreeMap, BTreeSet};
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
    recent: BTreeSet<usize>,
    /// Kept between launches, until a block comes or goes.
    snapshot: Option<Arc<Snapshot>>,
}

/// Some blocks, which it keeps alive.
#[derive(Debug)]
struct List {
    /// In order of address.
    extents: Vec<Extent>,
    _blocks: Vec<Buffer>,
}

impl List {
    fn of<'a>(blocks: impl Iterator<Item = &'a Buffer>) -> Self {
        let blocks: Vec<_> = blocks.cloned().collect();
        Self { extents: blocks.iter().map(Buffer::extent).collect(), _blocks: blocks }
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
        blocks.recent.insert(block.addresses().start);
        blocks.snapshot = None;
        Ok(block)
    }

    /// Frees the block that starts at `address`, if any. Commands already submitted keep its bytes.
    pub fn free(&self, address: usize) {
        let mut blocks = self.0.lock();
        if blocks.by_address.remove(&address).is_some() && !blocks.recent.remove(&address) {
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
            older.take_if(|_| recent.len() > MOST_RECENT);
            let older = older.get_or_insert_with(|| {
                recent.clear();
                Arc::new(List::of(by_address.values()))
            });
            let recent = List::of(recent.iter().map(|address| &by_address[address]));
            Arc::new(Snapshot { older: Arc::clone(older), recent })
        }))
    }
}
