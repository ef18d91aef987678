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
        (Builtin::GroupCopy, &[to, from, count, size, to_stride, from_stride]) => {
            group_copy(b, [(to, to_stride), (from, from_stride)], count, size);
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

/// The work-items take elements in turn, so that neighbours touch neighbouring addresses.
fn group_copy(b: &Builder, ends: [(Value, Value); 2], count: Value, size: Value) {
    let known_size = b.as_const(size).and_then(|size| u32::try_from(size).ok());
    let number = known_size.and_then(|size| {
        let bits = 8 * size.min(8);
        Type::new(bits, size.div_ceil(8) as usize)
            .filter(|ty| ty.bytes() == size && size.is_power_of_two())
    });
    let step = group_size(b);
    let copy = |[index]: [Value; 1]| {
        let [to, from] = ends.map(|(pointer, stride)| match known_size {
            Some(size) => b.deref_ptr_as_array(pointer, b.imul(index, stride), size),
            None => b.deref_ptr_as_array(pointer, b.imul(b.imul(index, stride), size), 1),
        });
        match number.map(|ty| (ty, Access::aligned(ty.bytes()))) {
            Some((ty, access)) => b.store_deref(to, b.load_deref(ty, from, access), access),
            None => b.copy_deref(to, from, size, Access::aligned(1)),
        }
        [b.iadd(index, step)]
    };
    b.while_loop([local_linear_id(b)], |[index]| b.ult(index, count), copy);
}
