//! The integer functions, against their definitions in arithmetic that cannot overflow.

use trefoil_nir::{Builtin, NumberKind, Type};

use super::evaluate::evaluate;
use super::samples::{Operand, inputs};

/// A result from the operands, the width, and the least and greatest number of the type.
type Definition = fn(&[i128], u32, (i128, i128)) -> i128;

/// The high half of a product, which for 64 unsigned bits needs all of 128.
fn high_half(x: i128, y: i128, bits: u32) -> i128 {
    x.wrapping_mul(y) >> bits
}

/// Names without their `s_` or `u_`, and how many operands each takes.
const FUNCTIONS: &[(&str, usize, Definition)] = &[
    ("abs", 1, |x, _, _| x[0].abs()),
    ("abs_diff", 2, |x, _, _| (x[0] - x[1]).abs()),
    ("add_sat", 2, |x, _, (least, greatest)| (x[0] + x[1]).clamp(least, greatest)),
    ("sub_sat", 2, |x, _, (least, greatest)| (x[0] - x[1]).clamp(least, greatest)),
    ("hadd", 2, |x, _, _| (x[0] + x[1]) >> 1),
    ("rhadd", 2, |x, _, _| (x[0] + x[1] + 1) >> 1),
    ("max", 2, |x, _, _| x[0].max(x[1])),
    ("min", 2, |x, _, _| x[0].min(x[1])),
    ("clamp", 3, |x, _, _| x[0].max(x[1]).min(x[2])),
    ("mul_hi", 2, |x, bits, _| high_half(x[0], x[1], bits)),
    ("mad_hi", 3, |x, bits, _| high_half(x[0], x[1], bits) + x[2]),
    ("mad_sat", 3, |x, _, (least, greatest)| {
        x[0].saturating_mul(x[1]).saturating_add(x[2]).clamp(least, greatest)
    }),
    ("upsample", 2, |x, bits, _| x[0] << bits | x[1] & ((1 << bits) - 1)),
];

#[test]
fn signed_and_unsigned_functions_of_every_width() {
    for &(name, arity, definition) in FUNCTIONS {
        for (prefix, kind) in [("s", NumberKind::Int), ("u", NumberKind::Uint)] {
            let builtin: Builtin = format!("{prefix}_{name}").parse().unwrap();
            for ty in [Type::B8, Type::B16, Type::B32, Type::B64] {
                let result_bits = if name == "upsample" { 2 * ty.bits() } else { ty.bits() };
                let Some(result) = Type::new(result_bits, 1) else { continue };
                let read = |bits: u64| match kind {
                    NumberKind::Int => i128::from(ty.sign_extend(bits)),
                    _ => i128::from(bits),
                };
                let columns = inputs(&vec![Operand::Integer(ty); arity]);
                let results = evaluate(builtin, &vec![ty; arity], result, &columns).result;
                for (row, got) in results.into_iter().enumerate() {
                    let x: Vec<_> = columns.iter().map(|column| read(column[row])).collect();
                    let want = definition(&x, ty.bits(), kind.integer_range(ty.bits()));
                    assert_eq!(got, want as u64 & result.mask(), "{builtin} of {x:?} in {ty} bits");
                }
            }
        }
    }
}
