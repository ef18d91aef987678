//! Putting a `VALUE` into a buffer, with the padding that its layout asks for.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use trefoil::interface::{BindingKind, DataType};
use trefoil::layout::OpenArray;

use super::records::Records;
use super::texture::Texture;
use super::{Array, Element, FileKind, Generator, Npy, Place, Scalar, image, layout, split_list};
use crate::{data, input};

/// What one buffer holds before a launch.
#[derive(Clone, Default)]
pub struct Contents {
    pub bytes: Vec<u8>,
    /// The type of the whole, if it is seen as a plain array.
    pub stated: Option<Element>,
    /// The sides of the file that it came from.
    pub shape: Option<Vec<usize>>,
    /// As [`Array::file_type`].
    pub file_type: Option<npyz::DType>,
    /// The structured file that its structs came from.
    pub records: Option<Arc<Npy>>,
    pub texture: Option<Texture>,
}

/// What values are read in view of.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    /// The invocations along each side of the launch.
    pub global: [usize; 3],
    pub folder: &'a Path,
    /// For `random`.
    pub seed: u64,
}

/// Gives the bits of a number, from its index and its type.
type Supply<'a> = &'a dyn Fn(usize, Scalar) -> Result<u64>;

impl Contents {
    pub fn of(array: Array) -> Self {
        let Array { element, bytes, shape, file_type } = array;
        Self { bytes, stated: Some(element), shape, file_type, ..Self::default() }
    }

    /// Leaves only the bytes, for a use that sees another type in them. Structs that came from a
    /// file are still saved like it, as long as they fit it.
    pub fn forget_type(&mut self) {
        (self.stated, self.shape, self.file_type) = (None, None, None);
    }

    /// Adds zeros until it has at least `size` bytes.
    pub fn reach(&mut self, size: usize) -> Result<()> {
        let more = size.saturating_sub(self.bytes.len());
        self.bytes
            .try_reserve_exact(more)
            .ok()
            .with_context(|| format!("cannot allocate {size} bytes"))?;
        self.bytes.resize(self.bytes.len() + more, 0);
        Ok(())
    }

    /// Makes room for the type, with at least `open` elements in its open array.
    pub fn make_room(&mut self, ty: &DataType, open: usize) -> Result<()> {
        let end = |it: OpenArray| it.start.saturating_add(open.saturating_mul(it.stride));
        self.reach(OpenArray::of(ty).map_or(0, end).max(ty.size() as usize))
    }

    pub fn open_length(&self, root: &DataType) -> usize {
        OpenArray::of(root).map_or(0, |array| array.length(self.bytes.len()))
    }

    pub fn assign(&mut self, place: &Place, text: &str, setting: Setting) -> Result<()> {
        let kind = FileKind::of(Path::new(text));
        let (word, length) = text.split_once(':').map_or((text, None), |it| (it.0, Some(it.1)));
        if length.is_some() && Element::named(word).is_some() {
            let array = data::untyped(text, setting.seed, setting.folder)?;
            self.stated = Some(array.element).filter(|_| place.depth == 0);
            return self.put_bytes(place, array);
        }
        if let Some(kind) = kind {
            let path = setting.folder.join(text);
            let done = self.put_file(place, kind, input::read(&path)?);
            return done.with_context(|| path.display().to_string());
        }
        if text == "grid" {
            return self.put_grid(place, setting.global);
        }
        match (Generator::named(word, setting.seed), length) {
            (Some(generator), _) => {
                let open = self.generated_length(place, length.map(data::count).transpose()?)?;
                self.put(place, open, &|index, scalar| Ok(generator.number(index, scalar)))
            }
            (None, Some(_)) => bail!("`{word}` is not zeros, iota, random or the name of a type"),
            (None, None) => self.put_list(place, text),
        }
    }

    /// The elements of the open array that a generator fills.
    fn generated_length(&self, place: &Place, asked: Option<usize>) -> Result<usize> {
        if OpenArray::of(&place.ty).is_some() {
            let known = Some(self.open_length(place.root)).filter(|&length| length > 0);
            return asked.or(known).context("it needs a length, as in `zeros:16`");
        }
        let ty = layout::unwrapped(&place.ty);
        let length = match ty {
            DataType::Array { length: Some(length), .. } => *length as usize,
            _ => 1,
        };
        let fits = |asked| asked == length || asked == layout::count(ty, 0);
        ensure!(asked.is_none_or(fits), "its type is {ty}, so leave out the length");
        Ok(0)
    }

    fn put_list(&mut self, place: &Place, text: &str) -> Result<()> {
        let mut words: Vec<_> = split_list(text).collect();
        // As in GLSL, one scalar fills a vector.
        if let ([_], &DataType::Number { components, .. }) =
            (&words[..], layout::unwrapped(&place.ty))
        {
            words = words.repeat(components as usize);
        }
        let mut open = length_for(&place.ty, words.len())?;
        // One element stands for all.
        if open == 1 && layout::count(&place.ty, 0) == 0 {
            open = self.open_length(place.root).max(1);
        }
        self.put(place, open, &|index, scalar| match words[index % words.len()] {
            "true" if !scalar.is_float() => Ok(1),
            "false" if !scalar.is_float() => Ok(0),
            word => scalar.parse(word),
        })
    }

