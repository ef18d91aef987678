//! Contexts.

use std::ffi::{CString, c_char, c_void};
use std::sync::Arc;

use opencl_sys::{
    self as cl, cl_context, cl_context_info, cl_context_properties, cl_device_id, cl_device_type,
    cl_int, cl_uint,
};

use crate::device::{self, Devices, Gpu};
use crate::error::{ClError, ClResult, refusal, require, unknown_query};
use crate::ffi::{UserData, array, created, properties, property_list};
use crate::info::{Info, answer};
use crate::memory::allocations::Allocations;
use crate::object::{Kind, Object, Ref};
use crate::platform::PLATFORM;

pub struct Context {
    pub gpu: &'static Gpu,
    pub devices: Devices,
    pub allocations: Allocations,
    properties: Vec<cl_context_properties>,
    callback: ErrorCallback,
    data: UserData,
}

impl Kind for Context {
    const INVALID: ClError = ClError::InvalidContext;
    const NAME: &str = "Context";
    const NOUN: &str = "context";

    fn context_of(object: &Object<Self>) -> cl_context {
        object.handle()
    }
}

impl Context {
    pub fn require_images(&self) -> ClResult {
        let target = &self.gpu.settings().target;
        require!(
            target.device.images,
            InvalidOperation,
            "the target `{}` has no images",
            target.name
        )
    }

    /// Devices that must all be this context's.
    pub fn some_devices(&self, handles: &[cl_device_id]) -> ClResult<Devices> {
        for &handle in handles {
            self.devices.get(handle, "context")?;
        }
        Devices::new(handles)
    }

    /// Tells the application's callback of an error.
    pub fn notify(&self, message: &str) {
        if let (Some(callback), Ok(text)) =
            (self.callback, CString::new(message.replace('\0', " ")))
        {
            // SAFETY: the application gave this function to be called in this way.
            unsafe { callback(text.as_ptr(), std::ptr::null(), 0, self.data.get()) };
        }
    }
}

/// Objects that are used together must come from one context.
pub fn check_same(a: &Ref<Context>, b: &Ref<Context>) -> ClResult {
    require!(Arc::ptr_eq(a, b), InvalidContext, "the objects belong to different contexts")
}

type ErrorCallback = Option<unsafe extern "C" fn(*const c_char, *const c_void, usize, *mut c_void)>;

pub unsafe extern "C" fn create_context(
    properties: *const cl_context_properties,
    device_count: cl_uint,
    devices: *const cl_device_id,
    callback: ErrorCallback,
    data: *mut c_void,
    errcode: *mut cl_int,
) -> cl_context {
    created("clCreateContext", errcode, || {
        create(properties, callback, data, || {
            Devices::new(array(devices, device_count as usize, "the list of devices")?)
        })
    })
}

pub unsafe extern "C" fn create_context_from_type(
    properties: *const cl_context_properties,
    types: cl_device_type,
    callback: ErrorCallback,
    data: *mut c_void,
    errcode: *mut cl_int,
) -> cl_context {
    created("clCreateContextFromType", errcode, || {
        create(properties, callback, data, || Devices::new(&device::find(types)?))
    })
}

unsafe fn create(
    properties: *const cl_context_properties,
    callback: ErrorCallback,
    data: *mut c_void,
    find_devices: impl FnOnce() -> ClResult<Devices>,
) -> ClResult<cl_context> {
    let properties = checked_properties(property_list(properties))?;
    require!(
        callback.is_some() || data.is_null(),
        InvalidValue,
        "there is data for a callback, but no callback"
    )?;
    let (devices, gpu) = (find_devices()?, device::gpu()?);
    gpu.expect_sources();
    let (allocations, data) = (Allocations::new(gpu), UserData::new(data));
    Ok(Context { gpu, devices, allocations, properties, callback, data }.create())
}

fn checked_properties(list: Vec<cl_context_properties>) -> ClResult<Vec<cl_context_properties>> {
    for &[name, value] in
        properties(&list).ok_or_else(|| refusal!(InvalidProperty, "a property is given twice"))?
    {
        match (name, value) {
            (cl::CL_CONTEXT_PLATFORM, _) => PLATFORM.check(value as *mut c_void)?,
            (cl::CL_CONTEXT_INTEROP_USER_SYNC, 0 | 1) => {}
            _ => {
                return Err(refusal!(
                    InvalidProperty,
                    "{name:#x} is not a property of a context, or cannot be {value:#x}"
                ));
            }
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
    answer("clGetContextInfo", capacity, output, size, || {
        let context = Context::get(context)?;
        Ok(match name {
            cl::CL_CONTEXT_REFERENCE_COUNT => Info::of(context.references()),
            cl::CL_CONTEXT_NUM_DEVICES => Info::of(context.devices.all().len() as cl_uint),
            cl::CL_CONTEXT_DEVICES => Info::handles(context.devices.all()),
            cl::CL_CONTEXT_PROPERTIES => Info::list(&context.properties),
            _ => return Err(unknown_query(name)),
        })
    })
}
