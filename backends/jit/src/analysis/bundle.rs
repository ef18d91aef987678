//! Finds accesses to neighbouring elements, such as the members of a struct, to make as one.
//!
//! Each lane then reads or writes whole vectors, and there is one bounds check for all.
//!
//! The invariant: whenever a bundle passes its check, its members lie end to end, and each is inside
//! its object. When it fails, the runtime finds and judges each member alone.
//!
//! Offsets are written as a sum of terms and a constant. `p[i].x` and `p[i].y` have the term `16 i`
//! and the constants 0 and 4, so they are neighbours. So are `a[i]` and `a[i + 1]`, but with a 32-bit
//! `i` only unless `i + 1` wraps. The check of such a bundle therefore takes the object to end where
//! the [`NarrowIndex`] would wrap, at the latest.

use rustc_hash::FxHashMap;
use trefoil_nir::analysis::Reach;
use trefoil_nir::{AluOp, Effects, Function, MemoryAccess, NumberKind, Op, Space, Value, Values};

use super::{Stepped, Strides};

const MOST_COMPONENTS: usize = 16;
/// How many bundles are kept open, and how many operations deep an offset is followed. Both keep
/// the analysis linear.
const MOST_OPEN: usize = 16;
const DEPTH: u32 = 6;

/// For each access in a bundle, all its members, in the order of both their addresses and the code.
/// The loads are made where the first is, and the stores where the last is.
pub struct Bundles(FxHashMap<Value, Values>);

/// What the members of a bundle have in common.
#[derive(PartialEq)]
struct Kind {
    is_store: bool,
    space: Space,
    object: (Value, Option<Value>),
    bits: u32,
    /// Of the narrow index, if the terms come from inside one.
    scale: Option<u64>,
    /// The offset but for a constant: values, whether and how each is extended, and their factors.
    terms: Vec<(Value, Option<bool>, u64)>,
}

struct Open {
    kind: Kind,
    reach: Reach,
    members: Values,
    components: usize,
    /// The constant that the next member must have.
    end: u64,
}

impl Bundles {
    pub fn new(code: &Stepped<'_>, strides: &Strides) -> Self {
        let mut bundles = Self(FxHashMap::default());
        for block in code.func.blocks.values() {
            let mut open = Vec::new();
            block.insts.iter().for_each(|&inst| bundles.visit(code, strides, inst, &mut open));
            open.into_iter().for_each(|bundle| bundles.close(bundle));
        }
        bundles
    }

    pub fn of(&self, inst: Value) -> Option<&Values> {
        self.0.get(&inst)
    }

    fn close(&mut self, Open { members, .. }: Open) {
        if members.len() > 1 {
            self.0.extend(members.iter().map(|&member| (member, members.clone())));
        }
    }

    fn visit(&mut self, code: &Stepped<'_>, strides: &Strides, inst: Value, open: &mut Vec<Open>) {
        let (func, op) = (code.func, code.func.op(inst));
        let plain = func
            .memory_access(inst)
            .filter(|at| !at.access.is_volatile() && !matches!(op, Op::Atomic(..)));
        let Some(at) = plain else {
            if op.effects().contains(Effects::WRITES) || open.len() > MOST_OPEN {
                open.drain(..).for_each(|bundle| self.close(bundle));
            }
            return;
        };
        let (reach, is_store) = (Reach::of(func, &at), !at.data.is_empty());
        let is_adjacent = strides
            .of(code, at.offset)
            .is_some_and(|stride| stride.step.unsigned_abs() <= at.ty.bytes().into());
        let has_one_object =
            !code.is_varying(at.base) && !at.size.is_some_and(|size| code.is_varying(size));
        let place = (!is_adjacent && has_one_object && at.space != Space::Private)
            .then(|| place(code, &at))
            .flatten();
        let continues = |bundle: &Open| {
            place
                .as_ref()
                .is_some_and(|(kind, constant)| bundle.kind == *kind && bundle.end == *constant)
                && bundle.components + at.ty.components() <= MOST_COMPONENTS
        };
        let continued = open.iter().position(continues).map(|position| open.remove(position));
        // No member may move past this access.
        let is_in_the_way = |bundle: &mut Open| {
            (is_store || bundle.kind.is_store)
                && bundle.reach.may_overlap(reach, code.plan.are_buffers_disjoint)
        };
        open.extract_if(.., is_in_the_way).for_each(|bundle| self.close(bundle));
        if let Some((kind, end)) = place {
            let mut bundle = continued.unwrap_or(Open {
                kind,
                reach,
                members: Values::new(),
                components: 0,
                end,
            });
            bundle.members.push(inst);
            bundle.components += at.ty.components();
            bundle.end = end.wrapping_add(at.ty.bytes().into());
            open.push(bundle);
        }
    }
}

