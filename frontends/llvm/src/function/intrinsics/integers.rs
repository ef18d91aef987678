//! The intrinsics of integers of up to 64 bits.

use trefoil_nir::{AluOp, Builder, Value, Values};

use crate::error::Result;
use crate::function::{Body, Width, wide};
use crate::llvm;

impl<'m> Body<'_, '_, 'm> {
    pub(super) fn integer_intrinsic(
        &mut self,
        inst: llvm::Value<'m>,
        words: &[&str],
    ) -> Option<Result<Values>> {
        let first = inst.arguments().next()?;
        let width = Width::of(first);
        Some(match *words {
            ["smin", ..] => self.binary(inst, AluOp::IMin),
            ["smax", ..] => self.binary(inst, AluOp::IMax),
            ["umin", ..] => self.binary(inst, AluOp::UMin),
            ["umax", ..] => self.binary(inst, AluOp::UMax),
            _ if wide::is_wide(first.ty()) || wide::is_wide(inst.ty()) => {
                return self.wide_intrinsic(inst, words);
            }
            ["abs", ..] => self.map(inst, |b, [x]| width.fit(b, b.iabs(width.widen(b, x, true)))),
            ["ctpop", ..] => {
                self.map(inst, |b, [x]| width.fit(b, b.popcount(width.widen(b, x, false))))
            }
            ["ctlz", ..] => {
                self.map(inst, |b, [x]| width.fit(b, b.umin(b.clz(raise(b, width, x)), width.0)))
            }
            ["cttz", ..] => self
                .map(inst, |b, [x]| width.fit(b, b.umin(b.ctz(width.widen(b, x, false)), width.0))),
            ["bitreverse", ..] => {
                self.map(inst, |b, [x]| width.fit(b, b.bit_reverse(raise(b, width, x))))
            }
            ["bswap", ..] => self.map(inst, |b, [x]| swap_bytes(b, width, x)),
            ["clmul", ..] => self.map(inst, |b, [x, y]| multiply_without_carries(b, width, x, y)),
            ["fshl", ..] => self.map(inst, |b, operands| funnel_shift(b, width, operands, true)),
            ["fshr", ..] => self.map(inst, |b, operands| funnel_shift(b, width, operands, false)),
            [name @ ("scmp" | "ucmp"), ..] => self.three_way_compare(inst, name == "scmp"),
            [name @ ("sadd" | "uadd" | "ssub" | "usub"), "sat", ..] => self.saturating(inst, name),
            [name @ ("sshl" | "ushl"), "sat", ..] => {
                self.map(inst, |b, [x, y]| saturating_shift(b, width, x, y, name == "sshl"))
            }
            [name, "with", "overflow", ..] => self.with_overflow(inst, name),
            _ => return None,
        })
    }

    fn three_way_compare(&mut self, inst: llvm::Value<'m>, signed: bool) -> Result<Values> {
        let (from, to) = (Width::of(inst.operand(0)), Width::of(inst));
        self.map(inst, |b, operands| {
            let [x, y] = operands.map(|operand| from.widen(b, operand, signed));
            let less = |x, y| b.u2u(to.container(), if signed { b.ilt(x, y) } else { b.ult(x, y) });
            to.cut(b, b.isub(less(y, x), less(x, y)))
        })
    }

    /// With the operands at the top of their containers, those saturate where the width would.
    fn saturating(&mut self, inst: llvm::Value<'m>, name: &str) -> Result<Values> {
        let op = match name {
            "sadd" => AluOp::IAddSat,
            "uadd" => AluOp::UAddSat,
            "ssub" => AluOp::ISubSat,
            _ => AluOp::USubSat,
        };
        let width = Width::of(inst);
        self.map(inst, |b, operands: [Value; 2]| {
            let result = b.alu(op, &operands.map(|x| raise(b, width, x).into()));
            width.fit(b, b.ushr(result, spare_bits(width)))
        })
    }

