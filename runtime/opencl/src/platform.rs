//! The one platform, and the symbols by which a loader finds it.

use std::ffi::{c_char, c_void};

use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::{self as cl, cl_int, cl_platform_id, cl_platform_info, cl_uint};

use crate::dispatch::DISPATCH;
use crate::error::{ClResult, require, unknown_query};
use crate::extensions;
use crate::ffi::{list, status, string};
use crate::info::{Info, answer, version};

/// Like an object, it starts with the dispatch table.
#[repr(C)]
pub struct Platform(&'static cl_icd_dispatch);

pub static PLATFORM: Platform = Platform(&DISPATCH);

impl Platform {
    pub fn handle(&'static self) -> cl_platform_id {
        std::ptr::from_ref(self).cast_mut().cast()
    }

    pub fn check(&'static self, handle: cl_platform_id) -> ClResult {
        require!(handle == self.handle(), InvalidPlatform, "{handle:?} is not this platform")
    }

    /// For the calls in which null means this platform.
    pub fn check_optional(&'static self, handle: cl_platform_id) -> ClResult {
        if handle.is_null() { Ok(()) } else { self.check(handle) }
    }
}

pub const NAME: &str = "Trefoil";
pub const PROFILE: &str = "FULL_PROFILE";
pub const VERSION: &str = concat!("OpenCL 3.1 Trefoil ", env!("CARGO_PKG_VERSION"));

pub unsafe extern "C" fn get_platform_ids(
    capacity: cl_uint,
    platforms: *mut cl_platform_id,
    count: *mut cl_uint,
) -> cl_int {
    status("clGetPlatformIDs", || list(|| Ok(vec![PLATFORM.handle()]), capacity, platforms, count))
}

pub unsafe extern "C" fn get_platform_info(
    platform: cl_platform_id,
    name: cl_platform_info,
    capacity: usize,
    output: *mut c_void,
    size: *mut usize,
) -> cl_int {
    answer("clGetPlatformInfo", capacity, output, size, || {
        PLATFORM.check_optional(platform)?;
        Ok(match name {
            cl::CL_PLATFORM_PROFILE => Info::text(PROFILE),
            cl::CL_PLATFORM_VERSION => Info::text(VERSION),
            cl::CL_PLATFORM_NUMERIC_VERSION => Info::of(version(3, 1)),
            cl::CL_PLATFORM_NAME | cl::CL_PLATFORM_VENDOR => Info::text(NAME),
            cl::CL_PLATFORM_EXTENSIONS => extensions::names(crate::device::extensions()),
            cl::CL_PLATFORM_EXTENSIONS_WITH_VERSION => {
                extensions::with_versions(crate::device::extensions())
            }
            cl::CL_PLATFORM_HOST_TIMER_RESOLUTION => Info::of(1_u64),
            cl::CL_PLATFORM_ICD_SUFFIX_KHR => Info::text("TREFOIL"),
            _ => return Err(unknown_query(name)),
        })
    })
}

pub unsafe extern "C" fn get_extension_function_address(name: *const c_char) -> *mut c_void {
    string(name).and_then(|name| extensions::function(&name)).unwrap_or_default()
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
    status("clUnloadPlatformCompiler", || PLATFORM.check(platform))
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

/// For a test runner: faults that have been reported are reported again, by both drivers.
#[unsafe(no_mangle)]
extern "C" fn trefoil_forget_reports() {
    trefoil::forget_reports();
}
