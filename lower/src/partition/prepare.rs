//! Brings a kernel into the shape that the scheduler works on.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use trefoil_nir::analysis::{ControlFlow, execution_order};
use trefoil_nir::{
    Block, Function, Module, Op, PassLimits, Rewrite, SecondaryMap, Terminator, Type, Value,
    rewrite,
};

use super::constructs::Finder;
use crate::Error;
use crate::form::{add_dispatcher, funnel, to_engine_form};
use crate::resources::counted::{Counted, scalars};
use crate::split_vectors::split_vectors;

/// A copy in engine form of a kernel's function, whose calls have been inlined. If it had been
/// split before, its intermediates are values again.
pub fn whole_kernel(entry: &Function) -> Result<Function, Error> {
    if !entry.params().is_empty() || entry.insts().any(|inst| entry.ty(inst) == Type::DEREF) {
        return Err(Error::NotLowered(entry.name.to_string()));
    }
    let mut func = entry.clone();
    let mut registers = FxHashMap::default();
    rewrite(&mut func, |b, inst| {
        let mut register =
            |at, ty| *registers.entry((at, ty)).or_insert_with(|| b.add_register(ty));
        match b.op(inst) {
            Op::SaveIntermediate(at) => {
                let value = b.arg(inst, 0);
                b.store_reg(register(at, b.ty(value)), value);
                Rewrite::Remove
            }
            Op::RestoreIntermediate(at) => Rewrite::Replace(b.load_reg(register(at, b.ty(inst)))),
            _ => Rewrite::Keep,
        }
    });
    // Nothing reads what a kernel returns.
    func.results.clear();
    for block in func.blocks.values_mut() {
        if let Terminator::Return(results) = &mut block.terminator {
            results.clear();
        }
    }
    to_engine_form(&mut func);
    Ok(func)
}

pub fn scalarized(func: Function) -> Function {
    let mut module = Module::default();
    let id = module.functions.push(func);
    split_vectors(&mut module, 1, 1);
    to_engine_form(&mut module.functions[id]);
    module.functions[id].clone()
}

/// Takes a function in engine form. Afterwards its loops are no longer closed, and:
///
/// - each construct that fits a pass ends at a block that nothing else leads to;
/// - edges from one block to one target pass the same values;
/// - no phi of a loop's header is given another phi of that header.
pub fn shape_control_flow(func: &mut Function, limits: &PassLimits) {
    if func.blocks.len() == 1 {
        return;
    }
    separate_repeated_edges(func);
    to_engine_form(func);
    if gather_loop_exits(func, limits) {
        to_engine_form(func);
    }
    remove_lone_phis(func);
    copy_rotating_phis(func);
    close_constructs(func, limits);
    func.reorder_blocks(&execution_order(&ControlFlow::new(func)));
}

fn separate_repeated_edges(func: &mut Function) {
    func.edit_terminators(|b, terminator| {
        let mut first_args = FxHashMap::default();
        for edge in terminator.edges_mut() {
            if *first_args.entry(edge.target).or_insert_with(|| edge.args.clone()) != edge.args {
                b.split_edge(edge);
            }
        }
    });
}

/// A small loop whose exits only meet far away, as with a `return` in it, gets a single exit. It can
/// then be one node, after which the sequencer chooses the way on.
fn gather_loop_exits(func: &mut Function, limits: &PassLimits) -> bool {
    let (counted, flow) = (Counted::new(func), ControlFlow::new(func));
    let finder = Finder::new(&counted, &flow, limits);
    let mut chosen: Vec<(Vec<Block>, Vec<Block>)> = Vec::new();
    let mut taken = None;
    for block in func.blocks.keys() {
        if Some(block) <= taken {
            continue;
        }
        if let Some(construct) = finder.fitting_at(block) {
            taken = Some(construct.last);
        } else if let Some(id) = flow.loops.headed_by(block)
            && finder.may_fit(&flow.loops[id].blocks)
        {
            let blocks = &flow.loops[id].blocks;
            let targets =
                blocks.iter().flat_map(|&block| func.blocks[block].terminator.successors());
            let exits: BTreeSet<_> = targets.filter(|&to| !flow.loops.contains(id, to)).collect();
            if exits.len() > 1 {
                taken = blocks.iter().max().copied();
                chosen.push((blocks.clone(), exits.into_iter().collect()));
            }
        }
    }
    for (blocks, exits) in &chosen {
        add_dispatcher(func, blocks, exits);
    }
    !chosen.is_empty()
}

/// Each work-item has its own intermediates, so a value needs no phi to leave a loop.
fn remove_lone_phis(func: &mut Function) {
    let mut entries: SecondaryMap<Block, u32> = SecondaryMap::new();
    for edge in func.edges() {
        entries[edge.target] += 1;
    }
    let mut replaced: SecondaryMap<Value, Option<Value>> = SecondaryMap::new();
    func.edit_terminators(|b, terminator| {
        for edge in terminator.edges_mut().iter_mut().filter(|edge| entries[edge.target] == 1) {
            let phis = b.edit(|func| std::mem::take(&mut func.blocks[edge.target].phis));
            for (phi, arg) in phis.into_iter().zip(edge.args.drain(..)) {
                replaced[phi] = Some(replaced[arg].unwrap_or(arg));
            }
        }
    });
    func.replace_uses(|value| replaced[value].unwrap_or(value));
}

/// A header's phis may be overwritten in different passes, so one that moves to another is copied first.
fn copy_rotating_phis(func: &mut Function) {
    func.edit_terminators(|b, terminator| {
        let Terminator::Jump(edge) = terminator else { return };
        if edge.target > b.block() {
            return;
        }
        let phis = b.func().blocks[edge.target].phis.clone();
        let all: BTreeSet<_> = phis.iter().copied().collect();
        for (phi, arg) in phis.into_iter().zip(&mut edge.args) {
            let rotates =
                scalars(&b.func(), *arg).any(|(from, _)| from != phi && all.contains(&from));
            if rotates {
                *arg = b.ior(*arg, 0);
            }
        }
    });
}

fn close_constructs(func: &mut Function, limits: &PassLimits) {
    let (counted, flow) = (Counted::new(func), ControlFlow::new(func));
    let finder = Finder::new(&counted, &flow, limits);
    let (mut open, mut taken) = (Vec::new(), None);
    for block in func.blocks.keys() {
        if Some(block) > taken
            && let Some(construct) = finder.fitting_at(block)
        {
            taken = Some(construct.last);
            open.extend((!construct.is_closed).then_some(construct));
        }
    }
    for construct in open {
        let leaves = |block: &Block| {
            func.blocks[*block].terminator.successors().any(|target| target == construct.exit)
        };
        let sources: Vec<_> =
            [construct.start].into_iter().chain(construct.inner()).filter(leaves).collect();
        funnel(func, &sources, construct.exit);
    }
}
