//! One walk down the dominator tree that folds constants, applies the algebraic rules, numbers
//! values, and follows only the branches that can be taken. Each feeds the others at once.

use std::mem;

use rustc_hash::FxHashMap;
use trefoil_nir::analysis::{Cfg, Dominators};
use trefoil_nir::{
    AluFlags, AluOp, Block, Builder, Function, Op, SecondaryMap, Terminator, Type, Value, Values,
};

use super::{Facts, algebra, fold};

/// Leaves what became unused to [`remove_dead_code`](super::remove_dead_code).
pub fn simplify(func: &mut Function, facts: &Facts<'_>) -> bool {
    let cfg = Cfg::new(func);
    let dominators = Dominators::new(&cfg);
    let mut walk = Walk {
        facts,
        dominators: &dominators,
        incoming: incoming_values(func, &cfg, &dominators),
        replaced: SecondaryMap::new(),
        numbered: FxHashMap::default(),
        changed: false,
    };
    let b = &Builder::new(func);
    for block in dominators.preorder(&cfg) {
        let incoming = mem::take(&mut walk.incoming[block]);
        if incoming.is_reached || incoming.is_side_entry || block == Block::ENTRY {
            b.switch_to(block);
            walk.visit_phis(b, &incoming);
            walk.visit_insts(b);
            b.edit_terminator(block, |terminator| walk.visit_terminator(b, terminator));
        }
    }
    let renumbered = func.sort_blocks();
    walk.changed || renumbered
}

/// What the edges into a block pass, as far as the walk has come.
#[derive(Clone, Default)]
struct Incoming {
    is_reached: bool,
    /// Whether an edge that the walk comes to later may be the only way in, as in a cycle with
    /// several entries.
    is_side_entry: bool,
    args: Vec<Values>,
}

/// Edges that go back are taken on trust, since the walk comes to them too late.
fn incoming_values(
    func: &Function,
    cfg: &Cfg,
    dominators: &Dominators,
) -> SecondaryMap<Block, Incoming> {
    let mut incoming: SecondaryMap<Block, Incoming> = SecondaryMap::new();
    for &block in cfg.order() {
        for edge in func.blocks[block].terminator.edges() {
            if cfg.position(edge.target) <= cfg.position(block) {
                incoming[edge.target].args.push(Values::from_slice(&edge.args));
                incoming[edge.target].is_side_entry |= !dominators.dominates(edge.target, block);
            }
        }
    }
    incoming
}

struct Walk<'a> {
    facts: &'a Facts<'a>,
    dominators: &'a Dominators,
    incoming: SecondaryMap<Block, Incoming>,
    replaced: SecondaryMap<Value, Option<Value>>,
    numbered: FxHashMap<(Op, Type, Values), (Value, Block)>,
    changed: bool,
}

impl Walk<'_> {
    fn resolve(&self, mut value: Value) -> Value {
        while let Some(replacement) = self.replaced[value] {
            value = replacement;
        }
        value
    }

    fn replace(&mut self, old: Value, new: Value) {
        self.replaced[old] = Some(new);
        self.changed = true;
    }

    /// Replaces a phi that only ever has one value, or always has another phi's.
    fn visit_phis(&mut self, b: &Builder<'_>, incoming: &Incoming) {
        // Otherwise they are parameters, or all their sources have yet to be simplified.
        if !incoming.is_reached {
            return;
        }
        let phis = b.func().blocks[b.block()].phis.clone();
        let mut by_sources: FxHashMap<Values, Value> = FxHashMap::default();
        for (index, phi) in phis.into_iter().enumerate() {
            let sources: Values =
                incoming.args.iter().map(|args| self.resolve(args[index])).collect();
            let mut others = sources.iter().copied().filter(|&source| source != phi);
            let only = others.next().filter(|&first| others.all(|other| other == first));
            match only.unwrap_or_else(|| *by_sources.entry(sources).or_insert(phi)) {
                same if same == phi => {}
                other => self.replace(phi, other),
            }
        }
    }

    fn visit_insts(&mut self, b: &Builder<'_>) {
        let block = b.block();
        let mut pending = b.edit(|func| mem::take(&mut func.blocks[block].insts));
        pending.reverse();
        while let Some(inst) = pending.pop() {
            let settled = b.edit(|func| {
                func.args_mut(inst).iter_mut().for_each(|arg| *arg = self.resolve(*arg));
                order_operands(func, inst);
                b.set_loc(func.loc(inst));
                func.blocks[block].insts.len()
            });
            let simpler =
                fold::fold(b, inst, self.facts).or_else(|| algebra::apply(b, inst, self.facts));
            // What a rule built is simplified in its turn.
            let built = b.edit(|func| func.blocks[block].insts.split_off(settled));
            if simpler.is_some() {
                pending.extend(built.into_iter().rev());
            }
            match simpler.or_else(|| self.earlier_twin(b, inst)) {
                Some(value) => self.replace(inst, value),
                None => b.append(inst),
            }
        }
    }

    fn earlier_twin(&mut self, b: &Builder<'_>, inst: Value) -> Option<Value> {
        let op = Some(b.op(inst)).filter(|op| op.is_pure())?;
        let known =
            self.numbered.entry((op, b.ty(inst), b.args(inst))).or_insert((inst, b.block()));
        if !self.dominators.dominates(known.1, b.block()) {
            *known = (inst, b.block());
        }
        Some(known.0).filter(|&twin| twin != inst)
    }

    fn visit_terminator(&mut self, b: &Builder<'_>, terminator: &mut Terminator) {
        terminator.values_mut().for_each(|value| *value = self.resolve(*value));
        if let Terminator::Branch(condition, edges) = terminator
            && let Some([opposite, truth]) = b.as_alu(*condition, AluOp::IXor)
            && b.as_const(truth) == Some(1)
        {
            *condition = opposite;
            edges.reverse();
            self.changed = true;
        }
        if let Some(selector) = terminator.selector() {
            let edges = terminator.edges();
            let only = edges.iter().all(|edge| *edge == edges[0]).then_some(0);
            if let Some(taken) =
                b.as_const(selector).map(|bits| terminator.edge_taken(bits)).or(only)
            {
                *terminator = Terminator::Jump(edges[taken].clone());
                self.changed = true;
            }
        }
        for edge in terminator.edges() {
            let incoming = &mut self.incoming[edge.target];
            incoming.is_reached = true;
            incoming.args.push(Values::from_slice(&edge.args));
        }
    }
}

/// Puts a constant second and otherwise the older value first, so that rules and twins match.
fn order_operands(func: &mut Function, inst: Value) {
    if let (Op::Alu(op), &[a, b, ..]) = (func.op(inst), func.args(inst))
        && op.flags().contains(AluFlags::COMMUTATIVE)
        && (func.as_const(a).is_some(), a) > (func.as_const(b).is_some(), b)
    {
        func.args_mut(inst).swap(0, 1);
    }
}
