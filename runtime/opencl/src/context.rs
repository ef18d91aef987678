//! Contexts.

use std::ffi::{c_char, c_void};
use std::sync::Arc;

use opencl_sys::{
    self as cl, cl_context, cl_context_info, cl_context_properties, cl_device_id, cl_device_type,
    cl_int, cl_uint,
};
use trefoil::Device;

use crate::device::{self, DEVICE};
use crate::error::{ClError, ClResult, require};
use crate::ffi::{array, created, properties, property_list};
use crate::info::{Info, answer};
use crate::object::{Kind, Ref};
use crate::platform::PLATFORM;

pub struct Context {
    pub device: &'static Device,
    properties: Vec<cl_context_properties>,
}

impl Kind for Context {
    const INVALID: ClError = ClError::InvalidContext;
}

/// Objects that are used together must come from one context.
pub fn check_same(a: &Ref<Context>, b: &Ref<Context>) -> ClResult {
    require(Arc::ptr_eq(a, b), ClError::InvalidContext)
}

/// Never called: errors are explained on standard error.
type ErrorCallback = Option<unsafe extern "C" fn(*const c_char, *const c_void, usize, *mut c_void)>;

pub unsafe extern "C" fn create_context(
    properties: *const cl_context_properties,
    device_count: cl_uint,
    devices: *const cl_device_id,
    callback: ErrorCallback,
    data: *mut c_void,
    errcode: *mut cl_int,
) -> cl_context {
    created(errcode, || {
        let properties = checked_properties(property_list(properties))?;
        require(callback.is_some() || data.is_null(), ClError::InvalidValue)?;
        device::check_all(array(devices, device_count as usize)?)?;
        Ok(Context { device: device::device()?, properties }.create())
    })
}

pub unsafe extern "C" fn create_context_from_type(
    properties: *const cl_context_properties,
    types: cl_device_type,
    callback: ErrorCallback,
    data: *mut c_void,
    errcode: *mut cl_int,
) -> cl_context {
    created(errcode, || {
        let properties = checked_properties(property_list(properties))?;
        require(callback.is_some() || data.is_null(), ClError::InvalidValue)?;
        device::find(types)?;
        Ok(Context { device: device::device()?, properties }.create())
    })
}

fn checked_properties(list: Vec<cl_context_properties>) -> ClResult<Vec<cl_context_properties>> {
    for &[name, value] in properties(&list).ok_or(ClError::InvalidProperty)? {
        match (name, value) {
            (cl::CL_CONTEXT_PLATFORM, _) => PLATFORM.check(value as *mut c_void)?,
            (cl::CL_CONTEXT_INTEROP_USER_SYNC, 0 | 1) => {}
            _ => return Err(ClError::InvalidProperty),
        }
    }
    Ok(list)
}

pub unsafe extern "C" fn get_context_info(
    context: cl_context,
    name: cl_context_info,
    capacity: usize,
    output: *mut c_void,
    size: *mut usize,
) -> cl_int {
    answer(capacity, output, size, || {
        let context = Context::get(context)?;
        Ok(match name {
            cl::CL_CONTEXT_REFERENCE_COUNT => Info::of(context.references()),
            cl::CL_CONTEXT_NUM_DEVICES => Info::of::<cl_uint>(1),
            cl::CL_CONTEXT_DEVICES => Info::pointer(DEVICE.handle()),
            cl::CL_CONTEXT_PROPERTIES => Info::list(&context.properties),
            _ => return Err(ClError::InvalidValue),
        })
    })
}
