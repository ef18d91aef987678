//! Rules for making vectors and taking them apart.

use trefoil_nir::{Builder, Op, Value};

/// Cancels `extract` against `vec`, in either order.
pub fn simplify_shuffle(b: &Builder<'_>, inst: Value) -> Option<Value> {
    match (b.op(inst), &b.args(inst)[..]) {
        (Op::Extract(index), &[vector]) => {
            matches!(b.op(vector), Op::Vec | Op::Const).then(|| b.extract(vector, index.into()))
        }
        (Op::Vec, scalars @ &[first, ..]) if b.as_const(first).is_some() => {
            scalars.iter().all(|&scalar| scalar == first).then(|| b.vec(scalars))
        }
        (Op::Vec, scalars @ &[first, ..]) => {
            let whole = *b.args(first).first().filter(|&&whole| b.ty(whole) == b.ty(inst))?;
            let in_place = |(index, &scalar): (u8, &Value)| {
                b.op(scalar) == Op::Extract(index) && b.arg(scalar, 0) == whole
            };
            (0..).zip(scalars).all(in_place).then_some(whole)
        }
        _ => None,
    }
}
