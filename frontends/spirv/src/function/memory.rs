//! Variables, access chains, loads, stores and copies.

use spirv::{Decoration, MemoryAccess, Op, StorageClass};
use trefoil_nir::{Access, AccessFlags, Builder, NumberKind, NumberType, Type, Value, Values};

use super::Body;
use super::large::Stored;
use crate::binary::{Id, Instruction};
use crate::error::{Result, invalid, unsupported};
use crate::types::{Kind, Part, stored_type};

/// A shader's null value with more parts than this is stored as a run of bytes.
const MOST_ZEROS_STORED: u64 = 16;

impl Body<'_, '_, '_> {
    /// The deref for what a pointer operand points to.
    pub fn place(&self, pointer: Id) -> Result<Value> {
        self.pointee(pointer)?;
        Ok(self.b.deref(self.single(pointer)?))
    }

    pub fn pointee(&self, pointer: Id) -> Result<Id> {
        let noted = self.pointees.borrow().get(&pointer).copied();
        noted.map_or_else(|| self.unit.types.pointee(self.type_of(pointer)?), Ok)
    }

    pub(super) fn variable(&self, inst: &Instruction) -> Result<Value> {
        let (b, unit) = (self.b, self.unit);
        let (class, pointee) = unit.types.pointer(inst.result_type)?;
        if class != StorageClass::Function {
            return Err(unsupported!("a {class:?} variable inside a function"));
        }
        let (size, align) = unit.object_layout(inst.result, pointee)?;
        let place = b.deref_var(b.add_variable(unit.annotations.name(inst.result), size, align));
        if let Some(&initializer) = inst.operands.get(1) {
            let layout = if unit.shader.is_some() { pointee } else { self.type_of(initializer)? };
            self.store_value(place, layout, initializer, Access::aligned(align))?;
        }
        Ok(b.address_from_deref(place))
    }

    /// The bytes between the elements of an array that a pointer points into.
    pub(super) fn pointer_stride(&self, pointer: Id) -> Result<u32> {
        let stated = self.unit.annotations.operand(self.type_of(pointer)?, Decoration::ArrayStride);
        Ok(stated.unwrap_or(self.unit.types.get(self.pointee(pointer)?)?.size))
    }

    /// With `steps_pointer`, the first index treats the base as pointing into an array.
    pub(super) fn access_chain(&self, inst: &Instruction, steps_pointer: bool) -> Result<Value> {
        let (b, types, [base]) = (self.b, &self.unit.types, inst.words()?);
        let mut ty = self.pointee(base)?;
        let mut indices = inst.words_from(1);
        let element = if steps_pointer { indices.split_off_first() } else { None };
        let mut place = match element.filter(|&&element| self.unit.known_bits(element) != Some(0)) {
            Some(&element) => b.deref_ptr_as_array(
                self.single(base)?,
                self.index(element)?,
                self.pointer_stride(base)?,
            ),
            None => self.place(base)?,
        };
        let mut is_volatile = self.is_volatile(base);
        let mut is_followed = false;
        for (position, &index) in indices.iter().enumerate() {
            let info = types.get(ty)?;
            place = match info.kind {
                Kind::Struct(_) => {
                    let index = self.unit.required_bits(index)?;
                    let member = types.member(ty, index)?;
                    is_followed |= index + 1 < types.member_count(ty)?;
                    is_volatile |=
                        self.unit.annotations.member_has(ty, index as u32, Decoration::Volatile);
                    ty = member.ty;
                    b.deref_struct(place, member.offset)
                }
                Kind::Array { element, length } => {
                    ty = element;
                    let element = b.deref_array(place, self.index(index)?, info.stride);
                    // At the end of a struct, one element may stand for more.
                    if length > 1 || (length == 1 && is_followed) {
                        b.note_length(element, length.into());
                    }
                    is_followed |= length != 1;
                    element
                }
                Kind::Number(vector) if vector.ty.is_vector() && position + 1 == indices.len() => {
                    let stride = info.stride.max(stored_type(vector.ty).element().bytes());
                    ty = types.pointee(inst.result_type)?;
                    let component = b.deref_array(place, self.index(index)?, stride);
                    if self.unit.shader.is_some() {
                        b.note_length(component, vector.ty.components() as u64);
                    }
                    component
                }
                _ => return Err(invalid!("the type %{ty} cannot be indexed")),
            };
            if let Some((block, spaces)) = self.unit.block_behind(ty) {
                let address = b.load_deref(Type::B64, place, Access::aligned(8));
                (ty, place) = (block, b.deref(b.unpack_pointer(spaces, address)));
            }
        }
        self.note_pointee(inst.result, ty);
        if is_volatile {
            self.volatile.borrow_mut().insert(inst.result);
        }
        Ok(b.address_from_deref(place))
    }

    fn is_volatile(&self, pointer: Id) -> bool {
        self.volatile.borrow().contains(&pointer)
            || self.unit.annotations.has(pointer, Decoration::Volatile)
    }

    /// Shaders index with narrow unsigned types, and expect them to count as such.
    fn index(&self, id: Id) -> Result<Value> {
        let index = self.single(id)?;
        Ok(match self.unit.types.get(self.type_of(id)?)?.kind {
            Kind::Number(NumberType { kind: NumberKind::Uint, ty }) if ty.bits() < 32 => {
                self.b.u2u(32, index)
            }
            _ => index,
        })
    }

    pub fn note_pointee(&self, pointer: Id, ty: Id) {
        if self.unit.shader.is_some() {
            self.pointees.borrow_mut().insert(pointer, ty);
        }
    }

    /// The type that says how a value lies in memory. A kernel's pointer types may be wrong.
    pub(super) fn layout(&self, pointer: Id, value_type: Id) -> Result<Id> {
        if self.unit.shader.is_some() { self.pointee(pointer) } else { Ok(value_type) }
    }

    pub(super) fn load(&self, inst: &Instruction) -> Result<Values> {
        let [pointer] = inst.words()?;
        self.load_through(pointer, self.layout(pointer, inst.result_type)?, inst.words_from(1))
    }

    pub fn load_through(&self, pointer: Id, layout: Id, operands: &[u32]) -> Result<Values> {
        let (access, _) = self.access(pointer, operands, self.unit.types.get(layout)?.align)?;
        Ok(load_parts(self.b, &self.unit.types.parts(layout)?, self.place(pointer)?, access))
    }

    pub fn store(&self, inst: &Instruction) -> Result<()> {
        let [pointer, value] = inst.words()?;
        let layout = self.layout(pointer, self.type_of(value)?)?;
        let (access, _) =
            self.access(pointer, inst.words_from(2), self.unit.types.get(layout)?.align)?;
        self.store_value(self.place(pointer)?, layout, value, access)
    }

    pub fn store_value(&self, place: Value, layout: Id, value: Id, access: Access) -> Result<()> {
        let (b, info) = (self.b, self.unit.types.get(layout)?);
        let is_large = self.unit.types.is_large(layout);
        let is_long = self.unit.shader.is_some() && info.part_count > MOST_ZEROS_STORED;
        if self.unit.is_zero(value) && (is_large || is_long) {
            let access = access.at_offset(info.sure_align);
            b.fill_deref(place, b.constant(Type::B8, 0), info.size, access);
            return Ok(());
        }
        if is_large {
            return self.transfer(Stored { place, layout, access }, self.home(value)?);
        }
        let (parts, values) = (self.unit.types.parts(layout)?, self.parts(value)?);
        if !parts.iter().map(|part| part.ty).eq(b.func().types_of(&values)) {
            return Err(invalid!("%{value} does not have the type that is pointed to"));
        }
        store_parts(b, &parts, place, &values, access);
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
        let (writing, rest) = self.access(to, operands, natural)?;
        let (reading, _) =
            self.access(from, if rest.is_empty() { operands } else { rest }, natural)?;
        let access = writing.at_offset(reading.align()).with(reading.flags);
        self.b.copy_deref(self.place(to)?, self.place(from)?, bytes, access);
        Ok(())
    }

    /// Reads one set of memory operands, and gives the words after it too.
    pub(super) fn access<'w>(
        &self,
        pointer: Id,
        mut words: &'w [u32],
        natural: u32,
    ) -> Result<(Access, &'w [u32])> {
        use MemoryAccess as M;
        let bits = words.split_off_first().copied().unwrap_or(0);
        let mask =
            M::from_bits(bits).ok_or_else(|| unsupported!("the memory operand {bits:#x}"))?;
        let stated = if mask.contains(M::ALIGNED) { words.split_off_first() } else { None };
        let mut access = Access::aligned(stated.copied().unwrap_or(natural));
        if mask.contains(M::VOLATILE) || self.is_volatile(pointer) {
            access = access.with(AccessFlags::VOLATILE);
        }
        // Each of these has an operand. Memory is coherent, and aliasing scopes are promises.
        let skipped = M::MAKE_POINTER_AVAILABLE
            | M::MAKE_POINTER_VISIBLE
            | M::ALIAS_SCOPE_INTEL_MASK
            | M::NO_ALIAS_INTEL_MASK;
        let rest = words.get((mask & skipped).bits().count_ones() as usize..);
        Ok((access, rest.unwrap_or_default()))
    }
}

