//! The walker for passes that change what crosses a function's or a block's boundary.
//!
//! Such a pass gives phis, parameters and results new types or companions, and says here what
//! stands for a list of values that is passed to them.

use rustc_hash::FxHashMap;
use trefoil_nir::{
    Block, Builder, FuncId, Function, Op, Rewrite, Terminator, Value, Values, rewrite,
};

/// What a list of values is passed to.
#[derive(Clone, Copy)]
pub enum Receiver {
    Phis(Block),
    Params(FuncId),
    /// Those of the function that is being rewritten.
    Results,
}

/// A new way of passing values.
pub trait Convention {
    /// What to pass in the place of `values`.
    fn pass(&self, b: &Builder<'_>, values: &[Value], receiver: Receiver) -> Values;

    /// Builds a call with the new arguments, and gives what stands for each of the old results.
    /// With `None`, results are as they were, and the old call stays.
    fn call(&mut self, _b: &Builder<'_>, _callee: FuncId, _args: &[Value]) -> Option<Values> {
        None
    }

    /// As for [`rewrite`], but for calls and their results.
    fn visit(&mut self, b: &Builder<'_>, inst: Value) -> Rewrite;
}

/// Rewrites instructions, calls, edges and returns, and says whether an instruction was replaced.
/// The function's own phis and result types are the caller's to change.
pub fn apply_convention(func: &mut Function, convention: &mut impl Convention) -> bool {
    let mut results: FxHashMap<Value, Values> = FxHashMap::default();
    let changed = rewrite(func, |b, inst| match b.op(inst) {
        op @ Op::Call(callee) => {
            let args = convention.pass(b, &b.args(inst), Receiver::Params(callee));
            if let Some(values) = convention.call(b, callee, &args) {
                results.insert(inst, values);
                return Rewrite::Remove;
            }
            b.edit(|func| func.redefine(inst, op, func.ty(inst), &args));
            Rewrite::Keep
        }
        Op::CallResult(index) => results.get(&b.arg(inst, 0)).map(|all| all[index as usize]).into(),
        _ => convention.visit(b, inst),
    });
    func.edit_terminators(|b, terminator| {
        for edge in terminator.edges_mut() {
            edge.args = convention.pass(b, &edge.args, Receiver::Phis(edge.target))[..].into();
        }
        if let Terminator::Return(values) = terminator {
            *values = convention.pass(b, values, Receiver::Results);
        }
    });
    changed
}
