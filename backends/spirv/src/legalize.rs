//! Rewrites what SPIR-V lacks, or leaves undefined where the IR does not.

use rustc_hash::FxHashSet;
use trefoil_nir::{
    Access, AluOp, Builder, Builtin, Conversion, Function, NumberKind, Op, Rewrite, SystemValue,
    Type, Value, rewrite,
};

pub fn legalize(func: &mut Function) {
    rewrite(func, |b, inst| {
        let (ty, args) = (b.ty(inst), b.args(inst));
        match (b.op(inst), &args[..]) {
            (Op::Alu(op), _) => alu(b, op, ty, &args).into(),
            (Op::Convert(how), &[value]) => convert(b, how, ty, value).into(),
            (Op::Builtin(builtin), _) => on_scalars(b, builtin, &args).into(),
            (Op::System(which), _) => system(b, which).into(),
            // SPIR-V may also touch the padding of three components.
            (Op::LoadDeref(access), &[place]) if ty.components() == 3 => {
                let load = |(part, access)| b.load_deref(ty.element(), part, access);
                Rewrite::Replace(b.vec(&thirds(b, place, ty, access).map(load)))
            }
            (Op::StoreDeref(access), &[value, place]) if b.ty(value).components() == 3 => {
                let parts = thirds(b, place, b.ty(value), access);
                for ((part, access), component) in parts.into_iter().zip(b.components(value)) {
                    b.store_deref(part, component, access);
                }
                Rewrite::Remove
            }
            _ => Rewrite::Keep,
        }
    });
    split_parallel_edges(func);
    func.sort_blocks();
    func.compact();
}

fn thirds(b: &Builder, place: Value, ty: Type, access: Access) -> [(Value, Access); 3] {
    let offsets = [0, 1, 2].map(|index| index * ty.element().bytes());
    offsets.map(|offset| (b.deref_struct(place, offset), access.at_offset(offset)))
}

fn alu(b: &Builder, op: AluOp, ty: Type, args: &[Value]) -> Option<Value> {
    let with_second = |second: Value| b.alu(op, &[args[0].into(), second.into()]);
    Some(match (op, args) {
        (AluOp::IShl | AluOp::IShr | AluOp::UShr, &[_, distance]) => {
            let last = u64::from(ty.bits() - 1);
            let known = b.as_const(distance).map(|bits| b.constant(ty, bits & last));
            with_second(known.unwrap_or_else(|| b.iand(distance, last)))
        }
        // The optimiser moves divisions to where the source would not have run them.
        (AluOp::IDiv | AluOp::IRem | AluOp::UDiv | AluOp::URem, &[x, y]) => {
            if b.as_const(y).is_some_and(|bits| bits != 0 && bits != ty.mask()) {
                return None;
            }
            let mut is_undefined = b.ieq(y, 0);
            if matches!(op, AluOp::IDiv | AluOp::IRem) {
                let overflows = b.iand(b.ieq(x, ty.sign_bit()), b.ieq(y, ty.mask()));
                is_undefined = b.ior(is_undefined, overflows);
            }
            with_second(b.select(is_undefined, 1, y))
        }
        (AluOp::FSat, &[x]) => {
            let raised = b.select(b.flt(0.0, x), x, 0.0);
            b.select(b.flt(raised, 1.0), raised, 1.0)
        }
        (AluOp::FLrp, &[x, y, share]) => {
            let fma = |operands: [Value; 3]| b.builtin(Builtin::Fma, ty, &operands);
            fma([y, share, fma([b.fneg(x), share, x])])
        }
        (AluOp::BitReverse, &[x]) => (0..ty.bits().ilog2()).fold(x, |x, level| {
            let distance = 1_u32 << level;
            let low = u64::MAX / ((1 << distance) + 1);
            b.ior(b.ishl(b.iand(x, low), distance), b.iand(b.ushr(x, distance), low))
        }),
        (AluOp::FRemQuotient, &[x, y]) => {
            let size = ty.bytes().next_power_of_two();
            let quotient = b.deref_var(b.add_variable("quotient", size, size));
            b.builtin(Builtin::Remquo, b.ty(x), &[x, y, b.address_from_deref(quotient)]);
            b.load_deref(ty, quotient, Access::aligned(size))
        }
        _ => b.builtin(as_builtin(op)?, ty, args),
    })
}

