//! Division of 128-bit integers.
//!
//! In OpenCL C a `ULL` literal is 128 bits wide, so most such divisions are of numbers that fit in
//! 64 bits. Those take one instruction: at once if that is plain here, and otherwise behind a test
//! that the optimiser can often decide.

use trefoil_nir::{AluOp, Builder, Value};

use super::halves::{
    Halves, add, compare, is_negative, magnitude, multiply, must_be_sign_extended,
    must_be_zero_extended, negate_if, select, shift, shift_by, sign_extended, subtract,
    zero_extended,
};

/// Long division goes by digits of 32 bits.
const DIGIT_MASK: u64 = u32::MAX as u64;

pub(super) struct Division {
    pub quotient: Halves,
    pub remainder: Halves,
}

pub(super) fn signed(b: &Builder, x: Halves, y: Halves) -> Division {
    if must_be_zero_extended(b, x) && must_be_zero_extended(b, y) {
        return unsigned(b, x, y);
    }
    // Only the least number over -1 has a quotient that 64 bits cannot hold.
    let cannot_overflow = b.as_const(y[0]).is_some_and(|divisor| divisor != u64::MAX);
    if cannot_overflow && must_be_sign_extended(b, x) && must_be_sign_extended(b, y) {
        let quotient = sign_extended(b, b.idiv(x[0], y[0]));
        return Division { quotient, remainder: sign_extended(b, b.irem(x[0], y[0])) };
    }
    let Division { quotient, remainder } = unsigned(b, magnitude(b, x), magnitude(b, y));
    let signs_differ = b.ine(is_negative(b, x), is_negative(b, y));
    Division {
        quotient: negate_if(b, signs_differ, quotient),
        remainder: negate_if(b, is_negative(b, x), remainder),
    }
}

pub(super) fn unsigned(b: &Builder, x: Halves, y: Halves) -> Division {
    let short = || Division {
        quotient: zero_extended(b, b.udiv(x[0], y[0])),
        remainder: zero_extended(b, b.urem(x[0], y[0])),
    };
    if must_be_zero_extended(b, x) && must_be_zero_extended(b, y) {
        return short();
    }
    let is_one_digit = b.as_const(y[0]).is_some_and(|divisor| divisor <= DIGIT_MASK);
    let long = || {
        if is_one_digit && must_be_zero_extended(b, y) {
            by_digit(b, x, y[0])
        } else {
            long(b, x, y)
        }
    };
    let flat = |division: Division| [division.quotient, division.remainder].concat();
    let are_short = b.ieq(b.ior(x[1], y[1]), 0);
    let values = b.if_else(are_short, || flat(short()), || flat(long()));
    Division { quotient: [values[0], values[1]], remainder: [values[2], values[3]] }
}

/// With a divisor of one digit, a remainder and the next digit fit in 64 bits.
fn by_digit(b: &Builder, [low, high]: Halves, divisor: Value) -> Division {
    let bring_down = |dividend, digit| b.ior(b.ishl(b.urem(dividend, divisor), 32), digit);
    let second = bring_down(high, b.ushr(low, 32));
    let third = bring_down(second, b.iand(low, DIGIT_MASK));
    let low_quotient = b.ior(b.ishl(b.udiv(second, divisor), 32), b.udiv(third, divisor));
    Division {
        quotient: [low_quotient, b.udiv(high, divisor)],
        remainder: zero_extended(b, b.urem(third, divisor)),
    }
}

/// Any division, by way of one of 128 by 64 bits.
///
/// A divisor of 64 bits divides the high half, and then what is left. A longer one has a quotient
/// of 64 bits, which its leading 64 bits give to within one.
fn long(b: &Builder, x: Halves, y: Halves) -> Division {
    let is_short = b.ieq(y[1], 0);
    let zeros = b.clz(y[1]);
    let [_, leading] = shift(b, AluOp::IShl, y, zeros);
    // Halving the dividend keeps its high half below `leading`, whose top bit is set.
    let halved = shift_by(b, AluOp::UShr, x, 1);
    let dividend = select(b, is_short, [x[0], b.urem(x[1], y[0])], halved);
    let low = short_quotient(b, dividend, b.select(is_short, y[0], leading));

    let at_most_one_less = b.usub_sat(b.ushr(low, b.isub(63, zeros)), 1);
    let exact = [low, b.udiv(x[1], y[0])];
    let quotient = select(b, is_short, exact, zero_extended(b, at_most_one_less));
    let rest = subtract(b, x, multiply(b, quotient, y));
    let fits_again = compare(b, AluOp::ULe, y, rest);
    Division {
        quotient: add(b, quotient, zero_extended(b, fits_again)),
        remainder: select(b, fits_again, subtract(b, rest, y), rest),
    }
}

/// The quotient of a dividend whose high half is less than the divisor.
fn short_quotient(b: &Builder, dividend: Halves, divisor: Value) -> Value {
    let zeros = b.clz(divisor);
    let divisor = b.ishl(divisor, zeros);
    let [low, high] = shift(b, AluOp::IShl, dividend, zeros);
    let (upper, rest) = next_digit(b, high, b.ushr(low, 32), divisor);
    let (lower, _) = next_digit(b, rest, b.iand(low, DIGIT_MASK), divisor);
    b.ior(b.ishl(upper, 32), lower)
}

/// One step of long division: the quotient and remainder of `rest` followed by `digit`.
///
/// The divisor's top bit is set, so a guess from its first digit is at most two too large (Knuth,
/// The Art of Computer Programming, 4.3.1).
fn next_digit(b: &Builder, rest: Value, digit: Value, divisor: Value) -> (Value, Value) {
    let dividend = [b.ior(b.ishl(rest, 32), digit), b.ushr(rest, 32)];
    let mut guess = b.umin(b.udiv(rest, b.ushr(divisor, 32)), DIGIT_MASK);
    let product = [b.imul(guess, divisor), b.umul_high(guess, divisor)];
    let mut left = subtract(b, dividend, product);
    for _ in 0..2 {
        let is_too_large = is_negative(b, left);
        guess = b.isub(guess, b.u2u(64, is_too_large));
        left = add(b, left, zero_extended(b, b.select(is_too_large, divisor, 0)));
    }
    (guess, left[0])
}
