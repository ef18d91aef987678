//! Entry points of features that the device lacks: images, samplers, pipes, sub-groups,
//! sub-devices, queues on the device, native kernels and sharing with graphics interfaces.

use opencl_sys::{cl_context, cl_image_format, cl_int, cl_mem_flags, cl_mem_object_type, cl_uint};

use crate::context::Context;
use crate::error::{ClError, require};
use crate::ffi::{put, status};
use crate::object::Kind;

/// An entry point that fails with this error. The slot that it fills decides the argument types,
/// so only their number is given, as type names.
macro_rules! fails {
    ($error:ident; $($argument:ident)*) => {{
        extern "C" fn fail<$($argument),*>($(_: $argument),*) -> opencl_sys::cl_int {
            $crate::error::ClError::$error as opencl_sys::cl_int
        }
        Some(fail)
    }};
}

/// Like [`fails`], for an entry point that returns a handle and whose last argument, which is not
/// listed, receives the error code.
macro_rules! creates_nothing {
    ($error:ident; $($argument:ident)*) => {{
        unsafe extern "C" fn fail<$($argument),*>(
            $(_: $argument,)*
            errcode: *mut opencl_sys::cl_int,
        ) -> *mut std::ffi::c_void {
            $crate::ffi::created(errcode, || Err($crate::error::ClError::$error))
        }
        Some(fail)
    }};
}

pub(crate) use {creates_nothing, fails};

pub unsafe extern "C" fn get_supported_image_formats(
    context: cl_context,
    _: cl_mem_flags,
    _: cl_mem_object_type,
    capacity: cl_uint,
    formats: *mut cl_image_format,
    count: *mut cl_uint,
) -> cl_int {
    status(|| {
        Context::get(context)?;
        require(formats.is_null() || capacity > 0, ClError::InvalidValue)?;
        put(count, 0);
        Ok(())
    })
}
