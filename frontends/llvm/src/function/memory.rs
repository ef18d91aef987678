//! Variables, addresses, loads, stores and atomic instructions.

use trefoil_nir::{
    Access, AccessFlags, Atomic, AtomicOp, Builder, Fence, MemoryOrder, Scope, Spaces, Type, Value,
    Values,
};

use super::{Body, Width, one, unsupported};
use crate::error::{Cause, Result};
use crate::llvm::{self, Kind, Ordering, RmwOp};
use crate::types::{Form, Part, Step, check_object_size};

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

    pub(super) fn element_address(&mut self, inst: llvm::Value<'m>) -> Result<Values> {
        if matches!(inst.ty().kind(), Kind::Vector(..)) {
            return Err(Cause::unsupported("arithmetic on a vector of pointers"));
        }
        let (b, pointer) = (self.b, self.single(inst.operand(0))?);
        let mut deref = None;
        for step in self.unit.types.steps(inst)? {
            let parent = || deref.unwrap_or_else(|| b.deref(pointer));
            deref = Some(match step {
                Step::Field(offset) => b.deref_struct(parent(), offset),
                Step::Element { index, stride } => {
                    let index = Width::of(index).sign_extend(b, self.single(index)?);
                    match deref {
                        Some(parent) => b.deref_array(parent, index, stride),
                        None if b.as_const(index) == Some(0) => parent(),
                        None => b.deref_ptr_as_array(pointer, index, stride),
                    }
                }
            });
        }
        Ok(one(deref.map_or(pointer, |deref| b.address_from_deref(deref))))
    }

    pub(super) fn load(&mut self, inst: llvm::Value<'m>) -> Result<Values> {
        if inst.ordering() != Ordering::LLVMAtomicOrderingNotAtomic {
            return self.atomic(AtomicOp::Load, inst.ordering(), inst.ty(), inst.operand(0), &[]);
        }
        let (place, access) = (self.place(inst.operand(0))?, access_of(inst));
        let parts = self.stored_parts(inst.ty())?;
        Ok(parts.iter().map(|&part| load_part(self.b, part, place, access)).collect())
    }

    pub(super) fn store(&mut self, inst: llvm::Value<'m>) -> Result<Values> {
        let (value, pointer) = (inst.operand(0), inst.operand(1));
        if inst.ordering() != Ordering::LLVMAtomicOrderingNotAtomic {
            let data = self.parts(value)?;
            return self.atomic(AtomicOp::Store, inst.ordering(), value.ty(), pointer, &data);
        }
        let (place, access) = (self.place(pointer)?, access_of(inst));
        for (part, value) in self.stored_parts(value.ty())?.into_iter().zip(self.parts(value)?) {
            store_part(self.b, part, place, access, value);
        }
        Ok(Values::new())
    }

    fn stored_parts(&self, ty: llvm::Type<'m>) -> Result<Vec<Part>> {
        // Such a vector is packed bit by bit.
        if let Kind::Vector(element, _) = ty.kind()
            && matches!(element.kind(), Kind::Int(bits) if bits < 8 || !bits.is_power_of_two())
        {
            return Err(Cause::unsupported(format!("the type `{ty}` in memory")));
        }
        self.unit.types.parts(ty)
    }

    pub(super) fn read_modify_write(&mut self, inst: llvm::Value<'m>) -> Result<Values> {
        let (b, operand) = (self.b, self.single(inst.operand(1))?);
        let (op, operand) = match inst.rmw_op() {
            RmwOp::LLVMAtomicRMWBinOpXchg => (AtomicOp::Exchange, operand),
            RmwOp::LLVMAtomicRMWBinOpAdd => (AtomicOp::IAdd, operand),
            RmwOp::LLVMAtomicRMWBinOpSub => (AtomicOp::IAdd, b.ineg(operand)),
            RmwOp::LLVMAtomicRMWBinOpAnd => (AtomicOp::IAnd, operand),
            RmwOp::LLVMAtomicRMWBinOpOr => (AtomicOp::IOr, operand),
            RmwOp::LLVMAtomicRMWBinOpXor => (AtomicOp::IXor, operand),
            RmwOp::LLVMAtomicRMWBinOpMin => (AtomicOp::IMin, operand),
            RmwOp::LLVMAtomicRMWBinOpMax => (AtomicOp::IMax, operand),
            RmwOp::LLVMAtomicRMWBinOpUMin => (AtomicOp::UMin, operand),
            RmwOp::LLVMAtomicRMWBinOpUMax => (AtomicOp::UMax, operand),
            RmwOp::LLVMAtomicRMWBinOpFAdd => (AtomicOp::FAdd, operand),
            RmwOp::LLVMAtomicRMWBinOpFSub => (AtomicOp::FAdd, b.fneg(operand)),
            RmwOp::LLVMAtomicRMWBinOpFMin => (AtomicOp::FMin, operand),
            RmwOp::LLVMAtomicRMWBinOpFMax => (AtomicOp::FMax, operand),
            _ => return Err(unsupported(inst)),
        };
        self.atomic(op, inst.ordering(), inst.ty(), inst.operand(0), &[operand])
    }

    pub(super) fn compare_exchange(&mut self, inst: llvm::Value<'m>) -> Result<Values> {
        let (b, ty, ordering) = (self.b, inst.operand(1).ty(), inst.compare_exchange_ordering());
        let (expected, new) = (self.single(inst.operand(1))?, self.single(inst.operand(2))?);
        let data = [new, expected];
        let old = self.atomic(AtomicOp::CompareExchange, ordering, ty, inst.operand(0), &data)?[0];
        let exchanged = match ty.kind() {
            Kind::Pointer(_) => b.pointers_equal(old, expected),
            _ => b.ieq(old, expected),
        };
        Ok(Values::from_slice(&[old, exchanged]))
    }

    fn atomic(
        &mut self,
        op: AtomicOp,
        ordering: Ordering,
        ty: llvm::Type<'m>,
        pointer: llvm::Value<'m>,
        data: &[Value],
    ) -> Result<Values> {
        let (b, place) = (self.b, self.place(pointer)?);
        let atomic = Atomic { op, order: memory_order(ordering), scope: Scope::AllDevices };
        let old = match self.unit.types.parts(ty)?[..] {
            [Part { form: Form::Plain, ty: ty @ (Type::B32 | Type::B64), .. }] => {
                b.atomic_deref(atomic, ty, place, data)
            }
            [Part { form: Form::Pointer(spaces), .. }] => {
                let data: Values = data.iter().map(|&pointer| b.pack_pointer(pointer)).collect();
                let old = b.atomic_deref(atomic, Type::B64, place, &data);
                if op == AtomicOp::Store { old } else { b.unpack_pointer(spaces, old) }
            }
            _ => return Err(Cause::unsupported(format!("an atomic operation on `{ty}`"))),
        };
        Ok(one(old))
    }

    pub(super) fn fence(&mut self, inst: llvm::Value<'m>) -> Result<Values> {
        let (spaces, order) = (Spaces::GLOBAL | Spaces::LOCAL, memory_order(inst.ordering()));
        self.b.fence(Fence { spaces, order, scope: Scope::AllDevices });
        Ok(Values::new())
    }
}

