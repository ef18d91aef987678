//! Each way in which the JIT reaches memory, under each kind of mask, with lanes that stray.

use trefoil_abi::ReportClass;
use trefoil_lower::Options;
use trefoil_nir::{Access, Builder, Loc, Type, Value};

use crate::harness::{Runner, WAYS, kernel};

const ITEMS: usize = 96;

/// An element index for each work-item: as the kernel computes it, and as Rust does.
type Pattern = (&'static str, fn(&Builder<'_>, Value) -> Value, fn(i32) -> i32);

/// No two work-items have the same index in these.
const DISTINCT: [Pattern; 9] = [
    ("dense", |b, i| b.isub(i, 3), |i| i - 3),
    ("reversed", |b, i| b.isub(90, i), |i| 90 - i),
    ("every other", |b, i| b.ishl(i, 1), |i| 2 * i),
    ("every third", |b, i| b.imul(i, 3), |i| 3 * i),
    ("far apart", |b, i| b.isub(b.imul(i, 7), 20), |i| 7 * i - 20),
    ("swapped runs", |b, i| b.ixor(i, 64), |i| i ^ 64),
    ("swapped neighbours", |b, i| b.ixor(i, 5), |i| i ^ 5),
    ("wrapping", |b, i| b.iadd(i, i32::MAX - 40), |i| i.wrapping_add(i32::MAX - 40)),
    ("turned", |b, i| b.irem(b.iadd(i, 50), 100), |i| (i + 50) % 100),
];

const SHARED: [Pattern; 3] = [
    ("clamped", |b, i| b.imin(b.imax(b.isub(i, 2), 0), 70), |i| (i - 2).clamp(0, 70)),
    ("by runs", |b, i| b.ishl(b.idiv(i, 40), 6), |i| (i / 40) << 6),
    ("one place", |b, i| b.constant(b.ty(i), 5), |_| 5),
];

/// Which work-items take part.
const MASKS: [Pattern; 2] = [
    ("all", |b, _| b.constant(Type::BOOL, 1), |_| 1),
    (
        "some",
        |b, i| b.iand(b.ine(b.irem(i, 5), 2), b.ult(b.isub(i, 3), 70)),
        |i| i32::from(i % 5 != 2 && (3..73).contains(&i)),
    ),
];

/// The elements in the buffer that is indexed by pattern.
const ELEMENTS: usize = 83;

fn types() -> [Type; 6] {
    [(8, 1), (16, 3), (32, 1), (32, 3), (32, 4), (64, 2)]
        .map(|(bits, count)| Type::new(bits, count).unwrap())
}

/// Copies element `pattern(i)` to place `i`, or the other way.
fn check(
    ty: Type,
    patterns: &[Pattern],
    (mask_name, build_mask, is_active): Pattern,
    scatters: bool,
) {
    let (size, access) = (ty.bytes() as usize, Access::aligned(1));
    for (name, build_index, index_of) in patterns {
        let module = kernel(|b, input, output, id| {
            let item = b.u2u(32, id);
            b.if_then(build_mask(b, item), || {
                let mut indices = [build_index(b, item), item];
                if scatters {
                    indices.reverse();
                }
                b.set_loc(Loc { line: 1, ..Loc::NONE });
                let value =
                    b.load_deref(ty, b.deref_ptr_as_array(input, indices[0], ty.bytes()), access);
                b.store_deref(b.deref_ptr_as_array(output, indices[1], ty.bytes()), value, access);
            });
        });
        let [sources, targets] = if scatters { [ITEMS, ELEMENTS] } else { [ELEMENTS, ITEMS] };
        let input: Vec<_> = (0..sources * size).map(|byte| (byte % 251 + 1) as u8).collect();
        let (mut expected, mut reports) = (vec![0xff; targets * size], Vec::new());
        for item in (0..ITEMS).filter(|&item| is_active(item as i32) == 1) {
            let element =
                usize::try_from(index_of(item as i32)).ok().filter(|&element| element < ELEMENTS);
            match (element, scatters) {
                (Some(element), true) => expected[element * size..][..size]
                    .copy_from_slice(&input[item * size..][..size]),
                (Some(element), false) => expected[item * size..][..size]
                    .copy_from_slice(&input[element * size..][..size]),
                (None, true) => reports = vec![ReportClass::OobWrite],
                (None, false) => {
                    expected[item * size..][..size].fill(0);
                    reports = vec![ReportClass::OobRead];
                }
            }
        }
        for way in &WAYS[1..4] {
            // The bytes around the buffer show a stray write.
            let mut padded = vec![0xff_u8; 3 * expected.len()];
            let output = &mut padded[expected.len()..][..expected.len()];
            let reported =
                Runner::new(&module, *way, &Options::default()).run(ITEMS, &input, output);
            let case = format!("{way:?}: {ty}, {name}, {mask_name} lanes");
            assert_eq!((&*output, &reported), (&expected[..], &reports), "{case}");
            output.fill(0xff);
            assert!(padded.iter().all(|&byte| byte == 0xff), "{case}");
        }
    }
}

#[test]
fn loads_read_their_element_or_zero() {
    for (ty, mask) in types().into_iter().flat_map(|ty| MASKS.map(|mask| (ty, mask))) {
        check(ty, &[&DISTINCT[..], &SHARED].concat(), mask, false);
    }
}

#[test]
fn stores_write_their_element_or_nothing() {
    for (ty, mask) in types().into_iter().flat_map(|ty| MASKS.map(|mask| (ty, mask))) {
        check(ty, &DISTINCT, mask, true);
    }
}