fn as_builtin(op: AluOp) -> Option<Builtin> {
    Some(match op {
        AluOp::IMulHigh => Builtin::SMulHi,
        AluOp::UMulHigh => Builtin::UMulHi,
        AluOp::IAddSat => Builtin::SAddSat,
        AluOp::UAddSat => Builtin::UAddSat,
        AluOp::ISubSat => Builtin::SSubSat,
        AluOp::USubSat => Builtin::USubSat,
        AluOp::IAbs => Builtin::SAbs,
        AluOp::IMin => Builtin::SMin,
        AluOp::IMax => Builtin::SMax,
        AluOp::UMin => Builtin::UMin,
        AluOp::UMax => Builtin::UMax,
        AluOp::Rotl => Builtin::Rotate,
        AluOp::Clz => Builtin::Clz,
        AluOp::Ctz => Builtin::Ctz,
        AluOp::Popcount => Builtin::Popcount,
        AluOp::FFma => Builtin::Fma,
        AluOp::FSqrt => Builtin::Sqrt,
        AluOp::FRem => Builtin::Fmod,
        AluOp::FAbs => Builtin::Fabs,
        AluOp::FCopySign => Builtin::Copysign,
        AluOp::FMin => Builtin::Fmin,
        AluOp::FMax => Builtin::Fmax,
        AluOp::FFloor => Builtin::Floor,
        AluOp::FCeil => Builtin::Ceil,
        AluOp::FTrunc => Builtin::Trunc,
        AluOp::FRoundEven => Builtin::Rint,
        AluOp::FRemainder => Builtin::Remainder,
        AluOp::FSin => Builtin::Sin,
        AluOp::FCos => Builtin::Cos,
        AluOp::FTan => Builtin::Tan,
        AluOp::FCbrt => Builtin::Cbrt,
        AluOp::FErf => Builtin::Erf,
        AluOp::FErfc => Builtin::Erfc,
        AluOp::FGamma => Builtin::Tgamma,
        AluOp::FLogGamma => Builtin::Lgamma,
        _ => return None,
    })
}

/// SPIR-V converts no truth values, and has no conversion that changes nothing.
fn convert(b: &Builder, how: Conversion, ty: Type, value: Value) -> Option<Value> {
    let from = b.ty(value);
    if from.bits() == 1 {
        Some(b.select(value, b.constant(ty, how.eval(1, ty.bits(), 1)), 0))
    } else if ty.bits() == 1 && how.is_resize() {
        Some(b.ine(b.iand(value, 1), 0))
    } else if ty.bits() == 1 {
        let byte = b.convert(how, 8, value);
        Some(if how.to == NumberKind::Int { b.ilt(byte, 0) } else { b.ine(byte, 0) })
    } else {
        (from == ty && (how.from == how.to || how.is_resize())).then_some(value)
    }
}

/// The built-ins that SPIR-V has only for vectors.
fn on_scalars(b: &Builder, builtin: Builtin, args: &[Value]) -> Option<Value> {
    match (builtin, args) {
        (Builtin::Dot, &[x, y]) if !b.ty(x).is_vector() => Some(b.fmul(x, y)),
        (Builtin::Any | Builtin::All, &[x]) if !b.ty(x).is_vector() => Some(x),
        _ => None,
    }
}

fn system(b: &Builder, which: SystemValue) -> Option<Value> {
    let (builtin, axis) = match which {
        SystemValue::LocalId(axis) => (Builtin::GetLocalId, axis),
        SystemValue::LocalSize(axis) => (Builtin::GetLocalSize, axis),
        SystemValue::EnqueuedLocalSize(axis) => (Builtin::GetEnqueuedLocalSize, axis),
        SystemValue::GroupId(axis) => (Builtin::GetGroupId, axis),
        SystemValue::NumGroups(axis) => (Builtin::GetNumGroups, axis),
        SystemValue::GlobalSize(axis) => (Builtin::GetGlobalSize, axis),
        SystemValue::GlobalOffset(axis) => (Builtin::GetGlobalOffset, axis),
        _ => return None,
    };
    let dimension = b.constant(Type::B32, axis as u64);
    Some(b.u2u(which.ty().bits(), b.builtin(builtin, Type::B64, &[dimension])))
}

/// A phi has one value for each block before it, so two edges with arguments may not share both ends.
fn split_parallel_edges(func: &mut Function) {
    func.edit_terminators(|b, terminator| {
        let mut seen = FxHashSet::default();
        let repeated: FxHashSet<_> =
            terminator.successors().filter(|&target| !seen.insert(target)).collect();
        for edge in terminator.edges_mut() {
            if repeated.contains(&edge.target) && !edge.args.is_empty() {
                b.split_edge(edge);
            }
        }
    });
}
