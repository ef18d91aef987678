//! Appending instructions to a function.

mod control;
mod memory;
mod vector;

use std::cell::{Cell, Ref, RefCell};

use crate::{
    AluOp, Block, Builtin, Class, Conversion, FuncId, Function, Loc, NumberKind, Op, SystemValue,
    Type, Value, Values, float_bits,
};

/// An operand of an ALU operation: a value, or a number that takes the operation's type.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Operand {
    /// A value. A scalar among vectors is repeated.
    Value(Value),
    /// These bits, cut to size.
    Bits(u64),
    /// The nearest float.
    Float(f64),
}

macro_rules! operand_from {
    ($($ty:ty => $make:expr,)*) => {$(
        impl From<$ty> for Operand {
            fn from(source: $ty) -> Self {
                $make(source)
            }
        }
    )*};
}

operand_from! {
    Value => Operand::Value,
    f64 => Operand::Float,
    u64 => Operand::Bits,
    u32 => |number| Operand::Bits(u64::from(number)),
    i64 => |number| Operand::Bits(number as u64),
    i32 => |number| Operand::Bits(number as u64),
    bool => |truth| Operand::Bits(u64::from(truth)),
}

/// Appends instructions to the end of one block of a function.
///
/// Its methods take `&self`, so that calls nest as expressions do. There is one for each
/// [`AluOp`], named as the operation is.
pub struct Builder<'f> {
    func: RefCell<&'f mut Function>,
    block: Cell<Block>,
    loc: Cell<Loc>,
}

impl<'f> Builder<'f> {
    /// A builder at the end of the entry block.
    pub fn new(func: &'f mut Function) -> Self {
        Self { func: RefCell::new(func), block: Cell::new(Block::ENTRY), loc: Cell::new(Loc::NONE) }
    }

