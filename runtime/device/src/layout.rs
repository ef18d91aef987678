//! Where the numbers of a block lie in its buffer.
//!
//! They come in the order of the source, and those of a matrix column by column.
//!
//! ```
//! use trefoil::interface::{DataType, Scalar, ScalarKind};
//! use trefoil::layout;
//!
//! let scalar = Scalar::new(ScalarKind::Float, 32).unwrap();
//! let element = Box::new(DataType::Number { scalar, components: 3 });
//! let points = DataType::Array { element, length: None, stride: 16 };
//!
//! let length = layout::OpenArray::of(&points).unwrap().length(32);
//! let mut offsets = Vec::new();
//! layout::each_number(&points, 0, length, &mut |offset, _| offsets.push(offset));
//! assert_eq!(offsets, [0, 4, 8, 16, 20, 24]);
//! ```

use crate::interface::{DataType, Member, Scalar};

/// An array whose length the buffer's size decides. A type has at most one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct OpenArray {
    /// The offset of its first element.
    pub start: usize,
    /// The bytes from one element to the next, which are at least one.
    pub stride: usize,
}

impl OpenArray {
    /// The one that the type is, or ends in.
    pub fn of(ty: &DataType) -> Option<Self> {
        match ty {
            DataType::Array { length: None, stride, .. } => {
                Some(Self { start: 0, stride: (*stride as usize).max(1) })
            }
            DataType::Struct { members, .. } => {
                let last = members.last()?;
                Self::of(&last.ty).map(|it| Self { start: it.start + last.offset as usize, ..it })
            }
            _ => None,
        }
    }

    /// Its whole elements in a buffer of `size` bytes.
    pub fn length(self, size: usize) -> usize {
        size.saturating_sub(self.start) / self.stride
    }
}

/// The members that hold a struct's numbers: all of them, but of a union only the first.
pub fn stored_members(members: &[Member]) -> impl Iterator<Item = &Member> {
    let overlaps = |a: &Member, b: &Member| a.offset == b.offset && a.ty.size() > 0;
    members.chunk_by(overlaps).map(|sharing| &sharing[0])
}

/// How many numbers the type has, with `open` elements in its open array.
pub fn count(ty: &DataType, open: usize) -> usize {
    match ty {
        DataType::Number { components, .. } => *components as usize,
        DataType::Matrix { columns, rows, .. } => (columns * rows) as usize,
        DataType::Array { element, length, .. } => {
            length.map_or(open, |length| length as usize).saturating_mul(count(element, open))
        }
        DataType::Struct { members, .. } => {
            stored_members(members).map(|it| count(&it.ty, open)).fold(0, usize::saturating_add)
        }
        DataType::Reference { .. } => 1,
        _ => 0,
    }
}

/// Calls `visit` with the offset and the type of each number of a value that starts `at` an
/// offset, and has `open` elements in its open array. A reference is one [`Scalar::ADDRESS`].
pub fn each_number(ty: &DataType, at: usize, open: usize, visit: &mut impl FnMut(usize, Scalar)) {
    match *ty {
        DataType::Number { scalar, components } => {
            (0..components).for_each(|index| visit(at + (index * scalar.size()) as usize, scalar));
        }
        DataType::Matrix { scalar, columns, rows, stride, is_row_major } => {
            let (across, down) =
                if is_row_major { (scalar.size(), stride) } else { (stride, scalar.size()) };
            for (column, row) in (0..columns).flat_map(|x| (0..rows).map(move |y| (x, y))) {
                visit(at + (column * across + row * down) as usize, scalar);
            }
        }
        DataType::Array { ref element, length, stride } => {
            for index in 0..length.map_or(open, |length| length as usize) {
                each_number(element, at + index * stride as usize, open, visit);
            }
        }
        DataType::Struct { ref members, .. } => {
            for member in stored_members(members) {
                each_number(&member.ty, at + member.offset as usize, open, visit);
            }
        }
        DataType::Reference { .. } => visit(at, Scalar::ADDRESS),
        _ => {}
    }
}
