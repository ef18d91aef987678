//! The source locations of a function's instructions, in four bytes each where they fit.

use crate::Loc;
use crate::footprint::bytes_of;

const COLUMN_BITS: u32 = 9;
const LINE_BITS: u32 = 16;
const FILE_BITS: u32 = 6;
/// Marks an entry whose other bits are an index into the table of large locations.
const LARGE: u32 = 1 << (COLUMN_BITS + LINE_BITS + FILE_BITS);

#[derive(Clone, Debug, Default)]
pub struct Locations {
    entries: Vec<u32>,
    large: Vec<Loc>,
}

impl Locations {
    pub fn push(&mut self, loc: Loc) {
        let entry = self.entry_for(loc);
        self.entries.push(entry);
    }

    pub fn set(&mut self, index: usize, loc: Loc) {
        self.entries[index] = self.entry_for(loc);
    }

    pub fn get(&self, index: usize) -> Loc {
        let entry = self.entries[index];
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
        let old = std::mem::take(self);
        for index in 0..old.entries.len() {
            let mut loc = old.get(index);
            edit(&mut loc);
            self.push(loc);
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
        self.entries.shrink_to_fit();
        self.large.shrink_to_fit();
    }

    pub fn bytes(&self) -> usize {
        bytes_of(&self.entries) + bytes_of(&self.large)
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
}
