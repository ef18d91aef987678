//! The SPIR-V type of each value. The IR has only shapes, so the rest is inferred.

use spirv::StorageClass;
use trefoil_nir::analysis::PointerSpaces;
use trefoil_nir::{
    AluOp, ArgKind, Class, FuncId, Function, Module, NumberKind, Op, SecondaryMap, Space, Spaces,
    Target, Terminator, Type, Value,
};

use crate::error::{Cause, Error, Result};

/// A SPIR-V type that a value can have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Form {
    #[default]
    Void,
    /// Integers, or truth values if they have one bit.
    Int(Type),
    Float(Type),
    /// A pointer to bytes, which also stands for a deref.
    Pointer(StorageClass),
}

impl Form {
    pub fn number(is_float: bool, ty: Type) -> Self {
        if is_float && ty.bits() >= 16 { Self::Float(ty) } else { Self::Int(ty) }
    }

    /// The same kind of number in another shape.
    pub fn reshaped(self, ty: Type) -> Self {
        Self::number(matches!(self, Self::Float(_)), ty)
    }
}

pub fn storage_class(space: Space) -> StorageClass {
    match space {
        Space::Global => StorageClass::CrossWorkgroup,
        Space::Local => StorageClass::Workgroup,
        Space::Private => StorageClass::Function,
        Space::Constant => StorageClass::UniformConstant,
    }
}

/// The forms of a whole module.
#[derive(Default)]
pub struct Forms {
    pub values: SecondaryMap<FuncId, SecondaryMap<Value, Form>>,
    pub results: SecondaryMap<FuncId, Vec<Form>>,
}

impl Forms {
    pub fn new(module: &Module, target: &Target) -> Result<Self, Error> {
        let spaces = PointerSpaces::new(module);
        let mut forms = Self::default();
        for (id, func) in &module.functions {
            let floats = find_floats(module, id);
            let number = |value| Form::number(floats[value], func.ty(value));
            for value in func.blocks.keys().flat_map(|block| func.definitions_in(block)) {
                forms.values[id][value] = if func.ty(value) == Type::VOID {
                    Form::Void
                } else if spaces.is_pointer(id, value) || is_pointer_by_nature(func, value) {
                    pointer(spaces.may_be_in(id, value), target)
                        .map_err(|cause| cause.in_code(module, func, func.loc(value)))?
                } else {
                    number(value)
                };
            }
            let returned = func.blocks.values().find_map(|block| match &block.terminator {
                Terminator::Return(results) => Some(results),
                _ => None,
            });
            let result = |(index, &ty): (usize, &Type)| {
                if spaces.pointer_results(id).contains(&index) {
                    return pointer(spaces.result_may_be_in(id, index), target);
                }
                Ok(returned.map_or(Form::Int(ty), |results| number(results[index])))
            };
            let results = func.results.iter().enumerate().map(result).collect::<Result<_>>();
            forms.results[id] =
                results.map_err(|cause| cause.at(format!("function `{}`", func.name)))?;
        }
        Ok(forms)
    }
}

/// Such a value is a pointer even if it is derived from null.
fn is_pointer_by_nature(func: &Function, value: Value) -> bool {
    func.ty(value) == Type::DEREF || func.op(value) == Op::AddressFromDeref
}

fn pointer(spaces: Spaces, target: &Target) -> Result<Form> {
    Ok(Form::Pointer(match spaces.single() {
        Some(space) => storage_class(space),
        None if spaces.is_empty() => StorageClass::CrossWorkgroup,
        None if Spaces::GENERIC.contains(spaces) && target.generic_pointers => {
            StorageClass::Generic
        }
        None => return Err(Cause("no storage class covers all that this may point to".to_owned())),
    }))
}

/// Whether `op` reads this operand as a float.
pub fn reads_float(op: Op, index: usize) -> bool {
    match op {
        Op::Alu(op) => op.operands()[index] == Class::Float,
        Op::Convert(conversion) => conversion.from == NumberKind::Float,
        Op::Builtin(builtin) => builtin.operand(index) == Class::Float,
        Op::AtomicDeref(_, atomic) => {
            atomic.op.combiner().is_some_and(|op| op.result() == Class::Float)
        }
        _ => false,
    }
}

fn gives_float(op: Op) -> bool {
    match op {
        Op::Alu(op) => op.result() == Class::Float,
        Op::Convert(conversion) => conversion.to == NumberKind::Float,
        Op::Builtin(builtin) => builtin.gives_float(),
        Op::AtomicDeref(..) => reads_float(op, 0),
        _ => false,
    }
}

/// Whether the operation only moves bits, and so can have either kind of type.
fn only_carries(op: Op) -> bool {
    matches!(
        op,
        Op::Phi
            | Op::Vec
            | Op::Extract(_)
            | Op::Alu(AluOp::Select)
            | Op::LoadDeref(_)
            | Op::CallResult(_)
    )
}

/// Spreads from float arithmetic through the values that only carry bits. Any choice for those
/// would be correct, at the price of more casts.
fn find_floats(module: &Module, id: FuncId) -> SecondaryMap<Value, bool> {
    let func = &module.functions[id];
    let mut pending = Vec::new();
    let mut neighbours: SecondaryMap<Value, Vec<Value>> = SecondaryMap::new();
    let mut link = |one: Value, other: Value| {
        neighbours[one].push(other);
        neighbours[other].push(one);
    };
    for edge in func.edges() {
        edge.args
            .iter()
            .zip(&func.blocks[edge.target].phis)
            .for_each(|(&arg, &phi)| link(arg, phi));
    }
    for inst in func.insts() {
        let op = func.op(inst);
        pending.extend(gives_float(op).then_some(inst));
        for (index, &arg) in func.args(inst).iter().enumerate() {
            if reads_float(op, index) {
                pending.push(arg);
            } else if only_carries(op) && func.ty(arg).bits() == func.ty(inst).bits() {
                link(arg, inst);
            }
        }
    }
    for kernel in module.kernels.iter().filter(|kernel| kernel.function == id) {
        for (arg, &param) in kernel.args.iter().zip(func.params()) {
            let is_float = arg.element.is_some_and(|element| element.kind == NumberKind::Float);
            pending.extend((is_float && matches!(arg.kind, ArgKind::Value(_))).then_some(param));
        }
    }

    let mut floats: SecondaryMap<Value, bool> = SecondaryMap::new();
    while let Some(value) = pending.pop() {
        let op = func.op(value);
        if (only_carries(op) || gives_float(op)) && !std::mem::replace(&mut floats[value], true) {
            pending.append(&mut neighbours[value]);
        }
    }
    floats
}
