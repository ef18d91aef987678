//! Variables, addresses, loads and stores.

use trefoil_nir::{Access, AccessFlags, AtomicOp, Builder, Type, Value, Values};

use super::casts::{lane_widths, repack};
use super::{Body, Width, one};
use crate::error::{Cause, Result};
use crate::llvm::{self, Kind, Opcode, Ordering};
use crate::types::{Form, Part, Step, check_object_size, holds_packed, is_packed};

impl<'m> Body<'_, '_, 'm> {
    /// The deref for what a pointer operand points to.
    pub(super) fn place(&mut self, pointer: llvm::Value<'m>) -> Result<Value> {
        Ok(self.b.deref(self.single(pointer)?))
    }

    pub(super) fn alloca(&mut self, inst: llvm::Value<'m>) -> Result<Values> {
        let count = inst.operand(0).constant_bits();
        let count = count.ok_or_else(|| Cause::unsupported("an array of variable length"))?;
        let size = self.unit.types.size(inst.allocated_type())?;
        check_object_size(size.into(), count.try_into().unwrap_or(u64::MAX))?;
        let variable =
            self.b.add_variable(inst.name(), size * count as u32, inst.alignment().max(1));
        Ok(one(self.b.address_from_deref(self.b.deref_var(variable))))
    }

