//! Moving values into mutable registers and back.
//!
//! A pass that reshapes the graph puts the values that it would disturb into registers, and then
//! has SSA rebuilt, with phis at the dominance frontiers of the writes (Cytron and others, 1991).

use std::mem;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use trefoil_nir::analysis::{Cfg, Dominators, defining_blocks};
use trefoil_nir::{Block, Builder, Function, Op, Reg, SecondaryMap, Type, Value, rewrite};

/// Repeats each deref chain in the blocks that use it, since no phi or register can hold a deref.
pub fn localize_derefs(func: &mut Function) {
    func.sort_blocks();
    let homes = defining_blocks(func);
    rewrite(func, |b, inst| {
        for (index, arg) in b.args(inst).into_iter().enumerate() {
            if b.ty(arg) == Type::DEREF && homes[arg] != b.block() {
                let parent = |deref: &Value| {
                    b.args(*deref).first().copied().filter(|&up| b.ty(up) == Type::DEREF)
                };
                let chain: Vec<_> = std::iter::successors(Some(arg), parent).collect();
                let mut copy = None;
                for &deref in chain.iter().rev() {
                    let mut args = b.args(deref);
                    if let Some(parent) = copy {
                        args[0] = parent;
                    }
                    copy = Some(b.emit(b.op(deref), Type::DEREF, &args));
                }
                b.edit(|func| func.args_mut(inst)[index] = copy.unwrap_or(arg));
            }
        }
        None
    });
}

/// Makes each block start by reading the registers that `register` names for the values it uses.
pub fn read_through_registers(func: &mut Function, register: impl Fn(Value, Block) -> Option<Reg>) {
    for block in func.blocks.keys() {
        let mut loads: FxHashMap<Value, Value> = FxHashMap::default();
        let mut prefix = Vec::new();
        for value in func.uses_in(block).collect::<Vec<_>>() {
            if let Some(reg) = register(value, block).filter(|_| !loads.contains_key(&value)) {
                let load = func.create(Op::LoadReg(reg), func.ty(value), &[], func.loc(value));
                loads.insert(value, load);
                prefix.push(load);
            }
        }
        func.replace_uses_in(block, |value| loads.get(&value).copied().unwrap_or(value));
        func.blocks[block].insts.splice(..0, prefix);
    }
}

/// Gives each chosen value that is used outside its block a register, which the block writes last
/// and the others read first.
pub fn move_to_registers(
    func: &mut Function,
    is_chosen: impl Fn(Value) -> bool,
) -> FxHashMap<Value, Reg> {
    let homes = defining_blocks(func);
    let mut values: Vec<_> = (func.blocks.keys())
        .flat_map(|block| {
            let homes = &homes;
            func.uses_in(block).filter(move |&value| homes[value] != block)
        })
        .filter(|&value| func.as_const(value).is_none() && is_chosen(value))
        .collect();
    values.sort_unstable();
    values.dedup();
    let registers: FxHashMap<_, _> =
        values.iter().map(|&value| (value, func.registers.push(func.ty(value)))).collect();
    read_through_registers(func, |value, user| {
        registers.get(&value).copied().filter(|_| homes[value] != user)
    });
    let b = Builder::new(func);
    for value in values {
        b.switch_to(homes[value]);
        b.store_reg(registers[&value], value);
    }
    registers
}

/// Removes every register. Phis that turn out to be unused are left for dead-code removal.
pub fn registers_to_ssa(func: &mut Function) {
    if func.registers.is_empty() {
        return;
    }
    func.sort_blocks();
    let cfg = Cfg::new(func);
    let dominators = Dominators::new(&cfg);
    let phis = place_phis(func, &cfg, &dominators);

    // Each register's values on the path from the entry, with the blocks that set them.
    let mut history: SecondaryMap<Reg, Vec<(Block, Value)>> = SecondaryMap::new();
    let mut replaced: SecondaryMap<Value, Option<Value>> = SecondaryMap::new();
    let current = |func: &mut Function, history: &mut Vec<(Block, Value)>, reg, block| {
        while history.pop_if(|(setter, _)| !dominators.dominates(*setter, block)).is_some() {}
        history.last().map_or_else(|| func.constant(func.registers[reg], 0), |set| set.1)
    };
    for block in dominators.preorder(&cfg) {
        phis[block].iter().for_each(|&(reg, phi)| history[reg].push((block, phi)));
        let mut insts = mem::take(&mut func.blocks[block].insts);
        insts.retain(|&inst| {
            func.args_mut(inst).iter_mut().for_each(|arg| *arg = replaced[*arg].unwrap_or(*arg));
            match func.op(inst) {
                Op::LoadReg(reg) => {
                    replaced[inst] = Some(current(func, &mut history[reg], reg, block))
                }
                Op::StoreReg(reg) => history[reg].push((block, func.args(inst)[0])),
                _ => return true,
            }
            false
        });
        func.blocks[block].insts = insts;
        let b = Builder::new(func);
        b.edit_terminator(block, |terminator| {
            terminator.values_mut().for_each(|arg| *arg = replaced[*arg].unwrap_or(*arg));
            for edge in terminator.edges_mut() {
                for &(reg, _) in &phis[edge.target] {
                    edge.args.push(b.edit(|func| current(func, &mut history[reg], reg, block)));
                }
            }
        });
    }
    func.registers.clear();
}

fn place_phis(
    func: &mut Function,
    cfg: &Cfg,
    dominators: &Dominators,
) -> SecondaryMap<Block, Vec<(Reg, Value)>> {
    let mut writers: SecondaryMap<Reg, Vec<Block>> = SecondaryMap::new();
    // The blocks that read a value from another block.
    let mut readers: SecondaryMap<Reg, Vec<Block>> = SecondaryMap::new();
    for (block, data) in &func.blocks {
        for &inst in &data.insts {
            match func.op(inst) {
                Op::StoreReg(reg) if writers[reg].last() != Some(&block) => {
                    writers[reg].push(block)
                }
                Op::LoadReg(reg) if writers[reg].last() != Some(&block) => readers[reg].push(block),
                _ => {}
            }
        }
    }

    let frontiers = dominance_frontiers(cfg, dominators);
    let mut phis: SecondaryMap<Block, Vec<(Reg, Value)>> = SecondaryMap::new();
    for reg in func.registers.keys() {
        let has_one_source = |&reader: &Block| matches!(writers[reg][..], [only] if only != reader && dominators.dominates(only, reader));
        if readers[reg].iter().all(has_one_source) {
            continue;
        }
        while let Some(writer) = writers[reg].pop() {
            for &join in &frontiers[writer] {
                if phis[join].last().is_none_or(|placed| placed.0 != reg) {
                    phis[join].push((reg, func.add_phi(join, func.registers[reg])));
                    writers[reg].push(join);
                }
            }
        }
    }
    phis
}

fn dominance_frontiers(
    cfg: &Cfg,
    dominators: &Dominators,
) -> SecondaryMap<Block, SmallVec<[Block; 2]>> {
    let mut frontiers: SecondaryMap<Block, SmallVec<_>> = SecondaryMap::new();
    for &join in cfg.order() {
        for &source in cfg.predecessors(join) {
            for block in std::iter::successors(Some(source), |&block| dominators.parent(block)) {
                if Some(block) == dominators.parent(join) || frontiers[block].last() == Some(&join)
                {
                    break;
                }
                frontiers[block].push(join);
            }
        }
    }
    frontiers
}
