//! Vectors, and structs and arrays as values.

use std::ops::Range;

use trefoil_nir::{Value, Values};

use super::Body;
use crate::binary::{Id, Instruction};
use crate::error::{Result, invalid};
use crate::types::Kind;

/// What a list of literal indices picks from a value.
enum Selection {
    Parts(Range<usize>),
    Component { part: usize, index: usize },
}

impl Body<'_, '_, '_> {
    pub(super) fn construct(&self, inst: &Instruction) -> Result<Values> {
        let mut parts = Values::new();
        for &constituent in inst.operands {
            parts.extend(self.parts(constituent)?);
        }
        if !matches!(self.unit.types.get(inst.result_type)?.kind, Kind::Number(_)) {
            return Ok(parts);
        }
        let components: Values = parts.iter().flat_map(|&part| self.b.components(part)).collect();
        Ok(Values::from_slice(&[self.vector(inst, &components)?]))
    }

    /// The result of `inst`, from its components.
    fn vector(&self, inst: &Instruction, components: &[Value]) -> Result<Value> {
        let ty = self.unit.types.number(inst.result_type)?;
        if self.b.func().types_of(components) != vec![ty.element(); ty.components()] {
            return Err(invalid!("the components do not make a vector of type {ty}"));
        }
        Ok(self.b.vec(components))
    }

    pub(super) fn shuffle(&self, inst: &Instruction) -> Result<Value> {
        const UNDEFINED: u32 = u32::MAX;
        let (b, sources) = (self.b, self.operands::<2>(inst)?);
        let candidates: Values = sources.iter().flat_map(|&source| b.components(source)).collect();
        let pick = |&index: &u32| match candidates.get(index as usize) {
            Some(&component) => Ok(component),
            None if index == UNDEFINED => Ok(b.constant(b.ty(candidates[0]), 0)),
            None => Err(invalid!("there is no component {index}")),
        };
        self.vector(inst, &inst.words_from(2).iter().map(pick).collect::<Result<Values>>()?)
    }

    pub(super) fn extract(&self, inst: &Instruction) -> Result<Values> {
        let [composite] = inst.words()?;
        let parts = self.parts(composite)?;
        Ok(match self.selection(composite, &parts, inst.words_from(1))? {
            Selection::Parts(range) => parts[range].into(),
            Selection::Component { part, index } => {
                Values::from_slice(&[self.b.extract(parts[part], index)])
            }
        })
    }

    pub(super) fn insert(&self, inst: &Instruction) -> Result<Values> {
        let [object, composite] = inst.words()?;
        let (new, mut parts) = (self.parts(object)?, self.parts(composite)?);
        match (self.selection(composite, &parts, inst.words_from(2))?, &new[..]) {
            (Selection::Parts(range), _) if range.len() == new.len() => {
                parts[range].copy_from_slice(&new);
            }
            (Selection::Component { part, index }, &[scalar])
                if self.b.ty(scalar) == self.b.ty(parts[part]).element() =>
            {
                parts[part] = self.b.insert(parts[part], index, scalar);
            }
            _ => return Err(invalid!("%{object} does not have the member's type")),
        }
        Ok(parts)
    }

    fn selection(&self, composite: Id, parts: &[Value], indices: &[u32]) -> Result<Selection> {
        let types = &self.unit.types;
        let (mut ty, mut part) = (self.type_of(composite)?, 0);
        for (position, &index) in indices.iter().enumerate() {
            let is_last = position + 1 == indices.len();
            if is_last
                && types.number(ty).is_ok()
                && (index as usize) < self.b.ty(parts[part]).components()
            {
                return Ok(Selection::Component { part, index: index as usize });
            }
            let member = types.member(ty, index.into())?;
            (ty, part) = (member.ty, part + member.first_part as usize);
        }
        Ok(Selection::Parts(part..part + types.get(ty)?.part_count as usize))
    }
}
