//! The text that a format and its arguments make.

use std::iter::repeat_n;

use trefoil_nir::{Type, float_value};

use super::conversion::{Conversion, eat, take_while};
use super::{Argument, PRINTF_LIMIT, float};

/// Finds the string at an address.
type Strings<'a> = &'a dyn Fn(u64) -> Option<Vec<u8>>;

/// Gives `None` if the format is ill-formed, an argument is missing or cannot be what the format
/// says, or the text is too long.
pub fn format(mut format: &[u8], mut arguments: &[Argument], strings: Strings) -> Option<Vec<u8>> {
    let mut text = Vec::new();
    while !format.is_empty() {
        if eat(&mut format, b"%%") {
            text.push(b'%');
        } else if eat(&mut format, b"%") {
            let conversion = Conversion::parse(&mut format)?;
            let Argument { ty, components } = arguments.split_off_first()?;
            for (index, &bits) in components.get(..conversion.components)?.iter().enumerate() {
                text.extend((index > 0).then_some(b','));
                convert(&conversion, ty.element(), bits, strings)?.write(&conversion, &mut text);
            }
        } else {
            text.extend(take_while(&mut format, |byte| byte != b'%'));
        }
        if text.len() > PRINTF_LIMIT {
            return None;
        }
    }
    Some(text)
}

/// One value's text, before it is padded.
#[derive(Default)]
struct Field {
    /// The sign and the base, which come before any zeros.
    prefix: String,
    body: Vec<u8>,
    takes_zeros: bool,
}

impl Field {
    fn plain(body: impl Into<Vec<u8>>) -> Self {
        Self { body: body.into(), ..Self::default() }
    }

    fn write(mut self, how: &Conversion, text: &mut Vec<u8>) {
        if how.specifier.is_ascii_uppercase() {
            self.prefix.make_ascii_uppercase();
            self.body.make_ascii_uppercase();
        }
        let room = how.width.saturating_sub(self.prefix.len() + self.body.len());
        let [before, zeros, after] = if how.has_flag(b'-') {
            [0, 0, room]
        } else if how.has_flag(b'0') && self.takes_zeros {
            [0, room, 0]
        } else {
            [room, 0, 0]
        };
        text.extend(repeat_n(b' ', before).chain(self.prefix.bytes()).chain(repeat_n(b'0', zeros)));
        text.extend(self.body.into_iter().chain(repeat_n(b' ', after)));
    }
}

fn convert(how: &Conversion, ty: Type, bits: u64, strings: Strings) -> Option<Field> {
    Some(match how.specifier {
        b'd' | b'i' | b'o' | b'u' | b'x' | b'X' => integer(how, ty, bits),
        b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G' if ty.bits() >= 16 => {
            real(how, float_value(ty.bits(), bits))
        }
        b'c' => Field::plain([bits as u8]),
        b's' => {
            let mut string = strings(bits)?;
            string.truncate(how.precision.unwrap_or(usize::MAX));
            Field::plain(string)
        }
        b'p' => Field::plain(format!("{bits:#x}")),
        _ => return None,
    })
}

fn integer(how: &Conversion, given: Type, bits: u64) -> Field {
    let implied = if how.components == 1 { 32 } else { given.bits() };
    let ty = Type::scalar(how.bits.unwrap_or(implied).min(given.bits()));
    let (unsigned, signed) = (bits & ty.mask(), ty.sign_extend(bits));
    let (prefix, digits) = match how.specifier {
        b'd' | b'i' => (how.sign(signed < 0), signed.unsigned_abs().to_string()),
        b'u' => ("", unsigned.to_string()),
        b'o' => ("", format!("{unsigned:o}")),
        _ if how.has_flag(b'#') && unsigned != 0 => ("0x", format!("{unsigned:x}")),
        _ => ("", format!("{unsigned:x}")),
    };
    // The precision is the least number of digits, and zero itself needs none.
    let digits = digits.trim_start_matches('0');
    let mut least = how.precision.unwrap_or(1);
    if how.specifier == b'o' && how.has_flag(b'#') {
        least = least.max(digits.len() + 1);
    }
    let body = format!("{digits:0>least$}").into();
    Field { prefix: prefix.into(), body, takes_zeros: how.precision.is_none() }
}

fn real(how: &Conversion, value: f64) -> Field {
    // A NaN's sign is not the same on both engines, so it is left out.
    let mut prefix = how.sign(value.is_sign_negative() && !value.is_nan()).to_owned();
    let (size, precision, keeps_point) =
        (value.abs(), how.precision.unwrap_or(6), how.has_flag(b'#'));
    let body = match how.specifier.to_ascii_lowercase() {
        _ if value.is_nan() => "nan".into(),
        _ if value.is_infinite() => "inf".into(),
        b'f' => float::fixed(size, precision, keeps_point),
        b'e' => float::scientific(size, precision, keeps_point),
        b'g' => float::general(size, precision, keeps_point),
        _ => {
            prefix += "0x";
            float::hexadecimal(size, how.precision, keeps_point)
        }
    };
    Field { prefix, body: body.into(), takes_zeros: value.is_finite() }
}
