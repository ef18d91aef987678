//! The one device.

mod info;
mod spirv;

use std::ffi::c_void;
use std::io::Write;
use std::sync::LazyLock;

use opencl_sys::{
    self as cl, cl_device_id, cl_device_info, cl_device_type, cl_int, cl_platform_id, cl_uint,
    cl_ulong,
};
use trefoil::{Device, DeviceType, Settings};

pub use self::info::max_allocation;
use crate::error::{ClError, ClResult, require};
use crate::ffi::{list_one, put, status};
use crate::info::answer;
use crate::object::Singleton;
use crate::platform::PLATFORM;

pub static DEVICE: Singleton = Singleton::new(ClError::InvalidDevice);

/// The device behind [`DEVICE`]. With a wrong setting the platform has none, and says why once.
pub fn device() -> ClResult<&'static Device> {
    static OPENED: LazyLock<Option<Device>> =
        LazyLock::new(|| Settings::from_environment().map(Device::new).inspect_err(complain).ok());
    OPENED.as_ref().ok_or(ClError::DeviceNotFound)
}

/// Explains a failure for which an error code alone would leave the user guessing.
pub fn complain(error: &trefoil::Error) {
    let _ = writeln!(std::io::stderr(), "trefoil: error: {error}");
}

fn type_of(device: &Device) -> cl_device_type {
    match device.settings().device_type {
        DeviceType::Cpu => cl::CL_DEVICE_TYPE_CPU,
        _ => cl::CL_DEVICE_TYPE_GPU,
    }
}

/// The device, if it is of one of these types.
pub fn find(types: cl_device_type) -> ClResult<cl_device_id> {
    const KNOWN: cl_device_type = cl::CL_DEVICE_TYPE_DEFAULT
        | cl::CL_DEVICE_TYPE_CPU
        | cl::CL_DEVICE_TYPE_GPU
        | cl::CL_DEVICE_TYPE_ACCELERATOR
        | cl::CL_DEVICE_TYPE_CUSTOM;
    let is_valid = types == cl::CL_DEVICE_TYPE_ALL || (types != 0 && types & !KNOWN == 0);
    require(is_valid, ClError::InvalidDeviceType)?;
    let ours = type_of(device()?) | cl::CL_DEVICE_TYPE_DEFAULT;
    require(types & ours != 0, ClError::DeviceNotFound)?;
    Ok(DEVICE.handle())
}

pub fn check_all(devices: &[cl_device_id]) -> ClResult {
    devices.iter().try_for_each(|&device| DEVICE.check(device))
}

pub unsafe extern "C" fn get_device_ids(
    platform: cl_platform_id,
    types: cl_device_type,
    capacity: cl_uint,
    devices: *mut cl_device_id,
    count: *mut cl_uint,
) -> cl_int {
    status(|| {
        PLATFORM.check_optional(platform)?;
        list_one(|| find(types), capacity, devices, count)
    })
}

pub unsafe extern "C" fn get_device_info(
    handle: cl_device_id,
    name: cl_device_info,
    capacity: usize,
    output: *mut c_void,
    size: *mut usize,
) -> cl_int {
    answer(capacity, output, size, || {
        DEVICE.check(handle)?;
        info::query(device()?, name).ok_or(ClError::InvalidValue)
    })
}

/// A root device has no reference count.
pub extern "C" fn retain_or_release_device(handle: cl_device_id) -> cl_int {
    status(|| DEVICE.check(handle))
}

pub unsafe extern "C" fn get_device_and_host_timer(
    handle: cl_device_id,
    device_time: *mut cl_ulong,
    host_time: *mut cl_ulong,
) -> cl_int {
    status(|| {
        DEVICE.check(handle)?;
        require(!device_time.is_null() && !host_time.is_null(), ClError::InvalidValue)?;
        let now = trefoil::clock().as_nanos() as cl_ulong;
        put(device_time, now);
        put(host_time, now);
        Ok(())
    })
}

pub unsafe extern "C" fn get_host_timer(handle: cl_device_id, time: *mut cl_ulong) -> cl_int {
    get_device_and_host_timer(handle, time, time)
}
