//! The entry points for drawing. Vulkan requires them all, and each fails by name.

use std::ffi::c_void;

use ash::vk::{self, Handle};

use crate::commands::record;
use crate::error::Error;
use crate::ffi::{Allocator, write_all};
use crate::object::{Kind, created};

pub fn no_rasteriser(function: &str) -> Error {
    let cause = format!("{function} is not supported: Trefoil has no rasteriser");
    Error::explained(vk::Result::ERROR_FEATURE_NOT_PRESENT, cause)
}

pub unsafe extern "system" fn create_graphics_pipelines(
    _: vk::Device,
    _: vk::PipelineCache,
    count: u32,
    _: *const vk::GraphicsPipelineCreateInfo,
    _: Allocator,
    out: *mut vk::Pipeline,
) -> vk::Result {
    write_all(out, (0..count).map(|_| vk::Pipeline::null()));
    no_rasteriser("a graphics pipeline (vkCreateGraphicsPipelines)").tell()
}

/// A render pass or a framebuffer. Programs make them before their pipelines, and that is the better
/// place to fail.
pub unsafe extern "system" fn create_unusable(
    _: vk::Device,
    _: *const c_void,
    _: Allocator,
    out: *mut vk::RenderPass,
) -> vk::Result {
    created(out, || Ok(Unusable))
}

pub unsafe extern "system" fn destroy_unusable<H: Handle>(_: vk::Device, handle: H, _: Allocator) {
    Unusable::release(Handle::from_raw(handle.as_raw()));
}

struct Unusable;

impl Kind for Unusable {
    type Handle = vk::RenderPass;
}

pub unsafe extern "system" fn get_render_area_granularity(
    _: vk::Device,
    _: vk::RenderPass,
    out: *mut vk::Extent2D,
) {
    out.write(vk::Extent2D { width: 1, height: 1 });
}

pub unsafe extern "system" fn create_sampler_ycbcr_conversion(
    _: vk::Device,
    _: *const vk::SamplerYcbcrConversionCreateInfo,
    _: Allocator,
    _: *mut vk::SamplerYcbcrConversion,
) -> vk::Result {
    Error::refused("the device has no Y'CbCr conversion").tell()
}

macro_rules! drawing_commands {
    ($($name:ident)*) => {
        /// A command that fails its command buffer. It reads only its first argument, and C's
        /// calling convention lets it ignore the rest.
        pub fn command(name: &str) -> Option<unsafe extern "system" fn(vk::CommandBuffer)> {
            $(if name == stringify!($name) {
                unsafe extern "system" fn refuse(commands: vk::CommandBuffer) {
                    record(commands, |_| Err(no_rasteriser(stringify!($name))));
                }
                return Some(refuse);
            })*
            None
        }
    };
}

drawing_commands! {
    vkCmdBeginQuery vkCmdBeginRenderPass vkCmdBeginRenderPass2 vkCmdBeginRendering vkCmdBindIndexBuffer
    vkCmdBindVertexBuffers vkCmdBindVertexBuffers2 vkCmdBlitImage vkCmdBlitImage2 vkCmdClearAttachments
    vkCmdDraw vkCmdDrawIndexed vkCmdDrawIndexedIndirect vkCmdDrawIndexedIndirectCount vkCmdDrawIndirect
    vkCmdDrawIndirectCount vkCmdEndQuery vkCmdEndRenderPass vkCmdEndRenderPass2 vkCmdEndRendering
    vkCmdNextSubpass vkCmdNextSubpass2 vkCmdResolveImage vkCmdResolveImage2 vkCmdSetBlendConstants
    vkCmdSetCullMode vkCmdSetDepthBias vkCmdSetDepthBiasEnable vkCmdSetDepthBounds
    vkCmdSetDepthBoundsTestEnable vkCmdSetDepthCompareOp vkCmdSetDepthTestEnable vkCmdSetDepthWriteEnable
    vkCmdSetFrontFace vkCmdSetLineWidth vkCmdSetPrimitiveRestartEnable vkCmdSetPrimitiveTopology
    vkCmdSetRasterizerDiscardEnable vkCmdSetScissor vkCmdSetScissorWithCount vkCmdSetStencilCompareMask
    vkCmdSetStencilOp vkCmdSetStencilReference vkCmdSetStencilTestEnable vkCmdSetStencilWriteMask
    vkCmdSetViewport vkCmdSetViewportWithCount
}
