//! What the device says about itself.

use opencl_sys::{self as cl, cl_device_fp_config, cl_device_info, cl_uint, cl_ulong};
use trefoil::features;
use trefoil::limits::{BUFFER_ALIGNMENT, MAX_PRINTED, max_image_extent};
use trefoil::nir::ImageShape;
use uuid::Uuid;

use super::{Device, Gpu, host, partition};
use crate::command_buffer;
use crate::info::{Info, version};
use crate::object::Ref;
use crate::platform::{self, PLATFORM};
use crate::queue;

/// The name space of the UUIDs. It must never change: programs keep them to find a device again.
const UUID_SPACE: Uuid = Uuid::from_u128(0x0715733e_492c_4b2c_87c5_3ea69eef0518);

const FLOATING_POINT: cl_device_fp_config = cl::CL_FP_DENORM
    | cl::CL_FP_INF_NAN
    | cl::CL_FP_ROUND_TO_NEAREST
    | cl::CL_FP_ROUND_TO_ZERO
    | cl::CL_FP_ROUND_TO_INF
    | cl::CL_FP_FMA;

const ATOMICS: cl::cl_device_atomic_capabilities = cl::CL_DEVICE_ATOMIC_ORDER_RELAXED
    | cl::CL_DEVICE_ATOMIC_ORDER_ACQ_REL
    | cl::CL_DEVICE_ATOMIC_ORDER_SEQ_CST
    | cl::CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP
    | cl::CL_DEVICE_ATOMIC_SCOPE_DEVICE
    | cl::CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES;

const UNIFIED_MEMORY: cl::cl_bitfield = cl::CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL
    | cl::CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL
    | cl::CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL
    | cl::CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL;

// `opencl_sys` lacks the names of `cl_ext_float_atomics`.
const SINGLE_FP_ATOMIC_CAPABILITIES: cl_device_info = 0x4231;
pub const DOUBLE_FP_ATOMIC_CAPABILITIES: cl_device_info = 0x4232;
const HALF_FP_ATOMIC_CAPABILITIES: cl_device_info = 0x4233;
/// Loads and stores, additions, and minima and maxima: in global memory, and in local.
const FLOAT_ATOMICS: cl::cl_bitfield = 0b111 | 0b111 << 16;

pub fn query(device: &Ref<Device>, name: cl_device_info) -> Option<Info> {
    super::target::query(&device.gpu.settings().target, name)
        .or_else(|| identity(device, name))
        .or_else(|| execution(device, name))
        .or_else(|| memory(device.gpu, name))
        .or_else(|| partition::query(device, name))
        .or_else(|| command_buffer::device_query(name))
        .or_else(|| images(name))
        .or_else(|| language(name))
        .or_else(|| super::spirv::query(&device.gpu.settings().target, name))
        .or_else(|| absent_features(name))
}

fn identity(device: &Device, name: cl_device_info) -> Option<Info> {
    // The first device has the name and the UUID that a sole one has.
    let mut target = device.gpu.settings().target.name.clone();
    if device.number > 0 {
        target += &format!(" #{}", device.number + 1);
    }
    let uuid = |name: String| Info::list(Uuid::new_v5(&UUID_SPACE, name.as_bytes()).as_bytes());
    Some(match name {
        cl::CL_DEVICE_TYPE => Info::of(device.cl_type()),
        cl::CL_DEVICE_NAME => Info::text(format!("Trefoil {target}")),
        cl::CL_DEVICE_VENDOR => Info::text(platform::NAME),
        cl::CL_DEVICE_VENDOR_ID => Info::of::<cl_uint>(0),
        cl::CL_DEVICE_UUID_KHR => uuid(format!("device {target}")),
        cl::CL_DRIVER_UUID_KHR => uuid(format!("driver {}", env!("CARGO_PKG_VERSION"))),
        // Only Windows gives a device an LUID.
        cl::CL_DEVICE_LUID_VALID_KHR => Info::flag(false),
        cl::CL_DEVICE_LUID_KHR => Info::list(&[0_u8; cl::CL_LUID_SIZE_KHR]),
        cl::CL_DEVICE_NODE_MASK_KHR => Info::of::<cl_uint>(0),
        cl::CL_DEVICE_PLATFORM => Info::pointer(PLATFORM.handle()),
        cl::CL_DEVICE_PROFILE => Info::text(platform::PROFILE),
        cl::CL_DEVICE_VERSION => Info::text(platform::VERSION),
        cl::CL_DEVICE_NUMERIC_VERSION => Info::of(version(3, 1)),
        cl::CL_DRIVER_VERSION => Info::text(env!("CARGO_PKG_VERSION")),
        cl::CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => Info::text("v0000-01-01-00"),
        cl::CL_DEVICE_AVAILABLE => Info::flag(true),

        _ => return None,
    })
}

