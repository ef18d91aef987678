//! A conversion specification, such as `%-8.3v4hlf`.

/// The largest width or precision.
const MAX_FIELD: usize = 1 << 15;

/// What follows a `%`.
pub struct Conversion<'a> {
    flags: &'a [u8],
    pub width: usize,
    pub precision: Option<usize>,
    /// One, unless it has a vector specifier.
    pub components: usize,
    /// The size that its length modifier names.
    pub bits: Option<u32>,
    pub specifier: u8,
}

impl<'a> Conversion<'a> {
    /// Takes one from the start of `text`, if it is well formed.
    pub fn parse(text: &mut &'a [u8]) -> Option<Self> {
        let flags = take_while(text, |byte| b"-+ #0".contains(&byte));
        let width = number(text)?;
        let precision = if eat(text, b".") { Some(number(text)?) } else { None };
        let components = if eat(text, b"v") {
            number(text).filter(|count| matches!(count, 2..=4 | 8 | 16))?
        } else {
            1
        };
        // `ll` is not OpenCL's, but programs use it.
        let lengths =
            [("hh", 8), ("hl", 32), ("h", 16), ("ll", 64), ("l", 64), ("z", 64), ("t", 64)];
        let bits =
            lengths.into_iter().find(|(name, _)| eat(text, name.as_bytes())).map(|row| row.1);
        let specifier = *text.split_off_first()?;
        Some(Self { flags, width, precision, components, bits, specifier })
    }

    pub fn has_flag(&self, flag: u8) -> bool {
        self.flags.contains(&flag)
    }

    /// What comes before a signed number.
    pub fn sign(&self, is_negative: bool) -> &'static str {
        match (is_negative, self.has_flag(b'+'), self.has_flag(b' ')) {
            (true, ..) => "-",
            (_, true, _) => "+",
            (.., true) => " ",
            _ => "",
        }
    }
}

pub fn take_while<'a>(text: &mut &'a [u8], wanted: impl Fn(u8) -> bool) -> &'a [u8] {
    let taken;
    (taken, *text) = text.split_at(text.iter().take_while(|&&byte| wanted(byte)).count());
    taken
}

pub fn eat(text: &mut &[u8], prefix: &[u8]) -> bool {
    text.strip_prefix(prefix).map(|rest| *text = rest).is_some()
}

/// No digits are zero.
fn number(text: &mut &[u8]) -> Option<usize> {
    take_while(text, |byte| byte.is_ascii_digit()).iter().try_fold(0, |number, digit| {
        Some(10 * number + usize::from(digit - b'0')).filter(|&number| number <= MAX_FIELD)
    })
}