    fn with_overflow(&mut self, inst: llvm::Value<'m>, name: &str) -> Result<Values> {
        let (b, width) = (self.b, Width::of(inst.operand(0)));
        let (xs, ys) = (self.parts(inst.operand(0))?, self.parts(inst.operand(1))?);
        let (mut results, overflows): (Values, Values) =
            xs.into_iter().zip(ys).map(|(x, y)| checked(b, width, name, x, y)).unzip();
        results.extend(overflows);
        Ok(results)
    }
}

/// The wrapped result of an operation such as `sadd` or `umul`, and whether it overflowed.
fn checked(b: &Builder, width: Width, name: &str, x: Value, y: Value) -> (Value, Value) {
    let x = raise(b, width, x);
    // A product needs only one factor at the top of the container.
    let y =
        if name.ends_with("mul") { width.widen(b, y, name == "smul") } else { raise(b, width, y) };
    let differs = |wrapped, saturated| (wrapped, b.ine(wrapped, saturated));
    let (result, overflowed) = match name {
        "sadd" => differs(b.iadd(x, y), b.iadd_sat(x, y)),
        "ssub" => differs(b.isub(x, y), b.isub_sat(x, y)),
        "uadd" => (b.iadd(x, y), b.ult(b.iadd(x, y), x)),
        "usub" => (b.isub(x, y), b.ult(x, y)),
        "umul" => (b.imul(x, y), b.ine(b.umul_high(x, y), 0)),
        _ => {
            let low = b.imul(x, y);
            (low, b.ine(b.imul_high(x, y), b.ishr(low, b.ty(low).bits() - 1)))
        }
    };
    (width.fit(b, b.ushr(result, spare_bits(width))), overflowed)
}

fn saturating_shift(b: &Builder, width: Width, x: Value, distance: Value, signed: bool) -> Value {
    let (x, distance) = (raise(b, width, x), width.widen(b, distance, false));
    let (shifted, ty) = (b.ishl(x, distance), b.ty(x));
    let (back, limit) = if signed {
        (b.ishr(shifted, distance), b.ixor(b.ishr(x, ty.bits() - 1), ty.mask() >> 1))
    } else {
        (b.ushr(shifted, distance), b.constant(ty, u64::MAX))
    };
    width.fit(b, b.ushr(b.select(b.ieq(back, x), shifted, limit), spare_bits(width)))
}

fn multiply_without_carries(b: &Builder, width: Width, x: Value, y: Value) -> Value {
    let (x, y) = (width.widen(b, x, false), width.widen(b, y, false));
    let row = |bit: u32| b.imul(x, b.iand(y, 1u64 << bit));
    width.fit(b, (1..width.0).fold(row(0), |product, bit| b.ixor(product, row(bit))))
}

fn spare_bits(width: Width) -> u32 {
    width.container().max(8) - width.0
}

/// Moves an integer to the top of its container.
fn raise(b: &Builder, width: Width, x: Value) -> Value {
    b.ishl(width.widen(b, x, false), spare_bits(width))
}

pub(in crate::function) fn swap_bytes(b: &Builder, width: Width, x: Value) -> Value {
    let moved = |from: u32| b.ishl(b.iand(b.ushr(x, from), 0xff), width.0 - 8 - from);
    (8..width.0).step_by(8).fold(moved(0), |swapped, from| b.ior(swapped, moved(from)))
}

/// Shifts `high` and `low` as one number, and keeps the half that they move towards.
fn funnel_shift(b: &Builder, width: Width, operands: [Value; 3], left: bool) -> Value {
    let [high, low, distance] = operands.map(|operand| width.widen(b, operand, false));
    if high == low && spare_bits(width) == 0 {
        return b.rotl(high, if left { distance } else { b.ineg(distance) });
    }
    let distance = b.urem(distance, width.0);
    // The other half moves in two steps, because one of the full width would wrap.
    let rest = b.isub(width.0 - 1, distance);
    let joined = if left {
        b.ior(b.ishl(high, distance), b.ushr(b.ushr(low, 1), rest))
    } else {
        b.ior(b.ushr(low, distance), b.ishl(b.ishl(high, 1), rest))
    };
    width.fit(b, joined)
}
