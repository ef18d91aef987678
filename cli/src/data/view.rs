//! A part of a buffer as text, as an array or as a file.

use anyhow::{Context, Result, ensure};
use trefoil::interface::{BindingKind, DataType};
use trefoil::layout::{OpenArray, stored_members};

use super::records::Records;
use super::{Array, Contents, FileKind, Npy, Place, Scalar, layout};

/// Its methods take the bytes of the whole buffer.
pub struct View<'a> {
    pub place: Place<'a>,
    pub contents: &'a Contents,
    /// The launch's width and height.
    pub grid: [usize; 2],
}

impl View<'_> {
    pub fn initial(&self) -> &[u8] {
        &self.contents.bytes
    }

    pub fn open(&self) -> usize {
        self.contents.open_length(self.place.root)
    }

    /// An image, or a buffer that is seen as a plain array.
    pub fn plain(&self, bytes: &[u8]) -> Option<Array> {
        if let Some(texture) = &self.contents.texture {
            return Some(texture.first_level(bytes));
        }
        let element = self.contents.stated.filter(|_| self.place.depth == 0)?;
        let Contents { shape, file_type, .. } = self.contents;
        let (shape, file_type) = (shape.clone(), file_type.clone());
        Some(Array { element, bytes: bytes.to_vec(), shape, file_type })
    }

    /// Calls `visit` with the type and the bits of each number.
    pub fn each_number(&self, bytes: &[u8], mut visit: impl FnMut(Scalar, u64)) -> Result<()> {
        match self.plain(bytes) {
            Some(array) => array.scalars().for_each(|bits| visit(array.element.scalar, bits)),
            None => self.each_laid_out(bytes, visit)?,
        }
        Ok(())
    }

    /// The path from it to the number at `index`.
    pub fn path_to(&self, index: usize) -> String {
        match self.plain(self.initial()).map(|array| array.element.components) {
            Some(1) => format!("[{index}]"),
            Some(width) => format!("[{}].s{:x}", index / width, index % width),
            None => layout::path_to(layout::unwrapped(&self.place.ty), self.open(), index),
        }
    }

    fn each_laid_out(&self, bytes: &[u8], mut visit: impl FnMut(Scalar, u64)) -> Result<()> {
        let (Place { ty, offset, .. }, mut is_whole) = (&self.place, true);
        layout::each_number(ty, *offset, self.open(), &mut |offset, scalar| match bytes
            .get(offset..)
            .and_then(|rest| scalar.read_all(rest).next())
        {
            Some(bits) => visit(scalar, bits),
            None => is_whole = false,
        });
        ensure!(is_whole, "the buffer is too short for that");
        Ok(())
    }

    fn numbers(&self, bytes: &[u8]) -> Result<Vec<u64>> {
        let mut numbers = Vec::new();
        self.each_laid_out(bytes, |_, bits| numbers.push(bits))?;
        Ok(numbers)
    }

    /// Structs make a structured array. Those of a shader only do if they came from one, or if
    /// their numbers differ in type.
    pub fn npy(&self, bytes: &[u8]) -> Result<Npy> {
        let (Place { ty, offset, root, .. }, open) = (&self.place, self.open());
        let is_whole = layout::count(ty, open) == layout::count(root, open);
        if let Some(origin) = self.contents.records.as_deref().filter(|_| is_whole)
            && let Some(records) = Records::of(ty, *offset, Some(&origin.dtype))
            && records.length_for(origin).is_ok_and(|length| length == open)
            && let Ok(file) = records.write(bytes, open, Some(origin))
        {
            return Ok(file);
        }
        let is_plain = self.contents.texture.is_some()
            || (self.place.depth == 0 && self.contents.stated.is_some())
            || (is_whole && self.contents.file_type.is_some() && layout::element(ty).is_some())
            || (self.place.kind.is_some() && layout::element(ty).is_some());
        match Records::of(ty, *offset, None) {
            Some(records) if !is_plain => records.write(bytes, open, None),
            _ => Npy::of(&self.array(bytes)?),
        }
    }

    /// What a `.png` shows of it.
    pub fn picture(&self, bytes: &[u8]) -> Result<Array> {
        match &self.contents.texture {
            Some(texture) => texture.picture(bytes),
            None => self.array(bytes),
        }
    }

    pub fn array(&self, bytes: &[u8]) -> Result<Array> {
        if let Some(array) = self.plain(bytes) {
            return Ok(array);
        }
        let element = layout::element(&self.place.ty);
        let element =
            element.context("its numbers differ in type, so name one member, or use .bin")?;
        let numbers = self.numbers(bytes)?;
        let shape = Some(self.shape(numbers.len()));
        let file_type = self.contents.file_type.clone().filter(|_| shape == self.contents.shape);
        let array = Array::from_scalars(element, numbers.len(), numbers.into_iter())?;
        Ok(Array { shape, file_type, ..array })
    }

    fn shape(&self, count: usize) -> Vec<usize> {
        let ([width, height], mut shape) = (self.grid, layout::shape(&self.place.ty, self.open()));
        let is_by_invocation = self.place.kind == Some(BindingKind::Output)
            && OpenArray::of(&self.place.ty).is_some()
            && self.open() == width * height;
        match &self.contents.shape {
            _ if is_by_invocation && height > 1 => drop(shape.splice(..1, [height, width])),
            Some(of_file) if of_file.iter().product::<usize>() == count => {
                shape.clone_from(of_file)
            }
            _ => {}
        }
        shape
    }

    pub fn encode(&self, bytes: &[u8], kind: FileKind, range: &[usize]) -> Result<Vec<u8>> {
        match (kind, &self.contents.texture) {
            (FileKind::Npy, _) => self.npy(bytes)?.encode(),
            (FileKind::Png, Some(_)) => self.picture(bytes)?.encode(kind, range),
            (FileKind::Raw, None) if !self.place.is_scattered => {
                let is_open = self.place.depth == 0 || OpenArray::of(&self.place.ty).is_some();
                let size = if is_open { usize::MAX } else { self.place.ty.size() as usize };
                Ok(bytes.iter().skip(self.place.offset).take(size).copied().collect())
            }
            (FileKind::Png, None) if self.contents.shape.is_none() => {
                let is_output = self.place.kind == Some(BindingKind::Output);
                let range = if is_output { &self.grid } else { range };
                Array { shape: None, ..self.array(bytes)? }.encode(kind, range)
            }
            _ => self.array(bytes)?.encode(kind, range),
        }
    }

    pub fn text(&self, bytes: &[u8]) -> Result<String> {
        if let Some(array) = self.plain(bytes) {
            return Ok(array.to_string());
        }
        let ty = layout::unwrapped(&self.place.ty);
        let text = self.spell(ty, &mut self.numbers(bytes)?.into_iter());
        Ok(if matches!(ty, DataType::Array { .. }) {
            text[1..text.len() - 1].to_owned()
        } else {
            text
        })
    }

    fn spell(&self, ty: &DataType, numbers: &mut impl Iterator<Item = u64>) -> String {
        let mut vector = |scalar: Scalar, count| {
            let words: Vec<_> =
                numbers.take(count as usize).map(|bits| scalar.format(bits)).collect();
            if count == 1 { words.concat() } else { format!("({})", words.join(", ")) }
        };
        match *ty {
            DataType::Number { scalar, components } => vector(layout::scalar(scalar), components),
            DataType::Matrix { scalar, columns, rows, .. } => {
                let columns: Vec<_> =
                    (0..columns).map(|_| vector(layout::scalar(scalar), rows)).collect();
                format!("({})", columns.join(", "))
            }
            DataType::Array { ref element, length, .. } => {
                let length = length.map_or(self.open(), |length| length as usize);
                let elements: Vec<_> = (0..length).map(|_| self.spell(element, numbers)).collect();
                format!("[{}]", elements.join(", "))
            }
            DataType::Struct { ref members, .. } => {
                let members = stored_members(members)
                    .map(|it| format!("{}: {}", it.name, self.spell(&it.ty, numbers)));
                format!("{{{}}}", members.collect::<Vec<_>>().join(", "))
            }
            _ => format!("{:#x}", numbers.next().unwrap_or(0)),
        }
    }
}
