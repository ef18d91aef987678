//! What the race check remembers of a 4-byte word: up to four accesses.

use trefoil_nir::{Scope, Watch};

pub const WORD: u64 = 4;

// A record's fields, from the lowest bit: a bit for each byte of the word, whether it writes,
// the distance up to which it is atomic, its site, its work-item, its group and its time.
const BYTES: u64 = 0xf;
const WRITES: u64 = 1 << 4;
const ATOMIC_SHIFT: u32 = 5;
const ATOMIC: u64 = 3 << ATOMIC_SHIFT;
const SITE_SHIFT: u32 = 7;
pub const SITE_BITS: u32 = 12;
const INDEX_SHIFT: u32 = SITE_SHIFT + SITE_BITS;
const LEAST_TIME_BITS: u32 = 4;

/// How an earlier access stands to a new one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Distance {
    /// It happens before.
    Ordered,
    /// Nothing orders the two, and this is the least that their work-items share.
    SubGroup,
    WorkGroup,
    Device,
}

/// An access to some bytes of a word. Zero stands for none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Record(u64);

/// Who made an access, and when on the clock of their group.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Moment {
    pub group: u64,
    pub index: u32,
    pub time: u32,
}

impl Record {
    #[inline]
    pub fn is_none(self) -> bool {
        self.0 == 0
    }

    /// The same access by the work-item that comes `items` later in the group.
    #[inline]
    pub fn later_by(self, items: u32) -> Self {
        Self(self.0 + (u64::from(items) << INDEX_SHIFT))
    }

    /// The same access to these bytes of a word.
    #[inline]
    pub fn to_bytes(self, bytes: u8) -> Self {
        Self(self.0 & !BYTES | u64::from(bytes))
    }

    pub fn bytes(self) -> u8 {
        (self.0 & BYTES) as u8
    }

    #[inline]
    pub fn writes(self) -> bool {
        self.0 & WRITES != 0
    }

    pub fn is_atomic(self) -> bool {
        self.0 & ATOMIC != 0
    }

    pub fn is_atomic_across_device(self) -> bool {
        self.0 & ATOMIC == ATOMIC
    }

    /// Whether they are of one instruction, work-item and time, so that one record can hold both.
    #[inline]
    pub fn differs_only_in_bytes(self, other: Self) -> bool {
        (self.0 ^ other.0) & !BYTES == 0
    }

    pub fn site(self) -> u16 {
        (self.0 >> SITE_SHIFT & low(SITE_BITS)) as u16
    }

    /// Whether the two race if they share a byte.
    #[inline]
    pub fn conflicts_with(self, other: Self, distance: Distance) -> bool {
        let atomic_within = (self.0 & ATOMIC).min(other.0 & ATOMIC) >> ATOMIC_SHIFT;
        (self.0 | other.0) & WRITES != 0 && atomic_within < distance as u64
    }

    /// Whether everything that conflicts with `other` also conflicts with this.
    #[inline]
    pub fn stands_for(self, other: Self) -> bool {
        other.0 & !self.0 & (BYTES | WRITES) == 0 && self.0 & ATOMIC <= other.0 & ATOMIC
    }

    #[inline]
    pub fn is_same_kind(self, other: Self) -> bool {
        (self.0 ^ other.0) & (WRITES | ATOMIC) == 0
    }

