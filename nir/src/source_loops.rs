//! Records which blocks the source wrote inside a loop, where the graph no longer shows it.
//!
//! ```c
//! for (;;) { if (mine) { sum = sub_group_reduce_add(x); break; } }
//! ```
//!
//! The block that ends in `break` cannot reach the loop's header again, so it is no part of the
//! natural loop. Yet a GPU runs it in the round that took it, and the sum depends on that.

use rustc_hash::FxHashSet;

use crate::analysis::{ControlFlow, Loop};
use crate::{Block, Effects, Function, Op, Type, Value};

impl Function {
    /// Puts an [`Op::InLoop`] in each block that is written inside a loop, lies on a way out of it,
    /// and does something that other work-items could notice.
    ///
    /// The search for such blocks starts at a loop's exits, and ends where `is_outside` holds.
    pub fn mark_source_loops(
        &mut self,
        flow: &ControlFlow,
        is_outside: impl Fn(Loop, Block) -> bool,
    ) {
        for (id, data) in flow.loops.iter() {
            let mut marked = self.ways_out(flow, id, |block| is_outside(id, block));
            marked.retain(|&block| {
                self.blocks[block].insts.iter().any(|&inst| self.can_be_noticed(inst))
            });
            if marked.is_empty() {
                continue;
            }
            let token = self.prepend(data.header, Op::LoopHeader, Type::BOOL, &[]);
            for block in marked {
                self.prepend(block, Op::InLoop, Type::VOID, &[token]);
            }
        }
    }

    /// The blocks that are written inside a loop but are no part of its natural loop.
    fn ways_out(
        &self,
        flow: &ControlFlow,
        id: Loop,
        is_outside: impl Fn(Block) -> bool,
    ) -> Vec<Block> {
        let data = &flow.loops[id];
        let mut inside: FxHashSet<Block> = data.blocks.iter().copied().collect();
        let mut pending = data.blocks.clone();
        let mut found = Vec::new();
        while let Some(block) = pending.pop() {
            for next in self.blocks[block].terminator.successors() {
                let may_be_inside =
                    flow.dominators.dominates(data.header, next) && !is_outside(next);
                if may_be_inside && inside.insert(next) {
                    pending.push(next);
                    found.push(next);
                }
            }
        }

        // A `goto` may pass the loop's end by. What it reaches is after the loop all the same if
        // the end leads there too.
        let is_entered_from_outside =
            |block: &Block| flow.cfg.predecessors(*block).iter().any(|it| !inside.contains(it));
        let mut after: Vec<_> = found.iter().copied().filter(is_entered_from_outside).collect();
        while let Some(block) = after.pop() {
            if inside.remove(&block) {
                after.extend(self.blocks[block].terminator.successors());
            }
        }
        found.retain(|block| inside.contains(block));
        found
    }

    fn can_be_noticed(&self, inst: Value) -> bool {
        match self.op(inst) {
            Op::LoopHeader | Op::InLoop => false,
            // Unoptimised code keeps every variable in memory.
            Op::StoreDeref(_) => !self.is_in_variable(self.args(inst)[1]),
            op => op.effects().intersects(Effects::WRITES | Effects::CONVERGENT),
        }
    }

    fn is_in_variable(&self, mut place: Value) -> bool {
        while let Some(&parent) = self.args(place).first() {
            let steps_within = matches!(
                self.op(place),
                Op::DerefPtrAsArray(_)
                    | Op::DerefArray(_)
                    | Op::DerefStruct(_)
                    | Op::AddressFromDeref
            );
            if !steps_within {
                return false;
            }
            place = parent;
        }
        matches!(self.op(place), Op::DerefVar(_))
    }

    fn prepend(&mut self, block: Block, op: Op, ty: Type, args: &[Value]) -> Value {
        let inst = self.create(op, ty, args, self.blocks[block].loc);
        self.blocks[block].insts.insert(0, inst);
        inst
    }
}
