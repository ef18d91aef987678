//! Surfaces and swapchains, for a device that claims graphics. The loader makes the surfaces, and
//! no queue can present to any.

use std::ffi::c_void;

use ash::vk;

use crate::ffi::Allocator;
use crate::graphics::no_rasteriser;

pub fn function(name: &str) -> Option<*const c_void> {
    Some(match name {
        "vkGetPhysicalDeviceSurfaceSupportKHR" => get_surface_support as _,
        "vkGetPhysicalDeviceWaylandPresentationSupportKHR"
        | "vkGetPhysicalDeviceXcbPresentationSupportKHR"
        | "vkGetPhysicalDeviceXlibPresentationSupportKHR" => can_present as _,
        "vkCreateSwapchainKHR" => create_swapchain as _,
        "vkDestroySwapchainKHR" => destroy_swapchain as _,
        "vkGetDeviceGroupPresentCapabilitiesKHR" => get_present_capabilities as _,
        // Each of these needs a surface that the device supports, or a swapchain.
        "vkAcquireNextImage2KHR"
        | "vkAcquireNextImageKHR"
        | "vkGetDeviceGroupSurfacePresentModesKHR"
        | "vkGetPhysicalDevicePresentRectanglesKHR"
        | "vkGetPhysicalDeviceSurfaceCapabilitiesKHR"
        | "vkGetPhysicalDeviceSurfaceFormatsKHR"
        | "vkGetPhysicalDeviceSurfacePresentModesKHR"
        | "vkGetSwapchainImagesKHR"
        | "vkQueuePresentKHR" => refuse as _,
        _ => return None,
    })
}

unsafe extern "system" fn get_surface_support(
    _: vk::PhysicalDevice,
    _family: u32,
    _: vk::SurfaceKHR,
    out: *mut vk::Bool32,
) -> vk::Result {
    out.write(vk::FALSE);
    vk::Result::SUCCESS
}

/// C's calling convention lets this and `refuse` ignore their arguments.
extern "system" fn can_present() -> vk::Bool32 {
    vk::FALSE
}

extern "system" fn refuse() -> vk::Result {
    let _ = no_rasteriser("presenting to a window").tell();
    vk::Result::ERROR_SURFACE_LOST_KHR
}

unsafe extern "system" fn create_swapchain(
    _: vk::Device,
    _: *const vk::SwapchainCreateInfoKHR,
    _: Allocator,
    out: *mut vk::SwapchainKHR,
) -> vk::Result {
    out.write(vk::SwapchainKHR::null());
    refuse()
}

extern "system" fn destroy_swapchain(_: vk::Device, _: vk::SwapchainKHR, _: Allocator) {}

unsafe extern "system" fn get_present_capabilities(
    _: vk::Device,
    out: *mut vk::DeviceGroupPresentCapabilitiesKHR,
) -> vk::Result {
    (*out).present_mask.fill(0);
    (*out).modes = vk::DeviceGroupPresentModeFlagsKHR::LOCAL;
    vk::Result::SUCCESS
}
