//! Random straight-line kernels.

use fastrand::Rng;
use trefoil_nir::{
    Access, AluOp, ArgKind, Axis, Builder, Function, Kernel, KernelArg, Module, Op, Space,
    SystemValue, Type, Value,
};

/// A lowered kernel with exactly `count` ALU operations, all of them needed. Each takes operands
/// from among the `reach` values before it.
pub fn straight_line(seed: u64, count: usize, reach: usize) -> Module {
    let mut rng = Rng::with_seed(seed);
    let mut func = Function::new("k", &[], &[]);
    let b = Builder::new(&mut func);
    let mut values = vec![b.system(SystemValue::LocalId(Axis::X))];
    let mut unused: Vec<Value> = Vec::new();
    for left in (0..count).rev() {
        // Towards the end, or when there are too many, the unused values are joined.
        let must_join = unused.len() > left.min(reach);
        let mut operand = || match rng.usize(..3) {
            choice if !unused.is_empty() && (must_join || choice == 0) => {
                unused.swap_remove(rng.usize(..unused.len()))
            }
            _ => values[rng.usize(values.len().saturating_sub(reach)..values.len())],
        };
        let operands = [operand(), operand()];
        let op = [AluOp::IAdd, AluOp::IMul, AluOp::IXor][rng.usize(..3)];
        unused.push(*values.push_mut(b.alu(op, &operands.map(Into::into))));
    }
    let (store, base) =
        (Op::Store(Space::Global, Access::aligned(4)), b.emit(Op::LoadArg(0), Type::B64, &[]));
    for (index, value) in (0..).zip(unused) {
        b.emit(store, Type::VOID, &[value, base, b.constant(Type::B64, 4 * index)]);
    }
    b.ret(&[]);
    let mut module = Module::default();
    let function = module.functions.push(func);
    let out = KernelArg::new("out", ArgKind::Pointer(Space::Global));
    module.kernels.push(Kernel::new("k", function, vec![out]));
    module
}
