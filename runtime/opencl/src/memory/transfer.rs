//! Reading, writing, copying and filling buffers.

use std::ffi::c_void;

use opencl_sys::{self as cl, cl_bool, cl_command_queue, cl_event, cl_int, cl_mem, cl_uint};
use trefoil::{Buffer, Command, Rect};

use super::host::{HostPointer, HostTransfer};
use super::slice;
use crate::enqueue::Enqueue;
use crate::error::{ClResult, refusal, require};
use crate::ffi::{array, status};

pub(super) unsafe fn triple(values: *const usize) -> ClResult<[usize; 3]> {
    values
        .cast::<[usize; 3]>()
        .as_ref()
        .copied()
        .ok_or_else(|| refusal!(InvalidValue, "an origin or the region is null"))
}

/// A pitch of zero means that rows, or slices, follow each other directly.
pub(super) unsafe fn rect(
    origin: *const usize,
    row_pitch: usize,
    slice_pitch: usize,
    [width, rows, _]: [usize; 3],
) -> ClResult<Rect> {
    let row_pitch = if row_pitch == 0 { width } else { row_pitch };
    let slice_pitch = if slice_pitch == 0 { row_pitch.saturating_mul(rows) } else { slice_pitch };
    Ok(Rect { origin: triple(origin)?, row_pitch, slice_pitch })
}

/// A fill pattern has the size of a scalar or vector type, and fills whole elements.
pub(super) unsafe fn fill(
    destination: Buffer,
    offset: usize,
    pattern: *const c_void,
    pattern_size: usize,
) -> ClResult<Command> {
    let is_type_size = pattern_size.is_power_of_two() && pattern_size <= 128;
    require!(
        is_type_size && offset.is_multiple_of(pattern_size),
        InvalidValue,
        "a pattern has 1, 2, 4 and so on up to 128 bytes, and the start {offset:#x} is a multiple of that: not {pattern_size}"
    )?;
    Ok(Command::fill(destination, array(pattern.cast(), pattern_size, "the pattern")?)?)
}

pub unsafe extern "C" fn enqueue_read_or_write_buffer<P: HostPointer>(
    queue: cl_command_queue,
    memory: cl_mem,
    blocking: cl_bool,
    offset: usize,
    size: usize,
    host: P,
    wait_count: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    status(format_args!("clEnqueue{}Buffer", P::VERB), || {
        let mut enqueue = Enqueue::new(queue, wait_count, wait_list, event)?.blocking(blocking);
        let memory = &enqueue.buffer(memory)?;
        let kinds = [cl::CL_COMMAND_READ_BUFFER, cl::CL_COMMAND_WRITE_BUFFER];
        HostTransfer { enqueue, memory, host, kinds }.submit_range(offset, size)
    })
}

pub unsafe extern "C" fn enqueue_copy_buffer(
    queue: cl_command_queue,
    source: cl_mem,
    destination: cl_mem,
    source_offset: usize,
    destination_offset: usize,
    size: usize,
    wait_count: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    status("clEnqueueCopyBuffer", || {
        let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?;
        copy_buffer(enqueue, source, destination, source_offset, destination_offset, size)
    })
}

pub fn copy_buffer(
    mut enqueue: Enqueue,
    source: cl_mem,
    destination: cl_mem,
    source_offset: usize,
    destination_offset: usize,
    size: usize,
) -> ClResult {
    let source = slice(&enqueue.buffer(source)?.buffer, source_offset, size)?;
    let destination = slice(&enqueue.buffer(destination)?.buffer, destination_offset, size)?;
    enqueue.submit(cl::CL_COMMAND_COPY_BUFFER, Command::copy(source, destination)?)
}

pub unsafe extern "C" fn enqueue_fill_buffer(
    queue: cl_command_queue,
    memory: cl_mem,
    pattern: *const c_void,
    pattern_size: usize,
    offset: usize,
    size: usize,
    wait_count: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    status("clEnqueueFillBuffer", || {
        let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?;
        fill_buffer(enqueue, memory, pattern, pattern_size, offset, size)
    })
}

pub unsafe fn fill_buffer(
    mut enqueue: Enqueue,
    memory: cl_mem,
    pattern: *const c_void,
    pattern_size: usize,
    offset: usize,
    size: usize,
) -> ClResult {
    let region = slice(&enqueue.buffer(memory)?.buffer, offset, size)?;
    enqueue.submit(cl::CL_COMMAND_FILL_BUFFER, fill(region, offset, pattern, pattern_size)?)
}

pub unsafe extern "C" fn enqueue_read_or_write_buffer_rect<P: HostPointer>(
    queue: cl_command_queue,
    memory: cl_mem,
    blocking: cl_bool,
    buffer_origin: *const usize,
    host_origin: *const usize,
    size: *const usize,
    buffer_row_pitch: usize,
    buffer_slice_pitch: usize,
    host_row_pitch: usize,
    host_slice_pitch: usize,
    host: P,
    wait_count: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    status(format_args!("clEnqueue{}BufferRect", P::VERB), || {
        let mut enqueue = Enqueue::new(queue, wait_count, wait_list, event)?.blocking(blocking);
        let (memory, size) = (&enqueue.buffer(memory)?, triple(size)?);
        let in_buffer = rect(buffer_origin, buffer_row_pitch, buffer_slice_pitch, size)?;
        let in_host = rect(host_origin, host_row_pitch, host_slice_pitch, size)?;
        let kinds = [cl::CL_COMMAND_READ_BUFFER_RECT, cl::CL_COMMAND_WRITE_BUFFER_RECT];
        HostTransfer { enqueue, memory, host, kinds }.submit_box(in_buffer, in_host, size)
    })
}

pub unsafe extern "C" fn enqueue_copy_buffer_rect(
    queue: cl_command_queue,
    source: cl_mem,
    destination: cl_mem,
    source_origin: *const usize,
    destination_origin: *const usize,
    size: *const usize,
    source_row_pitch: usize,
    source_slice_pitch: usize,
    destination_row_pitch: usize,
    destination_slice_pitch: usize,
    wait_count: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    status("clEnqueueCopyBufferRect", || {
        let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?;
        copy_buffer_rect(
            enqueue,
            source,
            destination,
            source_origin,
            destination_origin,
            size,
            source_row_pitch,
            source_slice_pitch,
            destination_row_pitch,
            destination_slice_pitch,
        )
    })
}

pub unsafe fn copy_buffer_rect(
    mut enqueue: Enqueue,
    source: cl_mem,
    destination: cl_mem,
    source_origin: *const usize,
    destination_origin: *const usize,
    size: *const usize,
    source_row_pitch: usize,
    source_slice_pitch: usize,
    destination_row_pitch: usize,
    destination_slice_pitch: usize,
) -> ClResult {
    let within_one_buffer = source == destination;
    let (source, destination) = (enqueue.buffer(source)?, enqueue.buffer(destination)?);
    let size = triple(size)?;
    let from = rect(source_origin, source_row_pitch, source_slice_pitch, size)?;
    let to = rect(destination_origin, destination_row_pitch, destination_slice_pitch, size)?;
    let shares_a_pitch = from.row_pitch == to.row_pitch || from.slice_pitch == to.slice_pitch;
    require!(
        !within_one_buffer || shares_a_pitch,
        InvalidValue,
        "in a copy within one buffer the row pitches or the slice pitches must be equal"
    )?;
    let copy = Command::copy_rect((&source.buffer, from), (&destination.buffer, to), size)?;
    enqueue.submit(cl::CL_COMMAND_COPY_BUFFER_RECT, copy)
}
