//! `printf` and `assert`: the call is recorded in a private variable, for the runtime to format.

use trefoil_nir::{Access, Builder, Op, Type, Value};

const WORD: u32 = 8;

pub fn expand(b: &Builder, format: Value, arguments: &[Value]) -> Value {
    b.emit(Op::Print, Type::B32, &[record(b, format, arguments)])
}

pub fn expand_assert(b: &Builder, condition: Value, place: &[Value]) {
    b.emit(Op::ReportAssert, Type::VOID, &[record(b, condition, place)]);
}

/// Lays the record out as [`Op::Print`] says, and gives its address.
fn record(b: &Builder, format: Value, arguments: &[Value]) -> Value {
    let mut words = vec![b.pack_pointer(format)];
    for &argument in arguments {
        let ty = b.ty(argument);
        words.extend([ty.bits().into(), ty.components() as u64].map(|n| b.constant(Type::B64, n)));
        words.extend(b.components(argument).iter().map(|&component| b.u2u(64, component)));
    }
    let record = b.deref_var(b.add_variable("printf", WORD * words.len() as u32, WORD));
    for (index, word) in (0..).zip(words) {
        b.store_deref(b.deref_struct(record, WORD * index), word, Access::aligned(WORD));
    }
    b.address_of(b.address_from_deref(record))
}
