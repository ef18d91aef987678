//! The digits of a finite float that is not negative, in each of C's styles.
//!
//! `keeps_point` is the `#` flag.

/// `%f`.
pub fn fixed(value: f64, precision: usize, keeps_point: bool) -> String {
    with_point(format!("{value:.precision$}"), keeps_point)
}

/// `%e`.
pub fn scientific(value: f64, precision: usize, keeps_point: bool) -> String {
    let (digits, exponent) = decimal_parts(value, precision);
    format!("{}e{exponent:+03}", with_point(digits, keeps_point))
}

/// `%g`, whose precision counts significant digits.
pub fn general(value: f64, precision: usize, keeps_point: bool) -> String {
    let decimals = precision.max(1) - 1;
    let finish = |digits: String| {
        if keeps_point || !digits.contains('.') {
            return with_point(digits, keeps_point);
        }
        digits.trim_end_matches('0').trim_end_matches('.').to_owned()
    };
    let (digits, exponent) = decimal_parts(value, decimals);
    match decimals.checked_add_signed(-exponent).filter(|_| exponent >= -4) {
        Some(decimals) => finish(fixed(value, decimals, false)),
        None => format!("{}e{exponent:+03}", finish(digits)),
    }
}

/// `%a`, without its `0x`. With no precision, it is exact.
pub fn hexadecimal(value: f64, precision: Option<usize>, keeps_point: bool) -> String {
    const DIGITS: usize = 13;
    let (biased, fraction) = (value.to_bits() >> 52, value.to_bits() & ((1 << 52) - 1));
    let exponent = if value == 0.0 { 0 } else { biased.max(1) as i64 - 1023 };
    let significand = u64::from(biased != 0) << 52 | fraction;

    let needed = DIGITS.saturating_sub(fraction.trailing_zeros() as usize / 4);
    let precision = precision.unwrap_or(needed);
    let kept = precision.min(DIGITS);
    // The significand has 53 bits, so this division is exact.
    let unit = (1_u64 << (4 * (DIGITS - kept))) as f64;
    let rounded = (significand as f64 / unit).round_ties_even() as u64;

    let all = format!("{rounded:0width$x}", width = kept + 1);
    let (first, rest) = all.split_at(1);
    let point = if precision > 0 || keeps_point { "." } else { "" };
    format!("{first}{point}{rest:0<precision$}p{exponent:+}")
}

fn decimal_parts(value: f64, precision: usize) -> (String, isize) {
    let text = format!("{value:.precision$e}");
    let (digits, exponent) = text.split_once('e').expect("a finite number has an exponent");
    (digits.to_owned(), exponent.parse().expect("which is an integer"))
}

fn with_point(digits: String, keeps_point: bool) -> String {
    if keeps_point && !digits.contains('.') { digits + "." } else { digits }
}
