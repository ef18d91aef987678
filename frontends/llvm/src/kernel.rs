//! What the host can ask about a kernel, from its parameters and clang's metadata.

use trefoil_nir::{
    ArgKind, FuncId, Kernel, KernelArg, NumberKind, NumberType, Qualifiers, Space, Type,
};

use crate::error::{Cause, Result};
use crate::llvm::{self, Kind};
use crate::module::Unit;
use crate::requirements::{Requirements, numbers};
use crate::types::{Form, Types, width};

pub(crate) fn describe<'m>(unit: &Unit<'m>, source: llvm::Value<'m>, id: FuncId) -> Result<Kernel> {
    let Unit { types, requirements, .. } = unit;
    let [names, type_names, base_types, qualifiers] = ["name", "type", "base_type", "type_qual"]
        .map(|list| {
            let entries = requirements.attribute(source, &format!("kernel_arg_{list}"));
            move |index: u32| entries.get(index as usize)?.metadata_string()
        });

    let mut args = Vec::new();
    for (index, parameter) in (0..).zip(source.parameters()) {
        // The host would pass the object's bytes, where a plain pointer takes a buffer.
        if source.parameter_has_attribute(index, "byref") {
            return Err(Cause::unsupported(format!("`byref` on the kernel's argument {index}")));
        }
        let kind = match types.by_value(source, index)? {
            Some((size, align)) => ArgKind::Struct { size, align },
            None => direct_kind(types, parameter.ty())?,
        };
        let mut arg = KernelArg::new(names(index).unwrap_or_else(|| parameter.name()), kind);
        arg.type_name = type_names(index).unwrap_or_default().into();
        arg.qualifiers = parse_qualifiers(&qualifiers(index).unwrap_or_default());
        arg.element = base_types(index).and_then(|name| parse_element(&name));
        if let (None, ArgKind::Value(_)) = (arg.element, kind) {
            arg.element = number_type(parameter.ty(), true);
        }
        args.push(arg);
    }

    let mut kernel = Kernel::new(source.name(), id, args);
    requirements.apply(source, &mut kernel)?;
    kernel.attributes = attributes(requirements, source).into();
    Ok(kernel)
}

fn direct_kind<'m>(types: &Types<'m>, ty: llvm::Type<'m>) -> Result<ArgKind> {
    let kind = match types.parts(ty)?[..] {
        _ if let Kind::Image(image) = ty.kind() => image.map(ArgKind::Image),
        _ if let Kind::Sampler = ty.kind() => Some(ArgKind::Sampler),
        [part] => match part.form {
            Form::Pointer(spaces) => {
                spaces.single().filter(|&space| space != Space::Private).map(ArgKind::Pointer)
            }
            Form::Plain if part.ty.bits() >= 8 => Some(ArgKind::Value(part.ty)),
            _ => None,
        },
        _ => None,
    };
    kind.ok_or_else(|| Cause(format!("a kernel cannot take an argument of type `{ty}`")))
}

fn parse_qualifiers(list: &str) -> Qualifiers {
    list.split(' ').filter_map(|word| Qualifiers::from_name(&word.to_uppercase())).collect()
}

/// Reads the likes of `uint*`, `_Atomic(int)*` and `float __attribute__((ext_vector_type(4)))`.
fn parse_element(base_type: &str) -> Option<NumberType> {
    let name = base_type.strip_suffix('*').unwrap_or(base_type);
    let name = name.strip_prefix("_Atomic(").unwrap_or(name).trim_end_matches(')');
    NumberType::from_opencl_name(&name.replace(" __attribute__((ext_vector_type(", ""))
}

fn number_type(ty: llvm::Type, signed: bool) -> Option<NumberType> {
    let kind = match ty.scalar().kind() {
        Kind::Float(_) => NumberKind::Float,
        _ if signed => NumberKind::Int,
        _ => NumberKind::Uint,
    };
    let components = if let Kind::Vector(_, count) = ty.kind() { count as usize } else { 1 };
    Some(NumberType { kind, ty: Type::new(width(ty)?, components)? })
}

fn attributes<'m>(requirements: &Requirements<'m>, kernel: llvm::Value<'m>) -> String {
    let mut attributes = Vec::new();
    for name in ["reqd_work_group_size", "work_group_size_hint", "intel_reqd_sub_group_size"] {
        let sizes = numbers(&requirements.attribute(kernel, name)).unwrap_or_default();
        if !sizes.is_empty() {
            let sizes: Vec<_> = sizes.iter().map(u32::to_string).collect();
            attributes.push(format!("{name}({})", sizes.join(",")));
        }
    }
    if let [example, signed] = requirements.attribute(kernel, "vec_type_hint")[..] {
        let hint = number_type(example.ty(), signed.constant_bits() != Some(0));
        let name = hint.and_then(NumberType::opencl_name);
        attributes.extend(name.map(|name| format!("vec_type_hint({name})")));
    }
    attributes.join(" ")
}
