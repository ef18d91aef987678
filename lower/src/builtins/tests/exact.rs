//! The float functions that have one right answer.

use std::cmp::Ordering;

use trefoil_nir::{Builtin, Conversion, Rounding, Type, float_bits, float_value};

use super::evaluate::evaluate;
use super::samples::{Operand, inputs};

const FLOATS: [Type; 3] = [Type::B16, Type::B32, Type::B64];

fn assert_same(builtin: Builtin, ty: Type, got: u64, want: f64, at: &[f64]) {
    let value = float_value(ty.bits(), got);
    let same = got == float_bits(ty.bits(), want) || (value.is_nan() && want.is_nan());
    assert!(same, "{builtin} f{ty} of {at:?} is {value:?}, not {want:?}");
}

fn check_unary(builtin: Builtin, reference: fn(f64) -> f64) {
    for ty in FLOATS {
        let columns = inputs(&[Operand::Float(ty)]);
        for (got, &x) in evaluate(builtin, &[ty], ty, &columns).result.into_iter().zip(&columns[0])
        {
            let x = float_value(ty.bits(), x);
            assert_same(builtin, ty, got, reference(x), &[x]);
        }
    }
}

fn check_binary(builtin: Builtin, reference: impl Fn(Type, f64, f64) -> f64) {
    for ty in FLOATS {
        let columns = inputs(&[Operand::Float(ty); 2]);
        for (row, got) in evaluate(builtin, &[ty; 2], ty, &columns).result.into_iter().enumerate() {
            let [x, y] = [0, 1].map(|index| float_value(ty.bits(), columns[index][row]));
            assert_same(builtin, ty, got, reference(ty, x, y), &[x, y]);
        }
    }
}

/// Calls `check` with each argument, its result, and what was stored for it.
fn with_second_result(builtin: Builtin, check: impl Fn(Type, f64, u64, u64)) {
    for ty in FLOATS {
        let columns = inputs(&[Operand::Float(ty)]);
        let outcome = evaluate(builtin, &[ty, Type::POINTER], ty, &columns);
        for (row, &x) in columns[0].iter().enumerate() {
            check(ty, float_value(ty.bits(), x), outcome.result[row], outcome.stored[row]);
        }
    }
}

#[test]
fn rounding_and_signs() {
    check_unary(Builtin::Round, f64::round);
    check_unary(Builtin::Sign, |x| {
        if x.is_nan() {
            0.0
        } else if x == 0.0 {
            x
        } else {
            x.signum()
        }
    });
    check_unary(Builtin::Logb, |x| match x.abs() {
        0.0 => f64::NEG_INFINITY,
        finite if finite.is_finite() => libm::ilogb(x).into(),
        other => other,
    });
}

#[test]
fn differences_and_neighbours() {
    check_binary(Builtin::Fdim, |_, x, y| libm::fdim(x, y));
    check_binary(Builtin::Step, |_, edge, x| if x < edge { 0.0 } else { 1.0 });
    check_binary(Builtin::Nextafter, |ty, x, y| match ty.bits() {
        64 => libm::nextafter(x, y),
        32 => libm::nextafterf(x as f32, y as f32).into(),
        _ if x == y || x.is_nan() || y.is_nan() => libm::nextafter(x, y),
        _ => {
            let directed = if x < y { Rounding::Up } else { Rounding::Down };
            let nudged = libm::nextafter(x, y).to_bits();
            float_value(16, Conversion::FLOAT.rounded(directed).eval(64, 16, nudged))
        }
    });
}

#[test]
fn magnitudes() {
    check_binary(Builtin::Maxmag, |_, x, y| match x.abs().partial_cmp(&y.abs()) {
        Some(Ordering::Greater) => x,
        Some(Ordering::Less) => y,
        _ if x == y => x,
        _ => x.max(y),
    });
    check_binary(Builtin::Minmag, |_, x, y| match x.abs().partial_cmp(&y.abs()) {
        Some(Ordering::Greater) => y,
        Some(Ordering::Less) => x,
        _ if x == y => x,
        _ => x.min(y),
    });
}

#[test]
fn ldexp_rounds_once() {
    for ty in FLOATS {
        let columns = inputs(&[Operand::Float(ty), Operand::Integer(Type::B32)]);
        let results = evaluate(Builtin::Ldexp, &[ty, Type::B32], ty, &columns).result;
        for (row, got) in results.into_iter().enumerate() {
            let (x, n) = (float_value(ty.bits(), columns[0][row]), columns[1][row] as i32);
            assert_same(Builtin::Ldexp, ty, got, libm::scalbn(x, n), &[x, n.into()]);
        }
    }
}

#[test]
fn exponents() {
    with_second_result(Builtin::Frexp, |ty, x, significand, exponent| {
        let want = libm::frexp(x);
        assert_same(Builtin::Frexp, ty, significand, want.0, &[x]);
        assert_eq!(exponent as i32, want.1, "frexp of {x}");
    });
    for ty in FLOATS {
        let columns = inputs(&[Operand::Float(ty)]);
        let results = evaluate(Builtin::Ilogb, &[ty], Type::B32, &columns).result;
        for (got, &x) in results.into_iter().zip(&columns[0]) {
            let x = float_value(ty.bits(), x);
            // clang's header defines `FP_ILOGBNAN` as the largest integer.
            assert_eq!(got as i32, if x.is_nan() { i32::MAX } else { libm::ilogb(x) }, "of {x}");
        }
    }
}

#[test]
fn fractions() {
    with_second_result(Builtin::Modf, |ty, x, fraction, whole| {
        assert_same(Builtin::Modf, ty, fraction, libm::modf(x).0, &[x]);
        assert_same(Builtin::Modf, ty, whole, libm::modf(x).1, &[x]);
    });
    with_second_result(Builtin::Fract, |ty, x, fraction, floor| {
        let below_one = float_value(ty.bits(), float_bits(ty.bits(), 1.0) - 1);
        let want = match x {
            _ if x.is_nan() => x,
            _ if x == 0.0 || x.is_infinite() => 0f64.copysign(x),
            _ => (x - x.floor()).min(below_one),
        };
        assert_same(Builtin::Fract, ty, fraction, want, &[x]);
        assert_same(Builtin::Fract, ty, floor, x.floor(), &[x]);
    });
}

#[test]
fn the_sign_of_gamma() {
    with_second_result(Builtin::LgammaR, |_, x, _, sign| {
        if x.is_finite() {
            let pole = x <= 0.0 && x.fract() == 0.0;
            assert_eq!(sign as i32, if pole { 0 } else { libm::lgamma_r(x).1 }, "at {x}");
        }
    });
}

#[test]
fn classification() {
    let tests = [
        (Builtin::Isfinite, f32::is_finite as fn(f32) -> bool),
        (Builtin::Isinf, f32::is_infinite),
        (Builtin::Isnan, f32::is_nan),
        (Builtin::Isnormal, f32::is_normal),
        (Builtin::Signbit, f32::is_sign_negative),
    ];
    let columns = inputs(&[Operand::Float(Type::B32)]);
    for (builtin, reference) in tests {
        let want = columns[0].iter().map(|&x| u64::from(reference(f32::from_bits(x as u32))));
        let got = evaluate(builtin, &[Type::B32], Type::BOOL, &columns).result;
        assert!(want.eq(got), "{builtin}");
    }
}
