//! A quick proof that a log of local accesses has no race: whatever one work-item writes, no other
//! touches. Most kernels whose addresses depend on their data are of that kind.

use trefoil_nir::{Scope, Watch};

use super::log::{Entry, Log};

/// The table does not grow past this.
const MOST_PLACES: usize = 1 << 20;
/// The owner of what only atomics write.
const ATOMICS: u32 = (1 << OWNER_BITS) - 1;
const OWNER_BITS: u32 = 12;

#[derive(Default)]
pub struct Owners {
    /// For each place, the number of the log that last wrote it, and below that its writer.
    places: Vec<u32>,
    logs: u32,
}

impl Owners {
    /// `watch_of` describes the log's accesses by their numbers.
    pub fn keep_apart(
        &mut self,
        log: &Log,
        has_short_access: bool,
        watch_of: impl Fn(u32) -> Watch,
    ) -> bool {
        self.logs += 1;
        if self.logs >> (u32::BITS - OWNER_BITS) != 0 {
            (self.places, self.logs) = (Vec::new(), 1);
        }
        // Whole words are quicker, and only err towards a closer look.
        let shift = if has_short_access { 0 } else { 2 };
        [true, false].into_iter().all(|writes| {
            let mut are_apart = true;
            log.replay(|entry| {
                if let Entry::Access { access, first_index, places } = entry
                    && are_apart
                    && watch_of(access).touch.writes() == writes
                {
                    let watch = watch_of(access);
                    are_apart = places.lanes().all(|(lane, address)| {
                        let owner = if watch.scope >= Scope::WorkGroup {
                            ATOMICS
                        } else {
                            first_index + lane
                        };
                        let last = address.saturating_add(u64::from(watch.span.bytes) - 1);
                        (address >> shift..(last >> shift).saturating_add(1))
                            .all(|place| self.admits(place as usize, owner, writes))
                    });
                }
            });
            are_apart
        })
    }

    /// All writes come before any read.
    #[inline]
    fn admits(&mut self, place: usize, owner: u32, writes: bool) -> bool {
        if place >= self.places.len() {
            if place >= MOST_PLACES {
                return false;
            }
            self.places.resize((place + 1).next_power_of_two(), 0);
        }
        let (found, own) = (self.places[place], self.logs << OWNER_BITS | owner);
        if writes {
            self.places[place] = own;
        }
        found == own || found >> OWNER_BITS != self.logs
    }
}
