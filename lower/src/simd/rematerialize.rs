//! Computes values again after a barrier, instead of saving them for every work-item.
//!
//! Besides the memory traffic, this keeps it plain to see that an index counts up across lanes.

use rustc_hash::{FxHashMap, FxHashSet};
use trefoil_nir::analysis::{Divergence, defining_blocks};
use trefoil_nir::{AluFlags, AluOp, Function, Op, SecondaryMap, Value, Values};

/// The most operations that are repeated for one value.
const BUDGET: u32 = 16;

/// Repeats the cheap ones of `crossing` in each block that uses them. They may be made from
/// constants, ids, arguments, and values that the whole work-group shares.
pub fn rematerialize(func: &mut Function, crossing: &FxHashSet<Value>, divergence: &Divergence) {
    let costs = costs(func, divergence);
    let homes = defining_blocks(func);
    // Going backwards copies each instruction before its own operands are replaced by copies.
    for block in func.blocks.keys().rev() {
        let mut copier = Copier { costs: &costs, copies: FxHashMap::default(), built: Vec::new() };
        for used in func.uses_in(block).collect::<Vec<_>>() {
            if homes[used] != block && crossing.contains(&used) {
                copier.copy(func, used);
            }
        }
        func.replace_uses_in(block, |value| copier.copies.get(&value).copied().unwrap_or(value));
        func.blocks[block].insts.splice(..0, copier.built);
    }
}

/// The cost of each value that is worth repeating.
fn costs(func: &Function, divergence: &Divergence) -> SecondaryMap<Value, Option<u32>> {
    let mut costs: SecondaryMap<Value, Option<u32>> = SecondaryMap::new();
    for inst in func.insts() {
        let own = match func.op(inst) {
            Op::Alu(AluOp::FDiv | AluOp::FSqrt) | Op::FindObject | Op::FindShadow => None,
            Op::Alu(op) if op.flags().contains(AluFlags::EXPENSIVE) => None,
            Op::Alu(_) => Some(1),
            op => op.is_pure().then_some(0),
        };
        // An index is saved in place of the offset that is made of it: half the bytes, and its form shows.
        let widens = |arg| {
            let resizes = matches!(func.op(inst), Op::Convert(how) if how.is_resize());
            resizes && func.ty(inst).bits() == 64 && func.ty(arg).bits() == 32
        };
        let of_operand = |&arg: &Value| match costs[arg] {
            _ if !divergence.is_varying(arg) => Some(0),
            None if widens(arg) => Some(0),
            cost => cost,
        };
        let operands: Option<u32> = func.args(inst).iter().map(of_operand).sum();
        let cost =
            own.zip(operands).map(|(own, operands)| own + operands).filter(|&cost| cost <= BUDGET);
        // One scalar for the group is cheap to save, but an argument is as cheap to read again.
        costs[inst] = cost.filter(|_| divergence.is_varying(inst) || func.args(inst).is_empty());
    }
    costs
}

struct Copier<'c> {
    costs: &'c SecondaryMap<Value, Option<u32>>,
    copies: FxHashMap<Value, Value>,
    built: Vec<Value>,
}

impl Copier<'_> {
    fn copy(&mut self, func: &mut Function, value: Value) -> Value {
        if let Some(&copy) = self.copies.get(&value) {
            return copy;
        }
        if self.costs[value].is_none() {
            return value;
        }
        let mut args = Values::from(func.args(value));
        args.iter_mut().for_each(|arg| *arg = self.copy(func, *arg));
        let copy = func.create(func.op(value), func.ty(value), &args, func.loc(value));
        self.built.push(copy);
        self.copies.insert(value, copy);
        copy
    }
}
