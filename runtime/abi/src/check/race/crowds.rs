//! Thins out the accesses of a kernel that races all the time, as some do on purpose.
//!
//! Once two work-items have made an access with one instruction, at one address and time, a third
//! can only race where one of those does. To leave it out loses only a count.

use crate::check::places::Places;

const SLOT_BITS: u32 = 13;
/// Stands for two work-items.
const SEVERAL: u32 = u32::MAX;

/// An instruction's accesses by one group at one time.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Occasion {
    pub group: u64,
    pub time: u32,
    pub access: u32,
}

#[derive(Clone, Copy, Default)]
struct Slot {
    occasion: Occasion,
    address: u64,
    /// The work-item that has been there.
    index: u32,
}

/// The latest accesses, by a hash. One that is pushed out is only judged once more.
pub struct Crowds(Box<[Slot]>);

impl Crowds {
    pub fn new() -> Self {
        Self(vec![Slot::default(); 1 << SLOT_BITS].into())
    }

    /// The lanes that have to be judged.
    pub fn newcomers(&mut self, occasion: Occasion, first_index: u32, places: Places<'_>) -> u64 {
        let mut mask = 0;
        for (lane, address) in places.lanes() {
            let key = address ^ u64::from(occasion.access) << 40;
            let hash = key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (u64::BITS - SLOT_BITS);
            let (slot, index) = (&mut self.0[hash as usize], first_index + lane);
            if (slot.occasion, slot.address) != (occasion, address) {
                *slot = Slot { occasion, address, index };
            } else if slot.index == SEVERAL || slot.index == index {
                continue;
            } else {
                slot.index = SEVERAL;
            }
            mask |= 1 << lane;
        }
        mask
    }
}
