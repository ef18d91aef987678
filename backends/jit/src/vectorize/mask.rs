//! The set of active lanes.

use crate::llvm::{Ir, Val};

/// Never empty where it guards running code.
#[derive(Clone, Copy)]
pub struct Mask {
    /// One bit for each lane.
    pub lanes: Val,
    /// Whether all lanes are known to be active.
    pub is_full: bool,
}

impl Mask {
    pub fn full(ir: &Ir, width: u32) -> Self {
        Self { lanes: ir.int(1).vector(width).int(1), is_full: true }
    }

    pub fn of(lanes: Val) -> Self {
        Self { lanes, is_full: false }
    }

    pub fn width(self) -> u32 {
        self.lanes.ty().lanes().unwrap_or(1)
    }

    /// The active lanes where `condition` holds.
    pub fn and(self, ir: &Ir, condition: Val) -> Self {
        let condition = ir.splat(condition, self.width());
        Self::of(if self.is_full { condition } else { ir.and(self.lanes, condition) })
    }

    /// The mask as an integer with as many bits as there are lanes.
    fn packed(self, ir: &Ir) -> Val {
        let ty = ir.int(self.width());
        if self.is_full { ty.int(u64::MAX) } else { ir.bitcast(self.lanes, ty) }
    }

    /// The mask as a 64-bit integer.
    pub fn bits(self, ir: &Ir) -> Val {
        ir.resize(self.packed(ir), 64, false)
    }

    pub fn from_bits(ir: &Ir, bits: Val, width: u32) -> Self {
        Self::of(ir.bitcast(ir.resize(bits, width, false), ir.int(1).vector(width)))
    }

    pub fn any(self, ir: &Ir) -> Val {
        ir.ne(self.packed(ir), 0)
    }

    pub fn all(self, ir: &Ir) -> Val {
        ir.eq(self.packed(ir), u64::MAX)
    }

    /// Whether `condition` holds in every active lane.
    pub fn implies(self, ir: &Ir, condition: Val) -> Val {
        if !condition.is_vector() {
            return condition;
        }
        ir.eq(self.and(ir, ir.not(condition)).packed(ir), 0)
    }

    /// The number of the first active lane, in 32 bits.
    pub fn first(self, ir: &Ir) -> Val {
        if self.is_full {
            return ir.int(32).zero();
        }
        ir.resize(ir.total("llvm.cttz", self.bits(ir)), 32, false)
    }

    /// The number of the last active lane, in 32 bits.
    pub fn last(self, ir: &Ir) -> Val {
        if self.is_full {
            return ir.int(32).int(u64::from(self.width()) - 1);
        }
        ir.xor(ir.resize(ir.total("llvm.ctlz", self.bits(ir)), 32, false), 63)
    }

    /// `new` in the active lanes, and `old` in the others.
    pub fn blend(self, ir: &Ir, new: Val, old: Val) -> Val {
        if self.is_full { ir.splat(new, self.width()) } else { ir.select(self.lanes, new, old) }
    }
}
