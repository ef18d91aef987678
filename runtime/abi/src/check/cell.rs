//! What the race check remembers of each 4-byte word: up to four accesses, in 7 bytes each.

use trefoil_nir::Touch;

pub const WORD: u64 = 4;

// A record's fields, from the lowest bit: a bit for each byte of the word, whether it writes,
// whether it is atomic, its site, its work-item, its group and its time.
const BYTES: u64 = 0xf;
const WRITES: u64 = 1 << 4;
const ATOMIC: u64 = 1 << 5;
const SITE_SHIFT: u32 = 6;
pub const SITE_BITS: u32 = 12;
const INDEX_SHIFT: u32 = SITE_SHIFT + SITE_BITS;
const RECORD_BITS: u32 = 56;
const LEAST_TIME_BITS: u32 = 4;

/// An access to some bytes of a word. Zero stands for none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Record(u64);

/// Who made an access, and when on the clock of their group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Moment {
    pub group: u64,
    pub index: u32,
    pub time: u32,
}

impl Record {
    /// The same access by another work-item of the group than the first, and to these bytes.
    #[inline]
    pub fn by(self, index: u32, bytes: u8) -> Self {
        Self(self.0 | u64::from(index) << INDEX_SHIFT | u64::from(bytes))
    }

    pub fn writes(self) -> bool {
        self.0 & WRITES != 0
    }

    pub fn is_atomic(self) -> bool {
        self.0 & ATOMIC != 0
    }

    pub fn site(self) -> u16 {
        (self.0 >> SITE_SHIFT & low(SITE_BITS)) as u16
    }

    #[inline]
    fn conflicts_with(self, other: Self) -> bool {
        (self.0 | other.0) & WRITES != 0 && self.0 & other.0 & ATOMIC == 0
    }

    /// Whether everything that conflicts with `old` also conflicts with this.
    #[inline]
    fn stands_for(self, old: Self) -> bool {
        old.0 & !self.0 & (BYTES | WRITES) == 0 && self.0 & !old.0 & ATOMIC == 0
    }
}

/// How a launch divides the high bits of a record. A time that does not fit is stored as the latest
/// that does, which can only hide a race.
#[derive(Clone, Copy, Default)]
pub struct Packing {
    group_shift: u32,
    time_shift: u32,
}

impl Packing {
    pub fn new(group_size: u32, group_count: u64) -> Self {
        let bits_for = |count: u64| u64::BITS - count.saturating_sub(1).leading_zeros();
        let group_shift = INDEX_SHIFT + bits_for(group_size.into());
        Self {
            group_shift,
            time_shift: (group_shift + bits_for(group_count)).min(RECORD_BITS - LEAST_TIME_BITS),
        }
    }

    /// As much of a group's number as a record keeps.
    pub fn cut_group(self, number: u64) -> u64 {
        number & low(self.time_shift - self.group_shift)
    }

    /// An access by a group's first work-item, to no bytes yet.
    pub fn record(self, touch: Touch, site: u16, group: u64, time: u32) -> Record {
        let time = u64::from(time).min(low(RECORD_BITS - self.time_shift));
        let kind = (u64::from(touch.writes()) * WRITES) | (u64::from(touch.is_atomic()) * ATOMIC);
        Record(
            time << self.time_shift
                | self.cut_group(group) << self.group_shift
                | u64::from(site) << SITE_SHIFT
                | kind,
        )
    }

    #[inline]
    pub fn moment(self, Record(bits): Record) -> Moment {
        Moment {
            index: ((bits & low(self.group_shift)) >> INDEX_SHIFT) as u32,
            group: (bits & low(self.time_shift)) >> self.group_shift,
            time: (bits >> self.time_shift) as u32,
        }
    }
}

#[inline]
fn low(bits: u32) -> u64 {
    (1 << bits) - 1
}

const SLOTS: usize = 4;

/// The records in use come first. Each is cut in three, so that none is read unaligned.
#[derive(Clone, Copy, Default)]
pub struct Cell {
    low: [u32; SLOTS],
    middle: [u16; SLOTS],
    high: [u8; SLOTS],
}

impl Cell {
    #[inline]
    fn get(&self, slot: usize) -> Record {
        Record(
            u64::from(self.low[slot])
                | u64::from(self.middle[slot]) << 32
                | u64::from(self.high[slot]) << 48,
        )
    }

    #[inline]
    fn set(&mut self, slot: usize, Record(bits): Record) {
        (self.low[slot], self.middle[slot], self.high[slot]) =
            (bits as u32, (bits >> 32) as u16, (bits >> 48) as u8);
    }

    /// Adds an access, and gives an earlier one that it races with. `precedes` says whether an
    /// earlier access happens before it.
    #[inline]
    pub fn add(&mut self, new: Record, mut precedes: impl FnMut(Record) -> bool) -> Option<Record> {
        let (mut rival, mut kept, mut peers, mut last_peer) = (None, 0, 0, 0);
        for slot in 0..SLOTS {
            if self.low[slot] == 0 {
                break;
            }
            let old = self.get(slot);
            if old.0 & new.0 & BYTES != 0 {
                if !precedes(old) {
                    rival = if new.conflicts_with(old) { Some(old) } else { rival };
                    if new.stands_for(old) && (new.0 ^ old.0) & (WRITES | ATOMIC) == 0 {
                        (peers, last_peer) = (peers + 1, kept);
                    }
                } else if new.stands_for(old) {
                    self.low[slot] = 0;
                    continue;
                }
            }
            if kept < slot {
                self.set(kept, old);
                self.low[slot] = 0;
            }
            kept += 1;
        }
        // Of many unordered accesses alike, the first and the latest will do: one differs from any
        // work-item that comes later.
        if peers >= 2 || (peers == 1 && kept == SLOTS) {
            kept = last_peer;
        } else if kept == SLOTS {
            (1..SLOTS).for_each(|slot| self.set(slot - 1, self.get(slot)));
            kept -= 1;
        }
        self.set(kept, new);
        rival
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_reads_back_and_a_late_time_sticks_at_the_latest() {
        let packing = Packing::new(1000, 1 << 20);
        let record = |time| packing.record(Touch::AtomicRead, 4095, 999_999, time).by(999, 9);
        let early = record(200);
        assert_eq!((early.site(), early.writes(), early.is_atomic()), (4095, false, true));
        assert_eq!(packing.moment(early), Moment { group: 999_999, index: 999, time: 200 });
        assert_eq!(packing.moment(record(300)).time, 255);
    }

    #[test]
    fn a_word_of_shadow_is_seven_times_its_size() {
        assert_eq!(size_of::<Cell>() as u64, 7 * WORD);
    }
}
