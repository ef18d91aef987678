//! Vectors, and structs and arrays as values.

use std::ops::Range;

use trefoil_nir::Values;

use super::{Body, one, unsupported, wide};
use crate::error::Result;
use crate::llvm::{self, Kind};
use crate::types::vector_type;

impl<'m> Body<'_, '_, 'm> {
    /// The parts of a value, but with a vector of the IR taken apart.
    pub(super) fn lanes(&mut self, value: llvm::Value<'m>) -> Result<Values> {
        let parts = self.parts(value)?;
        Ok(if vector_type(value.ty()).is_some() { self.b.components(parts[0]) } else { parts })
    }

    /// The inverse of [`Self::lanes`].
    pub(super) fn assemble(&self, ty: llvm::Type<'m>, lanes: Values) -> Values {
        if vector_type(ty).is_some() { one(self.b.vec(&lanes)) } else { lanes }
    }

    /// The parts of each element of a vector. A scalar is its own one element.
    pub(super) fn elements(&mut self, value: llvm::Value<'m>) -> Result<Vec<Values>> {
        let parts = if wide::is_wide(value.ty()) { 2 } else { 1 };
        Ok(self.lanes(value)?.chunks(parts).map(Values::from).collect())
    }

    /// The inverse of [`Self::elements`].
    pub(super) fn assemble_elements(&self, ty: llvm::Type<'m>, elements: &[Values]) -> Values {
        self.assemble(ty, elements.iter().flatten().copied().collect())
    }

    pub(super) fn constant_aggregate(&mut self, constant: llvm::Value<'m>) -> Result<Values> {
        let count = self.unit.types.members(constant.ty())?.count() as u32;
        let members: Option<Vec<_>> = (0..count).map(|index| constant.element(index)).collect();
        let members = members.filter(|_| count > 0).ok_or_else(|| unsupported(constant))?;
        let lanes = self.flatten(members.into_iter())?;
        Ok(self.assemble(constant.ty(), lanes))
    }

    pub(super) fn extract_element(&mut self, inst: llvm::Value<'m>) -> Result<Values> {
        let (b, vector, index) = (self.b, inst.operand(0), inst.operand(1));
        if let (Some(ty), Some(index)) = (vector_type(vector.ty()), index.constant_bits()) {
            return Ok(one(b.extract(self.single(vector)?, index as usize % ty.components())));
        }
        let mut elements = self.elements(vector)?;
        let index = b.u2u(32, self.low_part(index)?);
        let mut chosen = elements.remove(0);
        for (at, element) in (1u32..).zip(&elements) {
            chosen = self.choose(b.ieq(index, at), element, &chosen);
        }
        Ok(chosen)
    }

    pub(super) fn insert_element(&mut self, inst: llvm::Value<'m>) -> Result<Values> {
        let b = self.b;
        let mut elements = self.elements(inst.operand(0))?;
        let (new, index) = (self.parts(inst.operand(1))?, self.low_part(inst.operand(2))?);
        for (at, element) in (0u64..).zip(&mut elements) {
            match b.as_const(index) {
                Some(index) if index == at => element.clone_from(&new),
                Some(_) => {}
                None => *element = self.choose(b.ieq(b.u2u(32, index), at), &new, element),
            }
        }
        Ok(self.assemble_elements(inst.ty(), &elements))
    }

    pub(super) fn shuffle(&mut self, inst: llvm::Value<'m>) -> Result<Values> {
        let mut sources = self.elements(inst.operand(0))?;
        sources.extend(self.elements(inst.operand(1))?);
        let zero: Values =
            sources[0].iter().map(|&part| self.b.constant(self.b.ty(part), 0)).collect();
        let picked = inst.shuffle_mask().map(|pick| pick.map_or(&zero, |index| &sources[index]));
        Ok(self.assemble_elements(inst.ty(), &Vec::from_iter(picked.cloned())))
    }

    pub(super) fn extract_value(&mut self, inst: llvm::Value<'m>) -> Result<Values> {
        if self.unit.types.is_large(inst.operand(0).ty()) {
            return self.extract_from_large(inst);
        }
        let parts = self.parts(inst.operand(0))?;
        Ok(parts[self.member_parts(inst)?].into())
    }

    pub(super) fn insert_value(&mut self, inst: llvm::Value<'m>) -> Result<Values> {
        if self.unit.types.is_large(inst.ty()) {
            return self.insert_into_large(inst);
        }
        let (mut parts, member) = (self.parts(inst.operand(0))?, self.parts(inst.operand(1))?);
        parts[self.member_parts(inst)?].copy_from_slice(&member);
        Ok(parts)
    }

    /// Which parts of its first operand an `extractvalue` or `insertvalue` addresses.
    fn member_parts(&self, inst: llvm::Value<'m>) -> Result<Range<usize>> {
        let count = |ty| self.unit.types.parts(ty).map(|parts| parts.len());
        let (mut ty, mut start) = (inst.operand(0).ty(), 0);
        for &index in inst.indices() {
            if let Kind::Array(element, _) = ty.kind() {
                start += index as usize * count(element)?;
                ty = element;
            } else {
                start += (0..index).map(|before| count(ty.field(before))).sum::<Result<usize>>()?;
                ty = ty.field(index);
            }
        }
        Ok(start..start + count(ty)?)
    }
}
