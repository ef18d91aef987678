//! Kernels: their arguments and execution modes.

use spirv::{Decoration, ExecutionMode, ExecutionModel, FunctionParameterAttribute, Op};
use trefoil_nir::{
    Access, ArgKind, Builder, FuncId, Function, GlobalId, Kernel, KernelArg, Linkage, NumberKind,
    NumberType, Op as IrOp, Qualifiers, Space, Type, Values,
};

use super::spaces;
use crate::binary::{Instruction, string};
use crate::error::{Error, Result, invalid, unsupported};
use crate::function::load_parts;
use crate::modes::Mode;
use crate::module::Unit;
use crate::shader::zero_local_memory;
use crate::types::Kind;

/// SPIR-V has no priorities. This is that of a constructor which states none in C.
const INITIALIZER_PRIORITY: u32 = 65535;

pub(crate) fn add_entry_points(unit: &mut Unit, declarations: &[Instruction]) -> Result<(), Error> {
    for entry in declarations.iter().filter(|inst| inst.op == Op::EntryPoint) {
        let mut kernel = describe(unit, entry).map_err(|fault| fault.at(entry))?;
        for mode in unit.modes.of(entry.operands[1]) {
            apply_mode(unit, &mut kernel, mode).map_err(|fault| fault.at(&mode.inst))?;
        }
        if let Some(sides) = unit.overriding_group_size
            && kernel.constructor_priority.is_none()
        {
            kernel.required_group_size = Some(group_size(sides));
        }
        unit.module.kernels.push(kernel);
    }
    Ok(())
}

fn describe(unit: &mut Unit, entry: &Instruction) -> Result<Kernel> {
    let [model, function] = entry.words()?;
    let (name, _) = string(entry.words_from(2))?;
    if model != ExecutionModel::Kernel as u32 {
        return Err(unsupported!("an entry point that is not a kernel"));
    }
    if unit.module.kernel(&name).is_some() {
        return Err(invalid!("two kernels are named `{name}`"));
    }
    let (id, parameters) = unit.entry_function(function)?;
    let func = &unit.module.functions[id];
    if !func.results.is_empty() || func.linkage == Linkage::Import {
        return Err(invalid!("the kernel `{name}` must have a body and return nothing"));
    }

    let args = parameters.iter().map(|parameter| argument(unit, parameter));
    let mut args = args.collect::<Result<Vec<_>>>()?;
    apply_source_types(unit, &name, &mut args);
    let is_aggregate = |parameter: &Instruction| {
        unit.types.get(parameter.result_type).is_ok_and(|ty| ty.depth > 0)
    };
    let zeroed = zeroed_variables(unit, id);
    let id = if parameters.iter().any(is_aggregate) || !zeroed.is_empty() {
        let wrapper = wrapper(unit, &name, id, parameters, &args, &zeroed)?;
        unit.module.functions.push(wrapper)
    } else {
        id
    };
    Ok(Kernel::new(name, id, args))
}

fn argument(unit: &Unit, parameter: &Instruction) -> Result<KernelArg> {
    let (id, ty) = (parameter.result, unit.types.get(parameter.result_type)?);
    let cannot_pass = || invalid!("a kernel cannot take the type of the parameter %{id}");
    let (kind, element) = match (unit.by_value(parameter)?, &ty.kind) {
        (Some((size, align)), _) => (ArgKind::Struct { size, align }, None),
        (_, Kind::Struct(_) | Kind::Array { .. }) => {
            (ArgKind::Struct { size: ty.size, align: ty.align }, None)
        }
        (_, &Kind::Number(number)) if number.ty.bits() > 1 => {
            (ArgKind::Value(number.ty), Some(number))
        }
        (_, &Kind::Pointer { class, pointee }) => {
            let space = spaces(class)?.single().filter(|&space| space != Space::Private);
            let element = match unit.types.get(pointee).map(|pointee| &pointee.kind) {
                Ok(&Kind::Number(number)) => Some(number),
                _ => None,
            };
            // LLVM's back end writes a pointer to bytes wherever it does not know better.
            let known =
                |number: &NumberType| number.ty != Type::B8 || !unit.is_from_llvm_back_end();
            (ArgKind::Pointer(space.ok_or_else(cannot_pass)?), element.filter(known))
        }
        (_, &Kind::Image(image)) => (ArgKind::Image(image), None),
        (_, Kind::Sampler) => (ArgKind::Sampler, None),
        _ => return Err(cannot_pass()),
    };

    let mut arg = KernelArg::new(unit.annotations.name(id), kind);
    arg.element = element;
    if matches!(kind, ArgKind::Pointer(_)) {
        let has = |attribute| unit.annotations.has_attribute(id, attribute);
        arg.qualifiers.set(Qualifiers::CONST, has(FunctionParameterAttribute::NoWrite));
        arg.qualifiers.set(Qualifiers::RESTRICT, has(FunctionParameterAttribute::NoAlias));
        arg.qualifiers.set(Qualifiers::VOLATILE, unit.annotations.has(id, Decoration::Volatile));
    }
    let element = element.and_then(NumberType::opencl_name);
    let type_name = match kind {
        ArgKind::Image(image) => format!("{}_t", image.shape),
        ArgKind::Sampler => "sampler_t".into(),
        ArgKind::Pointer(_) => element.map(|name| name + "*").unwrap_or_default(),
        _ => element.unwrap_or_default(),
    };
    arg.type_name = type_name.into();
    Ok(arg)
}

