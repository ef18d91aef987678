//! Atomics, one lane after another.

use trefoil_nir::{AtomicOp, Space};

use super::Access;
use super::attempts::Attempts;
use crate::llvm::{AtomicUpdate, Odds, Val};
use crate::vectorize::function::{Parts, Translator};
use crate::vectorize::lanes::both;

impl Translator<'_> {
    pub(super) fn try_atomic(&mut self, at: &Access, op: AtomicOp, attempts: &mut Attempts<'_>) {
        let ir = self.ir;
        let (places, limit) = self.addresses(at);
        let are_inside = self.are_inside(places, limit);
        // A misaligned locked instruction can stall or stop the whole machine.
        let are_aligned = (at.space != Space::Local).then(|| {
            let low_bits = ir.add(
                ir.mul(places.indices, u64::from(places.scale)),
                ir.resize(places.start, places.indices.ty().bits(), false),
            );
            self.mask.implies(ir, ir.eq(ir.and(low_bits, at.bytes() - 1), 0))
        });
        let places =
            super::scattered::Places { start: self.host_pointer(at.space, places.start), ..places };
        let is_result_used = !self.uses.is_unused(at.members[0]);
        attempts.attempt(both(ir, are_inside, are_aligned), Odds::AlmostSure, || {
            let ty = self.vector_type(at);
            let is_one_place = !at.base.is_vector() && !self.code.is_varying(at.offset);
            match self.combined_operand(op, at).filter(|_| is_one_place && !is_result_used) {
                Some(operand) => {
                    let pointer = ir.index(places.start, ir.lane(places.indices, 0), places.scale);
                    self.update(at, op, pointer, &[operand]);
                }
                None => {
                    let results = self.frame.exchange_lanes(1);
                    self.for_each_lane(places, &at.data, self.mask, |lane, pointer, operands| {
                        let old = self.update(at, op, pointer, operands);
                        if is_result_used {
                            ir.store(old, ir.index(results, lane, at.ty.bytes()));
                        }
                    });
                }
            }
            let result = || {
                if is_result_used { ir.load(ty, self.frame.exchange_lanes(1)) } else { ty.zero() }
            };
            (op != AtomicOp::Store).then(result).into_iter().collect::<Parts>()
        });
    }

    /// One operand with the effect of all the active lanes', for updates whose order is no matter.
    fn combined_operand(&self, op: AtomicOp, at: &Access) -> Option<Val> {
        let (name, neutral) = match op {
            AtomicOp::IAdd => ("add", 0),
            AtomicOp::IOr => ("or", 0),
            AtomicOp::IXor => ("xor", 0),
            AtomicOp::IAnd => ("and", u64::MAX),
            AtomicOp::UMax => ("umax", 0),
            AtomicOp::UMin => ("umin", u64::MAX),
            AtomicOp::IMax => ("smax", at.ty.sign_bit()),
            AtomicOp::IMin => ("smin", at.ty.sign_bit() - 1),
            _ => return None,
        };
        let operands = self.mask.blend(self.ir, at.data[0], self.vector_type(at).int(neutral));
        Some(self.ir.lanewise(&format!("llvm.vector.reduce.{name}"), [operands]))
    }

    /// One lane's update. Gives the old value.
    fn update(&self, at: &Access, op: AtomicOp, pointer: Val, operands: &[Val]) -> Val {
        let (ir, ty) = (self.ir, self.ir.int(at.ty.bits()));
        let updated = |old: Val| match (op.combiner(), operands) {
            (Some(combiner), &[operand]) => ir.as_int(self.alu(combiner, &[old, operand])),
            (_, &[new, expected]) => ir.select(ir.eq(old, expected), new, old),
            _ => operands.first().copied().unwrap_or(old),
        };
        // A work-group runs on one thread, so its local memory needs no lock.
        if at.space == Space::Local {
            let old = ir.load(ty, pointer);
            ir.store(updated(old), pointer);
            return old;
        }
        let native = match op {
            AtomicOp::Load => return ir.atomic_load(ty, pointer),
            AtomicOp::CompareExchange => {
                return ir.compare_exchange(pointer, operands[1], operands[0]);
            }
            AtomicOp::Store | AtomicOp::Exchange => AtomicUpdate::LLVMAtomicRMWBinOpXchg,
            AtomicOp::IAdd => AtomicUpdate::LLVMAtomicRMWBinOpAdd,
            AtomicOp::IAnd => AtomicUpdate::LLVMAtomicRMWBinOpAnd,
            AtomicOp::IOr => AtomicUpdate::LLVMAtomicRMWBinOpOr,
            AtomicOp::IXor => AtomicUpdate::LLVMAtomicRMWBinOpXor,
            _ => {
                return ir.repeat(ir.atomic_load(ty, pointer), |old| {
                    let seen = ir.compare_exchange(pointer, old, updated(old));
                    (seen, ir.ne(seen, old), old)
                });
            }
        };
        ir.atomic_update(native, pointer, operands[0])
    }
}
