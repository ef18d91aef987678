//! Tells the runtime of each access, and for the race check of all that orders accesses.

use trefoil_nir::{
    AluOp, ArgKind, Atomic, AtomicOp, Builder, Fence, Function, Kernel, MemoryOrder, Module, Op,
    Probe, Rewrite, Scope, Space, Spaces, Span, Touch, Type, Value, Watch, rewrite,
};

use super::Operands;
use crate::{Checks, collectives};

/// How many operations deep an offset is followed for its alignment.
const DEPTH: u32 = 8;

/// Local arguments start at a multiple of this.
const LOCAL_ARGUMENT_ALIGNMENT: u32 = 128;

pub fn probe_accesses(module: &mut Module, checks: Checks) -> bool {
    if !checks.intersects(Checks::RACE | Checks::MISALIGNED | Checks::READ_ONLY | Checks::HOST) {
        return false;
    }
    let races = checks.contains(Checks::RACE);
    // Most kernels have only barriers and relaxed atomics, which then need not be followed. Nor
    // does a fence order anything without an atomic.
    let functions = || module.functions.values();
    let synchronises = races && functions().any(acquires) && functions().any(has_atomics);
    let prober = Prober { checks, synchronises, kernels: &module.kernels };
    for func in module.functions.values_mut() {
        rewrite(func, |b, inst| prober.probe(b, inst));
    }
    true
}

fn acquires(func: &Function) -> bool {
    func.insts().any(|inst| match func.op(inst) {
        Op::Atomic(_, _, Atomic { order, .. }) | Op::Fence(Fence { order, .. }) => order.acquires(),
        Op::Barrier(_, fence) => fence.scope > Scope::WorkGroup,
        _ => false,
    })
}

fn has_atomics(func: &Function) -> bool {
    func.insts().any(|inst| matches!(func.op(inst), Op::Atomic(..)))
}

struct Prober<'a> {
    checks: Checks,
    synchronises: bool,
    kernels: &'a [Kernel],
}

impl Prober<'_> {
    fn probe(&self, b: &Builder<'_>, inst: Value) -> Rewrite {
        match (b.op(inst), Operands::of(b, inst)) {
            (Op::Atomic(_, _, atomic), Some(at)) if at.space != Space::Private => {
                return self.probe_atomic(b, inst, &at, atomic);
            }
            (Op::Load(..), Some(at)) => self.watch(b, &at, watch_of(&at, Touch::Read), None),
            (_, Some(at)) => self.watch(b, &at, watch_of(&at, Touch::Write), None),
            (Op::Fence(fence), _) if self.synchronises => {
                acquire(b, fence);
                release(b, fence);
            }
            // One whose fence reaches no other work-item orders nothing.
            (Op::Barrier(Scope::WorkGroup, Fence { scope: Scope::WorkItem, .. }), _) => {}
            (Op::Barrier(waiting, fence), _) if self.checks.contains(Checks::RACE) => {
                let reaches_further = self.synchronises && fence.scope > Scope::WorkGroup;
                if reaches_further {
                    release(b, fence);
                }
                b.barrier(waiting, fence);
                b.probe(Probe::Barrier(waiting, fence.spaces), &[]);
                if reaches_further {
                    acquire(b, fence);
                }
                return Rewrite::Remove;
            }
            _ => {}
        }
        Rewrite::Keep
    }

    /// Whether a check needs to know of an access even if it is aligned.
    fn is_of_interest(&self, func: &Function, at: &Operands, watch: Watch) -> bool {
        let of_host = self.checks.intersects(Checks::RACE | Checks::HOST);
        match at.space {
            Space::Global => {
                of_host || (watch.touch.writes() && self.checks.contains(Checks::READ_ONLY))
            }
            Space::Constant => of_host && self.is_buffer_argument(func.op(at.base)),
            Space::Local => {
                let is_slot = |address| collectives::has_slots_at(self.kernels, address);
                self.checks.contains(Checks::RACE) && !func.as_const(at.base).is_some_and(is_slot)
            }
            Space::Private => false,
        }
    }

    fn is_buffer_argument(&self, base: Op) -> bool {
        self.kernels.iter().any(|kernel| {
            let mut args = kernel.args.iter().zip(kernel.arg_offsets());
            args.any(|(arg, at)| matches!(arg.kind, ArgKind::Pointer(_)) && base == Op::LoadArg(at))
        })
    }

    /// For the lanes in which `condition` holds, or all.
    fn watch(&self, b: &Builder<'_>, at: &Operands, mut watch: Watch, condition: Option<Value>) {
        let offset =
            condition.map_or(at.offset, |holds| b.select(holds, at.offset, Watch::NOWHERE));
        let operands = [at.base, offset, at.size.unwrap_or_else(|| b.constant(Type::B64, 0))];
        let is_of_interest = self.is_of_interest(&b.func(), at, watch);
        let align = if self.checks.contains(Checks::MISALIGNED) { watch.align.into() } else { 1 };
        let [base_align, offset_align] = {
            let func = b.func();
            let base_align = match func.op(at.base) {
                Op::LoadArg(_) if at.space == Space::Local => LOCAL_ARGUMENT_ALIGNMENT,
                _ => known_alignment(&func, at.base, DEPTH),
            };
            [base_align, known_alignment(&func, at.offset, DEPTH)]
        };
        // The host knows its buffers' alignment, and the JIT only keeps the probe where that is poor.
        let is_left_to_probe = is_of_interest && self.is_buffer_argument(b.op(at.base));
        if align == 1 || (offset_align >= align && base_align >= align) {
            watch.align = 1;
        } else if offset_align < align || !is_left_to_probe {
            let address = if offset_align < align { b.iadd(at.base, at.offset) } else { at.base };
            b.if_then(b.ine(b.iand(address, align - 1), 0), || {
                b.probe(Probe::Misaligned(watch), &operands);
            });
            watch.align = 1;
        }
        if is_of_interest {
            b.probe(Probe::Watch(watch), &operands);
        }
    }

    /// The access itself comes after what the atomic acquires, and is part of what it releases.
    fn probe_atomic(&self, b: &Builder<'_>, inst: Value, at: &Operands, atomic: Atomic) -> Rewrite {
        let (reads, writes) = (atomic.op != AtomicOp::Store, atomic.op != AtomicOp::Load);
        let [mut read, mut write] =
            [Touch::AtomicRead, Touch::AtomicWrite].map(|touch| watch_of(at, touch));
        (read.scope, write.scope, write.updates) = (atomic.scope, atomic.scope, reads);
        let scope_if = |holds: fn(MemoryOrder) -> bool| holds(atomic.order).then_some(atomic.scope);
        let synchronise = |probe| {
            if self.synchronises {
                b.probe(probe, &[at.address(b, 0)]);
            }
        };
        let observe = || synchronise(Probe::Observe(at.space, scope_if(MemoryOrder::acquires)));
        // A compare-exchange that fails has only read.
        let watch_exchange = |found: Value| {
            let succeeds = b.ieq(found, at.data[1]);
            self.watch(b, at, write, Some(succeeds));
            self.watch(b, at, read, Some(b.inot(succeeds)));
        };
        let exchanges = atomic.op == AtomicOp::CompareExchange;
        if writes && reads && atomic.order.acquires() {
            observe();
        }
        if exchanges && self.synchronises {
            // Its write has to be known before another thread can acquire what it releases.
            watch_exchange(foresee(b, at, atomic));
        } else if writes && !exchanges {
            self.watch(b, at, write, None);
        }
        if writes {
            synchronise(Probe::Publish(at.space, scope_if(MemoryOrder::releases)));
        }
        let result = b.emit(b.op(inst), b.ty(inst), &b.args(inst));
        if reads {
            observe();
        }
        if !writes {
            self.watch(b, at, read, None);
        } else if exchanges && !self.synchronises {
            watch_exchange(result);
        }
        Rewrite::Replace(result)
    }
}

