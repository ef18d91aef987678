//! Instrumentation for the checks beyond `bounds`. The checkers themselves are in the runtime.

mod accesses;
mod casts;
mod group_copies;
mod marks;
mod origins;
mod shadow;
mod shadow_memory;
mod spread;
mod uninit;
mod zeros;

use trefoil_nir::{Builder, Space, Type, Value, Values};

pub use accesses::probe_accesses;
pub use casts::restore_cast_alignment;
pub use group_copies::{mark_group_copies, probe_near_copies};
pub use marks::mark_uses;
pub use uninit::track_initialization;
pub use zeros::fold_zeros;

/// A [`MemoryAccess`](trefoil_nir::MemoryAccess) that does not borrow its function.
struct Operands {
    space: Space,
    access: trefoil_nir::Access,
    ty: Type,
    data: Values,
    base: Value,
    offset: Value,
    size: Option<Value>,
}

impl Operands {
    fn of(b: &Builder<'_>, inst: Value) -> Option<Self> {
        let func = b.func();
        let trefoil_nir::MemoryAccess { space, access, ty, data, base, offset, size } =
            func.memory_access(inst)?;
        Some(Self { space, access, ty, data: data.into(), base, offset, size })
    }

    /// The address of the byte `skipped` bytes in, or zero if the access leaves its object. With a
    /// size of zero the object is not known, and the access may yet go ahead.
    fn address(&self, b: &Builder<'_>, skipped: u32) -> Value {
        let address = b.iadd(b.iadd(self.base, self.offset), skipped);
        self.size.map_or(address, |size| {
            let is_inside = b.ult(self.offset, b.usub_sat(size, self.ty.bytes() - 1));
            b.select(b.ior(is_inside, b.ieq(size, 0)), address, 0)
        })
    }
}
