//! Loop-closed SSA: a value leaves the loop that defines it only along an edge.
//!
//! Lanes leave a loop in different rounds, and the phi at the exit is where each keeps its value.
//! A value gets a phi at each exit after which it is used, of all the loops around it at once. The
//! phis write one register, which the uses outside its innermost loop then read.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use trefoil_nir::analysis::{ControlFlow, Loop, defining_blocks};
use trefoil_nir::{Block, Function, Loc, Op, Reg, SecondaryMap, Type, Value};

use super::loops::funnel;
use super::registers::{localize_derefs, read_through_registers, registers_to_ssa};
use crate::liveness::Liveness;
use crate::opt::remove_dead_code;

pub fn close_loops(func: &mut Function) {
    localize_derefs(func);
    // New blocks and phis may use values from loops too, so a few rounds are needed.
    loop {
        func.sort_blocks();
        let (flow, homes) = (ControlFlow::new(func), defining_blocks(func));
        let has_left = |value: Value, user: Block| {
            flow.loops.innermost(homes[value]).is_some_and(|id| !flow.loops.contains(id, user))
        };
        let mut escaping: BTreeMap<Value, Vec<Block>> = BTreeMap::new();
        for block in func.blocks.keys() {
            for value in func.uses_in(block).filter(|&value| has_left(value, block)) {
                escaping.entry(value).or_default().push(block);
            }
        }
        if escaping.is_empty() {
            return;
        }
        let exits = live_exits(func, &flow, &homes, &escaping);
        if dedicate_targets(func, &flow, &exits) {
            continue;
        }

        let mut registers: FxHashMap<Value, Reg> = FxHashMap::default();
        for &value in escaping.keys() {
            registers.insert(value, func.registers.push(func.ty(value)));
        }
        for exit in &exits {
            for &source in &exit.sources {
                for edge in func.blocks[source].terminator.edges_to_mut(exit.target) {
                    edge.args.extend_from_slice(&exit.live);
                }
            }
        }
        read_through_registers(func, |value, user| {
            registers.get(&value).copied().filter(|_| has_left(value, user))
        });
        for exit in &exits {
            receive(func, exit, &registers);
        }
        registers_to_ssa(func);
        // Unused phis would seem to need closing in their turn.
        remove_dead_code(func);
    }
}

/// The edges to one block that leave the same loop, and none around it.
struct Exit {
    outermost: Loop,
    sources: Vec<Block>,
    target: Block,
    /// The values from that loop which are used after the exit.
    live: Vec<Value>,
}

/// `escaping` has the blocks outside each value's innermost loop that use it.
fn live_exits(
    func: &Function,
    ControlFlow { cfg, loops, .. }: &ControlFlow,
    homes: &SecondaryMap<Value, Block>,
    escaping: &BTreeMap<Value, Vec<Block>>,
) -> Vec<Exit> {
    let mut exits: Vec<Exit> = Vec::new();
    // Positions in `exits`.
    let mut leading_to: SecondaryMap<Block, Vec<usize>> = SecondaryMap::new();
    let mut leaving: SecondaryMap<Loop, Vec<usize>> = SecondaryMap::new();
    for target in func.blocks.keys() {
        let mut numbers: FxHashMap<Loop, usize> = FxHashMap::default();
        for &source in cfg.predecessors(target) {
            let left = || loops.around(source).take_while(|&id| !loops.contains(id, target));
            let Some(outermost) = left().last() else { continue };
            let number = *numbers.entry(outermost).or_insert(exits.len());
            if number == exits.len() {
                exits.push(Exit { outermost, sources: Vec::new(), target, live: Vec::new() });
                leading_to[target].push(number);
            }
            exits[number].sources.push(source);
            for id in left() {
                if leaving[id].last() != Some(&number) {
                    leaving[id].push(number);
                }
            }
        }
    }

    let mut liveness = Liveness::new(cfg);
    for (&value, users) in escaping {
        let own_loop = loops.innermost(homes[value]).expect("it escapes from a loop");
        let stays_in = |outer| users.iter().all(|&user| loops.contains(outer, user));
        // The usual case needs no search.
        if let [only] = leaving[own_loop][..]
            && loops[own_loop].parent.is_none_or(stays_in)
        {
            exits[only].live.push(value);
            continue;
        }
        for block in liveness.live_in(users.clone(), |block| loops.contains(own_loop, block)) {
            for &number in &leading_to[block] {
                if loops.contains(exits[number].outermost, homes[value]) {
                    exits[number].live.push(value);
                }
            }
        }
    }
    exits.retain(|exit| !exit.live.is_empty());
    exits
}

/// Gives each exit a target that nothing else leads to, and says whether any lacked one.
fn dedicate_targets(func: &mut Function, flow: &ControlFlow, exits: &[Exit]) -> bool {
    let mut changed = false;
    for exit in exits {
        if exit.sources.len() != flow.cfg.predecessors(exit.target).len() {
            funnel(func, &exit.sources, exit.target);
            changed = true;
        }
    }
    changed
}

/// Gives the target a phi for each live value, and makes it start by writing that to its register.
fn receive(func: &mut Function, exit: &Exit, registers: &FxHashMap<Value, Reg>) {
    let mut stores = Vec::new();
    for value in &exit.live {
        let phi = func.add_phi(exit.target, func.ty(*value));
        stores.push(func.create(Op::StoreReg(registers[value]), Type::VOID, &[phi], Loc::NONE));
    }
    func.blocks[exit.target].insts.splice(..0, stores);
}
