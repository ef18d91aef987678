//! Devices. However many the driver offers, and however they are split, one simulated GPU is
//! behind them all.

mod host;
mod info;
pub mod partition;
mod spirv;
mod target;

use std::ffi::c_void;
use std::io::Write;
use std::sync::{Arc, LazyLock};

use opencl_sys::{
    self as cl, cl_context, cl_device_id, cl_device_info, cl_device_type, cl_int, cl_platform_id,
    cl_uint, cl_ulong,
};
use trefoil::{DeviceType, ReportClass, Settings};

pub use self::host::max_allocation;
use self::partition::Part;
use crate::error::{ClError, ClResult, refusal, require, unknown_query};
use crate::ffi::{list, put, status};
use crate::info::answer;
use crate::object::{Kind, Object, Ref};
use crate::platform::PLATFORM;

pub type Gpu = trefoil::Device;

/// Those that every device has.
pub fn extensions() -> impl Iterator<Item = &'static str> {
    let present = gpu().map_or(trefoil::features::ENABLED.to_vec(), |gpu| {
        trefoil::features::of(&gpu.settings().target)
    });
    present.into_iter().filter(|name| name.starts_with("cl_"))
}

/// With a wrong setting the platform has no GPU and no device, and says why once.
pub fn gpu() -> ClResult<&'static Gpu> {
    static OPENED: LazyLock<Option<Gpu>> = LazyLock::new(|| {
        let settings = Settings::from_environment().inspect_err(complain).ok()?;
        if settings.checks.contains(ReportClass::Leak) {
            crate::leaks::report_at_exit();
        }
        Some(Gpu::new(settings))
    });
    OPENED.as_ref().ok_or_else(|| refusal!(DeviceNotFound, "a setting of Trefoil is wrong"))
}

/// Explains a failure for which an error code alone would leave the user guessing.
pub fn complain(error: &trefoil::Error) {
    let _ = writeln!(std::io::stderr(), "trefoil: error: {error}");
}

pub struct Device {
    gpu: &'static Gpu,
    /// Which of the root devices it is, or is a part of.
    number: usize,
    part: Option<Part>,
}

impl Kind for Device {
    const INVALID: ClError = ClError::InvalidDevice;
    const NAME: &str = "Device";
    const NOUN: &str = "device";

    fn context_of(_: &Object<Self>) -> cl_context {
        std::ptr::null_mut()
    }

    fn is_counted(&self) -> bool {
        self.part.is_some()
    }
}

impl Device {
    pub fn queue(&self, in_order: bool) -> trefoil::Queue {
        match (&self.part, in_order) {
            (None, true) => self.gpu.queue(),
            (None, false) => self.gpu.out_of_order_queue(),
            (Some(part), true) => part.threads.queue(),
            (Some(part), false) => part.threads.out_of_order_queue(),
        }
    }

    fn compute_units(&self) -> usize {
        let settings = self.gpu.settings();
        let whole = settings
            .target
            .machine
            .compute_units
            .map_or(settings.threads.get(), |units| units as usize);
        self.part.as_ref().map_or(whole, |part| part.units.get())
    }

    fn cl_type(&self) -> cl_device_type {
        match self.gpu.settings().device_type {
            DeviceType::Cpu => cl::CL_DEVICE_TYPE_CPU,
            _ => cl::CL_DEVICE_TYPE_GPU,
        }
    }
}

/// The devices of a context or a program. None is there twice.
#[derive(Clone)]
pub struct Devices(Vec<Ref<Device>>);

impl Devices {
    pub fn new(handles: &[cl_device_id]) -> ClResult<Self> {
        let mut devices: Vec<Ref<Device>> = Vec::new();
        for &handle in handles {
            if devices.iter().all(|known| known.handle() != handle) {
                devices.push(Device::get(handle)?);
            }
        }
        Ok(Self(devices))
    }

    pub fn all(&self) -> &[Ref<Device>] {
        &self.0
    }

    /// Where `device` is among them, or else the nearest device that it is a part of.
    pub fn position(&self, device: &Ref<Device>) -> Option<usize> {
        let mut lineage =
            std::iter::successors(Some(device), |device| Some(&device.part.as_ref()?.parent));
        lineage.find_map(|device| self.0.iter().position(|own| Arc::ptr_eq(own, device)))
    }

    /// The device of this handle and its [position](Self::position). `owner` names their holder.
    pub fn get(&self, handle: cl_device_id, owner: &str) -> ClResult<(Ref<Device>, usize)> {
        let device = Device::get(handle)?;
        match self.position(&device) {
            Some(position) => Ok((device, position)),
            None => Err(refusal!(InvalidDevice, "the device is not one of the {owner}'s")),
        }
    }
}

/// The root devices of these types.
pub fn find(types: cl_device_type) -> ClResult<Vec<cl_device_id>> {
    const KNOWN: cl_device_type = cl::CL_DEVICE_TYPE_DEFAULT
        | cl::CL_DEVICE_TYPE_CPU
        | cl::CL_DEVICE_TYPE_GPU
        | cl::CL_DEVICE_TYPE_ACCELERATOR
        | cl::CL_DEVICE_TYPE_CUSTOM;
    static ROOTS: LazyLock<Vec<Ref<Device>>> = LazyLock::new(|| {
        let Ok(gpu) = gpu() else { return Vec::new() };
        let root = |number| Device { gpu, number, part: None }.create_unowned();
        (0..gpu.settings().devices.get()).map(root).collect()
    });

    let is_valid = types == cl::CL_DEVICE_TYPE_ALL || (types != 0 && types & !KNOWN == 0);
    require!(is_valid, InvalidDeviceType, "{types:#x} is not a set of device types")?;
    let is_wanted = |device: &&Ref<Device>| {
        let is_default = device.number == 0 && types & cl::CL_DEVICE_TYPE_DEFAULT != 0;
        is_default || types & device.cl_type() != 0
    };
    let found: Vec<_> = ROOTS.iter().filter(is_wanted).map(|device| device.handle()).collect();
    require!(!found.is_empty(), DeviceNotFound, "no device has the type {types:#x}")?;
    Ok(found)
}

pub unsafe extern "C" fn get_device_ids(
    platform: cl_platform_id,
    types: cl_device_type,
    capacity: cl_uint,
    devices: *mut cl_device_id,
    count: *mut cl_uint,
) -> cl_int {
    status("clGetDeviceIDs", || {
        PLATFORM.check_optional(platform)?;
        list(|| find(types), capacity, devices, count)
    })
}

pub unsafe extern "C" fn get_device_info(
    handle: cl_device_id,
    name: cl_device_info,
    capacity: usize,
    output: *mut c_void,
    size: *mut usize,
) -> cl_int {
    answer("clGetDeviceInfo", capacity, output, size, || {
        info::query(&Device::get(handle)?, name).ok_or_else(|| unknown_query(name))
    })
}

pub unsafe extern "C" fn get_device_and_host_timer(
    handle: cl_device_id,
    device_time: *mut cl_ulong,
    host_time: *mut cl_ulong,
) -> cl_int {
    status("clGetDeviceAndHostTimer", || {
        Device::get(handle)?;
        require!(
            !device_time.is_null() && !host_time.is_null(),
            InvalidValue,
            "there is nowhere to put a time"
        )?;
        let now = trefoil::clock().as_nanos() as cl_ulong;
        put(device_time, now);
        put(host_time, now);
        Ok(())
    })
}

pub unsafe extern "C" fn get_host_timer(handle: cl_device_id, time: *mut cl_ulong) -> cl_int {
    get_device_and_host_timer(handle, time, time)
}
