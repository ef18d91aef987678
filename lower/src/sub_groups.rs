//! Puts in the target's sub-group size.

use trefoil_nir::{Function, Op, SystemValue, Type, rewrite};

pub fn fix_sub_group_size(func: &mut Function, size: u32) -> bool {
    rewrite(func, |b, inst| {
        (b.op(inst) == Op::System(SystemValue::SubGroupSize))
            .then(|| b.constant(Type::B32, size.into()))
    })
}
