//! The limits of Vulkan 1.0.

use ash::vk;
use trefoil::limits::max_image_extent;
use trefoil::nir::{ImageShape, Target};

pub const MOST_PUSH_CONSTANT_BYTES: usize = 256;
pub const MOST_SETS: usize = 32;
pub const MOST_INLINE_BYTES: u32 = 1 << 16;
/// Of each type. A shader can have four times as many bindings in all.
pub const MOST_DESCRIPTORS: u32 = 1024;
/// That of a `dvec4`, so that the `misaligned` check has no quarrel with a descriptor.
pub const DESCRIPTOR_ALIGNMENT: u64 = 32;

pub fn of(target: &Target) -> vk::PhysicalDeviceLimits {
    let side = |shape, axis: usize| max_image_extent(shape)[axis] as u32;
    let group_size = target.device.work_group_size;
    let one_sample = vk::SampleCountFlags::TYPE_1;
    vk::PhysicalDeviceLimits {
        max_image_dimension1_d: side(ImageShape::Line, 0),
        max_image_dimension2_d: side(ImageShape::Plane, 0),
        max_image_dimension3_d: side(ImageShape::Volume, 0),
        max_image_dimension_cube: side(ImageShape::Plane, 0),
        max_image_array_layers: side(ImageShape::PlaneArray, 2),
        max_texel_buffer_elements: side(ImageShape::Buffer, 0),
        max_uniform_buffer_range: target.device.constant_bytes.unwrap_or(1 << 30),
        max_storage_buffer_range: u32::MAX,
        max_push_constants_size: MOST_PUSH_CONSTANT_BYTES as u32,
        max_memory_allocation_count: u32::MAX,
        max_sampler_allocation_count: 1 << 20,
        buffer_image_granularity: 1,
        max_bound_descriptor_sets: MOST_SETS as u32,
        max_per_stage_descriptor_samplers: MOST_DESCRIPTORS,
        max_per_stage_descriptor_uniform_buffers: MOST_DESCRIPTORS,
        max_per_stage_descriptor_storage_buffers: MOST_DESCRIPTORS,
        max_per_stage_descriptor_sampled_images: MOST_DESCRIPTORS,
        max_per_stage_descriptor_storage_images: MOST_DESCRIPTORS,
        max_per_stage_resources: 4 * MOST_DESCRIPTORS,
        max_descriptor_set_samplers: MOST_DESCRIPTORS,
        max_descriptor_set_uniform_buffers: MOST_DESCRIPTORS,
        max_descriptor_set_uniform_buffers_dynamic: MOST_DESCRIPTORS,
        max_descriptor_set_storage_buffers: MOST_DESCRIPTORS,
        max_descriptor_set_storage_buffers_dynamic: MOST_DESCRIPTORS,
        max_descriptor_set_sampled_images: MOST_DESCRIPTORS,
        max_descriptor_set_storage_images: MOST_DESCRIPTORS,
        max_compute_shared_memory_size: target.local_memory,
        max_compute_work_group_count: [i32::MAX as u32, 65535, 65535],
        max_compute_work_group_invocations: group_size,
        max_compute_work_group_size: [group_size; 3],
        sub_texel_precision_bits: 8,
        mipmap_precision_bits: 4,
        max_sampler_lod_bias: 15.0,
        max_sampler_anisotropy: 1.0,
        min_memory_map_alignment: 64,
        min_texel_buffer_offset_alignment: 16,
        min_uniform_buffer_offset_alignment: DESCRIPTOR_ALIGNMENT,
        min_storage_buffer_offset_alignment: DESCRIPTOR_ALIGNMENT,
        min_texel_offset: -32,
        max_texel_offset: 31,
        min_texel_gather_offset: -32,
        max_texel_gather_offset: 31,
        sampled_image_color_sample_counts: one_sample,
        sampled_image_integer_sample_counts: one_sample,
        sampled_image_depth_sample_counts: one_sample,
        sampled_image_stencil_sample_counts: one_sample,
        storage_image_sample_counts: one_sample,
        timestamp_compute_and_graphics: vk::TRUE,
        timestamp_period: 1.0,
        discrete_queue_priorities: 2,
        optimal_buffer_copy_offset_alignment: 1,
        optimal_buffer_copy_row_pitch_alignment: 1,
        non_coherent_atom_size: 64,
        ..of_drawing()
    }
}

/// About the least that Vulkan allows. Programs hold a device to these even if they never draw.
fn of_drawing() -> vk::PhysicalDeviceLimits {
    let sample_counts = vk::SampleCountFlags::TYPE_1 | vk::SampleCountFlags::TYPE_4;
    vk::PhysicalDeviceLimits {
        max_per_stage_descriptor_input_attachments: 4,
        max_descriptor_set_input_attachments: 4,
        max_vertex_input_attributes: 16,
        max_vertex_input_bindings: 16,
        max_vertex_input_attribute_offset: 2047,
        max_vertex_input_binding_stride: 2048,
        max_vertex_output_components: 128,
        max_fragment_input_components: 128,
        max_fragment_output_attachments: 8,
        max_fragment_combined_output_resources: 4 * MOST_DESCRIPTORS,
        sub_pixel_precision_bits: 4,
        max_draw_indexed_index_value: u32::MAX,
        max_draw_indirect_count: 1,
        max_viewports: 1,
        max_viewport_dimensions: [16384; 2],
        viewport_bounds_range: [-32768.0, 32767.0],
        max_framebuffer_width: 16384,
        max_framebuffer_height: 16384,
        max_framebuffer_layers: 256,
        framebuffer_color_sample_counts: sample_counts,
        framebuffer_depth_sample_counts: sample_counts,
        framebuffer_stencil_sample_counts: sample_counts,
        framebuffer_no_attachments_sample_counts: sample_counts,
        max_color_attachments: 8,
        max_sample_mask_words: 1,
        point_size_range: [1.0; 2],
        line_width_range: [1.0; 2],
        ..Default::default()
    }
}
