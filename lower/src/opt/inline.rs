//! Replaces calls with copies of their callees, within a budget.

use rustc_hash::FxHashMap;
use trefoil_nir::analysis::reverse_postorder;
use trefoil_nir::{
    Block, Builder, Edge, FuncId, Function, Inlining, Module, Op, Rewrite, SecondaryMap,
    Terminator, Value, Values, rewrite,
};

use super::Facts;
use crate::Error;
use crate::clone::BlockCopy;
use crate::link::keep_reachable_functions;

/// A function of at most this many instructions is inlined however often it is called.
const SMALL: usize = 100;
/// The most instructions that the copies of a larger one may add to the program.
const GROWTH: usize = 4000;
/// The most instructions that one function may come to.
const LARGEST: usize = 1 << 21;

/// A function that is to be inlined.
#[derive(Clone, Copy)]
struct Choice {
    /// Its instructions and blocks.
    size: usize,
    waits: bool,
}

/// Always inlines a function that reaches a work-group barrier, since the engines only wait in a
/// kernel's own function. Inlines others if `optimize` is set.
pub fn inline(module: &mut Module, optimize: bool) -> Result<bool, Error> {
    keep_reachable_functions(module)?;
    let mut calls: SecondaryMap<FuncId, usize> = SecondaryMap::new();
    module.functions.values().flat_map(Function::callees).for_each(|callee| calls[callee] += 1);

    let mut chosen: SecondaryMap<FuncId, Option<Choice>> = SecondaryMap::new();
    let mut changed = false;
    // Callees come first, so each is in its final shape when it is judged and copied.
    for id in module.functions.keys() {
        let mut func = std::mem::replace(&mut module.functions[id], Function::new("", &[], &[]));
        let added = |only_waiting: bool| -> usize {
            let copied = func.callees().filter_map(|callee| chosen[callee]);
            copied.filter(|choice| choice.waits || !only_waiting).map(|choice| choice.size).sum()
        };
        if added(true) > LARGEST {
            return Err(Error::TooLarge(func.name.to_string()));
        }
        let has_room = added(false) <= LARGEST;
        changed |= inline_calls(&mut func, |callee| {
            chosen[callee].filter(|it| it.waits || has_room).map(|_| &module.functions[callee])
        });
        if optimize && calls[id] > 1 {
            super::optimize(&mut func, &Facts::new(&module.globals));
        }
        let size = func.inst_count();
        let pays = size <= SMALL || size * calls[id].saturating_sub(1) <= GROWTH;
        let waits = func.insts().any(|inst| func.op(inst).is_group_barrier());
        chosen[id] = (waits || (optimize && pays && func.inlining == Inlining::Auto))
            .then_some(Choice { size: size + func.blocks.len(), waits });
        module.functions[id] = func;
    }
    keep_reachable_functions(module)?;
    Ok(changed)
}

/// Leaves only the functions of kernels, with no calls.
pub fn inline_all(module: &mut Module) -> Result<(), Error> {
    keep_reachable_functions(module)?;
    let mut sizes: SecondaryMap<FuncId, usize> = SecondaryMap::new();
    for (id, func) in &module.functions {
        let added: usize = func.callees().map(|callee| sizes[callee]).sum();
        if added > LARGEST {
            return Err(Error::TooLargeToPartition(func.name.to_string()));
        }
        sizes[id] = func.inst_count() + func.blocks.len() + added;
    }
    for id in module.functions.keys() {
        let mut func = std::mem::replace(&mut module.functions[id], Function::new("", &[], &[]));
        inline_calls(&mut func, |callee| Some(&module.functions[callee]));
        module.functions[id] = func;
    }
    keep_reachable_functions(module).map(drop)
}

fn inline_calls<'m>(func: &mut Function, body: impl Fn(FuncId) -> Option<&'m Function>) -> bool {
    let mut results: FxHashMap<Value, Values> = FxHashMap::default();
    rewrite(func, |b, inst| match b.op(inst) {
        Op::Call(callee) => body(callee).map_or(Rewrite::Keep, |callee| {
            results.insert(inst, build_body(b, callee, &b.args(inst)));
            Rewrite::Remove
        }),
        Op::CallResult(index) => results.get(&b.arg(inst, 0)).map(|all| all[index as usize]).into(),
        _ => Rewrite::Keep,
    })
}

fn build_body(b: &Builder<'_>, callee: &Function, args: &[Value]) -> Values {
    let blocks = reverse_postorder(callee);
    let copy = b.edit(|func| BlockCopy::import(func, callee, &blocks));
    b.jump(copy.block(Block::ENTRY), args);
    let after = b.add_block();
    b.edit(|func| {
        for &block in &blocks {
            let terminator = &mut func.blocks[copy.block(block)].terminator;
            if let Terminator::Return(results) = terminator {
                *terminator = Terminator::Jump(Edge::new(after, results));
            }
        }
    });
    b.switch_to(after);
    callee.results.iter().map(|&ty| b.add_phi(after, ty)).collect()
}
