//! The physical device, and what a program can ask about it.

pub mod extensions;
pub mod features;
pub mod limits;
mod properties;

use std::ffi::{c_char, c_void};

use ash::vk;
use trefoil::DeviceType;
use trefoil::nir::Target;

use self::extensions::Extension;
pub use self::properties::UUID;
use crate::error::{Result, guarded, status};
use crate::ffi::{chain, enumerate, enumerate_with, find_mut, padded};
use crate::instance::Gpu;
use crate::memory;
use crate::object::Kind;

pub const API_VERSION: u32 = vk::API_VERSION_1_3;
/// Trefoil has no vendor's id. This is in the range of Khronos, far from those that it has given out.
pub const VENDOR_ID: u32 = 0x1_7ef0;
/// The queues of each family.
pub const QUEUE_COUNTS: [u32; 2] = [4, 1];

pub struct PhysicalDevice {
    pub gpu: &'static Gpu,
}

impl Kind for PhysicalDevice {
    type Handle = vk::PhysicalDevice;
}

pub unsafe fn target_of<'a>(device: vk::PhysicalDevice) -> &'a Target {
    &PhysicalDevice::get(device).gpu.settings().target
}

pub unsafe fn list_extensions(
    layer: *const c_char,
    offered: &[Extension],
    count: *mut u32,
    properties: *mut vk::ExtensionProperties,
) -> Result {
    if !layer.is_null() {
        return Err(vk::Result::ERROR_LAYER_NOT_PRESENT.into());
    }
    let describe = |&(name, spec_version): &Extension| vk::ExtensionProperties {
        extension_name: padded(&name.to_string_lossy()),
        spec_version,
    };
    enumerate(offered.iter().map(describe).collect(), count, properties)
}

pub unsafe extern "system" fn enumerate_device_extension_properties(
    device: vk::PhysicalDevice,
    layer: *const c_char,
    count: *mut u32,
    properties: *mut vk::ExtensionProperties,
) -> vk::Result {
    let offered = extensions::of_device(PhysicalDevice::get(device).gpu);
    status(|| list_extensions(layer, &offered, count, properties))
}

/// For the lists of layers and of tools.
pub unsafe extern "system" fn enumerate_nothing(
    _: vk::PhysicalDevice,
    count: *mut u32,
    _: *mut c_void,
) -> vk::Result {
    *count = 0;
    vk::Result::SUCCESS
}

pub unsafe extern "system" fn get_features(
    device: vk::PhysicalDevice,
    out: *mut vk::PhysicalDeviceFeatures,
) {
    out.write(features::core(PhysicalDevice::get(device).gpu.settings()));
}

pub unsafe extern "system" fn get_features2(
    device: vk::PhysicalDevice,
    out: *mut vk::PhysicalDeviceFeatures2,
) {
    get_features(device, &raw mut (*out).features);
    for link in chain((*out).p_next) {
        features::offer(link, &target_of(device).device);
    }
}

pub unsafe extern "system" fn get_properties(
    device: vk::PhysicalDevice,
    out: *mut vk::PhysicalDeviceProperties,
) {
    let settings = PhysicalDevice::get(device).gpu.settings();
    let [major, minor, patch] = [
        env!("CARGO_PKG_VERSION_MAJOR"),
        env!("CARGO_PKG_VERSION_MINOR"),
        env!("CARGO_PKG_VERSION_PATCH"),
    ]
    .map(|number| number.parse().unwrap_or(0));
    out.write(vk::PhysicalDeviceProperties {
        api_version: API_VERSION,
        driver_version: vk::make_api_version(0, major, minor, patch),
        vendor_id: VENDOR_ID,
        device_id: 0,
        // Its memory is the host's, as an integrated GPU's is.
        device_type: match settings.device_type {
            DeviceType::Cpu => vk::PhysicalDeviceType::CPU,
            _ => vk::PhysicalDeviceType::INTEGRATED_GPU,
        },
        device_name: padded(&format!("Trefoil {}", settings.target.name)),
        pipeline_cache_uuid: UUID,
        limits: limits::of(&settings.target),
        sparse_properties: Default::default(),
    });
}

