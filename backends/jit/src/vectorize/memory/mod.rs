//! Loads, stores and atomics.
//!
//! An access is a series of attempts, from the fastest to the most general. Each is guarded by a
//! test that includes the bounds check, so a check usually costs one scalar comparison a step. What
//! none of them covers, a fault among it, is left to the runtime.

mod atomic;
mod attempts;
mod private;
mod run;
mod scattered;
mod transpose;
mod window;

use trefoil_abi::AccessSite;
use trefoil_nir::{AtomicOp, Class, Op, Space, Type, Value};

use super::function::{Parts, Translator};
use crate::llvm::{Odds, Opcode, Ty, Val};
use crate::runtime::{self, AccessInfo};
use attempts::Attempts;

/// An access whose operands, but for the offset, have been translated.
struct Access {
    inst: Value,
    space: Space,
    ty: Type,
    atomic: Option<AtomicOp>,
    /// The components to store, or an atomic's operands, as integers.
    data: Parts,
    base: Val,
    offset: Value,
    size: Option<Val>,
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
        let (ir, func) = (self.ir, self.func);
        let operands = func.memory_access(inst).expect("the module is valid");
        let at = &Access {
            inst,
            space: operands.space,
            ty: operands.ty,
            atomic: if let Op::Atomic(_, _, atomic) = func.op(inst) {
                Some(atomic.op)
            } else {
                None
            },
            data: operands
                .data
                .iter()
                .flat_map(|&value| self.parts(value))
                .map(|part| ir.as_int(part))
                .collect(),
            base: self.get_int(operands.base),
            offset: operands.offset,
            size: operands.size.map(|size| self.get_int(size)),
        };
        if operands.access.is_volatile() {
            ir.fence(false);
        }

        let mut attempts = Attempts::new(ir);
        let is_uniform = !at.has_object_per_lane() && !self.code.is_varying(at.offset);
        match (at.space, at.atomic) {
            (Space::Private, Some(_)) => {}
            (Space::Private, None) => self.try_private(at, &mut attempts),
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

    fn broadcast(&self, parts: &[Val]) -> Parts {
        parts.iter().map(|&part| self.ir.splat(part, self.width())).collect()
    }

    /// The type of one component in all lanes.
    fn vector_type(&self, at: &Access) -> Ty {
        self.ir.int(at.ty.bits()).vector(self.width())
    }

    /// The host's pointer for an address in a space other than private.
    fn host_pointer(&self, space: Space, address: Val) -> Val {
        match space {
            Space::Local => self.ir.offset(self.frame.local_memory(), address),
            _ => self.ir.cast(Opcode::LLVMIntToPtr, address, self.ir.pointer()),
        }
    }

    fn access_number(&self, at: &Access) -> Val {
        let operands = self.func.memory_access(at.inst).expect("the module is valid");
        let info = AccessInfo {
            site: AccessSite::of(self.func, at.inst, &operands),
            ty: at.ty,
            atomic: at.atomic,
            is_checked: at.size.is_some(),
            has_object_per_lane: at.has_object_per_lane(),
        };
        self.unit.register(|tables| &mut tables.accesses, info)
    }

    /// All lanes access one place. Of those that store, the last wins.
    fn uniform_access(&mut self, at: &Access) -> Parts {
        let ir = self.ir;
        let (offset, is_inside) = self.first_offset(at, 0, at.bytes());
        let mut pointers = Attempts::new(ir);
        pointers.attempt(is_inside, Odds::AlmostSure, || {
            [ir.offset(self.host_pointer(at.space, at.base), offset)].into_iter().collect()
        });
        let pointer = pointers.finish(|| {
            let (offset, size) = (self.get_int(at.offset), at.size.unwrap_or(at.base));
            let args = [self.access_number(at), self.first_active_item(), at.base, offset, size];
            [self.frame.call_runtime(runtime::REDIRECT_STRAY, ir.pointer(), &args)]
                .into_iter()
                .collect()
        })[0];
        self.access_one_place(at, pointer)
    }

    fn access_one_place(&self, at: &Access, pointer: Val) -> Parts {
        let ir = self.ir;
        let places = (0..at.ty.components() as u64)
            .map(|index| ir.offset(pointer, index * at.element_bytes()));
        if at.is_load() {
            let bits = at.ty.bits();
            let element = if bits >= 32 && self.is_read_as_float(at.inst) {
                ir.float(bits)
            } else {
                ir.int(bits)
            };
            return places.map(|place| ir.load(element, place)).collect();
        }
        places
            .zip(&at.data)
            .for_each(|(place, &part)| ir.store(ir.lane(part, self.mask.last(ir)), place));
        Parts::new()
    }

    /// If so, a scalar had better be loaded straight into a vector register.
    fn is_read_as_float(&self, value: Value) -> bool {
        self.uses.users(value).iter().any(|&user| match self.func.op(user) {
            Op::Alu(op) => op.operands()[0] == Class::Float,
            Op::Extract(_) => self.is_read_as_float(user),
            _ => false,
        })
    }

    fn access_in_runtime(&mut self, at: &Access) -> Parts {
        let (ir, frame, ty) = (self.ir, self.frame, self.vector_type(at));
        let (offset, size) = (self.get_int(at.offset), at.size.unwrap_or(ir.int(64).zero()));
        let rows = if at.has_object_per_lane() { 3 } else { 1 };
        for (row, lanes) in self.broadcast(&[offset, at.base, size][..rows]).into_iter().enumerate()
        {
            ir.store(lanes, frame.exchange_lanes(row));
        }
        for (index, part) in self.broadcast(&at.data).into_iter().enumerate() {
            ir.store(part, frame.exchange_data(index, ty));
        }
        let [base, size] = [at.base, size].map(|value| ir.lane(value, 0));
        let private =
            if at.space == Space::Private { self.step.private } else { ir.pointer().zero() };
        let args =
            [self.access_number(at), self.step.first_item, self.mask.bits(ir), base, size, private];
        frame.call_runtime(runtime::ACCESS_LANES, ir.void(), &args);
        (0..self.func.ty(at.inst).components())
            .map(|index| ir.load(ty, frame.exchange_data(index, ty)))
            .collect()
    }
}
