//! Clamping to [0, 1], which a GPU does for nothing at the end of another operation.

use rustc_hash::FxHashSet;
use trefoil_nir::AluOp::{FSat, RelaxedMax, RelaxedMin, Select};
use trefoil_nir::analysis::Uses;
use trefoil_nir::{AluOp, Builder, Function, Op, Value, float_bits, rewrite};

use super::either_order;

/// Finds `min(max(x, 0), 1)`, nested either way and with its operands in any order.
pub fn recognise(func: &mut Function) -> bool {
    const BOUNDS: [(AluOp, f64); 2] = [(RelaxedMin, 1.0), (RelaxedMax, 0.0)];
    rewrite(func, |b, inst| {
        let clamped = |[outer, inner]: [_; 2]| bounded(b, bounded(b, inst, outer)?, inner);
        either_order(BOUNDS).find_map(clamped).map(|x| b.fsat(x))
    })
}

/// `x`, if `value` is `op` of `x` and `bound`.
fn bounded(b: &Builder<'_>, value: Value, (op, bound): (AluOp, f64)) -> Option<Value> {
    let operands = b.as_alu(value, op)?;
    let bound = float_bits(b.ty(value).bits(), bound);
    either_order(operands).find(|&[_, other]| b.as_const(other) == Some(bound)).map(|[x, _]| x)
}

/// A chain of `else if`s is a chain of joins, of which each round crosses one.
const MOST_ROUNDS: usize = 8;

/// Moves a saturate from a join to what is joined, where it may fold or meet another.
pub fn push_through_joins(func: &mut Function) -> bool {
    let mut changed = false;
    for _ in 0..MOST_ROUNDS {
        let mut progress = push_through_phis(func);
        progress |= push_through_selects(func);
        if !progress {
            break;
        }
        changed = true;
    }
    changed
}

fn is_only_saturated(func: &Function, uses: &Uses, value: Value) -> bool {
    !uses.steers_or_is_returned(value)
        && !uses.users(value).is_empty()
        && uses.users(value).iter().all(|&user| func.op(user) == Op::Alu(FSat))
}

fn push_through_phis(func: &mut Function) -> bool {
    let uses = Uses::new(func);
    let phis = func.blocks.values().skip(1).flat_map(|block| &block.phis).copied();
    let chosen: FxHashSet<_> = phis.filter(|&phi| is_only_saturated(func, &uses, phi)).collect();
    if chosen.is_empty() {
        return false;
    }
    rewrite(func, |b, inst| b.as_alu(inst, FSat).map(|[x]| x).filter(|x| chosen.contains(x)));
    func.edit_terminators(|b, terminator| {
        for edge in terminator.edges_mut() {
            let phis = b.func().blocks[edge.target].phis.clone();
            for (arg, phi) in edge.args.iter_mut().zip(phis) {
                if chosen.contains(&phi) {
                    *arg = b.fsat(*arg);
                }
            }
        }
    });
    true
}

/// A select runs both arms, so this only pays where one of them needs no saturate.
fn push_through_selects(func: &mut Function) -> bool {
    let uses = Uses::new(func);
    let is_select = |&inst: &Value| func.op(inst) == Op::Alu(Select);
    let selects = func.insts().filter(is_select);
    let chosen: FxHashSet<_> = selects.filter(|&it| is_only_saturated(func, &uses, it)).collect();
    rewrite(func, |b, inst| {
        let [joined] = b.as_alu(inst, FSat).filter(|[joined]| chosen.contains(joined))?;
        let [condition, x, y] = b.as_alu(joined, Select)?;
        let is_free = |arm| matches!(b.op(arm), Op::Const | Op::Alu(FSat));
        (is_free(x) || is_free(y)).then(|| b.select(condition, b.fsat(x), b.fsat(y)))
    })
}
