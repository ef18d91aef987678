//! Checks the folder, the simulator, the lowered form and the JIT against `rustc_apfloat` on all
//! 2^32 inputs, between 32-bit integers and floats in each rounding mode.
//!
//! An argument `N` checks only every Nth block of 65,536 inputs.

#[allow(dead_code)]
#[path = "../tests/engines/harness.rs"]
mod harness;

use std::{env, thread};

use harness::{Runner, WAYS, kernel};
use rustc_apfloat::ieee::Single;
use rustc_apfloat::{Float as _, Round};
use trefoil_lower::Options;
use trefoil_nir::NumberKind::{Float, Int, Uint};
use trefoil_nir::{Access, Conversion, Rounding, Type};

const BLOCK: u32 = 1 << 16;

const MODES: [(Rounding, Round); 4] = [
    (Rounding::NearestEven, Round::NearestTiesToEven),
    (Rounding::TowardZero, Round::TowardZero),
    (Rounding::Up, Round::TowardPositive),
    (Rounding::Down, Round::TowardNegative),
];

fn main() {
    let every = env::args().nth(1).map_or(1, |text| text.parse().expect("a positive number"));
    for (from, to) in [(Int, Float), (Uint, Float), (Float, Int), (Float, Uint)] {
        thread::scope(|scope| {
            for (rounding, round) in MODES {
                scope.spawn(move || {
                    check(Conversion::new(from, to).rounded(rounding), round, every)
                });
            }
        });
    }
}

fn check(conversion: Conversion, round: Round, every: usize) {
    let module = kernel(|b, input, output, id| {
        let [from, to] = [input, output].map(|buffer| b.deref_ptr_as_array(buffer, id, 4));
        let operand = b.load_deref(Type::B32, from, Access::aligned(4));
        b.store_deref(to, b.convert(conversion, 32, operand), Access::aligned(4));
    });
    let runners: Vec<_> = WAYS[..3]
        .iter()
        .map(|&way| (way, Runner::new(&module, way, &Options::default())))
        .collect();
    let (mut expected, mut got) = (vec![0; BLOCK as usize], vec![0; BLOCK as usize]);
    let mut checked = 0_u64;
    for first in (0..=u32::MAX).step_by(every * BLOCK as usize) {
        let inputs: Vec<_> = (first..=first + (BLOCK - 1)).collect();
        fill_monotonic(&mut expected, first, &|input| reference(conversion, round, input));
        let folded = inputs.iter().map(|&input| conversion.eval(32, 32, input.into()) as u32);
        assert!(
            folded.eq(expected.iter().copied()),
            "the folder: {conversion:?} from {first:#x} on"
        );
        for (way, runner) in &runners {
            runner.run(inputs.len(), &inputs, &mut got);
            assert!(got == expected, "{way:?}: {conversion:?} from {first:#x} on");
        }
        checked += u64::from(BLOCK);
    }
    println!(
        "{}2{} {}: {checked} inputs agree",
        conversion.from, conversion.to, conversion.rounding
    );
}

fn reference(conversion: Conversion, round: Round, input: u32) -> u32 {
    let to_float = |number| Single::from_i128_r(number, round).value.to_bits() as u32;
    match conversion.from {
        Int => to_float(input.cast_signed().into()),
        Uint => to_float(input.into()),
        Float => {
            let (least, greatest) = conversion.to.integer_range(32);
            Single::from_bits(input.into())
                .to_i128_r(64, round, &mut false)
                .value
                .clamp(least, greatest) as u32
        }
    }
}

/// Within a block the sign is fixed and rounding is monotonic, so where the ends of a range agree,
/// all between them do. That spares most calls of the slow reference.
fn fill_monotonic(results: &mut [u32], first: u32, reference: &impl Fn(u32) -> u32) {
    let last = results.len() - 1;
    (results[0], results[last]) = (reference(first), reference(first + last as u32));
    fill_between(results, first, reference);
}

fn fill_between(results: &mut [u32], first: u32, reference: &impl Fn(u32) -> u32) {
    let (start, middle) = (results[0], results.len() / 2);
    if results.last() == Some(&start) {
        results.fill(start);
    } else if results.len() > 2 {
        results[middle] = reference(first + middle as u32);
        fill_between(&mut results[..=middle], first, reference);
        fill_between(&mut results[middle..], first + middle as u32, reference);
    }
}
