//! The checks of arithmetic: `nan`, `divide-by-zero`, `overflow` and `conversion`.

use trefoil_nir::{
    AluOp, Builder, Builtin, Class, Collective, Conversion, Fault, Formula, Note, NumberKind, Op,
    Operand, Rounding, SubGroupOp, Type, Value, Values,
};

use super::{Notes, any, report_if};
use crate::Checks;

pub(super) const ALL: Checks =
    Checks::NAN.union(Checks::DIVISION).union(Checks::OVERFLOW).union(Checks::CONVERSION);

/// Whether one of `checks` may have something to say about `inst`.
pub(super) fn is_tested(b: &Builder<'_>, inst: Value, checks: Checks, notes: &Notes) -> bool {
    let op = b.op(inst);
    let can_fault = op.can_leave_finite_floats()
        || op.is_integer_division()
        || op.is_float_to_integer()
        || combines_floats(op)
        || notes.has(Note::Signed, inst);
    checks.intersects(ALL) && can_fault && !notes.has(Note::Unchecked, inst)
}

/// The builder stands just after `inst`.
pub(super) fn test(b: &Builder<'_>, inst: Value, checks: Checks, notes: &Notes) {
    let (op, args) = (b.op(inst), b.args(inst));
    if checks.contains(Checks::NAN) && op.can_leave_finite_floats() {
        test_float_operation(b, inst);
    }
    if checks.contains(Checks::NAN) && combines_floats(op) {
        test_combination(b, inst);
    }
    if checks.contains(Checks::DIVISION) && op.is_integer_division() {
        let fault = (Fault::DivideByZero, Formula::Other);
        report_if(b, b.ieq(args[1], 0), fault, || [0.into(), 0.into()]);
    }
    if checks.contains(Checks::OVERFLOW)
        && let Some(overflows) = overflows(b, inst, notes.has(Note::Signed, inst))
    {
        let operands = || [args[0], args[1]].map(|operand| b.i2i(64, operand).into());
        report_if(b, overflows, (Fault::Overflow, formula(op, 2)), operands);
    }
    if let Op::Convert(how) = op
        && checks.contains(Checks::CONVERSION)
        && op.is_float_to_integer()
    {
        test_conversion(b, how, args[0], b.ty(inst).bits());
    }
}

/// `args` are those of a [`Note::Computed`].
pub(super) fn test_computed(b: &Builder<'_>, args: &[Value]) {
    let formula = if args.len() == 2 { Formula::Unary } else { Formula::Other };
    // Which components depend on which is not known.
    test_float(b, args[0], &args[1..], formula, false);
}

fn formula(op: Op, operands: usize) -> Formula {
    use AluOp as A;
    match op {
        Op::Alu(A::IAdd | A::FAdd | A::RelaxedAdd) => Formula::Sum,
        Op::Alu(A::ISub | A::FSub | A::RelaxedSub) => Formula::Difference,
        Op::Alu(A::IMul | A::FMul | A::RelaxedMul) => Formula::Product,
        Op::Alu(A::IDiv | A::IRem | A::FDiv) => Formula::Quotient,
        Op::Builtin(Builtin::NativeDivide) => Formula::Quotient,
        _ if operands == 1 => Formula::Unary,
        _ => Formula::Other,
    }
}

/// Where a signed result is wrong, if `inst` is an operation that must not wrap.
fn overflows(b: &Builder<'_>, inst: Value, is_signed: bool) -> Option<Value> {
    let (Op::Alu(op), &[x, y]) = (b.op(inst), &b.args(inst)[..]) else { return None };
    let ty = b.ty(inst);
    Some(match op {
        _ if ty.bits() < 8 => return None,
        AluOp::IDiv | AluOp::IRem => b.iand(b.ieq(x, ty.sign_bit()), b.ieq(y, ty.mask())),
        _ if !is_signed => return None,
        // The result's sign differs from both that it should follow.
        AluOp::IAdd => b.ilt(b.iand(b.ixor(inst, x), b.ixor(inst, y)), 0),
        AluOp::ISub => b.ilt(b.iand(b.ixor(inst, x), b.ixor(x, y)), 0),
        AluOp::IMul => b.ine(b.imul_high(x, y), b.ishr(inst, ty.bits() - 1)),
        _ => return None,
    })
}

