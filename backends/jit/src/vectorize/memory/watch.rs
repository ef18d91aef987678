//! Tells the checkers of an access: as one address and a stride where the lanes have one.

use trefoil_abi::Site;
use trefoil_nir::{Probe, Value, Watch};

use super::attempts::Attempts;
use crate::llvm::{Odds, Val};
use crate::runtime;
use crate::vectorize::function::{Parts, Translator};

impl Translator<'_> {
    pub fn watch(&mut self, inst: Value, watch: Watch) -> Parts {
        let (ir, args) = (self.ir, self.func.args(inst));
        let probe = (Probe::Watch(watch), Site::of(self.func, inst));
        let number = self.unit.register(|tables| &mut tables.probes, probe);
        let step = [number, self.step.first_item, self.mask.bits(ir)];
        let (base, offset, size) = (self.get_int(args[0]), args[1], self.get_int(args[2]));

        let mut attempts = Attempts::new(ir);
        if let Some(stride) = self.stride(offset)
            && !base.is_vector()
            && !size.is_vector()
        {
            let first = self.first_lane(offset);
            attempts.attempt(first.guard, Odds::Likely, || {
                let place = [base, size, first.value, ir.int(64).int(stride.step as u64)];
                self.frame.call_runtime(
                    runtime::WATCH_EVENLY,
                    ir.void(),
                    &[&step[..], &place].concat(),
                );
                Parts::new()
            });
        }
        attempts.finish(|| {
            let offsets = self.get_int(offset);
            let addresses = self.watched_addresses(watch, base, offsets, size);
            ir.store(addresses, self.frame.exchange_lanes(0));
            self.frame.call_runtime(runtime::WATCH_EACH, ir.void(), &step);
            Parts::new()
        })
    }

    /// [`Watch::address`] in the active lanes, and zero in the others.
    fn watched_addresses(&self, watch: Watch, base: Val, offsets: Val, size: Val) -> Val {
        let (ir, bytes) = (self.ir, size.ty().int(watch.span.bytes.into()));
        let room = ir.select(ir.ule(bytes, size), ir.add(ir.sub(size, bytes), 1), size.ty().zero());
        let limit = ir.select(ir.eq(size, 0), size.ty().int(Watch::NOWHERE), room);
        let [base, offsets, limit] = [base, offsets, limit].map(|one| ir.splat(one, self.width()));
        let counts = self.mask.and(ir, ir.ult(offsets, limit));
        counts.blend(ir, ir.add(base, offsets), base.ty().zero())
    }
}
