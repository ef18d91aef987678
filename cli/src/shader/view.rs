//! A part of a shader's buffer as text, as an array or as a file.

use anyhow::{Context, Result, ensure};
use trefoil::interface::{BindingKind, DataType};

use super::contents::Contents;
use super::layout::{self, OpenArray};
use super::names::Place;
use crate::data::{Array, FileKind, Scalar};

/// Its methods take the bytes of the whole buffer.
pub struct View<'a> {
    pub(super) place: Place<'a>,
    pub(super) contents: &'a Contents,
    /// The launch's width and height.
    pub(super) grid: [usize; 2],
}

impl View<'_> {
    pub fn initial(&self) -> &[u8] {
        &self.contents.bytes
    }

    fn open(&self) -> usize {
        self.contents.open_length(self.place.root)
    }

    /// An image, or a buffer whose value stated its type.
    fn plain(&self, bytes: &[u8]) -> Option<Array> {
        if let Some(texture) = &self.contents.texture {
            return Some(texture.first_level(bytes));
        }
        let element = self.contents.stated.filter(|_| self.place.depth == 0)?;
        Some(Array { element, bytes: bytes.to_vec(), shape: self.contents.shape.clone() })
    }

    fn numbers(&self, bytes: &[u8]) -> Result<Vec<u64>> {
        let mut numbers = Vec::new();
        layout::each_number(
            &self.place.ty,
            self.place.offset,
            self.open(),
            &mut |offset, scalar| {
                numbers.extend(bytes.get(offset..).and_then(|rest| scalar.read_all(rest).next()));
            },
        );
        let is_whole = numbers.len() == layout::count(&self.place.ty, self.open());
        ensure!(is_whole, "the buffer of `{}` is too short for that", self.place.binding.name);
        Ok(numbers)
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
        Ok(Array { shape, ..Array::from_scalars(element, numbers.len(), numbers.into_iter())? })
    }

    fn shape(&self, count: usize) -> Vec<usize> {
        let ([width, height], mut shape) = (self.grid, layout::shape(&self.place.ty, self.open()));
        let is_by_invocation = self.place.binding.kind == BindingKind::Output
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
            (FileKind::Png, Some(texture)) => texture.picture(bytes)?.encode(kind, range),
            (FileKind::Raw, None) if !self.place.is_scattered => {
                let is_open = self.place.depth == 0 || OpenArray::of(&self.place.ty).is_some();
                let size = if is_open { usize::MAX } else { self.place.ty.size() as usize };
                Ok(bytes.iter().skip(self.place.offset).take(size).copied().collect())
            }
            (FileKind::Png, None) if self.contents.shape.is_none() => {
                let is_output = self.place.binding.kind == BindingKind::Output;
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
                let members = members
                    .iter()
                    .map(|it| format!("{}: {}", it.name, self.spell(&it.ty, numbers)));
                format!("{{{}}}", members.collect::<Vec<_>>().join(", "))
            }
            _ => format!("{:#x}", numbers.next().unwrap_or(0)),
        }
    }
}
