//! How uninitialised bits spread through arithmetic.
//!
//! A value's shadow has its type, with a bit set for each of its bits that is uninitialised. Logic,
//! shifts and resizing are followed exactly, so that packing a half-set struct into words and
//! taking it apart again is harmless. Anything else spoils the whole component.

use trefoil_nir::{AluOp, Builder, Conversion, Op, Operand, SubGroupOp, Type, Value};

/// The shadow of `inst`, given those of its operands.
pub fn propagate(b: &Builder<'_>, inst: Value, shadows: &[Value]) -> Value {
    let (op, ty, args) = (b.op(inst), b.ty(inst), b.args(inst));
    match (op, shadows) {
        _ if shadows.iter().all(|&shadow| b.as_const(shadow) == Some(0)) => b.constant(ty, 0),
        (Op::Vec, _) => b.vec(shadows),
        (Op::Extract(index), &[vector]) => b.extract(vector, index.into()),
        (Op::Convert(conversion), _) if conversion.is_resize() => b.emit(op, ty, shadows),
        (Op::Convert(_), _) => spoiled(b, ty, shadows),
        (Op::Alu(op), _) => arithmetic(b, op, ty, &args, shadows),
        (Op::SubGroup(SubGroupOp::Ballot), _) => b.emit(op, ty, shadows),
        (Op::SubGroup(which), &[value, ref numbers @ ..]) => {
            let value = if which.combiner().is_some() { spoiled(b, ty, &[value]) } else { value };
            let which = match which {
                SubGroupOp::Reduce(_) => SubGroupOp::Reduce(AluOp::IOr),
                SubGroupOp::ClusteredReduce(_) => SubGroupOp::ClusteredReduce(AluOp::IOr),
                SubGroupOp::InclusiveScan(_) => SubGroupOp::InclusiveScan(AluOp::IOr),
                SubGroupOp::ExclusiveScan(_) => SubGroupOp::ExclusiveScan(AluOp::IOr),
                _ => which,
            };
            let moved = b.emit(Op::SubGroup(which), ty, &[&[value], &args[1..]].concat());
            b.ior(moved, spoiled(b, ty, numbers))
        }
        _ => b.constant(ty, 0),
    }
}

fn arithmetic(b: &Builder<'_>, op: AluOp, ty: Type, args: &[Value], shadows: &[Value]) -> Value {
    // An initialised bit of one operand can decide the result alone.
    let unless_decided = |[x, y]: [Value; 2], [of_x, of_y]: [Value; 2]| {
        b.ior(b.iand(of_x, b.ior(of_y, y)), b.iand(of_y, x))
    };
    match (op, args, shadows) {
        (AluOp::IAnd, &[x, y], &[of_x, of_y]) => unless_decided([x, y], [of_x, of_y]),
        (AluOp::IOr, &[x, y], &[of_x, of_y]) => {
            unless_decided([b.inot(x), b.inot(y)], [of_x, of_y])
        }
        // As single truths, shadows take fewer registers.
        (AluOp::IXor | AluOp::IAdd | AluOp::ISub | AluOp::IMul, ..)
            if shadows.iter().all(|&shadow| is_all_or_nothing(b, shadow)) =>
        {
            spoiled(b, ty, shadows)
        }
        (AluOp::IXor, _, &[of_x, of_y]) => b.ior(of_x, of_y),
        // Carries only go up.
        (AluOp::IAdd | AluOp::ISub | AluOp::IMul, _, &[of_x, of_y]) => {
            let either = b.ior(of_x, of_y);
            b.ior(either, b.ineg(either))
        }
        (AluOp::IShl | AluOp::IShr | AluOp::UShr | AluOp::Rotl, &[_, count], &[of_x, of_count]) => {
            b.ior(b.alu(op, &[of_x, count].map(Operand::from)), spoiled(b, ty, &[of_count]))
        }
        (AluOp::Select, &[condition, ..], &[of_condition, of_x, of_y]) => {
            b.ior(b.select(condition, of_x, of_y), spoiled(b, ty, &[of_condition]))
        }
        _ => spoiled(b, ty, shadows),
    }
}

fn is_all_or_nothing(b: &Builder<'_>, shadow: Value) -> bool {
    b.as_const(shadow) == Some(0)
        || (b.op(shadow) == Op::Convert(Conversion::SIGNED) && b.ty(b.arg(shadow, 0)).bits() == 1)
}

/// All bits set in each component where any of `shadows` has one.
fn spoiled(b: &Builder<'_>, ty: Type, shadows: &[Value]) -> Value {
    let any = shadows.iter().map(|&shadow| b.ine(shadow, 0)).reduce(|any, one| b.ior(any, one));
    any.map_or_else(|| b.constant(ty, 0), |any| b.i2i(ty.bits(), any))
}
