//! The two levels of cache, for profiles.

use rustc_hash::FxHashMap;
use trefoil_nir::Target;

/// The lines that compete for one set.
const WAYS: usize = 8;

/// Keeps the lines that were used last.
struct Cache {
    /// Each set, the latest first. Zero is no line.
    tags: Vec<u64>,
}

impl Cache {
    fn new(lines: usize) -> Self {
        Self { tags: vec![0; lines.max(1).next_multiple_of(WAYS)] }
    }

    /// Says whether the line was there.
    fn touch(&mut self, line: u64, tag: u64) -> bool {
        // GPUs hash their addresses, so that strides do not collide.
        let hashed = line.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
        let first = ((hashed * (self.tags.len() / WAYS) as u64) >> 32) as usize * WAYS;
        let set = &mut self.tags[first..first + WAYS];
        let way = set.iter().position(|&held| held == tag);
        set[..=way.unwrap_or(WAYS - 1)].rotate_right(1);
        set[0] = tag;
        way.is_some()
    }
}

/// Where a transaction found its bytes.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    #[default]
    First,
    Second,
    Memory,
}

/// Both start empty in each launch, and the first in each work-group.
pub struct Caches {
    first: Cache,
    second: Cache,
    /// Part of the first level's tags.
    group: u64,
    /// The atomics on each line, which the second level does one after another.
    pub atomics: FxHashMap<u64, u64>,
}

impl Caches {
    /// So many groups share a unit's first level.
    pub fn new(target: &Target, resident_groups: u32) -> Self {
        let lines = |bytes: u32| (bytes / target.transaction_bytes.max(16)) as usize;
        let first = Cache::new(lines(target.machine.l1_bytes / resident_groups.max(1)));
        Self {
            first,
            second: Cache::new(lines(target.machine.l2_bytes)),
            group: 0,
            atomics: FxHashMap::default(),
        }
    }

    pub fn begin_group(&mut self) {
        self.group = self.group.wrapping_add(1 << 48);
    }

    /// A store or an atomic goes through the first level.
    pub fn touch(&mut self, line: u64, writes: bool) -> Level {
        let tag = line.wrapping_add(1);
        if !writes && self.first.touch(line, tag.wrapping_add(self.group)) {
            Level::First
        } else if self.second.touch(line, tag) {
            Level::Second
        } else {
            Level::Memory
        }
    }
}
