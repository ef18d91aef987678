//! Loads, stores and atomics.
//!
//! An access is a series of attempts, from the fastest to the most general. Each is guarded by a
//! test that includes the bounds check, so a check usually costs one scalar comparison a step. What
//! none of them covers, a fault among it, is left to the runtime.

mod atomic;
mod attempts;
mod by_lane;
mod prefetch;
mod private;
mod run;
mod scattered;
mod transpose;
mod uniform;
mod watch;
mod window;

use trefoil_abi::AccessSite;
use trefoil_nir::{AtomicOp, MemoryAccess, Op, Space, Type, Value, Values};

use super::function::{Parts, Translator};
use crate::analysis::{Certainty, NarrowIndex, Terms};
use crate::llvm::{Opcode, Ty, Val};
use crate::runtime::{self, AccessInfo, Offsets, Wrap};
use attempts::Attempts;

/// An access whose operands, but for the offset, have been translated.
#[derive(Clone)]
pub struct Access {
    /// One instruction, or a bundle.
    members: Values,
    space: Space,
    ty: Type,
    atomic: Option<AtomicOp>,
    /// The components to store, or an atomic's operands, as integers.
    data: Parts,
    base: Val,
    offset: Value,
    /// The bytes of the object that the quick tests let through.
    size: Option<Val>,
    /// All its bytes.
    object_size: Option<Val>,
    /// Whether it is a load, and evenly spaced lanes that pass its test can be read with all between.
    may_read_inactive_lanes: bool,
    /// Whether it is a store that may likewise write back what inactive lanes hold. No other thread
    /// must see the memory.
    may_rewrite_inactive_lanes: bool,
}

impl Access {
    fn is_load(&self) -> bool {
        self.data.is_empty()
    }

    fn bytes(&self) -> u64 {
        self.ty.bytes().into()
    }

    fn element_bytes(&self) -> u64 {
        self.ty.element().bytes().into()
    }

    fn has_object_per_lane(&self) -> bool {
        self.base.is_vector() || self.size.is_some_and(Val::is_vector)
    }
}

