//! Accesses in which all lanes have one place.

use trefoil_nir::{Class, Op, Value};

use super::Access;
use super::attempts::Attempts;
use crate::llvm::{Odds, Val};
use crate::runtime::{self, Offsets};
use crate::vectorize::function::{Parts, Translator};

impl Translator<'_> {
    /// All lanes access one place. Of those that store, the last wins.
    pub(super) fn uniform_access(&mut self, at: &Access) -> Parts {
        let ir = self.ir;
        let (offset, is_inside) = self.first_offset(at, 0, at.bytes());
        // A lone lane's load takes its address arithmetic along. Others fold into their broadcasts.
        let loads_at_once = self.width() == 1 && at.is_load() && !at.ty.is_vector();
        let reach = |this: &Self, pointer| match loads_at_once {
            true => this.access_one_place(at, pointer),
            false => [pointer].into_iter().collect(),
        };
        let mut ways = Attempts::new(ir);
        ways.attempt(is_inside, Odds::AlmostSure, || {
            reach(self, ir.offset(self.host_pointer(at.space, at.base), offset))
        });
        let reached = ways.finish(|| {
            let args = self.stray_arguments(at);
            reach(self, self.frame.call_runtime(runtime::REDIRECT_STRAY, ir.pointer(), &args))
        });
        if at.is_load() {
            return if loads_at_once { reached } else { self.access_one_place(at, reached[0]) };
        }
        let operands = self.func.memory_access(at.members[0]).expect("it is a store");
        if u64::from(operands.chunk_bytes(self.unit.plan.memory_width)) < at.bytes() {
            self.unfinished_store = is_inside.map(|is_inside| (at.clone(), is_inside));
        }
        if self.unit.plan.are_steps_paired {
            let places = (0..).map(|index| ir.offset(reached[0], index * at.element_bytes()));
            self.held_stores = at.data.iter().copied().zip(places).collect();
        } else {
            self.access_one_place(at, reached[0]);
            self.finish_stray_store();
        }
        Parts::new()
    }

    fn stray_arguments(&mut self, at: &Access) -> [Val; 7] {
        [
            self.access_number(at, Offsets::NONE),
            self.step.first_item,
            self.mask.bits(self.ir),
            at.base,
            self.get_int(at.offset),
            at.object_size.unwrap_or(at.base),
            self.private_for(at),
        ]
    }

    /// A wide store that failed its test went to a stand-in, but some chunks of it may be valid.
    pub fn finish_stray_store(&mut self) {
        let Some((at, is_inside)) = self.unfinished_store.take() else { return };
        let ir = self.ir;
        ir.unless(is_inside, Odds::AlmostSure, || {
            let args = self.stray_arguments(&at);
            self.frame.call_runtime(runtime::FINISH_STRAY_STORE, ir.void(), &args);
        });
    }

    /// Paired steps check both their places before either stores. With a branch between the two
    /// stores, LLVM would move all that the second needs behind it.
    pub fn release_stores(&mut self) {
        self.held_stores.drain(..).for_each(|(part, place)| self.ir.store(part, place));
    }

    pub(super) fn access_one_place(&self, at: &Access, pointer: Val) -> Parts {
        let ir = self.ir;
        let places = (0..at.ty.components() as u64)
            .map(|index| ir.offset(pointer, index * at.element_bytes()));
        if at.is_load() {
            let bits = at.ty.bits();
            let element = if bits >= 32 && self.is_read_as_float(at.members[0]) {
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
}
