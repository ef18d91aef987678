//! The first half of the `uninit` check, which runs before optimisation could hide anything.
//!
//! Each variable is filled with undefined bytes, and each branch of the source says that it uses
//! its condition. The branches inside built-ins are not marked: they also see unused lanes.

use trefoil_nir::{Access, Block, Builder, Builtin, Module, Op, Probe, Type, Usage, rewrite};

pub fn mark_uses(module: &mut Module) -> bool {
    let mut numbers = 0..;
    for func in module.functions.values_mut() {
        rewrite(func, |b, inst| {
            if b.op(inst) == Op::Builtin(Builtin::Printf) {
                b.args(inst)[1..]
                    .iter()
                    .for_each(|&arg| _ = b.probe(Probe::Use(Usage::Print), &[arg]));
            }
            None
        });
        let body = std::mem::take(&mut func.blocks[Block::ENTRY].insts);
        let (variables, blocks) = (func.variables.clone(), func.blocks.keys());
        let b = Builder::new(func);
        for ((var, variable), number) in variables.iter().zip(&mut numbers) {
            let byte = b.emit(Op::Undefined(number), Type::B8, &[]);
            b.fill_deref(b.deref_var(var), byte, variable.size, Access::aligned(variable.align));
        }
        body.into_iter().for_each(|inst| b.append(inst));
        for block in blocks {
            let (selector, loc) = {
                let data = &b.func().blocks[block];
                (data.terminator.selector(), data.loc)
            };
            b.switch_to(block);
            b.set_loc(loc);
            selector.inspect(|&selector| _ = b.probe(Probe::Use(Usage::Branch), &[selector]));
        }
    }
    true
}
