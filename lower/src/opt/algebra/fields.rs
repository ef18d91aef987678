//! Rules for sums whose terms have no bit in common, such as the flat id `x + 8 * y` with `x < 8`.
//!
//! Nothing carries from one term to the other, so taking such an id apart again gives the terms.

use trefoil_nir::AluOp::{IAdd, IAnd, IMul, IShl, ISub, UShr};
use trefoil_nir::{AluOp, Builder, Function, Op, Value};

use crate::opt::Facts;

/// How many operations deep a value is followed.
const DEPTH: u32 = 6;

/// For `op(sum, constant)`.
pub fn take_apart(
    b: &Builder<'_>,
    op: AluOp,
    sum: Value,
    constant: u64,
    facts: &Facts<'_>,
) -> Option<Value> {
    let [first, second] = b.as_alu(sum, IAdd)?;
    let (low, low_bits, high) =
        [(first, second), (second, first)].into_iter().find_map(|(low, high)| {
            let zeros = trailing_zeros(&b.func(), high);
            let low_bits = (zeros > 0).then(|| facts.significant_bits(b, low))?;
            (low_bits <= zeros).then_some((low, low_bits, high))
        })?;
    match op {
        UShr if u64::from(low_bits) <= constant => Some(b.ushr(high, constant)),
        IAnd if low_bits <= constant.trailing_zeros() => Some(b.iand(high, constant)),
        IAnd if low_bits <= constant.trailing_ones() => Some(b.iadd(low, b.iand(high, constant))),
        _ => None,
    }
}

/// How many of the lowest bits of `value` are sure to be zero.
pub fn trailing_zeros(func: &Function, value: Value) -> u32 {
    zeros_within(func, value, DEPTH)
}

fn zeros_within(func: &Function, value: Value, depth: u32) -> u32 {
    let (args, bits) = (func.args(value), func.ty(value).bits());
    let of = |index: usize| zeros_within(func, args[index], depth - 1);
    let zeros = match func.op(value) {
        _ if let Some(constant) = func.as_const(value) => constant.trailing_zeros(),
        _ if depth == 0 => 0,
        Op::Convert(how) if how.is_resize() => of(0),
        Op::Alu(IAdd | ISub) => match of(0) {
            0 => 0,
            zeros => zeros.min(of(1)),
        },
        Op::Alu(IMul) => of(0) + of(1),
        Op::Alu(IAnd) => of(0).max(of(1)),
        Op::Alu(IShl) => of(0) + func.as_const(args[1]).map_or(0, |count| count as u32 % bits),
        _ => 0,
    };
    zeros.min(bits)
}
