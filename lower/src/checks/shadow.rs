//! How uninitialised bits spread through arithmetic.
//!
//! A value's shadow has its type, with a bit set for each of its bits that is uninitialised. Logic,
//! shifts and resizing are followed exactly, so that packing a half-set struct into words and
//! taking it apart again is harmless. Anything else spoils the whole component.

use trefoil_nir::{AluOp, Builder, Module, Op, Operand, SubGroupOp, Type, Value};

use super::spread::{Marks, spread};

/// The values of which each component is either wholly initialised or not at all.
///
/// Their shadows spoil a result with one `or`, and that is all that most arithmetic on floats costs.
pub fn whole_values(module: &Module) -> Marks {
    let mut marks = spread(module, |id, value, is_partial| {
        let func = &module.functions[id];
        let any = || func.args(value).iter().any(|&arg| is_partial[arg]);
        match func.op(value) {
            _ if !func.ty(value).is_data() || func.ty(value).bits() == 1 => false,
            Op::Load(..) | Op::Atomic(..) | Op::SubGroup(_) => true,
            Op::Convert(conversion) => conversion.is_resize(),
            Op::Alu(AluOp::IAnd | AluOp::IOr | AluOp::IShl | AluOp::IShr | AluOp::UShr) => true,
            Op::Alu(AluOp::IXor | AluOp::IAdd | AluOp::ISub | AluOp::IMul | AluOp::Rotl) => any(),
            Op::Alu(AluOp::Select) | Op::Vec | Op::Extract(_) => any(),
            _ => false,
        }
    });
    for (id, func) in &module.functions {
        let is_partial = std::mem::take(&mut marks[id]);
        for value in func.blocks.keys().flat_map(|block| func.definitions_in(block)) {
            marks[id][value] = !is_partial[value];
        }
    }
    marks
}

/// The shadow of `inst`, given those of its operands, and which values are [whole](whole_values).
pub fn propagate(
    b: &Builder<'_>,
    inst: Value,
    shadows: &[Value],
    is_whole: impl Fn(Value) -> bool,
) -> Value {
    let (op, ty, args) = (b.op(inst), b.ty(inst), b.args(inst));
    match (op, shadows) {
        _ if shadows.iter().all(|&shadow| b.as_const(shadow) == Some(0)) => b.constant(ty, 0),
        (Op::Vec, _) => b.vec(shadows),
        (Op::Extract(index), &[vector]) => b.extract(vector, index.into()),
        (Op::Convert(conversion), _) if conversion.is_resize() => b.emit(op, ty, shadows),
        (Op::Convert(_), _) => spoiled(b, ty, shadows),
        (Op::Alu(op), _) => arithmetic(b, op, ty, &args, shadows, is_whole),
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

fn arithmetic(
    b: &Builder<'_>,
    op: AluOp,
    ty: Type,
    args: &[Value],
    shadows: &[Value],
    is_whole: impl Fn(Value) -> bool,
) -> Value {
    // An initialised bit of one operand can decide the result alone.
    let unless_decided = |[x, y]: [Value; 2], [of_x, of_y]: [Value; 2]| {
        b.ior(b.iand(of_x, b.ior(of_y, y)), b.iand(of_y, x))
    };
    match (op, args, shadows) {
        (AluOp::IAnd, &[x, y], &[of_x, of_y]) => unless_decided([x, y], [of_x, of_y]),
        (AluOp::IOr, &[x, y], &[of_x, of_y]) => {
            unless_decided([b.inot(x), b.inot(y)], [of_x, of_y])
        }
        (AluOp::IXor, _, &[of_x, of_y]) => b.ior(of_x, of_y),
        // Carries only go up.
        (AluOp::IAdd | AluOp::ISub | AluOp::IMul, _, &[of_x, of_y]) => {
            let upwards = |value, shadow| {
                if is_whole(value) { shadow } else { b.ior(shadow, b.ineg(shadow)) }
            };
            match args {
                &[x, y] if is_whole(x) || is_whole(y) => b.ior(upwards(x, of_x), upwards(y, of_y)),
                _ => upwards(args[0], b.ior(of_x, of_y)),
            }
        }
        (AluOp::IShl | AluOp::IShr | AluOp::UShr | AluOp::Rotl, &[_, count], &[of_x, of_count]) => {
            b.ior(b.alu(op, &[of_x, count].map(Operand::from)), spoiled(b, ty, &[of_count]))
        }
        (AluOp::Select, &[condition, ..], &[of_condition, of_x, of_y]) => {
            b.ior(b.select(condition, of_x, of_y), spoiled(b, ty, &[of_condition]))
        }
        _ => {
            let (mut whole, mut others) = (Vec::new(), Vec::new());
            for (&arg, &shadow) in args.iter().zip(shadows) {
                let is_ready = b.ty(arg) == ty && is_whole(arg);
                if is_ready { &mut whole } else { &mut others }.push(shadow);
            }
            whole.into_iter().fold(spoiled(b, ty, &others), |any, one| b.ior(any, one))
        }
    }
}

/// All bits set in each component where any of `shadows` has one.
fn spoiled(b: &Builder<'_>, ty: Type, shadows: &[Value]) -> Value {
    let any = shadows.iter().map(|&shadow| b.ine(shadow, 0)).reduce(|any, one| b.ior(any, one));
    any.map_or_else(|| b.constant(ty, 0), |any| b.i2i(ty.bits(), any))
}
