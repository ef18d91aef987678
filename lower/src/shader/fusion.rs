//! Merges relaxed products and sums into lerps and fused multiply-adds.

use rustc_hash::FxHashSet;
use trefoil_nir::AluOp::{FNeg, RelaxedAdd, RelaxedMul, RelaxedSub};
use trefoil_nir::analysis::Uses;
use trefoil_nir::{Builder, Function, Op, Value, float_bits, rewrite};

use super::either_order;

/// Finds `a * (1 - t) + b * t` and `a + (b - a) * t`, with their operands in any order.
pub fn recognise_lerps(func: &mut Function) -> bool {
    let uses = Uses::new(func);
    let is_used_once =
        |&inst: &Value| uses.users(inst).len() == 1 && !uses.steers_or_is_returned(inst);
    let used_once: FxHashSet<_> = func.insts().filter(is_used_once).collect();
    rewrite(func, |b, inst| {
        let factors = |product| {
            let factors = b.as_alu(product, RelaxedMul).filter(|_| used_once.contains(&product));
            factors.into_iter().flat_map(either_order)
        };
        let weighted = |[left, right]: [Value; 2]| {
            factors(left).find_map(|[from, rest]| {
                let matching = factors(right).find(|&[_, share]| is_complement(b, rest, share));
                matching.map(|[to, share]| [from, to, share])
            })
        };
        let stepped = |[from, step]: [Value; 2]| {
            factors(step).find_map(|[span, share]| {
                let [to, start] = b.as_alu(span, RelaxedSub)?;
                (start == from && used_once.contains(&span)).then_some([from, to, share])
            })
        };
        // A CPU would need doubles to round a lerp of halves as the table does.
        let terms = b.as_alu(inst, RelaxedAdd).filter(|_| b.ty(inst).bits() > 16)?;
        let [from, to, share] =
            either_order(terms).find_map(|terms| weighted(terms).or_else(|| stepped(terms)))?;
        Some(b.flrp(from, to, share))
    })
}

/// Whether `rest` is `1 - share`. Either may be a repeated scalar.
fn is_complement(b: &Builder<'_>, rest: Value, share: Value) -> bool {
    let one = float_bits(b.ty(rest).bits(), 1.0);
    b.as_alu(unrepeated(b, rest), RelaxedSub).is_some_and(|[whole, part]| {
        b.as_const(whole) == Some(one) && unrepeated(b, part) == unrepeated(b, share)
    })
}

fn unrepeated(b: &Builder<'_>, value: Value) -> Value {
    match (b.op(value), &b.args(value)[..]) {
        (Op::Vec, [first, others @ ..]) if others.iter().all(|other| other == first) => *first,
        _ => value,
    }
}

/// Only fuses a product that is used for nothing but sums, so that no work is added.
pub fn fuse_multiply_adds(func: &mut Function) -> bool {
    let uses = Uses::new(func);
    let is_fusable = |&inst: &Value| {
        func.op(inst) == Op::Alu(RelaxedMul) && is_only_summed(func, &uses, inst, true)
    };
    let fusable: FxHashSet<_> = func.insts().filter(is_fusable).collect();
    rewrite(func, |b, inst| {
        let Op::Alu(op @ (RelaxedAdd | RelaxedSub)) = b.op(inst) else { return None };
        let terms = [(b.arg(inst, 0), false), (b.arg(inst, 1), op == RelaxedSub)];
        let terms = terms.map(|(term, is_negated)| match b.as_alu(term, FNeg) {
            Some([inner]) => (inner, !is_negated),
            None => (term, is_negated),
        });
        // `p - p` has to stay zero.
        let [(product, is_subtracted), addend] = either_order(terms)
            .find(|[product, addend]| fusable.contains(&product.0) && product.0 != addend.0)?;
        let signed = |(value, is_negated)| if is_negated { b.fneg(value) } else { value };
        Some(b.ffma(signed((b.arg(product, 0), is_subtracted)), b.arg(product, 1), signed(addend)))
    })
}

fn is_only_summed(func: &Function, uses: &Uses, value: Value, may_be_negated: bool) -> bool {
    !uses.steers_or_is_returned(value)
        && uses.users(value).iter().all(|&user| match func.op(user) {
            Op::Alu(RelaxedAdd | RelaxedSub) => true,
            Op::Alu(FNeg) => may_be_negated && is_only_summed(func, uses, user, false),
            _ => false,
        })
}
