//! Tells the runtime of each access, and for the race check of all that orders accesses.

use trefoil_nir::{
    Atomic, AtomicOp, Builder, Fence, Function, MemoryOrder, Module, Op, Probe, Rewrite, Scope,
    Space, Span, Touch, Value, rewrite,
};

use super::Operands;
use super::written::WrittenObjects;
use crate::Checks;

pub fn probe_accesses(module: &mut Module, checks: Checks) -> bool {
    if !checks.intersects(Checks::RACE | Checks::MISALIGNED | Checks::READ_ONLY) {
        return false;
    }
    let races = checks.contains(Checks::RACE);
    // Most kernels have only barriers and relaxed atomics, which then need not be followed.
    let synchronises = races && module.functions.values().any(acquires);
    for id in module.functions.keys() {
        let written = WrittenObjects::of(module, id);
        rewrite(&mut module.functions[id], |b, inst| {
            match (b.op(inst), Operands::of(b, inst)) {
                (Op::Atomic(_, _, atomic), Some(at))
                    if synchronises && at.space != Space::Private =>
                {
                    return probe_atomic(b, inst, &at, atomic);
                }
                (op, Some(at)) => probe_if_needed(b, &at, touch(op), checks, written.as_ref()),
                (Op::Fence(fence), _) if synchronises => {
                    acquire(b, fence);
                    release(b, fence);
                }
                (Op::Barrier(waiting, fence), _) if races => {
                    let reaches_further = synchronises && fence.scope > Scope::WorkGroup;
                    reaches_further.then(|| release(b, fence));
                    b.barrier(waiting, fence);
                    b.probe(Probe::Barrier(waiting, fence.spaces), &[]);
                    reaches_further.then(|| acquire(b, fence));
                    return Rewrite::Remove;
                }
                _ => {}
            }
            Rewrite::Keep
        });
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

fn touch(op: Op) -> Touch {
    match op {
        Op::Load(..) => Touch::Read,
        Op::Atomic(_, _, atomic) if atomic.op == AtomicOp::Load => Touch::AtomicRead,
        Op::Atomic(..) => Touch::AtomicWrite,
        _ => Touch::Write,
    }
}

/// Calls cost most of a check's time, so what can be tested in place is.
fn probe_if_needed(
    b: &Builder<'_>,
    at: &Operands,
    touch: Touch,
    checks: Checks,
    written: Option<&WrittenObjects>,
) {
    let is_shared = matches!(at.space, Space::Global | Space::Local);
    let mut suspicions = Vec::new();
    if is_shared && touch.writes() && checks.intersects(Checks::RACE | Checks::READ_ONLY) {
        return probe_access(b, at, touch);
    }
    if is_shared && checks.contains(Checks::RACE) {
        let written = written.filter(|_| at.space == Space::Global);
        match written.and_then(|written| written.may_include(b, at)) {
            Some(may_race) => suspicions.push(may_race),
            None => return probe_access(b, at, touch),
        }
    }
    if checks.contains(Checks::MISALIGNED) && at.access.align() > 1 {
        suspicions.push(b.ine(b.iand(b.iadd(at.base, at.offset), at.access.align() - 1), 0));
    }
    if let Some(is_suspect) = suspicions.into_iter().reduce(|any, one| b.ior(any, one)) {
        b.if_then(is_suspect, || probe_access(b, at, touch));
    }
}

fn probe_access(b: &Builder<'_>, at: &Operands, touch: Touch) {
    let span = Span { space: at.space, bytes: at.ty.bytes() as u8 };
    b.probe(Probe::Access(touch, span, at.access.align().min(128) as u8), &[at.address(b, 0)]);
}

/// The access itself comes after what the atomic acquires, and is part of what it releases.
fn probe_atomic(b: &Builder<'_>, inst: Value, at: &Operands, atomic: Atomic) -> Rewrite {
    let address = [at.address(b, 0)];
    let scope_if = |holds: fn(MemoryOrder) -> bool| holds(atomic.order).then_some(atomic.scope);
    let observe = || b.probe(Probe::Observe(at.space, scope_if(MemoryOrder::acquires)), &address);
    let (reads, writes) = (atomic.op != AtomicOp::Store, atomic.op != AtomicOp::Load);
    if writes {
        (reads && atomic.order.acquires()).then(observe);
        probe_access(b, at, Touch::AtomicWrite);
        b.probe(Probe::Publish(at.space, scope_if(MemoryOrder::releases)), &address);
    }
    let result = b.emit(b.op(inst), b.ty(inst), &b.args(inst));
    reads.then(observe);
    if !writes {
        probe_access(b, at, Touch::AtomicRead);
    }
    Rewrite::Replace(result)
}

fn acquire(b: &Builder<'_>, fence: Fence) {
    if fence.order.acquires() && !fence.spaces.is_empty() {
        b.probe(Probe::Acquire(fence.scope), &[]);
    }
}

fn release(b: &Builder<'_>, fence: Fence) {
    if fence.order.releases() && !fence.spaces.is_empty() {
        b.probe(Probe::Release(fence.scope), &[]);
    }
}
