//! Loop-closed SSA: a value leaves the loop that defines it only along an edge.
//!
//! Lanes leave a loop in different rounds, and the phi at the exit is where each keeps its value.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use trefoil_nir::analysis::{ControlFlow, Loop, defining_blocks};
use trefoil_nir::{Block, Function, Loc, Op, Reg, Type, Value};

use super::loops::funnel;
use super::registers::{localize_derefs, read_through_registers, registers_to_ssa};
use crate::liveness::Liveness;

/// The values that leave one loop, each with the blocks outside it that use it.
type Escapes = BTreeMap<Value, Vec<Block>>;

/// A way out of a loop.
#[derive(Default)]
struct Exit {
    /// The loop's blocks that take it.
    sources: Vec<Block>,
    /// The loop's values that are used after it.
    live: Vec<Value>,
}

/// Closes one level of loops at a time, from the inside out.
pub fn close_loops(func: &mut Function) {
    localize_derefs(func);
    loop {
        func.sort_blocks();
        let (flow, homes) = (ControlFlow::new(func), defining_blocks(func));
        let left_loop = |value: Value, user: Block| {
            flow.loops.innermost(homes[value]).filter(|&id| !flow.loops.contains(id, user))
        };
        let mut escaping: BTreeMap<Loop, Escapes> = BTreeMap::new();
        for block in func.blocks.keys() {
            for value in func.uses_in(block) {
                if let Some(id) = left_loop(value, block) {
                    escaping.entry(id).or_default().entry(value).or_default().push(block);
                }
            }
        }
        if escaping.is_empty() {
            return;
        }
        // Nested loops may share exits, so the outer one waits for a fresh analysis.
        for id in escaping.keys().copied().collect::<Vec<_>>() {
            for outer in flow.loops.around(flow.loops[id].header).skip(1) {
                escaping.remove(&outer);
            }
        }

        let mut registers: FxHashMap<Value, Reg> = FxHashMap::default();
        for &value in escaping.values().flat_map(Escapes::keys) {
            registers.insert(value, func.registers.push(func.ty(value)));
        }
        let mut liveness = Liveness::new(&flow.cfg);
        let mut exits = Vec::new();
        for (id, escapes) in escaping {
            exits.extend(live_exits(func, &flow, id, escapes, &mut liveness));
        }
        for (target, exit) in &mut exits {
            // The phis need a block that nothing else leads to.
            if exit.sources.len() != flow.cfg.predecessors(*target).len() {
                *target = funnel(func, &exit.sources, *target);
            }
        }
        read_through_registers(func, |value, user| {
            registers.get(&value).copied().filter(|_| left_loop(value, user).is_some())
        });
        for (target, exit) in exits {
            pass_along(func, &exit, target, &registers);
        }
        registers_to_ssa(func);
    }
}

/// The exits after which some value of the loop is used, each with the block that it leads to.
fn live_exits(
    func: &Function,
    flow: &ControlFlow,
    id: Loop,
    escapes: Escapes,
    liveness: &mut Liveness<'_>,
) -> BTreeMap<Block, Exit> {
    let is_inside = |block| flow.loops.contains(id, block);
    let mut exits: BTreeMap<Block, Exit> = BTreeMap::new();
    for &block in &flow.loops[id].blocks {
        for target in func.blocks[block].terminator.successors().filter(|&it| !is_inside(it)) {
            let sources = &mut exits.entry(target).or_default().sources;
            if sources.last() != Some(&block) {
                sources.push(block);
            }
        }
    }
    for (value, users) in escapes {
        let live_in = match exits.len() {
            1 => exits.keys().copied().collect(),
            _ => liveness.live_in(users, is_inside),
        };
        for block in live_in {
            if let Some(exit) = exits.get_mut(&block) {
                exit.live.push(value);
            }
        }
    }
    exits.retain(|_, exit| !exit.live.is_empty());
    exits
}

/// Gives `target` a phi for each live value, and makes it start by writing that to its register.
fn pass_along(func: &mut Function, exit: &Exit, target: Block, registers: &FxHashMap<Value, Reg>) {
    for &source in &exit.sources {
        for edge in func.blocks[source].terminator.edges_to_mut(target) {
            edge.args.extend_from_slice(&exit.live);
        }
    }
    let mut stores = Vec::new();
    for value in &exit.live {
        let phi = func.add_phi(target, func.ty(*value));
        stores.push(func.create(Op::StoreReg(registers[value]), Type::VOID, &[phi], Loc::NONE));
    }
    func.blocks[target].insts.splice(..0, stores);
}
