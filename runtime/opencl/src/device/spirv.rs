//! What a SPIR-V module may use, as the OpenCL environment specification derives it from the
//! device's features.

use std::ffi::CStr;

use opencl_sys::{self as cl, cl_device_info, cl_uint};
use spirv::Capability;
use trefoil::features;
use trefoil::nir::Target;

use crate::info::{Info, version};

const MINOR_VERSIONS: std::ops::RangeInclusive<u32> = 0..=6;

const INSTRUCTION_SETS: [&CStr; 2] = [c"OpenCL.std", c"OpenCL.DebugInfo.100"];

/// Each SPIR-V extension, after the OpenCL extension that brings it.
const EXTENSIONS: &[(&str, &CStr)] = &[
    ("cl_ext_float_atomics", c"SPV_EXT_shader_atomic_float_add"),
    ("cl_ext_float_atomics", c"SPV_EXT_shader_atomic_float_min_max"),
    ("cl_intel_spirv_subgroups", c"SPV_INTEL_subgroups"),
    ("cl_khr_expect_assume", c"SPV_KHR_expect_assume"),
    ("cl_khr_kernel_clock", c"SPV_KHR_shader_clock"),
    ("cl_khr_extended_bit_ops", c"SPV_KHR_bit_instructions"),
    ("cl_khr_integer_dot_product", c"SPV_KHR_integer_dot_product"),
    ("cl_khr_spirv_linkonce_odr", c"SPV_KHR_linkonce_odr"),
    ("cl_khr_spirv_no_integer_wrap_decoration", c"SPV_KHR_no_integer_wrap_decoration"),
    ("cl_khr_subgroup_rotate", c"SPV_KHR_subgroup_rotate"),
];

/// The capabilities that each extension or feature brings.
const CAPABILITIES: &[(&str, &[Capability])] = &[
    (
        "cl_khr_il_program",
        &[
            Capability::Addresses,
            Capability::Float16Buffer,
            Capability::Int8,
            Capability::Int16,
            Capability::Kernel,
            Capability::Linkage,
            Capability::UniformDecoration,
            Capability::Vector16,
        ],
    ),
    (
        "cl_ext_float_atomics",
        &[
            Capability::AtomicFloat32AddEXT,
            Capability::AtomicFloat32MinMaxEXT,
            Capability::AtomicFloat64AddEXT,
            Capability::AtomicFloat64MinMaxEXT,
        ],
    ),
    (
        "cl_intel_spirv_subgroups",
        &[
            Capability::SubgroupBufferBlockIOINTEL,
            Capability::SubgroupImageBlockIOINTEL,
            Capability::SubgroupShuffleINTEL,
        ],
    ),
    ("cl_khr_kernel_clock", &[Capability::ShaderClockKHR]),
    ("cl_khr_expect_assume", &[Capability::ExpectAssumeKHR]),
    ("cl_khr_extended_bit_ops", &[Capability::BitInstructions]),
    ("cl_khr_fp16", &[Capability::Float16]),
    ("cl_khr_fp64", &[Capability::Float64]),
    ("cl_khr_int64_base_atomics", &[Capability::Int64Atomics]),
    (
        "cl_khr_integer_dot_product",
        &[Capability::DotProduct, Capability::DotProductInput4x8BitPacked],
    ),
    ("cl_khr_subgroup_ballot", &[Capability::GroupNonUniformBallot]),
    ("cl_khr_subgroup_clustered_reduce", &[Capability::GroupNonUniformClustered]),
    ("cl_khr_subgroup_non_uniform_arithmetic", &[Capability::GroupNonUniformArithmetic]),
    (
        "cl_khr_subgroup_non_uniform_vote",
        &[Capability::GroupNonUniform, Capability::GroupNonUniformVote],
    ),
    ("cl_khr_subgroup_rotate", &[Capability::GroupNonUniformRotateKHR]),
    ("cl_khr_subgroup_shuffle", &[Capability::GroupNonUniformShuffle]),
    ("cl_khr_subgroup_shuffle_relative", &[Capability::GroupNonUniformShuffleRelative]),
    ("__opencl_c_generic_address_space", &[Capability::GenericPointer]),
    (
        "__opencl_c_images",
        &[
            Capability::Image1D,
            Capability::ImageBasic,
            Capability::ImageBuffer,
            Capability::LiteralSampler,
            Capability::Sampled1D,
            Capability::SampledBuffer,
        ],
    ),
    ("__opencl_c_int64", &[Capability::Int64]),
    ("__opencl_c_integer_dot_product_input_4x8bit", &[Capability::DotProductInput4x8Bit]),
    ("__opencl_c_read_write_images", &[Capability::ImageReadWrite]),
    ("__opencl_c_subgroups", &[Capability::SubgroupDispatch]),
    ("__opencl_c_work_group_collective_functions", &[Capability::Groups]),
];

pub fn query(target: &Target, name: cl_device_info) -> Option<Info> {
    Some(match name {
        cl::CL_DEVICE_IL_VERSION => {
            let names = MINOR_VERSIONS.map(|minor| format!("SPIR-V_1.{minor}"));
            Info::text(names.collect::<Vec<_>>().join(" "))
        }
        cl::CL_DEVICE_ILS_WITH_VERSION => {
            Info::versioned(MINOR_VERSIONS.map(|minor| ("SPIR-V", version(1, minor))))
        }
        cl::CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS_KHR => Info::strings(INSTRUCTION_SETS),
        cl::CL_DEVICE_SPIRV_EXTENSIONS_KHR => Info::strings(enabled(target, EXTENSIONS)),
        cl::CL_DEVICE_SPIRV_CAPABILITIES_KHR => {
            let tokens =
                enabled(target, CAPABILITIES).flatten().map(|&capability| capability as cl_uint);
            Info::list(&Vec::from_iter(tokens))
        }
        _ => return None,
    })
}

fn enabled<T: Copy>(target: &Target, table: &[(&str, T)]) -> impl Iterator<Item = T> {
    let present = features::of(target);
    table.iter().filter(move |row| present.contains(&row.0)).map(|row| row.1)
}
