//! Loop-closed SSA: a value leaves the loop that defines it only along an edge.
//!
//! Lanes leave a loop in different rounds, and the phi at the exit is where each keeps its value.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use trefoil_nir::analysis::{ControlFlow, Loop, defining_blocks};
use trefoil_nir::{Block, Function, Loc, Op, Reg, Type, Value};

use super::loops::funnel;
use super::registers::{localize_derefs, read_through_registers, registers_to_ssa};

/// Closes one level of loops at a time, from the inside out.
pub fn close_loops(func: &mut Function) {
    localize_derefs(func);
    loop {
        func.sort_blocks();
        let (flow, homes) = (ControlFlow::new(func), defining_blocks(func));
        let left_loop = |value: Value, user: Block| {
            flow.loops.innermost(homes[value]).filter(|&id| !flow.loops.contains(id, user))
        };
        let mut escaping: BTreeMap<Loop, Vec<Value>> = BTreeMap::new();
        for block in func.blocks.keys() {
            for value in func.uses_in(block) {
                left_loop(value, block).inspect(|&id| escaping.entry(id).or_default().push(value));
            }
        }
        if escaping.is_empty() {
            return;
        }
        // Nested loops may share exits, so the outer one waits for a fresh analysis.
        for id in escaping.keys().copied().collect::<Vec<_>>() {
            flow.loops
                .around(flow.loops[id].header)
                .skip(1)
                .for_each(|outer| _ = escaping.remove(&outer));
        }

        let mut registers: FxHashMap<Value, Reg> = FxHashMap::default();
        for values in escaping.values_mut() {
            values.sort_unstable();
            values.dedup();
            registers
                .extend(values.iter().map(|&value| (value, func.registers.push(func.ty(value)))));
        }
        let exits: Vec<_> = escaping.keys().map(|&id| exit_blocks(func, &flow, id)).collect();
        read_through_registers(func, |value, user| {
            registers.get(&value).copied().filter(|_| left_loop(value, user).is_some())
        });
        for (values, exits) in escaping.values().zip(exits) {
            for (exit, sources) in exits {
                for &value in values {
                    let is_set = |source| flow.dominators.dominates(homes[value], source);
                    let phi = pass_along(func, value, &sources, is_set, exit);
                    let store =
                        func.create(Op::StoreReg(registers[&value]), Type::VOID, &[phi], Loc::NONE);
                    func.blocks[exit].insts.insert(0, store);
                }
            }
        }
        registers_to_ssa(func);
    }
}

/// Makes sure that the loop's exits lead to blocks that nothing else leads to, and gives each with
/// the blocks that it is reached from.
fn exit_blocks(func: &mut Function, flow: &ControlFlow, id: Loop) -> Vec<(Block, Vec<Block>)> {
    let mut exits: BTreeMap<Block, Vec<Block>> = BTreeMap::new();
    for &block in &flow.loops[id].blocks {
        let targets = func.blocks[block].terminator.successors();
        for target in targets.filter(|&target| !flow.loops.contains(id, target)) {
            exits.entry(target).or_default().push(block);
        }
    }
    let dedicate = |(target, mut sources): (Block, Vec<Block>)| {
        sources.dedup();
        let is_shared = sources.len() != flow.cfg.predecessors(target).len();
        (if is_shared { funnel(func, &sources, target) } else { target }, sources)
    };
    exits.into_iter().map(dedicate).collect()
}

/// A new phi of `exit` that is `value`. Where that is not set, nothing will read the phi.
fn pass_along(
    func: &mut Function,
    value: Value,
    sources: &[Block],
    is_set: impl Fn(Block) -> bool,
    exit: Block,
) -> Value {
    for &source in sources {
        let arg = if is_set(source) { value } else { func.constant(func.ty(value), 0) };
        let edges = func.blocks[source].terminator.edges_mut().iter_mut();
        edges.filter(|edge| edge.target == exit).for_each(|edge| edge.args.push(arg));
    }
    func.add_phi(exit, func.ty(value))
}
