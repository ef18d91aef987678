//! The properties of Vulkan 1.1 to 1.3, and of the extensions.

use std::ffi::c_void;

use ash::vk;
use trefoil::nir::Target;
use trefoil::{Settings, VulkanChoices};

use super::limits::{MOST_DESCRIPTORS, MOST_INLINE_BYTES};
use crate::ffi::{chain, padded};
use crate::memory::heap_size;

pub const UUID: [u8; vk::UUID_SIZE] = *b"Trefoil device 1";
const LEAST_SUB_GROUP: u32 = 4;
const MOST_SUB_GROUP: u32 = 64;

fn of_1_1(settings: &Settings) -> vk::PhysicalDeviceVulkan11Properties<'static> {
    use vk::SubgroupFeatureFlags as Can;
    let (target, mut stages) = (&settings.target, vk::ShaderStageFlags::COMPUTE);
    if settings.vulkan.claims_graphics {
        // Without this, wgpu has no sub-group operations in any stage.
        stages |= vk::ShaderStageFlags::FRAGMENT;
    }
    let beyond_basic = Can::VOTE
        | Can::ARITHMETIC
        | Can::BALLOT
        | Can::SHUFFLE
        | Can::SHUFFLE_RELATIVE
        | Can::CLUSTERED
        | Can::QUAD
        | Can::ROTATE_KHR
        | Can::ROTATE_CLUSTERED_KHR;
    vk::PhysicalDeviceVulkan11Properties {
        device_uuid: UUID,
        driver_uuid: UUID,
        subgroup_size: target.subgroup_size,
        subgroup_supported_stages: stages,
        subgroup_supported_operations: match target.device.sub_groups {
            true => Can::BASIC | beyond_basic,
            false => Can::empty(),
        },
        max_multiview_view_count: 6,
        max_multiview_instance_index: (1 << 27) - 1,
        max_per_set_descriptors: 4 * MOST_DESCRIPTORS,
        max_memory_allocation_size: heap_size(),
        ..Default::default()
    }
}

/// wgpu takes no device whose version is zero, so one that claims graphics has the least that is not.
fn conformance_version(choices: &VulkanChoices) -> vk::ConformanceVersion {
    vk::ConformanceVersion { major: choices.claims_graphics.into(), ..Default::default() }
}

fn of_1_2(choices: &VulkanChoices) -> vk::PhysicalDeviceVulkan12Properties<'static> {
    vk::PhysicalDeviceVulkan12Properties {
        // Khronos has given Trefoil no id, and zero is none of the others'.
        driver_id: vk::DriverId::from_raw(0),
        driver_name: padded("Trefoil"),
        driver_info: padded(concat!(env!("CARGO_PKG_VERSION"), ", compute only, not conformant")),
        // All zeros say that it has not passed the conformance tests.
        conformance_version: conformance_version(choices),
        denorm_behavior_independence: vk::ShaderFloatControlsIndependence::ALL,
        rounding_mode_independence: vk::ShaderFloatControlsIndependence::ALL,
        shader_signed_zero_inf_nan_preserve_float16: vk::TRUE,
        shader_signed_zero_inf_nan_preserve_float32: vk::TRUE,
        shader_signed_zero_inf_nan_preserve_float64: vk::TRUE,
        shader_denorm_preserve_float16: vk::TRUE,
        shader_denorm_preserve_float32: vk::TRUE,
        shader_denorm_preserve_float64: vk::TRUE,
        shader_denorm_flush_to_zero_float16: vk::TRUE,
        shader_denorm_flush_to_zero_float32: vk::TRUE,
        shader_denorm_flush_to_zero_float64: vk::TRUE,
        shader_rounding_mode_rte_float16: vk::TRUE,
        shader_rounding_mode_rte_float32: vk::TRUE,
        shader_rounding_mode_rte_float64: vk::TRUE,
        // These count all descriptors, whether or not they are updated after they are bound.
        max_per_stage_descriptor_update_after_bind_samplers: MOST_DESCRIPTORS,
        max_per_stage_descriptor_update_after_bind_uniform_buffers: MOST_DESCRIPTORS,
        max_per_stage_descriptor_update_after_bind_storage_buffers: MOST_DESCRIPTORS,
        max_per_stage_descriptor_update_after_bind_sampled_images: MOST_DESCRIPTORS,
        max_per_stage_descriptor_update_after_bind_storage_images: MOST_DESCRIPTORS,
        max_per_stage_descriptor_update_after_bind_input_attachments: MOST_DESCRIPTORS,
        max_descriptor_set_update_after_bind_samplers: MOST_DESCRIPTORS,
        max_descriptor_set_update_after_bind_uniform_buffers: MOST_DESCRIPTORS,
        max_descriptor_set_update_after_bind_storage_buffers: MOST_DESCRIPTORS,
        max_descriptor_set_update_after_bind_sampled_images: MOST_DESCRIPTORS,
        max_descriptor_set_update_after_bind_storage_images: MOST_DESCRIPTORS,
        max_descriptor_set_update_after_bind_input_attachments: MOST_DESCRIPTORS,
        max_descriptor_set_update_after_bind_uniform_buffers_dynamic: MOST_DESCRIPTORS,
        max_descriptor_set_update_after_bind_storage_buffers_dynamic: MOST_DESCRIPTORS,
        max_per_stage_update_after_bind_resources: 4 * MOST_DESCRIPTORS,
        max_update_after_bind_descriptors_in_all_pools: u32::MAX,
        robust_buffer_access_update_after_bind: vk::TRUE,
        supported_depth_resolve_modes: vk::ResolveModeFlags::SAMPLE_ZERO,
        supported_stencil_resolve_modes: vk::ResolveModeFlags::SAMPLE_ZERO,
        max_timeline_semaphore_value_difference: u64::MAX,
        framebuffer_integer_color_sample_counts: vk::SampleCountFlags::TYPE_1,
        ..Default::default()
    }
}

