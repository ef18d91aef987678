//! A symbol's type, from the instructions that describe the source's.

use trefoil_nir::{NumberKind, SourceMember, SourceType, Symbol};

use super::{Debug, SymbolTable};
use crate::binary::Id;
use crate::module::Unit;

const BASIC: u32 = 2;
const POINTER: u32 = 3;
const QUALIFIER: u32 = 4;
const ARRAY: u32 = 5;
const VECTOR: u32 = 6;
const TYPEDEF: u32 = 7;
const ENUMERATION: u32 = 9;
const COMPOSITE: u32 = 10;
const MEMBER: u32 = 11;
const TEMPLATE: u32 = 14;
const SUBRANGE: u32 = 110;

/// The encodings of basic types.
const BOOLEAN: u32 = 2;
const FLOAT: u32 = 3;
const SIGNED: u32 = 4;
const SIGNED_CHAR: u32 = 5;

/// A size or an offset, which is always the id of a number of bits.
fn bytes(unit: &Unit, inst: Debug, position: usize) -> Option<u32> {
    (unit.known_bits(*inst.operands.get(position)?)? / 8).try_into().ok()
}

impl SymbolTable<'_> {
    pub(super) fn debug_type(&mut self, unit: &Unit, id: Id, depth: u32) -> SourceType {
        self.try_debug_type(unit, id, depth)
            .unwrap_or_else(|| SourceType::Opaque("void".to_owned()))
    }

    fn try_debug_type(&mut self, unit: &Unit, id: Id, depth: u32) -> Option<SourceType> {
        let (inst, depth) = (*self.debug.get(&id)?, depth.checked_sub(1)?);
        let mut inner =
            |position: usize| Some(self.debug_type(unit, *inst.operands.get(position)?, depth));
        Some(match inst.number {
            BASIC => {
                let size = bytes(unit, inst, 1)?;
                match unit.debug_number(inst, 2)? {
                    BOOLEAN => SourceType::Bool(size),
                    FLOAT => SourceType::Number(NumberKind::Float, size),
                    SIGNED | SIGNED_CHAR => SourceType::Number(NumberKind::Int, size),
                    _ => SourceType::Number(NumberKind::Uint, size),
                }
            }
            POINTER => SourceType::Pointer(Box::new(inner(0)?)),
            QUALIFIER | TEMPLATE => inner(0)?,
            TYPEDEF | ENUMERATION => inner(1)?,
            VECTOR => {
                let element = Box::new(inner(0)?);
                let (count, stride) = (unit.debug_number(inst, 1)?, element.size(&self.symbols));
                SourceType::Vector { element, count, stride }
            }
            ARRAY => {
                let element = inner(0)?;
                self.dimensions(unit, inst).into_iter().rfold(element, |element, count| {
                    SourceType::Array {
                        stride: element.size(&self.symbols),
                        element: Box::new(element),
                        count,
                    }
                })
            }
            COMPOSITE => SourceType::Struct(self.number((id, 0), |table| {
                let size = bytes(unit, inst, 7).unwrap_or(0);
                let members = inst
                    .operands
                    .iter()
                    .skip(9)
                    .filter_map(|&member| table.member(unit, member, depth));
                Symbol::Struct(unit.debug_name(inst).to_owned(), size, members.collect())
            })),
            _ => return None,
        })
    }

    /// The Khronos translator puts the lower bounds after the counts, as zeros or as nothing known.
    fn dimensions(&self, unit: &Unit, array: Debug) -> Vec<u32> {
        let count = |&id: &Id| {
            let subrange = self.debug.get(&id).filter(|inst| inst.number == SUBRANGE);
            let id = subrange.and_then(|subrange| subrange.operands.get(2).copied()).unwrap_or(id);
            unit.known_bits(id).and_then(|count| count.try_into().ok()).unwrap_or(0)
        };
        let mut counts: Vec<u32> = array.operands[1..].iter().map(count).collect();
        while counts.len() > 1 && counts.last() == Some(&0) {
            counts.pop();
        }
        counts
    }

    fn member(&mut self, unit: &Unit, id: Id, depth: u32) -> Option<SourceMember> {
        let inst = *self.debug.get(&id).filter(|inst| inst.number == MEMBER)?;
        // Only the older set names the parent before the offset.
        let offset = bytes(unit, inst, if inst.has_literals { 6 } else { 5 })?;
        Some((
            unit.debug_name(inst).to_owned(),
            offset,
            self.debug_type(unit, *inst.operands.get(1)?, depth),
        ))
    }
}
