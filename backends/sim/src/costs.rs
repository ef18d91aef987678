//! What each instruction costs its scheduler. `docs/profiles.md` has the table.

use trefoil_nir::{
    AluOp, Builtin, Class, Function, Loc, Machine, NumberKind, Op, SubGroupOp, Target, Value,
};

use crate::widths::Widths;

/// An instruction that a GPU would issue.
#[derive(Clone, Copy)]
pub struct Issued {
    pub loc: Loc,
    pub cycles: u32,
    /// Its operations on floats, in one lane.
    pub flops: u32,
    pub is_spill: bool,
}

impl Issued {
    pub fn spill(loc: Loc, machine: &Machine) -> Self {
        Self { loc, cycles: machine.simple_cycles, flops: 0, is_spill: true }
    }

    /// `None` for one that only names registers, or serves the checks.
    pub fn of(func: &Function, inst: Value, widths: &Widths, target: &Target) -> Option<Self> {
        let (op, machine) = (func.op(inst), &target.machine);
        let simple = machine.simple_cycles;
        let (cycles, flops) = match op {
            Op::Probe(_)
            | Op::FindObject
            | Op::FindShadow
            | Op::Vec
            | Op::Extract(_)
            | Op::CallResult(_) => return None,
            _ if op.access().is_some_and(|access| access.is_shadow()) => return None,
            Op::Alu(AluOp::IMul) if is_shift(func, inst) => {
                arithmetic(AluOp::IAdd, widths.working_bits(func, inst, AluOp::IMul), machine)
            }
            Op::Alu(op) => arithmetic(op, widths.working_bits(func, inst, op), machine),
            Op::Convert(conversion)
                if [conversion.from, conversion.to].contains(&NumberKind::Float) =>
            {
                (machine.special_cycles, 0)
            }
            Op::SubGroup(SubGroupOp::Ballot | SubGroupOp::Shuffle) => (2 * simple, 0),
            // A shuffle and an operation for each level of a tree.
            Op::SubGroup(_) => (3 * simple * target.subgroup_size.ilog2().max(1), 0),
            _ => (simple, 0),
        };
        let components = if flops > 0 { func.ty(inst).components() as u32 } else { 0 };
        Some(Self { loc: func.loc(inst), cycles, flops: flops * components, is_spill: false })
    }
}

/// A product with a power of two, as most offsets are.
fn is_shift(func: &Function, product: Value) -> bool {
    func.args(product).iter().any(|&factor| func.as_const(factor).is_some_and(u64::is_power_of_two))
}

/// The cycles and the operations on floats. What no GPU has an instruction for costs about as much
/// as the sequence that its compiler would put there.
fn arithmetic(op: AluOp, bits: u32, machine: &Machine) -> (u32, u32) {
    use AluOp as A;
    let Machine {
        simple_cycles: simple, multiply_cycles: multiply, special_cycles: special, ..
    } = *machine;
    let float = if bits == 64 { machine.double_cycles } else { simple };
    let words = bits.div_ceil(32);
    match op {
        A::IMul | A::IMulHigh | A::UMulHigh => (multiply * (2 * words - 1), 0),
        A::IDiv | A::UDiv | A::IRem | A::URem => {
            ((2 * special + 4 * multiply + 10 * simple) * words * words, 0)
        }
        // These are modifiers of other instructions' operands.
        A::FNeg | A::FAbs | A::FSat => (0, 0),
        A::FFma => (float, 2),
        A::FLrp => (2 * float, 3),
        A::FDiv | A::FSqrt => (special + 7 * float, 1),
        A::FRem | A::FRemainder | A::FRemQuotient | A::FSin | A::FCos | A::FCbrt | A::FErf => {
            (special + 30 * float, 1)
        }
        A::FTan | A::FErfc => (2 * special + 50 * float, 1),
        A::FGamma | A::FLogGamma => (4 * special + 120 * float, 1),
        A::FEq | A::FNe | A::FLt | A::FLe => (float, 0),
        _ if op.result() == Class::Float => (float, 1),
        _ => (simple * words, 0),
    }
}

/// The cycles for one component of a function that a GPU has a unit for. Trefoil computes these as
/// exactly as the others, but should not count what that takes.
pub fn of_native(builtin: Builtin, machine: &Machine) -> Option<u32> {
    use Builtin as B;
    let (special, simple) = match builtin {
        B::NativeExp2 | B::NativeLog2 | B::NativeRecip | B::NativeRsqrt | B::NativeSqrt => (1, 0),
        B::NativeExp
        | B::NativeExp10
        | B::NativeLog
        | B::NativeLog10
        | B::NativeDivide
        | B::NativeSin
        | B::NativeCos => (1, 1),
        B::NativePowr => (2, 1),
        B::NativeTan => (3, 2),
        _ => return None,
    };
    Some(special * machine.special_cycles + simple * machine.simple_cycles)
}
