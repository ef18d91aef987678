//! NumPy's `.npy` files.

use anyhow::{Context, Result, bail, ensure};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, WriteOptions, WriterBuilder};
use trefoil::nir::NumberKind;

use super::{Array, Element, Scalar};

/// How deeply a header's brackets may nest. The time to parse them doubles with each.
const DEEPEST: usize = 14;

#[derive(Clone, Debug)]
pub struct Npy {
    pub dtype: DType,
    pub shape: Vec<usize>,
    /// The items, with the last index varying fastest.
    pub data: Vec<u8>,
}

/// One number of an item.
#[derive(Clone, Copy)]
pub struct Slot {
    offset: usize,
    pub scalar: Scalar,
    pub is_bool: bool,
    is_big_endian: bool,
}

impl Npy {
    pub fn parse(mut file: Vec<u8>) -> Result<Self> {
        let text = header_text(&mut file).context("not a .npy file, or cut short")?;
        screen(text)?;
        drop_titles(text);
        let mut rest = &file[..];
        let header = NpyHeader::from_reader(&mut rest).context("its header is not understood")?;
        let dtype = header.dtype();
        let item = dtype.num_bytes().filter(|_| !dtype.uses_pickled_array());
        let item = item.context("it holds Python objects, not numbers")?;
        let shape: Vec<_> = header.shape().iter().map(|&side| side as usize).collect();

        let size = shape.iter().fold(item, |size, &side| size.saturating_mul(side));
        ensure!(rest.len() == size, "its shape needs {size} bytes, but it has {}", rest.len());
        ensure!(size > 0, "the value is empty");
        let data = if header.order() == Order::Fortran {
            let stored = |index| &rest[fortran_index(index, &shape) * item..][..item];
            (0..size / item).flat_map(stored).copied().collect()
        } else {
            rest.to_vec()
        };
        Ok(Self { dtype, shape, data })
    }

    pub fn zeroed(dtype: DType, shape: Vec<usize>) -> Result<Self> {
        let size = shape.iter().fold(size_of(&dtype), |size, &side| size.saturating_mul(side));
        Ok(Self { dtype, shape, data: Array::zeroed(Element::BYTE, size)?.bytes })
    }

    /// In the type of the file that the array came from, or else in that of its scalars.
    pub fn of(array: &Array) -> Result<Self> {
        let Element { scalar, components } = array.element;
        let natural =
            || if components == 1 { vec![array.len()] } else { vec![array.len(), components] };
        let mut shape = array.shape.clone().unwrap_or_else(natural);
        let dtype = array.file_type.clone().map_or_else(|| dtype_of(scalar), Ok)?;
        let slots = slots(&dtype, 0)?;
        if slots.len() > 1 {
            shape.pop();
        }
        let mut npy = Self::zeroed(dtype, shape)?;
        let mut numbers = array.scalars();
        for item in npy.data.chunks_exact_mut(size_of(&npy.dtype)) {
            for (slot, bits) in slots.iter().zip(&mut numbers) {
                slot.write(item, slot.scalar.converted(scalar, bits, slot.is_bool));
            }
        }
        Ok(npy)
    }

    pub fn is_structured(&self) -> bool {
        matches!(self.dtype, DType::Record(_))
    }

    /// Whether each item is one integer or one float.
    pub fn is_plain(&self) -> bool {
        let DType::Plain(ty) = &self.dtype else { return false };
        matches!(ty.type_char(), TypeChar::Int | TypeChar::Uint | TypeChar::Float)
    }

    /// The type and the bits of each number, in order.
    pub fn numbers(&self) -> Result<impl Iterator<Item = (Scalar, u64)>> {
        let (slots, size) = (slots(&self.dtype, 0)?, size_of(&self.dtype));
        let count = self.data.len() / size * slots.len();
        Ok((0..count).map(move |index| {
            let slot = slots[index % slots.len()];
            (slot.scalar, slot.read(&self.data[index / slots.len() * size..]))
        }))
    }

    /// For an argument whose type, if known, is `wanted`. Nothing is converted, except that any
    /// integer takes a `bool`. The numbers of a complex or structured item add a side to the shape.
    pub fn to_array(&self, wanted: Option<Element>, either_sign: bool) -> Result<Array> {
        let slots = slots(&self.dtype, 0)?;
        let first = *slots.first().context("it holds no number")?;
        ensure!(
            slots.iter().all(|slot| slot.scalar == first.scalar),
            "its fields differ in type, so it only fits a struct"
        );
        let mut element = wanted.unwrap_or(Element { scalar: first.scalar, components: 1 });
        first.check_fits(element.scalar, either_sign)?;
        if !first.is_bool {
            element.scalar = first.scalar;
        }

        let mut shape = self.shape.clone();
        if slots.len() > 1 {
            shape.push(slots.len());
        }
        // Rows of four are vectors of three that already have their padding.
        if element.components == 3 && shape.len() > 1 && shape.last() == Some(&4) {
            element.components = 4;
        }
        let numbers = self.numbers()?.map(|(_, bits)| bits);
        let array = Array::from_scalars(element, shape.iter().product(), numbers)?;
        let file_type = (!self.is_plain()).then(|| self.dtype.clone());
        Ok(Array { shape: Some(shape), file_type, ..array })
    }

    pub fn encode(&self) -> Result<Vec<u8>> {
        let shape: Vec<_> = self.shape.iter().map(|&side| side as u64).collect();
        let options = WriteOptions::new_header_only().dtype(self.dtype.clone()).shape(&shape);
        let mut file = options.writer(Vec::new()).write_header_only()?;
        file.extend(&self.data);
        Ok(file)
    }
}

