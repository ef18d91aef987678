//! Seeded inputs, rich in the values where functions go wrong.

use std::f64::consts::{FRAC_PI_2, SQRT_2};

use trefoil_nir::{Type, float_bits, float_value};

use super::evaluate::Column;

/// How many random inputs each function gets. `TREFOIL_TEST_SAMPLES` asks for a longer run.
fn count() -> usize {
    std::env::var("TREFOIL_TEST_SAMPLES").map_or(3000, |count| count.parse().unwrap())
}

struct Random(u64);

impl Random {
    fn bits(&mut self) -> u64 {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        self.0
    }

    /// Between minus one and one.
    fn unit(&mut self) -> f64 {
        self.bits() as i64 as f64 / i64::MAX as f64
    }

    fn float(&mut self, ty: Type) -> u64 {
        let value = match self.bits() % 8 {
            0 => return self.bits() & ty.mask(),
            1 | 2 => self.unit() * 2.0,
            3 => 1.0 + self.unit() * (-30.0 * self.unit().abs()).exp2(),
            4 => self.unit() * 160.0,
            5 => self.unit() * (20.0 * self.unit()).exp2(),
            6 => (self.unit() * 2200.0).round() / 2.0,
            _ => (18.0 * self.unit().abs()).exp2().round() * FRAC_PI_2,
        };
        float_bits(ty.bits(), value)
    }

    fn integer(&mut self, ty: Type) -> u64 {
        (ty.sign_extend(self.bits()) >> (self.bits() % u64::from(ty.bits()))) as u64 & ty.mask()
    }
}

fn special_floats(ty: Type) -> Column {
    let infinity = float_bits(ty.bits(), f64::INFINITY);
    let least_normal = infinity & infinity.wrapping_neg();
    let numbers = [0.25, 0.5, 1.0, SQRT_2, 1.5, 2.0, 2.5, 3.0, 88.7, 89.3, 709.7, 710.3, f64::NAN];
    let extremes = [0, 1, least_normal - 1, least_normal, infinity - 1, infinity];
    let magnitudes =
        numbers.map(|number| float_bits(ty.bits(), number)).into_iter().chain(extremes);
    magnitudes.flat_map(|bits| [bits, bits ^ ty.sign_bit()]).collect()
}

fn special_integers(ty: Type) -> Column {
    let small = [0, 1, 2, 3, ty.sign_bit() - 1].into_iter();
    small.flat_map(|bits| [bits, !bits & ty.mask()]).collect()
}

#[derive(Clone, Copy)]
pub enum Operand {
    Float(Type),
    Integer(Type),
}

/// A column for each operand: every combination of special values, then random ones.
pub fn inputs(operands: &[Operand]) -> Vec<Column> {
    let specials: Vec<_> = (operands.iter())
        .map(|&operand| match operand {
            Operand::Float(ty) => special_floats(ty),
            Operand::Integer(ty) => special_integers(ty),
        })
        .collect();
    let combinations: usize = specials.iter().map(Vec::len).product();
    let (mut random, mut period) = (Random(0x1234_5678_9abc_def1), 1);
    let column = |(&operand, special): (&Operand, &Column)| {
        let mut column: Column =
            (0..combinations).map(|index| special[index / period % special.len()]).collect();
        period *= special.len();
        column.extend((0..count()).map(|_| match operand {
            Operand::Float(ty) => random.float(ty),
            Operand::Integer(ty) => random.integer(ty),
        }));
        column
    };
    operands.iter().zip(&specials).map(column).collect()
}

/// Pairs whose power is anywhere in the range of the type, which random pairs seldom are.
pub fn bases_and_exponents(ty: Type) -> Vec<(f64, f64)> {
    let mut random = Random(0x0fed_cba9_8765_4321);
    let largest = float_value(ty.bits(), float_bits(ty.bits(), f64::INFINITY) - 1);
    let pair = |_| {
        let base = float_value(ty.bits(), random.float(ty)).abs();
        (base, 1.2 * random.unit() * largest.log2() / base.log2())
    };
    (0..count()).map(pair).collect()
}
