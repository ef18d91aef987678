//! Comparing what a launch left in a buffer with what its test expects.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use trefoil::nir::NumberKind;

use super::verdict::Mismatch;
use crate::data::records::Records;
use crate::data::{self, Array, Element, FileKind, Generator, Npy, Scalar, View, split_list};
use crate::input;
use crate::launch::{Buffers, Launch};

/// Stands for a value that the language leaves open.
const ANY: &str = "_";
/// The highest level of a picture's channel.
const WHITE: f64 = 255.0;

/// How far a number may be off.
#[derive(Clone, Copy)]
pub struct Allowance {
    pub ulps: u64,
    pub tolerance: f64,
    /// Whether it also holds for the integers in which an image stores floats.
    pub for_levels: bool,
}

/// What one buffer, or a part of one, must hold.
pub struct Expectation {
    name: String,
    /// The bits of each number, unless any will do.
    values: Vec<Option<u64>>,
    /// Whether those are the levels of a picture, to which the buffer's numbers are rounded.
    is_picture: bool,
    allowance: Allowance,
}

impl Expectation {
    /// `text` is a list, a generator, or a file in `folder`.
    pub fn read(
        launch: &Launch,
        name: &str,
        text: &str,
        folder: &Path,
        allowance: Allowance,
    ) -> Result<Self> {
        let view = &launch.output(name)?.view;
        let kind = FileKind::of(Path::new(text));
        let values = match kind {
            Some(kind) => {
                let path = folder.join(text);
                let values = from_file(view, name, kind, input::read(&path)?);
                values.with_context(|| path.display().to_string())?.into_iter().map(Some).collect()
            }
            None => from_text(view, name, text, !launch.knows_signs())?,
        };
        let is_picture = matches!(kind, Some(FileKind::Png));
        Ok(Self { name: name.to_owned(), values, is_picture, allowance })
    }

    /// A reference's result. `is_open` says of each number whether any will do.
    pub fn calculated(
        launch: &Launch,
        name: &str,
        (result, is_open): (&Npy, &[bool]),
        allowance: Allowance,
    ) -> Result<Self> {
        let cast = |to: Scalar, from, bits| Ok(to.converted(from, bits, false));
        let values = from_npy(&launch.output(name)?.view, name, result, cast)?;
        ensure!(is_open.is_empty() || is_open.len() == values.len(), "its mask has another size");
        let kept = |(index, bits)| (is_open.get(index) != Some(&true)).then_some(bits);
        let values = values.into_iter().enumerate().map(kept).collect();
        Ok(Self { name: name.to_owned(), values, is_picture: false, allowance })
    }

    /// Returns the whole buffer. `other` is that as another engine left it, which has to have the
    /// same bits even where the test allows some error.
    pub fn check(
        &self,
        launch: &Launch,
        buffers: &Buffers,
        other: Option<&[u8]>,
    ) -> Result<Vec<u8>> {
        let output = launch.output(&self.name)?;
        let (view, bytes) = (&output.view, buffers.read(&output)?);
        let is_normalized = view.contents.texture.as_ref().is_some_and(|it| it.is_normalized());
        let has_levels = self.is_picture || (is_normalized && self.allowance.for_levels);
        self.compare(view, &bytes, (&self.values, "expected"), |scalar, got, want| {
            is_same(scalar, got, want) || self.is_close(scalar, has_levels, got, want)
        })?;
        if let Some(other) = other {
            let mut theirs = Vec::new();
            self.each_number(view, other, |_, bits| {
                theirs.push(self.values[theirs.len()].and(Some(bits)))
            })?;
            self.compare(view, &bytes, (&theirs, "the other engine gave"), is_same)?;
        }
        Ok(bytes)
    }

    fn each_number(
        &self,
        view: &View,
        bytes: &[u8],
        mut visit: impl FnMut(Scalar, u64),
    ) -> Result<()> {
        if !self.is_picture {
            return view.each_number(bytes, visit);
        }
        let picture = view.picture(bytes)?;
        let scalar = picture.element.scalar;
        for number in picture.scalars().map(|bits| scalar.to_f64(bits)) {
            let level =
                if scalar.is_float() { (number.clamp(0.0, 1.0) * WHITE).round() } else { number };
            visit(Scalar::DOUBLE, level.to_bits());
        }
        Ok(())
    }