fn watch_of(at: &Operands, touch: Touch) -> Watch {
    let span = Span { space: at.space, bytes: at.ty.bytes() as u8 };
    Watch::new(touch, span, at.access.align().min(128) as u8)
}

/// The value that a compare-exchange is about to find. Where that cannot be read without a report
/// of its own, the one that it expects.
fn foresee(b: &Builder<'_>, at: &Operands, atomic: Atomic) -> Value {
    let Some(size) = at.size else { return at.data[1] };
    let is_inside = b.ult(at.offset, b.usub_sat(size, at.ty.bytes() - 1));
    let load = Atomic { op: AtomicOp::Load, order: MemoryOrder::Relaxed, ..atomic };
    let read =
        || [b.emit(Op::Atomic(at.space, at.access, load), at.ty, &[at.base, at.offset, size])];
    b.if_else(is_inside, read, || [at.data[1]])[0]
}

/// A power of two that `value` is sure to be a multiple of, up to the widest type's size.
fn known_alignment(func: &Function, value: Value, depth: u32) -> u32 {
    const MOST: u32 = 128;
    if let Some(bits) = func.as_const(value) {
        return 1 << bits.trailing_zeros().min(MOST.ilog2());
    }
    let Some(depth) = depth.checked_sub(1) else { return 1 };
    let of = |position: usize| known_alignment(func, func.args(value)[position], depth);
    let alignment = match func.op(value) {
        Op::Alu(AluOp::IAdd | AluOp::ISub | AluOp::IOr) => of(0).min(of(1)),
        Op::Alu(AluOp::Select) => of(1).min(of(2)),
        Op::Alu(AluOp::IAnd) => of(0).max(of(1)),
        Op::Alu(AluOp::IMul) => of(0) * of(1),
        Op::Alu(AluOp::IShl) => {
            let count = func.as_const(func.args(value)[1]).unwrap_or(0);
            of(0) << (count % u64::from(func.ty(value).bits())).min(MOST.ilog2().into())
        }
        Op::Convert(conversion) if conversion.is_resize() => of(0),
        _ => 1,
    };
    alignment.min(MOST)
}

/// A fence of local memory alone can order nothing outside its work-group.
fn reach(fence: Fence) -> Scope {
    if fence.spaces == Spaces::LOCAL { fence.scope.min(Scope::WorkGroup) } else { fence.scope }
}

fn acquire(b: &Builder<'_>, fence: Fence) {
    if fence.order.acquires() && !fence.spaces.is_empty() {
        b.probe(Probe::Acquire(reach(fence)), &[]);
    }
}

fn release(b: &Builder<'_>, fence: Fence) {
    if fence.order.releases() && !fence.spaces.is_empty() {
        b.probe(Probe::Release(reach(fence)), &[]);
    }
}
