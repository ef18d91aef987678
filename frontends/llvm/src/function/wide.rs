//! Integers of 65 to 128 bits, which the optimiser makes for closed forms of loops and for copies.

use trefoil_nir::{AluOp, Builder, Type, Value, Values};

use super::{Body, Width, one, unsupported};
use crate::error::Result;
use crate::llvm::{self, Kind};

/// The low and the high 64 bits.
type Halves = [Value; 2];

pub(super) fn is_wide(ty: llvm::Type) -> bool {
    matches!(ty.kind(), Kind::Int(65..))
}

impl<'m> Body<'_, '_, 'm> {
    /// A scalar integer of any width, extended to 128 bits.
    fn halves(&mut self, value: llvm::Value<'m>, signed: bool) -> Result<Halves> {
        let (b, width) = (self.b, Width::of(value));
        let parts = self.parts(value)?;
        Ok(match parts[..] {
            [low, high] => [low, Width(width.0 - 64).widen_to_64(b, high, signed)],
            _ => {
                let low = width.widen_to_64(b, parts[0], signed);
                [low, if signed { b.ishr(low, 63) } else { b.constant(Type::B64, 0) }]
            }
        })
    }

    /// The parts of the result of `inst`, cut from 128 bits.
    fn cut_halves(&self, inst: llvm::Value<'m>, [low, high]: Halves) -> Values {
        match Width::of(inst) {
            Width(bits @ 65..) => Values::from_slice(&[low, Width(bits - 64).cut(self.b, high)]),
            narrow => one(narrow.fit(self.b, low)),
        }
    }

    pub(super) fn wide_resize(&mut self, inst: llvm::Value<'m>, signed: bool) -> Result<Values> {
        let halves = self.halves(inst.operand(0), signed)?;
        Ok(self.cut_halves(inst, halves))
    }

    pub(super) fn wide_binary(&mut self, inst: llvm::Value<'m>, op: AluOp) -> Result<Values> {
        let b = self.b;
        let x = self.halves(inst.operand(0), op == AluOp::IShr)?;
        let y = self.halves(inst.operand(1), false)?;
        let [low, high] = [0, 1].map(|half| b.alu(op, &[x[half].into(), y[half].into()]));
        let halves = match op {
            AluOp::IAnd | AluOp::IOr | AluOp::IXor => [low, high],
            AluOp::IAdd => [low, b.iadd(high, b.u2u(64, b.ult(low, x[0])))],
            AluOp::ISub => [low, b.isub(high, b.u2u(64, b.ult(x[0], y[0])))],
            AluOp::IMul => {
                let crossed = b.iadd(b.imul(x[0], y[1]), b.imul(x[1], y[0]));
                [low, b.iadd(b.umul_high(x[0], y[0]), crossed)]
            }
            AluOp::IShl | AluOp::UShr | AluOp::IShr => shift(b, op, x, y[0]),
            _ => return Err(unsupported(inst)),
        };
        Ok(self.cut_halves(inst, halves))
    }

    pub(super) fn wide_compare(
        &mut self,
        inst: llvm::Value<'m>,
        op: AluOp,
        swapped: bool,
    ) -> Result<Value> {
        let (b, signed) = (self.b, matches!(op, AluOp::ILt | AluOp::ILe));
        let x = self.halves(inst.operand(swapped.into()), signed)?;
        let y = self.halves(inst.operand((!swapped).into()), signed)?;
        let unsigned = match op {
            AluOp::ILt => AluOp::ULt,
            AluOp::ILe => AluOp::ULe,
            other => other,
        };
        let by_low = b.alu(unsigned, &[x[0].into(), y[0].into()]);
        Ok(b.select(b.ieq(x[1], y[1]), by_low, b.alu(op, &[x[1].into(), y[1].into()])))
    }
}

impl Width {
    fn widen_to_64(self, b: &Builder, value: Value, signed: bool) -> Value {
        if signed { b.i2i(64, self.sign_extend(b, value)) } else { b.u2u(64, value) }
    }
}

/// The IR's shifts count modulo 64, so one shift of a half serves both short and long distances.
fn shift(b: &Builder, op: AluOp, [low, high]: Halves, distance: Value) -> Halves {
    let long = b.ule(64, distance);
    let rest = b.inot(distance);
    if op == AluOp::IShl {
        let moved = b.ishl(low, distance);
        let joined = b.ior(b.ishl(high, distance), b.ushr(b.ushr(low, 1), rest));
        return [b.select(long, 0, moved), b.select(long, moved, joined)];
    }
    let moved = b.alu(op, &[high.into(), distance.into()]);
    let joined = b.ior(b.ushr(low, distance), b.ishl(b.ishl(high, 1), rest));
    let fill = if op == AluOp::IShr { b.ishr(high, 63) } else { b.constant(Type::B64, 0) };
    [b.select(long, moved, joined), b.select(long, fill, moved)]
}
