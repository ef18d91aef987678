//! The numbers in a shader's type: in the order of the source, and a matrix column by column.

use trefoil::interface::{self, DataType, ScalarKind};
use trefoil::nir::NumberKind;

use crate::data::{Element, Scalar};

const ADDRESS: Scalar = Scalar::ULONG;

pub fn scalar(scalar: interface::Scalar) -> Scalar {
    let kind = match scalar.kind {
        ScalarKind::Float => NumberKind::Float,
        ScalarKind::Int => NumberKind::Int,
        _ => NumberKind::Uint,
    };
    Scalar::new(kind, scalar.bits).unwrap_or(Scalar::UCHAR)
}

/// An array whose length the buffer's size decides. A type has at most one.
#[derive(Clone, Copy)]
pub struct OpenArray {
    pub start: usize,
    pub stride: usize,
}

impl OpenArray {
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

/// How many numbers there are, with `open` elements in an open array.
pub fn count(ty: &DataType, open: usize) -> usize {
    match ty {
        DataType::Number { components, .. } => *components as usize,
        DataType::Matrix { columns, rows, .. } => (columns * rows) as usize,
        DataType::Array { element, length, .. } => {
            length.map_or(open, |length| length as usize).saturating_mul(count(element, open))
        }
        DataType::Struct { members, .. } => {
            members.iter().map(|member| count(&member.ty, open)).fold(0, usize::saturating_add)
        }
        DataType::Reference { .. } => 1,
        _ => 0,
    }
}

/// Calls `visit` with the offset and the type of each number.
pub fn each_number(ty: &DataType, at: usize, open: usize, visit: &mut impl FnMut(usize, Scalar)) {
    match *ty {
        DataType::Number { scalar: of, components } => {
            let of = scalar(of);
            (0..components as usize).for_each(|index| visit(at + index * of.size(), of));
        }
        DataType::Matrix { scalar: of, columns, rows, stride, is_row_major } => {
            let (across, down) =
                if is_row_major { (of.size(), stride) } else { (stride, of.size()) };
            for (column, row) in (0..columns).flat_map(|x| (0..rows).map(move |y| (x, y))) {
                visit(at + (column * across + row * down) as usize, scalar(of));
            }
        }
        DataType::Array { ref element, length, stride } => {
            for index in 0..length.map_or(open, |length| length as usize) {
                each_number(element, at + index * stride as usize, open, visit);
            }
        }
        DataType::Struct { ref members, .. } => {
            members.iter().for_each(|it| each_number(&it.ty, at + it.offset as usize, open, visit));
        }
        DataType::Reference { .. } => visit(at, ADDRESS),
        _ => {}
    }
}

/// A struct of one member stands for that member.
pub fn unwrapped(ty: &DataType) -> &DataType {
    match ty {
        DataType::Struct { members, .. } if members.len() == 1 => unwrapped(&members[0].ty),
        _ => ty,
    }
}

/// The vector or scalar that it is made of, if all its numbers have one type.
pub fn element(ty: &DataType) -> Option<Element> {
    match *unwrapped(ty) {
        DataType::Number { scalar: of, components }
        | DataType::Matrix { scalar: of, rows: components, .. } => {
            Some(Element { scalar: scalar(of), components: components as usize })
        }
        DataType::Array { element: ref inner, .. } => element(inner),
        DataType::Struct { ref members, .. } => {
            let mut scalars = members.iter().map(|member| Some(element(&member.ty)?.scalar));
            let scalar = scalars.next()??;
            scalars.all(|other| other == Some(scalar)).then_some(Element { scalar, components: 1 })
        }
        DataType::Reference { .. } => Some(Element { scalar: ADDRESS, components: 1 }),
        _ => None,
    }
}

/// Its sides as a NumPy array. A struct is one row of numbers.
pub fn shape(ty: &DataType, open: usize) -> Vec<usize> {
    match *unwrapped(ty) {
        DataType::Number { components: 1, .. } | DataType::Reference { .. } => Vec::new(),
        DataType::Matrix { columns, rows, .. } => vec![columns as usize, rows as usize],
        DataType::Array { ref element, length, .. } => {
            [vec![length.map_or(open, |length| length as usize)], shape(element, open)].concat()
        }
        _ => vec![count(ty, open)],
    }
}
