//! Shared virtual memory. Every block is fine-grained, whether or not that was asked for.

use std::ffi::c_void;

use opencl_sys::{
    self as cl, cl_bool, cl_command_queue, cl_command_type, cl_context, cl_event, cl_int,
    cl_map_flags, cl_mem_migration_flags, cl_svm_mem_flags, cl_uint,
};

use trefoil::{Buffer, Command, ReportClass};

use super::allocations::Terms;
use super::flags::KERNEL_ACCESS;
use super::map::{check_map_flags, check_migration_flags};
use super::{slice, transfer};
use crate::context::Context;
use crate::error::{ClResult, refusal, require};

use crate::enqueue::Enqueue;
use crate::ffi::{UserData, array, created, nullable_array, optional_array, status};
use crate::object::Kind;

/// The `size` bytes at `start`: part of a shared block, which must hold them all, or host memory.
pub(super) unsafe fn bytes_at(
    context: &Context,
    start: *const c_void,
    size: usize,
) -> ClResult<Buffer> {
    require!(!start.is_null(), InvalidValue, "a pointer is null")?;
    let blocks = context.gpu.shared_memory();
    if let Some(block) =
        blocks.find(start.addr()).filter(|block| block.addresses().contains(&start.addr()))
    {
        return slice(&block, start.addr() - block.addresses().start, size);
    }
    if blocks.is_freed(start.addr()) {
        report_use_after_free(context);
        return Err(refusal!(InvalidValue, "{start:?} points into a block that was freed"));
    }
    Ok(Buffer::borrowing(start.cast_mut().cast(), size))
}

pub fn report_use_after_free(context: &Context) {
    let message = "a command was given a block that was freed: a use after free";
    context.gpu.report_host(ReportClass::OobRead, message.to_owned());
}

/// The [bytes](bytes_at) that a command will use.
pub unsafe fn view(enqueue: &mut Enqueue, start: *const c_void, size: usize) -> ClResult<Buffer> {
    if enqueue.queue.context.gpu.shared_memory().find(start.addr()).is_some() {
        enqueue.uses.reach.add(start.addr());
    }
    bytes_at(&enqueue.queue.context, start, size)
}

pub unsafe fn copy(
    mut enqueue: Enqueue,
    kind: cl_command_type,
    destination: *mut c_void,
    source: *const c_void,
    size: usize,
) -> ClResult {
    let copy =
        Command::copy(view(&mut enqueue, source, size)?, view(&mut enqueue, destination, size)?)?;
    enqueue.submit(kind, copy)
}

pub unsafe fn fill(
    mut enqueue: Enqueue,
    kind: cl_command_type,
    start: *mut c_void,
    pattern: *const c_void,
    pattern_size: usize,
    size: usize,
) -> ClResult {
    let region = view(&mut enqueue, start, size)?;
    enqueue.submit(kind, transfer::fill(region, start.addr(), pattern, pattern_size)?)
}

pub unsafe extern "C" fn svm_alloc(
    context: cl_context,
    flags: cl_svm_mem_flags,
    size: usize,
    alignment: cl_uint,
) -> *mut c_void {
    created("clSVMAlloc", std::ptr::null_mut(), || {
        let context = Context::get(context)?;
        let (fine, atomics) = (cl::CL_MEM_SVM_FINE_GRAIN_BUFFER, cl::CL_MEM_SVM_ATOMICS);
        let is_valid = flags & !(KERNEL_ACCESS | fine | atomics) == 0
            && (flags & KERNEL_ACCESS).count_ones() <= 1
            && flags & (fine | atomics) != atomics;
        require!(
            is_valid,
            InvalidValue,
            "the flags {flags:#x} are unknown, or contradict each other"
        )?;
        context.allocations.allocate(Terms::SVM, flags & fine != 0, size, alignment as usize)
    })
}

pub extern "C" fn svm_free(context: cl_context, block: *mut c_void) {
    status("clSVMFree", || Context::get(context)?.allocations.free(block));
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
    status("clEnqueueSVMFree", || {
        let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?;
        let blocks: Vec<_> = optional_array(blocks, count, "the list of blocks")?
            .iter()
            .map(|&b| UserData::new(b))
            .collect();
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
    status("clEnqueueSVMMemcpy", || {
        let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?.blocking(blocking);
        copy(enqueue, cl::CL_COMMAND_SVM_MEMCPY, destination, source, size)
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
    status("clEnqueueSVMMemFill", || {
        let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?;
        fill(enqueue, cl::CL_COMMAND_SVM_MEMFILL, start, pattern, pattern_size, size)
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
    status("clEnqueueSVMMap", || {
        let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?.blocking(blocking);
        check_map_flags(flags)?;
        let region = bytes_at(&enqueue.queue.context, start, size)?;
        require!(!region.is_empty(), InvalidValue, "the size is 0")?;
        // What the host does with its pointer cannot be seen.
        region.assume_written();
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
    status("clEnqueueSVMUnmap", || {
        let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?;
        require!(!start.is_null(), InvalidValue, "the pointer is null")?;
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
    status("clEnqueueSVMMigrateMem", || {
        let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?;
        let sizes = nullable_array(sizes, count as usize).unwrap_or_default();
        for (index, &start) in
            array(starts, count as usize, "the list of pointers")?.iter().enumerate()
        {
            bytes_at(&enqueue.queue.context, start, sizes.get(index).copied().unwrap_or(0))?;
        }
        check_migration_flags(flags)?;
        enqueue.submit(cl::CL_COMMAND_SVM_MIGRATE_MEM, Command::nothing())
    })
}
