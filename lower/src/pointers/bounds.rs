//! The `bounds` check: each access is told which object its pointer came from.
//!
//! The pointer stays a vec2. Its companion, the object's `(base, size)`, follows it through phis,
//! selects and calls. A pointer from memory or from an integer has its object looked up.

use std::mem;

use rustc_hash::FxHashMap;
use trefoil_nir::analysis::PointerSpaces;
use trefoil_nir::{
    AccessFlags, AluOp, Block, Builder, EntityRef, FuncId, Function, Global, GlobalId, Module, Op,
    PrimaryMap, Rewrite, Terminator, Type, Value, Values, rewrite,
};

/// Marks every access through a deref as checked, so that optimisation keeps its faults.
pub fn mark_accesses(func: &mut Function) -> bool {
    let mut changed = false;
    func.edit_ops(|op| {
        let is_lowered = matches!(op, Op::Load(..) | Op::Store(..) | Op::Atomic(..));
        if let Some(access) = op.access_mut().filter(|_| !is_lowered) {
            access.flags |= AccessFlags::CHECKED;
            changed = true;
        }
    });
    changed
}

/// The position of the deref among the operands, if `inst` is a checked access through one.
fn checked_deref(func: &Function, inst: Value) -> Option<usize> {
    func.op(inst).access().filter(|access| access.is_checked())?;
    func.args(inst).iter().position(|&arg| func.ty(arg) == Type::DEREF)
}

/// Puts an [`Op::DerefBounded`] before every checked access.
pub fn attach_bounds(module: &mut Module) -> bool {
    let is_checked = |func: &Function| func.insts().any(|inst| checked_deref(func, inst).is_some());
    if !module.functions.values().any(is_checked) {
        return false;
    }
    module.functions.values_mut().for_each(|func| _ = func.sort_blocks());
    let spaces = PointerSpaces::new(module);
    let signatures: Vec<_> = (module.functions.iter())
        .map(|(id, func)| Signature {
            pointer_params: pointers_among(func.params(), id, &spaces),
            pointer_results: spaces.pointer_results(id),
            results: func.results.clone(),
        })
        .collect();
    for (id, func) in &mut module.functions {
        let mut tracker = Tracker {
            globals: &module.globals,
            signatures: &signatures,
            roots: FxHashMap::default(),
            companions: FxHashMap::default(),
            calls: FxHashMap::default(),
        };
        tracker.run(id, func, &spaces);
    }
    true
}

fn pointers_among(values: &[Value], func: FuncId, spaces: &PointerSpaces) -> Vec<usize> {
    (0..values.len()).filter(|&at| spaces.is_pointer(func, values[at])).collect()
}

/// A function's signature before companions are appended to its parameters and results.
struct Signature {
    pointer_params: Vec<usize>,
    pointer_results: Vec<usize>,
    results: Vec<Type>,
}

struct Tracker<'m> {
    globals: &'m PrimaryMap<GlobalId, Global>,
    signatures: &'m [Signature],
    /// For a deref or an address of one, the variable or pointer at the start of its chain.
    roots: FxHashMap<Value, Value>,
    /// The objects of the roots that cannot be worked out where they are needed.
    companions: FxHashMap<Value, Value>,
    /// The results of each replaced call.
    calls: FxHashMap<Value, Values>,
}

