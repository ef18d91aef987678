//! The accesses of consecutive work-items to evenly spaced places, as one entry of a page.

use super::cell::{Packing, Record};

/// Work-item `n` after the record's touches `bytes` bytes at `start + n * stride`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Run {
    /// Of the first work-item, and to no bytes.
    pub record: Record,
    /// From the start of the page. The first access may begin before it.
    pub start: i16,
    /// At least `bytes`, so that no two of its accesses overlap. Zero for a single access.
    pub stride: i16,
    pub count: i16,
    pub bytes: i16,
}

impl Run {
    #[inline]
    fn end(self) -> i16 {
        self.start + (self.count - 1) * self.stride + self.bytes
    }

    /// The record and the start of each access.
    pub fn accesses(self) -> impl Iterator<Item = (Record, i64)> {
        (0..self.count).map(move |item| {
            (self.record.later_by(item as u32), i64::from(self.start + item * self.stride))
        })
    }

    /// The stride that describes both, if there is one. A single access fits any.
    #[inline]
    fn common_stride(self, other: Self) -> Option<i32> {
        let fits = self.stride == other.stride || self.stride == 0 || other.stride == 0;
        fits.then_some(self.stride.max(other.stride).into())
    }

    #[inline]
    pub fn may_overlap(self, other: Self) -> bool {
        if self.end() <= other.start || other.end() <= self.start {
            return false;
        }
        // The members of an array of structs interleave.
        let Some(stride @ 1..) = self.common_stride(other) else { return true };
        if i32::from(self.bytes + other.bytes) > stride {
            return true;
        }
        let ahead = i32::from(other.start - self.start).rem_euclid(stride);
        ahead < self.bytes.into() || ahead + i32::from(other.bytes) > stride
    }

    /// For two runs of one group: whether each byte that they share has one work-item in both.
    #[inline]
    pub fn has_same_owners(self, other: Self, packing: Packing) -> bool {
        let [own_index, other_index] = [self, other].map(|run| packing.moment(run.record).index);
        let items = other_index as i32 - own_index as i32;
        match self.common_stride(other) {
            None => false,
            Some(0) => items == 0,
            Some(stride) => {
                // Where the first work-item of this run would be in the other.
                let ahead = i32::from(other.start - self.start) - items * stride;
                let end = i32::from(self.bytes).max(ahead + i32::from(other.bytes));
                end - ahead.min(0) <= stride
            }
        }
    }

    /// For runs with [the same owners](Self::has_same_owners): whether this has all the other's bytes.
    #[inline]
    pub fn covers(self, other: Self) -> bool {
        let ahead = other.start - self.start;
        ahead >= 0
            && other.end() <= self.end()
            && (self.stride == 0
                || self.stride == self.bytes
                || ahead % self.stride + other.bytes <= self.bytes)
    }

    #[inline]
    pub fn has_same_places(self, other: Self) -> bool {
        (self.start, self.stride, self.count, self.bytes)
            == (other.start, other.stride, other.count, other.bytes)
    }

    /// One run for both, if `next` goes on with later work-items, or with the bytes after each access.
    #[inline]
    pub fn followed_by(self, next: Self) -> Option<Self> {
        if next.record == self.record {
            let bytes = self.bytes + next.bytes;
            let widens = (next.start, next.stride, next.count)
                == (self.start + self.bytes, self.stride, self.count);
            return (widens && (self.count == 1 || bytes <= self.stride))
                .then_some(Self { bytes, ..self });
        }
        let stride = if self.count == 1 { next.start - self.start } else { self.stride };
        let goes_on = next.record == self.record.later_by(self.count as u32)
            && next.bytes == self.bytes
            && stride >= self.bytes
            && (next.count == 1 || next.stride == stride)
            && next.start == self.start + self.count * stride;
        goes_on.then_some(Self { stride, count: self.count + next.count, ..self })
    }
}