    /// Whether one work-item made both at one time.
    #[inline]
    pub fn is_same_moment(self, other: Self) -> bool {
        (self.0 ^ other.0) >> INDEX_SHIFT == 0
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
            time_shift: (group_shift + bits_for(group_count)).min(u64::BITS - LEAST_TIME_BITS),
        }
    }

    /// As much of a group's number as a record keeps.
    pub fn cut_group(self, number: u64) -> u64 {
        number & low(self.time_shift - self.group_shift)
    }

    /// An access by a group's first work-item, to no bytes yet.
    #[inline]
    pub fn record(self, watch: Watch, site: u16, group: u64, time: u32) -> Record {
        let atomic_within = match watch.scope {
            Scope::WorkItem => Distance::Ordered,
            Scope::SubGroup => Distance::SubGroup,
            Scope::WorkGroup => Distance::WorkGroup,
            Scope::Device | Scope::AllDevices => Distance::Device,
        };
        let time = u64::from(time).min(u64::MAX >> self.time_shift);
        Record(
            time << self.time_shift
                | group << self.group_shift
                | u64::from(site) << SITE_SHIFT
                | (atomic_within as u64) << ATOMIC_SHIFT
                | (u64::from(watch.touch.writes()) * WRITES),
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

/// The records in use come first.
#[derive(Clone, Copy, Default)]
pub struct Cell([Record; SLOTS]);

impl Cell {
    #[inline]
    pub fn of(record: Record) -> Self {
        let mut cell = Self::default();
        cell.0[0] = record;
        cell
    }

    #[inline]
    pub fn records(self) -> impl Iterator<Item = Record> {
        self.0.into_iter().take_while(|record| !record.is_none())
    }

    /// Its record, unless it has several.
    #[inline]
    pub fn single(self) -> Option<Record> {
        self.0[1].is_none().then_some(self.0[0])
    }

    /// Whether it is full, and that may be because its accesses are to different bytes.
    #[inline]
    pub fn is_crowded_by_parts(self) -> bool {
        !self.0[SLOTS - 1].is_none() && self.0.iter().any(|record| record.0 & BYTES != BYTES)
    }

    /// What it remembers of one byte.
    pub fn of_byte(self, byte: usize) -> Self {
        let mut cell = Self::default();
        let records = self.records().filter(|record| record.bytes() >> byte & 1 == 1);
        for (slot, record) in cell.0.iter_mut().zip(records) {
            *slot = record.to_bytes(1 << byte);
        }
        cell
    }

    /// Adds an access, and gives an earlier one that it races with.
    #[inline]
    pub fn add(
        &mut self,
        new: Record,
        mut distance_to: impl FnMut(Record) -> Distance,
    ) -> Option<Record> {
        let (mut rival, mut kept, mut peers, mut last_peer) = (None, 0, 0, 0);
        let (mut is_repeated, mut twin) = (false, None);
        for old in std::mem::take(self).records() {
            if old.0 & new.0 & BYTES == 0 && old.differs_only_in_bytes(new) {
                twin = Some(kept);
            }
            if old.0 & new.0 & BYTES != 0 {
                let distance = distance_to(old);
                if distance == Distance::Ordered {
                    if new.stands_for(old) {
                        continue;
                    }
                    is_repeated |= old.is_same_moment(new) && old.stands_for(new);
                } else {
                    if new.conflicts_with(old, distance) {
                        rival = Some(old);
                    }
                    if new.stands_for(old) && new.is_same_kind(old) {
                        (peers, last_peer) = (peers + 1, kept);
                    }
                }
            }
            self.0[kept] = old;
            kept += 1;
        }
        if is_repeated {
            return rival;
        }
        if let Some(twin) = twin {
            self.0[twin].0 |= new.0;
            return rival;
        }
        // Of many unordered accesses alike, the first and the latest will do: one differs from any
        // work-item that comes later.
        if peers >= 2 || (peers == 1 && kept == SLOTS) {
            kept = last_peer;
        } else if kept == SLOTS {
            self.0.copy_within(1.., 0);
            kept -= 1;
        }
        self.0[kept] = new;
        rival
    }
}

#[cfg(test)]
mod tests {
    use trefoil_nir::{Space, Span, Touch};

    use super::*;

    #[test]
    fn a_record_reads_back_and_a_late_time_sticks_at_the_latest() {
        let packing = Packing::new(1000, 1 << 27);
        let watch = Watch::new(Touch::AtomicRead, Span { space: Space::Global, bytes: 4 }, 4);
        let record = |time| packing.record(watch, 4095, 999_999, time).later_by(999).to_bytes(9);
        let early = record(200);
        assert_eq!((early.site(), early.writes(), early.is_atomic()), (4095, false, true));
        assert_eq!(packing.moment(early), Moment { group: 999_999, index: 999, time: 200 });
        assert_eq!(packing.moment(record(300)).time, 255);
    }
}
