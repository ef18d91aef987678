//! The `VALUE` of `--arg NAME=VALUE`.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use trefoil::nir::{ArgKind, KernelArg, NumberKind, Space};

use super::{Array, Element, FileKind, Npy, Scalar, image};
use crate::input;

/// Makes `random` differ between names. Test files depend on these exact values.
pub fn seed(start: u64, name: &str) -> u64 {
    name.bytes().fold(start, |seed, byte| (seed * 31 + u64::from(byte)) % (1 << 20))
}

/// The type in front of a value such as `float4:zeros:16`, and the rest.
pub fn stated_type(text: &str) -> Option<(Element, &str)> {
    let (name, rest) = text.split_once(':')?;
    Some((Element::named(name)?, rest))
}

pub fn count(text: &str) -> Result<usize> {
    let count = text.parse().ok().filter(|&count| count > 0);
    count.with_context(|| format!("`{text}` is not a count of one or more"))
}

/// The words of a list, which commas or white space separate.
pub fn split_list(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c == ',' || c.is_whitespace()).filter(|word| !word.is_empty())
}

/// Reads a value that states its own type, as `float4:zeros:16` does.
pub fn untyped(text: &str, seed: u64, folder: &Path) -> Result<Array> {
    let argument = &KernelArg::new("", ArgKind::Pointer(Space::Global));
    Reader { argument, seed, folder }.array(text)
}

/// An endless supply of numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Generator {
    Zeros,
    Iota,
    Random { seed: u64 },
}

impl Generator {
    pub fn named(name: &str, seed: u64) -> Option<Self> {
        match name {
            "zeros" => Some(Self::Zeros),
            "iota" => Some(Self::Iota),
            "random" => Some(Self::Random { seed }),
            _ => None,
        }
    }

    pub fn number(self, index: usize, scalar: Scalar) -> u64 {
        match self {
            Self::Zeros => 0,
            Self::Iota => scalar.nearest(index as f64),
            Self::Random { seed } => scalar.random(split_mix((seed << 40) + index as u64 + 1)),
        }
    }
}

/// Reads values whose numbers all have one type.
pub struct Reader<'a> {
    pub argument: &'a KernelArg,
    /// Differs between arguments, so that two random ones differ too.
    pub seed: u64,
    pub folder: &'a Path,
}

impl Reader<'_> {
    pub fn array(&self, text: &str) -> Result<Array> {
        let stated = stated_type(text);
        let (element, text) = match stated {
            Some((element, rest)) => (Some(element), rest),
            None => (Element::of(self.argument), text),
        };
        // SPIR-V and bare LLVM IR do not say whether an integer is signed.
        let either_sign = stated.is_none() && self.argument.type_name.is_empty();

        let array = if let Some(kind) = FileKind::of(Path::new(text)) {
            let path = self.folder.join(text);
            let array = decode(kind, input::read(&path)?, element, either_sign);
            array.with_context(|| path.display().to_string())?
        } else {
            let element = element.context(
                "the program does not say what type it has, so put one in front, such as `float:`",
            )?;
            match text.split_once(':') {
                Some((generator, len)) => self.generate(generator, element, count(len)?)?,
                None => self.list(text, element, either_sign)?,
            }
        };
        ensure!(!array.bytes.is_empty(), "the value is empty");
        Ok(array)
    }

    fn generate(&self, generator: &str, element: Element, len: usize) -> Result<Array> {
        let generator = Generator::named(generator, self.seed).with_context(|| {
            format!("`{generator}` is not zeros, iota, random, local or the name of a type")
        })?;
        if generator == Generator::Zeros {
            return Array::zeroed(element, len);
        }
        let count = len.saturating_mul(element.components);
        let scalars = (0..count).map(|index| generator.number(index, element.scalar));
        Array::from_scalars(element, count, scalars)
    }

    fn list(&self, text: &str, mut element: Element, either_sign: bool) -> Result<Array> {
        if either_sign && !element.scalar.is_float() && text.contains('-') {
            element.scalar =
                Scalar::new(NumberKind::Int, element.scalar.bits).unwrap_or(element.scalar);
        }
        let scalars = split_list(text).map(|word| element.scalar.parse(word));
        let mut scalars = scalars.collect::<Result<Vec<_>>>()?;
        // As in OpenCL C, one scalar fills a vector.
        if scalars.len() == 1 && matches!(self.argument.kind, ArgKind::Value(_)) {
            scalars = scalars.repeat(element.components);
        }
        Array::from_scalars(element, scalars.len(), scalars.into_iter())
    }
}

fn decode(
    kind: FileKind,
    bytes: Vec<u8>,
    element: Option<Element>,
    either_sign: bool,
) -> Result<Array> {
    match kind {
        FileKind::Npy => Npy::parse(bytes)?.to_array(element, either_sign),
        FileKind::Png => image::decode(&bytes, element.unwrap_or(Element::BYTE)),
        FileKind::Raw => {
            let (element, size) = (element.unwrap_or(Element::BYTE), bytes.len());
            let is_whole = size.is_multiple_of(element.size());
            ensure!(is_whole, "{size} bytes do not make a whole number of {element} values");
            Ok(Array::new(element, bytes))
        }
    }
}

/// Output number `index` of SplitMix64. Test files depend on these exact values.
fn split_mix(index: u64) -> u64 {
    let x = index.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let x = (x ^ x >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let x = (x ^ x >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ x >> 31
}