fn access_of(inst: llvm::Value) -> Access {
    let access = Access::aligned(inst.alignment());
    if inst.is_volatile() { access.with(AccessFlags::VOLATILE) } else { access }
}

fn displaced(b: &Builder, place: Value, offset: u32) -> Value {
    if offset == 0 { place } else { b.deref_struct(place, offset) }
}

fn load_part(b: &Builder, part: Part, whole: Value, access: Access) -> Value {
    let load = |ty, within| {
        let offset = part.offset + within;
        b.load_deref(ty, displaced(b, whole, offset), access.at_offset(offset))
    };
    match part.form {
        Form::Plain => load(part.ty, 0),
        Form::Pointer(spaces) => b.unpack_pointer(spaces, load(Type::B64, 0)),
        Form::Narrow(bits) => {
            let bytes: Values = (0..bits.div_ceil(8)).map(|byte| load(Type::B8, byte)).collect();
            Width(bits).cut(b, b.regroup(&bytes, part.ty.bits())[0])
        }
    }
}

fn store_part(b: &Builder, part: Part, whole: Value, access: Access, value: Value) {
    let store = |value, within| {
        let offset = part.offset + within;
        b.store_deref(displaced(b, whole, offset), value, access.at_offset(offset));
    };
    match part.form {
        Form::Plain => store(value, 0),
        Form::Pointer(_) => store(b.pack_pointer(value), 0),
        Form::Narrow(bits) => {
            (0..bits.div_ceil(8))
                .zip(b.regroup(&[value], 8))
                .for_each(|(at, byte)| store(byte, at));
        }
    }
}

fn memory_order(ordering: Ordering) -> MemoryOrder {
    match ordering {
        Ordering::LLVMAtomicOrderingAcquire => MemoryOrder::Acquire,
        Ordering::LLVMAtomicOrderingRelease => MemoryOrder::Release,
        Ordering::LLVMAtomicOrderingAcquireRelease => MemoryOrder::AcqRel,
        Ordering::LLVMAtomicOrderingSequentiallyConsistent => MemoryOrder::SeqCst,
        _ => MemoryOrder::Relaxed,
    }
}
