//! Reading, writing, copying and filling buffers.

use std::ffi::c_void;

use opencl_sys::{self as cl, cl_bool, cl_command_queue, cl_event, cl_int, cl_mem, cl_uint};
use trefoil::{Buffer, Command, Error, Rect};

use crate::enqueue::Enqueue;
use crate::error::{ClError, ClResult, require};
use crate::ffi::{array, status};

unsafe fn host_memory(start: *const c_void, size: usize) -> ClResult<Buffer> {
    require(!start.is_null(), ClError::InvalidValue)?;
    Ok(Buffer::borrowing(start.cast_mut().cast(), size))
}

/// A buffer made over a host pointer may be read into that pointer, or written from it, to bring
/// the two in step. Here they are the same bytes.
fn unless_in_place(copy: Result<Command, Error>, in_place: bool) -> ClResult<Command> {
    match copy {
        Err(Error::Overlap) if in_place => Ok(Command::nothing()),
        other => Ok(other?),
    }
}

fn host_copy(source: Buffer, destination: Buffer) -> ClResult<Command> {
    let in_place = source.addresses() == destination.addresses();
    unless_in_place(Command::copy(source, destination), in_place)
}

pub(super) fn host_copy_rect(
    source: (&Buffer, Rect),
    destination: (&Buffer, Rect),
    size: [usize; 3],
) -> ClResult<Command> {
    let in_place = source.0.as_ptr() == destination.0.as_ptr() && source.1 == destination.1;
    unless_in_place(Command::copy_rect(source, destination, size), in_place)
}

pub(super) unsafe fn triple(values: *const usize) -> ClResult<[usize; 3]> {
    values.cast::<[usize; 3]>().as_ref().copied().ok_or(ClError::InvalidValue)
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

pub(super) unsafe fn host_box(
    start: *const c_void,
    rect: Rect,
    size: [usize; 3],
) -> ClResult<Buffer> {
    host_memory(start, rect.span(size).ok_or(ClError::InvalidValue)?.end)
}

/// A fill pattern has the size of a scalar or vector type, and fills whole elements.
pub(super) unsafe fn fill(
    destination: Buffer,
    offset: usize,
    pattern: *const c_void,
    pattern_size: usize,
) -> ClResult<Command> {
    let is_type_size = pattern_size.is_power_of_two() && pattern_size <= 128;
    require(is_type_size && offset.is_multiple_of(pattern_size), ClError::InvalidValue)?;
    Ok(Command::fill(destination, array(pattern.cast(), pattern_size)?)?)
}

pub unsafe extern "C" fn enqueue_read_buffer(
    queue: cl_command_queue,
    memory: cl_mem,
    blocking: cl_bool,
    offset: usize,
    size: usize,
    host: *mut c_void,
    wait_count: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    status(|| {
        let mut enqueue = Enqueue::new(queue, wait_count, wait_list, event)?.blocking(blocking);
        let memory = enqueue.buffer(memory)?;
        let copy = host_copy(memory.buffer.slice(offset, size)?, host_memory(host, size)?)?;
        memory.flags.check_host_may_read()?;
        enqueue.submit(cl::CL_COMMAND_READ_BUFFER, copy)
    })
}

pub unsafe extern "C" fn enqueue_write_buffer(
    queue: cl_command_queue,
    memory: cl_mem,
    blocking: cl_bool,
    offset: usize,
    size: usize,
    host: *const c_void,
    wait_count: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    status(|| {
        let mut enqueue = Enqueue::new(queue, wait_count, wait_list, event)?.blocking(blocking);
        let memory = enqueue.buffer(memory)?;
        let copy = host_copy(host_memory(host, size)?, memory.buffer.slice(offset, size)?)?;
        memory.flags.check_host_may_write()?;
        enqueue.submit(cl::CL_COMMAND_WRITE_BUFFER, copy)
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
    status(|| {
        let mut enqueue = Enqueue::new(queue, wait_count, wait_list, event)?;
        let source = enqueue.buffer(source)?.buffer.slice(source_offset, size)?;
        let destination = enqueue.buffer(destination)?.buffer.slice(destination_offset, size)?;
        enqueue.submit(cl::CL_COMMAND_COPY_BUFFER, Command::copy(source, destination)?)
    })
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
    status(|| {
        let mut enqueue = Enqueue::new(queue, wait_count, wait_list, event)?;
        let region = enqueue.buffer(memory)?.buffer.slice(offset, size)?;
        enqueue.submit(cl::CL_COMMAND_FILL_BUFFER, fill(region, offset, pattern, pattern_size)?)
    })
}

pub unsafe extern "C" fn enqueue_read_buffer_rect(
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
    host: *mut c_void,
    wait_count: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    status(|| {
        let mut enqueue = Enqueue::new(queue, wait_count, wait_list, event)?.blocking(blocking);
        let memory = enqueue.buffer(memory)?;
        let size = triple(size)?;
        let from = rect(buffer_origin, buffer_row_pitch, buffer_slice_pitch, size)?;
        let to = rect(host_origin, host_row_pitch, host_slice_pitch, size)?;
        let copy = host_copy_rect((&memory.buffer, from), (&host_box(host, to, size)?, to), size)?;
        memory.flags.check_host_may_read()?;
        enqueue.submit(cl::CL_COMMAND_READ_BUFFER_RECT, copy)
    })
}

pub unsafe extern "C" fn enqueue_write_buffer_rect(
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
    host: *const c_void,
    wait_count: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    status(|| {
        let mut enqueue = Enqueue::new(queue, wait_count, wait_list, event)?.blocking(blocking);
        let memory = enqueue.buffer(memory)?;
        let size = triple(size)?;
        let from = rect(host_origin, host_row_pitch, host_slice_pitch, size)?;
        let to = rect(buffer_origin, buffer_row_pitch, buffer_slice_pitch, size)?;
        let copy =
            host_copy_rect((&host_box(host, from, size)?, from), (&memory.buffer, to), size)?;
        memory.flags.check_host_may_write()?;
        enqueue.submit(cl::CL_COMMAND_WRITE_BUFFER_RECT, copy)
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
    status(|| {
        let mut enqueue = Enqueue::new(queue, wait_count, wait_list, event)?;
        let within_one_buffer = source == destination;
        let (source, destination) = (enqueue.buffer(source)?, enqueue.buffer(destination)?);
        let size = triple(size)?;
        let from = rect(source_origin, source_row_pitch, source_slice_pitch, size)?;
        let to = rect(destination_origin, destination_row_pitch, destination_slice_pitch, size)?;
        let shares_a_pitch = from.row_pitch == to.row_pitch || from.slice_pitch == to.slice_pitch;
        require(!within_one_buffer || shares_a_pitch, ClError::InvalidValue)?;
        let copy = Command::copy_rect((&source.buffer, from), (&destination.buffer, to), size)?;
        enqueue.submit(cl::CL_COMMAND_COPY_BUFFER_RECT, copy)
    })
}
