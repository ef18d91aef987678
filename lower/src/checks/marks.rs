//! The first half of the `uninit` check, which runs before optimisation could hide anything.
//!
//! Each variable is filled with undefined bytes, and each branch of the source says that it uses
//! its condition. The branches inside built-ins are not marked: they also see unused lanes.

use rustc_hash::FxHashSet;
use trefoil_nir::analysis::ControlFlow;
use trefoil_nir::{
    Access, Block, Builder, Builtin, Function, Module, Note, Op, Probe, Rewrite, Type, Usage,
    Value, Var, rewrite,
};

pub fn mark_uses(module: &mut Module) -> bool {
    let mut number = 0;
    let mut forget = |b: &Builder<'_>, var: Var| {
        let (size, align) = (b.func().variables[var].size, b.func().variables[var].align);
        let byte = b.emit(Op::Undefined(number), Type::B8, &[]);
        b.fill_deref(b.deref_var(var), byte, size, Access::aligned(align));
        number += 1;
    };
    for func in module.functions.values_mut() {
        let repeated = repeated_declarations(func);
        rewrite(func, |b, inst| match (b.op(inst), &b.args(inst)[..]) {
            (Op::Builtin(Builtin::Printf), &[_, ref values @ ..]) => {
                values.iter().for_each(|&value| _ = b.probe(Probe::Use(Usage::Print), &[value]));
                Rewrite::Keep
            }
            // Its usual form is shorter, but through that the bits that it drops would seem to live on.
            (Op::Builtin(Builtin::Bitselect), &[x, y, mask]) => {
                Rewrite::Replace(b.ior(b.iand(x, b.inot(mask)), b.iand(y, mask)))
            }
            (Op::Note(Note::Declared), &[place]) => {
                if let (Op::DerefVar(var), true) = (b.op(place), repeated.contains(&inst)) {
                    forget(b, var);
                }
                Rewrite::Remove
            }
            _ => Rewrite::Keep,
        });
        let body = std::mem::take(&mut func.blocks[Block::ENTRY].insts);
        let variables = func.variables.keys();
        let b = Builder::new(func);
        variables.for_each(|var| forget(&b, var));
        body.into_iter().for_each(|inst| b.append(inst));
        func.edit_terminators(|b, terminator| {
            if let Some(selector) = terminator.selector() {
                b.probe(Probe::Use(Usage::Branch), &[selector]);
            }
        });
    }
    true
}

/// The notes of declarations that are inside loops.
fn repeated_declarations(func: &Function) -> FxHashSet<Value> {
    let is_declaration = |inst: &Value| func.op(*inst) == Op::Note(Note::Declared);
    if !func.insts().any(|inst| is_declaration(&inst)) {
        return FxHashSet::default();
    }
    let loops = ControlFlow::new(func).loops;
    let in_loops = func.blocks.iter().filter(|&(block, _)| loops.innermost(block).is_some());
    in_loops.flat_map(|(_, data)| data.insts.iter().copied()).filter(is_declaration).collect()
}
