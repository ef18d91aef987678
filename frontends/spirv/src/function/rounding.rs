//! Arithmetic in the directed rounding modes, made of arithmetic that rounds to nearest.
//!
//! The result in any mode is the nearest float or its neighbour, so it is enough to know on which
//! side of the nearest float the exact result lies. For `1 + 0.75 ulp` the nearest is `1 + ulp` and
//! the exact result is below it, so rounding towards zero takes one from the bits and gives `1`.
//! An overflow is no special case: the exact result is below infinity, whose neighbour is the
//! greatest float.

use trefoil_nir::{AluOp, Builder, Builtin, Conversion, Operand, Rounding, Value};

/// Where the exact result is, seen from the nearest float. Neither holds for an exact one or a NaN.
#[derive(Clone, Copy)]
struct Side {
    is_below: Value,
    is_above: Value,
}

/// `op` of `operands`, correctly rounded. An operation whose result is exact is left as it is.
pub(crate) fn rounded(b: &Builder, rounding: Rounding, op: AluOp, operands: &[Operand]) -> Value {
    let nearest = b.alu(op, operands);
    if rounding == Rounding::NearestEven {
        return nearest;
    }
    let side = match (op, &b.args(nearest)[..]) {
        (AluOp::FAdd, &[x, y]) => return sum(b, rounding, [x, y], nearest),
        (AluOp::FSub, &[x, y]) => return sum(b, rounding, [x, b.fneg(y)], nearest),
        (AluOp::FFma, &[x, y, z]) => return fused(b, rounding, [x, y, z], nearest),
        (AluOp::FMul, &[x, y]) => side_of_product(b, [x, y], nearest),
        (AluOp::FDiv, &[x, y]) => {
            let dividend = b.select(is_negative(b, y), b.fneg(x), x);
            side_of_product(b, [nearest, b.fabs(y)], dividend).opposite()
        }
        (AluOp::FSqrt, &[x]) => side_of_product(b, [nearest, nearest], b.fabs(x)).opposite(),
        _ => return nearest,
    };
    step(b, rounding, nearest, side)
}

/// `x * 2^power`, correctly rounded, given the `nearest` float to it.
pub(crate) fn scaled(
    b: &Builder,
    rounding: Rounding,
    [x, power]: [Value; 2],
    nearest: Value,
) -> Value {
    // Scaling back is exact, or leaves an infinity or a zero as it is.
    let restored = ldexp(b, nearest, b.ineg(b.imax(power, -i32::MAX)));
    step(b, rounding, nearest, Side::of_error(b, b.fsub(x, restored)))
}

impl Side {
    /// `error` has the sign of the exact result minus the nearest.
    fn of_error(b: &Builder, error: Value) -> Self {
        Self { is_below: b.flt(error, 0.0), is_above: b.flt(0.0, error) }
    }

    fn opposite(self) -> Self {
        Self { is_below: self.is_above, is_above: self.is_below }
    }
}

fn step(b: &Builder, rounding: Rounding, nearest: Value, side: Side) -> Value {
    let negative = is_negative(b, nearest);
    let count = |truth| b.u2u(b.ty(nearest).bits(), truth);
    let inwards = b.isub(nearest, count(b.select(negative, side.is_above, side.is_below)));
    let outwards = b.iadd(nearest, count(b.select(negative, side.is_below, side.is_above)));
    match rounding {
        Rounding::NearestEven => nearest,
        Rounding::TowardZero => inwards,
        Rounding::Up => b.select(negative, inwards, outwards),
        Rounding::Down => b.select(negative, outwards, inwards),
    }
}

fn is_negative(b: &Builder, float: Value) -> Value {
    b.ilt(float, 0)
}

/// Where `x * y` is, seen from `z`. The difference may underflow to zero, but then keeps its sign,
/// while a difference that is exactly zero is positive. So each side is asked for by itself.
fn side_of_product(b: &Builder, [x, y]: [Value; 2], z: Value) -> Side {
    let is_less = |difference| b.iand(is_negative(b, difference), b.feq(difference, difference));
    Side { is_below: is_less(b.ffma(x, y, b.fneg(z))), is_above: is_less(b.ffma(b.fneg(x), y, z)) }
}

