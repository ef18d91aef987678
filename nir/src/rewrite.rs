//! The walker that most passes are written with.

use std::mem;

use cranelift_entity::SecondaryMap;

use crate::{Builder, Function, Value};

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
        let (insts, mut terminator, loc) = b.edit(|func| {
            let data = &mut func.blocks[block];
            (mem::take(&mut data.insts), mem::take(&mut data.terminator), data.loc)
        });
        b.switch_to(block);
        for inst in insts {
            b.edit(|func| {
                func.args_mut(inst)
                    .iter_mut()
                    .for_each(|arg| *arg = replaced[*arg].unwrap_or(*arg));
                b.set_loc(func.loc(inst));
            });
            match visit(&b, inst).into() {
                Rewrite::Keep => b.append(inst),
                Rewrite::Replace(value) => (replaced[inst], changed) = (Some(value), true),
                Rewrite::Remove => changed = true,
            }
        }
        terminator.values_mut().for_each(|arg| *arg = replaced[*arg].unwrap_or(*arg));
        b.set_loc(loc);
        b.terminate(terminator);
    }
    changed
}
