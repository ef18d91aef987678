//! The approximated functions, against OpenCL's error bounds and special values.
//!
//! The host's `f64` functions are the reference for `half` and `float`. For `double` they settle
//! the special values and catch gross errors, and a table made with mpmath checks the bounds.
//! Run with `--nocapture` to see the largest errors.

use std::f64::consts::PI;

use trefoil_nir::{Builtin, Conversion, Rounding, Type, float_bits, float_value};

use super::evaluate::{Column, evaluate};
use super::samples::{Operand, bases_and_exponents, inputs};

#[derive(Clone, Copy)]
enum Reference {
    Unary(fn(f64) -> f64),
    Binary(fn(f64, f64) -> f64),
    WithInteger(fn(f64, f64) -> f64),
}
use Reference::{Binary, Unary, WithInteger};

/// Each function, its bound in ULP for `float` and `double`, and its reference.
const FUNCTIONS: &[(Builtin, f64, Reference)] = &[
    (Builtin::Acos, 4.0, Unary(f64::acos)),
    (Builtin::Acosh, 4.0, Unary(|x| if x < 1.0 { f64::NAN } else { libm::acosh(x) })),
    (Builtin::Acospi, 5.0, Unary(|x| x.acos() / PI)),
    (Builtin::Asin, 4.0, Unary(f64::asin)),
    (Builtin::Asinh, 4.0, Unary(libm::asinh)),
    (Builtin::Asinpi, 5.0, Unary(|x| x.asin() / PI)),
    (Builtin::Atan, 5.0, Unary(f64::atan)),
    (Builtin::Atan2, 6.0, Binary(f64::atan2)),
    (Builtin::Atan2pi, 6.0, Binary(|y, x| y.atan2(x) / PI)),
    (Builtin::Atanh, 5.0, Unary(libm::atanh)),
    (Builtin::Atanpi, 5.0, Unary(|x| x.atan() / PI)),
    (Builtin::Cbrt, 2.0, Unary(f64::cbrt)),
    (Builtin::Cos, 4.0, Unary(f64::cos)),
    (Builtin::Cosh, 4.0, Unary(f64::cosh)),
    (Builtin::Cospi, 4.0, Unary(cospi)),
    (Builtin::Degrees, 2.0, Unary(f64::to_degrees)),
    (Builtin::Erf, 16.0, Unary(libm::erf)),
    (Builtin::Erfc, 16.0, Unary(libm::erfc)),
    (Builtin::Exp, 3.0, Unary(f64::exp)),
    (Builtin::Exp2, 3.0, Unary(f64::exp2)),
    (Builtin::Exp10, 3.0, Unary(|x| 10f64.powf(x))),
    (Builtin::Expm1, 3.0, Unary(f64::exp_m1)),
    (Builtin::Hypot, 4.0, Binary(f64::hypot)),
    (Builtin::Log, 3.0, Unary(f64::ln)),
    (Builtin::Log2, 3.0, Unary(f64::log2)),
    (Builtin::Log10, 3.0, Unary(f64::log10)),
    (Builtin::Log1p, 2.0, Unary(f64::ln_1p)),
    (Builtin::Pow, 16.0, Binary(f64::powf)),
    (Builtin::Pown, 16.0, WithInteger(f64::powf)),
    (Builtin::Powr, 16.0, Binary(powr)),
    (Builtin::Radians, 2.0, Unary(f64::to_radians)),
    (Builtin::Rootn, 16.0, WithInteger(rootn)),
    (Builtin::Rsqrt, 2.0, Unary(|x| 1.0 / x.sqrt())),
    (Builtin::Sin, 4.0, Unary(f64::sin)),
    (Builtin::Sinh, 4.0, Unary(f64::sinh)),
    (Builtin::Sinpi, 4.0, Unary(sinpi)),
    (Builtin::Tan, 5.0, Unary(f64::tan)),
    (Builtin::Tanh, 5.0, Unary(f64::tanh)),
    (Builtin::Tanpi, 6.0, Unary(|x| sinpi(x) / cospi(x))),
    (Builtin::Tgamma, 16.0, Unary(libm::tgamma)),
];

fn sinpi(x: f64) -> f64 {
    let turn = x.abs() % 2.0;
    let rest = (turn % 1.0).min(1.0 - turn % 1.0);
    (PI * rest).sin() * x.signum() * if turn > 1.0 { -1.0 } else { 1.0 }
}

fn cospi(x: f64) -> f64 {
    let turn = x.abs() % 2.0;
    (PI * (0.5 - turn.min(2.0 - turn))).sin()
}

fn powr(x: f64, y: f64) -> f64 {
    let base_is_extreme = x == 0.0 || x.is_infinite();
    let undefined = (base_is_extreme && y == 0.0) || (x == 1.0 && y.is_infinite());
    if x < 0.0 || x.is_nan() || y.is_nan() || undefined { f64::NAN } else { x.abs().powf(y) }
}

fn rootn(x: f64, n: f64) -> f64 {
    let odd = n % 2.0 != 0.0;
    if n == 0.0 || (x < 0.0 && !odd) {
        return f64::NAN;
    }
    x.abs().powf(1.0 / n) * if odd { x.signum() } else { 1.0 }
}

