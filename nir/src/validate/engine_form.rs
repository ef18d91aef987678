//! The further rules for control flow that the engines and the divergence analysis rely on.

use cranelift_entity::EntityRef;

use super::{Check, ValidationError, require};
use crate::analysis::{ControlFlow, defining_blocks, execution_order};
use crate::{Function, Terminator};

impl Function {
    /// Checks that a valid function is in engine form:
    ///
    /// - Blocks are numbered in [`execution_order`], and the graph is reducible.
    /// - The only edge back to a loop's header is a jump from the loop's last block.
    /// - A value leaves the loop that defines it only as an argument of an edge.
    /// - Only the last block returns, and none ends in `unreachable`.
    pub fn validate_engine_form(&self) -> Result<(), ValidationError> {
        let place = format!("function `{}`", self.name);
        self.check_engine_form().map_err(|problem| ValidationError { place, problem })
    }

    fn check_engine_form(&self) -> Check {
        let flow = ControlFlow::new(self);
        let ordered = execution_order(&flow).into_iter().eq(self.blocks.keys());
        require(ordered, || "its blocks are not in execution order".into())?;
        let (loops, homes) = (&flow.loops, defining_blocks(self));
        for (block, data) in &self.blocks {
            let ends_well = match data.terminator {
                Terminator::Return(_) => block.index() + 1 == self.blocks.len(),
                Terminator::Unreachable => false,
                _ => true,
            };
            require(ends_well, || format!("{block} leaves the function"))?;
            for header in data.terminator.successors().filter(|&target| target <= block) {
                let last = loops.headed_by(header).and_then(|id| loops[id].blocks.iter().max());
                let is_latch = last == Some(&block) && data.terminator.selector().is_none();
                require(is_latch, || format!("{block} goes back to {header} but is no latch"))?;
            }
            for value in self.uses_in(block) {
                let inside =
                    loops.innermost(homes[value]).is_none_or(|id| loops.contains(id, block));
                require(inside, || format!("{value} is used in {block}, outside its loop"))?;
            }
        }
        Ok(())
    }
}
