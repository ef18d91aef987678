//! Mapping and migration. The host and the device share memory, so these only keep order.

use std::ffi::c_void;

use opencl_sys::{
    self as cl, cl_bool, cl_command_queue, cl_command_type, cl_event, cl_int, cl_map_flags, cl_mem,
    cl_mem_migration_flags, cl_uint,
};
use trefoil::{Command, Rect};

use super::Memory;
use crate::enqueue::Enqueue;
use crate::error::{ClResult, refusal, require};
use crate::ffi::{array, created, status};

pub(super) fn check_map_flags(flags: cl_map_flags) -> ClResult {
    let is_valid = flags == cl::CL_MAP_WRITE_INVALIDATE_REGION
        || flags & !(cl::CL_MAP_READ | cl::CL_MAP_WRITE) == 0;
    require!(
        is_valid,
        InvalidValue,
        "the map flags {flags:#x} are unknown, or contradict each other"
    )
}

pub(super) fn check_migration_flags(flags: cl_mem_migration_flags) -> ClResult {
    let known = cl::CL_MIGRATE_MEM_OBJECT_HOST | cl::CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    require!(flags & !known == 0, InvalidValue, "the migration flags {flags:#x} are unknown")
}

pub unsafe extern "C" fn enqueue_map_buffer(
    queue: cl_command_queue,
    memory: cl_mem,
    blocking: cl_bool,
    flags: cl_map_flags,
    offset: usize,
    size: usize,
    wait_count: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
    errcode: *mut cl_int,
) -> *mut c_void {
    created("clEnqueueMapBuffer", errcode, || {
        let mut enqueue = Enqueue::new(queue, wait_count, wait_list, event)?.blocking(blocking);
        let memory = enqueue.buffer(memory)?;
        memory.region(offset, size)?;
        let row = Rect { origin: [offset, 0, 0], row_pitch: size, slice_pitch: size };
        map(enqueue, cl::CL_COMMAND_MAP_BUFFER, &memory, flags, row, [size, 1, 1])
    })
}

pub(super) fn map(
    enqueue: Enqueue,
    kind: cl_command_type,
    memory: &Memory,
    flags: cl_map_flags,
    rect: Rect,
    size: [usize; 3],
) -> ClResult<*mut c_void> {
    check_map_flags(flags)?;
    let span = rect.span(size).ok_or_else(|| refusal!(InvalidValue, "the region is empty"))?;
    let region = memory.region(span.start, span.len())?;
    // What the host does with its pointer cannot be seen.
    region.assume_written();
    let start = region.as_ptr();
    if flags & cl::CL_MAP_READ != 0 {
        memory.flags.check_host_may_read()?;
    }
    let is_for_writing = flags & !cl::CL_MAP_READ != 0;
    if is_for_writing {
        memory.flags.check_host_may_write()?;
    }
    let mapping = memory.context.gpu.mapping((&memory.buffer, rect), size, is_for_writing)?;
    enqueue.submit(kind, mapping.begin())?;
    memory.maps.lock().push((start.addr(), mapping));
    Ok(start.cast())
}

pub unsafe extern "C" fn enqueue_unmap_mem_object(
    queue: cl_command_queue,
    memory: cl_mem,
    mapped: *mut c_void,
    wait_count: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    status("clEnqueueUnmapMemObject", || {
        let mut enqueue = Enqueue::new(queue, wait_count, wait_list, event)?;
        let memory = enqueue.memory(memory)?;
        let mut maps = memory.maps.lock();
        let index = maps.iter().rposition(|&(start, _)| start == mapped.addr());
        let (_, mapping) = maps.remove(index.ok_or_else(|| {
            refusal!(
                InvalidValue,
                "{mapped:?} is not what a map of this object gave, or has been unmapped"
            )
        })?);
        drop(maps);
        enqueue.submit(cl::CL_COMMAND_UNMAP_MEM_OBJECT, mapping.end())
    })
}

pub unsafe extern "C" fn enqueue_migrate_mem_objects(
    queue: cl_command_queue,
    count: cl_uint,
    objects: *const cl_mem,
    flags: cl_mem_migration_flags,
    wait_count: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    status("clEnqueueMigrateMemObjects", || {
        let mut enqueue = Enqueue::new(queue, wait_count, wait_list, event)?;
        for &memory in array(objects, count as usize, "the list of memory objects")? {
            enqueue.memory(memory)?;
        }
        check_migration_flags(flags)?;
        enqueue.submit(cl::CL_COMMAND_MIGRATE_MEM_OBJECTS, Command::nothing())
    })
}
