//! Answers to the `clGet*Info` queries.

use std::ffi::{CStr, c_void};

use bytemuck::NoUninit;
use opencl_sys::{self as cl, cl_bool, cl_int, cl_version};

use crate::error::{ClResult, require};
use crate::ffi::{put, status};
use crate::object::Ref;

/// The bytes of an answer.
pub struct Info(Vec<u8>);

impl Info {
    pub fn of<T: NoUninit>(value: T) -> Self {
        Self::list(&[value])
    }

    pub fn list<T: NoUninit>(values: &[T]) -> Self {
        Self(bytemuck::cast_slice(values).to_vec())
    }

    pub fn flag(value: bool) -> Self {
        Self::of(cl_bool::from(value))
    }

    pub fn pointer(pointer: *mut c_void) -> Self {
        Self::of(pointer.expose_provenance())
    }

    pub fn handles<'a, T: 'a>(objects: impl IntoIterator<Item = &'a Ref<T>>) -> Self {
        let addresses = objects.into_iter().map(|object| object.handle().expose_provenance());
        Self::list(&Vec::from_iter(addresses))
    }

    pub fn text(text: impl AsRef<[u8]>) -> Self {
        Self([text.as_ref(), &[0]].concat())
    }

    /// An array of pointers to strings.
    pub fn strings(strings: impl IntoIterator<Item = &'static CStr>) -> Self {
        let addresses = strings.into_iter().map(|string| string.as_ptr().expose_provenance());
        Self::list(&Vec::from_iter(addresses))
    }

    /// An array of `cl_name_version`.
    pub fn versioned<'a>(entries: impl IntoIterator<Item = (&'a str, cl_version)>) -> Self {
        let mut bytes = Vec::new();
        for (name, version) in entries {
            bytes.extend(version.to_ne_bytes());
            let end = bytes.len() + cl::CL_NAME_VERSION_MAX_NAME_SIZE;
            bytes.extend(name.bytes());
            bytes.resize(end, 0);
        }
        Self(bytes)
    }
}

pub const fn version(major: u32, minor: u32) -> cl_version {
    cl::make_version(major, minor, 0)
}

/// Runs a query, and hands its answer to a caller that has `capacity` bytes at `output`.
pub unsafe fn answer(
    call: &str,
    capacity: usize,
    output: *mut c_void,
    size: *mut usize,
    query: impl FnOnce() -> ClResult<Info>,
) -> cl_int {
    status(call, || {
        let Info(bytes) = query()?;
        if !output.is_null() {
            require!(
                capacity >= bytes.len(),
                InvalidValue,
                "the answer takes {} bytes, but there is room for {capacity}",
                bytes.len()
            )?;
            output.cast::<u8>().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
        }
        put(size, bytes.len());
        Ok(())
    })
}
