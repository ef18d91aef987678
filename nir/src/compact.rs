//! Renumbering blocks and values, so that nothing dead stays in a function's tables.

use std::mem;

use cranelift_entity::{PrimaryMap, SecondaryMap};

use crate::analysis::reverse_postorder;
use crate::{Block, Function, Op, Value, Values, Var};

impl Function {
    /// Keeps the blocks of `order` and numbers them in that order. No edge may lead to the rest.
    pub fn reorder_blocks(&mut self, order: &[Block]) {
        let mut old = mem::take(&mut self.blocks);
        let mut renamed = SecondaryMap::with_default(Block::ENTRY);
        for &block in order {
            renamed[block] = self.blocks.push(mem::take(&mut old[block]));
        }
        self.edges_mut().for_each(|edge| edge.target = renamed[edge.target]);
    }

    /// Drops unreachable blocks, and numbers the rest so that each comes after its dominators.
    /// Says whether any was dropped.
    pub fn sort_blocks(&mut self) -> bool {
        let order = reverse_postorder(self);
        let dropped = order.len() != self.blocks.len();
        if dropped || !order.is_sorted() {
            self.reorder_blocks(&order);
        }
        dropped
    }

    /// Drops the values and variables that no block mentions, and numbers the rest in order.
    pub fn compact(&mut self) {
        let mut old = mem::replace(self, Self::new("", &[], &[]));
        let mut values: SecondaryMap<Value, Option<Value>> = SecondaryMap::new();
        let mut variables: SecondaryMap<Var, Option<Var>> = SecondaryMap::new();
        self.blocks = PrimaryMap::new();

        for value in old.blocks.keys().flat_map(|block| old.definitions_in(block)) {
            let mut op = old.op(value);
            if let Op::DerefVar(var) = &mut op {
                let keep = || self.variables.push(old.variables[*var].clone());
                *var = *variables[*var].get_or_insert_with(keep);
            }
            values[value] = Some(self.create(op, old.ty(value), old.args(value), old.loc(value)));
        }

        let mut blocks = mem::take(&mut old.blocks);
        let renamed = |new: &mut Self, value: Value| match old.as_const(value) {
            Some(bits) => new.constant(old.ty(value), bits),
            None => values[value].expect("a value in use is defined"),
        };
        for block in blocks.values_mut() {
            let defined = block.phis.iter_mut().chain(&mut block.insts);
            for value in defined.chain(block.terminator.values_mut()) {
                *value = renamed(self, *value);
            }
            for &inst in &block.insts {
                let mut args = Values::from(self.args(inst));
                args.iter_mut().for_each(|arg| *arg = renamed(self, *arg));
                self.args_mut(inst).copy_from_slice(&args);
            }
            block.insts.shrink_to_fit();
        }

        self.blocks = blocks;
        (self.name, self.results, self.registers) = (old.name, old.results, old.registers);
        (self.linkage, self.inlining) = (old.linkage, old.inlining);
        self.unsupported = old.unsupported;
    }
}
