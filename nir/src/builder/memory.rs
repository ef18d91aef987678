//! Building pointers, derefs and accesses through them.

use crate::{
    Access, Atomic, AtomicOp, Builder, Fence, GlobalId, Name, Op, Operand, Scope, Space, Spaces,
    Type, Value, Var, Variable,
};

impl Builder<'_> {
    /// Adds a private variable to the function.
    pub fn add_variable(&self, name: impl Into<Name>, size: u32, align: u32) -> Var {
        self.edit(|func| func.variables.push(Variable { name: name.into(), size, align }))
    }

    /// The null pointer.
    pub fn null(&self) -> Value {
        self.constant(Type::POINTER, 0)
    }

    /// The 64-bit address of a fat pointer.
    pub fn address_of(&self, pointer: Value) -> Value {
        self.extract(pointer, 0)
    }

    /// The number of a fat pointer's [`Space`], in 64 bits. A null pointer may have any.
    pub fn space_of(&self, pointer: Value) -> Value {
        self.extract(pointer, 1)
    }

    /// Whether a fat pointer is in `space`.
    pub fn is_in_space(&self, pointer: Value, space: Space) -> Value {
        self.ieq(self.space_of(pointer), space as u64)
    }

    /// Whether two fat pointers are both null, or point to the same place.
    pub fn pointers_equal(&self, a: Value, b: Value) -> Value {
        self.ieq(self.pack_pointer(a), self.pack_pointer(b))
    }

    /// See [`Op::PackPointer`].
    pub fn pack_pointer(&self, pointer: Value) -> Value {
        self.emit(Op::PackPointer, Type::B64, &[pointer])
    }

    /// See [`Op::UnpackPointer`].
    pub fn unpack_pointer(&self, spaces: Spaces, bits: Value) -> Value {
        self.emit(Op::UnpackPointer(spaces), Type::POINTER, &[bits])
    }

    /// See [`Op::DerefVar`].
    pub fn deref_var(&self, var: Var) -> Value {
        self.emit(Op::DerefVar(var), Type::DEREF, &[])
    }

    /// See [`Op::DerefGlobal`].
    pub fn deref_global(&self, global: GlobalId) -> Value {
        self.emit(Op::DerefGlobal(global), Type::DEREF, &[])
    }

    /// The place that a fat pointer points to.
    pub fn deref(&self, pointer: Value) -> Value {
        match self.op(pointer) {
            Op::AddressFromDeref => self.arg(pointer, 0),
            _ => self.deref_ptr_as_array(pointer, 0, 1),
        }
    }

    /// See [`Op::DerefPtrAsArray`]. A narrower index is extended with its sign.
    pub fn deref_ptr_as_array(
        &self,
        pointer: Value,
        index: impl Into<Operand>,
        stride: u32,
    ) -> Value {
        self.emit(Op::DerefPtrAsArray(stride), Type::DEREF, &[pointer, self.index(index)])
    }

    /// See [`Op::DerefArray`]. A narrower index is extended with its sign.
    pub fn deref_array(&self, deref: Value, index: impl Into<Operand>, stride: u32) -> Value {
        self.emit(Op::DerefArray(stride), Type::DEREF, &[deref, self.index(index)])
    }

    fn index(&self, index: impl Into<Operand>) -> Value {
        self.i2i(64, self.value(Type::B64, index))
    }

    /// See [`Op::DerefStruct`].
    pub fn deref_struct(&self, deref: Value, offset: u32) -> Value {
        self.emit(Op::DerefStruct(offset), Type::DEREF, &[deref])
    }

    /// See [`Op::AddressFromDeref`].
    pub fn address_from_deref(&self, deref: Value) -> Value {
        self.emit(Op::AddressFromDeref, Type::POINTER, &[deref])
    }

    /// Reads a place. One-bit types and fat pointers have no form in memory: convert or pack them.
    pub fn load_deref(&self, ty: Type, deref: Value, access: Access) -> Value {
        self.emit(Op::LoadDeref(access), ty, &[deref])
    }

    /// Writes a place.
    pub fn store_deref(&self, deref: Value, value: Value, access: Access) {
        self.emit(Op::StoreDeref(access), Type::VOID, &[value, deref]);
    }

    /// Updates a place of type `ty` atomically, and gives the old value unless it only stores.
    pub fn atomic_deref(&self, atomic: Atomic, ty: Type, deref: Value, data: &[Value]) -> Value {
        let result = if atomic.op == AtomicOp::Store { Type::VOID } else { ty };
        let op = Op::AtomicDeref(Access::aligned(ty.bytes()), atomic);
        self.emit(op, result, &[data, &[deref]].concat())
    }

    /// Copies a 64-bit number of bytes. `access` holds for both places.
    pub fn copy_deref(&self, to: Value, from: Value, bytes: impl Into<Operand>, access: Access) {
        self.emit(Op::CopyDeref(access), Type::VOID, &[to, from, self.value(Type::B64, bytes)]);
    }

    /// Sets a 64-bit number of bytes to an 8-bit value.
    pub fn fill_deref(&self, to: Value, byte: Value, bytes: impl Into<Operand>, access: Access) {
        self.emit(Op::FillDeref(access), Type::VOID, &[byte, to, self.value(Type::B64, bytes)]);
    }

    /// See [`Op::Barrier`].
    pub fn barrier(&self, waiting: Scope, fence: Fence) {
        self.emit(Op::Barrier(waiting, fence), Type::VOID, &[]);
    }

    /// See [`Op::Fence`].
    pub fn fence(&self, fence: Fence) {
        self.emit(Op::Fence(fence), Type::VOID, &[]);
    }
}
