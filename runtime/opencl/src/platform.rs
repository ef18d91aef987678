//! The one platform, and the symbols by which a loader finds it.

use std::ffi::{c_char, c_void};

use opencl_sys::{self as cl, cl_int, cl_platform_id, cl_platform_info, cl_uint};

use crate::error::ClError;
use crate::ffi::{list_one, status, string};
use crate::info::{Info, answer, version};
use crate::kernel::launch;
use crate::object::Singleton;
use crate::program;

pub static PLATFORM: Singleton = Singleton::new(ClError::InvalidPlatform);

pub const NAME: &str = "Trefoil";
pub const PROFILE: &str = "FULL_PROFILE";
pub const VERSION: &str = concat!("OpenCL 3.0 Trefoil ", env!("CARGO_PKG_VERSION"));

pub unsafe extern "C" fn get_platform_ids(
    capacity: cl_uint,
    platforms: *mut cl_platform_id,
    count: *mut cl_uint,
) -> cl_int {
    status(|| list_one(|| Ok(PLATFORM.handle()), capacity, platforms, count))
}

pub unsafe extern "C" fn get_platform_info(
    platform: cl_platform_id,
    name: cl_platform_info,
    capacity: usize,
    output: *mut c_void,
    size: *mut usize,
) -> cl_int {
    answer(capacity, output, size, || {
        PLATFORM.check_optional(platform)?;
        Ok(match name {
            cl::CL_PLATFORM_PROFILE => Info::text(PROFILE),
            cl::CL_PLATFORM_VERSION => Info::text(VERSION),
            cl::CL_PLATFORM_NUMERIC_VERSION => Info::of(version(3, 0)),
            cl::CL_PLATFORM_NAME | cl::CL_PLATFORM_VENDOR => Info::text(NAME),
            cl::CL_PLATFORM_EXTENSIONS => extension_names(),
            cl::CL_PLATFORM_EXTENSIONS_WITH_VERSION => extensions_with_versions(),
            cl::CL_PLATFORM_HOST_TIMER_RESOLUTION => Info::of(1_u64),
            cl::CL_PLATFORM_ICD_SUFFIX_KHR => Info::text("TREFOIL"),
            _ => return Err(ClError::InvalidValue),
        })
    })
}

pub fn extension_names() -> Info {
    Info::text(trefoil::features::extensions().collect::<Vec<_>>().join(" "))
}

pub fn extensions_with_versions() -> Info {
    let major = |name| if name == "cl_khr_integer_dot_product" { 2 } else { 1 };
    Info::versioned(trefoil::features::extensions().map(|name| (name, version(major(name), 0))))
}

pub unsafe extern "C" fn get_extension_function_address(name: *const c_char) -> *mut c_void {
    match string(name).as_deref() {
        Some("clIcdGetPlatformIDsKHR") => get_platform_ids as *mut c_void,
        Some("clGetPlatformInfo") => get_platform_info as *mut c_void,
        Some("clCreateProgramWithILKHR") => program::create_program_with_il as *mut c_void,
        Some("clGetKernelSuggestedLocalWorkSizeKHR") => {
            launch::get_kernel_suggested_local_work_size as *mut c_void
        }
        _ => std::ptr::null_mut(),
    }
}

pub unsafe extern "C" fn get_extension_function_address_for_platform(
    platform: cl_platform_id,
    name: *const c_char,
) -> *mut c_void {
    PLATFORM.check(platform).map(|()| get_extension_function_address(name)).unwrap_or_default()
}

pub extern "C" fn unload_compiler() -> cl_int {
    cl::CL_SUCCESS
}

pub extern "C" fn unload_platform_compiler(platform: cl_platform_id) -> cl_int {
    status(|| PLATFORM.check(platform))
}

// The driver never calls the three exports below itself: the loader has symbols of the same names,
// which the dynamic linker would prefer.

#[unsafe(export_name = "clIcdGetPlatformIDsKHR")]
unsafe extern "C" fn exported_get_platform_ids(
    capacity: cl_uint,
    platforms: *mut cl_platform_id,
    count: *mut cl_uint,
) -> cl_int {
    get_platform_ids(capacity, platforms, count)
}

#[unsafe(export_name = "clGetPlatformInfo")]
unsafe extern "C" fn exported_get_platform_info(
    platform: cl_platform_id,
    name: cl_platform_info,
    capacity: usize,
    output: *mut c_void,
    size: *mut usize,
) -> cl_int {
    get_platform_info(platform, name, capacity, output, size)
}

#[unsafe(export_name = "clGetExtensionFunctionAddress")]
unsafe extern "C" fn exported_get_extension_function_address(name: *const c_char) -> *mut c_void {
    get_extension_function_address(name)
}
