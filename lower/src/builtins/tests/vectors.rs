//! The functions that look across the components of a vector.

use trefoil_nir::{Builtin, Type, float_bits, float_value};

use super::accuracy::ulps;
use super::evaluate::evaluate;

/// One call whose operands and result have components of `bits` bits.
fn call(builtin: Builtin, bits: u32, operands: &[&[u64]], components: usize) -> Vec<u64> {
    let shape = |components| Type::new(bits, components).unwrap();
    let types: Vec<_> = operands.iter().map(|operand| shape(operand.len())).collect();
    let columns: Vec<_> = operands.iter().map(|operand| operand.to_vec()).collect();
    evaluate(builtin, &types, shape(components), &columns).result
}

fn assert_close(builtin: Builtin, bits: u32, operands: &[&[f64]], want: &[f64]) {
    let encode = |numbers: &&[f64]| numbers.iter().map(|&x| float_bits(bits, x)).collect();
    let encoded: Vec<Vec<u64>> = operands.iter().map(encode).collect();
    let encoded: Vec<_> = encoded.iter().map(Vec::as_slice).collect();
    for (got, &want) in call(builtin, bits, &encoded, want.len()).into_iter().zip(want) {
        let got = float_value(bits, got);
        let error = ulps(Type::scalar(bits), got, want, 0.0);
        assert!(error <= 2.0, "{builtin} f{bits} of {operands:?} has {got}, not {want}");
    }
}

#[test]
fn products() {
    for bits in [16, 32, 64] {
        let (u, v) = (&[1.0, 2.0, 3.0, 9.0][..], &[4.0, -5.0, 6.0, 2.0][..]);
        assert_close(Builtin::Dot, bits, &[u, v], &[30.0]);
        assert_close(Builtin::Cross, bits, &[u, v], &[27.0, 6.0, -13.0, 0.0]);
        assert_close(Builtin::Cross, bits, &[&u[..3], &v[..3]], &[27.0, 6.0, -13.0]);
    }
}

#[test]
fn lengths_neither_overflow_nor_underflow() {
    for (bits, exponents) in [(16, [-24, 0, 12]), (32, [-149, 0, 124]), (64, [-1074, 0, 1020])] {
        for unit in exponents.map(|exponent| libm::scalbn(1.0, exponent)) {
            let v = [2.0 * unit, -3.0 * unit, 6.0 * unit];
            assert_close(Builtin::Length, bits, &[&v], &[7.0 * unit]);
            assert_close(Builtin::Distance, bits, &[&v, &v.map(|x| 2.0 * x)], &[7.0 * unit]);
            assert_close(Builtin::Normalize, bits, &[&v], &[2.0 / 7.0, -3.0 / 7.0, 6.0 / 7.0]);
        }
    }
}

#[test]
fn normalize_has_opencls_special_cases() {
    let normalize = |v: &[f64], want: &[f64]| assert_close(Builtin::Normalize, 32, &[v], want);
    normalize(&[0.0, -0.0], &[0.0, -0.0]);
    normalize(&[f64::NEG_INFINITY, 5.0], &[-1.0, 0.0]);
    normalize(&[f64::NAN, 1.0], &[f64::NAN; 2]);
}

#[test]
fn interpolation() {
    assert_close(Builtin::Mix, 32, &[&[2.0], &[10.0], &[0.25]], &[4.0]);
    assert_close(
        Builtin::Smoothstep,
        32,
        &[&[2.0; 3], &[6.0; 3], &[1.0, 3.0, 7.0]],
        &[0.0, 0.15625, 1.0],
    );
}

#[test]
fn shuffles_use_the_low_bits_of_the_mask() {
    let (x, y) = (&[10, 11, 12, 13][..], &[20, 21, 22, 23][..]);
    assert_eq!(call(Builtin::Shuffle, 8, &[x, &[3, 6]], 2), [13, 12]);
    assert_eq!(call(Builtin::Shuffle2, 8, &[x, y, &[7, 0, 4, 0xf9]], 4), [23, 10, 20, 11]);
}

#[test]
fn select_looks_at_a_whole_scalar_but_only_the_top_bit_of_a_component() {
    assert_eq!(call(Builtin::Select, 8, &[&[1], &[2], &[1]], 1), [2]);
    assert_eq!(call(Builtin::Select, 8, &[&[1, 1], &[2, 2], &[1, 0x80]], 2), [1, 2]);
    assert_eq!(call(Builtin::Bitselect, 8, &[&[0x55], &[0xaa], &[0x0f]], 1), [0x5a]);
}

#[test]
fn votes() {
    for (truths, any, all) in [([0, 0, 0], 0, 0), ([0, 0, 1], 1, 0), ([1, 1, 1], 1, 1)] {
        assert_eq!(call(Builtin::Any, 1, &[&truths], 1), [any]);
        assert_eq!(call(Builtin::All, 1, &[&truths], 1), [all]);
    }
}
