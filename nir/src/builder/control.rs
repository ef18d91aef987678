//! Building blocks, branches and loops.

use crate::{Block, Builder, Edge, Op, Reg, Terminator, Type, Value, Values};

impl Builder<'_> {
    /// Adds an empty block.
    pub fn add_block(&self) -> Block {
        self.edit(|func| func.add_block())
    }

    /// Adds a phi to a block.
    pub fn add_phi(&self, block: Block, ty: Type) -> Value {
        self.edit(|func| func.add_phi(block, ty))
    }

    /// Ends the current block.
    pub fn terminate(&self, terminator: Terminator) {
        self.edit(|func| {
            let block = &mut func.blocks[self.block()];
            (block.terminator, block.loc) = (terminator, self.loc());
        });
    }

    /// Lets `edit` change how `block` ends. Meanwhile the builder stands at the end of that block,
    /// with the terminator's location, and may build anything, branches too.
    pub fn edit_terminator(&self, block: Block, edit: impl FnOnce(&mut Terminator)) {
        let (mut terminator, loc) = self.edit(|func| {
            let data = &mut func.blocks[block];
            (std::mem::take(&mut data.terminator), data.loc)
        });
        self.switch_to(block);
        self.set_loc(loc);
        edit(&mut terminator);
        self.set_loc(loc);
        self.terminate(terminator);
    }

    /// Leads an edge through a new block, which passes its arguments on.
    pub fn split_edge(&self, edge: &mut Edge) {
        let via = self.add_block();
        let onward = std::mem::replace(edge, Edge::from(via));
        self.edit(|func| func.blocks[via].terminator = Terminator::Jump(onward));
    }

    /// Ends the current block with a jump.
    pub fn jump(&self, target: Block, args: &[Value]) {
        self.terminate(Terminator::Jump(Edge::new(target, args)));
    }

    /// Ends the current block with a two-way branch.
    pub fn branch(&self, condition: Value, then: impl Into<Edge>, otherwise: impl Into<Edge>) {
        self.terminate(Terminator::Branch(condition, [then.into(), otherwise.into()]));
    }

    /// Ends the current block with a return.
    pub fn ret(&self, results: &[Value]) {
        self.terminate(Terminator::Return(results.into()));
    }

    /// Builds both arms of a branch, and goes on after them with the values of the one that ran.
    pub fn if_else<R: IntoIterator<Item = Value>>(
        &self,
        condition: Value,
        then: impl FnOnce() -> R,
        otherwise: impl FnOnce() -> R,
    ) -> Values {
        let [then_block, else_block, join] = [(); 3].map(|()| self.add_block());
        self.branch(condition, then_block, else_block);
        self.switch_to(then_block);
        let results: Values = then().into_iter().collect();
        self.jump(join, &results);
        self.switch_to(else_block);
        self.jump(join, &otherwise().into_iter().collect::<Values>());
        self.switch_to(join);
        results.iter().map(|&result| self.add_phi(join, self.ty(result))).collect()
    }

    /// Builds code that only runs where `condition` holds.
    pub fn if_then(&self, condition: Value, then: impl FnOnce()) {
        let arm = || {
            then();
            []
        };
        self.if_else(condition, arm, || []);
    }

    /// Builds a loop over a state of `N` values, and goes on after it with the last state.
    pub fn while_loop<const N: usize>(
        &self,
        initial: [Value; N],
        condition: impl FnOnce([Value; N]) -> Value,
        step: impl FnOnce([Value; N]) -> [Value; N],
    ) -> [Value; N] {
        let [header, body, exit] = [(); 3].map(|()| self.add_block());
        self.jump(header, &initial);
        self.switch_to(header);
        let state = initial.map(|value| self.add_phi(header, self.ty(value)));
        self.branch(condition(state), body, exit);
        self.switch_to(body);
        self.jump(header, &step(state));
        self.switch_to(exit);
        state
    }

    /// Adds a register.
    pub fn add_register(&self, ty: Type) -> Reg {
        self.edit(|func| func.registers.push(ty))
    }

    /// Reads a register.
    pub fn load_reg(&self, reg: Reg) -> Value {
        let ty = self.func().registers[reg];
        self.emit(Op::LoadReg(reg), ty, &[])
    }

    /// Writes a register.
    pub fn store_reg(&self, reg: Reg, value: Value) {
        self.emit(Op::StoreReg(reg), Type::VOID, &[value]);
    }
}
