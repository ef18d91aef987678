//! Moves loads that a loop repeats, from places that it does not change, to before the loop.

use rustc_hash::{FxHashMap, FxHashSet};
use trefoil_nir::analysis::{ControlFlow, Loop, Reach, defining_blocks};
use trefoil_nir::{Block, Builder, Effects, Function, Op, SecondaryMap, Terminator, Value, Values};

use super::Facts;
use crate::form::simplify_loops;

/// A load only moves if the first round would have made it, so no fault is invented. Where the
/// header can leave the loop at once, its test is made beforehand too.
pub fn hoist_loads(func: &mut Function, facts: &Facts<'_>) -> bool {
    let mut changed = hoist_from(Part::Header, func, facts);
    changed |= hoist_from(Part::Body, func, facts);
    changed
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    /// It runs at least once, so its loads need no test.
    Header,
    Body,
}

fn hoist_from(part: Part, func: &mut Function, facts: &Facts<'_>) -> bool {
    simplify_loops(func);
    let (flow, homes) = (ControlFlow::new(func), defining_blocks(func));
    let choose = |(id, _)| (id, invariant_loads(func, &flow, &homes, (id, part), facts));
    let chosen: Vec<_> =
        flow.loops.iter().map(choose).filter(|found| !found.1.is_empty()).collect();
    let mut moved = FxHashMap::default();
    // Outer loops first: an inner loop's test may go into an outer header, and pass for its own.
    for (id, loads) in chosen.iter().rev() {
        let leaving: FxHashSet<_> = loads.iter().copied().collect();
        for block in loads.chunk_by(|&a, &b| homes[a] == homes[b]).map(|run| homes[run[0]]) {
            func.blocks[block].insts.retain(|inst| !leaving.contains(inst));
        }
        moved.extend(loads.iter().copied().zip(load_before(func, &flow, (*id, part), loads)));
    }
    func.replace_uses(|value| moved.get(&value).copied().unwrap_or(value));
    !chosen.is_empty()
}

fn invariant_loads(
    func: &Function,
    ControlFlow { cfg, dominators, loops }: &ControlFlow,
    homes: &SecondaryMap<Value, Block>,
    (id, part): (Loop, Part),
    facts: &Facts<'_>,
) -> Vec<Value> {
    let (header, blocks) = (loops[id].header, &loops[id].blocks);
    let own_blocks = blocks.iter().filter(|&&block| {
        (block == header) == (part == Part::Header) && loops.innermost(block) == Some(id)
    });
    let is_invariant = |inst: &Value| {
        matches!(func.op(*inst), Op::Load(_, access) if !access.is_volatile())
            && func.args(*inst).iter().all(|&arg| !loops.contains(id, homes[arg]))
    };
    let mut loads: Vec<_> = own_blocks
        .flat_map(|&block| &func.blocks[block].insts)
        .copied()
        .filter(is_invariant)
        .collect();
    let can_be_tested = func.blocks[header].insts.iter().all(|&inst| func.op(inst).is_pure())
        && !matches!(func.blocks[header].terminator, Terminator::Switch { .. });
    if loads.is_empty() || (part == Part::Body && !can_be_tested) {
        return Vec::new();
    }
    let mut written = FxHashSet::default();
    for &inst in blocks.iter().flat_map(|&block| &func.blocks[block].insts) {
        match func.op(inst) {
            Op::Store(..) => {
                written.extend(func.memory_access(inst).map(|at| Reach::of(func, &at)))
            }
            op if op.effects().contains(Effects::WRITES) => return Vec::new(),
            _ => {}
        }
    }
    let leaves = |block: &&Block| {
        **block != header
            && func.blocks[**block].terminator.successors().any(|to| !loops.contains(id, to))
    };
    let latches = cfg.predecessors(header).iter().filter(|&&from| loops.contains(id, from));
    let mut ends = blocks.iter().filter(leaves).chain(latches).copied();
    // The last block that a round is sure to pass, however it ends.
    let mut sure = ends.next().expect("a loop has a latch");
    for end in ends {
        if !dominators.dominates(sure, end) {
            sure = dominators.common_ancestor(cfg, sure, end);
        }
    }
    let mut is_written: FxHashMap<Reach, bool> = FxHashMap::default();
    loads.retain(|&load| {
        let reach = Reach::of(func, &func.memory_access(load).expect("it is a load"));
        let overlaps = |store: &Reach| store.may_overlap(reach, facts.are_buffers_disjoint);
        dominators.dominates(homes[load], sure)
            && !*is_written.entry(reach).or_insert_with(|| written.iter().any(overlaps))
    });
    loads
}

/// Gives what stands for each load.
fn load_before(
    func: &mut Function,
    flow: &ControlFlow,
    (id, part): (Loop, Part),
    loads: &[Value],
) -> Values {
    let header = flow.loops[id].header;
    let preheader = flow.dominators.parent(header).expect("the entry heads no loop");
    let (data, entry) = (func.blocks[header].clone(), func.blocks[preheader].terminator.clone());
    let b = &Builder::new(func);
    b.switch_to(preheader);
    let copy = |inst: Value, args: &[Value]| {
        b.set_loc(b.func().loc(inst));
        b.emit(b.op(inst), b.ty(inst), args)
    };
    let load_all = || loads.iter().map(|&load| copy(load, &b.args(load))).collect::<Values>();
    let is_inside = |edge: &trefoil_nir::Edge| flow.loops.contains(id, edge.target);
    let results = match &data.terminator {
        Terminator::Branch(condition, edges)
            if part == Part::Body && !edges.iter().all(is_inside) =>
        {
            let mut first: FxHashMap<_, _> =
                data.phis.iter().copied().zip(entry.edges()[0].args.clone()).collect();
            for &inst in &data.insts {
                let args: Values =
                    b.args(inst).iter().map(|arg| *first.get(arg).unwrap_or(arg)).collect();
                first.insert(inst, copy(inst, &args));
            }
            let holds = *first.get(condition).unwrap_or(condition);
            let zeros = || loads.iter().map(|&load| b.constant(b.ty(load), 0)).collect();
            b.if_else(if is_inside(&edges[0]) { holds } else { b.inot(holds) }, load_all, zeros)
        }
        _ => load_all(),
    };
    b.terminate(entry);
    results
}
