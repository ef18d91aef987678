//! NumPy's `.npy` files, for arrays of plain numbers.

use anyhow::{Context, Result, bail, ensure};
use trefoil::nir::NumberKind;

use super::{Array, Element, Scalar, split_list};

const MAGIC: &[u8] = b"\x93NUMPY";

struct Header {
    scalar: Scalar,
    big_endian: bool,
    /// Whether the first index varies fastest.
    fortran_order: bool,
    shape: Vec<usize>,
}

/// Reads an array for an argument whose type, if known, is `wanted`. Nothing is converted.
pub fn decode(file: &[u8], wanted: Option<Element>, either_sign: bool) -> Result<Array> {
    let (header, data) = split(file).context("not a .npy file, or cut short")?;
    let Header { scalar, big_endian, fortran_order, shape } = parse_header(header)?;

    let mut element = wanted.unwrap_or(Element { scalar, components: 1 });
    let same_but_for_sign =
        element.scalar.bits == scalar.bits && element.scalar.is_float() == scalar.is_float();
    if element.scalar != scalar && !(either_sign && same_but_for_sign) {
        bail!("the file holds {scalar}, but the kernel takes {}", element.scalar);
    }
    element.scalar = scalar;

    let size = shape.iter().fold(scalar.size(), |size, &side| size.saturating_mul(side));
    ensure!(data.len() == size, "its shape needs {size} bytes, but it has {}", data.len());
    let count = size / scalar.size();
    let stored: Vec<u64> = scalar.read_all(data).collect();
    let scalars = (0..count).map(|index| {
        let bits = stored[if fortran_order { fortran_index(index, &shape) } else { index }];
        if big_endian { bits.swap_bytes() >> (64 - scalar.bits) } else { bits }
    });
    // Rows of four are vectors of three that already have their padding.
    if element.components == 3 && shape.len() > 1 && shape.last() == Some(&4) {
        element.components = 4;
    }
    let array = Array::from_scalars(element, count, scalars)?;
    Ok(Array { shape: Some(shape), ..array })
}

/// The header's text, and the data.
fn split(file: &[u8]) -> Option<(&str, &[u8])> {
    let (&[major, _minor], rest) = file.strip_prefix(MAGIC)?.split_first_chunk()?;
    let (length, rest) = match major {
        1 => rest.split_first_chunk().map(|(&n, rest)| (u16::from_le_bytes(n).into(), rest))?,
        2 | 3 => rest.split_first_chunk().map(|(&n, rest)| (u32::from_le_bytes(n), rest))?,
        _ => return None,
    };
    let (header, data) = rest.split_at_checked(length as usize)?;
    Some((str::from_utf8(header).ok()?, data))
}

/// The header is a Python dictionary with three keys.
fn parse_header(text: &str) -> Result<Header> {
    let value = |key: &str| Some(text.split_once(key)?.1.split_once(':')?.1.trim_start());
    let descr =
        value("descr").and_then(|rest| rest.strip_prefix(['\'', '"'])?.split(['\'', '"']).next());
    let descr = descr.context("its elements are not plain numbers")?;
    let scalar = descr.get(1..).and_then(|code| {
        let (kind, size) = code.split_at_checked(1)?;
        Scalar::new(kind.parse().ok()?, size.parse::<u32>().ok()?.checked_mul(8)?)
    });
    let sides = value("shape").and_then(|rest| rest.strip_prefix('(')?.split(')').next());
    let shape = sides.and_then(|sides| split_list(sides).map(|side| side.parse().ok()).collect());
    Ok(Header {
        scalar: scalar.with_context(|| format!("OpenCL C has no type like its `{descr}`"))?,
        big_endian: descr.starts_with('>'),
        fortran_order: value("fortran_order").is_some_and(|rest| rest.starts_with("True")),
        shape: shape.context("its header has no valid shape")?,
    })
}

/// Where the element at `index` in C order lies in Fortran order.
fn fortran_index(mut index: usize, shape: &[usize]) -> usize {
    shape.iter().rev().fold(0, |position, &side| {
        let along = index % side;
        index /= side;
        position * side + along
    })
}

pub fn encode(array: &Array) -> Vec<u8> {
    let Element { scalar, components } = array.element;
    let natural =
        || if components == 1 { vec![array.len()] } else { vec![array.len(), components] };
    let shape = array.shape.clone().unwrap_or_else(natural);
    let sides: String = shape.iter().map(|side| format!("{side},")).collect();
    let kind = match scalar.kind {
        NumberKind::Int => 'i',
        NumberKind::Uint => 'u',
        NumberKind::Float => 'f',
    };
    let size = scalar.size();
    let text = format!("{{'descr': '<{kind}{size}', 'fortran_order': False, 'shape': ({sides})}}");

    // Spaces and a newline pad the header, so that the data starts at a multiple of 64 bytes.
    let prefix = MAGIC.len() + 4;
    let length = (prefix + text.len() + 1).next_multiple_of(64) - prefix;
    let header = format!("{text:<0$}\n", length - 1);
    let mut file = [MAGIC, &[1, 0], &(length as u16).to_le_bytes(), header.as_bytes()].concat();
    file.extend(array.scalars().flat_map(|bits| bits.to_le_bytes().into_iter().take(size)));
    file
}