    fn compare(
        &self,
        view: &View,
        bytes: &[u8],
        (wanted, source): (&[Option<u64>], &str),
        agrees: impl Fn(Scalar, u64, u64) -> bool,
    ) -> Result<()> {
        let (mut index, mut count, mut first) = (0, 0, None);
        self.each_number(view, bytes, |scalar, got| {
            if let Some(want) = wanted[index].filter(|&want| !agrees(scalar, got, want)) {
                first.get_or_insert((index, scalar, got, want));
                count += 1;
            }
            index += 1;
        })?;
        let Some((index, scalar, got, want)) = first else { return Ok(()) };

        let spell = |bits| match self.is_picture {
            true => format!("level {}", scalar.to_f64(bits)),
            false => scalar.format(bits),
        };
        let (name, path, total) = (&self.name, view.path_to(index), wanted.len());
        let (got, want) = (spell(got), spell(want));
        bail!(Mismatch {
            subject: format!("{name} {source}"),
            message: format!("{name}{path} is {got}, {source} {want} ({count} of {total} differ)"),
        })
    }

    fn is_close(&self, scalar: Scalar, has_levels: bool, got: u64, want: u64) -> bool {
        let Allowance { ulps, tolerance, .. } = self.allowance;
        let [x, y] = [got, want].map(|bits| scalar.to_f64(bits));
        if has_levels {
            let full = if self.is_picture { WHITE } else { scalar.greatest() };
            return (x - y).abs() <= ulps as f64 || (x - y).abs() < tolerance * full;
        }
        let within_ulps = ulps > 0 && scalar.ulps_between(got, want) <= ulps;
        let within_tolerance = (x - y).abs() < tolerance * y.abs().max(1.0);
        scalar.is_float() && x.is_finite() && y.is_finite() && (within_ulps || within_tolerance)
    }
}

fn is_same(scalar: Scalar, a: u64, b: u64) -> bool {
    a == b || (scalar.to_f64(a).is_nan() && scalar.to_f64(b).is_nan())
}

/// Gives `value` the type of each of the view's numbers, with one of the items.
fn for_each<I, T>(
    view: &View,
    name: &str,
    items: impl Iterator<Item = I>,
    value: impl Fn(Scalar, I) -> Result<T>,
) -> Result<Vec<T>> {
    let (mut items, mut values, mut needed) = (items.fuse(), Vec::new(), 0);
    view.each_number(view.initial(), |scalar, _| {
        values.extend(items.next().map(|item| value(scalar, item)));
        needed += 1;
    })?;
    let given = values.len() + items.count();
    let values = values.into_iter().collect::<Result<_>>()?;
    ensure!(given == needed, "`{name}` holds {needed} numbers, but {given} are expected");
    Ok(values)
}

fn from_text(view: &View, name: &str, text: &str, either_sign: bool) -> Result<Vec<Option<u64>>> {
    let (word, length) = text.split_once(':').map_or((text, None), |it| (it.0, Some(it.1)));
    if let Some(generator @ (Generator::Zeros | Generator::Iota)) = Generator::named(word, 0) {
        let mut values = Vec::new();
        view.each_number(view.initial(), |scalar, _| {
            values.push(Some(generator.number(values.len(), scalar)));
        })?;
        let elements = view.plain(view.initial()).map_or(view.open(), |array| array.len());
        if let Some(length) = length.map(data::count).transpose()? {
            let fits = length == elements || length == values.len();
            ensure!(fits, "`{name}` has {elements} elements, but {length} are expected");
        }
        return Ok(values);
    }
    for_each(view, name, split_list(text), |scalar, word| match word {
        ANY => Ok(None),
        "true" | "false" if !scalar.is_float() => Ok(Some((word == "true").into())),
        _ if either_sign && word.starts_with('-') && !scalar.is_float() => {
            Scalar::new(NumberKind::Int, scalar.bits).unwrap_or(scalar).parse(word).map(Some)
        }
        _ => scalar.parse(word).map(Some),
    })
}

