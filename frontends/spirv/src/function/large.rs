//! Arrays and structs that are too large to split into parts.
//!
//! Such a value's one part is the address of its *home*: private memory, laid out as its type, that
//! only the instruction which defines the value writes. So `%b = OpCompositeInsert %x %a 7` copies
//! the home of `%a` to a new one and stores `%x` there, while a large member that is extracted from
//! `%a` just points into it. A home is written again when a loop comes round, but by then SSA form
//! lets only a phi still need the old value, so a phi copies what it is given.

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Op, StorageClass};
use trefoil_nir::{Access, Type, Value, Values};

use super::{Body, load_parts, store_parts};
use crate::binary::{Id, Instruction};
use crate::error::{Result, invalid, unsupported};
use crate::module::Unit;
use crate::types::Kind;

/// Bounds the code for one copy between two layouts, which has a loop only for each array.
const MOST_PARTS_MOVED: usize = 1 << 16;

/// Something in memory.
#[derive(Clone, Copy)]
pub(crate) struct Stored {
    pub place: Value,
    /// The type that says how it lies there.
    pub layout: Id,
    pub access: Access,
}

/// Where a function leaves its large result.
#[derive(Clone, Copy)]
pub(super) struct ResultHome {
    pub address: Value,
    pub ty: Id,
}

/// A shader's large values whose only use is to be copied before any memory changes. They need no
/// home, so `a = b` takes no private memory.
pub(super) fn passing_values(unit: &Unit, code: &[Instruction]) -> FxHashSet<Id> {
    let is_large = |inst: &&Instruction| unit.types.is_large(inst.result_type);
    let mut uses: FxHashMap<Id, usize> =
        code.iter().filter(is_large).map(|inst| (inst.result, 0)).collect();
    if unit.shader.is_none() || uses.is_empty() {
        return FxHashSet::default();
    }
    let is_code = |inst: &&Instruction| !inst.op.is_debug() && !unit.is_debug_information(inst);
    let code: Vec<_> = code.iter().filter(is_code).collect();
    // A literal that looks like an id only costs a copy.
    for &word in code.iter().flat_map(|inst| inst.operands) {
        uses.entry(word).and_modify(|count| *count += 1);
    }
    let mut passing = FxHashSet::default();
    // The large values that have been defined since memory may last have changed.
    let mut fresh = FxHashSet::default();
    for inst in code {
        if let (Op::Store, &[_, value, ..]) | (Op::CopyLogical, &[value]) = (inst.op, inst.operands)
            && fresh.contains(&value)
        {
            passing.insert(value);
        }
        if !matches!(inst.op, Op::Load | Op::CopyLogical | Op::AccessChain | Op::IAdd | Op::IMul) {
            fresh.clear();
        } else if uses.get(&inst.result) == Some(&1) {
            fresh.insert(inst.result);
        }
    }
    passing
}