impl Tracker<'_> {
    fn run(&mut self, id: FuncId, func: &mut Function, spaces: &PointerSpaces) {
        let pointer_phis: Vec<_> =
            func.blocks.values().map(|block| pointers_among(&block.phis, id, spaces)).collect();
        for (index, positions) in pointer_phis.iter().enumerate() {
            for &position in positions {
                let block = Block::new(index);
                self.companions
                    .insert(func.blocks[block].phis[position], func.add_phi(block, Type::POINTER));
            }
        }
        let pointer_results = &self.signatures[id.index()].pointer_results;
        func.results.extend(pointer_results.iter().map(|_| Type::POINTER));

        rewrite(func, |b, inst| match b.op(inst) {
            Op::Alu(AluOp::Select) if spaces.is_pointer(id, inst) => {
                let [x, y] = [1, 2].map(|index| self.object_of(b, b.arg(inst, index)));
                self.companions.insert(inst, b.select(b.arg(inst, 0), x, y));
                Rewrite::Keep
            }
            _ => self.visit(b, inst),
        });

        let blocks = func.blocks.keys();
        let b = &Builder::new(func);
        for block in blocks {
            let mut terminator = b.edit(|func| mem::take(&mut func.blocks[block].terminator));
            b.switch_to(block);
            b.set_loc(b.func().blocks[block].loc);
            for edge in terminator.edges_mut() {
                self.append_objects(b, &mut edge.args, &pointer_phis[edge.target.index()]);
            }
            if let Terminator::Return(results) = &mut terminator {
                self.append_objects(b, results, pointer_results);
            }
            b.terminate(terminator);
        }
    }

    fn visit(&mut self, b: &Builder<'_>, inst: Value) -> Rewrite {
        match b.op(inst) {
            Op::DerefPtrAsArray(_)
            | Op::DerefArray(_)
            | Op::DerefStruct(_)
            | Op::AddressFromDeref => {
                self.roots.insert(inst, self.root_of(b.arg(inst, 0)));
            }
            Op::Call(callee) => {
                self.call(b, inst, callee);
                return Rewrite::Remove;
            }
            Op::CallResult(index) => {
                return Rewrite::Replace(self.calls[&b.arg(inst, 0)][index as usize]);
            }
            _ => {
                let position = checked_deref(&b.func(), inst);
                if let Some(position) = position {
                    let deref = b.arg(inst, position);
                    let bounded =
                        b.emit(Op::DerefBounded, Type::DEREF, &[deref, self.object_of(b, deref)]);
                    b.edit(|func| func.args_mut(inst)[position] = bounded);
                }
            }
        }
        Rewrite::Keep
    }

    fn call(&mut self, b: &Builder<'_>, inst: Value, callee: FuncId) {
        let Signature { pointer_params, pointer_results, results } =
            &self.signatures[callee.index()];
        let mut args = b.args(inst);
        self.append_objects(b, &mut args, pointer_params);
        let types = [results.clone(), vec![Type::POINTER; pointer_results.len()]].concat();
        let values = b.call(callee, &args, &types);
        let objects = values[results.len()..].iter().copied();
        self.companions.extend(pointer_results.iter().map(|&at| values[at]).zip(objects));
        self.calls.insert(inst, values);
    }

    fn append_objects(
        &self,
        b: &Builder<'_>,
        values: &mut (impl Extend<Value> + AsRef<[Value]>),
        pointers: &[usize],
    ) {
        for &position in pointers {
            values.extend([self.object_of(b, values.as_ref()[position])]);
        }
    }

    fn root_of(&self, value: Value) -> Value {
        self.roots.get(&value).copied().unwrap_or(value)
    }

    /// The `(base, size)` of the object that a pointer or deref came from.
    fn object_of(&self, b: &Builder<'_>, value: Value) -> Value {
        let root = self.root_of(value);
        if let Some(&companion) = self.companions.get(&root) {
            return companion;
        }
        let pointer = if b.ty(root) == Type::DEREF { b.address_from_deref(root) } else { root };
        let size = match b.op(root) {
            Op::DerefVar(var) => {
                let size = b.func().variables[var].size;
                b.constant(Type::B64, size.into())
            }
            Op::DerefGlobal(global) => b.constant(Type::B64, self.globals[global].size),
            Op::ArgPointer(_, offset) => {
                b.emit(Op::LoadArg(offset.saturating_add(8)), Type::B64, &[])
            }
            _ if b.as_const(root) == Some(0) => return root,
            _ => return b.emit(Op::FindObject, Type::POINTER, &b.components(pointer)),
        };
        b.vec(&[b.address_of(pointer), size])
    }
}
