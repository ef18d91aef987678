//! The names of instructions, which `docs/isa.md` lists.

use trefoil_nir::{EntityRef, Function, NumberKind, Op, Rounding, Value};

/// For one component of an instruction of the IR.
pub fn mnemonic(func: &Function, inst: Value, component: usize) -> String {
    let (op, ty, args) = (func.op(inst), func.ty(inst), func.args(inst));
    if let Some(at) = func.memory_access(inst) {
        let verb = match op {
            Op::Atomic(_, _, atomic) => format!("atomic_{}", atomic.op),
            Op::Load(..) => "load".to_owned(),
            _ => "store".to_owned(),
        };
        let shadow = if at.access.is_shadow() { ".shadow" } else { "" };
        return format!("{verb}.{}{shadow}.{}", at.space, at.ty);
    }
    match op {
        Op::Alu(alu) => format!("{}.{}", op.name(), func.ty(args[alu.sizing_operand()]).bits()),
        Op::Convert(how) => {
            let letter = |kind| match kind {
                NumberKind::Float => 'f',
                NumberKind::Int => 'i',
                _ => 'u',
            };
            let mode = match how.rounding {
                _ if how.is_resize() => "",
                Rounding::NearestEven => ".rte",
                Rounding::TowardZero => ".rtz",
                Rounding::Up => ".rtp",
                Rounding::Down => ".rtn",
            };
            let (from, saturation) =
                (func.ty(args[0]).bits(), if how.saturate { ".sat" } else { "" });
            format!(
                "convert.{}{}.{}{from}{mode}{saturation}",
                letter(how.to),
                ty.bits(),
                letter(how.from)
            )
        }
        Op::LoadArg(offset) => format!(
            "argument.{}[{}]",
            ty.bits(),
            offset as usize + component * ty.element().bytes() as usize
        ),
        Op::GlobalAddress(global) => format!("address[{}]", global.index()),
        Op::SubGroup(how) if let Some(combiner) = how.combiner() => {
            format!("{}.{}.{}", op.name(), Op::Alu(combiner).name(), ty.bits())
        }
        _ => op.name(),
    }
}
