//! Variables, access chains, loads, stores and copies.

use spirv::{Decoration, MemoryAccess, Op};
use trefoil_nir::{Access, AccessFlags, Builder, Type, Value, Values};

use super::Body;
use crate::binary::{Id, Instruction};
use crate::error::{Result, invalid};
use crate::types::{Kind, Part, stored_type};

impl Body<'_, '_, '_> {
    /// The deref for what a pointer operand points to.
    pub(super) fn place(&self, pointer: Id) -> Result<Value> {
        self.pointee(pointer)?;
        Ok(self.b.deref(self.single(pointer)?))
    }

    fn pointee(&self, pointer: Id) -> Result<Id> {
        self.unit.types.pointee(self.type_of(pointer)?)
    }

    pub(super) fn variable(&self, inst: &Instruction) -> Result<Value> {
        let (b, unit) = (self.b, self.unit);
        let (size, align) =
            unit.object_layout(inst.result, unit.types.pointee(inst.result_type)?)?;
        let place = b.deref_var(b.add_variable(unit.annotations.name(inst.result), size, align));
        if let Some(&initializer) = inst.operands.get(1) {
            self.store_value(place, initializer, Access::aligned(align))?;
        }
        Ok(b.address_from_deref(place))
    }

    /// With `steps_pointer`, the first index treats the base as pointing into an array.
    pub(super) fn access_chain(&self, inst: &Instruction, steps_pointer: bool) -> Result<Value> {
        let (b, types, [base]) = (self.b, &self.unit.types, inst.words()?);
        let mut ty = self.pointee(base)?;
        let mut indices = inst.words_from(1);
        let element = if steps_pointer { indices.split_off_first() } else { None };
        let mut place = match element.filter(|&&element| self.unit.known_bits(element) != Some(0)) {
            Some(&element) => {
                b.deref_ptr_as_array(self.single(base)?, self.single(element)?, types.get(ty)?.size)
            }
            None => self.place(base)?,
        };
        for (position, &index) in indices.iter().enumerate() {
            place = match types.get(ty)?.kind {
                Kind::Struct(_) => {
                    let member = types.member(ty, self.unit.required_bits(index)?)?;
                    ty = member.ty;
                    b.deref_struct(place, member.offset)
                }
                Kind::Array { element, .. } => {
                    ty = element;
                    b.deref_array(place, self.single(index)?, types.get(element)?.size)
                }
                Kind::Number(vector) if vector.ty.is_vector() && position + 1 == indices.len() => b
                    .deref_array(
                        place,
                        self.single(index)?,
                        stored_type(vector.ty).element().bytes(),
                    ),
                _ => return Err(invalid!("the type %{ty} cannot be indexed")),
            };
        }
        Ok(b.address_from_deref(place))
    }

    pub(super) fn load(&self, inst: &Instruction) -> Result<Values> {
        let [pointer] = inst.words()?;
        let natural = self.unit.types.get(inst.result_type)?.align;
        let (access, _) = self.access(pointer, inst.words_from(1), natural);
        Ok(load_parts(
            self.b,
            &self.unit.types.parts(inst.result_type)?,
            self.place(pointer)?,
            access,
        ))
    }

    pub(super) fn store(&self, inst: &Instruction) -> Result<()> {
        let [pointer, value] = inst.words()?;
        let natural = self.unit.types.get(self.type_of(value)?)?.align;
        let (access, _) = self.access(pointer, inst.words_from(2), natural);
        self.store_value(self.place(pointer)?, value, access)
    }

    fn store_value(&self, place: Value, value: Id, access: Access) -> Result<()> {
        let b = self.b;
        for (part, value) in
            self.unit.types.parts(self.type_of(value)?)?.iter().zip(self.parts(value)?)
        {
            let stored = match part.spaces {
                Some(_) => b.pack_pointer(value),
                None => b.u2u(stored_type(part.ty).bits(), value),
            };
            b.store_deref(displaced(b, place, part.offset), stored, access.at_offset(part.offset));
        }
        Ok(())
    }

    pub(super) fn copy(&self, inst: &Instruction) -> Result<()> {
        let [to, from] = inst.words()?;
        let (bytes, natural, operands) = if inst.op == Op::CopyMemorySized {
            (self.size(inst.words::<3>()?[2])?, 1, inst.words_from(3))
        } else {
            let ty = self.unit.types.get(self.pointee(to)?)?;
            (self.b.constant(Type::B64, ty.size.into()), ty.align, inst.words_from(2))
        };
        // One set of memory operands holds for both pointers, and two for one each.
        let (writing, rest) = self.access(to, operands, natural);
        let (reading, _) =
            self.access(from, if rest.is_empty() { operands } else { rest }, natural);
        let access = writing.at_offset(reading.align()).with(reading.flags);
        self.b.copy_deref(self.place(to)?, self.place(from)?, bytes, access);
        Ok(())
    }

    /// Reads one set of memory operands, and gives the words after it too.
    fn access<'w>(&self, pointer: Id, mut words: &'w [u32], natural: u32) -> (Access, &'w [u32]) {
        let mask =
            MemoryAccess::from_bits_truncate(words.split_off_first().map_or(0, |&mask| mask));
        let stated =
            if mask.contains(MemoryAccess::ALIGNED) { words.split_off_first() } else { None };
        let access = Access::aligned(stated.copied().unwrap_or(natural));
        let volatile = mask.contains(MemoryAccess::VOLATILE)
            || self.unit.annotations.has(pointer, Decoration::Volatile);
        (if volatile { access.with(AccessFlags::VOLATILE) } else { access }, words)
    }
}

pub(crate) fn load_parts(b: &Builder, parts: &[Part], place: Value, access: Access) -> Values {
    let load = |part: &Part| {
        let read =
            |ty| b.load_deref(ty, displaced(b, place, part.offset), access.at_offset(part.offset));
        match part.spaces {
            Some(spaces) => b.unpack_pointer(spaces, read(Type::B64)),
            None => b.u2u(part.ty.bits(), read(stored_type(part.ty))),
        }
    };
    parts.iter().map(load).collect()
}

fn displaced(b: &Builder, place: Value, offset: u32) -> Value {
    if offset == 0 { place } else { b.deref_struct(place, offset) }
}
