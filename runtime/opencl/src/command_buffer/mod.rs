//! Command buffers. Their commands run in the order of recording, which satisfies any sync points.

pub mod dispatch;
pub mod record;
pub mod update;

use std::ffi::c_void;
use std::sync::Arc;

use opencl_sys::{
    self as cl, cl_bitfield, cl_command_buffer_info_khr, cl_command_buffer_khr,
    cl_command_buffer_properties_khr, cl_command_queue, cl_context, cl_device_info, cl_event,
    cl_int, cl_sync_point_khr, cl_uint,
};
use parking_lot::Mutex;
use trefoil::{Command, Step};

use self::dispatch::Dispatch;
use crate::context::check_same;
use crate::enqueue::{Enqueue, Uses};
use crate::error::{ClError, ClResult, refusal, require, unknown_query};
use crate::ffi::{array, created, optional_array, properties, property_list, put, status};
use crate::info::{Info, answer};
use crate::memory::svm::report_use_after_free;
use crate::object::{Kind, Object, Ref};
use crate::queue::{self, Queue};

/// `CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR`, which `opencl_sys` has wrong.
const DISPATCH_ASSERTS: cl_command_buffer_properties_khr = 0x12b7;
const FLAGS: cl_bitfield =
    cl::CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR | cl::CL_COMMAND_BUFFER_MUTABLE_KHR;
const NO_MORE_GROUPS: cl_bitfield = cl::CL_MUTABLE_DISPATCH_ASSERT_NO_ADDITIONAL_WORK_GROUPS_KHR;

pub struct CommandBuffer {
    pub queue: Ref<Queue>,
    properties: Vec<cl_command_buffer_properties_khr>,
    is_mutable: bool,
    asserts: cl_bitfield,
    contents: Mutex<Contents>,
}

impl Kind for CommandBuffer {
    const INVALID: ClError = ClError::InvalidCommandBufferKhr;
    const NAME: &str = "CommandBufferKHR";
    const NOUN: &str = "command-buffer";

    fn context_of(object: &Object<Self>) -> cl_context {
        object.queue.context.handle()
    }
}

#[derive(Default)]
struct Contents {
    /// A command's sync point is its place here, counting from one.
    commands: Vec<Recorded>,
    is_finalized: bool,
    /// What all the commands use. A replay holds it, since an update may come before that ends.
    uses: Arc<Vec<Uses>>,
}

struct Recorded {
    /// None for a launch that still lacks an argument.
    step: Option<Step>,
    dispatch: Option<Dispatch>,
}

impl Contents {
    fn state(&self) -> cl::cl_command_buffer_state_khr {
        if !self.is_finalized {
            cl::CL_COMMAND_BUFFER_STATE_RECORDING_KHR
        } else if self.commands.iter().all(|command| command.step.is_some()) {
            cl::CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR
        } else {
            cl::CL_COMMAND_BUFFER_STATE_FINALIZED_KHR
        }
    }

    fn check_recording(&self) -> ClResult {
        require!(!self.is_finalized, InvalidOperation, "the command-buffer has been finalised")
    }
}

/// A call that is about to record a command.
pub struct Recorder {
    pub buffer: Ref<CommandBuffer>,
    sync_point: *mut cl_sync_point_khr,
}

impl Recorder {
    /// `sync_point` is written when the command is recorded.
    unsafe fn new(
        buffer: cl_command_buffer_khr,
        queue: cl_command_queue,
        wait_count: cl_uint,
        wait_list: *const cl_sync_point_khr,
        sync_point: *mut cl_sync_point_khr,
    ) -> ClResult<Self> {
        let buffer = CommandBuffer::get(buffer)?;
        require!(
            queue.is_null(),
            InvalidCommandQueue,
            "the queue must be null, since a command-buffer has only one"
        )?;
        let awaited = optional_array(wait_list, wait_count, "the list of sync points")
            .map_err(|refusal| refusal.coded(ClError::InvalidSyncPointWaitListKhr))?;
        let contents = buffer.contents.lock();
        contents.check_recording()?;
        for &point in awaited {
            let exists = (1..=contents.commands.len()).contains(&(point as usize));
            require!(
                exists,
                InvalidSyncPointWaitListKhr,
                "{point} is no sync point of this command-buffer"
            )?;
        }
        drop(contents);
        Ok(Self { buffer, sync_point })
    }

    pub fn record(self, step: Step, uses: Uses) -> ClResult {
        self.add(Recorded { step: Some(step), dispatch: None }, uses)
    }

    fn add(&self, command: Recorded, uses: Uses) -> ClResult {
        let mut contents = self.buffer.contents.lock();
        contents.check_recording()?;
        contents.commands.push(command);
        Arc::make_mut(&mut contents.uses).push(uses);
        // SAFETY: whoever made this vouched for the pointer.
        unsafe { put(self.sync_point, contents.commands.len() as cl_sync_point_khr) };
        Ok(())
    }
}

