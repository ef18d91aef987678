//! Shared virtual memory: blocks that any kernel may reach through a pointer that it loads.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Weak};

use imbl::OrdMap;
use parking_lot::Mutex;
use trefoil_abi::{Extent, SharedBlocks, Written};

use crate::recording::Latest;
use crate::{Buffer, Error};

/// The latest freed blocks keep their addresses, so that no new block hides a use of one.
const QUARANTINE_BLOCKS: usize = 4096;
const QUARANTINE_BYTES: usize = 32 << 20;
/// Blocks of this size come from the system, which takes longer to clear their pages than many
/// kernels take to fill them. A few that have left quarantine are kept to be used again.
const LEAST_SPARE: usize = 128 << 10;
const MOST_SPARES: usize = 8;
/// The freed blocks that a report can still name.
const MOST_REMEMBERED: usize = 16 * QUARANTINE_BLOCKS;

/// The live shared blocks of a device.
#[derive(Debug, Default)]
pub struct SharedMemory(Arc<Mutex<Blocks>>);

/// By first address. A copy shares its nodes, so a launch takes one at no cost.
type BlockMap = OrdMap<usize, Buffer>;

#[derive(Debug, Default)]
struct Blocks {
    live: BlockMap,
    freed: Freed,
    /// Whether the `uninit` check has followed any block so far.
    has_followed_any: bool,
    /// Kept between launches, until a block comes or goes.
    snapshot: Option<Arc<Snapshot>>,
    /// The recorded launches that hold snapshots.
    holders: Vec<Weak<Latest>>,
}

#[derive(Debug, Default)]
struct Freed {
    /// The size of each, by its first address. No live block overlaps one.
    sizes: BTreeMap<usize, usize>,
    oldest_first: VecDeque<usize>,
    quarantine: VecDeque<Buffer>,
    quarantined_bytes: usize,
    spares: VecDeque<Buffer>,
}

impl Freed {
    fn remember(&mut self, block: Buffer) {
        let start = block.addresses().start;
        self.sizes.insert(start, block.len());
        self.oldest_first.push_back(start);
        if self.oldest_first.len() > MOST_REMEMBERED
            && let Some(oldest) = self.oldest_first.pop_front()
        {
            self.sizes.remove(&oldest);
        }

        // The block that was freed last stays, whatever its size.
        let is_full = |freed: &Self| {
            freed.quarantine.len() >= QUARANTINE_BLOCKS
                || freed.quarantined_bytes + block.len() > QUARANTINE_BYTES
        };
        while is_full(self)
            && let Some(oldest) = self.quarantine.pop_front()
        {
            self.quarantined_bytes -= oldest.len();
            if (LEAST_SPARE..=QUARANTINE_BYTES).contains(&oldest.len()) {
                self.spares.push_front(oldest);
                self.spares.truncate(MOST_SPARES);
            }
        }
        self.quarantined_bytes += block.len();
        self.quarantine.push_back(block);
    }

    fn take_spare(&mut self, len: usize) -> Option<Buffer> {
        let at =
            self.spares.iter().position(|spare| spare.len() == len && spare.is_sole_owner())?;
        self.spares.remove(at)
    }

    fn forget_under(&mut self, block: &Buffer) {
        let addresses = block.addresses();
        while let Some((&start, &size)) = self.sizes.range(..addresses.end).next_back()
            && start + size > addresses.start
        {
            self.sizes.remove(&start);
        }
    }

    fn find(&self, address: usize) -> Option<Extent> {
        let (&start, &size) = self.sizes.range(..=address).next_back()?;
        (address - start < size).then_some(Extent { address: start as u64, size: size as u64 })
    }
}

fn find_in(blocks: &BlockMap, address: usize) -> Option<&Buffer> {
    let (_, block) = blocks.get_prev(&address)?;
    (address <= block.addresses().end).then_some(block)
}

impl SharedMemory {
    /// Allocates a block that lives until it is freed.
    pub fn allocate(&self, len: usize) -> Result<Buffer, Error> {
        let block = Buffer::zeroed(len)?;
        self.share(&block);
        Ok(block)
    }

    /// Like [`Self::allocate`], but the bytes may be those of a block that was freed, not zeros.
    pub fn allocate_unzeroed(&self, len: usize) -> Result<Buffer, Error> {
        let spare = self.0.lock().freed.take_spare(len);
        let block = spare.map_or_else(|| Buffer::zeroed(len), Ok)?;
        self.share(&block);
        Ok(block)
    }

    /// Makes `buffer` a block until it is freed. If it overlaps one, it stays as it is and the
    /// answer is `false`.
    pub fn share(&self, buffer: &Buffer) -> bool {
        let addresses = buffer.addresses();
        let mut blocks = self.0.lock();
        let before_end = blocks.live.get_prev(&addresses.end.saturating_sub(1));
        if before_end.is_some_and(|(_, other)| other.addresses().end > addresses.start) {
            return false;
        }
        blocks.snapshot = None;
        blocks.has_followed_any |= buffer.written().is_some();
        blocks.freed.forget_under(buffer);
        blocks.live.insert(addresses.start, buffer.clone());
        true
    }

    /// Frees the block that starts at `address`, if any. Commands already submitted keep its bytes.
    pub fn free(&self, address: usize) {
        let mut blocks = self.0.lock();
        blocks.snapshot = None;
        if let Some(block) = blocks.live.remove(&address) {
            blocks.freed.remember(block);
        }
        let holders = std::mem::take(&mut blocks.holders);
        drop(blocks);
        for holder in holders.iter().filter_map(Weak::upgrade) {
            holder.lock().take();
        }
    }

