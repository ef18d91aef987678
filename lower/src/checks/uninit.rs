//! The second half of the `uninit` check: gives each value a [shadow](super::shadow), which goes
//! [through memory](super::shadow_memory) with it, and tests that where the value is used.
//!
//! All of it is plain IR. The runtime is only called to report.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use trefoil_nir::{
    AccessFlags, AtomicOp, Builder, EntityRef, FuncId, Function, Module, Op, Probe, Rewrite,
    SecondaryMap, Space, Target, Type, Usage, Value, Values,
};

use super::Operands;
use super::origins::{Origin, Reads};
use super::shadow::{propagate, whole_values};
use super::shadow_memory::{ShadowPlace, accesses_without_shadow, lay_out};
use super::zeros::fold_zeros;
use crate::form::registers_to_ssa;
use crate::signatures::{Convention, Receiver, apply_convention};

/// Shadows follow the values among phis, parameters and results.
pub fn track_initialization(module: &mut Module, target: &Target) -> bool {
    // The signatures of a kernel's own function, and of its passes, are fixed.
    let has_passes = module.kernels.iter().any(|kernel| kernel.is_multipass);
    let signature = |(id, func): (FuncId, &Function)| Signature {
        results: func.results.clone(),
        passes_origin: !has_passes && module.kernels.iter().all(|kernel| kernel.function != id),
    };
    let signatures: Vec<_> = module.functions.iter().map(signature).collect();
    let (unshadowed, whole) = (accesses_without_shadow(module), whole_values(module));
    let mut reads = Reads::new(lay_out(module, target));
    for (id, func) in &mut module.functions {
        let mut tracker = Tracker {
            id,
            signatures: &signatures,
            unshadowed: &unshadowed[id],
            whole: &whole[id],
            reads: &mut reads,
            shadows: add_shadows(func),
            origin: Origin::add_to(func, signatures[id.index()].passes_origin),
        };
        apply_convention(func, &mut tracker);
        registers_to_ssa(func);
    }
    fold_zeros(module);
    let layout = Arc::new(reads.layout);
    for kernel in &mut module.kernels {
        kernel.memory.shadows = Some(Arc::clone(&layout));
    }
    true
}

/// Appends a shadow for each phi, parameter and result.
fn add_shadows(func: &mut Function) -> SecondaryMap<Value, Option<Value>> {
    func.sort_blocks();
    let mut shadows = SecondaryMap::new();
    for block in func.blocks.keys() {
        for phi in func.blocks[block].phis.clone() {
            shadows[phi] = Some(func.add_phi(block, func.ty(phi)));
        }
    }
    func.results.extend_from_within(..);
    shadows
}

struct Signature {
    /// Without their shadows.
    results: Vec<Type>,
    passes_origin: bool,
}

struct Tracker<'m> {
    id: FuncId,
    signatures: &'m [Signature],
    unshadowed: &'m FxHashSet<Value>,
    whole: &'m SecondaryMap<Value, bool>,
    reads: &'m mut Reads,
    shadows: SecondaryMap<Value, Option<Value>>,
    origin: Origin,
}

impl Convention for Tracker<'_> {
    fn pass(&self, b: &Builder<'_>, values: &[Value], receiver: Receiver) -> Values {
        let shadows = values.iter().map(|&value| self.shadow(b, value));
        let mut passed: Values = values.iter().copied().chain(shadows).collect();
        let passes_origin = match receiver {
            Receiver::Phis(_) => false,
            Receiver::Params(callee) => self.signatures[callee.index()].passes_origin,
            Receiver::Results => self.signatures[self.id.index()].passes_origin,
        };
        if passes_origin {
            passed.extend(self.origin.words(b));
        }
        passed
    }

    fn call(&mut self, b: &Builder<'_>, callee: FuncId, args: &[Value]) -> Option<Values> {
        let Signature { results, passes_origin } = &self.signatures[callee.index()];
        let mut types = results.repeat(2);
        if *passes_origin {
            types.extend(Origin::TYPES);
        }
        let all = b.call(callee, args, &types);
        let (values, rest) = all.split_at(results.len());
        let (shadows, origin) = rest.split_at(results.len());
        for (&value, &shadow) in values.iter().zip(shadows) {
            self.shadows[value] = Some(shadow);
        }
        self.origin.set_words(b, origin);
        Some(values.into())
    }

    fn visit(&mut self, b: &Builder<'_>, inst: Value) -> Rewrite {
        let (ty, args) = (b.ty(inst), b.args(inst));
        match b.op(inst) {
            Op::Undefined(_) => {
                // A value of its own, since the constant zero is shared and has no shadow.
                let zero = b.iand(b.constant(ty, 0), 0);
                self.shadows[zero] = Some(b.constant(ty, u64::MAX));
                return Rewrite::Replace(zero);
            }
            Op::Probe(Probe::Use(usage)) => {
                self.require(b, usage, &[self.shadow(b, args[0])]);
                return Rewrite::Remove;
            }
            _ if let Some(at) = Operands::of(b, inst) => {
                self.access(b, inst, &at);
                return Rewrite::Remove;
            }
            _ if ty.is_data() => {
                let shadows: Values = args.iter().map(|&arg| self.shadow(b, arg)).collect();
                let is_whole = |value| self.whole[value] || b.op(value) == Op::Const;
                self.shadows[inst] = Some(propagate(b, inst, &shadows, is_whole));
            }
            _ => {}
        }
        Rewrite::Keep
    }
}

