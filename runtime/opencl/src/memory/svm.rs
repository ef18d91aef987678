//! Shared virtual memory. Every block is fine-grained, whether or not that was asked for.

use std::ffi::c_void;

use opencl_sys::{
    self as cl, cl_bool, cl_command_queue, cl_context, cl_event, cl_int, cl_map_flags,
    cl_mem_migration_flags, cl_svm_mem_flags, cl_uint,
};
use trefoil::limits::BUFFER_ALIGNMENT;
use trefoil::{Buffer, Command};

use super::flags::KERNEL_ACCESS;
use super::map::{check_map_flags, check_migration_flags};
use super::transfer::fill;
use crate::context::Context;
use crate::device::max_allocation;
use crate::enqueue::Enqueue;
use crate::error::{ClError, ClResult, require};
use crate::ffi::{UserData, array, created, optional_array, status};
use crate::object::Kind;

/// The `size` bytes at `start`: part of a shared block, which must hold them all, or host memory.
pub(super) unsafe fn view(
    context: &Context,
    start: *const c_void,
    size: usize,
) -> ClResult<Buffer> {
    require(!start.is_null(), ClError::InvalidValue)?;
    match context.device.shared_memory().find(start.addr()) {
        Some(block) if block.addresses().contains(&start.addr()) => {
            Ok(block.slice(start.addr() - block.addresses().start, size)?)
        }
        _ => Ok(Buffer::borrowing(start.cast_mut().cast(), size)),
    }
}

pub unsafe extern "C" fn svm_alloc(
    context: cl_context,
    flags: cl_svm_mem_flags,
    size: usize,
    alignment: cl_uint,
) -> *mut c_void {
    created(std::ptr::null_mut(), || {
        let context = Context::get(context)?;
        let is_valid = flags & !(KERNEL_ACCESS | cl::CL_MEM_SVM_FINE_GRAIN_BUFFER) == 0
            && (flags & KERNEL_ACCESS).count_ones() <= 1
            && (1..=max_allocation()).contains(&size)
            && (alignment == 0 || BUFFER_ALIGNMENT.is_multiple_of(alignment as usize));
        require(is_valid, ClError::InvalidValue)?;
        Ok(context.device.shared_memory().allocate(size)?.as_ptr().cast())
    })
}

pub extern "C" fn svm_free(context: cl_context, block: *mut c_void) {
    status(|| {
        Context::get(context).map(|context| context.device.shared_memory().free(block.addr()))
    });
}

pub unsafe extern "C" fn enqueue_svm_free(
    queue: cl_command_queue,
    count: cl_uint,
    blocks: *mut *mut c_void,
    callback: Option<
        unsafe extern "C" fn(cl_command_queue, cl_uint, *mut *mut c_void, *mut c_void),
    >,
    data: *mut c_void,
    wait_count: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    status(|| {
        let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?;
        let blocks: Vec<_> =
            optional_array(blocks, count)?.iter().map(|&b| UserData::new(b)).collect();
        let (queue, data) = (enqueue.queue.clone(), UserData::new(data));
        let free = move || {
            let mut blocks: Vec<_> = blocks.into_iter().map(UserData::get).collect();
            match callback {
                Some(callback) => callback(queue.handle(), count, blocks.as_mut_ptr(), data.get()),
                None => {
                    blocks.into_iter().for_each(|block| svm_free(queue.context.handle(), block))
                }
            }
        };
        enqueue.submit(cl::CL_COMMAND_SVM_FREE, Command::call(free))
    })
}

pub unsafe extern "C" fn enqueue_svm_memcpy(
    queue: cl_command_queue,
    blocking: cl_bool,
    destination: *mut c_void,
    source: *const c_void,
    size: usize,
    wait_count: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    status(|| {
        let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?.blocking(blocking);
        let context = &enqueue.queue.context;
        let copy = Command::copy(view(context, source, size)?, view(context, destination, size)?)?;
        enqueue.submit(cl::CL_COMMAND_SVM_MEMCPY, copy)
    })
}

pub unsafe extern "C" fn enqueue_svm_mem_fill(
    queue: cl_command_queue,
    start: *mut c_void,
    pattern: *const c_void,
    pattern_size: usize,
    size: usize,
    wait_count: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    status(|| {
        let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?;
        let region = view(&enqueue.queue.context, start, size)?;
        let fill = fill(region, start.addr(), pattern, pattern_size)?;
        enqueue.submit(cl::CL_COMMAND_SVM_MEMFILL, fill)
    })
}

pub unsafe extern "C" fn enqueue_svm_map(
    queue: cl_command_queue,
    blocking: cl_bool,
    flags: cl_map_flags,
    start: *mut c_void,
    size: usize,
    wait_count: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    status(|| {
        let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?.blocking(blocking);
        check_map_flags(flags)?;
        require(!view(&enqueue.queue.context, start, size)?.is_empty(), ClError::InvalidValue)?;
        enqueue.submit(cl::CL_COMMAND_SVM_MAP, Command::nothing())
    })
}

pub unsafe extern "C" fn enqueue_svm_unmap(
    queue: cl_command_queue,
    start: *mut c_void,
    wait_count: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    status(|| {
        let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?;
        require(!start.is_null(), ClError::InvalidValue)?;
        enqueue.submit(cl::CL_COMMAND_SVM_UNMAP, Command::nothing())
    })
}

pub unsafe extern "C" fn enqueue_svm_migrate_mem(
    queue: cl_command_queue,
    count: cl_uint,
    starts: *mut *const c_void,
    sizes: *const usize,
    flags: cl_mem_migration_flags,
    wait_count: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    status(|| {
        let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?;
        let sizes = array(sizes, count as usize).unwrap_or_default();
        for (index, &start) in array(starts, count as usize)?.iter().enumerate() {
            view(&enqueue.queue.context, start, sizes.get(index).copied().unwrap_or(0))?;
        }
        check_migration_flags(flags)?;
        enqueue.submit(cl::CL_COMMAND_SVM_MIGRATE_MEM, Command::nothing())
    })
}
