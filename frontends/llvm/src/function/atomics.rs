//! Atomic instructions and fences.

use trefoil_nir::{
    Atomic, AtomicOp, Builder, Fence, MemoryOrder, Scope, Spaces, Type, Value, Values,
};

#[cfg(feature = "llvm-22")]
use super::intrinsics::Extreme;
use super::{Body, one};
use crate::error::{Cause, Result};
use crate::llvm::{self, Kind, Opcode, Ordering, RmwOp};
use crate::types::{Form, Part};

/// The names of `syncscope`, as LLVM's SPIR-V back end and as `llvm-spirv` spell them.
const SCOPES: &[(&str, Scope)] = &[
    ("singlethread", Scope::WorkItem),
    ("work_item", Scope::WorkItem),
    ("subgroup", Scope::SubGroup),
    ("sub_group", Scope::SubGroup),
    ("workgroup", Scope::WorkGroup),
    ("work_group", Scope::WorkGroup),
    ("device", Scope::Device),
];

/// Gives the new contents of memory from the old ones and the operand.
type Update = fn(&Builder, Value, Value) -> Value;

impl<'m> Body<'_, '_, 'm> {
    pub(super) fn read_modify_write(&mut self, inst: llvm::Value<'m>) -> Result<Values> {
        self.atomic_part(inst.ty())?;
        let (b, operand) = (self.b, self.single(inst.operand(1))?);
        let (op, operand) = match inst.rmw_op() {
            RmwOp::LLVMAtomicRMWBinOpXchg => (AtomicOp::Exchange, operand),
            RmwOp::LLVMAtomicRMWBinOpAdd => (AtomicOp::IAdd, operand),
            RmwOp::LLVMAtomicRMWBinOpSub => (AtomicOp::IAdd, b.ineg(operand)),
            RmwOp::LLVMAtomicRMWBinOpAnd => (AtomicOp::IAnd, operand),
            RmwOp::LLVMAtomicRMWBinOpOr => (AtomicOp::IOr, operand),
            RmwOp::LLVMAtomicRMWBinOpXor => (AtomicOp::IXor, operand),
            RmwOp::LLVMAtomicRMWBinOpMin => (AtomicOp::IMin, operand),
            RmwOp::LLVMAtomicRMWBinOpMax => (AtomicOp::IMax, operand),
            RmwOp::LLVMAtomicRMWBinOpUMin => (AtomicOp::UMin, operand),
            RmwOp::LLVMAtomicRMWBinOpUMax => (AtomicOp::UMax, operand),
            RmwOp::LLVMAtomicRMWBinOpFAdd => (AtomicOp::FAdd, operand),
            RmwOp::LLVMAtomicRMWBinOpFSub => (AtomicOp::FAdd, b.fneg(operand)),
            RmwOp::LLVMAtomicRMWBinOpFMin => (AtomicOp::FMin, operand),
            RmwOp::LLVMAtomicRMWBinOpFMax => (AtomicOp::FMax, operand),
            other if let Some(update) = update(other) => return self.retry(inst, operand, update),
            _ => return Err(super::unsupported(inst)),
        };
        self.atomic(inst, op, inst.ty(), inst.operand(0), &[operand])
    }

    /// Exchanges until no other work-item has come between the reading and the writing.
    fn retry(&mut self, inst: llvm::Value<'m>, operand: Value, update: Update) -> Result<Values> {
        let (b, place) = (self.b, self.place(inst.operand(0))?);
        let (ty, scope) = (b.ty(operand), scope(inst));
        let load = Atomic { op: AtomicOp::Load, order: MemoryOrder::Relaxed, scope };
        let exchange = Atomic { op: AtomicOp::CompareExchange, order: order(inst), scope };
        let attempt = |[expected, _]: [Value; 2]| {
            let new = update(b, expected, operand);
            let found = b.atomic_deref(exchange, ty, place, &[new, expected]);
            [found, b.ine(found, expected)]
        };
        let start = [b.atomic_deref(load, ty, place, &[]), b.constant(Type::BOOL, 1)];
        let [old, _] = b.while_loop(start, |[_, has_failed]| has_failed, attempt);
        Ok(one(old))
    }

    pub(super) fn compare_exchange(&mut self, inst: llvm::Value<'m>) -> Result<Values> {
        let (b, ty) = (self.b, inst.operand(1).ty());
        self.atomic_part(ty)?;
        let (expected, new) = (self.single(inst.operand(1))?, self.single(inst.operand(2))?);
        let data = [new, expected];
        let old = self.atomic(inst, AtomicOp::CompareExchange, ty, inst.operand(0), &data)?[0];
        let exchanged = match ty.kind() {
            Kind::Pointer(_) => b.pointers_equal(old, expected),
            _ => b.ieq(old, expected),
        };
        Ok(Values::from_slice(&[old, exchanged]))
    }

