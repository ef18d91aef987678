//! Where each value is defined and used.

use cranelift_entity::{EntityRef, SecondaryMap};

use crate::{Block, Function, Value};

/// The block that defines each value. Constants count as defined in the entry block.
pub fn defining_blocks(func: &Function) -> SecondaryMap<Value, Block> {
    let mut blocks = SecondaryMap::with_default(Block::ENTRY);
    blocks.resize(func.value_count());
    for block in func.blocks.keys() {
        func.definitions_in(block).for_each(|value| blocks[value] = block);
    }
    blocks
}

/// The users of each value. A value passed along an edge is used by the phi that receives it.
#[derive(Clone, Debug)]
pub struct Uses {
    /// The users of value `v` are `users[starts[v]..starts[v + 1]]`.
    starts: Vec<u32>,
    users: Vec<Value>,
    by_terminator: SecondaryMap<Value, bool>,
}

impl Uses {
    /// Analyses `func`.
    pub fn new(func: &Function) -> Self {
        let pairs = || {
            let operands =
                func.insts().flat_map(|inst| func.args(inst).iter().map(move |&arg| (arg, inst)));
            let passed =
                func.edges().flat_map(|edge| edge.args.iter().zip(&func.blocks[edge.target].phis));
            operands.chain(passed.map(|(&arg, &phi)| (arg, phi)))
        };
        let mut starts = vec![0; func.value_count() + 1];
        pairs().for_each(|(used, _)| starts[used.index()] += 1);
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut users = vec![Value::new(0); total as usize];
        for (used, user) in pairs() {
            starts[used.index()] -= 1;
            users[starts[used.index()] as usize] = user;
        }
        let mut by_terminator = SecondaryMap::new();
        let operands = func.blocks.values().flat_map(|block| block.terminator.operands());
        operands.for_each(|&used| by_terminator[used] = true);
        Self { starts, users, by_terminator }
    }

    /// The instructions and phis that use `value`, once for each use.
    pub fn users(&self, value: Value) -> &[Value] {
        &self.users[self.starts[value.index()] as usize..self.starts[value.index() + 1] as usize]
    }

    /// Whether a block branches on `value` or returns it.
    pub fn steers_or_is_returned(&self, value: Value) -> bool {
        self.by_terminator[value]
    }

    /// Whether nothing uses `value`.
    pub fn is_unused(&self, value: Value) -> bool {
        self.users(value).is_empty() && !self.steers_or_is_returned(value)
    }
}
