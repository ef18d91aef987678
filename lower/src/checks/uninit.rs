//! The second half of the `uninit` check: gives each value a [shadow](super::shadow), and tests it
//! where the value is used. The shadows of memory are kept by the runtime.

use trefoil_nir::{
    AccessFlags, AtomicOp, Builder, EntityRef, FuncId, Function, Module, Op, Probe, Rewrite,
    SecondaryMap, Space, Span, Type, Usage, Value, Values,
};

use super::Operands;
use super::shadow::propagate;
use crate::signatures::{Convention, Receiver, apply_convention};

/// The bytes of shadow that one probe moves.
const WORD: u32 = 8;

/// Shadows follow the values among phis, parameters and results.
pub fn track_initialization(module: &mut Module) -> bool {
    let results: Vec<_> = module.functions.values().map(|func| func.results.clone()).collect();
    for func in module.functions.values_mut() {
        let mut tracker = Tracker { results: &results, shadows: SecondaryMap::new() };
        tracker.add_shadows(func);
        apply_convention(func, &mut tracker);
    }
    true
}

struct Tracker<'m> {
    /// The results of each function, without their shadows.
    results: &'m [Vec<Type>],
    shadows: SecondaryMap<Value, Option<Value>>,
}

impl Convention for Tracker<'_> {
    fn pass(&self, b: &Builder<'_>, values: &[Value], _: Receiver) -> Values {
        let shadows = values.iter().map(|&value| self.shadow(b, value));
        values.iter().copied().chain(shadows).collect()
    }

    fn call(&mut self, b: &Builder<'_>, callee: FuncId, args: &[Value]) -> Option<Values> {
        let types = &self.results[callee.index()];
        let all = b.call(callee, args, &types.repeat(2));
        let (values, shadows) = all.split_at(types.len());
        for (&value, &shadow) in values.iter().zip(shadows) {
            self.shadows[value] = Some(shadow);
        }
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
                require(b, usage, &[self.shadow(b, args[0])]);
                return Rewrite::Remove;
            }
            _ if let Some(at) = Operands::of(b, inst) => {
                self.shadows[inst] = self.access(b, inst, &at)
            }
            _ if ty.is_data() => {
                let shadows: Values = args.iter().map(|&arg| self.shadow(b, arg)).collect();
                self.shadows[inst] = Some(propagate(b, inst, &shadows));
            }
            _ => {}
        }
        Rewrite::Keep
    }
}

impl Tracker<'_> {
    /// Appends a shadow for each phi, parameter and result.
    fn add_shadows(&mut self, func: &mut Function) {
        func.sort_blocks();
        for block in func.blocks.keys() {
            for phi in func.blocks[block].phis.clone() {
                self.shadows[phi] = Some(func.add_phi(block, func.ty(phi)));
            }
        }
        func.results.extend_from_within(..);
    }

    fn shadow(&self, b: &Builder<'_>, value: Value) -> Value {
        self.shadows[value].unwrap_or_else(|| b.constant(b.ty(value), 0))
    }

    /// Gives the shadow of what is read.
    fn access(&self, b: &Builder<'_>, inst: Value, at: &Operands) -> Option<Value> {
        require(b, Usage::Address, &[at.base, at.offset].map(|part| self.shadow(b, part)));
        let data: Values = at.data.iter().map(|&value| self.shadow(b, value)).collect();
        match b.op(inst) {
            Op::Load(..) => Some(load_shadow(b, at)),
            Op::Atomic(_, _, atomic) => {
                require(b, Usage::Atomic, &data);
                let old = (atomic.op != AtomicOp::Store).then(|| load_shadow(b, at));
                let replaces = matches!(atomic.op, AtomicOp::Store | AtomicOp::Exchange);
                if replaces {
                    store_shadow(b, at, b.constant(at.ty, 0));
                } else if atomic.op != AtomicOp::Load {
                    require(b, Usage::Atomic, old.as_slice());
                }
                old
            }
            _ => {
                if at.space == Space::Global && !at.access.flags.contains(AccessFlags::COPY) {
                    let used =
                        (0..at.ty.components()).filter(|&part| !is_put_back(b, at.data[0], part));
                    require(
                        b,
                        Usage::Store,
                        &used.map(|part| b.extract(data[0], part)).collect::<Values>(),
                    );
                }
                store_shadow(b, at, data[0]);
                None
            }
        }
    }
}

/// Whether a component is only stored because another is: `v[i].x = 1` loads and stores all of `v[i]`.
fn is_put_back(b: &Builder<'_>, vector: Value, index: usize) -> bool {
    b.op(vector) == Op::Vec && {
        let part = b.arg(vector, index);
        b.op(part) == Op::Extract(index as u8)
            && matches!(b.op(b.arg(part, 0)), Op::Load(Space::Global, _))
    }
}

/// Reports if any bit of `shadows` is set.
fn require(b: &Builder<'_>, usage: Usage, shadows: &[Value]) {
    let parts = shadows.iter().flat_map(|&shadow| b.components(shadow));
    let tests = parts.filter(|&part| b.as_const(part) != Some(0)).map(|part| b.ine(part, 0));
    if let Some(any) = tests.reduce(|any, one| b.ior(any, one)) {
        b.if_then(any, || _ = b.probe(Probe::Uninitialized(usage), &[]));
    }
}

/// The address and span of each word of an access.
fn words(b: &Builder<'_>, at: &Operands) -> Vec<(Value, Span)> {
    let word = |skipped| {
        let bytes = WORD.min(at.ty.bytes() - skipped) as u8;
        (at.address(b, skipped), Span { space: at.space, bytes })
    };
    (0..at.ty.bytes()).step_by(WORD as usize).map(word).collect()
}

fn load_shadow(b: &Builder<'_>, at: &Operands) -> Value {
    let load = |(address, span)| b.probe(Probe::LoadShadow(span), &[address]);
    let loaded: Values = words(b, at).into_iter().map(load).collect();
    b.vec(&b.regroup(&loaded, at.ty.bits())[..at.ty.components()])
}

fn store_shadow(b: &Builder<'_>, at: &Operands, shadow: Value) {
    for ((address, span), bits) in
        words(b, at).into_iter().zip(b.regroup(&b.components(shadow), 64))
    {
        b.probe(Probe::StoreShadow(span), &[address, bits]);
    }
}
