//! The `bounds` check: each access is told which object its pointer came from.
//!
//! The pointer stays a vec2. Its companion, the object's `(base, size)`, follows it through phis,
//! selects and calls. A pointer from memory or from an integer has its object looked up.

use rustc_hash::FxHashMap;
use trefoil_nir::analysis::PointerSpaces;
use trefoil_nir::{
    AccessFlags, AluOp, Block, Builder, EntityRef, FuncId, Function, Global, GlobalId, Module, Op,
    PrimaryMap, Rewrite, SecondaryMap, Type, Value, Values,
};

use crate::signatures::{Convention, Receiver, apply_convention};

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
    for func in module.functions.values_mut() {
        func.sort_blocks();
    }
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
            id,
            globals: &module.globals,
            spaces: &spaces,
            signatures: &signatures,
            pointer_phis: SecondaryMap::new(),
            roots: FxHashMap::default(),
            companions: FxHashMap::default(),
        };
        tracker.add_companions(func);
        apply_convention(func, &mut tracker);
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
    id: FuncId,
    globals: &'m PrimaryMap<GlobalId, Global>,
    spaces: &'m PointerSpaces,
    signatures: &'m [Signature],
    /// The positions of the pointers among each block's phis.
    pointer_phis: SecondaryMap<Block, Vec<usize>>,
    /// For a deref or an address of one, the variable or pointer at the start of its chain.
    roots: FxHashMap<Value, Value>,
    /// The objects of the roots that cannot be worked out where they are needed.
    companions: FxHashMap<Value, Value>,
}

impl Convention for Tracker<'_> {
    fn pass(&self, b: &Builder<'_>, values: &[Value], receiver: Receiver) -> Values {
        let pointers = match receiver {
            Receiver::Phis(block) => &self.pointer_phis[block],
            Receiver::Params(callee) => &self.signatures[callee.index()].pointer_params,
            Receiver::Results => &self.signatures[self.id.index()].pointer_results,
        };
        let objects = pointers.iter().map(|&position| self.object_of(b, values[position]));
        values.iter().copied().chain(objects).collect()
    }

    fn call(&mut self, b: &Builder<'_>, callee: FuncId, args: &[Value]) -> Option<Values> {
        let Signature { pointer_results, results, .. } = &self.signatures[callee.index()];
        let types = [results.clone(), vec![Type::POINTER; pointer_results.len()]].concat();
        let all = b.call(callee, args, &types);
        let (values, objects) = all.split_at(results.len());
        for (&position, &object) in pointer_results.iter().zip(objects) {
            self.companions.insert(values[position], object);
        }
        Some(values.into())
    }

    fn visit(&mut self, b: &Builder<'_>, inst: Value) -> Rewrite {
        match b.op(inst) {
            Op::DerefPtrAsArray(_)
            | Op::DerefArray(_)
            | Op::DerefStruct(_)
            | Op::AddressFromDeref => {
                self.roots.insert(inst, self.root_of(b.arg(inst, 0)));
            }
            Op::Alu(AluOp::Select) if self.spaces.is_pointer(self.id, inst) => {
                let [x, y] = [1, 2].map(|index| self.object_of(b, b.arg(inst, index)));
                self.companions.insert(inst, b.select(b.arg(inst, 0), x, y));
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
}

impl Tracker<'_> {
    /// Appends a phi, parameter or result for each that is a pointer.
    fn add_companions(&mut self, func: &mut Function) {
        for block in func.blocks.keys() {
            let positions = pointers_among(&func.blocks[block].phis, self.id, self.spaces);
            for &position in &positions {
                let pointer = func.blocks[block].phis[position];
                self.companions.insert(pointer, func.add_phi(block, Type::POINTER));
            }
            self.pointer_phis[block] = positions;
        }
        let pointer_results = &self.signatures[self.id.index()].pointer_results;
        func.results.extend(pointer_results.iter().map(|_| Type::POINTER));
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
