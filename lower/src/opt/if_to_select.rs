//! Turns branches around a little arithmetic into selects, and chains of tests into one.

use std::mem;

use trefoil_nir::{
    AluFlags, AluOp, Block, Builder, Edge, Function, Op, SecondaryMap, Terminator, Value,
};

/// The most work, in scalar operations, that an arm may have to be run unconditionally.
const BUDGET: usize = 12;

/// Never runs a memory access that the program would not have run.
pub fn if_to_select(func: &mut Function) -> bool {
    func.sort_blocks();
    let mut entries: SecondaryMap<Block, u32> = SecondaryMap::new();
    func.edges().for_each(|edge| entries[edge.target] += 1);
    let blocks = func.blocks.keys();
    let b = &Builder::new(func);
    let mut changed = false;
    for block in blocks.rev() {
        let (terminator, loc) =
            b.edit(|func| (func.blocks[block].terminator.clone(), func.blocks[block].loc));
        let Terminator::Branch(condition, edges) = terminator else { continue };
        b.switch_to(block);
        b.set_loc(loc);
        let arms = edges.each_ref().map(|edge| cheap_arm(&b.func(), edge, entries[edge.target]));
        let flattened = flatten(b, condition, &edges, &arms);
        if let Some(shared) = flattened.or_else(|| fuse_tests(b, condition, &edges, &arms)) {
            entries[shared] -= 1;
            changed = true;
        }
    }
    changed | func.sort_blocks()
}

/// How the target of `edge` ends, if nothing else leads there and it may as well always run.
fn cheap_arm(func: &Function, edge: &Edge, entries: u32) -> Option<Terminator> {
    let arm = &func.blocks[edge.target];
    let cost = |inst: Value| match func.op(inst) {
        Op::Alu(op) if op.flags().contains(AluFlags::EXPENSIVE) => None,
        Op::Alu(AluOp::FDiv | AluOp::FSqrt) => Some(6 * func.ty(inst).components()),
        Op::Alu(_) | Op::Convert(_) => Some(func.ty(inst).components()),
        Op::FindObject | Op::FindShadow | Op::Builtin(_) => None,
        op => op.is_pure().then_some(0),
    };
    let total: usize = arm.insts.iter().map(|&inst| cost(inst)).sum::<Option<_>>()?;
    (entries == 1 && arm.phis.is_empty() && total <= BUDGET).then(|| arm.terminator.clone())
}

/// Moves an arm's instructions to the current block, and leaves it empty.
fn absorb(b: &Builder<'_>, arm: Block) {
    b.edit(|func| mem::take(&mut func.blocks[arm]))
        .insts
        .into_iter()
        .for_each(|inst| b.append(inst));
}

/// One edge for two with the same target.
fn blend(b: &Builder<'_>, condition: Value, then: &Edge, otherwise: &Edge) -> Edge {
    let choose = |(&x, &y)| if x == y { x } else { b.select(condition, x, y) };
    let args = then.args.iter().zip(&otherwise.args).map(choose).collect();
    Edge { target: then.target, args }
}

/// Handles arms that meet again at once. Gives the block where they do.
fn flatten(
    b: &Builder<'_>,
    condition: Value,
    edges: &[Edge; 2],
    arms: &[Option<Terminator>; 2],
) -> Option<Block> {
    let onward = [0, 1].map(|side| match &arms[side] {
        Some(Terminator::Jump(onward)) => onward,
        _ => &edges[side],
    });
    if onward[0].target != onward[1].target {
        return None;
    }
    for (edge, onward) in edges.iter().zip(onward) {
        if edge.target != onward.target {
            absorb(b, edge.target);
        }
    }
    b.terminate(Terminator::Jump(blend(b, condition, onward[0], onward[1])));
    Some(onward[0].target)
}

/// Handles an arm that tests again and may go where the other arm does, as `a || b` has.
/// Gives that block.
fn fuse_tests(
    b: &Builder<'_>,
    condition: Value,
    edges: &[Edge; 2],
    arms: &[Option<Terminator>; 2],
) -> Option<Block> {
    let (side, inner_side, inner, inner_edges) = (0..2).find_map(|side| {
        let Some(Terminator::Branch(inner, inner_edges)) = &arms[side] else { return None };
        let inner_side =
            inner_edges.iter().position(|edge| edge.target == edges[1 - side].target)?;
        Some((side, inner_side, *inner, inner_edges))
    })?;
    absorb(b, edges[side].target);
    let takes = |condition, side| if side == 0 { condition } else { b.inot(condition) };
    let enters = takes(condition, side);
    let goes_on = b.iand(enters, takes(inner, 1 - inner_side));
    let shared = blend(b, enters, &inner_edges[inner_side], &edges[1 - side]);
    b.branch(goes_on, inner_edges[1 - inner_side].clone(), shared);
    Some(edges[1 - side].target)
}
