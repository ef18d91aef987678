//! Cuts a kernel at its barriers into regions, each of which the JIT loops over a work-group.
//!
//! A region is all the code that can be reached from one barrier without passing another. Blocks
//! that several regions reach are copied into each, which lets every region be optimised alone.
//! Where the copies would be many, extra cuts go at the joins that the whole group reaches together.
//!
//! The invariant: a region uses no value of another. What is live at a barrier is computed again
//! after it, or else saved in a slot before it and restored after it. A slot has one scalar for the
//! group if all work-items agree on the value, and otherwise one for each.
//!
//! ```text
//! x = in[id]                          k:    save 0, in[id]; save 1 (uniform), 0; return 1
//! for (i = 0; i < n; i++) {     =>    k.1:  x = restore 0; i = restore 1
//!     barrier                               out[id] += x
//!     out[id] += x                          if (i + 1 < n) { save 1, i + 1; return 1 }
//! }                                         return 0
//! ```
//!
//! Each returns the number of the region to run next, or zero at the end. `id` is not saved, since
//! it is cheap to compute again, and the loop's test stands in both regions.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;
use trefoil_nir::analysis::{ControlFlow, Divergence, reverse_postorder_from};
use trefoil_nir::{
    Block, Builder, EntityRef, Fence, Function, Loc, MemoryOrder, Module, Op, Region, Rewrite,
    Scope, SecondaryMap, Slot, Spaces, Terminator, Type, Value, Values, rewrite,
};

use super::liveness::live_in;
use super::rematerialize::rematerialize;
use crate::Options;
use crate::clone::BlockCopy;
use crate::form::{move_to_registers, registers_to_ssa, to_engine_form};
use crate::opt::{Facts, optimize, remove_dead_code};

/// How many times larger the regions together may be than the kernel, before extra cuts are made.
const MOST_GROWTH: usize = 3;

/// Leaves each part optimised, and in engine form like the kernels that it is given.
pub fn cut_at_barriers(module: &mut Module, options: &Options) -> bool {
    let facts = Facts::under(options, &module.globals);
    let divergence_of =
        |func: &Function| Divergence::of_work_group_with(func, facts.are_buffers_disjoint);
    let mut changed = false;
    for kernel in &mut module.kernels {
        let whole = &module.functions[kernel.function];
        if !whole.insts().any(|inst| whole.op(inst).is_group_barrier()) {
            continue;
        }
        let mut func = whole.clone();
        end_blocks_at_barriers(&mut func);
        if grows_too_much(&func) {
            let divergence = divergence_of(&func);
            cut_at_joins(&mut func, &divergence);
            end_blocks_at_barriers(&mut func);
        }
        let cuts = cuts(&func);
        pass_values_through_slots(&mut func, &cuts, divergence_of);
        return_next_region(&mut func, &cuts);

        let mut extract = |name: String, head| {
            let mut part = extract_region(&func, name, head);
            optimize(&mut part, &facts);
            to_engine_form(&mut part);
            module.functions.push(part)
        };
        kernel.function = extract(func.name.to_string(), Block::ENTRY);
        for (number, cut) in (1..).zip(cuts) {
            let function = extract(format!("{}.{number}", func.name), cut.after);
            kernel.regions.push(Region { function, loc: cut.loc });
        }
        changed = true;
    }
    changed
}

/// A barrier that ends its block.
#[derive(Clone, Copy)]
struct Cut {
    before: Block,
    after: Block,
    loc: Loc,
}

fn cut_ending(func: &Function, before: Block) -> Option<Cut> {
    let data = &func.blocks[before];
    let barrier = data.insts.last().copied().filter(|&last| func.op(last).is_group_barrier())?;
    Some(Cut { before, after: data.terminator.successors().next()?, loc: func.loc(barrier) })
}

fn cuts(func: &Function) -> Vec<Cut> {
    func.blocks.keys().filter_map(|block| cut_ending(func, block)).collect()
}

fn end_blocks_at_barriers(func: &mut Function) {
    rewrite(func, |b, inst| {
        if !b.op(inst).is_group_barrier() {
            return Rewrite::Keep;
        }
        let after = b.add_block();
        b.append(inst);
        b.jump(after, &[]);
        b.switch_to(after);
        Rewrite::Remove
    });
    to_engine_form(func);
}

/// The blocks that can be reached from `head` without passing a barrier.
fn region_blocks(func: &Function, head: Block) -> BTreeSet<Block> {
    let (mut blocks, mut pending) = (BTreeSet::new(), vec![head]);
    while let Some(block) = pending.pop() {
        if blocks.insert(block) && cut_ending(func, block).is_none() {
            pending.extend(func.blocks[block].terminator.successors());
        }
    }
    blocks
}

fn grows_too_much(func: &Function) -> bool {
    let size = |block: Block| func.blocks[block].insts.len() + 1;
    let mut allowed = MOST_GROWTH * func.blocks.keys().map(size).sum::<usize>();
    cuts(func).into_iter().any(|cut| {
        allowed =
            allowed.saturating_sub(region_blocks(func, cut.after).into_iter().map(size).sum());
        allowed == 0
    })
}

