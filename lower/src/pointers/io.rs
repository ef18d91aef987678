//! Explicit I/O: derefs become address arithmetic, and each access through a fat pointer becomes
//! a ladder of per-space intrinsics with an arm for each space that the pointer may be in.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use trefoil_nir::analysis::PointerSpaces;
use trefoil_nir::{
    AccessFlags, Builder, FuncId, Global, GlobalId, Module, Op, PrimaryMap, Rewrite, Space, Spaces,
    Target, Type, Value, Values, rewrite,
};

use super::contain::in_live_object;
use super::layout::{Placed, place_variables};
use crate::Error;
use crate::copies::lower_copies;
use crate::opt::remove_dead_code;

/// Leaves no deref, and no variable of a function.
pub fn lower_io(module: &mut Module, target: &Target) -> Result<bool, Error> {
    for func in module.functions.values_mut() {
        lower_copies(func);
        remove_dead_code(func);
    }
    let addresses = place_variables(module, target)?;
    let spaces = PointerSpaces::new(module);
    let mut changed = false;
    for (id, func) in &mut module.functions {
        let mut lowering = Lowering {
            id,
            globals: &module.globals,
            addresses: &addresses,
            spaces: &spaces,
            places: FxHashMap::default(),
        };
        changed |= rewrite(func, |b, inst| lowering.visit(b, inst));
        func.variables.clear();
    }
    Ok(changed)
}

/// What a deref stands for.
#[derive(Clone, Copy)]
struct Place {
    /// The address at the start of the chain.
    start: Value,
    offset: Value,
    space: Value,
    /// The `(base, size)` that accesses are checked against.
    object: Option<Value>,
}

struct Lowering<'m> {
    id: FuncId,
    globals: &'m PrimaryMap<GlobalId, Global>,
    addresses: &'m BTreeMap<Placed, u32>,
    spaces: &'m PointerSpaces,
    places: FxHashMap<Value, Place>,
}

impl Lowering<'_> {
    fn visit(&mut self, b: &Builder<'_>, inst: Value) -> Rewrite {
        if let Some(place) = self.place(b, inst) {
            self.places.insert(inst, place);
            return Rewrite::Remove;
        }
        Rewrite::Replace(match (b.op(inst), &b.args(inst)[..]) {
            (Op::AddressFromDeref, &[deref]) => {
                let place = self.places[&deref];
                b.vec(&[b.iadd(place.start, place.offset), place.space])
            }
            (Op::ArgPointer(space, offset), _) => {
                b.vec(&[b.emit(Op::LoadArg(offset), Type::B64, &[]), number_of(b, space)])
            }
            (Op::PackPointer, &[pointer]) => pack(b, pointer),
            (Op::UnpackPointer(spaces), &[bits]) => unpack(b, spaces, bits),
            (
                Op::LoadDeref(_) | Op::StoreDeref(_) | Op::AtomicDeref(..),
                &[ref data @ .., deref],
            ) => {
                return self.access(b, inst, data, deref).map_or(Rewrite::Remove, Rewrite::Replace);
            }
            _ => return Rewrite::Keep,
        })
    }

    fn place(&self, b: &Builder<'_>, inst: Value) -> Option<Place> {
        let at =
            |start, space| Place { start, offset: b.constant(Type::B64, 0), space, object: None };
        let step = |from: Place, by| Place { offset: b.iadd(from.offset, by), ..from };
        if let Some(variable) = Placed::named_by(self.globals, self.id, b.op(inst)) {
            let space = if let Placed::Local(_) = variable { Space::Local } else { Space::Private };
            // A function that no kernel reaches never runs.
            let address = self.addresses.get(&variable).copied().unwrap_or(0);
            return Some(at(b.constant(Type::B64, address.into()), number_of(b, space)));
        }
        Some(match (b.op(inst), &b.args(inst)[..]) {
            (Op::DerefGlobal(global), _) => {
                let address = b.emit(Op::GlobalAddress(global), Type::B64, &[]);
                at(address, number_of(b, self.globals[global].space))
            }
            (Op::DerefPtrAsArray(stride), &[pointer, index]) => {
                step(at(b.address_of(pointer), b.space_of(pointer)), b.imul(index, stride))
            }
            (Op::DerefArray(stride), &[parent, index]) => {
                step(self.places[&parent], b.imul(index, stride))
            }
            (Op::DerefStruct(offset), &[parent]) => {
                step(self.places[&parent], b.value(Type::B64, offset))
            }
            (Op::DerefBounded, &[parent, object]) => {
                Place { object: Some(object), ..self.places[&parent] }
            }
            _ => return None,
        })
    }

    fn access(&self, b: &Builder<'_>, inst: Value, data: &[Value], deref: Value) -> Option<Value> {
        let (op, ty, place) = (b.op(inst), b.ty(inst), self.places[&deref]);
        let mut access = op.access()?;
        let mut args = Values::from(data);
        match place.object.filter(|_| access.is_checked()) {
            Some(object) => {
                let (base, size) = (b.extract(object, 0), b.extract(object, 1));
                args.extend([base, b.iadd(b.isub(place.start, base), place.offset), size]);
            }
            None => {
                access.flags -= AccessFlags::CHECKED;
                args.extend([place.start, place.offset]);
            }
        }
        let spaces: Vec<_> = self.spaces.may_be_in(self.id, deref).spaces().collect();
        access.flags.set(AccessFlags::GENERIC, spaces.len() > 1);
        let arm = |space: Space| {
            // Casting `constant` away is the program's affair; the address is the host's either way.
            let writable = if space == Space::Constant { Space::Global } else { space };
            let op = match op {
                Op::LoadDeref(_) => Op::Load(space, access),
                Op::AtomicDeref(_, atomic) => Op::Atomic(writable, access, atomic),
                _ => Op::Store(writable, access),
            };
            let mut args = args.clone();
            // But an image's descriptor is constant too, and is no object of global memory.
            if space == Space::Constant && !matches!(op, Op::Load(..)) && access.is_checked() {
                let [base, offset] = [args[data.len()], args[data.len() + 1]];
                args.truncate(data.len());
                args.extend(in_live_object(b, writable, base, offset));
            }
            Some(b.emit(op, ty, &args)).filter(|_| ty != Type::VOID)
        };
        ladder(b, place.space, &spaces, &arm)
    }
}