pub unsafe extern "system" fn get_properties2(
    device: vk::PhysicalDevice,
    out: *mut vk::PhysicalDeviceProperties2,
) {
    get_properties(device, &raw mut (*out).properties);
    properties::fill((*out).p_next, PhysicalDevice::get(device).gpu.settings());
}

unsafe fn queue_families(device: vk::PhysicalDevice) -> Vec<vk::QueueFamilyProperties> {
    let mut first = vk::QueueFlags::COMPUTE | vk::QueueFlags::TRANSFER;
    if PhysicalDevice::get(device).gpu.settings().vulkan.claims_graphics {
        first |= vk::QueueFlags::GRAPHICS;
    }
    let family = |(queue_flags, queue_count)| vk::QueueFamilyProperties {
        queue_flags,
        queue_count,
        timestamp_valid_bits: 64,
        min_image_transfer_granularity: vk::Extent3D { width: 1, height: 1, depth: 1 },
    };
    [first, vk::QueueFlags::TRANSFER].into_iter().zip(QUEUE_COUNTS).map(family).collect()
}

pub unsafe extern "system" fn get_queue_family_properties(
    device: vk::PhysicalDevice,
    count: *mut u32,
    out: *mut vk::QueueFamilyProperties,
) {
    guarded(|| enumerate(queue_families(device), count, out));
}

pub unsafe extern "system" fn get_queue_family_properties2(
    device: vk::PhysicalDevice,
    count: *mut u32,
    out: *mut vk::QueueFamilyProperties2,
) {
    guarded(|| {
        enumerate_with(queue_families(device), count, out, |place, family| {
            (*place).queue_family_properties = family;
        })
    });
}

pub unsafe extern "system" fn get_memory_properties(
    _: vk::PhysicalDevice,
    out: *mut vk::PhysicalDeviceMemoryProperties,
) {
    let heap =
        vk::MemoryHeap { size: memory::heap_size(), flags: vk::MemoryHeapFlags::DEVICE_LOCAL };
    let types =
        memory::types().map(|property_flags| vk::MemoryType { property_flags, heap_index: 0 });
    out.write(
        vk::PhysicalDeviceMemoryProperties::default().memory_heaps(&[heap]).memory_types(&types),
    );
}

pub unsafe extern "system" fn get_memory_properties2(
    device: vk::PhysicalDevice,
    out: *mut vk::PhysicalDeviceMemoryProperties2,
) {
    get_memory_properties(device, &raw mut (*out).memory_properties);
    if let Some(budget) = find_mut::<vk::PhysicalDeviceMemoryBudgetPropertiesEXT>((*out).p_next) {
        (budget.heap_budget, budget.heap_usage) = Default::default();
        budget.heap_budget[0] = memory::heap_size();
        budget.heap_usage[0] = memory::heap_usage();
    }
}

pub unsafe extern "system" fn get_external_buffer_properties(
    _: vk::PhysicalDevice,
    _: *const vk::PhysicalDeviceExternalBufferInfo,
    out: *mut vk::ExternalBufferProperties,
) {
    (*out).external_memory_properties = Default::default();
}

pub unsafe extern "system" fn get_external_fence_properties(
    _: vk::PhysicalDevice,
    _: *const vk::PhysicalDeviceExternalFenceInfo,
    out: *mut vk::ExternalFenceProperties,
) {
    *out = vk::ExternalFenceProperties { p_next: (*out).p_next, ..Default::default() };
}

pub unsafe extern "system" fn get_external_semaphore_properties(
    _: vk::PhysicalDevice,
    _: *const vk::PhysicalDeviceExternalSemaphoreInfo,
    out: *mut vk::ExternalSemaphoreProperties,
) {
    *out = vk::ExternalSemaphoreProperties { p_next: (*out).p_next, ..Default::default() };
}
