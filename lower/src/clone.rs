//! Copying blocks, within a function or into another.

use rustc_hash::FxHashMap;
use trefoil_nir::{Block, Function, Op, Reg, Value, Values, Var};

/// One copy of some of `source`'s blocks.
pub struct BlockCopy<'s> {
    source: &'s Function,
    /// Whether the copy lands in another function, and so needs its own variables and registers.
    is_foreign: bool,
    blocks: FxHashMap<Block, Block>,
    values: FxHashMap<Value, Value>,
    variables: FxHashMap<Var, Var>,
    registers: FxHashMap<Reg, Reg>,
}

impl<'s> BlockCopy<'s> {
    /// Copies blocks within `func`, of which `snapshot` is an earlier state. Edges to other blocks
    /// and uses of other values stay as they are. Each block must come after its dominators.
    pub fn within(func: &mut Function, snapshot: &'s Function, blocks: &[Block]) -> Self {
        Self::new(func, snapshot, blocks, false)
    }

    /// Copies blocks that only lead to each other, and only use their own values, into `func`.
    pub fn import(func: &mut Function, source: &'s Function, blocks: &[Block]) -> Self {
        Self::new(func, source, blocks, true)
    }

    /// The copy of a block.
    pub fn block(&self, original: Block) -> Block {
        self.blocks.get(&original).copied().unwrap_or(original)
    }

    fn new(func: &mut Function, source: &'s Function, blocks: &[Block], is_foreign: bool) -> Self {
        let mut copy = Self {
            source,
            is_foreign,
            blocks: blocks.iter().map(|&block| (block, func.add_block())).collect(),
            values: FxHashMap::default(),
            variables: FxHashMap::default(),
            registers: FxHashMap::default(),
        };
        blocks.iter().for_each(|&block| copy.fill(func, block));
        copy
    }

    fn fill(&mut self, func: &mut Function, original: Block) {
        let (source, block) = (self.source, self.block(original));
        let data = &source.blocks[original];
        for &phi in &data.phis {
            self.values.insert(phi, func.add_phi(block, source.ty(phi)));
        }
        for &inst in &data.insts {
            let args: Values = source.args(inst).iter().map(|&arg| self.value(func, arg)).collect();
            let op = self.op(func, source.op(inst));
            let copy = func.create(op, source.ty(inst), &args, source.loc(inst));
            func.blocks[block].insts.push(copy);
            self.values.insert(inst, copy);
        }
        let mut terminator = data.terminator.clone();
        terminator.values_mut().for_each(|value| *value = self.value(func, *value));
        terminator.edges_mut().iter_mut().for_each(|edge| edge.target = self.block(edge.target));
        (func.blocks[block].terminator, func.blocks[block].loc) = (terminator, data.loc);
    }

    fn value(&self, func: &mut Function, original: Value) -> Value {
        match self.source.as_const(original) {
            Some(bits) => func.constant(self.source.ty(original), bits),
            None => self.values.get(&original).copied().unwrap_or(original),
        }
    }

    fn op(&mut self, func: &mut Function, mut op: Op) -> Op {
        match &mut op {
            Op::DerefVar(var) if self.is_foreign => {
                let add = || func.variables.push(self.source.variables[*var].clone());
                *var = *self.variables.entry(*var).or_insert_with(add);
            }
            Op::LoadReg(reg) | Op::StoreReg(reg) if self.is_foreign => {
                let add = || func.registers.push(self.source.registers[*reg]);
                *reg = *self.registers.entry(*reg).or_insert_with(add);
            }
            _ => {}
        }
        op
    }
}
