//! Structs and arrays with too many members to be split into parts.
//!
//! Such a value is a pointer to memory that does not change while the value is in use. So an
//! instruction that gives one copies it to a variable of its own, and any number of later ones may
//! share that.

use trefoil_nir::{Access, Global, Space, Type, Value, Values};

use super::{Body, one, phis};
use crate::error::Result;
use crate::llvm::{self, Opcode};

impl<'m> Body<'_, '_, 'm> {
    /// The pointer to a new private variable.
    pub(super) fn new_object(&self, ty: llvm::Type<'m>) -> Result<Value> {
        let (b, types) = (self.b, &self.unit.types);
        Ok(b.address_from_deref(b.deref_var(b.add_variable("", types.size(ty)?, types.align(ty)?))))
    }

    /// Copies the value that `from` points to into `to`, a place that is accessed as `access` says.
    pub(super) fn store_large(
        &self,
        ty: llvm::Type<'m>,
        from: Value,
        to: Value,
        access: Access,
    ) -> Result<()> {
        let (size, align) = (self.unit.types.size(ty)?, self.unit.types.align(ty)?);
        self.b.copy_deref(to, self.b.deref(from), size, access.at_offset(align));
        Ok(())
    }

    /// The pointer to a new copy of what is in the place `from`.
    pub(super) fn load_large(
        &self,
        ty: llvm::Type<'m>,
        from: Value,
        access: Access,
    ) -> Result<Value> {
        let copy = self.new_object(ty)?;
        self.store_large(ty, self.b.address_from_deref(from), self.b.deref(copy), access)?;
        Ok(copy)
    }

    fn duplicate(&self, ty: llvm::Type<'m>, pointer: Value) -> Result<Value> {
        self.load_large(ty, self.b.deref(pointer), self.natural_access(ty)?)
    }

    pub(super) fn natural_access(&self, ty: llvm::Type<'m>) -> Result<Access> {
        Ok(Access::aligned(self.unit.types.align(ty)?))
    }

    /// Whether nothing can change the memory that `load` reads before its value is done with.
    pub(super) fn is_used_at_once(&self, load: llvm::Value<'m>) -> bool {
        let Some(user) = load.only_user().filter(|&user| load.next() == Some(user)) else {
            return false;
        };
        let only_reads = match user.opcode() {
            Some(Opcode::LLVMStore) => true,
            Some(Opcode::LLVMExtractValue) => !self.unit.types.is_large(user.ty()),
            _ => false,
        };
        only_reads && !load.is_volatile() && self.unit.types.is_aligned(load)
    }

    pub(super) fn clear(&self, ty: llvm::Type<'m>, place: Value, access: Access) -> Result<()> {
        self.b.fill_deref(place, self.b.constant(Type::B8, 0), self.unit.types.size(ty)?, access);
        Ok(())
    }

    pub(super) fn large_constant(&mut self, constant: llvm::Value<'m>) -> Result<Value> {
        let (b, ty) = (self.b, constant.ty());
        if constant.is_zero_or_undefined() {
            let zeros = self.new_object(ty)?;
            self.clear(ty, b.deref(zeros), self.natural_access(ty)?)?;
            return Ok(zeros);
        }
        let (size, align) = (self.unit.types.size(ty)?, self.unit.types.align(ty)?);
        let global = Global::new("constant", Space::Constant, size.into(), align);
        let id = self.unit.module.globals.push(global);
        self.unit.initialize(id, 0, constant)?;
        Ok(b.address_from_deref(b.deref_global(id)))
    }

    pub(super) fn extract_from_large(&mut self, inst: llvm::Value<'m>) -> Result<Values> {
        let whole = self.single(inst.operand(0))?;
        let (place, access) = self.member_place(inst, whole)?;
        self.load_value(inst.ty(), place, access)
    }

    pub(super) fn insert_into_large(&mut self, inst: llvm::Value<'m>) -> Result<Values> {
        let old = inst.operand(0);
        let mut whole = self.single(old)?;
        // A chain of insertions would otherwise take a variable for each link.
        let has_own_variable = matches!(
            old.opcode(),
            Some(Opcode::LLVMLoad | Opcode::LLVMInsertValue | Opcode::LLVMCall)
        );
        let is_spent = has_own_variable && old.only_user().is_some() && old.block() == inst.block();
        if !is_spent && !old.is_zero_or_undefined() {
            whole = self.duplicate(old.ty(), whole)?;
        }
        let (place, access) = self.member_place(inst, whole)?;
        self.store_value(inst.operand(1), place, access)?;
        Ok(one(whole))
    }

    /// Where the member that an `extractvalue` or `insertvalue` names is in the value at `whole`.
    fn member_place(&self, inst: llvm::Value<'m>, whole: Value) -> Result<(Value, Access)> {
        let ty = inst.operand(0).ty();
        let offset = self.unit.types.member_offset(ty, inst.indices())?;
        let place = self.b.deref_struct(self.b.deref(whole), offset);
        Ok((place, self.natural_access(ty)?.at_offset(offset)))
    }

    /// Copies what the phis of `block` point to, since a loop's next round overwrites that.
    pub(super) fn detach_large_phis(&mut self, block: llvm::Value<'m>) -> Result<()> {
        let large: Vec<_> = phis(block).filter(|phi| self.unit.types.is_large(phi.ty())).collect();
        // One phi may point to the variable of another, so then all are read before any is written.
        for _ in 0..large.len().min(2) {
            for &phi in &large {
                let copy = self.duplicate(phi.ty(), self.values[&phi][0])?;
                self.values.insert(phi, one(copy));
            }
        }
        Ok(())
    }
}
