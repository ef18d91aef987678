//! The source locations of a function's instructions, in four bytes each where they fit. Once the
//! function is finished, neighbours from one place share those.

use crate::footprint::{bytes_of, thin_bytes_of};
use crate::{Loc, ThinVec};

const COLUMN_BITS: u32 = 9;
const LINE_BITS: u32 = 16;
const FILE_BITS: u32 = 6;
/// Marks an entry whose other bits are an index into the table of large locations.
const LARGE: u32 = 1 << (COLUMN_BITS + LINE_BITS + FILE_BITS);

#[derive(Clone, Debug, Default)]
pub struct Locations {
    /// One for each instruction, or if there are `stretches`, for each run of equal ones.
    entries: Vec<u32>,
    large: ThinVec<Loc>,
    stretches: ThinVec<Stretch>,
}

/// Finds the entries of 16 instructions, or of as many as are left.
#[derive(Clone, Copy, Debug)]
struct Stretch {
    /// The entry of the first.
    first: u32,
    /// A bit for each of the others that has the next entry.
    changes: u16,
    len: u16,
}

const STRETCH: usize = u16::BITS as usize;

impl Locations {
    pub fn push(&mut self, loc: Loc) {
        self.unshare();
        let entry = self.entry_for(loc);
        self.entries.push(entry);
    }

    pub fn set(&mut self, index: usize, loc: Loc) {
        self.unshare();
        self.entries[index] = self.entry_for(loc);
    }

    pub fn get(&self, index: usize) -> Loc {
        let entry = self.entry(index);
        if entry >= LARGE {
            return self.large[(entry - LARGE) as usize];
        }
        Loc {
            file: (entry >> (LINE_BITS + COLUMN_BITS)) as u16,
            line: (entry >> COLUMN_BITS) % (1 << LINE_BITS),
            column: (entry % (1 << COLUMN_BITS)) as u16,
        }
    }

    pub fn edit(&mut self, mut edit: impl FnMut(&mut Loc)) {
        self.unshare();
        let old = std::mem::take(self);
        for index in 0..old.entries.len() {
            let mut loc = old.get(index);
            edit(&mut loc);
            self.push(loc);
        }
    }

    fn entry(&self, index: usize) -> u32 {
        let Some(stretch) = self.stretches.get(index / STRETCH) else { return self.entries[index] };
        let passed = (stretch.changes << (STRETCH - 1 - index % STRETCH)).count_ones();
        self.entries[(stretch.first + passed) as usize]
    }

    fn unshare(&mut self) {
        if let Some(last) = self.stretches.last() {
            let count = (self.stretches.len() - 1) * STRETCH + usize::from(last.len);
            self.entries = (0..count).map(|index| self.entry(index)).collect();
            self.stretches = ThinVec::new();
        }
    }

    fn share(&mut self) {
        let mut shared = Vec::new();
        let stretch = |entries: &[u32]| {
            let mut changes = 0;
            let first = shared.len() - usize::from(shared.last() == entries.first());
            for (position, &entry) in entries.iter().enumerate() {
                if shared.last() != Some(&entry) {
                    shared.push(entry);
                    changes |= u16::from(position > 0) << position;
                }
            }
            Stretch { first: first as u32, changes, len: entries.len() as u16 }
        };
        let mut stretches: ThinVec<_> = self.entries.chunks(STRETCH).map(stretch).collect();
        stretches.shrink_to_fit();
        if size_of_val(&shared[..]) + thin_bytes_of(&stretches) < size_of_val(&self.entries[..]) {
            (self.entries, self.stretches) = (shared, stretches);
        }
    }

    fn entry_for(&mut self, loc: Loc) -> u32 {
        let (file, line, column) = (u32::from(loc.file), loc.line, u32::from(loc.column));
        if file >> FILE_BITS | line >> LINE_BITS | column >> COLUMN_BITS == 0 {
            return (file << LINE_BITS | line) << COLUMN_BITS | column;
        }
        // Neighbours mostly come from one expression.
        if self.large.last() != Some(&loc) {
            self.large.push(loc);
        }
        LARGE + (self.large.len() - 1) as u32
    }

    pub fn shrink_to_fit(&mut self) {
        if self.stretches.is_empty() {
            self.share();
        }
        self.entries.shrink_to_fit();
        self.large.shrink_to_fit();
    }

    pub fn bytes(&self) -> usize {
        bytes_of(&self.entries) + thin_bytes_of(&self.large) + thin_bytes_of(&self.stretches)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn locations_on_both_sides_of_each_limit_come_back() {
        let mut all = Vec::new();
        for file in [0, 63, 64, u16::MAX] {
            for line in [0, 65_535, 65_536, u32::MAX] {
                all.extend([0, 511, 512, 512, u16::MAX].map(|column| Loc { file, line, column }));
            }
        }
        let mut table = Locations::default();
        all.iter().for_each(|&loc| table.push(loc));
        assert!((0..all.len()).map(|index| table.get(index)).eq(all.iter().copied()));
    }

    #[test]
    fn shared_locations_come_back_and_can_be_changed() {
        // Runs of every length up to 40, which start and end everywhere in a stretch.
        let run = |line| std::iter::repeat_n(Loc { file: 0, line, column: 1 }, line as usize);
        let mut all: Vec<_> = (1..=40).flat_map(run).collect();
        let mut table = Locations::default();
        all.iter().for_each(|&loc| table.push(loc));
        table.shrink_to_fit();
        assert!(table.bytes() < all.len());
        assert!((0..all.len()).map(|index| table.get(index)).eq(all.iter().copied()));

        all[100].line = 7;
        table.set(100, all[100]);
        table.shrink_to_fit();
        table.push(*all.push_mut(Loc::NONE));
        assert!((0..all.len()).map(|index| table.get(index)).eq(all.iter().copied()));
    }
}
