//! Literal numbers, whose words depend on their type.

use std::fmt;

use trefoil_nir::float_bits;

#[derive(Clone, Copy)]
pub enum NumberType {
    /// The bits, and whether it is signed.
    Int(u32, bool),
    Float(u32),
}

impl NumberType {
    pub const WORD: Self = Self::Int(32, false);

    /// The low word comes first. Gives `None` if `text` is no number of this type.
    pub fn words(self, text: &str) -> Option<Vec<u32>> {
        let (is_negative, digits) =
            text.strip_prefix('-').map_or((false, text), |rest| (true, rest));
        let hexadecimal = digits.strip_prefix("0x").or_else(|| digits.strip_prefix("0X"));
        let (bits, value) = match self {
            Self::Int(bits @ 1..=64, is_signed) => {
                let size = u64::from_str_radix(
                    hexadecimal.unwrap_or(digits),
                    if hexadecimal.is_some() { 16 } else { 10 },
                )
                .ok()?;
                let spare = 64 - bits;
                let most = if is_negative { 1 << (bits - 1) } else { u64::MAX >> spare };
                let value = if is_negative { size.wrapping_neg() } else { size } << spare;
                // The unused bits of a word repeat the sign, if the type has one.
                let value = if is_signed { (value as i64 >> spare) as u64 } else { value >> spare };
                (bits, (size <= most).then_some(value)?)
            }
            Self::Float(bits @ (16 | 32 | 64)) => {
                let size = match hexadecimal {
                    Some(digits) => hexadecimal_float(bits, digits)?,
                    None if bits == 32 => digits.parse::<f32>().ok()?.to_bits().into(),
                    None => float_bits(bits, digits.parse().ok()?),
                };
                (bits, size | u64::from(is_negative) << (bits - 1))
            }
            _ => return None,
        };
        Some([value as u32, (value >> 32) as u32][..bits.div_ceil(32) as usize].to_vec())
    }
}

/// Reads the likes of `1.8p+3`. One past the highest exponent stands for an infinity or a NaN.
fn hexadecimal_float(bits: u32, text: &str) -> Option<u64> {
    let (digits, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let exponent: i16 = exponent.parse().ok()?;
    let mantissa = u64::from_str_radix(&[whole, fraction].concat(), 16).ok()?;
    let leading = mantissa as f64 / 16_f64.powi(fraction.len().try_into().ok()?);

    let highest = match bits {
        16 => 15,
        32 => 127,
        _ => 1023,
    };
    if exponent == highest + 1 && (1.0..2.0).contains(&leading) {
        return Some(float_bits(bits, f64::INFINITY) | float_bits(bits, leading));
    }
    // In two steps, since the power for a denormal is itself too small.
    let half = i32::from(exponent / 2);
    Some(float_bits(bits, leading * 2_f64.powi(half) * 2_f64.powi(i32::from(exponent) - half)))
}

impl fmt::Display for NumberType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(bits, _) => write!(f, "an integer of {bits} bits"),
            Self::Float(bits) => write!(f, "a float of {bits} bits"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::NumberType::{Float, Int};

    #[test]
    fn literals_have_the_words_of_their_type() {
        for (ty, text, words) in [
            (Int(8, true), "-1", Some(&[u32::MAX][..])),
            (Int(8, false), "255", Some(&[255])),
            (Int(8, false), "256", None),
            (Int(64, false), "0x100000002", Some(&[2, 1])),
            (Float(32), "-1.5", Some(&[0xbfc0_0000])),
            (Float(32), "0x1.8p+128", Some(&[0x7fc0_0000])),
            (Float(32), "0x1p-149", Some(&[1])),
            (Float(16), "-0x1p+16", Some(&[0xfc00])),
            (Float(64), "0x1p-1074", Some(&[1, 0])),
        ] {
            assert_eq!(ty.words(text).as_deref(), words, "{text}");
        }
    }
}
