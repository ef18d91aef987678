//! Sorted sets of blocks that share their storage.
//!
//! Lanes that part at a switch wait at all its cases, then at all but the first, and so on. Each of
//! those sets is the tail of one list, so together they cost no more than the first.

use rustc_hash::FxHashMap;

use crate::Block;

/// The tail of one of the lists. The default is empty.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct BlockSet {
    list: u32,
    start: u32,
}

#[derive(Clone, Debug)]
pub(super) struct BlockSets {
    lists: Vec<Vec<Block>>,
    /// For two lists, the last two tails of theirs that were united, and the result.
    unions: FxHashMap<[u32; 2], ([BlockSet; 2], BlockSet)>,
}

impl BlockSets {
    pub fn new() -> Self {
        Self { lists: vec![Vec::new()], unions: FxHashMap::default() }
    }

    /// The members, in increasing order.
    pub fn get(&self, set: BlockSet) -> &[Block] {
        &self.lists[set.list as usize][set.start as usize..]
    }

    /// The members that come after `block`.
    pub fn after(&self, set: BlockSet, block: Block) -> BlockSet {
        let skipped = self.get(set).partition_point(|&member| member <= block);
        BlockSet { start: set.start + skipped as u32, ..set }
    }

    pub fn with(&mut self, set: BlockSet, blocks: impl Iterator<Item = Block>) -> BlockSet {
        let members = self.get(set);
        let mut list: Vec<_> = blocks.filter(|it| members.binary_search(it).is_err()).collect();
        if list.is_empty() {
            return set;
        }
        list.extend_from_slice(members);
        // A stable sort merges sorted runs in linear time.
        list.sort();
        list.dedup();
        self.lists.push(list);
        BlockSet { list: self.lists.len() as u32 - 1, start: 0 }
    }

    /// The union of two sets whose members all come after `block`.
    pub fn union_after(&mut self, sets: [BlockSet; 2], block: Block) -> BlockSet {
        let [larger, smaller] = match sets.map(|set| self.get(set).len()) {
            [first, second] if first >= second => sets,
            _ => [sets[1], sets[0]],
        };
        if self.get(smaller).is_empty() || larger.list == smaller.list {
            return larger;
        }
        // When a loop is gone over again, each case of a switch unites tails of the same two lists.
        let lists = sets.map(|set| set.list);
        if let Some(&(earlier, union)) = self.unions.get(&lists)
            && earlier.map(|set| self.after(set, block)) == sets
        {
            return self.after(union, block);
        }
        let added = self.get(smaller).to_vec();
        let union = self.with(larger, added.into_iter());
        self.unions.insert(lists, (sets, union));
        union
    }
}
