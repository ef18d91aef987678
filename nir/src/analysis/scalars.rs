//! Following components through `vec` and `extract`, which only rename them.

use crate::{Function, Op, Value};

/// One component of a value.
pub type Scalar = (Value, usize);

/// The scalar that really holds a component.
pub fn origin(func: &Function, (mut value, mut component): Scalar) -> Scalar {
    loop {
        (value, component) = match func.op(value) {
            Op::Vec => (func.args(value)[component], 0),
            Op::Extract(index) => (func.args(value)[0], index.into()),
            _ => return (value, component),
        };
    }
}
