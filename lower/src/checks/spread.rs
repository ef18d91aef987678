//! Follows a property of values forwards through a whole module: phis, calls and all.

use smallvec::SmallVec;
use trefoil_nir::{FuncId, Function, Module, Op, SecondaryMap, Terminator, Value};

/// Some values of each function.
pub type Marks = SecondaryMap<FuncId, SecondaryMap<Value, bool>>;

type Place = (FuncId, Value);

/// The fewest values that have to be marked. A phi, parameter or result of a call is if anything
/// passed to it is. Of a constant or another instruction `is_marked` says it, given the marks of its
/// function so far, and more marks must never turn its answer to no.
pub fn spread(
    module: &Module,
    is_marked: impl Fn(FuncId, Value, &SecondaryMap<Value, bool>) -> bool,
) -> Marks {
    let (users, mut pending) = (users_of(module), Vec::new());
    let mut marks = Marks::new();
    let mut is_called: SecondaryMap<FuncId, bool> = SecondaryMap::new();
    module.functions.values().flat_map(Function::callees).for_each(|id| is_called[id] = true);
    for (id, func) in &module.functions {
        let used = func.blocks.keys().flat_map(|block| func.uses_in(block));
        let constants = used.filter(|&value| func.op(value) == Op::Const);
        let own = func.insts().filter(|&inst| !is_passed(func.op(inst))).chain(constants);
        let sources = own.filter(|&value| is_marked(id, value, &marks[id]));
        let unknown = func.params().iter().copied().filter(|_| !is_called[id]);
        pending.extend(sources.chain(unknown).map(|value| (id, value)));
    }
    while let Some((id, value)) = pending.pop() {
        if std::mem::replace(&mut marks[id][value], true) {
            continue;
        }
        for &(owner, user) in &users[id][value] {
            let op = module.functions[owner].op(user);
            if !marks[owner][user] && (is_passed(op) || is_marked(owner, user, &marks[owner])) {
                pending.push((owner, user));
            }
        }
    }
    marks
}

fn is_passed(op: Op) -> bool {
    matches!(op, Op::Phi | Op::CallResult(_))
}

/// For each value, the instructions that read it and whatever it is passed to.
fn users_of(module: &Module) -> SecondaryMap<FuncId, SecondaryMap<Value, SmallVec<[Place; 2]>>> {
    let mut users: SecondaryMap<FuncId, SecondaryMap<Value, SmallVec<[Place; 2]>>> =
        SecondaryMap::new();
    let returned = |func: &Function| -> Vec<_> {
        let results = func.blocks.values().filter_map(|block| match &block.terminator {
            Terminator::Return(results) => Some(results.clone()),
            _ => None,
        });
        results.collect()
    };
    let returns: Vec<_> = module.functions.values().map(returned).collect();
    for (id, func) in &module.functions {
        for edge in func.edges() {
            for (&arg, &phi) in edge.args.iter().zip(&func.blocks[edge.target].phis) {
                users[id][arg].push((id, phi));
            }
        }
        for inst in func.insts() {
            match (func.op(inst), func.args(inst)) {
                (Op::Call(callee), args) => {
                    for (&arg, &param) in args.iter().zip(module.functions[callee].params()) {
                        users[id][arg].push((callee, param));
                    }
                }
                (Op::CallResult(index), &[call]) if let Op::Call(callee) = func.op(call) => {
                    for results in &returns[callee.as_u32() as usize] {
                        users[callee][results[index as usize]].push((id, inst));
                    }
                }
                (_, args) => args.iter().for_each(|&arg| users[id][arg].push((id, inst))),
            }
        }
    }
    users
}
