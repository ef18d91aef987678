//! Vector loads and stores, copies by a work-group, and questions about generic pointers.

use trefoil_nir::{Access, Builder, Builtin, Space, Type, Value};

use super::work_item::{group_size, local_linear_id};

const CLK_LOCAL_MEM_FENCE: u64 = 1;
const CLK_GLOBAL_MEM_FENCE: u64 = 2;

pub fn expand(b: &Builder, builtin: Builtin, result: Type, args: &[Value]) -> Option<Value> {
    let only_in = |space| b.select(b.is_in_space(args[0], space), args[0], b.null());
    Some(match (builtin, args) {
        (Builtin::Vloadn | Builtin::Vloadan, &[offset, pointer]) => {
            let (place, access) = element(b, result, builtin == Builtin::Vloadan, offset, pointer);
            b.load_deref(result, place, access)
        }
        (Builtin::ToGlobal, _) => only_in(Space::Global),
        (Builtin::ToLocal, _) => only_in(Space::Local),
        (Builtin::ToPrivate, _) => only_in(Space::Private),
        (Builtin::GetFence, &[pointer]) => fence_flags(b, pointer),
        _ => return None,
    })
}

/// What `get_fence` gives.
pub fn fence_flags(b: &Builder, pointer: Value) -> Value {
    let local = b.constant(Type::B32, CLK_LOCAL_MEM_FENCE);
    b.select(b.is_in_space(pointer, Space::Local), local, CLK_GLOBAL_MEM_FENCE)
}

/// Expands a built-in that gives no value.
pub fn expand_statement(b: &Builder, builtin: Builtin, args: &[Value]) {
    match (builtin, args) {
        (Builtin::Vstoren | Builtin::Vstorean, &[data, offset, pointer]) => {
            let aligned = builtin == Builtin::Vstorean;
            let (place, access) = element(b, b.ty(data), aligned, offset, pointer);
            b.store_deref(place, data, access);
        }
        (Builtin::AssertFail, &[condition, ref place @ ..]) => {
            super::printf::expand_assert(b, condition, place)
        }
        (Builtin::GroupCopy, &[_, _, _, size, _, _]) => {
            for_each_share(b, args, local_linear_id(b), |to, from| copy_element(b, to, from, size));
        }
        _ => panic!("the validator let through a wrong call of `{builtin}`"),
    }
}

/// Writes the second result of a function such as `sincos`.
pub fn store_result(b: &Builder, pointer: Value, value: Value) {
    b.store_deref(
        b.deref(pointer),
        value,
        Access::aligned(b.ty(value).bytes().next_power_of_two()),
    );
}

/// Vector number `offset` in an array of packed or of aligned vectors.
fn element(b: &Builder, ty: Type, aligned: bool, offset: Value, pointer: Value) -> (Value, Access) {
    let (stride, align) = match ty.bytes().next_power_of_two() {
        padded if aligned => (padded, padded),
        _ => (ty.bytes(), ty.element().bytes()),
    };
    (b.deref_ptr_as_array(pointer, offset, stride), Access::aligned(align))
}

/// Gives `copy` the destination and the source of each element that is this work-item's share of a
/// [`Builtin::GroupCopy`] with these `args`, from element `first` on.
///
/// The work-items take elements in turn, so that neighbours touch neighbouring addresses.
pub fn for_each_share(b: &Builder, args: &[Value], first: Value, copy: impl FnOnce(Value, Value)) {
    let &[to, from, count, size, to_stride, from_stride] = args else { return };
    let known_size = b.as_const(size).and_then(|size| u32::try_from(size).ok());
    let step = group_size(b);
    let round = |[index]: [Value; 1]| {
        let element = |pointer, stride| match known_size {
            Some(size) => b.deref_ptr_as_array(pointer, b.imul(index, stride), size),
            None => b.deref_ptr_as_array(pointer, b.imul(b.imul(index, stride), size), 1),
        };
        copy(element(to, to_stride), element(from, from_stride));
        [b.iadd(index, step)]
    };
    b.while_loop([first], |[index]| b.ult(index, count), round);
}

/// Copies one element of `size` bytes, as a number if there is one of that size.
pub fn copy_element(b: &Builder, to: Value, from: Value, size: Value) {
    let number = b.as_const(size).and_then(|size| {
        let size = u32::try_from(size).ok().filter(|size| size.is_power_of_two())?;
        Type::new(8 * size.min(8), size.div_ceil(8) as usize).filter(|ty| ty.bytes() == size)
    });
    match number.map(|ty| (ty, Access::aligned(ty.bytes()))) {
        Some((ty, access)) => b.store_deref(to, b.load_deref(ty, from, access), access),
        None => b.copy_deref(to, from, size, Access::aligned(1)),
    }
}
