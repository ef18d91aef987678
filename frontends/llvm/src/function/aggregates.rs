//! Vectors, and structs and arrays as values.

use std::ops::Range;

use trefoil_nir::Values;

use super::{Body, one, unsupported};
use crate::error::Result;
use crate::llvm::{self, Kind};
use crate::types::vector_type;

impl<'m> Body<'_, '_, 'm> {
    /// The elements of a vector, and the parts of anything else.
    pub(super) fn lanes(&mut self, value: llvm::Value<'m>) -> Result<Values> {
        let parts = self.parts(value)?;
        Ok(if vector_type(value.ty()).is_some() { self.b.components(parts[0]) } else { parts })
    }

    /// The inverse of [`Self::lanes`].
    pub(super) fn assemble(&self, ty: llvm::Type<'m>, lanes: Values) -> Values {
        if vector_type(ty).is_some() { one(self.b.vec(&lanes)) } else { lanes }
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
        let lanes = self.lanes(vector)?;
        let index = b.u2u(32, self.single(index)?);
        let others = (1u32..).zip(&lanes[1..]);
        Ok(one(others.fold(lanes[0], |rest, (at, &lane)| b.select(b.ieq(index, at), lane, rest))))
    }

    pub(super) fn insert_element(&mut self, inst: llvm::Value<'m>) -> Result<Values> {
        let b = self.b;
        let mut lanes = self.lanes(inst.operand(0))?;
        let (new, index) = (self.single(inst.operand(1))?, self.single(inst.operand(2))?);
        for (at, lane) in (0u64..).zip(&mut lanes) {
            *lane = match b.as_const(index) {
                Some(index) if index == at => new,
                Some(_) => *lane,
                None => b.select(b.ieq(b.u2u(32, index), at), new, *lane),
            };
        }
        Ok(self.assemble(inst.ty(), lanes))
    }

    pub(super) fn shuffle(&mut self, inst: llvm::Value<'m>) -> Result<Values> {
        let mut sources = self.lanes(inst.operand(0))?;
        sources.extend(self.lanes(inst.operand(1))?);
        let zero = self.b.constant(self.b.ty(sources[0]), 0);
        let lanes = inst.shuffle_mask().map(|pick| pick.map_or(zero, |index| sources[index]));
        Ok(self.assemble(inst.ty(), lanes.collect()))
    }

    pub(super) fn extract_value(&mut self, inst: llvm::Value<'m>) -> Result<Values> {
        let parts = self.parts(inst.operand(0))?;
        Ok(parts[self.member_parts(inst)?].into())
    }

    pub(super) fn insert_value(&mut self, inst: llvm::Value<'m>) -> Result<Values> {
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