fn of_1_3(target: &Target) -> vk::PhysicalDeviceVulkan13Properties<'static> {
    vk::PhysicalDeviceVulkan13Properties {
        min_subgroup_size: LEAST_SUB_GROUP.min(target.subgroup_size),
        max_subgroup_size: MOST_SUB_GROUP,
        max_compute_workgroup_subgroups: target.device.work_group_size,
        required_subgroup_size_stages: vk::ShaderStageFlags::COMPUTE,
        max_inline_uniform_block_size: MOST_INLINE_BYTES,
        max_per_stage_descriptor_inline_uniform_blocks: MOST_DESCRIPTORS,
        max_per_stage_descriptor_update_after_bind_inline_uniform_blocks: MOST_DESCRIPTORS,
        max_descriptor_set_inline_uniform_blocks: MOST_DESCRIPTORS,
        max_descriptor_set_update_after_bind_inline_uniform_blocks: MOST_DESCRIPTORS,
        max_inline_uniform_total_size: MOST_INLINE_BYTES * MOST_DESCRIPTORS,
        storage_texel_buffer_offset_alignment_bytes: 16,
        storage_texel_buffer_offset_single_texel_alignment: vk::TRUE,
        uniform_texel_buffer_offset_alignment_bytes: 16,
        uniform_texel_buffer_offset_single_texel_alignment: vk::TRUE,
        max_buffer_size: heap_size(),
        ..Default::default()
    }
}