/// The kind of an access, and the constant in its offset.
fn place(code: &Stepped<'_>, at: &MemoryAccess<'_>) -> Option<(Kind, u64)> {
    let func = code.func;
    // With no check to see a wrap, the index must be too small for one.
    let narrow = NarrowIndex::of(func, at.offset)
        .filter(|index| at.size.is_some() || code.upper_bound(index.value) <= i32::MAX as u64);
    let (mut terms, mut constant) = (Vec::new(), 0_u64);
    let mut pending = vec![(at.offset, None, 1_u64, DEPTH)];
    while let Some((value, extension, factor, depth)) = pending.pop() {
        let (args, ty) = (func.args(value), func.ty(value));
        let number = |value| func.as_const(value).map(|bits| ty.sign_extend(bits) as u64);
        let mut follow = |at: usize, extension, by: u64| {
            pending.push((args[at], extension, factor.wrapping_mul(by), depth - 1))
        };
        match func.op(value) {
            Op::Const => constant = constant.wrapping_add(factor.wrapping_mul(number(value)?)),
            _ if depth == 0 => terms.push((value, extension, factor)),
            Op::Alu(AluOp::IAdd) => (0..2).for_each(|at| follow(at, extension, 1)),
            Op::Alu(AluOp::IMul) if let Some(by) = number(args[1]) => follow(0, extension, by),
            Op::Alu(AluOp::IShl) if let Some(by) = number(args[1]) => {
                follow(0, extension, 1 << (by % u64::from(ty.bits())))
            }
            Op::Convert(_) if let Some(index) = narrow.filter(|index| index.value == args[0]) => {
                follow(0, Some(index.is_signed), 1);
            }
            _ => terms.push((value, extension, factor)),
        }
    }
    terms.sort_unstable();
    let kind = Kind {
        is_store: !at.data.is_empty(),
        space: at.space,
        object: (at.base, at.size),
        bits: at.ty.bits(),
        scale: narrow.map(|index| index.scale),
        terms,
    };
    Some((kind, constant))
}

/// An offset that is a 32-bit index, extended, times `scale`, plus `rest`.
#[derive(Clone, Copy)]
pub struct NarrowIndex {
    pub value: Value,
    pub is_signed: bool,
    pub scale: u64,
    pub rest: u64,
}

impl NarrowIndex {
    pub fn of(func: &Function, offset: Value) -> Option<Self> {
        let split = |value: Value, op| {
            let [first, second] = func.as_alu(value, op)?;
            Some((first, func.as_const(second).filter(|constant| (1..1 << 16).contains(constant))?))
        };
        let (scaled, rest) = split(offset, AluOp::IAdd).unwrap_or((offset, 0));
        let (extended, scale) = split(scaled, AluOp::IMul).unwrap_or((scaled, 1));
        let Op::Convert(how) = func.op(extended) else { return None };
        let value = func.args(extended)[0];
        let is_signed = how.from == NumberKind::Int;
        (how.is_resize() && func.ty(value).bits() == 32).then_some(Self {
            value,
            is_signed,
            scale,
            rest,
        })
    }

    /// The offset of the first element that the index cannot name.
    pub fn first_wrapped_offset(self) -> u64 {
        self.scale << if self.is_signed { 31 } else { 32 }
    }
}
