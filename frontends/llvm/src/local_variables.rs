//! Initializers of variables in local memory, which OpenCL C lacks but LLVM IR can have.
//!
//! Such a variable lives for one work-group. So each kernel that uses one gets a prologue, in which
//! the first work-item sets it while the others wait.

use std::collections::BTreeSet;

use trefoil_nir::{
    Access, Builder, Builtin, Fence, FuncId, Function, Global, GlobalId, MemoryOrder, Module, Op,
    Scope, Space, Spaces, Type,
};

use crate::error::Cause;

/// Makes the kernels of `module` set `variables`, which are local and have their initializers.
pub(crate) fn initialize_in_kernels(module: &mut Module, variables: &BTreeSet<GlobalId>) {
    let mut prologues = Vec::new();
    let mut reached = BTreeSet::new();
    for (index, kernel) in module.kernels.iter().enumerate() {
        // Linking refuses recursion.
        let Ok(functions) = module.call_order([kernel.function]) else { return };
        let uses = functions.iter().flat_map(|&id| used_by(&module.functions[id], variables));
        prologues.push((index, BTreeSet::from_iter(uses)));
        reached.extend(functions);
    }
    refuse_elsewhere(module, variables, &reached);

    let contents: Vec<_> = variables.iter().map(|&id| (id, take_contents(module, id))).collect();
    for (index, used) in prologues.into_iter().filter(|(_, used)| !used.is_empty()) {
        let wanted = contents.iter().filter(|(variable, _)| used.contains(variable));
        let entry = with_prologue(module, module.kernels[index].function, wanted);
        module.kernels[index].function = module.functions.push(entry);
    }
}

fn used_by(func: &Function, variables: &BTreeSet<GlobalId>) -> impl Iterator<Item = GlobalId> {
    func.insts().filter_map(|inst| match func.op(inst) {
        Op::DerefGlobal(id) if variables.contains(&id) => Some(id),
        _ => None,
    })
}

/// The kernels of another module would have no prologue.
fn refuse_elsewhere(
    module: &mut Module,
    variables: &BTreeSet<GlobalId>,
    reached: &BTreeSet<FuncId>,
) {
    for (_, func) in module.functions.iter_mut().filter(|(id, _)| !reached.contains(id)) {
        let Some(variable) = used_by(func, variables).next() else { continue };
        let name = &module.globals[variable].name;
        let what = format!("using the initialized local variable `{name}` from another module");
        let refusal = Cause::unsupported(what).within(format!("function `{}`", func.name));
        func.unsupported = Some(Box::new(refusal));
    }
}

/// Moves a variable's initializer to a new constant.
fn take_contents(module: &mut Module, id: GlobalId) -> GlobalId {
    let variable = &mut module.globals[id];
    let name = format!("{}.initial", variable.name);
    let mut contents = Global::new(name, Space::Constant, variable.size, variable.align);
    contents.initializer = std::mem::take(&mut variable.initializer);
    contents.relocations = std::mem::take(&mut variable.relocations);
    module.globals.push(contents)
}

/// A function that copies to each variable from its constant, and then calls `body`.
fn with_prologue<'a>(
    module: &Module,
    body: FuncId,
    copies: impl Iterator<Item = &'a (GlobalId, GlobalId)>,
) -> Function {
    let func = &module.functions[body];
    let mut entry = Function::new(&func.name, &func.types_of(func.params()), &[]);
    let params = entry.params().to_vec();
    let b = Builder::new(&mut entry);
    let is_first = b.ieq(b.builtin(Builtin::GetLocalLinearId, Type::B64, &[]), 0);
    b.if_then(is_first, || {
        for &(variable, contents) in copies {
            let Global { size, align, .. } = module.globals[variable];
            let (to, from) = (b.deref_global(variable), b.deref_global(contents));
            b.copy_deref(to, from, size, Access::aligned(align));
        }
    });
    let scope = Scope::WorkGroup;
    b.barrier(scope, Fence { spaces: Spaces::LOCAL, order: MemoryOrder::AcqRel, scope });
    b.call(body, &params, &func.results);
    b.ret(&[]);
    entry
}
