//! Constant folding, by the same definitions that the simulator runs.

use smallvec::SmallVec;
use trefoil_nir::{Builder, Function, Op, Space, Value, Values};

use super::Facts;
use crate::pointers::constant_place;

/// The constant that `inst` gives, if its operands decide it.
pub fn fold(b: &Builder<'_>, inst: Value, facts: &Facts<'_>) -> Option<Value> {
    let ty = b.ty(inst);
    let component = |index| match b.op(inst) {
        Op::LoadDeref(access) if !access.is_volatile() => {
            read_constant(&b.func(), inst, index, facts)
        }
        _ => evaluate(&b.func(), inst, |arg| component_of(&b.func(), arg, index)),
    };
    let components =
        (0..ty.components()).map(|index| Some(b.constant(ty.element(), component(index)?)));
    let components: Values = components.collect::<Option<_>>()?;
    (!components.is_empty()).then(|| b.vec(&components))
}

/// One component of the result of arithmetic, given that component of each operand.
pub fn evaluate(
    func: &Function,
    inst: Value,
    mut operand: impl FnMut(Value) -> Option<u64>,
) -> Option<u64> {
    let args = func.args(inst);
    match func.op(inst) {
        Op::Alu(op) => {
            let operands: SmallVec<[u64; 3]> =
                args.iter().map(|&arg| operand(arg)).collect::<Option<_>>()?;
            op.eval(func.ty(args[op.sizing_operand()]).bits(), &operands)
        }
        Op::Convert(conversion) => {
            Some(conversion.eval(func.ty(args[0]).bits(), func.ty(inst).bits(), operand(args[0])?))
        }
        _ => None,
    }
}

fn component_of(func: &Function, value: Value, index: usize) -> Option<u64> {
    func.as_const(if func.op(value) == Op::Vec { func.args(value)[index] } else { value })
}

/// One component of a load from a known place in a constant variable.
fn read_constant(func: &Function, load: Value, index: usize, facts: &Facts<'_>) -> Option<u64> {
    let (root, offset) = constant_place(func, func.args(load)[0])?;
    let Op::DerefGlobal(id) = func.op(root) else { return None };
    let (global, ty) = (&facts.globals[id], func.ty(load));
    let is_plain_data = global.space == Space::Constant && global.relocations.is_empty();
    if !is_plain_data || offset.checked_add(ty.bytes().into())? > global.size {
        return None;
    }
    let size = ty.element().bytes() as usize;
    let start = offset as usize + index * size;
    let byte = |at: usize| u64::from(global.initializer.get(at).copied().unwrap_or(0));
    Some((start..start + size).rev().fold(0, |bits, at| bits << 8 | byte(at)))
}
