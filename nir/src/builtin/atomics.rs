//! OpenCL C's atomic functions: those of version 1.2, and those taken from C11.

use crate::{
    Access, Atomic, AtomicOp, Builder, MemoryOrder, NumberKind, NumberType, Op, Scope, Type, Value,
};

#[derive(Clone, Copy, Debug)]
pub(super) struct AtomicFunction {
    form: Form,
    object: NumberType,
    /// The order when the call names none.
    order: MemoryOrder,
}

#[derive(Clone, Copy, Debug)]
enum Form {
    /// The operation, on the call's operands.
    Direct(AtomicOp),
    /// The operation, on a constant operand.
    Constant(AtomicOp, i64),
    Subtract,
    /// 1.2's form, which gives the old value.
    CompareExchange,
    /// C11's form, which says whether it succeeded and otherwise updates the expected value.
    CompareAndReport,
    TestAndSet,
    Initialize,
}

impl AtomicFunction {
    pub fn parse(name: &str, object: NumberType) -> Option<Self> {
        let name = name.strip_prefix("atomic_").or_else(|| name.strip_prefix("atom_"))?;
        let name = name.strip_suffix("_explicit").unwrap_or(name);
        let (form, order) = match name {
            "init" => (Form::Initialize, MemoryOrder::Relaxed),
            "xchg" => (Form::Direct(AtomicOp::Exchange), MemoryOrder::Relaxed),
            "cmpxchg" => (Form::CompareExchange, MemoryOrder::Relaxed),
            "inc" => (Form::Constant(AtomicOp::IAdd, 1), MemoryOrder::Relaxed),
            "dec" => (Form::Constant(AtomicOp::IAdd, -1), MemoryOrder::Relaxed),
            "load" | "store" | "exchange" => {
                (Form::Direct(name.parse().ok()?), MemoryOrder::SeqCst)
            }
            "compare_exchange_strong" | "compare_exchange_weak" => {
                (Form::CompareAndReport, MemoryOrder::SeqCst)
            }
            "flag_test_and_set" => (Form::TestAndSet, MemoryOrder::SeqCst),
            "flag_clear" => (Form::Constant(AtomicOp::Store, 0), MemoryOrder::SeqCst),
            _ => match name.strip_prefix("fetch_") {
                Some(operation) => (arithmetic(operation, object.kind)?, MemoryOrder::SeqCst),
                None => (arithmetic(name, object.kind)?, MemoryOrder::Relaxed),
            },
        };
        Some(Self { form, object, order })
    }

    /// Gives `None` if the arguments do not fit.
    pub fn build(self, b: &Builder, result: Type, args: &[Value]) -> Option<Value> {
        let (&pointer, args) = args.split_first()?;
        let (place, ty) = (b.deref(pointer), self.object.ty);
        let plain = Access::aligned(ty.bytes());
        // What follows the data is the order, for C11's exchange a second one, and the scope.
        let atomic = |op, data: &[Value], order: Option<&Value>, scope: Option<&Value>| {
            let order = order.map_or(self.order, |&order| self::order(b, order));
            let scope = scope.map_or(Scope::Device, |&scope| self::scope(b, scope));
            b.atomic_deref(Atomic { op, order, scope }, ty, place, data)
        };
        let simple =
            |op, data: &[Value], rest: &[Value]| atomic(op, data, rest.first(), rest.get(1));

        Some(match (self.form, args) {
            (Form::Direct(op), _) => {
                let (data, rest) = args.split_at_checked(op.arity())?;
                simple(op, data, rest)
            }
            (Form::Constant(op, operand), rest) => simple(op, &[b.value(ty, operand)], rest),
            (Form::Subtract, &[operand, ref rest @ ..]) => match self.object.kind {
                NumberKind::Float => simple(AtomicOp::FAdd, &[b.fneg(operand)], rest),
                _ => simple(AtomicOp::IAdd, &[b.ineg(operand)], rest),
            },
            (Form::CompareExchange, &[expected, new]) => {
                simple(AtomicOp::CompareExchange, &[new, expected], &[])
            }
            (Form::CompareAndReport, &[expectation, new, ref rest @ ..]) => {
                let expectation = b.deref(expectation);
                let expected = b.load_deref(ty, expectation, plain);
                let old =
                    atomic(AtomicOp::CompareExchange, &[new, expected], rest.first(), rest.get(2));
                b.if_then(b.ine(old, expected), || b.store_deref(expectation, old, plain));
                b.u2u(result.bits(), b.ieq(old, expected))
            }
            (Form::TestAndSet, rest) => {
                let old = simple(AtomicOp::Exchange, &[b.constant(ty, 1)], rest);
                b.u2u(result.bits(), b.ine(old, 0))
            }
            (Form::Initialize, &[value]) => {
                b.emit(Op::StoreDeref(plain), Type::VOID, &[value, place])
            }
            _ => return None,
        })
    }
}

fn arithmetic(operation: &str, kind: NumberKind) -> Option<Form> {
    use NumberKind::{Float, Int, Uint};
    Some(Form::Direct(match (operation, kind) {
        ("sub", _) => return Some(Form::Subtract),
        ("add", Float) => AtomicOp::FAdd,
        ("add", _) => AtomicOp::IAdd,
        ("and", _) => AtomicOp::IAnd,
        ("or", _) => AtomicOp::IOr,
        ("xor", _) => AtomicOp::IXor,
        ("min", Int) => AtomicOp::IMin,
        ("min", Uint) => AtomicOp::UMin,
        ("min", Float) => AtomicOp::FMin,
        ("max", Int) => AtomicOp::IMax,
        ("max", Uint) => AtomicOp::UMax,
        ("max", Float) => AtomicOp::FMax,
        _ => return None,
    }))
}

/// Reads a `memory_order`, as clang numbers them. One that is not constant becomes the strongest.
pub(super) fn order(b: &Builder, order: Value) -> MemoryOrder {
    match b.as_const(order) {
        Some(0) => MemoryOrder::Relaxed,
        Some(2) => MemoryOrder::Acquire,
        Some(3) => MemoryOrder::Release,
        Some(4) => MemoryOrder::AcqRel,
        _ => MemoryOrder::SeqCst,
    }
}

/// Reads a `memory_scope`, as clang numbers them. One that is not constant becomes the widest.
pub(super) fn scope(b: &Builder, scope: Value) -> Scope {
    match b.as_const(scope) {
        Some(0) => Scope::WorkItem,
        Some(1) => Scope::WorkGroup,
        Some(2) => Scope::Device,
        Some(4) => Scope::SubGroup,
        _ => Scope::AllDevices,
    }
}