impl Tracker<'_> {
    fn shadow(&self, b: &Builder<'_>, value: Value) -> Value {
        self.shadows[value].unwrap_or_else(|| b.constant(b.ty(value), 0))
    }

    /// Appends the access itself, too. Its shadow is written before it and read after it, so that a
    /// thread that sees another's value also sees that it is initialised.
    fn access(&mut self, b: &Builder<'_>, inst: Value, at: &Operands) {
        self.require(b, Usage::Address, &[at.base, at.offset].map(|part| self.shadow(b, part)));
        let data: Values = at.data.iter().map(|&value| self.shadow(b, value)).collect();
        let op = b.op(inst);
        match op {
            Op::Atomic(..) => self.require(b, Usage::Atomic, &data),
            Op::Store(Space::Global, access) if !access.flags.contains(AccessFlags::COPY) => {
                self.require(b, Usage::Store, &data);
            }
            _ => {}
        }
        let has_shadow = !self.unshadowed.contains(&inst);
        let Some(place) = has_shadow.then(|| ShadowPlace::of(b, at, &self.reads.layout)).flatten()
        else {
            return b.append(inst);
        };
        match op {
            Op::Store(..) => {
                place.store(b, data[0]);
                b.append(inst);
            }
            Op::Atomic(_, _, atomic)
                if matches!(atomic.op, AtomicOp::Store | AtomicOp::Exchange) =>
            {
                if atomic.op == AtomicOp::Exchange {
                    self.read(b, inst, at, &place);
                }
                place.store(b, b.constant(at.ty, 0));
                b.append(inst);
            }
            _ => {
                b.append(inst);
                let old = self.read(b, inst, at, &place);
                if matches!(op, Op::Atomic(_, _, atomic) if atomic.op != AtomicOp::Load) {
                    self.require(b, Usage::Atomic, &[old]);
                }
            }
        }
    }

    /// Gives the shadow of what `inst` reads.
    fn read(&mut self, b: &Builder<'_>, inst: Value, at: &Operands, place: &ShadowPlace) -> Value {
        let shadow = place.load(b);
        if let Some(is_bad) = any_set(b, &[shadow]) {
            self.origin.note_read(b, at, is_bad, self.reads);
        }
        self.shadows[inst] = Some(shadow);
        shadow
    }

    /// Reports if any bit of `shadows` is set.
    fn require(&self, b: &Builder<'_>, usage: Usage, shadows: &[Value]) {
        if let Some(is_bad) = any_set(b, shadows) {
            let report = || _ = b.probe(Probe::UninitializedFrom(usage), &[self.origin.bits(b)]);
            b.if_then(is_bad, report);
        }
    }
}

/// Tests whether any bit is set, unless it is plain that none is.
fn any_set(b: &Builder<'_>, shadows: &[Value]) -> Option<Value> {
    let either = |any, one| b.ior(any, one);
    let test = |&shadow: &Value| {
        let parts = b.components(shadow).into_iter().filter(|&part| b.as_const(part) != Some(0));
        Some(b.ine(parts.reduce(either)?, 0))
    };
    shadows.iter().filter_map(test).reduce(either)
}
