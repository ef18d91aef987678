//! Entry points of features that the device lacks: pipes, queues on the device,
//! native kernels and sharing with graphics interfaces.

/// The entry point `$call`, which fails with this error. The slot that it fills decides the
/// argument types, so only their number is given, as type names.
macro_rules! fails {
    ($call:ident, $error:ident; $($argument:ident)*) => {{
        extern "C" fn fail<$($argument),*>($(_: $argument),*) -> opencl_sys::cl_int {
            $crate::ffi::status(stringify!($call), || $crate::absent::refuse!($error))
        }
        Some(fail)
    }};
}

/// Like [`fails`], for an entry point that returns a handle and whose last argument, which is not
/// listed, receives the error code.
macro_rules! creates_nothing {
    ($call:ident, $error:ident; $($argument:ident)*) => {{
        unsafe extern "C" fn fail<$($argument),*>(
            $(_: $argument,)*
            errcode: *mut opencl_sys::cl_int,
        ) -> *mut std::ffi::c_void {
            $crate::ffi::created(stringify!($call), errcode, || $crate::absent::refuse!($error))
        }
        Some(fail)
    }};
}

macro_rules! refuse {
    ($error:ident) => {
        Err($crate::error::refusal!($error, "the device does not have this feature"))
    };
}

pub(crate) use {creates_nothing, fails, refuse};
