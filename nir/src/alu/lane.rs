//! How the table's operand types are read from a lane and written back.

use super::Lanes;
use crate::{float_bits, float_value};

/// A way to read a lane.
pub(super) trait Lane {
    type Number: Copy;
    fn read(lane: u64) -> Self::Number;
    fn write(number: Self::Number) -> u64;
}

macro_rules! lanes {
    ($($lane:ty as $number:ty: $read:expr, $write:expr;)*) => {$(
        impl Lane for $lane {
            type Number = $number;

            #[inline(always)]
            fn read(lane: u64) -> $number {
                $read(lane)
            }

            #[inline(always)]
            fn write(number: $number) -> u64 {
                $write(number)
            }
        }
    )*};
}

/// Half precision is computed in double precision, where one rounding at the end is exact enough
/// for every operation of the table.
pub(super) struct Half;

lanes! {
    bool as bool: |lane| lane != 0, u64::from;
    u8 as u8: |lane| lane as u8, u64::from;
    u16 as u16: |lane| lane as u16, u64::from;
    u32 as u32: |lane| lane as u32, u64::from;
    u64 as u64: u64::from, u64::from;
    i8 as i8: |lane| lane as i8, |number| u64::from(number as u8);
    i16 as i16: |lane| lane as i16, |number| u64::from(number as u16);
    i32 as i32: |lane| lane as i32, |number| u64::from(number as u32);
    i64 as i64: u64::cast_signed, i64::cast_unsigned;
    Half as f64: |lane| float_value(16, lane), |number| float_bits(16, number);
    f32 as f32: |lane| f32::from_bits(lane as u32), |number: f32| u64::from(number.to_bits());
    f64 as f64: f64::from_bits, f64::to_bits;
}

/// Fills `result` with `compute` of each lane of the operands.
///
/// The table makes hundreds of copies of this, so it uses nothing that is slow to compile.
#[inline(always)]
#[allow(clippy::needless_range_loop)]
pub(super) fn map_lanes(
    result: Lanes<'_>,
    [a, b, c]: [Lanes<'_>; 3],
    compute: impl Fn([u64; 3]) -> u64,
) {
    let count = result.len();
    assert!(a.len() == count && b.len() == count && c.len() == count);
    for lane in 0..count {
        result[lane].set(compute([a[lane].get(), b[lane].get(), c[lane].get()]));
    }
}
