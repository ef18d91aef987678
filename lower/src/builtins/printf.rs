//! `printf`: the call is recorded in a private variable, for the runtime to format.

use trefoil_nir::{Access, Builder, Op, Type, Value};

const WORD: u32 = 8;

/// Lays the record out as [`Op::Print`] says.
pub fn expand(b: &Builder, format: Value, arguments: &[Value]) -> Value {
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
    b.emit(Op::Print, Type::B32, &[b.address_of(b.address_from_deref(record))])
}
