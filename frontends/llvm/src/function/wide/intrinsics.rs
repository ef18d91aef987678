//! The intrinsics of integers, for widths of more than 64 bits.

use trefoil_nir::{AluOp, Builder, Value, Values};

use super::division;
use super::halves::{
    Halves, add, bitwise, compare, constant, is_negative, leading_zeros, magnitude, multiply,
    select, shift, shift_by, subtract, zero_extended,
};
use crate::error::Result;
use crate::function::intrinsics::swap_bytes;
use crate::function::{Body, Width};
use crate::llvm;

impl<'m> Body<'_, '_, 'm> {
    /// Gives `None` for a name that is not known.
    pub(in crate::function) fn wide_intrinsic(
        &mut self,
        inst: llvm::Value<'m>,
        words: &[&str],
    ) -> Option<Result<Values>> {
        let bits = Width::of(inst.operand(0)).0;
        Some(match *words {
            ["abs", ..] => self.map_wide(inst, true, |b, [x]| magnitude(b, x)),
            ["ctpop", ..] => self.map_wide(inst, false, |b, [[low, high]]| {
                zero_extended(b, b.iadd(b.popcount(low), b.popcount(high)))
            }),
            ["ctlz", ..] => self.map_wide(inst, false, |b, [x]| {
                zero_extended(b, b.isub(leading_zeros(b, x), 128 - bits))
            }),
            ["cttz", ..] => self.map_wide(inst, false, |b, [[low, high]]| {
                let zeros = b.select(b.ieq(low, 0), b.iadd(b.ctz(high), 64), b.ctz(low));
                zero_extended(b, b.umin(zeros, bits))
            }),
            ["bitreverse", ..] => self.map_wide(inst, false, |b, [x]| {
                let [low, high] = raise(b, x, bits);
                [b.bit_reverse(high), b.bit_reverse(low)]
            }),
            ["bswap", ..] => self.map_wide(inst, false, |b, [x]| {
                let [low, high] = raise(b, x, bits);
                [swap_bytes(b, Width(64), high), swap_bytes(b, Width(64), low)]
            }),
            [name @ ("fshl" | "fshr"), ..] => self.map_wide(inst, false, |b, operands| {
                funnel_shift(b, operands, bits, name == "fshl")
            }),
            [name @ ("scmp" | "ucmp"), ..] => self.map_wide(inst, name == "scmp", |b, [x, y]| {
                let less = if name == "scmp" { AluOp::ILt } else { AluOp::ULt };
                let is_less = |x, y| zero_extended(b, compare(b, less, x, y));
                subtract(b, is_less(y, x), is_less(x, y))
            }),
            [name @ ("sadd" | "uadd" | "ssub" | "usub" | "sshl" | "ushl"), "sat", ..] => self
                .map_wide(inst, name.starts_with('s'), |b, [x, y]| saturate(b, name, x, y, bits)),
            [name, "with", "overflow", ..] => self.wide_with_overflow(inst, name, bits),
            _ => return None,
        })
    }

    fn wide_with_overflow(
        &mut self,
        inst: llvm::Value<'m>,
        name: &str,
        bits: u32,
    ) -> Result<Values> {
        let (b, signed) = (self.b, name.starts_with('s'));
        let (xs, ys) =
            (self.halves(inst.operand(0), signed)?, self.halves(inst.operand(1), signed)?);
        let (results, overflows): (Vec<_>, Values) =
            xs.into_iter().zip(ys).map(|(x, y)| checked(b, name, x, y, bits)).unzip();
        let mut parts = self.cut_halves(inst.ty().field(0), results);
        parts.extend(self.assemble(inst.ty().field(1), overflows));
        Ok(parts)
    }
}

/// Moves an integer to the top of the 128 bits, where it overflows when its own width would.
fn raise(b: &Builder, x: Halves, bits: u32) -> Halves {
    shift_by(b, AluOp::IShl, x, 128 - bits)
}

fn funnel_shift(b: &Builder, [high, low, distance]: [Halves; 3], bits: u32, left: bool) -> Halves {
    let [distance, _] = division::unsigned(b, distance, constant(b, bits.into())).remainder;
    // The other half moves in two steps, because one of the full width would wrap.
    let rest = b.isub(bits - 1, distance);
    let (high, low) = if left {
        let low = shift_by(b, AluOp::UShr, low, 1);
        (shift(b, AluOp::IShl, high, distance), shift(b, AluOp::UShr, low, rest))
    } else {
        let high = shift_by(b, AluOp::IShl, high, 1);
        (shift(b, AluOp::IShl, high, rest), shift(b, AluOp::UShr, low, distance))
    };
    bitwise(b, AluOp::IOr, high, low)
}

/// The wrapped result of an operation such as `sadd` or `umul`, and whether it overflowed.
fn checked(b: &Builder, name: &str, x: Halves, y: Halves, bits: u32) -> (Halves, Value) {
    let (x, raised_y) = (raise(b, x, bits), raise(b, y, bits));
    let (sum, difference) = (add(b, x, raised_y), subtract(b, x, raised_y));
    let (result, overflowed) = match name {
        "uadd" => (sum, compare(b, AluOp::ULt, sum, x)),
        "usub" => (difference, compare(b, AluOp::ULt, x, raised_y)),
        "sadd" => (sum, b.ine(compare(b, AluOp::ILt, sum, x), is_negative(b, y))),
        "ssub" => (difference, b.ine(compare(b, AluOp::ILt, x, difference), is_negative(b, y))),
        "ushl" | "sshl" => {
            let shifted = shift(b, AluOp::IShl, x, y[0]);
            let back = if name == "sshl" { AluOp::IShr } else { AluOp::UShr };
            (shifted, compare(b, AluOp::INe, shift(b, back, shifted, y[0]), x))
        }
        // A product needs only one factor at the top.
        "umul" => (multiply(b, x, y), product_overflows(b, x, y)),
        _ => {
            let (size_x, size_y) = (magnitude(b, x), magnitude(b, y));
            let is_negative = b.ine(is_negative(b, x), is_negative(b, y));
            let limit = add(b, constant(b, u128::MAX >> 1), zero_extended(b, is_negative));
            let is_beyond = compare(b, AluOp::ULt, limit, multiply(b, size_x, size_y));
            (multiply(b, x, y), b.ior(product_overflows(b, size_x, size_y), is_beyond))
        }
    };
    (shift_by(b, AluOp::UShr, result, 128 - bits), overflowed)
}

/// Whether the unsigned product needs more than 128 bits.
fn product_overflows(b: &Builder, x: Halves, y: Halves) -> Value {
    let both_are_long = b.iand(b.ine(x[1], 0), b.ine(y[1], 0));
    let crossed_high = b.ior(b.umul_high(x[0], y[1]), b.umul_high(x[1], y[0]));
    let [_, high] = multiply(b, x, y);
    let carries = b.ult(high, b.umul_high(x[0], y[0]));
    b.ior(b.ior(both_are_long, b.ine(crossed_high, 0)), carries)
}

fn saturate(b: &Builder, name: &str, x: Halves, y: Halves, bits: u32) -> Halves {
    let (result, overflowed) = checked(b, name, x, y, bits);
    let limit = match name {
        "usub" => constant(b, 0),
        "uadd" | "ushl" => constant(b, u128::MAX),
        _ => {
            let greatest = u128::MAX >> (129 - bits);
            select(b, is_negative(b, x), constant(b, !greatest), constant(b, greatest))
        }
    };
    select(b, overflowed, limit, result)
}
