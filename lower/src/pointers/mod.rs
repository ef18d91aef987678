//! From derefs of fat pointers to checked accesses of one space each.

mod bounds;
mod components;
mod contain;
mod generic;
mod io;
mod layout;

use trefoil_nir::{Function, Op, Value};

pub use bounds::{attach_bounds, mark_accesses};
pub use components::narrow_component_accesses;
pub use contain::contain_lowered_accesses;
pub use generic::resolve_generic_pointers;
pub use io::lower_io;
pub use layout::check_layout;

/// The bytes by which a deref moves on from its parent, if that is constant.
pub fn constant_step(func: &Function, deref: Value) -> Option<u64> {
    match func.op(deref) {
        Op::DerefStruct(offset) => Some(offset.into()),
        Op::DerefArray(stride) => {
            Some(func.as_const(func.args(deref)[1])?.wrapping_mul(stride.into()))
        }
        _ => None,
    }
}

/// The start of a deref's chain and the offset from it, if every step is constant.
pub fn constant_place(func: &Function, mut deref: Value) -> Option<(Value, u64)> {
    let mut offset = 0_u64;
    while let Op::DerefArray(_) | Op::DerefStruct(_) = func.op(deref) {
        offset = offset.wrapping_add(constant_step(func, deref)?);
        deref = func.args(deref)[0];
    }
    Some((deref, offset))
}
