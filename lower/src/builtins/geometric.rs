//! The geometric functions. `half` is computed as `float`.

use trefoil_nir::{Builder, Builtin, Value, Values};

use super::expr::Float;
use super::math::power::safe_scale;

pub fn expand(b: &Builder, builtin: Builtin, args: &[Value]) -> Option<Value> {
    let bits = b.ty(*args.first()?).bits();
    let arg = |index: usize| Float::new(b, args[index]).resize(bits.max(32));
    let result = match builtin {
        Builtin::Dot => dot(b, arg(0), arg(1)),
        Builtin::Cross => cross(b, arg(0), arg(1)),
        Builtin::Length => length(b, arg(0)),
        Builtin::Distance => length(b, arg(0) - arg(1)),
        Builtin::Normalize => normalize(b, arg(0)),
        Builtin::FastLength => fast_length(b, arg(0)),
        Builtin::FastDistance => fast_length(b, arg(0) - arg(1)),
        Builtin::FastNormalize => fast_normalize(b, arg(0)),
        _ => return None,
    };
    Some(result.resize(bits).value)
}

fn components<'a>(b: &'a Builder, v: Float) -> Vec<Float<'a>> {
    b.components(v.value).into_iter().map(|component| Float::new(b, component)).collect()
}

fn dot<'a>(b: &'a Builder, u: Float, v: Float) -> Float<'a> {
    let (u, v) = (components(b, u), components(b, v));
    (1..u.len()).fold(u[0] * v[0], |sum, index| u[index].fma(v[index], sum))
}

fn cross<'a>(b: &'a Builder, u: Float, v: Float) -> Float<'a> {
    let (u, v) = (components(b, u), components(b, v));
    // Not fused, so that a vector crossed with itself is exactly zero.
    let minor = |i: usize, j: usize| u[i] * v[j] - u[j] * v[i];
    let all = [minor(1, 2), minor(2, 0), minor(0, 1), u[0].constant(0.0)];
    let result: Values = all[..u.len()].iter().map(|component| component.value).collect();
    Float::new(b, b.vec(&result))
}

fn largest_magnitude<'a>(b: &'a Builder, v: Float) -> Float<'a> {
    let magnitudes = components(b, v.abs());
    magnitudes[1..].iter().fold(magnitudes[0], |largest, &other| largest.max(other))
}

fn fast_length<'a>(b: &'a Builder, v: Float) -> Float<'a> {
    dot(b, v, v).sqrt()
}

fn length<'a>(b: &'a Builder, v: Float<'a>) -> Float<'a> {
    let (factor, inverse) = safe_scale(largest_magnitude(b, v));
    fast_length(b, v * factor) * inverse
}

fn fast_normalize<'a>(b: &'a Builder, v: Float<'a>) -> Float<'a> {
    let length = fast_length(b, v);
    v * (1.0 / length.replace_if(length.eq(0.0), 1.0))
}

fn normalize<'a>(b: &'a Builder, v: Float<'a>) -> Float<'a> {
    let largest = largest_magnitude(b, v);
    // Beside an infinite component, the finite ones count as zero.
    let direction = (v * 0.0).replace_if(v.is_infinite(), v.constant(1.0).times_sign_of(v));
    let scaled = (v * scale_to_two(largest)).replace_if(largest.eq(f64::INFINITY), direction);
    fast_normalize(b, scaled)
}

/// The power of two that brings a normal `largest` into `[2, 4)`. Going no lower than one matters:
/// a component then loses bits only if it is a denormal in the unit vector too.
fn scale_to_two(largest: Float) -> Float {
    let exponent_field = largest.constant(f64::INFINITY).bits();
    let normal = largest.max(largest.format().min_normal());
    ((normal.bits() & exponent_field) ^ exponent_field).as_float()
}
