//! What is particular to the kernel dialect: its memory model, entry points, built-in variables,
//! images, collectives and extended instructions.

mod collectives;
mod entry_points;
mod images;
mod inputs;
mod opencl_std;

use spirv::{AddressingModel, MemoryModel, Op, StorageClass};
use trefoil_nir::{Space, Spaces};

use crate::binary::Instruction;
use crate::error::{Error, Fault, Result, invalid, unsupported};
pub(crate) use collectives::combiner;
pub(crate) use entry_points::add_entry_points;
pub(crate) use images::constant_sampler;

/// Whether a module holds shaders rather than kernels. It is an error if it can hold neither.
pub(crate) fn has_shaders(declarations: &[Instruction]) -> Result<bool, Error> {
    let model = declarations.iter().find(|inst| inst.op == Op::MemoryModel);
    let model =
        model.ok_or_else(|| invalid!("it has no OpMemoryModel").at_place("module".into()))?;
    let [addressing, memory] = model.words().map_err(|fault| fault.at(model))?;
    let cause = match (AddressingModel::from_u32(addressing), MemoryModel::from_u32(memory)) {
        (Some(AddressingModel::Physical64), Some(MemoryModel::OpenCL)) => return Ok(false),
        (
            Some(AddressingModel::Logical | AddressingModel::PhysicalStorageBuffer64),
            Some(MemoryModel::Simple | MemoryModel::GLSL450 | MemoryModel::Vulkan),
        ) => return Ok(true),
        (Some(AddressingModel::Physical32), _) => "32-bit modules (Physical32) are not supported",
        _ => {
            "only kernels with Physical64 addressing, and shaders with logical addressing, are supported"
        }
    };
    Err(Fault::Unsupported(cause.into()).at(model))
}

/// Where a pointer of a storage class can point.
pub(crate) fn spaces(class: StorageClass) -> Result<Spaces> {
    Ok(match class {
        StorageClass::CrossWorkgroup
        | StorageClass::StorageBuffer
        | StorageClass::PhysicalStorageBuffer
        | StorageClass::Uniform
        | StorageClass::AtomicCounter
        | StorageClass::Image => Space::Global.into(),
        StorageClass::UniformConstant | StorageClass::PushConstant => Space::Constant.into(),
        StorageClass::Workgroup => Space::Local.into(),
        // A built-in variable is read from a private copy.
        StorageClass::Function
        | StorageClass::Input
        | StorageClass::Output
        | StorageClass::Private => Space::Private.into(),
        StorageClass::Generic => Spaces::GENERIC,
        _ => return Err(unsupported!("the storage class {class:?}")),
    })
}
