//! The features that the device has.
//!
//! A few that only concern drawing, such as `multiview`, are on because Vulkan 1.3 requires them.
//! The parts of descriptor indexing are on. The whole is off, since it promises half a million
//! descriptors to a shader, and here each is an argument.

use std::ffi::c_void;
use std::mem::offset_of;

use ash::vk;
use trefoil::Settings;
use trefoil::nir::DeviceLimits;

use crate::error::{Error, Result};
use crate::ffi::{Link, array, chain};

/// The part of a structure in a chain that comes before its features.
const CHAIN_HEADER: usize = size_of::<vk::BaseOutStructure>();

/// Makes `offer`, which fills in a structure of a chain, and `check_link`, which checks one.
///
/// Each row lists the features that are on, always or if a condition holds. Where some may be off, the
/// name of the structure's last feature follows, which tells how many there are to check.
macro_rules! features {
    ($has:ident; $($name:ident { $($feature:ident $(if $condition:expr)?),* $(,)? } $(up to $last:ident)?;)*) => {
        pub unsafe fn offer(link: Link, $has: &DeviceLimits) {
            $(if let Some(out) = link.get_mut::<vk::$name>() {
                *out = vk::$name { p_next: out.p_next, ..Default::default() };
                $(out.$feature = (true $(&& $condition)?).into();)*
            })*
        }

        unsafe fn check_link(link: Link, $has: &DeviceLimits) -> Result {
            $($(if let Some(wanted) = link.get::<vk::$name>() {
                let mut offered = vk::$name::default();
                chain((&raw mut offered).cast()).for_each(|own| offer(own, $has));
                let flags = CHAIN_HEADER..offset_of!(vk::$name, $last) + size_of::<vk::Bool32>();
                check_flags(stringify!($name), wanted, &offered, flags)?;
            })?)*
            Ok(())
        }
    };
}

