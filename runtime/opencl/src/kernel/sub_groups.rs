//! Queries about the sub-groups of a kernel's launches.

use std::ffi::c_void;

use opencl_sys::{self as cl, cl_device_id, cl_int, cl_kernel, cl_kernel_sub_group_info};

use super::Kernel;

use crate::error::{ClResult, require, unknown_query};
use crate::info::{Info, answer};
use crate::object::Kind;

const WORD: usize = size_of::<usize>();

pub unsafe extern "C" fn get_kernel_sub_group_info(
    kernel: cl_kernel,
    device: cl_device_id,
    name: cl_kernel_sub_group_info,
    input_size: usize,
    input: *const c_void,
    capacity: usize,
    output: *mut c_void,
    size: *mut usize,
) -> cl_int {
    answer("clGetKernelSubGroupInfo", capacity, output, size, || {
        let kernel = Kernel::get(kernel)?;
        let entry = kernel.queried_entry(device)?;
        let (lanes, signature) = (kernel.sub_group_size(entry), entry.declaration());
        let required_count = signature.required_sub_group_count.map(|count| count as usize);
        let most_items =
            kernel.program.context.gpu.settings().target.device.work_group_size as usize;
        // The product of up to `most` sizes.
        let items = |most: usize| {
            let fits = input_size.is_multiple_of(WORD) && (1..=most).contains(&(input_size / WORD));
            require!(
                fits && !input.is_null(),
                InvalidValue,
                "the input must be 1 to {most} sizes, but is null or has {input_size} bytes"
            )?;
            let sizes =
                (0..input_size / WORD).map(|at| input.cast::<usize>().add(at).read_unaligned());
            ClResult::Ok(sizes.fold(1, usize::saturating_mul))
        };
        Ok(match name {
            cl::CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE => items(3).map(|_| Info::of(lanes))?,
            cl::CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => Info::of(items(3)?.div_ceil(lanes)),
            cl::CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT => {
                let count = items(1)?;
                let wanted = count.saturating_mul(lanes);
                let required = signature.required_group_size;
                let sides =
                    required.map_or([wanted, 1, 1], |sides| sides.map(|side| side as usize));
                let used = if output.is_null() { 3 } else { (capacity / WORD).clamp(1, 3) };
                let is_possible = (1..=most_items).contains(&wanted)
                    && required_count.is_none_or(|required| required == count)
                    && sides[..used].iter().product::<usize>() == wanted;
                Info::list(&if is_possible { sides } else { [0; 3] }[..used])
            }
            cl::CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL => {
                Info::of(signature.required_sub_group_size.unwrap_or(0) as usize)
            }
            cl::CL_KERNEL_MAX_NUM_SUB_GROUPS => Info::of(most_items.div_ceil(lanes)),
            cl::CL_KERNEL_COMPILE_NUM_SUB_GROUPS => Info::of(required_count.unwrap_or(0)),
            _ => return Err(unknown_query(name)),
        })
    })
}
