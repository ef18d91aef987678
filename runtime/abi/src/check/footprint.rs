//! Which bytes of the host's memory a launch has touched, to compare it with other commands.

use std::ops::Range;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use trefoil_nir::{Touch, Watch};

use super::places::Places;

/// The bytes that share one entry of the map.
const BLOCK: u64 = 4096;

/// A bit for each byte of a block.
type Bits = [u64; BLOCK as usize / 64];

#[derive(Default)]
pub struct Footprint(FxHashMap<(Touch, u64), Box<Bits>>);

impl Footprint {
    pub fn add(&mut self, watch: Watch, places: Places<'_>) {
        let bytes = u64::from(watch.span.bytes);
        let mut stretches = SmallVec::new();
        let is_dense = places.find_stretches(&mut stretches)
            && stretches.iter().all(|stretch| (0..=bytes as i64).contains(&stretch.stride));
        if is_dense {
            for stretch in stretches {
                let size = u64::from(stretch.count - 1) * stretch.stride as u64 + bytes;
                self.mark(watch.touch, stretch.address, size);
            }
        } else {
            places.lanes().for_each(|(_, address)| self.mark(watch.touch, address, bytes));
        }
    }

    fn mark(&mut self, touch: Touch, mut address: u64, size: u64) {
        let end = address.saturating_add(size);
        while address < end {
            let bits = self.0.entry((touch, address / BLOCK)).or_insert_with(|| Box::new([0; _]));
            let count = (end - address).min(64 - address % 64);
            bits[(address % BLOCK / 64) as usize] |= u64::MAX >> (64 - count) << (address % 64);
            address += count;
        }
    }

    pub fn absorb(&mut self, other: &mut Self) {
        for (key, theirs) in other.0.drain() {
            let unite =
                |own: &mut Box<Bits>| own.iter_mut().zip(*theirs).for_each(|(a, b)| *a |= b);
            self.0.entry(key).and_modify(unite).or_insert(theirs);
        }
    }

    /// The lowest of the ranges that were touched in this way, in order and `most` at the most.
    pub fn ranges(&self, touch: Touch, most: usize) -> Vec<Range<u64>> {
        let mut blocks: Vec<_> = self.0.iter().filter(|(key, _)| key.0 == touch).collect();
        blocks.sort_unstable_by_key(|(key, _)| key.1);
        let mut ranges: Vec<Range<u64>> = Vec::new();
        for (&(_, block), bits) in blocks {
            for (position, mut word) in (0..).zip(**bits) {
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
}
