//! Command queues, and the commands that only order others.

use std::ffi::c_void;

use opencl_sys::{
    self as cl, cl_command_queue, cl_command_queue_info, cl_command_queue_properties, cl_context,
    cl_device_id, cl_event, cl_int, cl_queue_properties, cl_uint,
};
use trefoil::Command;

use crate::context::Context;
use crate::device::Device;
use crate::enqueue::Enqueue;
use crate::error::{ClError, ClResult, refusal, require, unknown_query};
use crate::event::Event;
use crate::ffi::{array, created, properties, property_list, status};
use crate::info::{Info, answer};
use crate::object::{Kind, Object, Ref};

pub const SUPPORTED: cl_command_queue_properties =
    cl::CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | cl::CL_QUEUE_PROFILING_ENABLE;
const ON_DEVICE: cl_command_queue_properties =
    cl::CL_QUEUE_ON_DEVICE | cl::CL_QUEUE_ON_DEVICE_DEFAULT;

pub struct Queue {
    pub context: Ref<Context>,
    pub device: Ref<Device>,
    pub commands: trefoil::Queue,
    flags: cl_command_queue_properties,
    properties: Vec<cl_queue_properties>,
}

impl Kind for Queue {
    const INVALID: ClError = ClError::InvalidCommandQueue;
    const NAME: &str = "CommandQueue";
    const NOUN: &str = "command-queue";

    fn context_of(object: &Object<Self>) -> cl_context {
        object.context.handle()
    }
}

impl Queue {
    fn new(
        context: Ref<Context>,
        device: Ref<Device>,
        flags: cl_command_queue_properties,
        properties: Vec<cl_queue_properties>,
    ) -> ClResult<Self> {
        require!(
            flags & !(SUPPORTED | ON_DEVICE) == 0,
            InvalidValue,
            "the properties {flags:#x} are unknown"
        )?;
        require!(
            flags & ON_DEVICE == 0,
            InvalidQueueProperties,
            "queues on the device are not supported"
        )?;
        let commands = device.queue(flags & cl::CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0);
        Ok(Self { context, device, commands, flags, properties })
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
    created("clCreateCommandQueue", errcode, || {
        let context = Context::get(context)?;
        let (device, _) = context.devices.get(device, "context")?;
        Ok(Queue::new(context, device, flags, Vec::new())?.create())
    })
}

pub unsafe extern "C" fn create_command_queue_with_properties(
    context: cl_context,
    device: cl_device_id,
    list: *const cl_queue_properties,
    errcode: *mut cl_int,
) -> cl_command_queue {
    created("clCreateCommandQueueWithProperties", errcode, || {
        let context = Context::get(context)?;
        let (device, _) = context.devices.get(device, "context")?;
        let list = property_list(list);
        let mut flags = 0;
        let mut has_size = false;
        for &[name, value] in
            properties(&list).ok_or_else(|| refusal!(InvalidValue, "a property is given twice"))?
        {
            match cl_uint::try_from(name) {
                Ok(cl::CL_QUEUE_PROPERTIES) => flags = value,
                Ok(cl::CL_QUEUE_SIZE) => has_size = true,
                _ if is_hint(name, value) => {}
                _ => {
                    return Err(refusal!(
                        InvalidValue,
                        "{name:#x} is not a property of a queue, or cannot be {value:#x}"
                    ));
                }
            }
        }

        require!(
            !has_size || flags & ON_DEVICE != 0,
            InvalidValue,
            "only a queue on the device has a size"
        )?;
        Ok(Queue::new(context, device, flags, list)?.create())
    })
}

/// A priority or a throttle, which is high, medium or low. All queues are served alike.
fn is_hint(name: cl_queue_properties, value: cl_queue_properties) -> bool {
    let levels = [
        cl::CL_QUEUE_PRIORITY_HIGH_KHR,
        cl::CL_QUEUE_PRIORITY_MED_KHR,
        cl::CL_QUEUE_PRIORITY_LOW_KHR,
    ];
    matches!(name, cl::CL_QUEUE_PRIORITY_KHR | cl::CL_QUEUE_THROTTLE_KHR)
        && levels.map(cl_queue_properties::from).contains(&value)
}

pub unsafe extern "C" fn get_command_queue_info(
    queue: cl_command_queue,
    name: cl_command_queue_info,
    capacity: usize,
    output: *mut c_void,
    size: *mut usize,
) -> cl_int {
    answer("clGetCommandQueueInfo", capacity, output, size, || {
        let queue = Queue::get(queue)?;
        Ok(match name {
            cl::CL_QUEUE_CONTEXT => Info::pointer(queue.context.handle()),
            cl::CL_QUEUE_DEVICE => Info::pointer(queue.device.handle()),
            cl::CL_QUEUE_REFERENCE_COUNT => Info::of(queue.references()),
            cl::CL_QUEUE_PROPERTIES => Info::of(queue.flags),
            cl::CL_QUEUE_PROPERTIES_ARRAY => Info::list(&queue.properties),
            cl::CL_QUEUE_DEVICE_DEFAULT => Info::pointer(std::ptr::null_mut()),
            cl::CL_QUEUE_SIZE => {
                return Err(refusal!(InvalidCommandQueue, "only a queue on the device has a size"));
            }
            _ => return Err(unknown_query(name)),
        })
    })
}

/// Commands start as soon as they can, so there is nothing to flush.
pub extern "C" fn flush(queue: cl_command_queue) -> cl_int {
    status("clFlush", || Queue::get(queue).map(drop))
}

pub extern "C" fn finish(queue: cl_command_queue) -> cl_int {
    status("clFinish", || Queue::get(queue).map(|queue| queue.commands.finish()))
}

pub unsafe extern "C" fn enqueue_marker_with_wait_list(
    queue: cl_command_queue,
    wait_count: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    status("clEnqueueMarkerWithWaitList", || {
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
    status("clEnqueueBarrierWithWaitList", || {
        Enqueue::new(queue, wait_count, wait_list, event)?
            .submit(cl::CL_COMMAND_BARRIER, Command::barrier())
    })
}

pub unsafe extern "C" fn enqueue_marker(queue: cl_command_queue, event: *mut cl_event) -> cl_int {
    status("clEnqueueMarker", || {
        let enqueue = Enqueue::new(queue, 0, std::ptr::null(), event)?;
        require!(!event.is_null(), InvalidValue, "there is nowhere to put the event")?;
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
    status("clEnqueueWaitForEvents", || {
        Queue::get(queue)?;
        array(events, count as usize, "the list of events")?
            .iter()
            .try_for_each(|&event| Event::get(event).map(drop))?;
        Enqueue::new(queue, count, events, std::ptr::null_mut())?
            .submit(cl::CL_COMMAND_BARRIER, Command::barrier())
    })
}