/// The error of `got` against `high + low`. A wrong special value is infinitely wrong.
pub fn ulps(ty: Type, got: f64, high: f64, low: f64) -> f64 {
    let bits = ty.bits();
    let nearest = float_value(bits, float_bits(bits, high));
    let zeros_differ = got == 0.0 && high == 0.0 && got.signum() != high.signum();
    if got.is_nan() || !high.is_finite() || zeros_differ {
        let same = (got.is_nan() && high.is_nan()) || got.to_bits() == high.to_bits();
        return if same { 0.0 } else { f64::INFINITY };
    }
    if got.is_infinite() && got == nearest {
        return 0.0;
    }
    let largest = float_bits(bits, f64::INFINITY) - 1;
    let upwards = Conversion::FLOAT.rounded(Rounding::Up);
    let above = upwards.eval(64, bits, high.abs().to_bits()).clamp(1, largest);
    let ulp = float_value(bits, above) - float_value(bits, above - 1);
    // Infinity counts as the number after the largest.
    let got =
        if got.is_infinite() { (float_value(bits, largest) + ulp).copysign(got) } else { got };
    ((got - high) - low).abs() / ulp
}

fn operands(ty: Type, reference: Reference) -> Vec<Operand> {
    match reference {
        Unary(_) => vec![Operand::Float(ty)],
        Binary(_) => vec![Operand::Float(ty); 2],
        WithInteger(_) => vec![Operand::Float(ty), Operand::Integer(Type::B32)],
    }
}

fn run(builtin: Builtin, operands: &[Operand], columns: &[Column]) -> Vec<f64> {
    let types: Vec<_> =
        operands.iter().map(|&(Operand::Float(ty) | Operand::Integer(ty))| ty).collect();
    let result = evaluate(builtin, &types, types[0], columns).result;
    result.into_iter().map(|bits| float_value(types[0].bits(), bits)).collect()
}

fn encode(operand: Operand, number: f64) -> u64 {
    match operand {
        Operand::Float(ty) => float_bits(ty.bits(), number),
        Operand::Integer(ty) => number as i32 as u64 & ty.mask(),
    }
}

fn decode(operand: Operand, bits: u64) -> f64 {
    match operand {
        Operand::Float(ty) => float_value(ty.bits(), bits),
        Operand::Integer(ty) => ty.sign_extend(bits) as f64,
    }
}

/// Prints the largest error, and describes it if it is above the bound.
fn judge(
    name: String,
    bound: f64,
    errors: impl Iterator<Item = (f64, Vec<f64>)>,
) -> Option<String> {
    let (error, at) = errors.max_by(|a, b| a.0.total_cmp(&b.0)).expect("some inputs");
    let verdict = format!("{name}: {error:.2} ULP of {bound} at {at:?}");
    println!("{verdict}");
    (error > bound).then_some(verdict)
}

fn check_against_host(ty: Type, bound: impl Fn(Builtin, f64) -> f64) {
    let failures = FUNCTIONS.iter().filter_map(|&(builtin, allowed, reference)| {
        let operands = operands(ty, reference);
        let mut columns = inputs(&operands);
        if matches!(builtin, Builtin::Pow | Builtin::Pown | Builtin::Powr) {
            for (base, exponent) in bases_and_exponents(ty) {
                columns[0].push(encode(operands[0], base));
                columns[1].push(encode(operands[1], exponent));
            }
        }
        let errors = run(builtin, &operands, &columns).into_iter().enumerate().map(|(row, got)| {
            let x: Vec<_> =
                operands.iter().zip(&columns).map(|(&o, c)| decode(o, c[row])).collect();
            let want = match reference {
                Unary(function) => function(x[0]),
                Binary(function) | WithInteger(function) => function(x[0], x[1]),
            };
            (ulps(ty, got, want, 0.0), x)
        });
        judge(format!("{builtin} f{ty}"), bound(builtin, allowed), errors)
    });
    assert_eq!(failures.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn half_is_within_one_ulp() {
    check_against_host(Type::B16, |_, _| 1.0);
}

#[test]
fn float_is_within_bounds() {
    check_against_host(Type::B32, |_, bound| bound);
}

#[test]
fn double_agrees_with_the_host() {
    // The reference has errors of its own. That of `rootn` grows with the exponent of its argument.
    check_against_host(Type::B64, |builtin, bound| match builtin {
        Builtin::Rootn => 512.0,
        _ => bound + 2.0,
    });
}

#[test]
fn double_is_within_bounds() {
    let table = include_str!("double_references.txt");
    let failures = FUNCTIONS.iter().filter_map(|&(builtin, bound, reference)| {
        let name = format!("{builtin} ");
        let rows: Vec<Vec<f64>> = (table.lines().filter_map(|line| line.strip_prefix(&name)))
            .map(|row| row.split(' ').map(|number| number.parse().unwrap()).collect())
            .collect();
        let operands = operands(Type::B64, reference);
        let column = |(index, &operand): (usize, &Operand)| {
            rows.iter().map(|row| encode(operand, row[index])).collect()
        };
        let columns: Vec<Column> = operands.iter().enumerate().map(column).collect();
        let errors = run(builtin, &operands, &columns).into_iter().zip(&rows).map(|(got, row)| {
            let (x, want) = row.split_at(operands.len());
            (ulps(Type::B64, got, want[0], want[1]), x.to_vec())
        });
        judge(format!("{builtin} f64, against mpmath"), bound, errors)
    });
    assert_eq!(failures.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_huge_angle_does_not_change_its_neighbours() {
    let angles = [0.7, 1e20, 12345.678, -3.0].map(|angle| float_bits(32, angle)).to_vec();
    let sines = |ty| evaluate(Builtin::Sin, &[ty], ty, std::slice::from_ref(&angles)).result;
    assert_eq!(sines(Type::B32.with_components(4)), sines(Type::B32));
}