pub fn device_query(name: cl_device_info) -> Option<Info> {
    Some(Info::of(match name {
        cl::CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR => {
            cl::CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR
                | cl::CL_COMMAND_BUFFER_CAPABILITY_SIMULTANEOUS_USE_KHR
        }
        cl::CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR => queue::SUPPORTED,
        cl::CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR => 0,
        cl::CL_DEVICE_MUTABLE_DISPATCH_CAPABILITIES_KHR => dispatch::UPDATABLE,
        _ => return None,
    }))
}

unsafe fn only_queue(count: cl_uint, queues: *const cl_command_queue) -> ClResult<Ref<Queue>> {
    require!(count == 1, InvalidValue, "a command-buffer has one queue, not {count}")?;
    Queue::get(array(queues, 1, "the list of queues")?[0])
}

pub unsafe extern "C" fn create_command_buffer(
    queue_count: cl_uint,
    queues: *const cl_command_queue,
    list: *const cl_command_buffer_properties_khr,
    errcode: *mut cl_int,
) -> cl_command_buffer_khr {
    created("clCreateCommandBufferKHR", errcode, || {
        let (queue, list) = (only_queue(queue_count, queues)?, property_list(list));
        let (mut flags, mut asserts) = (0, 0);
        for &[name, value] in
            properties(&list).ok_or_else(|| refusal!(InvalidValue, "a property is given twice"))?
        {
            match name {
                cl::CL_COMMAND_BUFFER_FLAGS_KHR if value & !FLAGS == 0 => flags = value,
                DISPATCH_ASSERTS if value & !NO_MORE_GROUPS == 0 => asserts = value,
                _ => {
                    return Err(refusal!(
                        InvalidValue,
                        "{name:#x} is not a property of a command-buffer, or cannot be {value:#x}"
                    ));
                }
            }
        }
        let is_mutable = flags & cl::CL_COMMAND_BUFFER_MUTABLE_KHR != 0;
        Ok(CommandBuffer {
            queue,
            properties: list,
            is_mutable,
            asserts,
            contents: Mutex::default(),
        }
        .create())
    })
}

pub extern "C" fn finalize_command_buffer(buffer: cl_command_buffer_khr) -> cl_int {
    status("clFinalizeCommandBufferKHR", || {
        let buffer = CommandBuffer::get(buffer)?;
        let mut contents = buffer.contents.lock();
        contents.check_recording()?;
        contents.is_finalized = true;
        Ok(())
    })
}

pub unsafe extern "C" fn enqueue_command_buffer(
    queue_count: cl_uint,
    queues: *const cl_command_queue,
    buffer: cl_command_buffer_khr,
    wait_count: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    status("clEnqueueCommandBufferKHR", || {
        let buffer = CommandBuffer::get(buffer)?;
        let queue = if queue_count == 0 && queues.is_null() {
            buffer.queue.clone()
        } else {
            only_queue(queue_count, queues)?
        };
        check_same(&queue.context, &buffer.queue.context)?;
        require!(
            Arc::ptr_eq(&queue.device, &buffer.queue.device),
            InvalidDevice,
            "the command-buffer was recorded for another device"
        )?;
        let mut enqueue = Enqueue::on(queue, wait_count, wait_list, event)?;

        let mut contents = buffer.contents.lock();
        let is_executable = contents.state() == cl::CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR;
        require!(
            is_executable,
            InvalidOperation,
            "the command-buffer is not finalised, or a launch lacks an argument"
        )?;
        let steps = contents.commands.iter_mut().filter_map(|command| command.step.as_mut());
        let replay = Command::replay(steps)?.keeping(contents.uses.clone());
        let context = &buffer.queue.context;
        for (command, Uses { reach, .. }) in contents.commands.iter().zip(contents.uses.iter()) {
            enqueue.uses.reach.extend(reach);
            // A launch reports that for itself, with its line.
            let is_freed = |&address: &usize| context.gpu.shared_memory().is_freed(address);
            if command.dispatch.is_none() && reach.addresses().iter().any(is_freed) {
                report_use_after_free(context);
            }
        }
        drop(contents);
        enqueue.submit(cl::CL_COMMAND_COMMAND_BUFFER_KHR, replay.keeping(buffer))
    })
}

pub unsafe extern "C" fn get_command_buffer_info(
    buffer: cl_command_buffer_khr,
    name: cl_command_buffer_info_khr,
    capacity: usize,
    output: *mut c_void,
    size: *mut usize,
) -> cl_int {
    answer("clGetCommandBufferInfoKHR", capacity, output, size, || {
        let buffer = CommandBuffer::get(buffer)?;
        Ok(match name {
            cl::CL_COMMAND_BUFFER_QUEUES_KHR => Info::pointer(buffer.queue.handle()),
            cl::CL_COMMAND_BUFFER_NUM_QUEUES_KHR => Info::of::<cl_uint>(1),
            cl::CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR => Info::of(buffer.references()),
            cl::CL_COMMAND_BUFFER_STATE_KHR => Info::of(buffer.contents.lock().state()),
            cl::CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR => Info::list(&buffer.properties),
            cl::CL_COMMAND_BUFFER_CONTEXT_KHR => Info::pointer(buffer.queue.context.handle()),
            _ => return Err(unknown_query(name)),
        })
    })
}
