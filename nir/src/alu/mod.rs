//! The arithmetic operations: one table, and what is derived from it.

mod lane;
mod table;

use std::cell::Cell;

use bitflags::bitflags;

use crate::Type;
pub use table::AluOp;

/// Values side by side, each zero-extended to 64 bits. A result may share storage with an operand.
pub type Lanes<'a> = &'a [Cell<u64>];

/// Applies an operation to each lane of its operands, filling the first argument. All four must be
/// as long, even where the operation has fewer operands.
pub type LaneFn = fn(Lanes<'_>, [Lanes<'_>; 3]);

/// How an operand or result is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Class {
    /// An integer, or just bits, of the operation's size.
    Int,
    /// A float of the operation's size.
    Float,
    /// One bit.
    Bool,
    /// A 32-bit integer, whatever the operation's size.
    Int32,
}

impl Class {
    /// The type that this class has in an operation on `ty`.
    pub fn resolve(self, ty: Type) -> Type {
        match self {
            Self::Int | Self::Float => ty,
            Self::Bool => ty.with_bits(1),
            Self::Int32 => ty.with_bits(32),
        }
    }

    /// Whether its size is the operation's.
    pub fn is_sized(self) -> bool {
        matches!(self, Self::Int | Self::Float)
    }
}

bitflags! {
    /// Algebraic facts about an operation.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct AluFlags: u8 {
        /// The first two operands may be swapped.
        const COMMUTATIVE = 1;
        /// Chains may be regrouped.
        const ASSOCIATIVE = 2;
        /// `op(x, x)` is `x`.
        const IDEMPOTENT = 4;
        /// Also defined on one-bit values.
        const LOGICAL = 8;
        /// Too slow to run where its result may not be needed.
        const EXPENSIVE = 16;
    }
}

impl AluOp {
    /// The index of the operand whose type is the operation's.
    pub fn sizing_operand(self) -> usize {
        self.operands().iter().position(|class| class.is_sized()).unwrap_or(0)
    }

    /// Each exact operation that has a relaxed twin, with that twin. A shader's arithmetic is
    /// relaxed unless it is `precise`.
    pub const RELAXED: [(Self, Self); 5] = [
        (Self::FAdd, Self::RelaxedAdd),
        (Self::FSub, Self::RelaxedSub),
        (Self::FMul, Self::RelaxedMul),
        (Self::FMin, Self::RelaxedMin),
        (Self::FMax, Self::RelaxedMax),
    ];

    /// Whether it is defined on components of `bits` bits.
    pub fn supports(self, bits: u32) -> bool {
        self.lane_fn(bits).is_some()
    }

    /// The result for one component of `bits` bits, if the operation has that size.
    pub fn eval(self, bits: u32, operands: &[u64]) -> Option<u64> {
        let operand = |index: usize| [Cell::new(operands.get(index).copied().unwrap_or(0))];
        let result = [Cell::new(0)];
        self.lane_fn(bits)?(&result, [&operand(0), &operand(1), &operand(2)]);
        Some(result[0].get())
    }
}
