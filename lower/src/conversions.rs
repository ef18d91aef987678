//! Lowers conversions that round in a chosen mode, or saturate, to C's and some arithmetic.

use trefoil_nir::{Builder, Conversion, Function, NumberKind, Op, Rounding, Type, Value, rewrite};

/// Leaves only conversions that [`Conversion::new`] makes.
pub fn lower_conversions(func: &mut Function) -> bool {
    rewrite(func, |b, inst| {
        let Op::Convert(conversion) = b.op(inst) else { return None };
        let Conversion { from, to, rounding, saturate } = conversion;
        let plain = Conversion::new(from, to);
        let (x, bits) = (b.arg(inst, 0), b.ty(inst).bits());
        Some(match (from, to) {
            _ if conversion == plain => return None,
            (NumberKind::Float, NumberKind::Float) => narrow_float(b, x, bits, rounding),
            (NumberKind::Float, _) => b.convert(plain, bits, round_to_integer(b, x, rounding)),
            (_, NumberKind::Float) => integer_to_float(b, x, from, bits, rounding),
            _ if saturate => b.convert(plain, bits, clamp_to_fit(b, x, plain, bits)),
            _ => b.convert(plain, bits, x),
        })
    })
}

fn round_to_integer(b: &Builder<'_>, x: Value, rounding: Rounding) -> Value {
    match rounding {
        Rounding::NearestEven => b.fround_even(x),
        Rounding::TowardZero => x,
        Rounding::Up => b.fceil(x),
        Rounding::Down => b.ffloor(x),
    }
}

/// One-bit values have no arithmetic.
fn at_least_a_byte(b: &Builder<'_>, x: Value, kind: NumberKind) -> Value {
    b.convert(Conversion::new(kind, kind), b.ty(x).bits().max(8), x)
}

fn clamp_to_fit(b: &Builder<'_>, x: Value, conversion: Conversion, bits: u32) -> Value {
    let mut x = at_least_a_byte(b, x, conversion.from);
    let (least, greatest) = conversion.from.integer_range(b.ty(x).bits());
    let (floor, ceiling) = conversion.to.integer_range(bits);
    if floor > least {
        x = b.imax(x, floor as i64);
    }
    match conversion.from {
        _ if ceiling >= greatest => x,
        NumberKind::Int => b.imin(x, ceiling as u64),
        _ => b.umin(x, ceiling as u64),
    }
}

/// Whether a directed mode rounds a number of this sign away from zero.
fn grows(b: &Builder<'_>, is_negative: Value, rounding: Rounding) -> Value {
    match rounding {
        Rounding::Up => b.inot(is_negative),
        Rounding::Down => is_negative,
        _ => b.constant(b.ty(is_negative), 0),
    }
}

/// Rounds to nearest, and steps to the neighbour if that went the wrong way. The bits of floats
/// of one sign are in the order of their magnitudes, infinity included.
pub fn narrow_float(b: &Builder<'_>, x: Value, bits: u32, rounding: Rounding) -> Value {
    let (from_bits, nearest) = (b.ty(x).bits(), b.f2f(bits, x));
    if bits >= from_bits || rounding == Rounding::NearestEven {
        return nearest;
    }
    let (wanted, got) = (b.fabs(x), b.fabs(b.f2f(from_bits, nearest)));
    let grows = grows(b, b.ilt(x, 0), rounding);
    let too_small = b.iand(grows, b.flt(got, wanted));
    let too_large = b.iand(b.inot(grows), b.flt(wanted, got));
    b.isub(b.iadd(nearest, b.u2u(bits, too_small)), b.u2u(bits, too_large))
}

/// Clears the bits that the float cannot hold, converts exactly, and steps up if the mode says so.
fn integer_to_float(
    b: &Builder<'_>,
    x: Value,
    kind: NumberKind,
    bits: u32,
    rounding: Rounding,
) -> Value {
    const GREATEST_HALF: u64 = 65504;
    let precision = match bits {
        16 => 11,
        32 => f32::MANTISSA_DIGITS,
        _ => f64::MANTISSA_DIGITS,
    };
    let ty = b.ty(x);
    if ty.bits() <= precision || rounding == Rounding::NearestEven {
        return b.convert(Conversion::new(kind, NumberKind::Float), bits, x);
    }
    let (magnitude, is_negative) = match kind {
        NumberKind::Int => (b.iabs(x), b.ilt(x, 0)),
        _ => (x, b.constant(ty.with_bits(1), 0)),
    };
    let in_range = if bits == 16 { b.umin(magnitude, GREATEST_HALF) } else { magnitude };
    let excess = b.usub_sat(ty.bits() - precision, b.clz(in_range));
    let kept = b.ishl(b.ushr(in_range, excess), excess);
    let step = b.iand(b.ine(kept, magnitude), grows(b, is_negative, rounding));
    let unsigned = b.iadd(b.u2f(bits, kept), b.u2u(bits, step));
    b.select(is_negative, b.ior(unsigned, Type::scalar(bits).sign_bit()), unsigned)
}