    /// Reads the function. Nothing can be built until the result is dropped.
    pub fn func(&self) -> Ref<'_, Function> {
        Ref::map(self.func.borrow(), |func| &**func)
    }

    /// Changes the function directly. `edit` must not use the builder.
    pub fn edit<R>(&self, edit: impl FnOnce(&mut Function) -> R) -> R {
        edit(&mut self.func.borrow_mut())
    }

    /// The block being filled.
    pub fn block(&self) -> Block {
        self.block.get()
    }

    /// Goes on at the end of another block.
    pub fn switch_to(&self, block: Block) {
        self.block.set(block);
    }

    /// The source location that new instructions get.
    pub fn loc(&self) -> Loc {
        self.loc.get()
    }

    /// Sets the source location that new instructions get.
    pub fn set_loc(&self, loc: Loc) {
        self.loc.set(loc);
    }

    /// See [`Function::ty`].
    pub fn ty(&self, value: Value) -> Type {
        self.func().ty(value)
    }

    /// See [`Function::op`].
    pub fn op(&self, value: Value) -> Op {
        self.func().op(value)
    }

    /// See [`Function::args`].
    pub fn args(&self, inst: Value) -> Values {
        self.func().args(inst).into()
    }

    /// One of [`Function::args`].
    pub fn arg(&self, inst: Value, index: usize) -> Value {
        self.func().args(inst)[index]
    }

    /// See [`Function::as_const`].
    pub fn as_const(&self, value: Value) -> Option<u64> {
        self.func().as_const(value)
    }

    /// See [`Function::as_alu`].
    pub fn as_alu<const N: usize>(&self, value: Value, op: AluOp) -> Option<[Value; N]> {
        self.func().as_alu(value, op)
    }

    /// Appends any instruction.
    pub fn emit(&self, op: Op, ty: Type, args: &[Value]) -> Value {
        let inst = self.edit(|func| func.create(op, ty, args, self.loc()));
        self.append(inst);
        inst
    }

    /// Appends an instruction that exists but is in no block.
    pub fn append(&self, inst: Value) {
        self.edit(|func| func.blocks[self.block()].insts.push(inst));
    }

    /// The constant with `bits` in every component.
    pub fn constant(&self, ty: Type, bits: u64) -> Value {
        self.edit(|func| func.constant(ty, bits))
    }

    /// The constant with the float nearest to `value` in every component.
    pub fn float(&self, ty: Type, value: f64) -> Value {
        self.constant(ty, float_bits(ty.bits(), value))
    }

    /// An operand as a value of type `ty`.
    pub fn value(&self, ty: Type, operand: impl Into<Operand>) -> Value {
        match operand.into() {
            Operand::Value(value) => self.splat(value, ty.components()),
            Operand::Bits(bits) => self.constant(ty, bits),
            Operand::Float(value) => self.float(ty, value),
        }
    }

    /// Any ALU operation. At least one operand of the operation's size must be a value.
    pub fn alu(&self, op: AluOp, operands: &[Operand]) -> Value {
        let classed = || op.operands().iter().zip(operands);
        let types = || {
            classed().filter_map(|(class, operand)| match *operand {
                Operand::Value(value) => Some((class, self.ty(value))),
                _ => None,
            })
        };
        let (_, sized) = types().find(|(class, _)| class.is_sized()).expect("a sized value");
        let ty = sized.with_components(types().map(|(_, ty)| ty.components()).fold(1, usize::max));
        let args: Values = classed()
            .map(|(class, &operand)| {
                let misread = *class == Class::Float && matches!(operand, Operand::Bits(1..));
                debug_assert!(!misread, "{op} takes a float, not {operand:?}");
                self.value(class.resolve(ty), operand)
            })
            .collect();
        self.emit(Op::Alu(op), op.result().resolve(ty), &args)
    }

    /// Flips every bit.
    pub fn inot(&self, value: Value) -> Value {
        self.ixor(value, u64::MAX)
    }

    /// Zero minus `value`.
    pub fn ineg(&self, value: Value) -> Value {
        self.isub(0, value)
    }

    /// Converts each component to `bits` bits.
    pub fn convert(&self, conversion: Conversion, bits: u32, value: Value) -> Value {
        let ty = self.ty(value);
        let keeps_bits = conversion.is_resize() || conversion.from == conversion.to;
        if keeps_bits && ty.bits() == bits {
            return value;
        }
        self.emit(Op::Convert(conversion), ty.with_bits(bits), &[value])
    }

    /// Extends each component with zeros, or cuts it.
    pub fn u2u(&self, bits: u32, value: Value) -> Value {
        self.convert(Conversion::UNSIGNED, bits, value)
    }

    /// Extends each component with its sign, or cuts it.
    pub fn i2i(&self, bits: u32, value: Value) -> Value {
        self.convert(Conversion::SIGNED, bits, value)
    }

    /// Changes the size of a float, rounding to nearest.
    pub fn f2f(&self, bits: u32, value: Value) -> Value {
        self.convert(Conversion::FLOAT, bits, value)
    }

    /// The float nearest to a signed integer.
    pub fn i2f(&self, bits: u32, value: Value) -> Value {
        self.convert(Conversion::new(NumberKind::Int, NumberKind::Float), bits, value)
    }

    /// The float nearest to an unsigned integer.
    pub fn u2f(&self, bits: u32, value: Value) -> Value {
        self.convert(Conversion::new(NumberKind::Uint, NumberKind::Float), bits, value)
    }

    /// A float as a signed integer, rounding towards zero.
    pub fn f2i(&self, bits: u32, value: Value) -> Value {
        self.convert(Conversion::new(NumberKind::Float, NumberKind::Int), bits, value)
    }

    /// An id or size of the launch.
    pub fn system(&self, which: SystemValue) -> Value {
        self.emit(Op::System(which), which.ty(), &[])
    }

    /// A call of a built-in function that gives a value of type `ty`.
    pub fn builtin(&self, builtin: Builtin, ty: Type, args: &[Value]) -> Value {
        self.emit(Op::Builtin(builtin), ty, args)
    }

    /// A call, and its results.
    pub fn call(&self, callee: FuncId, args: &[Value], results: &[Type]) -> Values {
        let call = self.emit(Op::Call(callee), Type::VOID, args);
        (0..)
            .zip(results)
            .map(|(index, &ty)| self.emit(Op::CallResult(index), ty, &[call]))
            .collect()
    }
}
