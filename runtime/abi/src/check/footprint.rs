//! Which bytes of the host's memory a launch has touched, to compare it with other commands.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use trefoil_nir::{Touch, Watch};

use super::places::Places;
use crate::Site;

/// The bytes that share one entry of the map.
const BLOCK: u64 = 4096;

/// A bit for each byte of a block.
type Bits = [u64; BLOCK as usize / 64];

/// A way to touch memory, and the instruction if the launch tells those apart.
type Source = (Touch, Option<Site>);

#[derive(Default)]
pub struct Footprint(FxHashMap<(Source, u64), Box<Bits>>);

impl Footprint {
    pub fn add(&mut self, site: Option<Site>, watch: Watch, places: Places<'_>) {
        let (source, bytes) = ((watch.touch, site), u64::from(watch.span.bytes));
        let mut stretches = SmallVec::new();
        let is_dense = places.find_stretches(&mut stretches)
            && stretches.iter().all(|stretch| (0..=bytes as i64).contains(&stretch.stride));
        if is_dense {
            for stretch in stretches {
                let size = u64::from(stretch.count - 1) * stretch.stride as u64 + bytes;
                self.mark(source, stretch.address, size);
            }
        } else {
            places.lanes().for_each(|(_, address)| self.mark(source, address, bytes));
        }
    }

    fn mark(&mut self, source: Source, mut address: u64, size: u64) {
        let end = address.saturating_add(size);
        while address < end {
            let bits = self.0.entry((source, address / BLOCK)).or_insert_with(|| Box::new([0; _]));
            let count = (end - address).min(64 - address % 64);
            bits[(address % BLOCK / 64) as usize] |= u64::MAX >> (64 - count) << (address % 64);
            address += count;
        }
    }

    pub fn absorb(&mut self, other: &mut Self) {
        for (key, theirs) in other.0.drain() {
            self.0.entry(key).and_modify(|own| unite(own, &theirs)).or_insert(theirs);
        }
    }

    /// The lowest of the ranges that were touched in this way, in order and `most` at the most.
    pub fn ranges(&self, touch: Touch, most: usize) -> Vec<Range<u64>> {
        let blocks = self.0.iter().filter(|((source, _), _)| source.0 == touch);
        lowest_ranges(blocks.map(|(&(_, block), bits)| (block, &**bits)).collect(), most)
    }

    /// The same for each instruction on its own.
    pub fn ranges_by_site(&self, most: usize) -> Vec<(Touch, Site, Vec<Range<u64>>)> {
        let mut by_site: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (&((touch, site), block), bits) in &self.0 {
            if let Some(site) = site {
                by_site.entry((touch, site)).or_default().push((block, &**bits));
            }
        }
        let summary = |((touch, site), blocks)| (touch, site, lowest_ranges(blocks, most));
        let mut found: Vec<_> = by_site.into_iter().map(summary).collect();
        found.sort_by_key(|&(_, site, _)| site);
        found
    }
}

fn unite(own: &mut Bits, other: &Bits) {
    for (word, more) in own.iter_mut().zip(other) {
        *word |= more;
    }
}

/// A block's number may occur several times.
fn lowest_ranges(mut blocks: Vec<(u64, &Bits)>, most: usize) -> Vec<Range<u64>> {
    blocks.sort_unstable_by_key(|&(block, _)| block);
    let mut ranges: Vec<Range<u64>> = Vec::new();
    for same in blocks.chunk_by(|a, b| a.0 == b.0) {
        let (block, mut bits) = (same[0].0, *same[0].1);
        for (_, more) in &same[1..] {
            unite(&mut bits, more);
        }
        for (position, mut word) in (0..).zip(bits) {
            while word != 0 {
                let first = word.trailing_zeros();
                let start = block * BLOCK + position * 64 + u64::from(first);
                let end = start + u64::from((word >> first).trailing_ones());
                word &= word.wrapping_add(1 << first);
                if let Some(last) = ranges.last_mut().filter(|last| last.end == start) {
                    last.end = end;
                } else if ranges.len() == most {
                    return ranges;
                } else {
                    ranges.push(start..end);
                }
            }
        }
    }
    ranges
}
