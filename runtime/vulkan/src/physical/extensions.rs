//! The extensions that the driver has.

use std::ffi::{CStr, c_char};

use ash::{ext, khr, vk};

use crate::error::{Error, Result};
use crate::instance::Gpu;

/// A name and a version.
pub type Extension = (&'static CStr, u32);

macro_rules! extensions {
    ($($vendor:ident::$name:ident),* $(,)?) => {
        &[$(($vendor::$name::NAME, $vendor::$name::SPEC_VERSION)),*]
    };
}

const OF_INSTANCE: &[Extension] = extensions![
    ext::debug_utils,
    khr::external_fence_capabilities,
    khr::external_memory_capabilities,
    khr::external_semaphore_capabilities,
    khr::get_physical_device_properties2,
];

/// Most are part of Vulkan 1.3, and are listed for programs that were written for an earlier one.
const OF_DEVICE: &[Extension] = extensions![
    ext::host_query_reset,
    ext::image_robustness,
    ext::inline_uniform_block,
    ext::memory_budget,
    ext::pipeline_creation_cache_control,
    ext::pipeline_creation_feedback,
    ext::private_data,
    ext::robustness2,
    ext::scalar_block_layout,
    ext::shader_atomic_float,
    ext::shader_atomic_float2,
    ext::subgroup_size_control,
    ext::texel_buffer_alignment,
    ext::tooling_info,
    khr::_16bit_storage,
    khr::_8bit_storage,
    khr::bind_memory2,
    khr::buffer_device_address,
    khr::copy_commands2,
    khr::dedicated_allocation,
    khr::descriptor_update_template,
    khr::driver_properties,
    khr::format_feature_flags2,
    khr::get_memory_requirements2,
    khr::image_format_list,
    khr::maintenance1,
    khr::maintenance2,
    khr::maintenance3,
    khr::maintenance4,
    khr::push_descriptor,
    khr::relaxed_block_layout,
    khr::sampler_mirror_clamp_to_edge,
    khr::shader_atomic_int64,
    khr::shader_float16_int8,
    khr::shader_float_controls,
    khr::shader_integer_dot_product,
    khr::shader_maximal_reconvergence,
    khr::shader_non_semantic_info,
    khr::shader_subgroup_extended_types,
    khr::shader_subgroup_rotate,
    khr::shader_subgroup_uniform_control_flow,
    khr::spirv_1_4,
    khr::storage_buffer_storage_class,
    khr::synchronization2,
    khr::timeline_semaphore,
    khr::uniform_buffer_standard_layout,
    khr::variable_pointers,
    khr::vulkan_memory_model,
    khr::workgroup_memory_explicit_layout,
    khr::zero_initialize_workgroup_memory,
];

/// Some programs ask for these even if they open no window. No queue can present.
const OF_INSTANCE_WITH_GRAPHICS: &[Extension] =
    extensions![khr::surface, khr::wayland_surface, khr::xcb_surface, khr::xlib_surface];
const OF_DEVICE_WITH_GRAPHICS: &[Extension] = extensions![khr::swapchain];

pub fn of_instance(gpu: Option<&Gpu>) -> Vec<Extension> {
    match gpu.is_some_and(|gpu| gpu.settings().vulkan.claims_graphics) {
        true => [OF_INSTANCE, OF_INSTANCE_WITH_GRAPHICS].concat(),
        false => OF_INSTANCE.to_vec(),
    }
}

pub fn of_device(gpu: &Gpu) -> Vec<Extension> {
    match gpu.settings().vulkan.claims_graphics {
        true => [OF_DEVICE, OF_DEVICE_WITH_GRAPHICS].concat(),
        false => OF_DEVICE.to_vec(),
    }
}

/// Refuses any of `wanted` that is not `offered`.
pub unsafe fn check(wanted: &[*const c_char], offered: &[Extension]) -> Result {
    for name in wanted.iter().map(|&name| CStr::from_ptr(name)) {
        if !offered.iter().any(|&(known, _)| known == name) {
            let cause = format!("the Vulkan driver does not have {}", name.to_string_lossy());
            return Err(Error::explained(vk::Result::ERROR_EXTENSION_NOT_PRESENT, cause));
        }
    }
    Ok(())
}