impl Body<'_, '_, '_> {
    pub(super) fn is_large(&self, value: Id) -> bool {
        self.type_of(value).is_ok_and(|ty| self.unit.types.is_large(ty))
    }

    /// Gives `None` unless `inst` makes or takes apart a large value.
    pub(super) fn large_result(&self, inst: &Instruction) -> Result<Option<Values>> {
        let gives_large = self.unit.types.is_large(inst.result_type);
        Ok(Some(match (inst.op, inst.operands) {
            (Op::Undef, _) if gives_large => self.address_of(self.zeroed_home(inst.result_type)?),
            (Op::Load, &[pointer, ref operands @ ..]) if gives_large => {
                let layout = self.layout(pointer, inst.result_type)?;
                let (access, _) =
                    self.access(pointer, operands, self.natural_access(layout)?.align())?;
                // Two buffer references may overlap in part.
                let (class, _) = self.unit.types.pointer(self.type_of(pointer)?)?;
                let may_stay = class != StorageClass::PhysicalStorageBuffer;
                self.copy_of(
                    inst,
                    Stored { place: self.place(pointer)?, layout, access },
                    may_stay,
                )?
            }
            (Op::CopyLogical, &[value]) if gives_large => {
                self.copy_of(inst, self.home(value)?, true)?
            }
            (Op::CompositeConstruct, members) if gives_large => {
                let home = self.new_home(inst.result_type)?;
                for (index, &value) in (0..).zip(members) {
                    let Stored { place, layout, access } = self.member_of(home, index)?;
                    self.store_value(place, layout, value, access)?;
                }
                self.address_of(home)
            }
            (Op::CompositeExtract, &[whole, ref indices @ ..]) if self.is_large(whole) => {
                self.extract_from(self.home(whole)?, indices, inst.result_type)?
            }
            (Op::CompositeInsert, &[value, whole, ref indices @ ..]) if self.is_large(whole) => {
                let home = self.new_home(inst.result_type)?;
                self.transfer(home, self.home(whole)?)?;
                self.insert_into(home, indices, value)?;
                self.address_of(home)
            }
            _ => return Ok(None),
        }))
    }

    /// Gives each large phi at the start of `code` a home.
    pub(super) fn settle_phis(&mut self, code: &[Instruction]) -> Result<()> {
        let types = &self.unit.types;
        let is_large_phi =
            |inst: &&Instruction| inst.op == Op::Phi && types.is_large(inst.result_type);
        let phis: Vec<_> = code.iter().filter(is_large_phi).collect();
        // One phi may be given the old value of another, so all are read before any is written.
        let rounds = if phis.len() > 1 { 2 } else { 1 };
        for _ in 0..rounds {
            for phi in &phis {
                let parts = self.copy_of(phi, self.home(phi.result)?, false)?;
                self.define(phi, parts);
            }
        }
        Ok(())
    }

    /// The part of a large constant.
    pub(super) fn large_constant(&self, id: Id) -> Result<Values> {
        let ty = self.type_of(id)?;
        let home = self.new_home(ty)?;
        self.store_value(home.place, ty, id, home.access)?;
        Ok(self.address_of(home))
    }

    pub(super) fn natural_access(&self, ty: Id) -> Result<Access> {
        Ok(Access::aligned(self.unit.types.get(ty)?.sure_align))
    }

    pub(super) fn new_home(&self, ty: Id) -> Result<Stored> {
        let (b, info) = (self.b, self.unit.types.get(ty)?);
        let place = b.deref_var(b.add_variable("temporary", info.size, info.align));
        Ok(Stored { place, layout: ty, access: self.natural_access(ty)? })
    }

    fn zeroed_home(&self, ty: Id) -> Result<Stored> {
        let (b, home) = (self.b, self.new_home(ty)?);
        let size = self.unit.types.get(ty)?.size;
        b.fill_deref(home.place, b.constant(Type::B8, 0), size, home.access);
        Ok(home)
    }

    pub(super) fn address_of(&self, home: Stored) -> Values {
        Values::from_slice(&[self.b.address_from_deref(home.place)])
    }

    /// Where a large operand can be read.
    pub(super) fn home(&self, value: Id) -> Result<Stored> {
        if let Some(&source) = self.left_in_place.borrow().get(&value) {
            return Ok(source);
        }
        let layout = self.type_of(value)?;
        let place = match (self.unit.large_constants.get(&value), self.values.get(&value)) {
            _ if !self.is_large(value) => return Err(invalid!("%{value} has the wrong type")),
            (Some(&global), _) => self.b.deref_global(global),
            (_, Some(_)) => self.b.deref(self.single(value)?),
            _ if self.unit.is_zero(value) => return self.zeroed_home(layout),
            _ => return Err(unsupported!("computing a constant from so large a constant")),
        };
        Ok(Stored { place, layout, access: self.natural_access(layout)? })
    }

    /// The result of `inst`, which has the contents of `source`.
    fn copy_of(&self, inst: &Instruction, source: Stored, may_stay: bool) -> Result<Values> {
        if may_stay && self.passing.contains(&inst.result) {
            self.left_in_place.borrow_mut().insert(inst.result, source);
            return Ok(self.address_of(source));
        }
        let home = self.new_home(inst.result_type)?;
        self.transfer(home, source)?;
        Ok(self.address_of(home))
    }

    fn member_of(&self, whole: Stored, index: u64) -> Result<Stored> {
        let member = self.unit.types.member(whole.layout, index)?;
        let place = self.b.deref_struct(whole.place, member.offset);
        Ok(Stored { place, layout: member.ty, access: whole.access.at_offset(member.offset) })
    }

    /// What `indices` lead to, and the last of them if that picks a vector's component.
    fn descend(&self, mut stored: Stored, indices: &[u32]) -> Result<(Stored, Option<usize>)> {
        for (position, &index) in indices.iter().enumerate() {
            if let Ok(vector) = self.unit.types.number(stored.layout)
                && position + 1 == indices.len()
                && (index as usize) < vector.components()
            {
                return Ok((stored, Some(index as usize)));
            }
            stored = self.member_of(stored, index.into())?;
        }
        Ok((stored, None))
    }

    fn extract_from(&self, whole: Stored, indices: &[u32], result: Id) -> Result<Values> {
        let (member, component) = self.descend(whole, indices)?;
        if self.unit.types.is_large(member.layout) {
            if member.layout == result && self.is_private(whole.place) {
                return Ok(self.address_of(member));
            }
            let home = self.new_home(result)?;
            self.transfer(home, member)?;
            return Ok(self.address_of(home));
        }
        let parts = self.unit.types.parts(member.layout)?;
        let mut values = load_parts(self.b, &parts, member.place, member.access);
        if let Some(index) = component {
            values[0] = self.b.extract(values[0], index);
        }
        Ok(values)
    }

    /// Of the places that [`Self::home`] gives, only a constant's is not.
    fn is_private(&self, place: Value) -> bool {
        !matches!(self.b.op(place), trefoil_nir::Op::DerefGlobal(_))
    }

    fn insert_into(&self, whole: Stored, indices: &[u32], value: Id) -> Result<()> {
        let (Stored { place, layout, access }, component) = self.descend(whole, indices)?;
        let Some(index) = component else { return self.store_value(place, layout, value, access) };
        let (b, parts, scalar) = (self.b, self.unit.types.parts(layout)?, self.single(value)?);
        if b.ty(scalar) != parts[0].ty.element() {
            return Err(invalid!("%{value} does not have the member's type"));
        }
        let vector = load_parts(b, &parts, place, access)[0];
        store_parts(b, &parts, place, &[b.insert(vector, index, scalar)], access);
        Ok(())
    }

    /// Copies between two layouts of one type.
    pub(super) fn transfer(&self, to: Stored, from: Stored) -> Result<()> {
        self.transfer_within(to, from, &mut { MOST_PARTS_MOVED })
    }

    fn transfer_within(&self, to: Stored, from: Stored, budget: &mut usize) -> Result<()> {
        let (b, types) = (self.b, &self.unit.types);
        let (target, source) = (types.get(to.layout)?, types.get(from.layout)?);
        let mismatch = || invalid!("the types %{} and %{} differ", to.layout, from.layout);
        let is_large = types.is_large(to.layout);
        let cost = if is_large { 1 } else { target.part_count as usize + 1 };
        *budget = budget
            .checked_sub(cost)
            .ok_or_else(|| unsupported!("changing the layout of so intricate a value"))?;
        match (&target.kind, &source.kind) {
            _ if target.part_count != source.part_count => return Err(mismatch()),
            _ if !is_large => {
                let (written, read) = (types.parts(to.layout)?, types.parts(from.layout)?);
                if !written.iter().zip(&read).all(|(written, read)| written.ty == read.ty) {
                    return Err(mismatch());
                }
                let values = load_parts(b, &read, from.place, from.access);
                store_parts(b, &written, to.place, &values, to.access);
            }
            _ if to.layout == from.layout => {
                let access = to.access.at_offset(from.access.align()).with(from.access.flags);
                b.copy_deref(
                    to.place,
                    from.place,
                    target.size,
                    access.at_offset(target.sure_align),
                );
            }
            (Kind::Struct(members), Kind::Struct(_)) => {
                for index in 0..members.len() as u64 {
                    let (to, from) = (self.member_of(to, index)?, self.member_of(from, index)?);
                    self.transfer_within(to, from, budget)?;
                }
            }
            (&Kind::Array { element: written, length }, &Kind::Array { element: read, .. }) => {
                let mut outcome = Ok(());
                let step = |[index]: [Value; 1]| {
                    let element = |array: Stored, layout, stride| Stored {
                        place: b.deref_array(array.place, index, stride),
                        layout,
                        access: array.access.at_offset(stride),
                    };
                    let to = element(to, written, target.stride);
                    outcome = self.transfer_within(to, element(from, read, source.stride), budget);
                    [b.iadd(index, 1)]
                };
                b.while_loop([b.constant(Type::B32, 0)], |[index]| b.ult(index, length), step);
                outcome?;
            }
            _ => return Err(mismatch()),
        }
        Ok(())
    }
}
