//! The conventions of OpenCL's C interface: results, arrays, strings and property lists.

use std::borrow::Cow;
use std::ffi::{CStr, c_char, c_void};
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Once;

use opencl_sys::{cl_int, cl_uint};
use trefoil::Activity;

use crate::device::complain;
use crate::error::{ClResult, code, refusal, require};
use crate::explain::Explanation;

/// Stops a panic before it reaches C, and explains any failure of the entry point `call`.
fn guarded<T>(call: impl Display, body: impl FnOnce() -> ClResult<T>) -> ClResult<T> {
    static EXPLAINED: Once = Once::new();
    let _activity =
        Activity::begin().inspect_err(|error| EXPLAINED.call_once(|| complain(error)))?;
    let explanation = Explanation::begin();
    // The panic hook has printed the message.
    let result = catch_unwind(AssertUnwindSafe(body))
        .unwrap_or_else(|_| Err(refusal!(OutOfResources, "an internal error")));
    if let Err(refusal) = &result {
        explanation.give(&call, refusal);
    }
    result
}

/// Runs an entry point that returns an error code.
pub fn status(call: impl Display, body: impl FnOnce() -> ClResult) -> cl_int {
    code(&guarded(call, body))
}

/// Runs an entry point that returns a handle or a pointer, and its error code through `errcode`.
pub unsafe fn created(
    call: &str,
    errcode: *mut cl_int,
    body: impl FnOnce() -> ClResult<*mut c_void>,
) -> *mut c_void {
    let result = guarded(call, body);
    put(errcode, code(&result));
    result.unwrap_or_default()
}

/// Writes to an optional output.
pub unsafe fn put<T>(output: *mut T, value: T) {
    if !output.is_null() {
        output.write_unaligned(value);
    }
}

/// An array that must have elements. `what` names it in a refusal.
pub unsafe fn array<'a, T>(start: *const T, len: usize, what: &str) -> ClResult<&'a [T]> {
    require!(!start.is_null(), InvalidValue, "{what} is null")?;
    require!(len > 0, InvalidValue, "{what} has a length of 0")?;
    Ok(std::slice::from_raw_parts(start, len))
}

/// An array that is null exactly when it has no elements.
pub unsafe fn optional_array<'a, T>(
    start: *const T,
    len: cl_uint,
    what: &str,
) -> ClResult<&'a [T]> {
    if start.is_null() && len == 0 { Ok(&[]) } else { array(start, len as usize, what) }
}

/// An array that may be null, whatever its length.
pub unsafe fn nullable_array<'a, T>(start: *const T, len: usize) -> Option<&'a [T]> {
    (!start.is_null()).then(|| std::slice::from_raw_parts(start, len))
}

/// An optional string. Bytes that are not UTF-8 are replaced.
pub unsafe fn string<'a>(text: *const c_char) -> Option<Cow<'a, str>> {
    (!text.is_null()).then(|| CStr::from_ptr(text).to_string_lossy())
}

/// A list of names and values that ends at a zero name, with that zero; empty for a null pointer.
pub unsafe fn property_list<T: Copy + Default + PartialEq>(list: *const T) -> Vec<T> {
    if list.is_null() {
        return Vec::new();
    }
    let mut len = 0;
    while list.add(len).read() != T::default() {
        len += 2;
    }
    std::slice::from_raw_parts(list, len + 1).to_vec()
}

/// The names and values of a [`property_list`], or `None` if a name is repeated.
pub fn properties<T: PartialEq>(list: &[T]) -> Option<&[[T; 2]]> {
    let (pairs, _) = list.as_chunks();
    let is_new = |index: usize| pairs[..index].iter().all(|[name, _]| *name != pairs[index][0]);
    (0..pairs.len()).all(is_new).then_some(pairs)
}

/// Hands out the platform or the devices, as the calls that list them do.
pub unsafe fn list(
    find: impl FnOnce() -> ClResult<Vec<*mut c_void>>,
    capacity: cl_uint,
    output: *mut *mut c_void,
    count: *mut cl_uint,
) -> ClResult {
    let has_room = if output.is_null() { !count.is_null() } else { capacity > 0 };
    require!(has_room, InvalidValue, "there is nowhere to put the answer")?;
    let found = find();
    put(count, found.as_ref().map_or(0, |handles| handles.len() as cl_uint));
    for (index, handle) in found?.into_iter().take(capacity as usize).enumerate() {
        if !output.is_null() {
            put(output.add(index), handle);
        }
    }
    Ok(())
}

/// The application's argument to its own callback.
#[derive(Clone, Copy)]
pub struct UserData(usize);

impl UserData {
    pub fn new(pointer: *mut c_void) -> Self {
        Self(pointer.expose_provenance())
    }

    pub fn get(self) -> *mut c_void {
        std::ptr::with_exposed_provenance_mut(self.0)
    }
}

/// A callback that takes an object's handle and the application's data.
pub type Notify = Option<unsafe extern "C" fn(*mut c_void, *mut c_void)>;
