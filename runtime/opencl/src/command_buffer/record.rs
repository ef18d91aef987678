//! The calls that record a transfer or a barrier. Each does what its `clEnqueue*` twin does.

use std::ffi::c_void;

use opencl_sys::{
    self as cl, cl_command_buffer_khr, cl_command_properties_khr, cl_command_queue, cl_int, cl_mem,
    cl_mutable_command_khr, cl_sync_point_khr, cl_uint,
};
use trefoil::Command;

use super::Recorder;
use crate::enqueue::Enqueue;
use crate::error::{ClResult, require};
use crate::ffi::{property_list, status};
use crate::memory::{image, svm, transfer};

/// An entry point that has the arguments of all these calls around its own, and hands its own to
/// `$command`.
macro_rules! recorder {
    ($call:literal, $name:ident($($argument:ident: $ty:ty),*) => $command:expr) => {
        pub unsafe extern "C" fn $name(
            buffer: cl_command_buffer_khr,
            queue: cl_command_queue,
            properties: *const cl_command_properties_khr,
            $($argument: $ty,)*
            wait_count: cl_uint,
            wait_list: *const cl_sync_point_khr,
            sync_point: *mut cl_sync_point_khr,
            mutable: *mut cl_mutable_command_khr,
        ) -> cl_int {
            status($call, || {
                let recorder = Recorder::new(buffer, queue, wait_count, wait_list, sync_point)?;
                check_plain(properties, mutable)?;
                $command(Enqueue::recording(recorder), $($argument),*)
            })
        }
    };
}

unsafe fn check_plain(
    properties: *const cl_command_properties_khr,
    mutable: *mut cl_mutable_command_khr,
) -> ClResult {
    require!(property_list(properties).len() <= 1, InvalidValue, "only a launch has properties")?;
    require!(mutable.is_null(), InvalidValue, "only a launch can be mutable")
}

fn barrier(enqueue: Enqueue) -> ClResult {
    enqueue.submit(cl::CL_COMMAND_BARRIER, Command::nothing())
}

unsafe fn svm_copy(
    enqueue: Enqueue,
    destination: *mut c_void,
    source: *const c_void,
    size: usize,
) -> ClResult {
    svm::copy(enqueue, cl::CL_COMMAND_SVM_MEMCPY, destination, source, size)
}

unsafe fn svm_fill(
    enqueue: Enqueue,
    start: *mut c_void,
    pattern: *const c_void,
    pattern_size: usize,
    size: usize,
) -> ClResult {
    svm::fill(enqueue, cl::CL_COMMAND_SVM_MEMFILL, start, pattern, pattern_size, size)
}

recorder!(
    "clCommandCopyBufferKHR",
    command_copy_buffer(
        source: cl_mem,
        destination: cl_mem,
        source_offset: usize,
        destination_offset: usize,
        size: usize
    ) => transfer::copy_buffer
);

recorder!(
    "clCommandFillBufferKHR",
    command_fill_buffer(
        memory: cl_mem,
        pattern: *const c_void,
        pattern_size: usize,
        offset: usize,
        size: usize
    ) => transfer::fill_buffer
);

recorder!(
    "clCommandCopyBufferRectKHR",
    command_copy_buffer_rect(
        source: cl_mem,
        destination: cl_mem,
        source_origin: *const usize,
        destination_origin: *const usize,
        size: *const usize,
        source_row_pitch: usize,
        source_slice_pitch: usize,
        destination_row_pitch: usize,
        destination_slice_pitch: usize
    ) => transfer::copy_buffer_rect
);

recorder!(
    "clCommandCopyImageKHR",
    command_copy_image(
        source: cl_mem,
        destination: cl_mem,
        source_origin: *const usize,
        destination_origin: *const usize,
        region: *const usize
    ) => image::transfer::copy_image
);

recorder!(
    "clCommandCopyImageToBufferKHR",
    command_copy_image_to_buffer(
        image: cl_mem,
        buffer: cl_mem,
        origin: *const usize,
        region: *const usize,
        offset: usize
    ) => image::transfer::copy_image_to_buffer
);

recorder!(
    "clCommandCopyBufferToImageKHR",
    command_copy_buffer_to_image(
        buffer: cl_mem,
        image: cl_mem,
        offset: usize,
        origin: *const usize,
        region: *const usize
    ) => image::transfer::copy_buffer_to_image
);

recorder!(
    "clCommandFillImageKHR",
    command_fill_image(
        image: cl_mem,
        colour: *const c_void,
        origin: *const usize,
        region: *const usize
    ) => image::transfer::fill_image
);

recorder!(
    "clCommandSVMMemcpyKHR",
    command_svm_memcpy(
        destination: *mut c_void,
        source: *const c_void,
        size: usize
    ) => svm_copy
);

recorder!(
    "clCommandSVMMemFillKHR",
    command_svm_mem_fill(
        start: *mut c_void,
        pattern: *const c_void,
        pattern_size: usize,
        size: usize
    ) => svm_fill
);

recorder!("clCommandBarrierWithWaitListKHR", command_barrier_with_wait_list() => barrier);
