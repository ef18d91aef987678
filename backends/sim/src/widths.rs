//! Which 64-bit values a GPU's compiler would keep in one register, and compute in 32 bits.

use trefoil_nir::analysis::{Uses, upper_bound};
use trefoil_nir::{AluOp, Function, Kernel, Op, SecondaryMap, Value};

#[derive(Default)]
pub struct Widths {
    is_narrow: SecondaryMap<Value, bool>,
}

impl Widths {
    pub fn new(func: &Function, uses: &Uses) -> Self {
        let (mut is_narrow, mut is_short_offset) = (SecondaryMap::new(), SecondaryMap::new());
        let longs = func.insts().filter(|&inst| func.ty(inst).bits() == 64);
        for inst in Vec::from_iter(longs).into_iter().rev() {
            // Local and private addresses have 32 bits.
            let needs_low_half = |&user: &Value| match func.memory_access(user) {
                Some(at) => !at.space.has_host_addresses() && !at.data.contains(&inst),
                None => is_short_offset[user] && keeps_to_low_half(func.op(user)),
            };
            is_short_offset[inst] =
                !uses.steers_or_is_returned(inst) && uses.users(inst).iter().all(needs_low_half);
            is_narrow[inst] = (is_short_offset[inst] && !uses.is_unused(inst))
                || upper_bound(func, inst, [Kernel::MAX_GROUP_SIZE; 3]) <= u32::MAX.into();
        }
        Self { is_narrow }
    }

    pub fn is_wide(&self, func: &Function, value: Value) -> bool {
        func.ty(value).bits() == 64 && !self.is_narrow[value]
    }

    /// The size that an instruction computes in.
    pub fn working_bits(&self, func: &Function, inst: Value, op: AluOp) -> u32 {
        match self.is_narrow[inst] && keeps_to_low_half(Op::Alu(op)) {
            true => 32,
            false => func.ty(func.args(inst)[op.sizing_operand()]).bits(),
        }
    }
}

/// Whether the low half of the result depends only on those of the operands.
fn keeps_to_low_half(op: Op) -> bool {
    matches!(op, Op::Alu(AluOp::IAdd | AluOp::ISub | AluOp::IMul | AluOp::IShl))
}