/// `x + y - nearest`, exactly (Dekker's Fast2Sum).
fn error_of_sum(b: &Builder, [x, y]: [Value; 2], nearest: Value) -> Value {
    let is_ordered = b.fle(b.fabs(y), b.fabs(x));
    let (greater, lesser) = (b.select(is_ordered, x, y), b.select(is_ordered, y, x));
    b.fsub(lesser, b.fsub(nearest, greater))
}

fn sum(b: &Builder, rounding: Rounding, [x, y]: [Value; 2], nearest: Value) -> Value {
    let result = step(b, rounding, nearest, Side::of_error(b, error_of_sum(b, [x, y], nearest)));
    if rounding != Rounding::Down {
        return result;
    }
    // Only in this mode do terms that cancel give a negative zero.
    b.select(b.feq(nearest, 0.0), b.fcopysign(0.0, b.ior(x, y)), result)
}

fn fused(b: &Builder, rounding: Rounding, [x, y, z]: [Value; 3], nearest: Value) -> Value {
    let bits = b.ty(nearest).bits();
    if bits < 64 {
        // The product is exact in a double, and rounding twice in one direction does no harm.
        let [x, y, z] = [x, y, z].map(|operand| b.f2f(64, operand));
        let wide = rounded(b, rounding, AluOp::FAdd, &[b.fmul(x, y).into(), z.into()]);
        return b.convert(Conversion::FLOAT.rounded(rounding), bits, wide);
    }
    let is_finite = |value| b.flt(b.fabs(value), f64::INFINITY);
    let is_ordinary = |value| b.iand(is_finite(value), b.fne(value, 0.0));
    let can_round = b.iand(b.iand(is_ordinary(x), is_ordinary(y)), is_finite(z));
    let error = b.select(can_round, error_of_fused(b, [x, y, z], nearest), 0);
    let result = step(b, rounding, nearest, Side::of_error(b, error));
    if rounding != Rounding::Down {
        return result;
    }
    let cancels = b.iand(b.feq(nearest, 0.0), b.feq(error, 0.0));
    b.select(cancels, b.fcopysign(0.0, b.ior(b.ixor(x, y), z)), result)
}

/// A double with the sign of `x * y + z - nearest`, by Boldo and Muller's ErrFma ("Exact and
/// Approximated Error of the FMA", 2011). The operands are first scaled so that no step underflows.
fn error_of_fused(b: &Builder, [x, y, z]: [Value; 3], nearest: Value) -> Value {
    /// Of two terms whose exponents are this far apart, only the sign of the lesser matters.
    const FAR: i32 = 200;
    let exponent = |value| b.builtin(Builtin::Ilogb, b.ty(value).with_bits(32), &[value]);
    let [x_exponent, y_exponent] = [x, y].map(exponent);
    let product_exponent = b.iadd(x_exponent, y_exponent);
    let z_exponent = b.select(b.feq(z, 0.0), product_exponent, exponent(z));
    let scale = b.imax(product_exponent, b.isub(z_exponent, FAR));
    let z_scale = b.imin(scale, b.iadd(z_exponent, FAR));
    let reduced = |value, power| ldexp(b, value, b.ineg(power));
    let (x, y, z) = (reduced(x, x_exponent), reduced(y, y_exponent), reduced(z, z_scale));

    let exact_sum = |x, y| {
        let high = b.fadd(x, y);
        (high, error_of_sum(b, [x, y], high))
    };
    let product = b.fmul(x, y);
    let (lower, least) = exact_sum(z, b.ffma(x, y, b.fneg(product)));
    let (upper, middle) = exact_sum(product, lower);
    let unbounded = b.ffma(x, y, z);
    let error = b.fadd(b.fadd(b.fsub(upper, unbounded), middle), least);
    // `nearest` differs from that result only if it overflowed or is denormal.
    b.fadd(b.fsub(unbounded, reduced(nearest, scale)), error)
}

fn ldexp(b: &Builder, value: Value, power: Value) -> Value {
    b.builtin(Builtin::Ldexp, b.ty(value), &[value, power])
}
