//! The numbers in a type, as the command holds and names them.

use anyhow::{Context, Result};
use trefoil::interface::{self, DataType, ScalarKind};
pub use trefoil::layout::count;
use trefoil::layout::stored_members;
use trefoil::nir::NumberKind;

use super::{Element, Scalar};

const ADDRESS: Scalar = Scalar::ULONG;

pub fn scalar(scalar: interface::Scalar) -> Scalar {
    let kind = match scalar.kind {
        ScalarKind::Float => NumberKind::Float,
        ScalarKind::Int => NumberKind::Int,
        _ => NumberKind::Uint,
    };
    Scalar::new(kind, scalar.bits).unwrap_or(Scalar::UCHAR)
}

/// The type of a scalar or a vector.
pub fn number(element: Element) -> Result<DataType> {
    let kind = match element.scalar.kind {
        NumberKind::Float => ScalarKind::Float,
        NumberKind::Int => ScalarKind::Int,
        NumberKind::Uint => ScalarKind::Uint,
    };
    let scalar = interface::Scalar::new(kind, element.scalar.bits).context("no such number")?;
    Ok(DataType::Number { scalar, components: element.components as u32 })
}

/// Calls `visit` with the offset and the type of each number.
pub fn each_number(ty: &DataType, at: usize, open: usize, visit: &mut impl FnMut(usize, Scalar)) {
    trefoil::layout::each_number(ty, at, open, &mut |offset, of| visit(offset, scalar(of)));
}

/// The path to the number at `index`, such as `[2].pos.s1`.
pub fn path_to(ty: &DataType, open: usize, mut index: usize) -> String {
    match ty {
        DataType::Number { components: 2.., .. } => format!(".s{index:x}"),
        DataType::Matrix { rows, .. } => {
            format!("[{}].s{}", index / *rows as usize, index % *rows as usize)
        }
        DataType::Array { element, .. } => {
            let each = count(element, open).max(1);
            format!("[{}]{}", index / each, path_to(element, open, index % each))
        }
        DataType::Struct { members, .. } => {
            for member in stored_members(members) {
                match index.checked_sub(count(&member.ty, open)) {
                    Some(rest) => index = rest,
                    None => return format!(".{}{}", member.name, path_to(&member.ty, open, index)),
                }
            }
            String::new()
        }
        _ => String::new(),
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
            let mut scalars =
                stored_members(members).map(|member| Some(element(&member.ty)?.scalar));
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
