//! The table of entry points, and the symbols by which the loader finds it.

use std::ffi::{CStr, c_char, c_void};

use ash::vk;

use crate::commands::{barrier, bind, dispatch, transfer};
use crate::descriptors::{layout, pool, update};
use crate::object::destroy;
use crate::{
    buffer, commands, debug, device, format, graphics, image, instance, memory, physical, pipeline,
    presentation, query, sampler, submit, sync,
};

/// The newest version of the loader's interface that the driver knows.
const LOADER_INTERFACE: u32 = 5;

/// The compiler checks each function against the type of its row.
macro_rules! entry_points {
    ($($name:ident => $function:expr,)*) => {
        fn own_function(name: &str) -> Option<*const c_void> {
            $(if stringify!($name).strip_prefix("PFN_") == Some(name) {
                let function: vk::$name = $function;
                return Some(function as *const c_void);
            })*
            None
        }
    };
}

entry_points! {
    PFN_vkAllocateCommandBuffers => commands::allocate_command_buffers,
    PFN_vkAllocateDescriptorSets => pool::allocate_descriptor_sets,
    PFN_vkAllocateMemory => memory::allocate_memory,
    PFN_vkBeginCommandBuffer => commands::begin_command_buffer,
    PFN_vkBindBufferMemory => buffer::bind_buffer_memory,
    PFN_vkBindBufferMemory2 => buffer::bind_buffer_memory2,
    PFN_vkBindImageMemory => image::bind_image_memory,
    PFN_vkBindImageMemory2 => image::bind_image_memory2,
    PFN_vkCmdBindDescriptorSets => bind::cmd_bind_descriptor_sets,
    PFN_vkCmdBindPipeline => bind::cmd_bind_pipeline,
    PFN_vkCmdClearColorImage => transfer::cmd_clear_color_image,
    PFN_vkCmdClearDepthStencilImage => transfer::cmd_clear_depth_stencil_image,
    PFN_vkCmdCopyBuffer => transfer::cmd_copy_buffer,
    PFN_vkCmdCopyBuffer2 => transfer::cmd_copy_buffer2,
    PFN_vkCmdCopyBufferToImage => transfer::cmd_copy_buffer_to_image,
    PFN_vkCmdCopyBufferToImage2 => transfer::cmd_copy_buffer_to_image2,
    PFN_vkCmdCopyImage => transfer::cmd_copy_image,
    PFN_vkCmdCopyImage2 => transfer::cmd_copy_image2,
    PFN_vkCmdCopyImageToBuffer => transfer::cmd_copy_image_to_buffer,
    PFN_vkCmdCopyImageToBuffer2 => transfer::cmd_copy_image_to_buffer2,
    PFN_vkCmdCopyQueryPoolResults => query::cmd_copy_query_pool_results,
    PFN_vkCmdDispatch => dispatch::cmd_dispatch,
    PFN_vkCmdDispatchBase => dispatch::cmd_dispatch_base,
    PFN_vkCmdDispatchIndirect => dispatch::cmd_dispatch_indirect,
    PFN_vkCmdExecuteCommands => commands::cmd_execute_commands,
    PFN_vkCmdFillBuffer => transfer::cmd_fill_buffer,
    PFN_vkCmdPipelineBarrier => barrier::cmd_pipeline_barrier,
    PFN_vkCmdPipelineBarrier2 => barrier::cmd_pipeline_barrier2,
    PFN_vkCmdPushConstants => bind::cmd_push_constants,
    PFN_vkCmdPushDescriptorSetKHR => bind::cmd_push_descriptor_set,
    PFN_vkCmdPushDescriptorSetWithTemplateKHR => bind::cmd_push_descriptor_set_with_template,
    PFN_vkCmdResetEvent => barrier::cmd_change_event::<false, _>,
    PFN_vkCmdResetEvent2 => barrier::cmd_change_event::<false, _>,
    PFN_vkCmdResetQueryPool => query::cmd_reset_query_pool,
    PFN_vkCmdSetDeviceMask => commands::cmd_set_device_mask,
    PFN_vkCmdSetEvent => barrier::cmd_change_event::<true, _>,
    PFN_vkCmdUpdateBuffer => transfer::cmd_update_buffer,
    PFN_vkCmdWaitEvents => barrier::cmd_wait_events,
    PFN_vkCmdWaitEvents2 => barrier::cmd_wait_events2,
    PFN_vkCmdWriteTimestamp => query::cmd_write_timestamp,
    PFN_vkCmdWriteTimestamp2 => query::cmd_write_timestamp,
    PFN_vkCreateBuffer => buffer::create_buffer,
    PFN_vkCreateBufferView => buffer::create_buffer_view,
    PFN_vkCreateCommandPool => commands::create_command_pool,
    PFN_vkCreateComputePipelines => pipeline::create_compute_pipelines,
    PFN_vkCreateDescriptorPool => pool::create_descriptor_pool,
    PFN_vkCreateDescriptorSetLayout => layout::create_descriptor_set_layout,
    PFN_vkCreateDescriptorUpdateTemplate => update::create_descriptor_update_template,
    PFN_vkCreateDevice => device::create_device,
    PFN_vkCreateEvent => sync::create_event,
    PFN_vkCreateFence => sync::create_fence,
    PFN_vkCreateGraphicsPipelines => graphics::create_graphics_pipelines,
    PFN_vkCreateImage => image::create_image,
    PFN_vkCreateImageView => image::create_image_view,
    PFN_vkCreateInstance => instance::create_instance,
    PFN_vkCreatePipelineCache => pipeline::create_pipeline_cache,
    PFN_vkCreatePipelineLayout => layout::create_pipeline_layout,
    PFN_vkCreatePrivateDataSlot => debug::create_private_data_slot,
    PFN_vkCreateQueryPool => query::create_query_pool,
    PFN_vkCreateSampler => sampler::create_sampler,
    PFN_vkCreateSamplerYcbcrConversion => graphics::create_sampler_ycbcr_conversion,
    PFN_vkCreateSemaphore => sync::create_semaphore,
    PFN_vkCreateShaderModule => pipeline::create_shader_module,
    PFN_vkDestroyBuffer => destroy::<buffer::Buffer>,
    PFN_vkDestroyBufferView => destroy::<buffer::BufferView>,
    PFN_vkDestroyCommandPool => destroy::<commands::CommandPool>,
    PFN_vkDestroyDescriptorPool => destroy::<pool::DescriptorPool>,
    PFN_vkDestroyDescriptorSetLayout => destroy::<layout::SetLayout>,
    PFN_vkDestroyDescriptorUpdateTemplate => destroy::<update::Template>,
    PFN_vkDestroyDevice => device::destroy_device,
    PFN_vkDestroyEvent => destroy::<sync::Event>,
    PFN_vkDestroyFence => destroy::<sync::Fence>,
    PFN_vkDestroyFramebuffer => graphics::destroy_unusable,
    PFN_vkDestroyImage => destroy::<image::Image>,
    PFN_vkDestroyImageView => destroy::<image::ImageView>,
    PFN_vkDestroyInstance => instance::destroy_instance,
    PFN_vkDestroyPipeline => destroy::<pipeline::Pipeline>,
    PFN_vkDestroyPipelineCache => destroy::<pipeline::PipelineCache>,
    PFN_vkDestroyPipelineLayout => destroy::<layout::PipelineLayout>,
    PFN_vkDestroyPrivateDataSlot => destroy::<debug::PrivateDataSlot>,
    PFN_vkDestroyQueryPool => destroy::<query::QueryPool>,
    PFN_vkDestroyRenderPass => graphics::destroy_unusable,
    PFN_vkDestroySampler => destroy::<sampler::Sampler>,
    PFN_vkDestroySamplerYcbcrConversion => graphics::destroy_unusable,
    PFN_vkDestroySemaphore => destroy::<sync::Semaphore>,
    PFN_vkDestroyShaderModule => destroy::<pipeline::ShaderModule>,
    PFN_vkDeviceWaitIdle => device::device_wait_idle,
    PFN_vkEndCommandBuffer => commands::end_command_buffer,
    PFN_vkEnumerateDeviceExtensionProperties => physical::enumerate_device_extension_properties,
    PFN_vkEnumerateInstanceExtensionProperties => instance::enumerate_instance_extension_properties,
    PFN_vkEnumerateInstanceLayerProperties => instance::enumerate_instance_layer_properties,
    PFN_vkEnumerateInstanceVersion => instance::enumerate_instance_version,
    PFN_vkEnumeratePhysicalDeviceGroups => instance::enumerate_physical_device_groups,
    PFN_vkEnumeratePhysicalDevices => instance::enumerate_physical_devices,
    PFN_vkFlushMappedMemoryRanges => memory::synchronize_mapped_ranges,
    PFN_vkFreeCommandBuffers => commands::free_command_buffers,
    PFN_vkFreeDescriptorSets => pool::free_descriptor_sets,
    PFN_vkFreeMemory => destroy::<memory::Memory>,
    PFN_vkGetBufferDeviceAddress => buffer::get_buffer_device_address,
    PFN_vkGetBufferMemoryRequirements => buffer::get_buffer_memory_requirements,
    PFN_vkGetBufferMemoryRequirements2 => buffer::get_buffer_memory_requirements2,
    PFN_vkGetDescriptorSetLayoutSupport => layout::get_descriptor_set_layout_support,
    PFN_vkGetDeviceBufferMemoryRequirements => buffer::get_device_buffer_memory_requirements,
    PFN_vkGetDeviceGroupPeerMemoryFeatures => device::get_device_group_peer_memory_features,
    PFN_vkGetDeviceImageMemoryRequirements => image::get_device_image_memory_requirements,
    PFN_vkGetDeviceMemoryCommitment => memory::get_device_memory_commitment,
    PFN_vkGetDeviceProcAddr => get_device_proc_addr,
    PFN_vkGetDeviceQueue => device::get_device_queue,
    PFN_vkGetDeviceQueue2 => device::get_device_queue2,
    PFN_vkGetEventStatus => sync::get_event_status,
    PFN_vkGetFenceStatus => sync::get_fence_status,
    PFN_vkGetImageMemoryRequirements => image::get_image_memory_requirements,
    PFN_vkGetImageMemoryRequirements2 => image::get_image_memory_requirements2,
    PFN_vkGetImageSubresourceLayout => image::get_image_subresource_layout,
    PFN_vkGetInstanceProcAddr => get_instance_proc_addr,
    PFN_vkGetPhysicalDeviceExternalBufferProperties => physical::get_external_buffer_properties,
    PFN_vkGetPhysicalDeviceExternalFenceProperties => physical::get_external_fence_properties,
    PFN_vkGetPhysicalDeviceExternalSemaphoreProperties => physical::get_external_semaphore_properties,
    PFN_vkGetPhysicalDeviceFeatures => physical::get_features,
    PFN_vkGetPhysicalDeviceFeatures2 => physical::get_features2,
    PFN_vkGetPhysicalDeviceFormatProperties => format::get_format_properties,
    PFN_vkGetPhysicalDeviceFormatProperties2 => format::get_format_properties2,
    PFN_vkGetPhysicalDeviceImageFormatProperties => format::get_image_format_properties,
    PFN_vkGetPhysicalDeviceImageFormatProperties2 => format::get_image_format_properties2,
    PFN_vkGetPhysicalDeviceMemoryProperties => physical::get_memory_properties,
    PFN_vkGetPhysicalDeviceMemoryProperties2 => physical::get_memory_properties2,
    PFN_vkGetPhysicalDeviceProperties => physical::get_properties,
    PFN_vkGetPhysicalDeviceProperties2 => physical::get_properties2,
    PFN_vkGetPhysicalDeviceQueueFamilyProperties => physical::get_queue_family_properties,
    PFN_vkGetPhysicalDeviceQueueFamilyProperties2 => physical::get_queue_family_properties2,
    PFN_vkGetPhysicalDeviceSparseImageFormatProperties => format::get_sparse_image_format_properties,
    PFN_vkGetPipelineCacheData => pipeline::get_pipeline_cache_data,
    PFN_vkGetPrivateData => debug::get_private_data,
    PFN_vkGetQueryPoolResults => query::get_query_pool_results,
    PFN_vkGetRenderAreaGranularity => graphics::get_render_area_granularity,
    PFN_vkGetSemaphoreCounterValue => sync::get_semaphore_counter_value,
    PFN_vkInvalidateMappedMemoryRanges => memory::synchronize_mapped_ranges,
    PFN_vkMapMemory => memory::map_memory,
    PFN_vkMergePipelineCaches => pipeline::merge_pipeline_caches,
    PFN_vkQueueBindSparse => submit::queue_bind_sparse,
    PFN_vkQueueSubmit => submit::queue_submit,
    PFN_vkQueueSubmit2 => submit::queue_submit2,
    PFN_vkQueueWaitIdle => submit::queue_wait_idle,
    PFN_vkResetCommandBuffer => commands::reset_command_buffer,
    PFN_vkResetCommandPool => commands::reset_command_pool,
    PFN_vkResetDescriptorPool => pool::reset_descriptor_pool,
    PFN_vkResetEvent => sync::change_event::<false>,
    PFN_vkResetFences => sync::reset_fences,
    PFN_vkResetQueryPool => query::reset_query_pool,
    PFN_vkSetDebugUtilsObjectNameEXT => debug::set_debug_utils_object_name,
    PFN_vkSetEvent => sync::change_event::<true>,
    PFN_vkSetPrivateData => debug::set_private_data,
    PFN_vkSignalSemaphore => sync::signal_semaphore,
    PFN_vkTrimCommandPool => commands::trim_command_pool,
    PFN_vkUnmapMemory => memory::unmap_memory,
    PFN_vkUpdateDescriptorSetWithTemplate => update::update_descriptor_set_with_template,
    PFN_vkUpdateDescriptorSets => update::update_descriptor_sets,
    PFN_vkWaitForFences => sync::wait_for_fences,
    PFN_vkWaitSemaphores => sync::wait_semaphores,
}