/// Fills in each structure of a chain that the driver knows.
pub unsafe fn fill(first: *const c_void, settings: &Settings) {
    let target = &settings.target;
    let (v11, v12, v13) = (of_1_1(settings), of_1_2(&settings.vulkan), of_1_3(target));
    for link in chain(first) {
        /// Gives a structure these values, and zeros for the rest. `copied` have the same names in
        /// the structure of a version.
        macro_rules! answer {
            ($name:ident = $whole:ident) => {
                if let Some(out) = link.get_mut::<vk::$name>() {
                    *out = vk::$name { p_next: out.p_next, ..$whole };
                }
            };
            ($name:ident { $($field:ident: $value:expr),* } $(from $version:ident: $($copied:ident)*)?) => {
                if let Some(out) = link.get_mut::<vk::$name>() {
                    *out = vk::$name { p_next: out.p_next, ..Default::default() };
                    $(out.$field = $value;)*
                    $($(out.$copied = $version.$copied;)*)?
                }
            };
        }
        answer!(PhysicalDeviceVulkan11Properties = v11);
        answer!(PhysicalDeviceVulkan12Properties = v12);
        answer!(PhysicalDeviceVulkan13Properties = v13);

        answer!(PhysicalDeviceIDProperties {} from v11: device_uuid driver_uuid);
        answer!(PhysicalDeviceSubgroupProperties {
            supported_stages: v11.subgroup_supported_stages,
            supported_operations: v11.subgroup_supported_operations
        } from v11: subgroup_size);
        answer!(PhysicalDevicePointClippingProperties {});
        answer!(PhysicalDeviceMultiviewProperties {} from v11:
            max_multiview_view_count max_multiview_instance_index);
        answer!(PhysicalDeviceProtectedMemoryProperties {});
        answer!(PhysicalDeviceMaintenance3Properties {} from v11:
            max_per_set_descriptors max_memory_allocation_size);

        answer!(PhysicalDeviceDriverProperties {} from v12:
            driver_id driver_name driver_info conformance_version);
        answer!(PhysicalDeviceFloatControlsProperties {} from v12:
            denorm_behavior_independence rounding_mode_independence
            shader_signed_zero_inf_nan_preserve_float16 shader_signed_zero_inf_nan_preserve_float32
            shader_signed_zero_inf_nan_preserve_float64
            shader_denorm_preserve_float16 shader_denorm_preserve_float32 shader_denorm_preserve_float64
            shader_denorm_flush_to_zero_float16 shader_denorm_flush_to_zero_float32
            shader_denorm_flush_to_zero_float64
            shader_rounding_mode_rte_float16 shader_rounding_mode_rte_float32 shader_rounding_mode_rte_float64);
        answer!(PhysicalDeviceDescriptorIndexingProperties {} from v12:
            max_per_stage_descriptor_update_after_bind_samplers max_per_stage_descriptor_update_after_bind_uniform_buffers
            max_per_stage_descriptor_update_after_bind_storage_buffers max_per_stage_descriptor_update_after_bind_sampled_images
            max_per_stage_descriptor_update_after_bind_storage_images max_per_stage_descriptor_update_after_bind_input_attachments
            max_descriptor_set_update_after_bind_samplers max_descriptor_set_update_after_bind_uniform_buffers
            max_descriptor_set_update_after_bind_storage_buffers max_descriptor_set_update_after_bind_sampled_images
            max_descriptor_set_update_after_bind_storage_images max_descriptor_set_update_after_bind_input_attachments
            max_descriptor_set_update_after_bind_uniform_buffers_dynamic max_descriptor_set_update_after_bind_storage_buffers_dynamic
            max_per_stage_update_after_bind_resources max_update_after_bind_descriptors_in_all_pools
            robust_buffer_access_update_after_bind);
        answer!(PhysicalDeviceDepthStencilResolveProperties {} from v12:
            supported_depth_resolve_modes supported_stencil_resolve_modes);
        answer!(PhysicalDeviceSamplerFilterMinmaxProperties {});
        answer!(PhysicalDeviceTimelineSemaphoreProperties {} from v12:
            max_timeline_semaphore_value_difference);

        answer!(PhysicalDeviceSubgroupSizeControlProperties {} from v13:
            min_subgroup_size max_subgroup_size max_compute_workgroup_subgroups required_subgroup_size_stages);
        answer!(PhysicalDeviceInlineUniformBlockProperties {} from v13:
            max_inline_uniform_block_size max_per_stage_descriptor_inline_uniform_blocks
            max_per_stage_descriptor_update_after_bind_inline_uniform_blocks
            max_descriptor_set_inline_uniform_blocks max_descriptor_set_update_after_bind_inline_uniform_blocks);
        answer!(PhysicalDeviceShaderIntegerDotProductProperties {});
        answer!(PhysicalDeviceTexelBufferAlignmentProperties {} from v13:
            storage_texel_buffer_offset_alignment_bytes storage_texel_buffer_offset_single_texel_alignment
            uniform_texel_buffer_offset_alignment_bytes uniform_texel_buffer_offset_single_texel_alignment);
        answer!(PhysicalDeviceMaintenance4Properties {} from v13: max_buffer_size);

        answer!(PhysicalDevicePushDescriptorPropertiesKHR { max_push_descriptors: 32 });
        answer!(PhysicalDeviceRobustness2PropertiesEXT {
            robust_storage_buffer_access_size_alignment: 1,
            robust_uniform_buffer_access_size_alignment: 1
        });
    }
}
