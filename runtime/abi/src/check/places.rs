//! Where the lanes of one instruction access memory.

use std::cell::Cell;
use std::ops::Range;

use smallvec::SmallVec;

use crate::lanes_of;

pub const MOST_LANES: usize = 64;

#[derive(Clone, Copy)]
pub struct Places<'a> {
    /// The active lanes.
    pub mask: u64,
    pub addresses: Addresses<'a>,
}

#[derive(Clone, Copy)]
pub enum Addresses<'a> {
    /// That of lane zero, active or not, and what each further lane adds.
    Even { first: u64, stride: i32 },
    /// Zero for a lane whose access does not count.
    Listed(&'a [Cell<u64>]),
}

/// Consecutive lanes with evenly spaced addresses.
#[derive(Clone, Copy)]
pub struct Stretch {
    pub lane: u32,
    pub count: u32,
    pub address: u64,
    pub stride: i64,
}

impl Stretch {
    #[inline]
    fn address_of(self, position: u32) -> u64 {
        self.address.wrapping_add_signed(self.stride.wrapping_mul(position.into()))
    }

    /// Its lanes at these positions.
    #[inline]
    pub fn part(self, positions: Range<u32>) -> Self {
        let Range { start, end } = positions;
        Self {
            lane: self.lane + start,
            count: end - start,
            address: self.address_of(start),
            ..self
        }
    }

    /// Each lane, with its address.
    #[inline]
    pub fn lanes(self) -> impl Iterator<Item = (u32, u64)> {
        (0..self.count).map(move |position| (self.lane + position, self.address_of(position)))
    }
}

impl Places<'_> {
    #[inline]
    fn address_of(self, lane: u32) -> u64 {
        match self.addresses {
            Addresses::Even { first, stride } => {
                first.wrapping_add_signed(i64::from(stride) * i64::from(lane))
            }
            Addresses::Listed(row) => row[lane as usize].get(),
        }
    }

    /// Each active lane whose access counts, with its address.
    #[inline]
    pub fn lanes(self) -> impl Iterator<Item = (u32, u64)> {
        let with_address = move |lane| (lane as u32, self.address_of(lane as u32));
        lanes_of(self.mask).map(with_address).filter(|&(_, address)| address != 0)
    }

    /// A range that holds the address of every such lane.
    #[inline]
    pub fn hull(self) -> Range<u64> {
        let widen = |hull: Range<u64>, address: u64| {
            hull.start.min(address)..hull.end.max(address.saturating_add(1))
        };
        let none = Range { start: u64::MAX, end: 0 };
        match self.addresses {
            Addresses::Even { .. } => {
                let ends = [self.mask.trailing_zeros(), self.mask.ilog2()];
                ends.into_iter().map(|lane| self.address_of(lane)).fold(none, widen)
            }
            Addresses::Listed(_) => self.lanes().map(|(_, address)| address).fold(none, widen),
        }
    }

    /// Whether every address is sure to be a multiple of `align`.
    #[inline]
    pub fn must_be_aligned(self, align: u8) -> bool {
        let bits = match self.addresses {
            _ if align == 1 => 0,
            Addresses::Even { first, stride } => first | stride as u64,
            Addresses::Listed(row) => {
                row[..=self.mask.ilog2() as usize].iter().fold(0, |bits, lane| bits | lane.get())
            }
        };
        bits & u64::from(align - 1) == 0
    }

    /// Divides the lanes into stretches, and says whether those are few enough to be worth it.
    #[inline]
    pub fn find_stretches(self, stretches: &mut SmallVec<[Stretch; 8]>) -> bool {
        if let Addresses::Even { stride, .. } = self.addresses {
            let mut rest = self.mask;
            while rest != 0 && stretches.len() < 4 {
                let lane = rest.trailing_zeros();
                let count = (rest >> lane).trailing_ones();
                let (address, stride) = (self.address_of(lane), stride.into());
                stretches.push(Stretch { lane, count, address, stride });
                rest &= rest.wrapping_add(1 << lane);
            }
            return rest == 0;
        }
        let most = (self.mask.ilog2() as usize / 4 + 1).clamp(2, stretches.inline_size());
        for (lane, address) in self.lanes() {
            if let Some(last) = stretches.last_mut().filter(|last| last.lane + last.count == lane) {
                if last.count == 1 {
                    last.stride = address.wrapping_sub(last.address) as i64;
                }
                if last.address_of(last.count) == address {
                    last.count += 1;
                    continue;
                }
            }
            if stretches.len() == most {
                return false;
            }
            stretches.push(Stretch { lane, count: 1, address, stride: 0 });
        }
        true
    }
}