fn execution(device: &Device, name: cl_device_info) -> Option<Info> {
    let settings = device.gpu.settings();
    Some(match name {
        cl::CL_DEVICE_MAX_COMPUTE_UNITS => Info::of(device.compute_units() as cl_uint),

        cl::CL_DEVICE_MAX_CLOCK_FREQUENCY => Info::of(host::clock_frequency() as cl_uint),
        cl::CL_DEVICE_SUB_GROUP_SIZES_INTEL => Info::list(&sub_group_sizes(device.gpu)),
        cl::CL_DEVICE_KERNEL_CLOCK_CAPABILITIES_KHR => Info::of(
            cl::CL_DEVICE_KERNEL_CLOCK_SCOPE_DEVICE_KHR
                | cl::CL_DEVICE_KERNEL_CLOCK_SCOPE_WORK_GROUP_KHR
                | cl::CL_DEVICE_KERNEL_CLOCK_SCOPE_SUB_GROUP_KHR,
        ),
        cl::CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => Info::of::<cl_uint>(3),
        cl::CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => {
            Info::of(settings.target.subgroup_size as usize)
        }
        cl::CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT => Info::flag(true),
        cl::CL_DEVICE_PRINTF_BUFFER_SIZE => Info::of(MAX_PRINTED),
        cl::CL_DEVICE_MAX_PARAMETER_SIZE => Info::of::<usize>(4096),
        cl::CL_DEVICE_EXECUTION_CAPABILITIES => Info::of(cl::CL_EXEC_KERNEL),
        cl::CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => Info::of(queue::SUPPORTED),
        cl::CL_DEVICE_PROFILING_TIMER_RESOLUTION => Info::of::<usize>(1),
        cl::CL_DEVICE_PREFERRED_INTEROP_USER_SYNC => Info::flag(true),
        // The engines vectorise across work-items, so scalar kernels lose nothing.
        cl::CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR..=cl::CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE
        | cl::CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF
        | cl::CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR..=cl::CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => {
            Info::of::<cl_uint>(1)
        }
        _ => return None,
    })
}

/// The sizes that a kernel may require, and the one that it gets otherwise.
fn sub_group_sizes(gpu: &Gpu) -> Vec<usize> {
    let mut sizes = vec![4, 8, 16, 32, 64, gpu.settings().target.subgroup_size as usize];
    sizes.sort_unstable();
    sizes.dedup();
    sizes
}

fn memory(gpu: &Gpu, name: cl_device_info) -> Option<Info> {
    Some(match name {
        cl::CL_DEVICE_ADDRESS_BITS => Info::of::<cl_uint>(64),
        cl::CL_DEVICE_ENDIAN_LITTLE | cl::CL_DEVICE_HOST_UNIFIED_MEMORY => Info::flag(true),
        cl::CL_DEVICE_GLOBAL_MEM_SIZE => Info::of(host::physical_memory() as cl_ulong),
        cl::CL_DEVICE_MAX_MEM_ALLOC_SIZE => Info::of(host::max_allocation() as cl_ulong),
        cl::CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => Info::of(cl::CL_READ_WRITE_CACHE),
        cl::CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => Info::of(host::cache().1 as cl_uint),
        cl::CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => Info::of(host::cache().0 as cl_ulong),
        cl::CL_DEVICE_MEM_BASE_ADDR_ALIGN => Info::of(8 * BUFFER_ALIGNMENT as cl_uint),
        cl::CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => Info::of(BUFFER_ALIGNMENT as cl_uint),
        cl::CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => Info::of::<cl_ulong>(16 << 20),
        cl::CL_DEVICE_MAX_CONSTANT_ARGS => Info::of::<cl_uint>(64),
        cl::CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE
        | cl::CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => Info::of::<usize>(16 << 20),
        cl::CL_DEVICE_LOCAL_MEM_TYPE => Info::of(cl::CL_LOCAL),
        cl::CL_DEVICE_LOCAL_MEM_SIZE => {
            Info::of(cl_ulong::from(gpu.settings().target.local_memory))
        }
        cl::CL_DEVICE_SVM_CAPABILITIES => Info::of(
            cl::CL_DEVICE_SVM_COARSE_GRAIN_BUFFER
                | cl::CL_DEVICE_SVM_FINE_GRAIN_BUFFER
                | cl::CL_DEVICE_SVM_ATOMICS,
        ),
        cl::CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL
        | cl::CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL
        | cl::CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL
        | cl::CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL => Info::of(UNIFIED_MEMORY),
        cl::CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT
        | cl::CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT
        | cl::CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => Info::of::<cl_uint>(0),
        _ => return None,
    })
}

