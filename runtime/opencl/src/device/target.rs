//! The answers that differ for a target which has less than Trefoil does.

use opencl_sys::{self as cl, cl_device_fp_config, cl_device_info, cl_uint, cl_ulong};
use trefoil::features;
use trefoil::nir::Target;

use super::info::DOUBLE_FP_ATOMIC_CAPABILITIES;
use crate::extensions;
use crate::info::{Info, version};

pub fn query(target: &Target, name: cl_device_info) -> Option<Info> {
    let limits = &target.device;
    let (items, none) = (limits.work_group_size as usize, Info::of::<cl_uint>(0));
    let starting =
        |prefix| features::of(target).into_iter().filter(move |name| name.starts_with(prefix));
    Some(match name {
        cl::CL_DEVICE_EXTENSIONS => extensions::names(starting("cl_")),
        cl::CL_DEVICE_EXTENSIONS_WITH_VERSION => extensions::with_versions(starting("cl_")),
        cl::CL_DEVICE_OPENCL_C_FEATURES => {
            Info::versioned(starting("__opencl_c_").map(|name| (name, version(3, 0))))
        }
        cl::CL_DEVICE_MAX_WORK_ITEM_SIZES => Info::list(&[items; 3]),
        cl::CL_DEVICE_MAX_WORK_GROUP_SIZE => Info::of(items),
        cl::CL_DEVICE_MAX_NUM_SUB_GROUPS if !limits.sub_groups => none,
        cl::CL_DEVICE_MAX_NUM_SUB_GROUPS => {
            Info::of(limits.work_group_size.div_ceil(target.subgroup_size))
        }
        cl::CL_DEVICE_MAX_PARAMETER_SIZE => Info::of(limits.parameter_bytes? as usize),
        cl::CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => {
            Info::of::<cl_ulong>(limits.constant_bytes?.into())
        }
        // One that stands for a real device has that one's cache, rather than the host's.
        cl::CL_DEVICE_GLOBAL_MEM_CACHE_SIZE if target.machine.compute_units.is_some() => {
            Info::of::<cl_ulong>(target.machine.l2_bytes.into())
        }
        cl::CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT => Info::flag(limits.generic_pointers),
        cl::CL_DEVICE_IMAGE_SUPPORT => Info::flag(limits.images),

        cl::CL_DEVICE_DOUBLE_FP_CONFIG | DOUBLE_FP_ATOMIC_CAPABILITIES if !limits.double => {
            Info::of::<cl_device_fp_config>(0)
        }
        cl::CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE | cl::CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE
            if !limits.double =>
        {
            none
        }
        cl::CL_DEVICE_HALF_FP_CONFIG if !limits.half => Info::of::<cl_device_fp_config>(0),
        cl::CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF | cl::CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF
            if !limits.half =>
        {
            none
        }
        _ if limits.images => return None,
        cl::CL_DEVICE_MAX_READ_IMAGE_ARGS
        | cl::CL_DEVICE_MAX_WRITE_IMAGE_ARGS
        | cl::CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS
        | cl::CL_DEVICE_MAX_SAMPLERS
        | cl::CL_DEVICE_IMAGE_PITCH_ALIGNMENT
        | cl::CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => none,
        cl::CL_DEVICE_IMAGE2D_MAX_WIDTH..=cl::CL_DEVICE_IMAGE3D_MAX_DEPTH
        | cl::CL_DEVICE_IMAGE_MAX_BUFFER_SIZE
        | cl::CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => Info::of::<usize>(0),
        _ => return None,
    })
}
