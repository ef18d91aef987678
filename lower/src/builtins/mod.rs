//! The built-in library: each [`Builtin`] as plain operations, for every type and width.

mod expr;
mod float;
mod geometric;
mod integer;
mod math;
mod memory;
mod printf;
#[cfg(test)]
mod tests;
mod vector;
mod work_item;

use trefoil_nir::{Builder, Builtin, Function, Op, Rewrite, Type, Value, rewrite};

pub use memory::{copy_element, fence_flags, for_each_share};
pub use work_item::{group_size, linear, local_linear_id};

/// Replaces every call of a built-in function with its definition. Says whether there was any.
pub fn expand_builtins(func: &mut Function) -> bool {
    expand_chosen(func, |_| true)
}

/// Expands only the built-ins that hide a memory access.
pub fn expand_memory_builtins(func: &mut Function) -> bool {
    expand_chosen(func, Builtin::accesses_memory)
}

fn expand_chosen(func: &mut Function, is_chosen: fn(Builtin) -> bool) -> bool {
    rewrite(func, |b, inst| {
        let Op::Builtin(builtin) = b.op(inst) else { return Rewrite::Keep };
        if !is_chosen(builtin) {
            return Rewrite::Keep;
        }
        let (result, args) = (b.ty(inst), b.args(inst));
        if result == Type::VOID {
            memory::expand_statement(b, builtin, &args);
            return Rewrite::Remove;
        }
        Rewrite::Replace(expand(b, builtin, result, &args))
    })
}

/// Asks each family in turn. One that does not know the built-in builds nothing.
fn expand(b: &Builder, builtin: Builtin, result: Type, args: &[Value]) -> Value {
    if builtin == Builtin::Printf {
        return printf::expand(b, args[0], &args[1..]);
    }
    work_item::expand(b, builtin, args)
        .or_else(|| memory::expand(b, builtin, result, args))
        .or_else(|| integer::expand(b, builtin, args))
        .or_else(|| vector::expand(b, builtin, args))
        .or_else(|| geometric::expand(b, builtin, args))
        .or_else(|| float::expand(b, builtin, args))
        .unwrap_or_else(|| panic!("the validator let through a wrong call of `{builtin}`"))
}