fn images(name: cl_device_info) -> Option<Info> {
    let limit = |shape, axis: usize| Info::of(max_image_extent(shape)[axis]);
    Some(match name {
        cl::CL_DEVICE_MAX_READ_IMAGE_ARGS => Info::of::<cl_uint>(128),
        cl::CL_DEVICE_MAX_WRITE_IMAGE_ARGS | cl::CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS => {
            Info::of::<cl_uint>(64)
        }
        // In texels: an image can be made of a buffer at any.
        cl::CL_DEVICE_IMAGE_PITCH_ALIGNMENT | cl::CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => {
            Info::of::<cl_uint>(1)
        }
        cl::CL_DEVICE_MAX_SAMPLERS => Info::of::<cl_uint>(16),
        cl::CL_DEVICE_IMAGE2D_MAX_WIDTH => limit(ImageShape::Plane, 0),
        cl::CL_DEVICE_IMAGE2D_MAX_HEIGHT => limit(ImageShape::Plane, 1),
        cl::CL_DEVICE_IMAGE3D_MAX_WIDTH => limit(ImageShape::Volume, 0),
        cl::CL_DEVICE_IMAGE3D_MAX_HEIGHT => limit(ImageShape::Volume, 1),
        cl::CL_DEVICE_IMAGE3D_MAX_DEPTH => limit(ImageShape::Volume, 2),
        cl::CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => limit(ImageShape::Buffer, 0),
        cl::CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => limit(ImageShape::PlaneArray, 2),
        _ => return None,
    })
}

fn language(name: cl_device_info) -> Option<Info> {
    Some(match name {
        cl::CL_DEVICE_COMPILER_AVAILABLE => Info::flag(features::has_compiler()),
        cl::CL_DEVICE_LINKER_AVAILABLE => Info::flag(true),
        cl::CL_DEVICE_CXX_FOR_OPENCL_NUMERIC_VERSION_EXT => Info::of(version(1, 0)),
        SINGLE_FP_ATOMIC_CAPABILITIES | DOUBLE_FP_ATOMIC_CAPABILITIES => Info::of(FLOAT_ATOMICS),
        cl::CL_DEVICE_OPENCL_C_VERSION => Info::text("OpenCL C 1.2 Trefoil"),
        cl::CL_DEVICE_OPENCL_C_ALL_VERSIONS => Info::versioned(
            [(1, 0), (1, 1), (1, 2), (3, 0), (3, 1)]
                .map(|(major, minor)| ("OpenCL C", version(major, minor))),
        ),
        cl::CL_DEVICE_SINGLE_FP_CONFIG => {
            Info::of(FLOATING_POINT | cl::CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT)
        }
        cl::CL_DEVICE_HALF_FP_CONFIG | cl::CL_DEVICE_DOUBLE_FP_CONFIG => Info::of(FLOATING_POINT),
        cl::CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => Info::of(ATOMICS),
        cl::CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => {
            Info::of(ATOMICS | cl::CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM)
        }
        cl::CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR => Info::of(
            cl::CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_KHR
                | cl::CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED_KHR,
        ),
        // None of the six forms is faster than its products and sums written out.
        cl::CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR
        | cl::CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR => {
            Info::list(&[cl::CL_FALSE; 6])
        }
        cl::CL_DEVICE_PIPE_SUPPORT => has("__opencl_c_pipes"),
        cl::CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT => {
            has("__opencl_c_work_group_collective_functions")
        }
        _ => return None,
    })
}

fn has(feature: &str) -> Info {
    Info::flag(features::ENABLED.contains(&feature))
}

/// The limits of what the device lacks are zero, each in the type that its query has.
fn absent_features(name: cl_device_info) -> Option<Info> {
    Some(match name {
        cl::CL_DEVICE_ERROR_CORRECTION_SUPPORT
        | cl::CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => Info::flag(false),
        cl::CL_DEVICE_MAX_PIPE_ARGS
        | cl::CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS
        | cl::CL_DEVICE_PIPE_MAX_PACKET_SIZE
        | cl::CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE
        | cl::CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE
        | cl::CL_DEVICE_MAX_ON_DEVICE_QUEUES
        | cl::CL_DEVICE_MAX_ON_DEVICE_EVENTS => Info::of::<cl_uint>(0),

        cl::CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES
        | cl::CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES
        | cl::CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL
        | HALF_FP_ATOMIC_CAPABILITIES => Info::of::<cl::cl_bitfield>(0),
        cl::CL_DEVICE_BUILT_IN_KERNELS => Info::text(""),
        cl::CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION => Info::list::<u8>(&[]),
        _ => return None,
    })
}
