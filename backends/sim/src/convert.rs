//! The conversions that the host does as the IR defines them, and much faster than the exact way.

use trefoil_nir::NumberKind::{Float, Int, Uint};
use trefoil_nir::{Conversion, LaneFn, Lanes};

#[inline(always)]
fn map(result: Lanes<'_>, operand: Lanes<'_>, convert: impl Fn(u64) -> u64) {
    result.iter().zip(operand).for_each(|(result, operand)| result.set(convert(operand.get())));
}

/// Lists each type once, with how a lane is read as it and written from it, and makes a Rust cast
/// for each pair.
macro_rules! casts {
    ($from:expr, $to:expr, $types:tt) => {
        casts!(@from $from, $to, $types, $types)
    };
    (@from $from:expr, $to:expr, [$($key:pat => $ty:ty: $read:expr, $write:expr;)*], $types:tt) => {
        match $from {
            $($key => casts!(@to $to, $read, $types),)*
            _ => None,
        }
    };
    (@to $to:expr, $read_source:expr, [$($key:pat => $ty:ty: $read:expr, $write:expr;)*]) => {
        match $to {
            $($key => Some(|result, [operand, ..]| {
                map(result, operand, |lane| $write($read_source(lane) as $ty))
            }),)*
            _ => None,
        }
    };
}

/// `bits` are the sizes of the operand and of the result.
#[allow(clippy::unnecessary_cast, clippy::redundant_closure_call)]
pub fn host_conversion(conversion: Conversion, bits: [u32; 2]) -> Option<LaneFn> {
    if conversion != Conversion::new(conversion.from, conversion.to) {
        return None;
    }
    casts!((conversion.from, bits[0]), (conversion.to, bits[1]), [
        (Uint, 8) => u8: |lane| lane as u8, u64::from;
        (Uint, 16) => u16: |lane| lane as u16, u64::from;
        (Uint, 32) => u32: |lane| lane as u32, u64::from;
        (Uint, 64) => u64: |lane: u64| lane, u64::from;
        (Int, 8) => i8: |lane| lane as i8, |number| u64::from(number as u8);
        (Int, 16) => i16: |lane| lane as i16, |number| u64::from(number as u16);
        (Int, 32) => i32: |lane| lane as i32, |number| u64::from(number as u32);
        (Int, 64) => i64: u64::cast_signed, i64::cast_unsigned;
        (Float, 32) => f32: |lane| f32::from_bits(lane as u32), |number: f32| number.to_bits().into();
        (Float, 64) => f64: f64::from_bits, f64::to_bits;
    ])
}
