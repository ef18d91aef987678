//! Atomic instructions and barriers.

use spirv::{MemorySemantics, Op};
use trefoil_nir::{Atomic, AtomicOp, Fence, MemoryOrder, Scope, Spaces, Type, Value, Values};

use super::Body;
use crate::binary::{Id, Instruction};
use crate::error::{Result, invalid, unsupported};

/// The kinds of memory that are all global here.
pub(crate) const GLOBAL_MEMORY: MemorySemantics = MemorySemantics::CROSS_WORKGROUP_MEMORY
    .union(MemorySemantics::UNIFORM_MEMORY)
    .union(MemorySemantics::IMAGE_MEMORY)
    .union(MemorySemantics::ATOMIC_COUNTER_MEMORY);

pub(crate) fn atomic_op(op: Op) -> Option<AtomicOp> {
    Some(match op {
        Op::AtomicLoad => AtomicOp::Load,
        Op::AtomicStore | Op::AtomicFlagClear => AtomicOp::Store,
        Op::AtomicExchange | Op::AtomicFlagTestAndSet => AtomicOp::Exchange,
        Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => AtomicOp::CompareExchange,
        Op::AtomicIAdd | Op::AtomicISub | Op::AtomicIIncrement | Op::AtomicIDecrement => {
            AtomicOp::IAdd
        }
        Op::AtomicSMin => AtomicOp::IMin,
        Op::AtomicUMin => AtomicOp::UMin,
        Op::AtomicSMax => AtomicOp::IMax,
        Op::AtomicUMax => AtomicOp::UMax,
        Op::AtomicAnd => AtomicOp::IAnd,
        Op::AtomicOr => AtomicOp::IOr,
        Op::AtomicXor => AtomicOp::IXor,
        Op::AtomicFAddEXT => AtomicOp::FAdd,
        Op::AtomicFMinEXT => AtomicOp::FMin,
        Op::AtomicFMaxEXT => AtomicOp::FMax,
        _ => return None,
    })
}

impl Body<'_, '_, '_> {
    pub fn atomic(&self, inst: &Instruction) -> Result<Value> {
        let (b, [pointer, scope, semantics]) = (self.b, inst.words()?);
        let op = atomic_op(inst.op).ok_or_else(|| invalid!("it is not an atomic instruction"))?;
        let result = || self.unit.types.number(inst.result_type);
        let constant = |ty, bits| Values::from_slice(&[b.constant(ty, bits)]);
        let data = match inst.op {
            Op::AtomicFlagClear => constant(Type::B32, 0),
            Op::AtomicFlagTestAndSet => constant(Type::B32, 1),
            Op::AtomicIIncrement => constant(result()?, 1),
            Op::AtomicIDecrement => constant(result()?, u64::MAX),
            Op::AtomicISub => {
                self.singles(inst.words_from(3))?.iter().map(|&x| b.ineg(x)).collect()
            }
            // The semantics of a failed exchange come first, and are never the stronger ones.
            _ if op == AtomicOp::CompareExchange => self.singles(inst.words_from(4))?,
            _ => self.singles(inst.words_from(3))?,
        };
        let ty = data.first().map_or_else(result, |&operand| Ok(b.ty(operand)))?;
        if data.len() != op.arity() {
            return Err(invalid!("it has the wrong number of operands"));
        }
        if !matches!(ty, Type::B32 | Type::B64) {
            return Err(unsupported!("an atomic operation on the type {ty}"));
        }

        let Fence { order, scope, .. } = self.fence(scope, semantics);
        // The Khronos translator writes `atomic_add` and its like so, though programs rely on them
        // across the device.
        let may_be_legacy = self.unit.is_from_opencl_c
            && (order, scope) == (MemoryOrder::Relaxed, Scope::WorkGroup);
        let atomic = Atomic { op, order, scope: if may_be_legacy { Scope::Device } else { scope } };
        if let Some(&texel) = self.texels.get(&pointer) {
            return Ok(self.texel_atomic(atomic, ty, texel, &data));
        }
        let old = b.atomic_deref(atomic, ty, self.place(pointer)?, &data);
        Ok(if inst.op == Op::AtomicFlagTestAndSet { b.ine(old, 0) } else { old })
    }

    pub(super) fn control_barrier(&self, inst: &Instruction) -> Result<()> {
        let [waiting, scope, semantics] = inst.words()?;
        // LLVM's back end and early glslang write the memory's scope here too.
        let means_it = self.unit.shader.is_none() && !self.unit.is_from_llvm_back_end();
        let is_wide =
            self.unit.known_bits(waiting).is_some() && self.scope(waiting) > Scope::WorkGroup;
        if means_it && is_wide {
            return Err(unsupported!("a barrier for more than a work-group"));
        }
        let waiting = self.scope(waiting).clamp(Scope::SubGroup, Scope::WorkGroup);
        let mut fence = self.fence(scope, semantics);
        if inst.op == Op::ControlBarrierWaitINTEL && fence.order == MemoryOrder::Acquire {
            fence.order = MemoryOrder::AcqRel;
        }
        // GLSL orders buffers and images by a memory barrier beside the barrier.
        if self.unit.fences_global_memory() {
            fence.spaces |= Spaces::GLOBAL;
        }
        self.b.barrier(waiting, fence);
        Ok(())
    }

    pub(super) fn memory_barrier(&self, inst: &Instruction) -> Result<()> {
        let [scope, semantics] = inst.words()?;
        self.b.fence(self.fence(scope, semantics));
        Ok(())
    }

    /// A scope that is not constant becomes the widest.
    fn scope(&self, id: Id) -> Scope {
        match self.unit.known_bits(id).and_then(|bits| spirv::Scope::from_u32(bits as u32)) {
            Some(spirv::Scope::Invocation) => Scope::WorkItem,
            Some(spirv::Scope::Subgroup) => Scope::SubGroup,
            Some(spirv::Scope::Workgroup) => Scope::WorkGroup,
            Some(spirv::Scope::Device | spirv::Scope::QueueFamily) => Scope::Device,
            _ => Scope::AllDevices,
        }
    }

    /// Semantics that are not constant become the strongest.
    fn fence(&self, scope: Id, semantics: Id) -> Fence {
        use MemorySemantics as S;
        let semantics =
            S::from_bits_truncate(self.unit.known_bits(semantics).unwrap_or(u64::MAX) as u32);
        let acquires = semantics.intersects(S::ACQUIRE | S::ACQUIRE_RELEASE);
        let releases = semantics.intersects(S::RELEASE | S::ACQUIRE_RELEASE);
        let order = match (acquires, releases) {
            _ if semantics.contains(S::SEQUENTIALLY_CONSISTENT) => MemoryOrder::SeqCst,
            (true, true) => MemoryOrder::AcqRel,
            (true, false) => MemoryOrder::Acquire,
            (false, true) => MemoryOrder::Release,
            (false, false) => MemoryOrder::Relaxed,
        };
        let mut spaces = Spaces::empty();
        spaces.set(Spaces::LOCAL, semantics.contains(S::WORKGROUP_MEMORY));
        spaces.set(Spaces::GLOBAL, semantics.intersects(GLOBAL_MEMORY));
        Fence { spaces, order, scope: self.scope(scope) }
    }
}
