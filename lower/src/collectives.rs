//! Work-group collectives, by way of local memory and barriers.
//!
//! Each work-item leaves its value in a slot, and the first one turns the slots into running
//! totals. So floats are added in one order, whatever the engine or the target.

use trefoil_nir::{
    Access, AluOp, Builder, Collective, Fence, Global, GlobalId, Kernel, MemoryOrder, Module, Op,
    Scope, Space, Spaces, SystemValue, Type, Value, Values, rewrite,
};

use crate::builtins::{group_size, linear, local_linear_id};

/// The bytes of the widest scalar.
const WIDEST: u32 = 8;

/// The name and the size of the variable that holds the slots.
const NAME: &str = "collective";
const SIZE: u32 = WIDEST * Kernel::MAX_GROUP_SIZE;

/// Whether the slots have been placed at this local address.
pub fn has_slots_at(kernels: &[Kernel], address: u64) -> bool {
    let mut objects = kernels.iter().flat_map(|kernel| &kernel.memory.objects);
    objects.any(|object| {
        let is_there = object.space == Space::Local && u64::from(object.address) == address;
        is_there && object.size == SIZE && *object.name == *NAME
    })
}

/// Adds one local variable, which all the module's collectives share. A collective orders none of
/// the kernel's own accesses, so `for_race_check` its barriers say that they fence for nobody.
pub fn lower_collectives(module: &mut Module, for_race_check: bool) -> bool {
    let (size, scope) =
        (SIZE.into(), if for_race_check { Scope::WorkItem } else { Scope::WorkGroup });
    let mut variable = None;
    for func in module.functions.values_mut() {
        rewrite(func, |b, inst| {
            let Op::Collective(which) = b.op(inst) else { return None };
            let add = || module.globals.push(Global::new(NAME, Space::Local, size, WIDEST));
            let (variable, args) = (*variable.get_or_insert_with(add), b.args(inst));
            let expand = |&scalar: &Value| {
                Slots { b, variable, scope, ty: b.ty(scalar) }.exchange(which, scalar, &args[1..])
            };
            Some(b.vec(&b.components(args[0]).iter().map(expand).collect::<Values>()))
        });
    }
    variable.is_some()
}

/// A scalar for each work-item.
struct Slots<'b, 'f> {
    b: &'b Builder<'f>,
    variable: GlobalId,
    /// Of the barriers' fences.
    scope: Scope,
    ty: Type,
}

impl Slots<'_, '_> {
    fn exchange(&self, which: Collective, value: Value, id: &[Value]) -> Value {
        let b = self.b;
        let (own, last) = (local_linear_id(b), b.isub(group_size(b), 1));
        self.store(own, value);
        self.wait();
        if let Some(op) = which.combiner() {
            b.if_then(b.ieq(own, 0), || self.accumulate(op, last));
            self.wait();
        }
        let result = match which {
            Collective::Broadcast => {
                let chosen = linear(b, |axis| b.u2u(32, id[axis as usize]), SystemValue::LocalSize);
                self.load(b.umin(b.u2u(64, chosen), last))
            }
            Collective::Reduce(_) => self.load(last),
            Collective::InclusiveScan(_) => self.load(own),
            Collective::ExclusiveScan(op) => {
                let identity = Collective::identity(op, self.ty).expect("the module is valid");
                b.select(b.ieq(own, 0), identity, self.load(b.usub_sat(own, 1)))
            }
            _ => unreachable!("every collective is expanded"),
        };
        // The next collective must not overwrite a slot that is still to be read.
        self.wait();
        result
    }

    fn accumulate(&self, op: AluOp, last: Value) {
        let b = self.b;
        let step = |[done, total]: [Value; 2]| {
            let next = b.iadd(done, 1);
            let total = b.alu(op, &[total.into(), self.load(next).into()]);
            self.store(next, total);
            [next, total]
        };
        let first = b.constant(Type::B64, 0);
        b.while_loop([first, self.load(first)], |[done, _]| b.ult(done, last), step);
    }

    /// A truth value takes a byte.
    fn stored_type(&self) -> Type {
        self.ty.with_bits(self.ty.bits().max(8))
    }

    fn slot(&self, index: Value) -> (Value, Access) {
        let bytes = self.stored_type().bytes();
        (
            self.b.deref_array(self.b.deref_global(self.variable), index, bytes),
            Access::aligned(bytes),
        )
    }

    fn load(&self, index: Value) -> Value {
        let (place, access) = self.slot(index);
        self.b.u2u(self.ty.bits(), self.b.load_deref(self.stored_type(), place, access))
    }

    fn store(&self, index: Value, value: Value) {
        let (place, access) = self.slot(index);
        self.b.store_deref(place, self.b.u2u(self.stored_type().bits(), value), access);
    }

    fn wait(&self) {
        let fence = Fence { spaces: Spaces::LOCAL, order: MemoryOrder::AcqRel, scope: self.scope };
        self.b.barrier(Scope::WorkGroup, fence);
    }
}
