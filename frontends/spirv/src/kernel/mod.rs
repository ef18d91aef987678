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

pub(crate) fn check_memory_model(declarations: &[Instruction]) -> Result<(), Error> {
    let model = declarations.iter().find(|inst| inst.op == Op::MemoryModel);
    let model =
        model.ok_or_else(|| invalid!("it has no OpMemoryModel").at_place("module".into()))?;
    let [addressing, memory] = model.words().map_err(|fault| fault.at(model))?;
    let cause = match (AddressingModel::from_u32(addressing), MemoryModel::from_u32(memory)) {
        (Some(AddressingModel::Physical64), Some(MemoryModel::OpenCL)) => return Ok(()),
        (Some(AddressingModel::Physical32), _) => "32-bit modules (Physical32) are not supported",
        _ => "only OpenCL modules with Physical64 addressing are supported",
    };
    Err(Fault::Unsupported(cause.into()).at(model))
}

/// Where a pointer of a storage class can point.
pub(crate) fn spaces(class: StorageClass) -> Result<Spaces> {
    Ok(match class {
        StorageClass::CrossWorkgroup => Space::Global.into(),
        StorageClass::UniformConstant => Space::Constant.into(),
        StorageClass::Workgroup => Space::Local.into(),
        // A built-in variable is read from a private copy.
        StorageClass::Function | StorageClass::Input => Space::Private.into(),
        StorageClass::Generic => Spaces::GENERIC,
        _ => return Err(unsupported!("the storage class {class:?}")),
    })
}