fn from_file(view: &View, name: &str, kind: FileKind, file: Vec<u8>) -> Result<Vec<u64>> {
    match kind {
        FileKind::Npy => from_npy(view, name, &Npy::parse(file)?, exactly),
        FileKind::Png => from_picture(view, name, &file),
        FileKind::Raw => from_bytes(view, name, file),
    }
}

/// A float may be rounded, and an integer may have the other sign. No other value may change.
fn exactly(to: Scalar, from: Scalar, bits: u64) -> Result<u64> {
    let converted = to.converted(from, bits, false);
    let is_same_width = !from.is_float() && from.bits == to.bits;
    let fits = to.is_float() || is_same_width || to.to_f64(converted) == from.to_f64(bits);
    ensure!(fits, "{} is not a value of type {to}", from.format(bits));
    Ok(converted)
}

/// `convert` is given the buffer's type, the file's, and the file's bits.
fn from_npy(
    view: &View,
    name: &str,
    file: &Npy,
    convert: impl Fn(Scalar, Scalar, u64) -> Result<u64>,
) -> Result<Vec<u64>> {
    let records = Records::of(&view.place.ty, view.place.offset, Some(&file.dtype));
    if let Some(records) = records.filter(|_| file.is_structured()) {
        let (given, open) = (records.length_for(file)?, view.open());
        ensure!(
            given == open || given == 0,
            "`{name}` has {open} elements, but {given} are expected"
        );
        let mut bytes = view.initial().to_vec();
        records.read(file, (&mut bytes, open), |link, bits| {
            convert(link.scalar, link.slot.scalar, bits)
        })?;
        return numbers(view, &bytes);
    }

    // Rows of four are vectors of three with their padding.
    let given = file.numbers()?.count();
    let vectors = view.array(view.initial()).ok().filter(|array| array.element.components == 3);
    let is_padded = vectors.is_some_and(|vectors| given == 4 * vectors.len());
    let stored = file.numbers()?.enumerate().filter(|(index, _)| !is_padded || index % 4 < 3);
    let normalized = view.contents.texture.as_ref().filter(|texture| texture.is_normalized());
    for_each(view, name, stored, |to, (_, (from, bits))| match normalized {
        Some(texture) if from.is_float() => Ok(texture.stored(from.to_f64(bits))),
        _ => convert(to, from, bits),
    })
}

/// The levels, as the bits of doubles.
fn from_picture(view: &View, name: &str, file: &[u8]) -> Result<Vec<u64>> {
    let own = view.picture(view.initial())?;
    let levels = data::image::decode(file, Element { scalar: Scalar::UCHAR, ..own.element })?;
    if let (Some([height, width, _]), Some([rows, columns, _])) =
        (own.shape.as_deref(), levels.shape.as_deref())
    {
        let fits = (width, height) == (columns, rows);
        ensure!(fits, "`{name}` is {width} by {height}, but the picture is {columns} by {rows}");
    }
    let (needed, given) = (own.scalars().count(), levels.scalars().count());
    ensure!(given == needed, "`{name}` holds {needed} numbers, but {given} are expected");
    Ok(levels.scalars().map(|level| (level as f64).to_bits()).collect())
}

/// The file is as `--save` would write it. Padding is not compared.
fn from_bytes(view: &View, name: &str, file: Vec<u8>) -> Result<Vec<u64>> {
    let (size, given) = (view.encode(view.initial(), FileKind::Raw, &[])?.len(), file.len());
    ensure!(given == size, "`{name}` holds {size} bytes, but {given} are expected");
    if view.place.is_scattered {
        return Ok(Array::new(view.array(view.initial())?.element, file).scalars().collect());
    }
    let mut bytes = view.initial().to_vec();
    let place = bytes.get_mut(view.place.offset..view.place.offset + size);
    place.context("the buffer is too short for that")?.copy_from_slice(&file);
    numbers(view, &bytes)
}

fn numbers(view: &View, bytes: &[u8]) -> Result<Vec<u64>> {
    let mut numbers = Vec::new();
    view.each_number(bytes, |_, bits| numbers.push(bits))?;
    Ok(numbers)
}
