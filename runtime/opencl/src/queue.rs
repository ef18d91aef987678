//! Command queues, and the commands that only order others.

use std::ffi::c_void;

use opencl_sys::{
    self as cl, cl_command_queue, cl_command_queue_info, cl_command_queue_properties, cl_context,
    cl_device_id, cl_event, cl_int, cl_queue_properties, cl_uint,
};
use trefoil::Command;

use crate::context::Context;
use crate::device::DEVICE;
use crate::enqueue::Enqueue;
use crate::error::{ClError, ClResult, require};
use crate::event::Event;
use crate::ffi::{array, created, properties, property_list, status};
use crate::info::{Info, answer};
use crate::object::{Kind, Ref};

pub const SUPPORTED: cl_command_queue_properties =
    cl::CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | cl::CL_QUEUE_PROFILING_ENABLE;
const ON_DEVICE: cl_command_queue_properties =
    cl::CL_QUEUE_ON_DEVICE | cl::CL_QUEUE_ON_DEVICE_DEFAULT;

pub struct Queue {
    pub context: Ref<Context>,
    pub commands: trefoil::Queue,
    flags: cl_command_queue_properties,
    properties: Vec<cl_queue_properties>,
}

impl Kind for Queue {
    const INVALID: ClError = ClError::InvalidCommandQueue;
}

impl Queue {
    fn new(
        context: Ref<Context>,
        flags: cl_command_queue_properties,
        properties: Vec<cl_queue_properties>,
    ) -> ClResult<Self> {
        require(flags & !(SUPPORTED | ON_DEVICE) == 0, ClError::InvalidValue)?;
        require(flags & ON_DEVICE == 0, ClError::InvalidQueueProperties)?;
        let commands = if flags & cl::CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0 {
            context.device.queue()
        } else {
            context.device.out_of_order_queue()
        };
        Ok(Self { context, commands, flags, properties })
    }

    pub fn is_profiling(&self) -> bool {
        self.flags & cl::CL_QUEUE_PROFILING_ENABLE != 0
    }
}

pub unsafe extern "C" fn create_command_queue(
    context: cl_context,
    device: cl_device_id,
    flags: cl_command_queue_properties,
    errcode: *mut cl_int,
) -> cl_command_queue {
    created(errcode, || {
        let context = Context::get(context)?;
        DEVICE.check(device)?;
        Ok(Queue::new(context, flags, Vec::new())?.create())
    })
}

pub unsafe extern "C" fn create_command_queue_with_properties(
    context: cl_context,
    device: cl_device_id,
    list: *const cl_queue_properties,
    errcode: *mut cl_int,
) -> cl_command_queue {
    created(errcode, || {
        let context = Context::get(context)?;
        DEVICE.check(device)?;
        let list = property_list(list);
        let mut flags = 0;
        let mut has_size = false;
        for &[name, value] in properties(&list).ok_or(ClError::InvalidValue)? {
            match cl_uint::try_from(name) {
                Ok(cl::CL_QUEUE_PROPERTIES) => flags = value,
                Ok(cl::CL_QUEUE_SIZE) => has_size = true,
                _ => return Err(ClError::InvalidValue),
            }
        }
        // Only a queue on the device has a size.
        require(!has_size || flags & ON_DEVICE != 0, ClError::InvalidValue)?;
        Ok(Queue::new(context, flags, list)?.create())
    })
}

pub unsafe extern "C" fn get_command_queue_info(
    queue: cl_command_queue,
    name: cl_command_queue_info,
    capacity: usize,
    output: *mut c_void,
    size: *mut usize,
) -> cl_int {
    answer(capacity, output, size, || {
        let queue = Queue::get(queue)?;
        Ok(match name {
            cl::CL_QUEUE_CONTEXT => Info::pointer(queue.context.handle()),
            cl::CL_QUEUE_DEVICE => Info::pointer(DEVICE.handle()),
            cl::CL_QUEUE_REFERENCE_COUNT => Info::of(queue.references()),
            cl::CL_QUEUE_PROPERTIES => Info::of(queue.flags),
            cl::CL_QUEUE_PROPERTIES_ARRAY => Info::list(&queue.properties),
            cl::CL_QUEUE_DEVICE_DEFAULT => Info::pointer(std::ptr::null_mut()),
            cl::CL_QUEUE_SIZE => return Err(ClError::InvalidCommandQueue),
            _ => return Err(ClError::InvalidValue),
        })
    })
}

/// Commands start as soon as they can, so there is nothing to flush.
pub extern "C" fn flush(queue: cl_command_queue) -> cl_int {
    status(|| Queue::get(queue).map(drop))
}

pub extern "C" fn finish(queue: cl_command_queue) -> cl_int {
    status(|| Queue::get(queue).map(|queue| queue.commands.finish()))
}

pub unsafe extern "C" fn enqueue_marker_with_wait_list(
    queue: cl_command_queue,
    wait_count: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    status(|| {
        Enqueue::new(queue, wait_count, wait_list, event)?
            .submit(cl::CL_COMMAND_MARKER, Command::marker())
    })
}

pub unsafe extern "C" fn enqueue_barrier_with_wait_list(
    queue: cl_command_queue,
    wait_count: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    status(|| {
        Enqueue::new(queue, wait_count, wait_list, event)?
            .submit(cl::CL_COMMAND_BARRIER, Command::barrier())
    })
}

pub unsafe extern "C" fn enqueue_marker(queue: cl_command_queue, event: *mut cl_event) -> cl_int {
    status(|| {
        let enqueue = Enqueue::new(queue, 0, std::ptr::null(), event)?;
        require(!event.is_null(), ClError::InvalidValue)?;
        enqueue.submit(cl::CL_COMMAND_MARKER, Command::marker())
    })
}

pub unsafe extern "C" fn enqueue_barrier(queue: cl_command_queue) -> cl_int {
    enqueue_barrier_with_wait_list(queue, 0, std::ptr::null(), std::ptr::null_mut())
}

pub unsafe extern "C" fn enqueue_wait_for_events(
    queue: cl_command_queue,
    count: cl_uint,
    events: *const cl_event,
) -> cl_int {
    status(|| {
        Queue::get(queue)?;
        array(events, count as usize)?.iter().try_for_each(|&event| Event::get(event).map(drop))?;
        Enqueue::new(queue, count, events, std::ptr::null_mut())?
            .submit(cl::CL_COMMAND_BARRIER, Command::barrier())
    })
}