/// Those that ignore the structures that they are given, so that one function serves several types.
fn shared_function(name: &str) -> Option<*const c_void> {
    Some(match name {
        "vkCmdSetEvent2" => barrier::cmd_change_event::<true, *const c_void> as _,
        "vkCmdBeginDebugUtilsLabelEXT"
        | "vkCmdEndDebugUtilsLabelEXT"
        | "vkCmdInsertDebugUtilsLabelEXT"
        | "vkQueueBeginDebugUtilsLabelEXT"
        | "vkQueueEndDebugUtilsLabelEXT"
        | "vkQueueInsertDebugUtilsLabelEXT"
        | "vkSetDebugUtilsObjectTagEXT" => debug::ignore_annotation as _,
        "vkCreateFramebuffer" | "vkCreateRenderPass" | "vkCreateRenderPass2" => {
            graphics::create_unusable as _
        }
        // `vulkaninfo` asks for cooperative matrices even of a device without that extension.
        "vkEnumerateDeviceLayerProperties"
        | "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR"
        | "vkGetPhysicalDeviceToolProperties" => physical::enumerate_nothing as _,
        "vkGetBufferOpaqueCaptureAddress" | "vkGetDeviceMemoryOpaqueCaptureAddress" => {
            memory::get_opaque_capture_address as _
        }
        "vkGetDeviceImageSparseMemoryRequirements"
        | "vkGetImageSparseMemoryRequirements"
        | "vkGetImageSparseMemoryRequirements2"
        | "vkGetPhysicalDeviceSparseImageFormatProperties2" => {
            format::get_no_sparse_properties as _
        }
        _ => {
            return graphics::command(name)
                .map(|it| it as _)
                .or_else(|| presentation::function(name));
        }
    })
}

