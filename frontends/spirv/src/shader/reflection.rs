//! Describing a type to the shader's caller.

use trefoil_nir::{NumberKind, NumberType};

use crate::binary::Id;
use crate::error::{Result, invalid, unsupported};
use crate::interface::{DataType, Member, Scalar, ScalarKind};
use crate::module::Unit;
use crate::types::Kind;

/// Structs that each hold two of the next are short to declare, and endless to describe.
const MOST_DESCRIBED: usize = 1 << 16;
/// The blocks behind longer chains of references are only named.
const MOST_REFERENCES: usize = 3;

impl Unit<'_> {
    pub(super) fn reflect(&self, ty: Id) -> Result<DataType> {
        Reflector { unit: self, behind: Vec::new(), described: 0 }.describe(ty)
    }
}

struct Reflector<'u, 'a> {
    unit: &'u Unit<'a>,
    /// The blocks that references have led into.
    behind: Vec<Id>,
    described: usize,
}

impl Reflector<'_, '_> {
    fn describe(&mut self, id: Id) -> Result<DataType> {
        self.described += 1;
        if self.described > MOST_DESCRIBED {
            return Err(unsupported!("a binding with more than {MOST_DESCRIBED} members"));
        }
        let Unit { types, annotations, .. } = self.unit;
        let info = types.get(id)?;
        Ok(match info.kind {
            Kind::Number(number) => DataType::Number {
                scalar: scalar(number),
                components: number.ty.components() as u32,
            },
            Kind::Array { element, length } => match types.get(element)? {
                column
                    if info.is_matrix
                        && let Kind::Number(number) = column.kind =>
                {
                    let is_row_major = column.stride != 0;
                    DataType::Matrix {
                        scalar: scalar(number),
                        columns: length,
                        rows: number.ty.components() as u32,
                        stride: if is_row_major { column.stride } else { info.stride },
                        is_row_major,
                    }
                }
                _ => DataType::Array {
                    element: self.describe(element)?.into(),
                    length: Some(length).filter(|&length| length != 0),
                    stride: info.stride,
                },
            },
            Kind::Struct(ref declared) => {
                let mut members = Vec::new();
                for (index, member) in (0..).zip(declared) {
                    let name = match annotations.member_name(id, index) {
                        "" => format!("_{index}"),
                        name => name.to_owned(),
                    };
                    let ty = self.describe(member.ty)?;
                    members.push(Member { name, offset: member.offset, ty, is_used: true });
                }
                DataType::Struct { name: annotations.name(id).to_owned(), members }
            }
            Kind::Pointer { pointee, .. } => self.reference(pointee)?,
            Kind::Image(_) | Kind::SampledImage(_) => {
                DataType::Image(self.unit.dialect()?.images[&id].clone())
            }
            Kind::Sampler => DataType::Sampler,
            _ => return Err(invalid!("the type %{id} has no values")),
        })
    }

    fn reference(&mut self, block: Id) -> Result<DataType> {
        let name = self.unit.annotations.name(block).to_owned();
        if self.behind.contains(&block) || self.behind.len() == MOST_REFERENCES {
            return Ok(DataType::Reference { name, pointee: None });
        }
        self.behind.push(block);
        let pointee = self.describe(block)?.into();
        self.behind.pop();
        Ok(DataType::Reference { name, pointee: Some(pointee) })
    }
}

fn scalar(NumberType { kind, ty }: NumberType) -> Scalar {
    let kind = match kind {
        _ if ty.bits() == 1 => ScalarKind::Bool,
        NumberKind::Int => ScalarKind::Int,
        NumberKind::Uint => ScalarKind::Uint,
        NumberKind::Float => ScalarKind::Float,
    };
    Scalar { kind, bits: ty.bits().max(8) }
}