    pub(super) fn atomic(
        &mut self,
        inst: llvm::Value<'m>,
        op: AtomicOp,
        ty: llvm::Type<'m>,
        pointer: llvm::Value<'m>,
        data: &[Value],
    ) -> Result<Values> {
        let (b, place, part) = (self.b, self.place(pointer)?, self.atomic_part(ty)?);
        let atomic = Atomic { op, order: order(inst), scope: scope(inst) };
        let Form::Pointer(spaces) = part.form else {
            return Ok(one(b.atomic_deref(atomic, part.ty, place, data)));
        };
        let data: Values = data.iter().map(|&pointer| b.pack_pointer(pointer)).collect();
        let old = b.atomic_deref(atomic, Type::B64, place, &data);
        Ok(one(if op == AtomicOp::Store { old } else { b.unpack_pointer(spaces, old) }))
    }

    fn atomic_part(&self, ty: llvm::Type<'m>) -> Result<Part> {
        match self.unit.types.parts(ty)?[..] {
            [part @ Part { form: Form::Plain, ty: Type::B32 | Type::B64, .. }]
            | [part @ Part { form: Form::Pointer(_), .. }] => Ok(part),
            _ => Err(Cause::unsupported(format!("an atomic operation on `{ty}`"))),
        }
    }

    pub(super) fn fence(&mut self, inst: llvm::Value<'m>) -> Result<Values> {
        let spaces = Spaces::GLOBAL | Spaces::LOCAL;
        self.b.fence(Fence { spaces, order: order(inst), scope: scope(inst) });
        Ok(Values::new())
    }
}

/// The meaning of an operation that the IR has no atomic for.
fn update(op: RmwOp) -> Option<Update> {
    Some(match op {
        RmwOp::LLVMAtomicRMWBinOpNand => |b, old, x| b.inot(b.iand(old, x)),
        RmwOp::LLVMAtomicRMWBinOpUIncWrap => |b, old, x| b.select(b.ult(old, x), b.iadd(old, 1), 0),
        RmwOp::LLVMAtomicRMWBinOpUDecWrap => |b, old, x| b.umin(b.isub(old, 1), x),
        #[cfg(feature = "llvm-22")]
        RmwOp::LLVMAtomicRMWBinOpUSubCond => {
            |b, old, x| b.select(b.ult(old, x), old, b.isub(old, x))
        }
        #[cfg(feature = "llvm-22")]
        RmwOp::LLVMAtomicRMWBinOpUSubSat => |b, old, x| b.usub_sat(old, x),
        #[cfg(feature = "llvm-22")]
        RmwOp::LLVMAtomicRMWBinOpFMaximum => |b, old, x| Extreme::Greatest.or_nan(b, old, x),
        #[cfg(feature = "llvm-22")]
        RmwOp::LLVMAtomicRMWBinOpFMinimum => |b, old, x| Extreme::Least.or_nan(b, old, x),
        _ => return None,
    })
}

/// The widest scope stands for any that is unknown, since it promises all that they could.
fn scope(inst: llvm::Value) -> Scope {
    let named = SCOPES.iter().find(|(name, _)| inst.has_sync_scope(name));
    named.map_or(Scope::AllDevices, |&(_, scope)| scope)
}

fn order(inst: llvm::Value) -> MemoryOrder {
    if inst.opcode() != Some(Opcode::LLVMAtomicCmpXchg) {
        return memory_order(inst.ordering());
    }
    // The IR has one order for both outcomes.
    match (memory_order(inst.compare_exchange_ordering()), memory_order(inst.failure_ordering())) {
        (MemoryOrder::Release, MemoryOrder::Acquire) => MemoryOrder::AcqRel,
        (MemoryOrder::Relaxed, failure) | (_, failure @ MemoryOrder::SeqCst) => failure,
        (success, _) => success,
    }
}

fn memory_order(ordering: Ordering) -> MemoryOrder {
    match ordering {
        Ordering::LLVMAtomicOrderingAcquire => MemoryOrder::Acquire,
        Ordering::LLVMAtomicOrderingRelease => MemoryOrder::Release,
        Ordering::LLVMAtomicOrderingAcquireRelease => MemoryOrder::AcqRel,
        Ordering::LLVMAtomicOrderingSequentiallyConsistent => MemoryOrder::SeqCst,
        Ordering::LLVMAtomicOrderingNotAtomic
        | Ordering::LLVMAtomicOrderingUnordered
        | Ordering::LLVMAtomicOrderingMonotonic => MemoryOrder::Relaxed,
    }
}