/// Adds a barrier wherever paths from different barriers meet, if all work-items come there anyway.
fn cut_at_joins(func: &mut Function, divergence: &Divergence) {
    let ControlFlow { cfg, loops, .. } = ControlFlow::new(func);
    let mut last_cut = SecondaryMap::with_default(Block::ENTRY);
    let mut joins = Vec::new();
    for block in func.blocks.keys().skip(1) {
        let mut sources = cfg
            .predecessors(block)
            .iter()
            .filter(|&&from| from < block)
            .map(|&from| last_cut[from]);
        let first = sources.next().unwrap_or(Block::ENTRY);
        let has_cut = |block: &Block| cut_ending(func, *block).is_some();
        let is_join = sources.any(|other| other != first)
            || loops.headed_by(block).is_some_and(|id| loops[id].blocks.iter().any(has_cut));
        last_cut[block] = if is_join || has_cut(&block) { block } else { first };
        joins.extend((is_join && divergence.is_convergent(block)).then_some(block));
    }
    let fence =
        Fence { spaces: Spaces::empty(), order: MemoryOrder::Relaxed, scope: Scope::WorkGroup };
    for block in joins {
        let loc = func.blocks[block].loc;
        let barrier = func.create(Op::Barrier(Scope::WorkGroup, fence), Type::VOID, &[], loc);
        func.blocks[block].insts.insert(0, barrier);
    }
}

/// Saves the values that are live at each cut before it, and restores them after it.
fn pass_values_through_slots(
    func: &mut Function,
    cuts: &[Cut],
    divergence_of: impl Fn(&Function) -> Divergence,
) {
    let heads: Vec<_> = cuts.iter().map(|cut| cut.after).collect();
    let all_of = |live: &BTreeMap<Block, Vec<Value>>| -> FxHashSet<_> {
        live.values().flatten().copied().collect()
    };
    let (crossing, divergence) = (all_of(&live_in(func, &heads)), divergence_of(func));
    rematerialize(func, &crossing, &divergence);

    let (live, divergence) = (live_in(func, &heads), divergence_of(func));
    let crossing = all_of(&live);
    let registers = move_to_registers(func, |value| crossing.contains(&value));
    let mut slot_numbers = BTreeMap::new();
    let b = &Builder::new(func);
    for cut in cuts {
        let rest = b.edit(|func| std::mem::take(&mut func.blocks[cut.after].insts));
        b.set_loc(cut.loc);
        for &value in &live[&cut.after] {
            // Work-items that stray to another barrier must not change what this one's share.
            let uniform = !divergence.is_varying(value);
            let next = slot_numbers.len() as u32;
            let index = *slot_numbers.entry((value, uniform.then_some(cut.after))).or_insert(next);
            let (slot, ty, reg) = (Slot { index, uniform }, b.ty(value), registers[&value]);
            let slot_of =
                |component: usize| Slot { index: slot.index * 16 + component as u32, ..slot };
            b.switch_to(cut.before);
            for (component, scalar) in b.components(b.load_reg(reg)).into_iter().enumerate() {
                b.emit(Op::Save(slot_of(component)), Type::VOID, &[scalar]);
            }
            b.switch_to(cut.after);
            let restore = |component| b.emit(Op::Restore(slot_of(component)), ty.element(), &[]);
            b.store_reg(reg, b.vec(&(0..ty.components()).map(restore).collect::<Values>()));
        }
        b.edit(|func| func.blocks[cut.after].insts.extend(rest));
    }
}

fn return_next_region(func: &mut Function, cuts: &[Cut]) {
    func.results = vec![Type::B32];
    let last = Block::new(func.blocks.len() - 1);
    for (number, block) in (0..).zip([last].into_iter().chain(cuts.iter().map(|cut| cut.before))) {
        let mut insts = std::mem::take(&mut func.blocks[block].insts);
        insts.retain(|&inst| !func.op(inst).is_group_barrier());
        let result = Values::from_elem(func.constant(Type::B32, number), 1);
        (func.blocks[block].insts, func.blocks[block].terminator) =
            (insts, Terminator::Return(result));
    }
}

fn extract_region(kernel: &Function, name: String, head: Block) -> Function {
    let mut part = Function::new(name, &[], &kernel.results);
    let copy = BlockCopy::import(&mut part, kernel, &reverse_postorder_from(kernel, head));
    Builder::new(&mut part).jump(copy.block(head), &[]);
    registers_to_ssa(&mut part);
    rewrite(&mut part, |b, inst| match b.op(inst) {
        Op::Save(slot) if b.op(b.arg(inst, 0)) == Op::Restore(slot) => Rewrite::Remove,
        _ => Rewrite::Keep,
    });
    remove_dead_code(&mut part);
    part
}