    /// Each invocation's place in the launch, from 0 to 1 along both sides.
    fn put_grid(&mut self, place: &Place, [width, height, _]: [usize; 3]) -> Result<()> {
        let vector = layout::element(&place.ty).filter(|element| element.scalar.is_float());
        let components = vector.map(|element| element.components);
        let components = components.filter(|&count| {
            place.kind == Some(BindingKind::Input) && count == layout::count(&place.ty, 1)
        });
        let components = components.context("only an input of floats takes `grid`")?;
        self.put(place, self.open_length(place.root), &|index, scalar| {
            let (x, y) = (index / components % width, index / components / width);
            let centre = |at: usize, side: usize| (at as f64 + 0.5) / side as f64;
            Ok(scalar.nearest([centre(x, width), centre(y, height), 0.0, 1.0][index % components]))
        })
    }

    fn put_file(&mut self, place: &Place, kind: FileKind, file: Vec<u8>) -> Result<()> {
        let element = layout::element(&place.ty);
        let array = match kind {
            FileKind::Raw => {
                return self.put_bytes(place, Array::new(Element::BYTE, file));
            }
            FileKind::Png => image::decode(&file, element.context("its numbers differ in type")?)?,
            FileKind::Npy => {
                let file = Npy::parse(file)?;
                let records = Records::of(&place.ty, place.offset, Some(&file.dtype));
                if let Some(records) = records.filter(|_| file.is_structured()) {
                    return self.put_records(place, &records, file);
                }
                file.to_array(element.map(|it| Element { components: 1, ..it }), false)?
            }
        };
        let (from, each) = (array.element.scalar, layout::count(&place.ty, 1));
        // Rows that are as long as the stride already have their padding.
        if let (FileKind::Npy, Some([_, .., row])) = (kind, array.shape.as_deref())
            && OpenArray::of(&place.ty)
                .is_some_and(|it| (it.start, it.stride) == (0, row * from.size()))
            && *row > each
            && !place.is_scattered
        {
            return self.put_bytes(place, array);
        }
        let numbers: Vec<_> = array.scalars().collect();
        self.put(place, length_for(&place.ty, numbers.len())?, &|index, to| {
            Ok(if to == from { numbers[index] } else { to.nearest(from.to_f64(numbers[index])) })
        })?;
        if numbers.len() == layout::count(place.root, self.open_length(place.root)) {
            (self.shape, self.file_type) = (array.shape, array.file_type);
        }
        Ok(())
    }

    fn put_records(&mut self, place: &Place, records: &Records, file: Npy) -> Result<()> {
        let open = records.length_for(&file)?;
        self.make_room_for(place, open)?;
        // SPIR-V does not say whether a kernel's integers are signed.
        records.read(&file, (&mut self.bytes, open), |link, bits| {
            link.slot.check_fits(link.scalar, true).map(|()| bits)
        })?;
        if layout::count(&place.ty, open) == layout::count(place.root, self.open_length(place.root))
        {
            self.records = Some(file.into());
        }
        Ok(())
    }

    /// Bytes that are already laid out. A whole buffer gets exactly these, however few.
    fn put_bytes(&mut self, place: &Place, array: Array) -> Result<()> {
        let (given, size) = (array.bytes.len(), place.ty.size() as usize);
        ensure!(given > 0, "the value is empty");
        if place.depth == 0 {
            ensure!(
                given >= self.bytes.len(),
                "it has {given} bytes, but the launch needs {}",
                self.bytes.len()
            );
            if self.stated.is_some() {
                (self.shape, self.file_type) = (array.shape, array.file_type);
            }
            self.bytes = array.bytes;
            return Ok(());
        }
        ensure!(
            !place.is_scattered,
            "other members lie between its elements, so it cannot take bytes"
        );
        ensure!(
            given == size || OpenArray::of(&place.ty).is_some(),
            "it takes {size} bytes, not {given}"
        );
        self.make_room(place.root, 0)?;
        self.reach(place.offset.saturating_add(given))?;
        self.bytes[place.offset..][..given].copy_from_slice(&array.bytes);
        Ok(())
    }

    /// Makes room for the place, with `open` elements in any open array of its own.
    fn make_room_for(&mut self, place: &Place, open: usize) -> Result<()> {
        let needed = if OpenArray::of(&place.ty).is_some() {
            let known = self.open_length(place.root);
            ensure!(open >= known, "it needs {known} elements, but has {open}");
            open
        } else {
            let end = place.offset.saturating_add(place.ty.size() as usize);
            OpenArray::of(place.root)
                .map_or(0, |it| end.saturating_sub(it.start).div_ceil(it.stride))
        };
        self.make_room(place.root, needed)
    }

    fn put(&mut self, place: &Place, open: usize, supply: Supply) -> Result<()> {
        self.make_room_for(place, open)?;
        let (mut index, mut outcome) = (0, Ok(()));
        layout::each_number(&place.ty, place.offset, open, &mut |offset, scalar| {
            match (supply(index, scalar), self.bytes.get_mut(offset..offset + scalar.size())) {
                (Ok(bits), Some(slot)) => scalar.write(slot, bits),
                (Err(error), _) if outcome.is_ok() => outcome = Err(error),
                _ => {}
            }
            index += 1;
        });
        outcome
    }
}

/// The length of the open array with which the type has `given` numbers.
fn length_for(ty: &DataType, given: usize) -> Result<usize> {
    let fixed = layout::count(ty, 0);
    let each = layout::count(ty, 1) - fixed;
    ensure!(given > 0, "the value is empty");
    match given.checked_sub(fixed) {
        Some(rest) if rest.is_multiple_of(each) => Ok(rest.checked_div(each).unwrap_or(0)),
        _ if each == 0 => bail!("it takes {fixed} number(s), not {given}"),
        _ if fixed == 0 => bail!("it takes {each} numbers an element, and {given} leave some over"),
        _ => bail!("it takes {fixed} number(s) and then {each} an element, not {given} in all"),
    }
}
