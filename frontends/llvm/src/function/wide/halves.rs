//! Arithmetic on 128-bit integers that are held as two values.

use trefoil_nir::{AluOp, Builder, Type, Value};

/// The low and the high 64 bits.
pub(super) type Halves = [Value; 2];

pub(super) fn constant(b: &Builder, number: u128) -> Halves {
    [number as u64, (number >> 64) as u64].map(|half| b.constant(Type::B64, half))
}

pub(super) fn zero_extended(b: &Builder, low: Value) -> Halves {
    [b.u2u(64, low), b.constant(Type::B64, 0)]
}

pub(super) fn sign_extended(b: &Builder, low: Value) -> Halves {
    [low, b.ishr(low, 63)]
}

/// Whether the high half is plainly zero.
pub(super) fn must_be_zero_extended(b: &Builder, [_, high]: Halves) -> bool {
    b.as_const(high) == Some(0)
}

/// Whether the high half plainly repeats the sign of the low one.
pub(super) fn must_be_sign_extended(b: &Builder, [low, high]: Halves) -> bool {
    if let (Some(low), Some(high)) = (b.as_const(low), b.as_const(high)) {
        return high as i64 == low as i64 >> 63;
    }
    let shift = b.as_alu(high, AluOp::IShr);
    shift.is_some_and(|[shifted, distance]| shifted == low && b.as_const(distance) == Some(63))
}

pub(super) fn bitwise(b: &Builder, op: AluOp, x: Halves, y: Halves) -> Halves {
    [0, 1].map(|half| b.alu(op, &[x[half].into(), y[half].into()]))
}

pub(super) fn select(b: &Builder, condition: Value, x: Halves, y: Halves) -> Halves {
    [0, 1].map(|half| b.select(condition, x[half], y[half]))
}

pub(super) fn add(b: &Builder, x: Halves, y: Halves) -> Halves {
    let low = b.iadd(x[0], y[0]);
    let carry = b.u2u(64, b.ult(low, x[0]));
    [low, b.iadd(b.iadd(x[1], y[1]), carry)]
}

pub(super) fn subtract(b: &Builder, x: Halves, y: Halves) -> Halves {
    let borrow = b.u2u(64, b.ult(x[0], y[0]));
    [b.isub(x[0], y[0]), b.isub(b.isub(x[1], y[1]), borrow)]
}

pub(super) fn multiply(b: &Builder, x: Halves, y: Halves) -> Halves {
    let crossed = b.iadd(b.imul(x[0], y[1]), b.imul(x[1], y[0]));
    [b.imul(x[0], y[0]), b.iadd(b.umul_high(x[0], y[0]), crossed)]
}

pub(super) fn is_negative(b: &Builder, [_, high]: Halves) -> Value {
    b.ilt(high, 0)
}

pub(super) fn negate_if(b: &Builder, condition: Value, x: Halves) -> Halves {
    select(b, condition, subtract(b, constant(b, 0), x), x)
}

/// The absolute value of a signed number, as an unsigned one.
pub(super) fn magnitude(b: &Builder, x: Halves) -> Halves {
    if must_be_zero_extended(b, x) {
        x
    } else if must_be_sign_extended(b, x) {
        zero_extended(b, b.iabs(x[0]))
    } else {
        negate_if(b, is_negative(b, x), x)
    }
}

/// `op` is one of the IR's comparisons of integers.
pub(super) fn compare(b: &Builder, op: AluOp, x: Halves, y: Halves) -> Value {
    let unsigned = match op {
        AluOp::ILt => AluOp::ULt,
        AluOp::ILe => AluOp::ULe,
        other => other,
    };
    let by_low = b.alu(unsigned, &[x[0].into(), y[0].into()]);
    b.select(b.ieq(x[1], y[1]), by_low, b.alu(op, &[x[1].into(), y[1].into()]))
}

pub(super) fn leading_zeros(b: &Builder, [low, high]: Halves) -> Value {
    b.select(b.ieq(high, 0), b.iadd(b.clz(low), 64), b.clz(high))
}

/// Shifts by less than 128. The IR's shifts count modulo 64, so one shift of a half serves both
/// short and long distances.
pub(super) fn shift(b: &Builder, op: AluOp, [low, high]: Halves, distance: Value) -> Halves {
    if b.as_const(distance) == Some(0) {
        return [low, high];
    }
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

pub(super) fn shift_by(b: &Builder, op: AluOp, x: Halves, distance: u32) -> Halves {
    shift(b, op, x, b.constant(Type::B64, distance.into()))
}
