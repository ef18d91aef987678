//! What the race check remembers of each 4-byte word: up to four accesses, in 7 bytes each.

use trefoil_nir::Touch;

pub const WORD: u64 = 4;

const MASK_BITS: u32 = 4;
const TOUCH_BITS: u32 = 2;
pub const SITE_BITS: u32 = 12;
/// What is left for the work-item and the time.
const FREE_BITS: u32 = 56 - MASK_BITS - TOUCH_BITS - SITE_BITS;
const LEAST_TIME_BITS: u32 = 4;

const TOUCHES: [Touch; 4] = [Touch::Read, Touch::Write, Touch::AtomicRead, Touch::AtomicWrite];

/// An access to some bytes of a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Record {
    /// A bit for each byte. None in an empty slot.
    pub mask: u8,
    pub touch: Touch,
    pub site: u16,
    pub group: u64,
    pub index: u32,
    /// On the clock of its group.
    pub time: u32,
}

/// How a launch divides the free bits. A time that does not fit is stored as the latest that does,
/// which can only hide a race.
#[derive(Clone, Copy, Default)]
pub struct Packing {
    index_bits: u32,
    group_bits: u32,
}

impl Packing {
    pub fn new(group_size: u32, group_count: u64) -> Self {
        let bits_for = |count: u64| u64::BITS - count.saturating_sub(1).leading_zeros();
        let index_bits = bits_for(group_size.into());
        Self {
            index_bits,
            group_bits: bits_for(group_count).min(FREE_BITS - LEAST_TIME_BITS - index_bits),
        }
    }

    /// As much of a group's number as a record keeps.
    pub fn cut_group(self, number: u64) -> u64 {
        number & low(self.group_bits)
    }

    fn pack(self, record: Record) -> Slot {
        let latest = low(FREE_BITS - self.index_bits - self.group_bits);
        let fields = [
            (self.cut_group(record.group), self.group_bits),
            (record.index.into(), self.index_bits),
            (record.site.into(), SITE_BITS),
            (record.touch as u64, TOUCH_BITS),
            (record.mask.into(), MASK_BITS),
        ];
        let time = u64::from(record.time).min(latest);
        let bits = fields.into_iter().fold(time, |bits, (field, width)| bits << width | field);
        let [slot @ .., _] = bits.to_le_bytes();
        slot
    }

    fn unpack(self, [a, b, c, d, e, f, g]: Slot) -> Record {
        let mut bits = u64::from_le_bytes([a, b, c, d, e, f, g, 0]);
        let mut take = |width| {
            let field = bits & low(width);
            bits >>= width;
            field
        };
        Record {
            mask: take(MASK_BITS) as u8,
            touch: TOUCHES[take(TOUCH_BITS) as usize],
            site: take(SITE_BITS) as u16,
            index: take(self.index_bits) as u32,
            group: take(self.group_bits),
            time: take(u32::BITS) as u32,
        }
    }
}

fn low(bits: u32) -> u64 {
    (1 << bits) - 1
}

type Slot = [u8; 7];

/// The slots in use come first.
#[derive(Clone, Copy, Default)]
pub struct Cell([Slot; 4]);

impl Cell {
    /// Adds an access, and gives an earlier one that it races with. `precedes` says whether an
    /// earlier access happens before it.
    #[inline]
    pub fn add(
        &mut self,
        packing: Packing,
        new: Record,
        mut precedes: impl FnMut(Record) -> bool,
    ) -> Option<Record> {
        let (mut rival, mut kept, mut peers, mut last_peer) = (None, 0, 0, 0);
        for index in 0..self.0.len() {
            let slot = std::mem::take(&mut self.0[index]);
            if slot[0] == 0 {
                break;
            }
            let old = packing.unpack(slot);
            if old.mask & new.mask != 0 {
                let is_covered = old.mask & !new.mask == 0;
                let is_ordered = precedes(old);
                if !is_ordered && conflict(old.touch, new.touch) {
                    rival = Some(old);
                } else if is_ordered && is_covered && stands_for(new.touch, old.touch) {
                    continue;
                }
                if !is_ordered && is_covered && old.touch == new.touch {
                    (peers, last_peer) = (peers + 1, kept);
                }
            }
            self.0[kept] = slot;
            kept += 1;
        }
        // Of many unordered accesses alike, the first and the latest will do: one differs from any
        // work-item that comes later.
        let place = match kept {
            _ if peers >= 2 || (peers == 1 && kept == self.0.len()) => last_peer,
            4 => {
                self.0.rotate_left(1);
                kept - 1
            }
            _ => kept,
        };
        self.0[place] = packing.pack(new);
        rival
    }
}

fn conflict(a: Touch, b: Touch) -> bool {
    (a.writes() || b.writes()) && !(a.is_atomic() && b.is_atomic())
}

/// Whether everything that conflicts with `old` also conflicts with `new`.
fn stands_for(new: Touch, old: Touch) -> bool {
    (new.writes() || !old.writes()) && (old.is_atomic() || !new.is_atomic())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_reads_back_and_a_late_time_sticks_at_the_latest() {
        let packing = Packing::new(1000, 1 << 20);
        for touch in TOUCHES {
            let record =
                Record { mask: 9, touch, site: 4095, group: 999_999, index: 999, time: 200 };
            assert_eq!(packing.unpack(packing.pack(record)), record);
            assert_eq!(packing.unpack(packing.pack(Record { time: 300, ..record })).time, 255);
        }
    }

    #[test]
    fn a_word_of_shadow_is_seven_times_its_size() {
        assert_eq!(size_of::<Cell>() as u64, 7 * WORD);
    }
}
