//! The optional parts of OpenCL that work.

use trefoil_nir::Target;

/// Every extension and OpenCL C feature that is switched on, unless [a target](of) lacks it.
pub const ENABLED: &[&str] = &[
    "cl_ext_buffer_device_address",
    "cl_ext_cxx_for_opencl",
    "cl_ext_float_atomics",
    "cl_intel_devicelib_assert",
    "cl_intel_global_variable_access",
    "cl_intel_required_subgroup_size",
    "cl_intel_spirv_subgroups",
    "cl_intel_subgroup_local_block_io",
    "cl_intel_subgroups",
    "cl_intel_subgroups_char",
    "cl_intel_subgroups_long",
    "cl_intel_subgroups_short",
    "cl_intel_unified_shared_memory",
    "cl_khr_3d_image_writes",
    "cl_khr_byte_addressable_store",
    "cl_khr_command_buffer",
    "cl_khr_command_buffer_mutable_dispatch",
    "cl_khr_create_command_queue",
    "cl_khr_depth_images",
    "cl_khr_device_uuid",
    "cl_khr_expect_assume",
    "cl_khr_extended_bit_ops",
    "cl_khr_fp16",
    "cl_khr_fp64",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_icd",
    "cl_khr_il_program",
    "cl_khr_image2d_from_buffer",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_khr_integer_dot_product",
    "cl_khr_kernel_clock",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
    "cl_khr_priority_hints",
    "cl_khr_spirv_linkonce_odr",
    "cl_khr_spirv_no_integer_wrap_decoration",
    "cl_khr_spirv_queries",
    "cl_khr_srgb_image_writes",
    "cl_khr_subgroup_ballot",
    "cl_khr_subgroup_clustered_reduce",
    "cl_khr_subgroup_extended_types",
    "cl_khr_subgroup_non_uniform_arithmetic",
    "cl_khr_subgroup_non_uniform_vote",
    "cl_khr_subgroup_rotate",
    "cl_khr_subgroup_shuffle",
    "cl_khr_subgroup_shuffle_relative",
    "cl_khr_suggested_local_work_size",
    "cl_khr_throttle_hints",
    "__opencl_c_3d_image_writes",
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_ext_fp32_global_atomic_add",
    "__opencl_c_ext_fp32_global_atomic_min_max",
    "__opencl_c_ext_fp32_local_atomic_add",
    "__opencl_c_ext_fp32_local_atomic_min_max",
    "__opencl_c_ext_fp64_global_atomic_add",
    "__opencl_c_ext_fp64_global_atomic_min_max",
    "__opencl_c_ext_fp64_local_atomic_add",
    "__opencl_c_ext_fp64_local_atomic_min_max",
    "__opencl_c_fp64",
    "__opencl_c_generic_address_space",
    "__opencl_c_images",
    "__opencl_c_int64",
    "__opencl_c_integer_dot_product_input_4x8bit",
    "__opencl_c_integer_dot_product_input_4x8bit_packed",
    "__opencl_c_kernel_clock_scope_device",
    "__opencl_c_kernel_clock_scope_sub_group",
    "__opencl_c_kernel_clock_scope_work_group",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_read_write_images",
    "__opencl_c_subgroups",
    "__opencl_c_work_group_collective_functions",
];

/// Those of [`ENABLED`] that a target has. The driver advertises them, and clang compiles against them.
pub fn of(target: &Target) -> Vec<&'static str> {
    let device = &target.device;
    let words = [
        (device.double, "fp64"),
        (device.half, "fp16"),
        (device.images, "image"),
        (device.generic_pointers, "generic_address_space"),
        (device.sub_groups, "subgroup"),
        (device.sub_groups, "sub_group"),
    ];
    let is_present = |name: &&str| words.iter().all(|&(has, word)| has || !name.contains(word));
    ENABLED.iter().copied().filter(is_present).collect()
}

/// The extensions among [`ENABLED`].
pub fn extensions() -> impl Iterator<Item = &'static str> {
    ENABLED.iter().copied().filter(|name| name.starts_with("cl_"))
}

/// The OpenCL C features among [`ENABLED`].
pub fn language_features() -> impl Iterator<Item = &'static str> {
    ENABLED.iter().copied().filter(|name| name.starts_with("__opencl_c_"))
}

/// Whether OpenCL C can be built here, which takes LLVM, and the frontend process or an installed
/// clang.
pub fn has_compiler() -> bool {
    // An installed one is found without starting a process.
    #[cfg(feature = "llvm")]
    return trefoil_llvm::Clang::find()
        .or_else(|_| trefoil_llvm::Clang::built_in_or_installed())
        .is_ok();
    #[cfg(not(feature = "llvm"))]
    false
}
