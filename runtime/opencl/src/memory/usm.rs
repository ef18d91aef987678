//! Intel's unified shared memory, on which SYCL builds.

use std::ffi::c_void;
use std::ptr;

use opencl_sys::{
    self as cl, cl_bool, cl_command_queue, cl_context, cl_device_id, cl_event, cl_int,
    cl_mem_alloc_flags_intel, cl_mem_info_intel, cl_mem_migration_flags, cl_mem_properties_intel,
    cl_uint, cl_unified_shared_memory_type_intel,
};
use trefoil::Command;

use super::allocations::Terms;
use super::map::check_migration_flags;
use super::svm;
use crate::context::Context;
use crate::enqueue::Enqueue;
use crate::error::{ClResult, refusal, require, unknown_query};
use crate::ffi::{created, property_list, status};
use crate::info::{Info, answer};
use crate::object::Kind;

const PLACEMENT: cl_mem_alloc_flags_intel =
    cl::CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | cl::CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL;

unsafe fn allocate(
    kind: cl_unified_shared_memory_type_intel,
    context: cl_context,
    device: Option<cl_device_id>,
    properties: *const cl_mem_properties_intel,
    size: usize,
    alignment: cl_uint,
) -> ClResult<*mut c_void> {
    let context = Context::get(context)?;
    let device = device.map(|handle| context.devices.get(handle, "context")).transpose()?;
    let flags = match property_list(properties)[..] {
        [] | [_] => 0,
        [cl::CL_MEM_ALLOC_FLAGS_INTEL, flags, _] => flags,
        ref others => {
            return Err(refusal!(
                InvalidProperty,
                "an allocation cannot have the properties {others:x?}"
            ));
        }
    };
    let most_placements = u32::from(kind == cl::CL_MEM_TYPE_SHARED_INTEL);
    let is_valid = flags & !(cl::CL_MEM_ALLOC_WRITE_COMBINED_INTEL | PLACEMENT) == 0
        && (flags & PLACEMENT).count_ones() <= most_placements;
    require!(
        is_valid,
        InvalidProperty,
        "this kind of allocation cannot have the flags {flags:#x}"
    )?;
    let terms = Terms { kind, device: device.map(|(device, _)| device), flags };
    context.allocations.allocate(
        terms,
        kind != cl::CL_MEM_TYPE_DEVICE_INTEL,
        size,
        alignment as usize,
    )
}

pub unsafe extern "C" fn host_mem_alloc(
    context: cl_context,
    properties: *const cl_mem_properties_intel,
    size: usize,
    alignment: cl_uint,
    errcode: *mut cl_int,
) -> *mut c_void {
    created("clHostMemAllocINTEL", errcode, || {
        allocate(cl::CL_MEM_TYPE_HOST_INTEL, context, None, properties, size, alignment)
    })
}

pub unsafe extern "C" fn device_mem_alloc(
    context: cl_context,
    device: cl_device_id,
    properties: *const cl_mem_properties_intel,
    size: usize,
    alignment: cl_uint,
    errcode: *mut cl_int,
) -> *mut c_void {
    created("clDeviceMemAllocINTEL", errcode, || {
        allocate(cl::CL_MEM_TYPE_DEVICE_INTEL, context, Some(device), properties, size, alignment)
    })
}

pub unsafe extern "C" fn shared_mem_alloc(
    context: cl_context,
    device: cl_device_id,
    properties: *const cl_mem_properties_intel,
    size: usize,
    alignment: cl_uint,
    errcode: *mut cl_int,
) -> *mut c_void {
    let device = Some(device).filter(|device| !device.is_null());
    created("clSharedMemAllocINTEL", errcode, || {
        allocate(cl::CL_MEM_TYPE_SHARED_INTEL, context, device, properties, size, alignment)
    })
}

pub extern "C" fn mem_free(context: cl_context, start: *mut c_void) -> cl_int {
    status("clMemFreeINTEL", || Context::get(context)?.allocations.free_unified(start))
}

pub extern "C" fn mem_blocking_free(context: cl_context, start: *mut c_void) -> cl_int {
    status("clMemBlockingFreeINTEL", || {
        let context = Context::get(context)?;
        context.allocations.wait_for_users(start.addr());
        context.allocations.free_unified(start)
    })
}

pub unsafe extern "C" fn get_mem_alloc_info(
    context: cl_context,
    pointer: *const c_void,
    name: cl_mem_info_intel,
    capacity: usize,
    output: *mut c_void,
    size: *mut usize,
) -> cl_int {
    answer("clGetMemAllocInfoINTEL", capacity, output, size, || {
        let found = Context::get(context)?.allocations.find(pointer.addr());
        let (addresses, terms) =
            found.filter(|(_, terms)| terms.is_unified()).unwrap_or((0..0, Terms::SVM));
        Ok(match name {
            cl::CL_MEM_ALLOC_TYPE_INTEL => Info::of(terms.kind),
            cl::CL_MEM_ALLOC_BASE_PTR_INTEL => Info::of(addresses.start),
            cl::CL_MEM_ALLOC_SIZE_INTEL => Info::of(addresses.len()),
            cl::CL_MEM_ALLOC_DEVICE_INTEL => {
                Info::pointer(terms.device.map(|device| device.handle()).unwrap_or_default())
            }
            _ if cl_mem_properties_intel::from(name) == cl::CL_MEM_ALLOC_FLAGS_INTEL => {
                Info::of(terms.flags)
            }
            _ => return Err(unknown_query(name)),
        })
    })
}

pub unsafe extern "C" fn enqueue_mem_fill(
    queue: cl_command_queue,
    start: *mut c_void,
    pattern: *const c_void,
    pattern_size: usize,
    size: usize,
    wait_count: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    status("clEnqueueMemFillINTEL", || {
        let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?;
        svm::fill(enqueue, cl::CL_COMMAND_MEMFILL_INTEL, start, pattern, pattern_size, size)
    })
}

pub unsafe extern "C" fn enqueue_memset(
    queue: cl_command_queue,
    start: *mut c_void,
    value: cl_int,
    size: usize,
    wait_count: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    let byte = value as u8;
    enqueue_mem_fill(
        queue,
        start,
        ptr::from_ref(&byte).cast(),
        1,
        size,
        wait_count,
        wait_list,
        event,
    )
}

pub unsafe extern "C" fn enqueue_memcpy(
    queue: cl_command_queue,
    blocking: cl_bool,
    destination: *mut c_void,
    source: *const c_void,
    size: usize,
    wait_count: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    status("clEnqueueMemcpyINTEL", || {
        let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?.blocking(blocking);
        svm::copy(enqueue, cl::CL_COMMAND_MEMCPY_INTEL, destination, source, size)
    })
}

pub unsafe extern "C" fn enqueue_migrate_mem(
    queue: cl_command_queue,
    _: *const c_void,
    _: usize,
    flags: cl_mem_migration_flags,
    wait_count: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    status("clEnqueueMigrateMemINTEL", || {
        let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?;
        check_migration_flags(flags)?;
        enqueue.submit(cl::CL_COMMAND_MIGRATEMEM_INTEL, Command::nothing())
    })
}

/// The extension defines no advice, and all memory is as near as it can be.
pub unsafe extern "C" fn enqueue_mem_advise(
    queue: cl_command_queue,
    _: *const c_void,
    _: usize,
    _: cl_uint,
    wait_count: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    status("clEnqueueMemAdviseINTEL", || {
        Enqueue::new(queue, wait_count, wait_list, event)?
            .submit(cl::CL_COMMAND_MEMADVISE_INTEL, Command::nothing())
    })
}
