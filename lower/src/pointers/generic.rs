//! Rids a module of generic pointers, for a driver that has none.
//!
//! A pointer with one possible space stays a pointer. Any other becomes two plain numbers, and each
//! access through it a ladder whose arms turn the address back into a pointer of one space.

use rustc_hash::FxHashMap;
use trefoil_nir::analysis::PointerSpaces;
use trefoil_nir::{
    AluOp, Builder, Builtin, FuncId, Module, Op, Rewrite, SecondaryMap, Space, Spaces, Type, Value,
    Values,
};

use super::io::{ladder, number_of, pack, unpack, without_tag};
use crate::builtins::fence_flags;
use crate::signatures::{Convention, Receiver, apply_convention};

/// Leaves only pointers of one space, whose packed bits are the driver's own untagged addresses.
pub fn resolve_generic_pointers(module: &mut Module) -> bool {
    let spaces = PointerSpaces::new(module);
    let mut params: SecondaryMap<FuncId, Vec<Value>> = SecondaryMap::new();
    module.functions.iter().for_each(|(id, func)| params[id] = func.params().to_vec());
    for (id, func) in &mut module.functions {
        let mut resolver =
            Resolver { id, spaces: &spaces, params: &params, made: FxHashMap::default() };
        apply_convention(func, &mut resolver);
    }
    true
}

struct Resolver<'m> {
    id: FuncId,
    spaces: &'m PointerSpaces,
    params: &'m SecondaryMap<FuncId, Vec<Value>>,
    /// The spaces of the pointers and derefs that were replaced, by their replacements.
    made: FxHashMap<Value, Spaces>,
}

fn is_generic(spaces: Spaces) -> bool {
    spaces.spaces().count() > 1
}

impl Resolver<'_> {
    fn spaces_of(&self, value: Value) -> Spaces {
        self.made.get(&value).copied().unwrap_or_else(|| self.spaces.may_be_in(self.id, value))
    }

    /// The address and the space of any pointer. Numbers are returned as they are.
    fn as_numbers(&self, b: &Builder<'_>, pointer: Value) -> Value {
        match self.spaces_of(pointer).single() {
            Some(space) => b.vec(&[without_tag(b, b.pack_pointer(pointer)), number_of(b, space)]),
            None => pointer,
        }
    }

    fn access(&self, b: &Builder<'_>, inst: Value, data: &[Value], place: Value) -> Option<Value> {
        let arm = |space: Space| {
            let deref = b.deref(b.unpack_pointer(space.into(), b.address_of(place)));
            let result = b.emit(b.op(inst), b.ty(inst), &[data, &[deref]].concat());
            (b.ty(inst) != Type::VOID).then_some(result)
        };
        let possible: Vec<_> = self.spaces_of(place).spaces().collect();
        ladder(b, b.space_of(place), &possible, &arm)
    }
}

impl Convention for Resolver<'_> {
    /// A pointer becomes numbers where its receiver is generic.
    fn pass(&self, b: &Builder<'_>, values: &[Value], receiver: Receiver) -> Values {
        let convert = |(index, &value): (usize, &Value)| {
            let spaces = match receiver {
                Receiver::Phis(block) => self.spaces_of(b.func().blocks[block].phis[index]),
                Receiver::Params(callee) => {
                    self.spaces.may_be_in(callee, self.params[callee][index])
                }
                Receiver::Results => self.spaces.result_may_be_in(self.id, index),
            };
            if is_generic(spaces) { self.as_numbers(b, value) } else { value }
        };
        values.iter().enumerate().map(convert).collect()
    }

    fn visit(&mut self, b: &Builder<'_>, inst: Value) -> Rewrite {
        let (spaces, args) = (self.spaces_of(inst), b.args(inst));
        let generic = is_generic(spaces);
        let step = |from, by| b.vec(&[b.iadd(b.address_of(from), by), b.space_of(from)]);
        let replacement = match (b.op(inst), &args[..]) {
            (Op::DerefPtrAsArray(stride) | Op::DerefArray(stride), &[from, index]) if generic => {
                step(from, b.imul(index, stride))
            }
            (Op::DerefStruct(offset), &[from]) if generic => step(from, b.value(Type::B64, offset)),
            (Op::AddressFromDeref, &[place]) if generic => return Rewrite::Replace(place),
            (Op::Alu(AluOp::Select), &[condition, x, y]) if generic => {
                let [x, y] = [x, y].map(|choice| self.as_numbers(b, choice));
                // Apart, the space can fold and be seen as uniform where the address is not.
                b.vec(&[0, 1].map(|half| {
                    let [condition, x, y] = [condition, x, y].map(|pair| b.extract(pair, half));
                    b.select(condition, x, y)
                }))
            }
            (Op::UnpackPointer(_), &[bits]) if generic => unpack(b, spaces, bits),
            (Op::UnpackPointer(_), &[bits]) => b.unpack_pointer(spaces, without_tag(b, bits)),
            (Op::PackPointer, &[pointer]) => pack(b, self.as_numbers(b, pointer)),
            (Op::Builtin(Builtin::GetFence), &[pointer]) => {
                fence_flags(b, self.as_numbers(b, pointer))
            }
            (
                Op::Builtin(Builtin::ToGlobal | Builtin::ToLocal | Builtin::ToPrivate),
                &[pointer],
            ) => {
                let numbers = self.as_numbers(b, pointer);
                let fits = b.is_in_space(numbers, spaces.single().unwrap_or(Space::Global));
                b.unpack_pointer(spaces, b.select(fits, b.address_of(numbers), 0))
            }
            (op, &[ref data @ .., place])
                if op.access().is_some() && b.ty(place) != Type::DEREF =>
            {
                return self.access(b, inst, data, place).map_or(Rewrite::Remove, Rewrite::Replace);
            }
            _ => return Rewrite::Keep,
        };
        self.made.insert(replacement, spaces);
        Rewrite::Replace(replacement)
    }
}
