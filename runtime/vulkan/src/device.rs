//! Logical devices.

use std::sync::Arc;

use ash::vk;

use crate::error::{Error, guarded, status};
use crate::ffi::{Allocator, array, find};
use crate::instance::Gpu;
use crate::object::{Kind, Ref, created};
use crate::physical::{PhysicalDevice, QUEUE_COUNTS, extensions, features};
use crate::queue::Queue;
use crate::sync::Monitor;

pub struct Device {
    pub gpu: &'static Gpu,
    /// Whether a shader may stray from a buffer without a report.
    pub is_robust: bool,
    pub monitor: Arc<Monitor>,
    /// By family.
    queues: [Vec<Ref<Queue>>; QUEUE_COUNTS.len()],
}

impl Kind for Device {
    type Handle = vk::Device;
}

pub unsafe extern "system" fn create_device(
    physical: vk::PhysicalDevice,
    info: *const vk::DeviceCreateInfo,
    _: Allocator,
    out: *mut vk::Device,
) -> vk::Result {
    created(out, || {
        let (gpu, info) = (PhysicalDevice::get(physical).gpu, &*info);
        let wanted = array(info.pp_enabled_extension_names, info.enabled_extension_count);
        extensions::check(wanted, &extensions::of_device(gpu))?;
        let chained = find::<vk::PhysicalDeviceFeatures2>(info.p_next).map(|it| &it.features);
        let enabled = chained.or(info.p_enabled_features.as_ref()).copied().unwrap_or_default();
        features::check(&enabled, info.p_next, gpu.settings())?;

        let monitor = Arc::<Monitor>::default();
        let mut queues: [Vec<_>; _] = Default::default();
        for family in array(info.p_queue_create_infos, info.queue_create_info_count) {
            let (index, count) = (family.queue_family_index as usize, family.queue_count);
            if QUEUE_COUNTS.get(index).is_none_or(|&most| count > most) {
                let cause = format!("there is no queue family {index} with {count} queues");
                return Err(Error::explained(vk::Result::ERROR_INITIALIZATION_FAILED, cause));
            }
            queues[index] = (0..count).map(|_| Queue::new(gpu, &monitor).into_ref()).collect();
        }
        let is_robust = enabled.robust_buffer_access != vk::FALSE
            && !gpu.settings().vulkan.reports_robust_access;
        Ok(Device { gpu, is_robust, monitor, queues })
    })
}

pub unsafe extern "system" fn destroy_device(device: vk::Device, _: Allocator) {
    guarded(|| {
        if let Some(device) = Device::keep_unless_null(device) {
            // A queue that still waits for a semaphore would never end.
            device.monitor.lose();
        }
        Device::release(device);
        Ok(())
    });
}

pub unsafe extern "system" fn get_device_queue(
    device: vk::Device,
    family: u32,
    index: u32,
    out: *mut vk::Queue,
) {
    let family = Device::get(device).queues.get(family as usize);
    let queue = family.and_then(|queues| queues.get(index as usize));
    out.write(queue.map(Queue::handle).unwrap_or_default());
}

pub unsafe extern "system" fn get_device_queue2(
    device: vk::Device,
    info: *const vk::DeviceQueueInfo2,
    out: *mut vk::Queue,
) {
    match (*info).flags.is_empty() {
        true => get_device_queue(device, (*info).queue_family_index, (*info).queue_index, out),
        false => out.write(vk::Queue::null()),
    }
}

pub unsafe extern "system" fn device_wait_idle(device: vk::Device) -> vk::Result {
    status(|| {
        // Taichi waits for a device that it has failed to make.
        let device = Device::keep_unless_null(device).ok_or(vk::Result::ERROR_DEVICE_LOST)?;
        device.queues.iter().flatten().try_for_each(|queue| queue.wait_idle())
    })
}

pub unsafe extern "system" fn get_device_group_peer_memory_features(
    _: vk::Device,
    _heap: u32,
    _local: u32,
    _remote: u32,
    out: *mut vk::PeerMemoryFeatureFlags,
) {
    out.write(vk::PeerMemoryFeatureFlags::COPY_DST);
}