impl Slot {
    pub fn read(self, item: &[u8]) -> u64 {
        let bits = self.scalar.read_all(&item[self.offset..]).next().unwrap_or(0);
        self.in_byte_order(bits)
    }

    pub fn write(self, item: &mut [u8], bits: u64) {
        self.scalar.write(&mut item[self.offset..], self.in_byte_order(bits));
    }

    fn in_byte_order(self, bits: u64) -> u64 {
        if self.is_big_endian { bits.swap_bytes() >> (64 - self.scalar.bits) } else { bits }
    }

    /// Whether a kernel can take its bits as they are.
    pub fn check_fits(self, wanted: Scalar, either_sign: bool) -> Result<()> {
        let held = self.scalar;
        let same_but_for_sign = wanted.bits == held.bits && wanted.is_float() == held.is_float();
        let is_truth = self.is_bool && !wanted.is_float();
        if wanted == held || is_truth || (either_sign && same_but_for_sign) {
            return Ok(());
        }
        let held = if self.is_bool { "bool".to_owned() } else { held.to_string() };
        bail!("the file holds {held}, but the kernel takes {wanted}")
    }
}

/// The bytes of one item. Those of a file that has been read do not overflow.
pub fn size_of(dtype: &DType) -> usize {
    dtype.num_bytes().unwrap_or(usize::MAX)
}

pub fn dtype_of(scalar: Scalar) -> Result<DType> {
    let order = if scalar.size() == 1 { '|' } else { '<' };
    let kind = match scalar.kind {
        NumberKind::Int => 'i',
        NumberKind::Uint => 'u',
        NumberKind::Float => 'f',
    };
    Ok(DType::Plain(format!("{order}{kind}{}", scalar.size()).parse()?))
}

/// NumPy writes padding as a field of raw bytes.
pub fn is_padding(dtype: &DType) -> bool {
    size_of(dtype) == 0 || matches!(dtype, DType::Plain(ty) if ty.type_char() == TypeChar::RawData)
}

/// The numbers of a value of this type that starts `at` an offset in its item.
pub fn slots(dtype: &DType, at: usize) -> Result<Vec<Slot>> {
    let mut all = Vec::new();
    match dtype {
        _ if is_padding(dtype) => {}
        DType::Plain(ty) => {
            let (kind, count) = match ty.type_char() {
                TypeChar::Bool | TypeChar::Uint => (Some(NumberKind::Uint), 1),
                TypeChar::Int => (Some(NumberKind::Int), 1),
                TypeChar::Float => (Some(NumberKind::Float), 1),
                TypeChar::Complex => (Some(NumberKind::Float), 2),
                _ => (None, 1),
            };
            let size = size_of(dtype) / count;
            let scalar = kind.and_then(|kind| Scalar::new(kind, 8 * size as u32));
            let scalar = scalar.with_context(|| format!("OpenCL C has no type like its `{ty}`"))?;
            let is_bool = ty.type_char() == TypeChar::Bool;
            let is_big_endian = ty.endianness() == Endianness::Big;
            let slot = |index| Slot { offset: at + index * size, scalar, is_bool, is_big_endian };
            all.extend((0..count).map(slot));
        }
        DType::Array(length, element) => {
            for index in 0..*length as usize {
                all.extend(slots(element, at + index * size_of(element))?);
            }
        }
        DType::Record(fields) => {
            let mut offset = at;
            for field in fields {
                all.extend(slots(&field.dtype, offset)?);
                offset += size_of(&field.dtype);
            }
        }
    }
    Ok(all)
}

/// The header's Python dictionary, if the file has all of it.
fn header_text(file: &mut [u8]) -> Option<&mut [u8]> {
    let (start, length) = match *file.strip_prefix(b"\x93NUMPY")? {
        [1, _, a, b, ..] => (10, u32::from_le_bytes([a, b, 0, 0])),
        [_, _, a, b, c, d, ..] => (12, u32::from_le_bytes([a, b, c, d])),
        _ => return None,
    };
    file.get_mut(start..start + length as usize)
}

/// Refuses the headers on which `npyz` would overflow, or take too long.
fn screen(text: &[u8]) -> Result<()> {
    let mut depth = 0_usize;
    for byte in text {
        match byte {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        ensure!(depth <= DEEPEST, "its fields nest too deeply");
    }
    let text = String::from_utf8_lossy(text);
    for after_key in text.split("shape").skip(1) {
        let tuple = after_key.split([')', ']']).next().unwrap_or_default();
        let sides = tuple.split(|c: char| !c.is_ascii_digit()).filter(|side| !side.is_empty());
        let product = sides.map(|side| side.parse::<f64>().map_or(1.0, |side| side.max(1.0)));
        ensure!(product.product::<f64>() < isize::MAX as f64, "its shape is too large");
    }
    Ok(())
}

/// Turns `(('title', 'name'), TYPE)` into `('name', TYPE)` with spaces, since `npyz` takes no
/// titles. The fields of PyOpenCL's vectors have them.
fn drop_titles(text: &mut [u8]) {
    for start in 0..text.len() {
        let Some(pair) = text[start..].strip_prefix(b"(('") else { continue };
        let position = |wanted: u8| pair.iter().position(|&byte| byte == wanted);
        if let (Some(comma), Some(close)) = (position(b','), position(b')')) {
            text[start + 1..=start + 3 + comma].fill(b' ');
            text[start + 3 + close] = b' ';
        }
    }
}

/// Where the element at `index` in C order lies in Fortran order.
fn fortran_index(mut index: usize, shape: &[usize]) -> usize {
    shape.iter().rev().fold(0, |position, &side| {
        let along = index % side;
        index /= side;
        position * side + along
    })
}
