//! A symbol's type, from the module's own type.

use spirv::Op;
use trefoil_nir::{NumberKind, SourceType, Symbol};

use super::SymbolTable;
use crate::binary::Id;
use crate::module::Unit;
use crate::types::{Kind, stored_type};

impl SymbolTable<'_> {
    pub(super) fn plain_type(&mut self, unit: &Unit, id: Id, depth: u32) -> SourceType {
        let opaque = |name: &str| SourceType::Opaque(name.to_owned());
        let (Ok(info), Some(depth)) = (unit.types.get(id), depth.checked_sub(1)) else {
            return opaque("void");
        };
        match &info.kind {
            Kind::Number(number) => {
                let bytes = stored_type(number.ty).element().bytes();
                let scalar = match number.kind {
                    _ if number.ty.bits() == 1 => SourceType::Bool(bytes),
                    NumberKind::Int if unit.shader.is_some() && self.is_unsigned(id) => {
                        SourceType::Number(NumberKind::Uint, bytes)
                    }
                    kind => SourceType::Number(kind, bytes),
                };
                match number.ty.components() as u32 {
                    1 => scalar,
                    count => SourceType::Vector {
                        element: Box::new(scalar),
                        count,
                        stride: info.stride.max(bytes),
                    },
                }
            }
            &Kind::Pointer { pointee, .. } => {
                SourceType::Pointer(Box::new(self.plain_type(unit, pointee, depth)))
            }
            &Kind::Array { element, length } => {
                let element = Box::new(self.plain_type(unit, element, depth));
                SourceType::Array { element, count: length, stride: info.stride }
            }
            Kind::Struct(members) => SourceType::Struct(self.number((id, 0), |table| {
                let described = (0..).zip(members).map(|(index, member)| {
                    let name = match unit.annotations.member_name(id, index) {
                        "" => format!("m{index}"),
                        name => name.to_owned(),
                    };
                    (name, member.offset, table.plain_type(unit, member.ty, depth))
                });
                Symbol::Struct(unit.annotations.name(id).to_owned(), info.size, described.collect())
            })),
            Kind::Image(_) | Kind::SampledImage(_) => opaque("image"),
            Kind::Sampler => opaque("sampler"),
            Kind::Void | Kind::Unusable(_) => opaque("void"),
        }
    }

    fn is_unsigned(&self, id: Id) -> bool {
        let scalar = match self.types.get(&id) {
            Some((Op::TypeVector, [element, ..])) => self.types.get(element),
            other => other,
        };
        matches!(scalar, Some((Op::TypeInt, [_, 0])))
    }
}
