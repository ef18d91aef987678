//! The built-in library: each expansion is evaluated and compared with an independent reference.

mod accuracy;
mod evaluate;
mod exact;
mod integer;
mod samples;
mod vectors;

use trefoil_nir::{Builtin, Type};

/// The overloads whose operands are drawn from the types that built-ins take beside `ty`.
fn overloads(builtin: Builtin, ty: Type) -> Vec<(Vec<Type>, Type)> {
    let (size, pointer) = (Type::B64, Type::POINTER);
    let operand_lists = [
        vec![],
        vec![ty],
        vec![ty; 2],
        vec![ty; 3],
        vec![ty, ty.with_bits(32)],
        vec![ty, pointer],
        vec![ty, ty, pointer],
        vec![pointer],
        vec![size, pointer],
        vec![ty, size, pointer],
        vec![pointer, size, ty, size],
        vec![pointer, pointer, size, size, size, size],
    ];
    let results = [
        ty,
        ty.element(),
        ty.with_bits(1),
        ty.with_bits(32),
        size,
        Type::B32,
        Type::BOOL,
        Type::VOID,
    ];
    let pairs = operand_lists.iter().flat_map(|list| results.map(|result| (list.clone(), result)));
    pairs.filter(|(operands, result)| builtin.accepts(operands, *result)).collect()
}

#[test]
fn every_overload_expands_to_valid_code() {
    let shapes = [1, 8, 16, 32, 64].map(|bits| [1, 2, 3, 16].map(|count| Type::new(bits, count)));
    for &builtin in Builtin::ALL {
        let types = shapes.iter().flatten().flatten();
        let mut all: Vec<_> = types.flat_map(|&ty| overloads(builtin, ty)).collect();
        all.sort();
        all.dedup();
        assert!(!all.is_empty(), "no overload of {builtin} was tried");
        for (operands, result) in all {
            evaluate::expanded(builtin, &operands, result);
        }
    }
}