features! {
    has;
    PhysicalDeviceVulkan11Features {
        storage_buffer16_bit_access, uniform_and_storage_buffer16_bit_access, storage_push_constant16,
        multiview, variable_pointers_storage_buffer, variable_pointers,
    } up to shader_draw_parameters;
    PhysicalDeviceVulkan12Features {
        sampler_mirror_clamp_to_edge, storage_buffer8_bit_access, uniform_and_storage_buffer8_bit_access,
        storage_push_constant8, shader_buffer_int64_atomics, shader_shared_int64_atomics,
        shader_float16 if has.half, shader_int8, scalar_block_layout, imageless_framebuffer,
        uniform_buffer_standard_layout, shader_subgroup_extended_types, separate_depth_stencil_layouts,
        host_query_reset, timeline_semaphore, buffer_device_address, vulkan_memory_model,
        vulkan_memory_model_device_scope, subgroup_broadcast_dynamic_id,
        shader_uniform_texel_buffer_array_dynamic_indexing, shader_storage_texel_buffer_array_dynamic_indexing,
        shader_uniform_buffer_array_non_uniform_indexing, shader_sampled_image_array_non_uniform_indexing,
        shader_storage_buffer_array_non_uniform_indexing, shader_storage_image_array_non_uniform_indexing,
        shader_uniform_texel_buffer_array_non_uniform_indexing, shader_storage_texel_buffer_array_non_uniform_indexing,
        descriptor_binding_uniform_buffer_update_after_bind, descriptor_binding_sampled_image_update_after_bind,
        descriptor_binding_storage_image_update_after_bind, descriptor_binding_storage_buffer_update_after_bind,
        descriptor_binding_uniform_texel_buffer_update_after_bind,
        descriptor_binding_storage_texel_buffer_update_after_bind, descriptor_binding_update_unused_while_pending,
        descriptor_binding_partially_bound, descriptor_binding_variable_descriptor_count, runtime_descriptor_array,
    } up to subgroup_broadcast_dynamic_id;
    PhysicalDeviceVulkan13Features {
        robust_image_access, inline_uniform_block, pipeline_creation_cache_control, private_data,
        shader_demote_to_helper_invocation, shader_terminate_invocation, subgroup_size_control,
        compute_full_subgroups, synchronization2, shader_zero_initialize_workgroup_memory,
        dynamic_rendering, shader_integer_dot_product, maintenance4,
    } up to maintenance4;

    PhysicalDevice16BitStorageFeatures {
        storage_buffer16_bit_access, uniform_and_storage_buffer16_bit_access, storage_push_constant16,
    } up to storage_input_output16;
    PhysicalDevice8BitStorageFeatures {
        storage_buffer8_bit_access, uniform_and_storage_buffer8_bit_access, storage_push_constant8,
    };
    PhysicalDeviceBufferDeviceAddressFeatures { buffer_device_address }
        up to buffer_device_address_multi_device;
    PhysicalDeviceDescriptorIndexingFeatures {
        shader_uniform_texel_buffer_array_dynamic_indexing, shader_storage_texel_buffer_array_dynamic_indexing,
        shader_uniform_buffer_array_non_uniform_indexing, shader_sampled_image_array_non_uniform_indexing,
        shader_storage_buffer_array_non_uniform_indexing, shader_storage_image_array_non_uniform_indexing,
        shader_uniform_texel_buffer_array_non_uniform_indexing, shader_storage_texel_buffer_array_non_uniform_indexing,
        descriptor_binding_uniform_buffer_update_after_bind, descriptor_binding_sampled_image_update_after_bind,
        descriptor_binding_storage_image_update_after_bind, descriptor_binding_storage_buffer_update_after_bind,
        descriptor_binding_uniform_texel_buffer_update_after_bind,
        descriptor_binding_storage_texel_buffer_update_after_bind, descriptor_binding_update_unused_while_pending,
        descriptor_binding_partially_bound, descriptor_binding_variable_descriptor_count, runtime_descriptor_array,
    } up to runtime_descriptor_array;
    PhysicalDeviceDynamicRenderingFeatures { dynamic_rendering };
    PhysicalDeviceHostQueryResetFeatures { host_query_reset };
    PhysicalDeviceImageRobustnessFeatures { robust_image_access };
    PhysicalDeviceImagelessFramebufferFeatures { imageless_framebuffer };
    PhysicalDeviceInlineUniformBlockFeatures { inline_uniform_block }
        up to descriptor_binding_inline_uniform_block_update_after_bind;
    PhysicalDeviceMaintenance4Features { maintenance4 };
    PhysicalDeviceMultiviewFeatures { multiview } up to multiview_tessellation_shader;
    PhysicalDevicePipelineCreationCacheControlFeatures { pipeline_creation_cache_control };
    PhysicalDevicePrivateDataFeatures { private_data };
    PhysicalDeviceProtectedMemoryFeatures {} up to protected_memory;
    PhysicalDeviceSamplerYcbcrConversionFeatures {} up to sampler_ycbcr_conversion;
    PhysicalDeviceScalarBlockLayoutFeatures { scalar_block_layout };
    PhysicalDeviceSeparateDepthStencilLayoutsFeatures { separate_depth_stencil_layouts };
    PhysicalDeviceShaderAtomicInt64Features { shader_buffer_int64_atomics, shader_shared_int64_atomics };
    PhysicalDeviceShaderDemoteToHelperInvocationFeatures { shader_demote_to_helper_invocation };
    PhysicalDeviceShaderDrawParametersFeatures {} up to shader_draw_parameters;
    PhysicalDeviceShaderFloat16Int8Features { shader_float16 if has.half, shader_int8 } up to shader_int8;
    PhysicalDeviceShaderIntegerDotProductFeatures { shader_integer_dot_product };
    PhysicalDeviceShaderSubgroupExtendedTypesFeatures { shader_subgroup_extended_types };
    PhysicalDeviceShaderTerminateInvocationFeatures { shader_terminate_invocation };
    PhysicalDeviceSubgroupSizeControlFeatures { subgroup_size_control, compute_full_subgroups };
    PhysicalDeviceSynchronization2Features { synchronization2 };
    PhysicalDeviceTextureCompressionASTCHDRFeatures {} up to texture_compression_astc_hdr;
    PhysicalDeviceTimelineSemaphoreFeatures { timeline_semaphore };
    PhysicalDeviceUniformBufferStandardLayoutFeatures { uniform_buffer_standard_layout };
    PhysicalDeviceVariablePointersFeatures { variable_pointers_storage_buffer, variable_pointers };
    PhysicalDeviceVulkanMemoryModelFeatures { vulkan_memory_model, vulkan_memory_model_device_scope }
        up to vulkan_memory_model_availability_visibility_chains;
    PhysicalDeviceZeroInitializeWorkgroupMemoryFeatures { shader_zero_initialize_workgroup_memory };

    PhysicalDeviceRobustness2FeaturesEXT { robust_buffer_access2 } up to null_descriptor;
    PhysicalDeviceShaderAtomicFloatFeaturesEXT {
        shader_buffer_float32_atomics, shader_buffer_float32_atomic_add,
        shader_shared_float32_atomics, shader_shared_float32_atomic_add,
        shader_image_float32_atomics, shader_image_float32_atomic_add,
        shader_buffer_float64_atomics if has.double, shader_buffer_float64_atomic_add if has.double,
        shader_shared_float64_atomics if has.double, shader_shared_float64_atomic_add if has.double,
    } up to sparse_image_float32_atomic_add;
    PhysicalDeviceShaderAtomicFloat2FeaturesEXT {
        shader_buffer_float32_atomic_min_max, shader_shared_float32_atomic_min_max,
        shader_image_float32_atomic_min_max, shader_buffer_float64_atomic_min_max if has.double,
        shader_shared_float64_atomic_min_max if has.double,
    } up to sparse_image_float32_atomic_min_max;
    PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR { shader_maximal_reconvergence };
    PhysicalDeviceShaderSubgroupRotateFeaturesKHR { shader_subgroup_rotate, shader_subgroup_rotate_clustered };
    PhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR { shader_subgroup_uniform_control_flow };
    PhysicalDeviceTexelBufferAlignmentFeaturesEXT { texel_buffer_alignment };
    PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR {
        workgroup_memory_explicit_layout, workgroup_memory_explicit_layout_scalar_block_layout,
        workgroup_memory_explicit_layout8_bit_access, workgroup_memory_explicit_layout16_bit_access,
    };
}

