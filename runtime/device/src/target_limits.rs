//! Refuses what a target's real driver would: a kernel that needs more than the device has.

use trefoil_nir::{
    ArgKind, Class, DeviceLimits, Function, Kernel, Module, NumberKind, Op, Space, SystemValue,
    Target, Type, Value,
};

use crate::{Argument, Error};

/// For a linked program. Source has mostly been refused by its compiler already, but not a module.
pub(crate) fn check_program(module: &Module, target: &Target) -> Result<(), Error> {
    let (limits, name) = (&target.device, &target.name);
    if *limits == DeviceLimits::default() {
        return Ok(());
    }
    for func in module.functions.values() {
        if let Some((inst, feature)) =
            func.insts().find_map(|inst| Some((inst, lacked_by(limits, func, inst)?)))
        {
            let place = module
                .describe(func.loc(inst))
                .unwrap_or_else(|| format!("function `{}`", func.name));
            return Err(Error::Build(format!(
                "{place}: error: the target `{name}` has no {feature}"
            )));
        }
    }
    let too_much = |what: String, needed: u64, most: Option<u32>| match most
        .filter(|&most| needed > most.into())
    {
        Some(most) => Err(Error::Build(format!(
            "{what} {needed} bytes, but the target `{name}` allows {most}"
        ))),
        None => Ok(()),
    };
    for global in module.globals.values().filter(|global| global.space == Space::Constant) {
        too_much(
            format!("the constant `{}` has", global.name),
            global.size,
            limits.constant_bytes,
        )?;
    }
    module.kernels.iter().try_for_each(|kernel| {
        too_much(
            format!("the arguments of kernel `{}` take", kernel.name),
            parameter_bytes(kernel),
            limits.parameter_bytes,
        )
    })
}

/// For a launch.
pub(crate) fn check_arguments(
    kernel: &Kernel,
    arguments: &[Argument],
    target: &Target,
) -> Result<(), Error> {
    let Some(most) = target.device.constant_bytes else { return Ok(()) };
    for (position, (parameter, argument)) in kernel.args.iter().zip(arguments).enumerate() {
        if let (ArgKind::Pointer(Space::Constant), Argument::Buffer(buffer)) =
            (parameter.kind, argument)
            && buffer.len() > most as usize
        {
            let (name, size) = (&kernel.name, buffer.len());
            return Err(Error::Resources(format!(
                "argument {position} of kernel `{name}` has {size} bytes of constant memory, but the device allows {most}"
            )));
        }
    }
    Ok(())
}

fn parameter_bytes(kernel: &Kernel) -> u64 {
    let bytes = kernel.args.iter().map(|arg| match arg.kind {
        ArgKind::Value(ty) => ty.bytes(),
        ArgKind::Struct { size, .. } => size,
        _ => Type::B64.bytes(),
    });
    bytes.map(u64::from).sum()
}

/// What an instruction needs that the device has not.
fn lacked_by(limits: &DeviceLimits, func: &Function, inst: Value) -> Option<&'static str> {
    let (op, bits) = (func.op(inst), func.ty(inst).bits());
    let operand_bits =
        |position: usize| func.args(inst).get(position).map(|&operand| func.ty(operand).bits());
    let float_bits = match op {
        Op::Alu(alu) if alu.operands().contains(&Class::Float) => {
            operand_bits(alu.sizing_operand())
        }
        // Any device can load and store halves, and so convert them.
        Op::Convert(how) if how.to == NumberKind::Float && bits == 64 => Some(64),
        Op::Convert(how) if how.from == NumberKind::Float => {
            operand_bits(0).filter(|&bits| bits == 64)
        }
        Op::Builtin(builtin) if builtin.gives_float() && !builtin.accesses_memory() => Some(bits),
        _ => None,
    };
    let has_sub_groups = matches!(
        op,
        Op::SubGroup(_) | Op::System(SystemValue::SubGroupId | SystemValue::SubGroupLane)
    );
    let lacks = [
        (!limits.double && float_bits == Some(64), "`double`"),
        (!limits.half && float_bits == Some(16), "arithmetic on `half`"),
        (!limits.images && matches!(op, Op::Image(..) | Op::Texture(_)), "images"),
        (!limits.sub_groups && has_sub_groups, "sub-groups"),
        (
            !limits.generic_pointers
                && matches!(op, Op::UnpackPointer(spaces) if spaces.single().is_none()),
            "generic pointers",
        ),
    ];
    lacks.into_iter().find(|lack| lack.0).map(|lack| lack.1)
}