    pub(crate) fn clear_when_freeing(&self, latest: &Arc<Latest>) {
        let holders = &mut self.0.lock().holders;
        if holders.len() == holders.capacity() {
            holders.retain(|holder| holder.strong_count() > 0);
        }
        holders.push(Arc::downgrade(latest));
    }

    /// The block that `address` points into, or just past.
    pub fn find(&self, address: usize) -> Option<Buffer> {
        find_in(&self.0.lock().live, address).cloned()
    }

    /// Whether `address` points into a block that was freed a short while ago, and still has its
    /// bytes. So it is not the host's own memory.
    pub fn is_freed(&self, address: usize) -> bool {
        let freed = &self.0.lock().freed;
        let is_held = |block: &Buffer| block.addresses().contains(&address) && block.is_owned();
        freed.find(address).is_some() && freed.quarantine.iter().rev().any(is_held)
    }

    pub(crate) fn snapshot(&self) -> Arc<Snapshot> {
        let Blocks { live, snapshot, has_followed_any, .. } = &mut *self.0.lock();
        Arc::clone(snapshot.get_or_insert_with(|| {
            let current = Arc::downgrade(&self.0);
            Arc::new(Snapshot {
                blocks: live.clone(),
                is_assumed_written: std::sync::Once::new(),
                later: Mutex::default(),
                current,
                has_followed_any: *has_followed_any,
            })
        }))
    }
}

/// The blocks that were live when a launch was made, which it keeps alive.
#[derive(Debug)]
pub(crate) struct Snapshot {
    blocks: BlockMap,
    is_assumed_written: std::sync::Once,
    /// Those that came later and that the launch has reached: the host may store a pointer to a
    /// new block while the launch waits for its turn.
    later: Mutex<BlockMap>,
    current: Weak<Mutex<Blocks>>,
    has_followed_any: bool,
}

impl Snapshot {
    /// The block that `address` points into, or just past.
    pub(crate) fn find(&self, address: usize) -> Option<&Buffer> {
        find_in(&self.blocks, address)
    }

    /// Tells the `uninit` check that every block has values.
    pub(crate) fn assume_written(&self) {
        self.is_assumed_written.call_once(|| self.blocks.values().for_each(Buffer::assume_written));
    }

    /// The block that `part` lies in, if that starts before it.
    pub(crate) fn block_around(&self, part: Extent) -> Option<Extent> {
        let block = self.find(part.address as usize)?.extent();
        (block.address < part.address && block.contains(part.address, part.size)).then_some(block)
    }

    /// Whether the `uninit` check may have yet to see some block written.
    pub(crate) fn may_have_unfinished_blocks(&self) -> bool {
        self.has_followed_any
    }

    #[cold]
    fn find_later(&self, address: usize) -> Option<Extent> {
        let mut later = self.later.lock();
        if let Some(block) = find_in(&later, address) {
            return Some(block.extent());
        }
        let block = find_in(&self.current.upgrade()?.lock().live, address)?.clone();
        // The launch's code was chosen without it, and may not note what it stores there.
        block.assume_written();
        let extent = block.extent();
        later.insert(block.addresses().start, block);
        Some(extent)
    }
}

impl SharedBlocks for Snapshot {
    fn live_at(&self, address: u64) -> Option<Extent> {
        let address = address as usize;
        self.find(address).map(Buffer::extent).or_else(|| self.find_later(address))
    }

    fn freed_at(&self, address: u64) -> Option<Extent> {
        self.current.upgrade()?.lock().freed.find(address as usize)
    }

    fn written_at(&self, address: u64) -> Option<&Written> {
        self.find(address as usize)?.written()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_launch_keeps_what_was_live_and_finds_what_came_later() {
        let memory = SharedMemory::default();
        let first = memory.allocate(100).unwrap().extent();
        let early = memory.snapshot();
        memory.free(first.address as usize);
        let second = memory.allocate(100).unwrap().extent();
        assert_eq!(early.live_at(first.address + 100), Some(first));
        assert_eq!(early.live_at(second.address), Some(second));

        let late = memory.snapshot();
        assert_eq!(late.live_at(first.address + 4), None);
        assert_eq!(late.freed_at(first.address + 4), Some(first));
    }

    #[test]
    fn a_large_block_is_used_again_only_once_nothing_holds_it() {
        let memory = SharedMemory::default();
        let cycle = || {
            let start = memory.allocate_unzeroed(QUARANTINE_BYTES).unwrap().addresses().start;
            memory.free(start);
            start
        };
        let held = memory.allocate_unzeroed(QUARANTINE_BYTES).unwrap();
        memory.free(held.addresses().start);
        let starts = [(); 3].map(|()| cycle());
        assert!(!starts.contains(&held.addresses().start));
        assert!(starts[0] != starts[1] && starts[0] == starts[2]);
    }

    #[test]
    fn blocks_never_overlap() {
        let (memory, whole) = (SharedMemory::default(), Buffer::zeroed(64).unwrap());
        assert!(memory.share(&whole.slice(16, 16).unwrap()));
        assert!(!memory.share(&whole));
        assert!(memory.share(&whole.slice(0, 16).unwrap()));
        assert!(memory.share(&whole.slice(32, 16).unwrap()));
    }
}
