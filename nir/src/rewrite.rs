//! The walker that most passes are written with.

use std::mem;

use cranelift_entity::SecondaryMap;

use crate::{Builder, Function, Terminator, Value};

/// What becomes of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Rewrite {
    /// It stays, after anything that was built.
    Keep,
    /// It goes, and this value takes its place. If it gave no value, nothing does.
    Replace(Value),
    /// It goes. Nothing may use it.
    Remove,
}

impl From<Option<Value>> for Rewrite {
    fn from(replacement: Option<Value>) -> Self {
        replacement.map_or(Self::Keep, Self::Replace)
    }
}

/// Shows `visit` every instruction, definitions before their uses, and says whether any was
/// replaced or removed.
///
/// The builder stands just before the instruction and has its source location. `visit` may build
/// anything, branches and loops too; what it builds is not visited. Operands that were replaced
/// earlier are already up to date. Blocks are renumbered first, as by [`Function::sort_blocks`].
pub fn rewrite<R: Into<Rewrite>>(
    func: &mut Function,
    mut visit: impl FnMut(&Builder<'_>, Value) -> R,
) -> bool {
    func.sort_blocks();
    let mut replaced: SecondaryMap<Value, Option<Value>> = SecondaryMap::new();
    let mut changed = false;
    let blocks = func.blocks.keys();
    let b = Builder::new(func);
    for block in blocks {
        let insts = b.edit(|func| mem::take(&mut func.blocks[block].insts));
        b.edit_terminator(block, |terminator| {
            for inst in insts {
                b.edit(|func| {
                    for arg in func.args_mut(inst) {
                        *arg = replaced[*arg].unwrap_or(*arg);
                    }
                    b.set_loc(func.loc(inst));
                });
                match visit(&b, inst).into() {
                    Rewrite::Keep => b.append(inst),
                    Rewrite::Replace(value) => {
                        replaced[inst] = Some(value);
                        changed = true;
                    }
                    Rewrite::Remove => changed = true,
                }
            }
            for value in terminator.values_mut() {
                *value = replaced[*value].unwrap_or(*value);
            }
        });
    }
    changed
}

impl Function {
    /// [`Builder::edit_terminator`] for each block there is now, in order.
    pub fn edit_terminators(&mut self, mut edit: impl FnMut(&Builder<'_>, &mut Terminator)) {
        let blocks = self.blocks.keys();
        let b = Builder::new(self);
        for block in blocks {
            b.edit_terminator(block, |terminator| edit(&b, terminator));
        }
    }
}