unsafe fn find(name: *const c_char) -> vk::PFN_vkVoidFunction {
    let name = CStr::from_ptr(name).to_str().ok()?;
    let named = |name| own_function(name).or_else(|| shared_function(name));
    // An extension that became part of Vulkan has the same functions under longer names.
    let promoted = || named(name.strip_suffix("KHR").or_else(|| name.strip_suffix("EXT"))?);
    std::mem::transmute(named(name).or_else(promoted)?)
}

unsafe extern "system" fn get_instance_proc_addr(
    _: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    find(name)
}

unsafe extern "system" fn get_device_proc_addr(
    _: vk::Device,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    find(name)
}

#[unsafe(export_name = "vk_icdGetInstanceProcAddr")]
unsafe extern "system" fn exported_get_instance_proc_addr(
    _: vk::Instance,
    name: *const c_char,
) -> vk::PFN_vkVoidFunction {
    find(name)
}

/// The loader asks this for functions of physical devices that it does not know itself. It knows all
/// of this driver's.
#[unsafe(export_name = "vk_icdGetPhysicalDeviceProcAddr")]
extern "system" fn exported_get_physical_device_proc_addr(
    _: vk::Instance,
    _: *const c_char,
) -> vk::PFN_vkVoidFunction {
    None
}

#[unsafe(export_name = "vk_icdNegotiateLoaderICDInterfaceVersion")]
unsafe extern "system" fn exported_negotiate(version: *mut u32) -> vk::Result {
    *version = LOADER_INTERFACE.min(*version);
    vk::Result::SUCCESS
}
