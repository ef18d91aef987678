//! The meaning of conversions, against `rustc_apfloat`, and of the ALU table's edge cases.

use rustc_apfloat::ieee::{Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert, Round};
use trefoil_nir::{AluOp, Conversion, NumberKind, Rounding, Type};

const MODES: [(Rounding, Round); 4] = [
    (Rounding::NearestEven, Round::NearestTiesToEven),
    (Rounding::TowardZero, Round::TowardZero),
    (Rounding::Up, Round::TowardPositive),
    (Rounding::Down, Round::TowardNegative),
];

/// Every value of up to 16 bits. For more, each pair of bits and its neighbours, with any top bits.
fn inputs(bits: u32) -> Vec<u64> {
    let ty = Type::scalar(bits);
    if bits <= 16 {
        return (0..=ty.mask()).collect();
    }
    let pairs = (0..bits).flat_map(|high| (0..high).map(move |low| 1 << high | 1 << low));
    let mut scramble = 0_u64;
    let around = |pair: u64| {
        scramble = scramble.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        // Exponents near one, where floats of all sizes and integers overlap.
        let top =
            (ty.mask() >> 2) - (ty.mask() >> 8) + (scramble >> (71 - bits) & !(ty.mask() >> 12));
        [pair - 1, pair, pair + 1].map(|near| [near, !near, top ^ near, scramble ^ near])
    };
    pairs.flat_map(around).flatten().map(|value| value & ty.mask()).collect()
}

fn check_float_to_float<A: Float + FloatConvert<B>, B: Float>() {
    for (rounding, round) in MODES {
        for input in inputs(A::BITS as u32) {
            let expected: B = A::from_bits(input.into()).convert_r(round, &mut false).value;
            let got =
                Conversion::FLOAT.rounded(rounding).eval(A::BITS as u32, B::BITS as u32, input);
            assert_eq!(u128::from(got), expected.to_bits(), "{input:#x} {rounding}");
        }
    }
}

#[test]
fn floats_change_size_as_ieee_says() {
    check_float_to_float::<Half, Single>();
    check_float_to_float::<Half, Double>();
    check_float_to_float::<Single, Half>();
    check_float_to_float::<Single, Double>();
    check_float_to_float::<Double, Half>();
    check_float_to_float::<Double, Single>();
}

fn check_with_integers<F: Float>(kind: NumberKind, bits: u32) {
    let (ty, float_bits) = (Type::scalar(bits), F::BITS as u32);
    for (rounding, round) in MODES {
        let to_float = Conversion::new(kind, NumberKind::Float).rounded(rounding);
        for input in inputs(bits) {
            let number =
                if kind == NumberKind::Int { ty.sign_extend(input).into() } else { input.into() };
            let expected = F::from_i128_r(number, round).value.to_bits();
            assert_eq!(
                u128::from(to_float.eval(bits, float_bits, input)),
                expected,
                "{number} {rounding}"
            );
        }
        let (least, greatest) = kind.integer_range(bits);
        let to_integer = Conversion::new(NumberKind::Float, kind).rounded(rounding);
        for input in inputs(float_bits) {
            let unbounded = F::from_bits(input.into()).to_i128_r(128, round, &mut false).value;
            let expected = unbounded.clamp(least, greatest) as u64 & ty.mask();
            assert_eq!(to_integer.eval(float_bits, bits, input), expected, "{input:#x} {rounding}");
        }
    }
}

#[test]
fn integers_and_floats_convert_as_ieee_says() {
    for kind in [NumberKind::Int, NumberKind::Uint] {
        for bits in [8, 16, 32, 64] {
            check_with_integers::<Half>(kind, bits);
            check_with_integers::<Single>(kind, bits);
            check_with_integers::<Double>(kind, bits);
        }
    }
}

#[test]
fn integers_are_cut_or_clamped() {
    let signed_to_unsigned = Conversion::new(NumberKind::Int, NumberKind::Uint);
    assert_eq!(Conversion::SIGNED.eval(8, 32, 0x80), 0xffff_ff80);
    assert_eq!(Conversion::SIGNED.eval(1, 16, 1), 0xffff);
    assert_eq!(Conversion::UNSIGNED.eval(32, 8, 0x1234), 0x34);
    assert_eq!(Conversion::SIGNED.saturated().eval(32, 8, 0xffff_fe00), 0x80);
    assert_eq!(signed_to_unsigned.saturated().eval(16, 64, 0x8000), 0);
    assert_eq!(signed_to_unsigned.saturated().eval(16, 8, 0x100), 0xff);
}

#[test]
fn operations_that_trap_elsewhere_have_a_result() {
    let cases: &[(AluOp, u32, &[u64], u64)] = &[
        (AluOp::UDiv, 32, &[7, 0], 7),
        (AluOp::IRem, 32, &[7, 0], 0),
        (AluOp::IDiv, 8, &[0x80, 0xff], 0x80),
        (AluOp::IRem, 8, &[0xf9, 2], 0xff),
        (AluOp::IShl, 16, &[1, 17], 2),
        (AluOp::IShr, 64, &[1 << 63, 127], u64::MAX),
        (AluOp::UMulHigh, 64, &[u64::MAX, u64::MAX], u64::MAX - 1),
        (AluOp::Clz, 16, &[0], 16),
        (AluOp::FMin, 32, &[0x7fc0_0000, 0x3f80_0000], 0x3f80_0000),
    ];
    for &(op, bits, operands, expected) in cases {
        assert_eq!(op.eval(bits, operands), Some(expected), "{op}");
    }
}

#[test]
fn half_arithmetic_rounds_once() {
    let halves: Vec<_> =
        (0..0x7c00).step_by(0x2f3).flat_map(|bits| [bits, bits | 0x8000]).collect();
    let half = |bits: u64| Half::from_bits(bits.into());
    for (&a, &b) in halves.iter().flat_map(|a| halves.iter().map(move |b| (a, b))) {
        let c = (a * 31 + b) % 0x7c00;
        let expected = [
            (AluOp::FAdd, half(a) + half(b)),
            (AluOp::FMul, half(a) * half(b)),
            (AluOp::FDiv, half(a) / half(b)),
            (AluOp::FFma, half(a).mul_add(half(b), half(c))),
        ];
        for (op, result) in expected.into_iter().filter(|(_, result)| !result.value.is_nan()) {
            assert_eq!(
                op.eval(16, &[a, b, c]).map(u128::from),
                Some(result.value.to_bits()),
                "{op}"
            );
        }
    }
}
