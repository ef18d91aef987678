//! A group's accesses to local memory between two barriers, kept until the second.
//!
//! Most kernels make the same ones in every group and in every round of a loop. A log that is like
//! one which had no race need not be looked into.

use std::cell::Cell;

use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::xxh3_128;

use crate::check::places::{Addresses, MOST_LANES, Places};

/// A longer log is judged at once, and the rest of its time between barriers as it comes.
const MOST_BYTES: usize = 1 << 20;
const MOST_REMEMBERED: usize = 1 << 14;

/// Stands for the stride of lanes whose addresses are listed.
const LISTED: u32 = i32::MIN as u32;

/// Stands for the access of a step that is a sub-group's barrier.
const BARRIER: u32 = u32::MAX;

pub enum Entry<'a> {
    Access { access: u32, first_index: u32, places: Places<'a> },
    SubGroupBarrier { first_index: u32 },
}

#[derive(Default)]
pub struct Log {
    /// For each step: its access, its first work-item, its mask in two halves, its stride, and then
    /// the address of lane zero or of every lane up to the last active one.
    words: Vec<[u8; 4]>,
    harmless: FxHashSet<u128>,
}

impl Log {
    /// Says whether there is room for more.
    #[inline]
    pub fn add(&mut self, access: u32, first_index: u32, places: Places<'_>) -> bool {
        let [low, high] = [places.mask as u32, (places.mask >> 32) as u32];
        match places.addresses {
            Addresses::Even { first, stride } => {
                let words = [access, first_index, low, high, stride as u32, first as u32];
                self.words.extend_from_slice(&words.map(u32::to_ne_bytes));
            }
            Addresses::Listed(row) => {
                let words = [access, first_index, low, high, LISTED];
                self.words.extend_from_slice(&words.map(u32::to_ne_bytes));
                let used = &row[..lanes_up_to_last(places.mask)];
                self.words.extend(used.iter().map(|address| (address.get() as u32).to_ne_bytes()));
            }
        }
        self.words.len() < MOST_BYTES / 4
    }

    /// Says whether there is room for more.
    pub fn add_sub_group_barrier(&mut self, first_index: u32) -> bool {
        self.add(
            BARRIER,
            first_index,
            Places { mask: 0, addresses: Addresses::Even { first: 0, stride: 0 } },
        )
    }

    /// Empties the log at a barrier. `judge` is called unless it is known to be harmless, and says
    /// whether it is.
    #[inline]
    pub fn close(&mut self, judge: impl FnOnce(&Self) -> bool) {
        if self.words.is_empty() {
            return;
        }
        let digest = xxh3_128(self.words.as_flattened());
        if !self.harmless.contains(&digest) && judge(self) {
            if self.harmless.len() == MOST_REMEMBERED {
                self.harmless.clear();
            }
            self.harmless.insert(digest);
        }
        self.clear();
    }

    pub fn clear(&mut self) {
        self.words.clear();
    }

    /// For each: its first five words, its mask, and the words of its addresses.
    fn steps(&self) -> impl Iterator<Item = ([u32; 5], u64, &[[u8; 4]])> {
        let mut rest = &self.words[..];
        std::iter::from_fn(move || {
            let (head, tail) = rest.split_first_chunk()?;
            let head @ [_, _, low, high, stride] = head.map(u32::from_ne_bytes);
            let mask = u64::from(high) << 32 | u64::from(low);
            let listed;
            (listed, rest) =
                tail.split_at(if stride == LISTED { lanes_up_to_last(mask) } else { 1 });
            Some((head, mask, listed))
        })
    }

    /// Hands `visit` what was added, in order.
    pub fn replay(&self, mut visit: impl FnMut(Entry<'_>)) {
        let row = [const { Cell::new(0) }; MOST_LANES];
        for ([access, first_index, _, _, stride], mask, listed) in self.steps() {
            if access == BARRIER {
                visit(Entry::SubGroupBarrier { first_index });
                continue;
            }
            let addresses = if stride == LISTED {
                for (lane, &address) in row.iter().zip(listed) {
                    lane.set(u32::from_ne_bytes(address).into());
                }
                Addresses::Listed(&row)
            } else {
                // An inactive lane zero may lie below the memory.
                let first = i64::from(i32::from_ne_bytes(listed[0])) as u64;
                Addresses::Even { first, stride: stride as i32 }
            };
            visit(Entry::Access { access, first_index, places: Places { mask, addresses } });
        }
    }
}

fn lanes_up_to_last(mask: u64) -> usize {
    (u64::BITS - mask.leading_zeros()) as usize
}