pub(crate) fn load_parts(b: &Builder, parts: &[Part], place: Value, access: Access) -> Values {
    let load = |part: &Part| {
        let read = |ty, offset| {
            b.load_deref(ty, displaced(b, place, offset), access.at_offset(offset | part.align))
        };
        let stored = stored_type(part.ty);
        match part.spaces {
            Some(spaces) => b.unpack_pointer(spaces, read(Type::B64, part.offset)),
            None if part.stride == 0 => b.u2u(part.ty.bits(), read(stored, part.offset)),
            None => b.vec(&spread(part).map(|at| read(stored.element(), at)).collect::<Values>()),
        }
    };
    parts.iter().map(load).collect()
}

pub(crate) fn store_parts(
    b: &Builder,
    parts: &[Part],
    place: Value,
    values: &[Value],
    access: Access,
) {
    for (part, &value) in parts.iter().zip(values) {
        let write = |value, offset| {
            b.store_deref(
                displaced(b, place, offset),
                value,
                access.at_offset(offset | part.align),
            );
        };
        match part.spaces {
            Some(_) => write(b.pack_pointer(value), part.offset),
            None if part.stride == 0 => {
                write(b.u2u(stored_type(part.ty).bits(), value), part.offset)
            }
            None => {
                for (component, offset) in b.components(value).into_iter().zip(spread(part)) {
                    write(component, offset);
                }
            }
        }
    }
}

/// The offsets of components that lie apart.
fn spread(part: &Part) -> impl Iterator<Item = u32> {
    (0..part.ty.components() as u32).map(|index| part.offset.wrapping_add(index * part.stride))
}

fn displaced(b: &Builder, place: Value, offset: u32) -> Value {
    if offset == 0 { place } else { b.deref_struct(place, offset) }
}