impl Translator<'_> {
    pub fn access(&mut self, inst: Value) -> Parts {
        let Some(members) = self.bundles.of(inst).cloned() else {
            return self.access_together(Values::from_slice(&[inst]));
        };
        let is_load = self.func.ty(inst).is_data();
        if Some(&inst) == if is_load { members.first() } else { members.last() } {
            let mut parts = self.access_together(members.clone()).into_iter();
            for member in members {
                self.values[member] =
                    parts.by_ref().take(self.func.ty(member).components()).collect();
            }
        }
        self.values[inst].clone()
    }

    fn access_together(&mut self, members: Values) -> Parts {
        let (ir, func, inst) = (self.ir, self.func, members[0]);
        let all: Vec<_> = members.iter().filter_map(|&member| func.memory_access(member)).collect();
        let operands = all[0];
        let object_size = operands.size.map(|size| self.get_int(size));
        let wrapping = members.iter().find_map(|&member| self.wrap_from(inst, member, 0));
        let size = match (object_size, wrapping.and(NarrowIndex::of(func, operands.offset))) {
            (Some(size), Some(index)) => Some(ir.umin(size, index.first_wrapped_offset())),
            _ => object_size,
        };
        let is_load = operands.data.is_empty();
        let are_all_lanes_safe = size.is_some() || self.stays_in_local_memory(&operands);
        let at = &Access {
            members,
            space: operands.space,
            ty: operands.ty.with_components(all.iter().map(|one| one.ty.components()).sum()),
            atomic: if let Op::Atomic(_, _, atomic) = func.op(inst) {
                Some(atomic.op)
            } else {
                None
            },
            data: all
                .iter()
                .flat_map(|one| one.data)
                .flat_map(|&value| self.parts(value))
                .map(|part| ir.as_int(part))
                .collect(),
            base: self.get_int(operands.base),
            offset: operands.offset,
            size,
            object_size,
            may_read_inactive_lanes: is_load && are_all_lanes_safe,
            may_rewrite_inactive_lanes: !is_load
                && are_all_lanes_safe
                && operands.space == Space::Local,
        };
        if operands.access.is_volatile() {
            ir.fence(false);
        }

        let mut attempts = Attempts::new(ir);
        let is_uniform = !at.has_object_per_lane() && !self.code.is_varying(at.offset);
        match (at.space, at.atomic) {
            (Space::Private, Some(_)) => {}
            (Space::Private, None) if self.width() > 1 => self.try_private(at, &mut attempts),
            (_, Some(op)) => self.try_atomic(at, op, &mut attempts),
            _ if is_uniform => {
                let parts = self.uniform_access(at);
                let varies = self.code.is_varying(inst);
                return if varies { self.broadcast(&parts) } else { parts };
            }
            _ => {
                if !self.try_run(at, &mut attempts) {
                    self.try_scattered(at, &mut attempts);
                }
            }
        }
        attempts.finish(|| self.access_in_runtime(at))
    }

    /// Whether even inactive lanes do. What a wide load reads past their last is in the slack there.
    fn stays_in_local_memory(&self, at: &MemoryAccess<'_>) -> bool {
        let end = self.unit.module.kernels[0].memory.bytes(Space::Local) as u64;
        let last = |base: u64| base.saturating_add(self.code.upper_bound(at.offset));
        at.space == Space::Local
            && self.unit.plan.fills_every_step()
            && self.func.as_const(at.base).is_some_and(|base| last(base) < end)
    }

    /// How the index of `member`, `skipped` bytes into a bundle, follows from that of the first, if
    /// they have different ones.
    fn wrap_from(&self, first: Value, member: Value, skipped: usize) -> Option<Wrap> {
        let index_of = |inst| NarrowIndex::of(self.func, self.func.memory_access(inst)?.offset);
        let (start, own) = (index_of(first)?, index_of(member)?);
        let NarrowIndex { scale, rest, is_signed, .. } = start;
        let ahead = (skipped as i64 + rest as i64 - own.rest as i64) / scale as i64;
        (start.value != own.value).then_some(Wrap { scale, rest, is_signed, ahead })
    }

    /// Whether tests in 32 bits, which only reach the first GiB of an object, will do for it.
    fn has_narrow_offsets(&self, at: &Access) -> bool {
        !(self.unit.plan.has_huge_buffers && at.space.has_host_addresses())
    }

    fn broadcast(&self, parts: &[Val]) -> Parts {
        parts.iter().map(|&part| self.ir.splat(part, self.width())).collect()
    }

    /// The type of one component in all lanes.
    fn vector_type(&self, at: &Access) -> Ty {
        self.ir.int(at.ty.bits()).vector(self.width())
    }

    /// The host's pointer for an address in a space that lanes share, or of a step's only lane.
    fn host_pointer(&self, space: Space, address: Val) -> Val {
        match space {
            Space::Local => self.ir.offset(self.frame.local_memory(), address),
            Space::Private => self.ir.offset(self.step.private, address),
            _ => self.ir.cast(Opcode::LLVMIntToPtr, address, self.ir.pointer()),
        }
    }

    /// What the runtime is told of private memory. Other accesses need not keep its address at hand.
    fn private_for(&self, at: &Access) -> Val {
        if at.space == Space::Private { self.step.private } else { self.ir.pointer().zero() }
    }

    /// The number of the first member's entry in the table. The others' follow.
    fn access_number(&self, at: &Access, offsets: Offsets) -> Val {
        let mut skipped = 0;
        let register = |(index, &member): (usize, &Value)| {
            let operands = self.func.memory_access(member).expect("the module is valid");
            let info = AccessInfo {
                site: AccessSite::of(self.func, member, &operands),
                ty: operands.ty,
                atomic: at.atomic,
                is_checked: at.size.is_some(),
                is_shadow: operands.access.is_shadow(),
                has_object_per_lane: at.has_object_per_lane(),
                offsets,
                skipped,
                followers: at.members.len() - 1 - index,
                wrap: self.wrap_from(at.members[0], member, skipped),
                chunk_bytes: operands.chunk_bytes(self.unit.plan.memory_width),
            };
            skipped += operands.ty.bytes() as usize;
            self.unit.register(|tables| &mut tables.accesses, info)
        };
        at.members.iter().enumerate().map(register).collect::<Vec<_>>()[0]
    }

    fn access_in_runtime(&mut self, at: &Access) -> Parts {
        let (ir, frame, ty) = (self.ir, self.frame, self.vector_type(at));
        let (offsets, common) = self.pass_offsets(at);
        let size = at.object_size.unwrap_or(ir.int(64).zero());
        if at.has_object_per_lane() {
            let rows = (1..).zip(self.broadcast(&[at.base, size]));
            rows.for_each(|(row, lanes)| ir.store(lanes, frame.exchange_lanes(row)));
        }
        for (index, part) in self.broadcast(&at.data).into_iter().enumerate() {
            ir.store(part, frame.exchange_data(index, ty));
        }
        let [base, size] = [at.base, size].map(|value| ir.lane(value, 0));
        let (number, mask) = (self.access_number(at, offsets), self.mask.bits(ir));
        let args = [number, self.step.first_item, mask, base, common, size, self.private_for(at)];
        frame.call_runtime(runtime::ACCESS_LANES, ir.void(), &args);
        let results = if at.is_load() { at.ty } else { self.func.ty(at.members[0]) };
        (0..results.components()).map(|index| ir.load(ty, frame.exchange_data(index, ty))).collect()
    }

    /// Leaves the offsets in the exchange, but for a part that all lanes share, which it gives.
    ///
    /// Most of a kernel's code is on such rare paths, and wide vectors of 64-bit lanes are what
    /// LLVM takes longest over. So this passes as little as it can.
    fn pass_offsets(&mut self, at: &Access) -> (Offsets, Val) {
        let ir = self.ir;
        let terms = Terms::of(&self.code, at.offset);
        let (index, scale, signed, common) = match &terms {
            Some(terms @ Terms { index, .. }) => {
                (index.value, index.scale, index.extends_sign, self.common_part(terms))
            }
            None => (at.offset, 1, false, ir.int(64).zero()),
        };
        let exact = self.stride(index).filter(|stride| stride.certainty == Certainty::Always);
        let step = exact.filter(|_| self.first_lanes[index].is_some()).map(|stride| stride.step);
        // The index of some terms fits 32 bits, whatever its type.
        let is_narrowed = terms.is_some() && step.is_none() && self.func.ty(index).bits() == 64;
        let indices = match step {
            Some(_) => self.first_lane(index).value,
            None if is_narrowed => self.get_narrow(index, false),
            None => self.get_int(index),
        };
        let step = if indices.is_vector() { None } else { step.or(Some(0)) };
        let ty = if is_narrowed { Type::B32 } else { self.func.ty(index) };
        ir.store(ir.resize(indices, ty.bits().max(8), signed), self.frame.exchange_lanes(0));
        (Offsets { ty: ty.with_bits(ty.bits().max(8)), signed, scale, step }, common)
    }

    /// The part of an offset besides its index.
    fn common_part(&mut self, terms: &Terms) -> Val {
        let ir = self.ir;
        let add =
            |sum, &(value, scale): &(Value, u64)| ir.add(sum, ir.mul(self.get_int(value), scale));
        terms.uniform.iter().fold(ir.int(64).int(terms.constant), add)
    }
}
