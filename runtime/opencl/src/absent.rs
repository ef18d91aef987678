//! Entry points of features that the device lacks: pipes, sub-devices, queues on the device,
//! native kernels and sharing with graphics interfaces.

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