fn test_conversion(b: &Builder<'_>, how: Conversion, operand: Value, bits: u32) {
    if how.saturate || bits < 8 {
        return;
    }
    // The limits are powers of two, which a half may be too small for.
    let x = b.f2f(b.ty(operand).bits().max(32), operand);
    let whole = match how.rounding {
        Rounding::NearestEven => b.fround_even(x),
        Rounding::TowardZero => b.ftrunc(x),
        Rounding::Up => b.fceil(x),
        Rounding::Down => b.ffloor(x),
    };
    let half_range = 2_f64.powi(bits as i32 - 1);
    let (fault, least, end) = match how.to {
        NumberKind::Int => (Fault::ToSigned, -half_range, half_range),
        _ => (Fault::ToUnsigned, 0.0, 2.0 * half_range),
    };
    let fits = b.iand(b.fle(least, whole), b.flt(whole, end));
    report_if(b, b.inot(fits), (fault, Formula::Other), || [b.f2f(64, x).into(), bits.into()]);
}

fn test_float_operation(b: &Builder<'_>, inst: Value) {
    let (op, args) = (b.op(inst), b.args(inst));
    let is_float = |index: usize| match op {
        Op::Builtin(builtin) => builtin.operand(index) == Class::Float,
        Op::Convert(how) => how.from == NumberKind::Float,
        _ => true,
    };
    let floats: Values = (0..args.len()).filter(|&it| is_float(it)).map(|it| args[it]).collect();
    if let Op::Convert(how) = op {
        let (from, to) = (b.ty(args[0]).bits(), b.ty(inst).bits());
        // Only a half is too small for an integer.
        let always_fits = if how.from == NumberKind::Float { to >= from } else { to > 16 };
        if always_fits {
            return;
        }
    }
    let mixes_components =
        matches!(op, Op::Builtin(Builtin::Normalize | Builtin::FastNormalize | Builtin::Cross));
    let formula = if floats.len() == args.len() { formula(op, args.len()) } else { Formula::Other };
    test_float(b, inst, &floats, formula, !mixes_components);
}

/// Whether it adds or multiplies the floats of several work-items.
fn combines_floats(op: Op) -> bool {
    let combiner = match op {
        Op::Collective(which) => which.combiner(),
        Op::SubGroup(which) => which.combiner(),
        _ => None,
    };
    matches!(combiner, Some(AluOp::FAdd | AluOp::FMul))
}

/// The operands are those of the whole group, so it votes on what they were.
fn test_combination(b: &Builder<'_>, inst: Value) {
    let in_any = |holds: Value| match b.op(inst) {
        Op::Collective(_) => {
            let vote = Op::Collective(Collective::Reduce(AluOp::IOr));
            b.emit(vote, Type::BOOL, &[any(b, holds)])
        }
        _ => b.ine(b.emit(Op::SubGroup(SubGroupOp::Ballot), Type::B64, &[any(b, holds)]), 0),
    };
    let operand = b.arg(inst, 0);
    let had_nan = in_any(b.fne(operand, operand));
    let had_special = in_any(b.inot(b.flt(b.fabs(operand), f64::INFINITY)));
    for (fault, is_made, had) in [
        (Fault::Nan, b.fne(inst, inst), had_nan),
        (Fault::Infinity, b.feq(b.fabs(inst), f64::INFINITY), had_special),
    ] {
        let is_first = b.iand(any(b, is_made), b.inot(had));
        report_if(b, is_first, (fault, Formula::Other), || [0.into(), 0.into()]);
    }
}

/// With `by_component`, a component of the result depends only on that one of each operand.
fn test_float(
    b: &Builder<'_>,
    result: Value,
    operands: &[Value],
    mut formula: Formula,
    by_component: bool,
) {
    let components = b.ty(result).components();
    let is_in_step = |operand: Value| match b.ty(operand).components() {
        1 => true,
        count => by_component && count == components,
    };
    if !operands.iter().all(|&operand| is_in_step(operand)) {
        formula = Formula::Other;
    }
    let is_nan = |x| b.fne(x, x);
    let is_special = |x| b.inot(b.flt(b.fabs(x), f64::INFINITY));
    // Where `test` holds for the result but for no operand.
    let is_first = |holds: Value, test: &dyn Fn(Value) -> Value| {
        operands.iter().fold(holds, |holds, &operand| {
            let had = if is_in_step(operand) { test(operand) } else { any(b, test(operand)) };
            b.iand(holds, b.inot(had))
        })
    };
    let shown = || {
        [0, 1].map(|index| match operands.get(index) {
            Some(&operand) if formula != Formula::Other => b.f2f(64, operand).into(),
            _ => Operand::Bits(0),
        })
    };
    // One test stands in front of both, since nearly all results are finite.
    b.if_then(any(b, is_special(result)), || {
        report_if(b, is_first(is_nan(result), &is_nan), (Fault::Nan, formula), shown);
        let is_infinite = b.feq(b.fabs(result), f64::INFINITY);
        report_if(b, is_first(is_infinite, &is_special), (Fault::Infinity, formula), shown);
    });
}
