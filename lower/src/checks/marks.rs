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
                for &arg in &b.args(inst)[1..] {
                    b.probe(Probe::Use(Usage::Print), &[arg]);
                }
            }
            None
        });
        let body = std::mem::take(&mut func.blocks[Block::ENTRY].insts);
        let variables = func.variables.clone();
        let b = Builder::new(func);
        for ((var, variable), number) in variables.iter().zip(&mut numbers) {
            let byte = b.emit(Op::Undefined(number), Type::B8, &[]);
            b.fill_deref(b.deref_var(var), byte, variable.size, Access::aligned(variable.align));
        }
        body.into_iter().for_each(|inst| b.append(inst));
        func.edit_terminators(|b, terminator| {
            if let Some(selector) = terminator.selector() {
                b.probe(Probe::Use(Usage::Branch), &[selector]);
            }
        });
    }
    true
}