    /// The pointer that `inst` writes through, if it only marks the declaration of a variable.
    pub(super) fn cleared_at_declaration(&self, inst: llvm::Value<'m>) -> Option<llvm::Value<'m>> {
        let operand = match inst.opcode().filter(|_| self.unit.has_marked_declarations)? {
            Opcode::LLVMStore => 1,
            Opcode::LLVMCall => 0,
            _ => return None,
        };
        let is_mark = |word: llvm::Value| word.metadata_string().as_deref() == Some("auto-init");
        inst.metadata("annotation").into_iter().any(is_mark).then(|| inst.operand(operand))
    }

    pub(super) fn note_declaration(&self, pointer: llvm::Value<'m>) {
        if let Some(&[pointer]) = self.values.get(&pointer).map(|parts| &parts[..]) {
            self.b.note_declaration(pointer);
        }
    }

    pub(super) fn element_address(&mut self, inst: llvm::Value<'m>) -> Result<Values> {
        let count = if let Kind::Vector(_, count) = inst.ty().kind() { count as usize } else { 1 };
        let (pointers, steps) = (self.parts(inst.operand(0))?, self.unit.types.steps(inst)?);
        // Among vectors, a scalar serves every element.
        (0..count).map(|lane| self.follow(pointers[lane % pointers.len()], &steps, lane)).collect()
    }

    /// The address that `steps` lead to from `pointer`, with one element of any vector of indices.
    fn follow(&mut self, pointer: Value, steps: &[Step<'m>], lane: usize) -> Result<Value> {
        let b = self.b;
        let mut deref = None;
        for step in steps {
            let parent = || deref.unwrap_or_else(|| b.deref(pointer));
            deref = Some(match *step {
                Step::Field(offset) => b.deref_struct(parent(), offset),
                Step::Element { index, stride, length } => {
                    let indices = self.elements(index)?;
                    let index = Width::of(index).sign_extend(b, indices[lane % indices.len()][0]);
                    match deref {
                        Some(parent) => {
                            let element = b.deref_array(parent, index, stride);
                            if let Some(length) = length {
                                b.note_length(element, length);
                            }
                            element
                        }
                        None if b.as_const(index) == Some(0) => parent(),
                        None => b.deref_ptr_as_array(pointer, index, stride),
                    }
                }
            });
        }
        Ok(deref.map_or(pointer, |deref| b.address_from_deref(deref)))
    }

    pub(super) fn load(&mut self, inst: llvm::Value<'m>) -> Result<Values> {
        let (ty, pointer) = (inst.ty(), inst.operand(0));
        if inst.ordering() != Ordering::LLVMAtomicOrderingNotAtomic {
            return self.atomic(inst, AtomicOp::Load, ty, pointer, &[]);
        }
        if self.unit.types.is_large(ty) && self.is_used_at_once(inst) {
            return self.parts(pointer);
        }
        let place = self.place(pointer)?;
        self.load_value(ty, place, access_of(inst))
    }

    pub(super) fn load_value(
        &self,
        ty: llvm::Type<'m>,
        place: Value,
        access: Access,
    ) -> Result<Values> {
        let b = self.b;
        if self.unit.types.is_large(ty) {
            return self.load_large(ty, place, access).map(one);
        }
        if is_packed(ty) {
            let byte = |offset| (load_part(b, byte_at(offset), place, access), 8);
            return Ok(self.value_of_bits(ty, &Vec::from_iter((0..packed_size(ty)).map(byte))));
        }
        Ok(self.stored_parts(ty)?.iter().map(|&part| load_part(b, part, place, access)).collect())
    }

    pub(super) fn store(&mut self, inst: llvm::Value<'m>) -> Result<Values> {
        let (value, pointer) = (inst.operand(0), inst.operand(1));
        if inst.ordering() != Ordering::LLVMAtomicOrderingNotAtomic {
            let data = self.parts(value)?;
            return self.atomic(inst, AtomicOp::Store, value.ty(), pointer, &data);
        }
        let place = self.place(pointer)?;
        self.store_value(value, place, access_of(inst))?;
        Ok(Values::new())
    }

    pub(super) fn store_value(
        &mut self,
        value: llvm::Value<'m>,
        place: Value,
        access: Access,
    ) -> Result<()> {
        let (b, ty) = (self.b, value.ty());
        if self.unit.types.is_large(ty) {
            if value.is_zero_or_undefined() {
                return self.clear(ty, place, access);
            }
            let from = self.single(value)?;
            return self.store_large(ty, from, place, access);
        }
        if is_packed(ty) {
            let pieces: Vec<_> = self.lanes(value)?.into_iter().zip(lane_widths(ty)).collect();
            let bytes = repack(b, &pieces, &vec![8; packed_size(ty) as usize], 8);
            for (offset, byte) in (0..).zip(bytes) {
                store_part(b, byte_at(offset), place, access, byte);
            }
            return Ok(());
        }
        for (part, value) in self.stored_parts(ty)?.into_iter().zip(self.parts(value)?) {
            store_part(b, part, place, access, value);
        }
        Ok(())
    }

    /// The parts of a type, for one in which each has bytes of its own.
    pub(super) fn stored_parts(&self, ty: llvm::Type<'m>) -> Result<Vec<Part>> {
        if matches!(ty.kind(), Kind::Array(..) | Kind::Struct(_)) && holds_packed(ty) {
            return Err(Cause::unsupported(format!("the type `{ty}` in memory")));
        }
        self.unit.types.parts(ty)
    }
}

/// The bytes that the bits of a packed vector fill.
fn packed_size(ty: llvm::Type) -> u32 {
    lane_widths(ty).iter().sum::<u32>().div_ceil(8)
}

fn byte_at(offset: u32) -> Part {
    Part { ty: Type::B8, offset, form: Form::Plain }
}

fn access_of(inst: llvm::Value) -> Access {
    let access = Access::aligned(inst.alignment());
    if inst.is_volatile() { access.with(AccessFlags::VOLATILE) } else { access }
}

fn displaced(b: &Builder, place: Value, offset: u32) -> Value {
    if offset == 0 { place } else { b.deref_struct(place, offset) }
}

pub(super) fn load_part(b: &Builder, part: Part, whole: Value, access: Access) -> Value {
    let load = |ty, within| {
        let offset = part.offset + within;
        b.load_deref(ty, displaced(b, whole, offset), access.at_offset(offset))
    };
    match part.form {
        Form::Large => unreachable!("a large value is copied"),
        Form::Plain => load(part.ty, 0),
        Form::Pointer(spaces) => b.unpack_pointer(spaces, load(Type::B64, 0)),
        Form::Narrow(bits) => {
            let bytes: Values = (0..bits.div_ceil(8)).map(|byte| load(Type::B8, byte)).collect();
            Width(bits).cut(b, b.regroup(&bytes, part.ty.bits())[0])
        }
    }
}

pub(super) fn store_part(b: &Builder, part: Part, whole: Value, access: Access, value: Value) {
    let store = |value, within| {
        let offset = part.offset + within;
        b.store_deref(displaced(b, whole, offset), value, access.at_offset(offset));
    };
    match part.form {
        Form::Large => unreachable!("a large value is copied"),
        Form::Plain => store(value, 0),
        Form::Pointer(_) => store(b.pack_pointer(value), 0),
        Form::Narrow(bits) => {
            (0..bits.div_ceil(8))
                .zip(b.regroup(&[value], 8))
                .for_each(|(at, byte)| store(byte, at));
        }
    }
}
