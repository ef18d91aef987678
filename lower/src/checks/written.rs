//! Which buffers a kernel can write. A read of any other races with nothing, so need not be remembered.

use trefoil_nir::{Builder, FuncId, Function, Module, Op, Space, Type, Value};

use super::Operands;

/// With more than this, comparing them all would cost more than it saves.
const MOST_OBJECTS: usize = 16;

/// The address and the size of an argument's object or of a variable.
type Object = [Source; 2];

/// A number that can be had anywhere in a kernel.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    Constant(u64),
    Operation(Op),
}

/// Everything in global memory that a function and its callees write.
pub struct WrittenObjects(Vec<Object>);

impl WrittenObjects {
    /// `None` unless the function is where a kernel starts, and each write has a known object.
    pub fn of(module: &Module, id: FuncId) -> Option<Self> {
        module.kernels.iter().find(|kernel| kernel.function == id)?;
        let (mut objects, mut reached, mut next) = (Vec::new(), vec![id], 0);
        while let Some(&current) = reached.get(next) {
            next += 1;
            let func = &module.functions[current];
            for inst in func.insts() {
                match (func.op(inst), func.memory_access(inst)) {
                    (Op::Call(callee), _) if !reached.contains(&callee) => reached.push(callee),
                    (Op::Load(..), _) => {}
                    (_, Some(at)) if at.space == Space::Global => {
                        let written = object(func, at.base, at.size).filter(|_| current == id)?;
                        (!objects.contains(&written)).then(|| objects.push(written));
                    }
                    _ => {}
                }
            }
        }
        (objects.len() <= MOST_OBJECTS).then_some(Self(objects))
    }

    /// Tests whether the object that `at` is in shares a byte with any. One of size zero is unknown.
    pub fn may_include(&self, b: &Builder<'_>, at: &Operands) -> Option<Value> {
        let read = object(&b.func(), at.base, at.size).filter(|read| !self.0.contains(read))?;
        let extent = |object: &Object| {
            object.map(|source| match source {
                Source::Constant(bits) => b.constant(Type::B64, bits),
                Source::Operation(op) => b.emit(op, Type::B64, &[]),
            })
        };
        let [start, size] = extent(&read);
        Some(self.0.iter().map(extent).fold(b.ieq(size, 0), |any, [other, other_size]| {
            let starts_in_other = b.ult(b.isub(start, other), other_size);
            let overlaps = b.ior(starts_in_other, b.ult(b.isub(other, start), size));
            b.ior(any, b.ior(overlaps, b.ieq(other_size, 0)))
        }))
    }
}

fn object(func: &Function, base: Value, size: Option<Value>) -> Option<Object> {
    let source = |value| match func.op(value) {
        op @ (Op::LoadArg(_) | Op::GlobalAddress(_)) => Some(Source::Operation(op)),
        _ => func.as_const(value).map(Source::Constant),
    };
    Some([source(base)?, source(size?)?])
}