/// Those of Vulkan 1.0.
pub fn core(settings: &Settings) -> vk::PhysicalDeviceFeatures {
    // Dawn takes no device without the first six, even to compute.
    let (target, draws) = (&settings.target, settings.vulkan.claims_graphics);
    vk::PhysicalDeviceFeatures::default()
        .depth_bias_clamp(draws)
        .fragment_stores_and_atomics(draws)
        .full_draw_index_uint32(draws)
        .independent_blend(draws)
        .sample_rate_shading(draws)
        .texture_compression_bc(draws)
        .robust_buffer_access(true)
        .image_cube_array(true)
        .shader_image_gather_extended(true)
        .shader_storage_image_extended_formats(true)
        .shader_storage_image_read_without_format(true)
        .shader_storage_image_write_without_format(true)
        .shader_uniform_buffer_array_dynamic_indexing(true)
        .shader_sampled_image_array_dynamic_indexing(true)
        .shader_storage_buffer_array_dynamic_indexing(true)
        .shader_storage_image_array_dynamic_indexing(true)
        .shader_float64(target.device.double)
        .shader_int64(true)
        .shader_int16(true)
}

/// Refuses a device that asks for a feature that is off.
pub unsafe fn check(
    wanted: &vk::PhysicalDeviceFeatures,
    more: *const c_void,
    settings: &Settings,
) -> Result {
    let all = 0..size_of::<vk::PhysicalDeviceFeatures>();
    check_flags("PhysicalDeviceFeatures", wanted, &core(settings), all)?;
    chain(more).try_for_each(|link| check_link(link, &settings.target.device))
}

/// The bytes of `T` in `flags` must be truth values.
unsafe fn check_flags<T>(
    name: &str,
    wanted: &T,
    offered: &T,
    flags: std::ops::Range<usize>,
) -> Result {
    let [wanted, offered] = [wanted, offered].map(|features| {
        let first = std::ptr::from_ref(features).byte_add(flags.start).cast::<vk::Bool32>();
        array(first, flags.len() / size_of::<vk::Bool32>())
    });
    let is_lacking = |(&wanted, &offered)| wanted != vk::FALSE && offered == vk::FALSE;
    match wanted.iter().zip(offered).position(is_lacking) {
        None => Ok(()),
        Some(index) => Err(Error::explained(
            vk::Result::ERROR_FEATURE_NOT_PRESENT,
            format!("the device lacks feature number {} of Vk{name}", index + 1),
        )),
    }
}