/// llvm-spirv can keep the source's qualifiers and types, and with them signedness, in strings.
fn apply_source_types(unit: &Unit, kernel: &str, args: &mut [KernelArg]) {
    let list = |prefix: String| {
        let lists = unit.annotations.strings.values().filter_map(|text| text.strip_prefix(&prefix));
        lists.min().unwrap_or("").split_terminator(',')
    };
    for (arg, words) in args.iter_mut().zip(list(format!("kernel_arg_type_qual.{kernel}."))) {
        let named = |word: &str| Qualifiers::from_name(&word.to_uppercase());
        arg.qualifiers.extend(words.split(' ').filter_map(named));
    }
    for (arg, name) in args.iter_mut().zip(list(format!("kernel_arg_type.{kernel}."))) {
        let named = NumberType::from_opencl_name(name.strip_suffix('*').unwrap_or(name));
        let fits = |named: &NumberType| arg.element.is_none_or(|element| element.ty == named.ty);
        arg.element = named.filter(fits).or(arg.element);
        arg.type_name = name.into();
    }
}

/// The variables in local memory that a kernel uses, and that start as zero.
fn zeroed_variables(unit: &Unit, kernel: FuncId) -> Vec<GlobalId> {
    if unit.zeroed.is_empty() {
        return Vec::new();
    }
    // The linker refuses recursion.
    let reached = unit.module.call_order([kernel]).unwrap_or_default();
    let is_used = |&variable: &GlobalId| {
        let mut functions = reached.iter().map(|&id| &unit.module.functions[id]);
        functions.any(|func| func.insts().any(|inst| func.op(inst) == IrOp::DerefGlobal(variable)))
    };
    unit.zeroed.iter().copied().filter(is_used).collect()
}

/// Clears `zeroed`, and calls `function`. A kernel receives a struct as a pointer, so this also
/// loads those that `function` takes as values.
fn wrapper(
    unit: &Unit,
    name: &str,
    function: FuncId,
    parameters: &[Instruction],
    args: &[KernelArg],
    zeroed: &[GlobalId],
) -> Result<Function> {
    let types: Vec<_> = args.iter().map(|arg| arg.kind.param_type()).collect();
    let mut wrapper = Function::new(format!("{name}.entry"), &types, &[]);
    let received = wrapper.params().to_vec();
    let b = Builder::new(&mut wrapper);
    let mut passed = Values::new();
    for (parameter, value) in parameters.iter().zip(received) {
        match unit.types.get(parameter.result_type)? {
            ty if ty.depth > 0 && !unit.types.is_large(parameter.result_type) => {
                let parts = unit.types.parts(parameter.result_type)?;
                passed.extend(load_parts(&b, &parts, b.deref(value), Access::aligned(ty.align)));
            }
            _ => passed.push(value),
        }
    }
    zero_local_memory(unit, &b, zeroed);
    b.call(function, &passed, &[]);
    b.ret(&[]);
    Ok(wrapper)
}

fn apply_mode(unit: &Unit, kernel: &mut Kernel, mode: &Mode) -> Result<()> {
    unit.apply_sub_group_mode(kernel, mode)?;
    let sizes = || unit.mode_numbers(mode).map(group_size);
    let spell = |name: &str, [x, y, z]: [u32; 3]| format!("{name}({x},{y},{z})");
    let attribute = match mode.kind {
        ExecutionMode::LocalSize | ExecutionMode::LocalSizeId => {
            kernel.required_group_size = Some(sizes()?);
            spell("reqd_work_group_size", sizes()?)
        }
        ExecutionMode::LocalSizeHint | ExecutionMode::LocalSizeHintId => {
            spell("work_group_size_hint", sizes()?)
        }
        ExecutionMode::VecTypeHint if let Some(name) = hinted_type(mode.inst.words::<3>()?[2]) => {
            format!("vec_type_hint({name})")
        }
        ExecutionMode::Initializer if !kernel.args.is_empty() => {
            return Err(invalid!("an Initializer takes no arguments"));
        }
        ExecutionMode::Initializer => {
            kernel.constructor_priority = Some(INITIALIZER_PRIORITY);
            return Ok(());
        }
        // The rest make no attribute.
        _ => return Ok(()),
    };
    kernel.attributes = format!("{} {attribute}", kernel.attributes).trim_start().into();
    Ok(())
}

/// A side that is too long stays so.
fn group_size(sides: [u64; 3]) -> [u32; 3] {
    sides.map(|side| side.try_into().unwrap_or(u32::MAX))
}

/// The low half numbers a scalar type, and the high half counts components.
fn hinted_type(hint: u32) -> Option<String> {
    let (kind, bits) = match hint & 0xffff {
        scalar @ 0..=3 => (NumberKind::Int, 8 << scalar),
        scalar @ 4..=6 => (NumberKind::Float, 1 << scalar),
        _ => return None,
    };
    NumberType { kind, ty: Type::new(bits, (hint >> 16).max(1) as usize)? }.opencl_name()
}
