//! Instances, and the one simulated GPU behind them all.

use std::ffi::c_char;
use std::sync::LazyLock;

use ash::vk;
use trefoil::Settings;

use crate::error::{Error, Result, status};
use crate::ffi::{Allocator, array, enumerate, enumerate_with};
use crate::object::{Kind, Ref, created};
use crate::physical::{self, API_VERSION, PhysicalDevice, extensions};

pub type Gpu = trefoil::Device;

pub struct Instance {
    /// None if a setting is wrong.
    physical: Option<Ref<PhysicalDevice>>,
}

impl Kind for Instance {
    type Handle = vk::Instance;
}

/// With a wrong setting there is no GPU, and the driver says why once.
fn gpu() -> Option<&'static Gpu> {
    static OPENED: LazyLock<Option<Gpu>> = LazyLock::new(|| {
        let settings = Settings::from_environment().map_err(|error| Error::from(error).tell());
        Some(Gpu::new(settings.ok()?))
    });
    OPENED.as_ref()
}

pub unsafe extern "system" fn enumerate_instance_version(version: *mut u32) -> vk::Result {
    *version = API_VERSION;
    vk::Result::SUCCESS
}

pub unsafe extern "system" fn enumerate_instance_extension_properties(
    layer: *const c_char,
    count: *mut u32,
    properties: *mut vk::ExtensionProperties,
) -> vk::Result {
    status(|| physical::list_extensions(layer, &extensions::of_instance(gpu()), count, properties))
}

pub unsafe extern "system" fn enumerate_instance_layer_properties(
    count: *mut u32,
    properties: *mut vk::LayerProperties,
) -> vk::Result {
    status(|| enumerate(Vec::new(), count, properties))
}

pub unsafe extern "system" fn create_instance(
    info: *const vk::InstanceCreateInfo,
    _: Allocator,
    out: *mut vk::Instance,
) -> vk::Result {
    created(out, || {
        let wanted = array((*info).pp_enabled_extension_names, (*info).enabled_extension_count);
        extensions::check(wanted, &extensions::of_instance(gpu()))?;
        Ok(Instance { physical: gpu().map(|gpu| PhysicalDevice { gpu }.into_ref()) })
    })
}

pub unsafe extern "system" fn destroy_instance(instance: vk::Instance, _: Allocator) {
    Instance::release(instance);
}

unsafe fn physical_devices(instance: vk::Instance) -> Result<Vec<vk::PhysicalDevice>> {
    Ok(Instance::get(instance).physical.iter().map(PhysicalDevice::handle).collect())
}

pub unsafe extern "system" fn enumerate_physical_devices(
    instance: vk::Instance,
    count: *mut u32,
    devices: *mut vk::PhysicalDevice,
) -> vk::Result {
    status(|| enumerate(physical_devices(instance)?, count, devices))
}

pub unsafe extern "system" fn enumerate_physical_device_groups(
    instance: vk::Instance,
    count: *mut u32,
    groups: *mut vk::PhysicalDeviceGroupProperties,
) -> vk::Result {
    status(|| {
        enumerate_with(physical_devices(instance)?, count, groups, |group, device| {
            (*group).physical_device_count = 1;
            (*group).physical_devices[0] = device;
            (*group).subset_allocation = vk::FALSE;
        })
    })
}
