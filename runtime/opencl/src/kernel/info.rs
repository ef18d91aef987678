//! Queries about kernels and their arguments.

use std::ffi::c_void;

use opencl_sys::{
    self as cl, cl_bitfield, cl_device_id, cl_int, cl_kernel, cl_kernel_arg_info, cl_kernel_info,
    cl_kernel_work_group_info, cl_uint, cl_ulong,
};
use trefoil::Argument;
use trefoil::nir::{ArgKind, ImageAccess, Qualifiers, Space};

use super::Kernel;
use super::arguments::Binding;

use crate::error::{ClResult, require, unknown_query};
use crate::info::{Info, answer};
use crate::object::Kind;

pub unsafe extern "C" fn get_kernel_info(
    kernel: cl_kernel,
    name: cl_kernel_info,
    capacity: usize,
    output: *mut c_void,
    size: *mut usize,
) -> cl_int {
    answer("clGetKernelInfo", capacity, output, size, || {
        let kernel = Kernel::get(kernel)?;
        let signature = kernel.entry.declaration();
        Ok(match name {
            cl::CL_KERNEL_FUNCTION_NAME => Info::text(signature.name.as_str()),
            cl::CL_KERNEL_NUM_ARGS => Info::of(signature.args.len() as cl_uint),
            cl::CL_KERNEL_ATTRIBUTES => Info::text(signature.attributes.as_str()),
            cl::CL_KERNEL_REFERENCE_COUNT => Info::of(kernel.references()),
            cl::CL_KERNEL_CONTEXT => Info::pointer(kernel.program.context.handle()),
            cl::CL_KERNEL_PROGRAM => Info::pointer(kernel.program.handle()),
            _ => return Err(unknown_query(name)),
        })
    })
}

pub unsafe extern "C" fn get_kernel_arg_info(
    kernel: cl_kernel,
    index: cl_uint,
    name: cl_kernel_arg_info,
    capacity: usize,
    output: *mut c_void,
    size: *mut usize,
) -> cl_int {
    answer("clGetKernelArgInfo", capacity, output, size, || {
        let kernel = Kernel::get(kernel)?;
        let parameter = kernel.parameter(index)?;
        Ok(match name {
            cl::CL_KERNEL_ARG_NAME => if_known(&parameter.name)?,
            cl::CL_KERNEL_ARG_TYPE_NAME => if_known(&parameter.type_name)?,
            cl::CL_KERNEL_ARG_TYPE_QUALIFIER => Info::of(qualifier_bits(parameter.qualifiers)),
            cl::CL_KERNEL_ARG_ACCESS_QUALIFIER => Info::of(match parameter.kind {
                ArgKind::Image(image) => match image.access {
                    ImageAccess::ReadOnly => cl::CL_KERNEL_ARG_ACCESS_READ_ONLY,
                    ImageAccess::WriteOnly => cl::CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
                    ImageAccess::ReadWrite => cl::CL_KERNEL_ARG_ACCESS_READ_WRITE,
                },
                _ => cl::CL_KERNEL_ARG_ACCESS_NONE,
            }),
            cl::CL_KERNEL_ARG_ADDRESS_QUALIFIER => Info::of(match parameter.kind {
                ArgKind::Pointer(Space::Global) | ArgKind::Image(_) => {
                    cl::CL_KERNEL_ARG_ADDRESS_GLOBAL
                }
                ArgKind::Pointer(Space::Constant) => cl::CL_KERNEL_ARG_ADDRESS_CONSTANT,
                ArgKind::Pointer(Space::Local) => cl::CL_KERNEL_ARG_ADDRESS_LOCAL,
                _ => cl::CL_KERNEL_ARG_ADDRESS_PRIVATE,
            }),
            _ => return Err(unknown_query(name)),
        })
    })
}

/// A SPIR-V module need not keep names.
fn if_known(text: &str) -> ClResult<Info> {
    require!(
        !text.is_empty(),
        KernelArgInfoNotAvailable,
        "the module does not keep the names and types of arguments"
    )?;
    Ok(Info::text(text))
}

/// The answer has 64 bits, though `opencl_sys` gives its type only 32.
fn qualifier_bits(qualifiers: Qualifiers) -> cl_bitfield {
    let bits = [
        (Qualifiers::CONST, cl::CL_KERNEL_ARG_TYPE_CONST),
        (Qualifiers::RESTRICT, cl::CL_KERNEL_ARG_TYPE_RESTRICT),
        (Qualifiers::VOLATILE, cl::CL_KERNEL_ARG_TYPE_VOLATILE),
    ];
    bits.into_iter()
        .filter(|&(qualifier, _)| qualifiers.contains(qualifier))
        .map(|(_, bit)| cl_bitfield::from(bit))
        .sum()
}

pub unsafe extern "C" fn get_kernel_work_group_info(
    kernel: cl_kernel,
    device: cl_device_id,
    name: cl_kernel_work_group_info,
    capacity: usize,
    output: *mut c_void,
    size: *mut usize,
) -> cl_int {
    answer("clGetKernelWorkGroupInfo", capacity, output, size, || {
        let kernel = Kernel::get(kernel)?;
        let entry = kernel.queried_entry(device)?;
        let signature = entry.declaration();
        Ok(match name {
            cl::CL_KERNEL_WORK_GROUP_SIZE => Info::of(
                kernel.program.context.gpu.settings().target.device.work_group_size as usize,
            ),
            cl::CL_KERNEL_COMPILE_WORK_GROUP_SIZE => {
                Info::list(&signature.required_group_size.unwrap_or_default().map(|n| n as usize))
            }
            cl::CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => {
                Info::of(kernel.sub_group_size(entry))
            }
            cl::CL_KERNEL_LOCAL_MEM_SIZE => Info::of(local_memory(&kernel, entry)),
            cl::CL_KERNEL_SPILL_MEM_SIZE_INTEL => Info::of::<cl_ulong>(0),
            cl::CL_KERNEL_PRIVATE_MEM_SIZE => {
                Info::of(entry.signature().memory.size(Space::Private))
            }
            _ => return Err(unknown_query(name)),
        })
    })
}

/// The kernel's own variables, and the `local` arguments set so far.
fn local_memory(kernel: &Kernel, entry: &trefoil::Kernel) -> cl_ulong {
    let size = |binding: &Option<Binding>| match binding {
        Some(Binding::Plain(Argument::Local(size))) => *size as cl_ulong,
        _ => 0,
    };
    let variables = entry.signature().memory.size(Space::Local);
    kernel.bindings.lock().arguments.iter().map(size).fold(variables, cl_ulong::saturating_add)
}
