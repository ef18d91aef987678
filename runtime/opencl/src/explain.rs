//! Gives the reason for an error code to the context's callback, and to the `api` check.

use std::cell::Cell;
use std::fmt::Display;
use std::ptr;

use opencl_sys::cl_context;
use trefoil::ReportClass;

use crate::context::Context;
use crate::device::gpu;
use crate::error::{ClError, Refusal};
use crate::object::Kind;

thread_local! {
    /// The context of the first object that this thread's current call has looked up.
    static CONCERNED: Cell<cl_context> = const { Cell::new(ptr::null_mut()) };
}

pub fn note_context(context: cl_context) {
    if CONCERNED.get().is_null() {
        CONCERNED.set(context);
    }
}

/// Lasts as long as a call. A callback may make calls of its own in the middle of one.
pub struct Explanation {
    outer: cl_context,
}

impl Explanation {
    pub fn begin() -> Self {
        Self { outer: CONCERNED.replace(ptr::null_mut()) }
    }

    #[cold]
    pub fn give(&self, call: &dyn Display, refusal: &Refusal) {
        let message = format!("{call}: {refusal}");
        if let Ok(context) = Context::get(CONCERNED.get()) {
            context.notify(&message);
        }
        // That is how a program learns that there is no device of some type.
        if refusal.code != ClError::DeviceNotFound
            && let Ok(gpu) = gpu()
        {
            gpu.report_host(ReportClass::Api, message);
        }
    }
}

impl Drop for Explanation {
    fn drop(&mut self) {
        CONCERNED.set(self.outer);
    }
}
