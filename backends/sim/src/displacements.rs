//! The constant that an access adds to its offset by itself, as GPUs' loads and stores do.

use rustc_hash::FxHashMap;
use trefoil_nir::analysis::Uses;
use trefoil_nir::{AluOp, Function, Op, Value};

/// The sums that only serve as offsets. They need no instruction and no register.
#[derive(Default)]
pub struct Displacements(FxHashMap<Value, (Value, i32)>);

impl Displacements {
    pub fn new(func: &Function, uses: &Uses) -> Self {
        let is_offset_of = |sum: Value, user: Value| {
            func.memory_access(user).is_some_and(|access| access.offset == sum)
                && func.args(user).iter().filter(|&&arg| arg == sum).count() == 1
        };
        let folded = |sum: Value| {
            let (Op::Alu(AluOp::IAdd), &[offset, constant]) = (func.op(sum), func.args(sum)) else {
                return None;
            };
            let displacement = i32::try_from(func.as_const(constant)?.cast_signed()).ok()?;
            let only_serves_accesses = !uses.steers_or_is_returned(sum)
                && uses.users(sum).iter().all(|&user| is_offset_of(sum, user));
            only_serves_accesses.then_some((sum, (offset, displacement)))
        };
        Self(func.insts().filter_map(folded).collect())
    }

    pub fn is_folded(&self, inst: Value) -> bool {
        self.0.contains_key(&inst)
    }

    /// The part of a value that is in a register, and the rest.
    pub fn split(&self, value: Value) -> (Value, i32) {
        self.0.get(&value).copied().unwrap_or((value, 0))
    }
}
