//! The work-item functions, from the launch's system values.

use trefoil_nir::{Axis, Builder, Builtin, SystemValue, Type, Value};

pub fn expand(b: &Builder, builtin: Builtin, args: &[Value]) -> Option<Value> {
    let by_axis = |which: fn(Axis) -> SystemValue, beyond| {
        in_dimension(b, args[0], beyond, |axis| system(b, which(axis)))
    };
    Some(match builtin {
        Builtin::GetGlobalId => in_dimension(b, args[0], 0, |axis| global_id(b, axis)),
        Builtin::GetLocalId => by_axis(SystemValue::LocalId, 0),
        Builtin::GetGroupId => by_axis(SystemValue::GroupId, 0),
        Builtin::GetGlobalOffset => by_axis(SystemValue::GlobalOffset, 0),
        Builtin::GetGlobalSize => by_axis(SystemValue::GlobalSize, 1),
        Builtin::GetLocalSize => by_axis(SystemValue::LocalSize, 1),
        Builtin::GetEnqueuedLocalSize => by_axis(SystemValue::EnqueuedLocalSize, 1),
        Builtin::GetNumGroups => by_axis(SystemValue::NumGroups, 1),
        Builtin::GetLocalLinearId => local_linear_id(b),
        Builtin::GetGlobalLinearId => {
            let id = |axis| b.iadd(group_start(b, axis), system(b, SystemValue::LocalId(axis)));
            linear(b, id, SystemValue::GlobalSize)
        }
        _ => return None,
    })
}

pub fn local_linear_id(b: &Builder) -> Value {
    b.u2u(64, linear(b, |axis| b.system(SystemValue::LocalId(axis)), SystemValue::LocalSize))
}

/// The number of work-items in this group.
pub fn group_size(b: &Builder) -> Value {
    let [x, y, z] = Axis::ALL.map(|axis| b.system(SystemValue::LocalSize(axis)));
    b.u2u(64, b.imul(b.imul(x, y), z))
}

fn system(b: &Builder, which: SystemValue) -> Value {
    b.u2u(64, b.system(which))
}

fn group_start(b: &Builder, axis: Axis) -> Value {
    b.imul(system(b, SystemValue::GroupId(axis)), system(b, SystemValue::EnqueuedLocalSize(axis)))
}

/// The local id comes last, so that all before it is uniform.
fn global_id(b: &Builder, axis: Axis) -> Value {
    let first = b.iadd(group_start(b, axis), system(b, SystemValue::GlobalOffset(axis)));
    b.iadd(first, system(b, SystemValue::LocalId(axis)))
}

/// The number of an id in a box, counting with x fastest.
pub fn linear(b: &Builder, id: impl Fn(Axis) -> Value, size: fn(Axis) -> SystemValue) -> Value {
    let nest = |outer, axis| b.iadd(b.imul(outer, b.system(size(axis))), id(axis));
    nest(nest(id(Axis::Z), Axis::Y), Axis::X)
}

/// The value for one dimension, or `beyond` if there is no such dimension.
fn in_dimension(b: &Builder, dimension: Value, beyond: u64, of: impl Fn(Axis) -> Value) -> Value {
    let beyond = b.constant(Type::B64, beyond);
    match b.as_const(dimension) {
        Some(known) => Axis::ALL.get(known as usize).map_or(beyond, |&axis| of(axis)),
        None => (0u32..).zip(Axis::ALL).fold(beyond, |rest, (number, axis)| {
            b.select(b.ieq(dimension, number), of(axis), rest)
        }),
    }
}