pub(super) fn number_of(b: &Builder<'_>, space: Space) -> Value {
    b.constant(Type::B64, space as u64)
}

pub(super) fn ladder(
    b: &Builder<'_>,
    actual: Value,
    possible: &[Space],
    arm: &impl Fn(Space) -> Option<Value>,
) -> Option<Value> {
    match *possible {
        [] => arm(Space::Global),
        [only] => arm(only),
        [first, ref rest @ ..] => {
            let is_first = b.ieq(actual, first as u64);
            b.if_else(is_first, || arm(first), || ladder(b, actual, rest, arm)).pop()
        }
    }
}

/// The address bits, with their sign repeated over the tag.
pub(super) fn without_tag(b: &Builder<'_>, bits: Value) -> Value {
    let tag_bits = 64 - Space::TAG_SHIFT;
    b.ishr(b.ishl(bits, tag_bits), tag_bits)
}

/// Whether a space's number, or a tag, is that of local or private memory.
fn is_on_chip(b: &Builder<'_>, number: Value) -> Value {
    b.ult(b.isub(number, Space::Local as u64), 2)
}

/// A host address has a tag of zero, or of three if it is negative, like `(void *)-1`.
pub(super) fn pack(b: &Builder<'_>, pointer: Value) -> Value {
    let (address, space) = (b.address_of(pointer), b.space_of(pointer));
    let offset = b.iand(address, (1_u64 << Space::TAG_SHIFT) - 1);
    let tagged =
        b.select(b.ieq(address, 0), address, b.ior(offset, b.ishl(space, Space::TAG_SHIFT)));
    b.select(is_on_chip(b, space), tagged, without_tag(b, address))
}

pub(super) fn unpack(b: &Builder<'_>, spaces: Spaces, bits: Value) -> Value {
    let space = spaces.single().map_or_else(
        || {
            let tag = b.ushr(bits, Space::TAG_SHIFT);
            b.select(is_on_chip(b, tag), tag, Space::Global as u64)
        },
        |only| number_of(b, only),
    );
    let is_untagged = spaces.spaces().all(Space::has_host_addresses);
    b.vec(&[if is_untagged { bits } else { without_tag(b, bits) }, space])
}
