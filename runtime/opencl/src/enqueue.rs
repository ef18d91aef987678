//! What all `clEnqueue*` calls share: a queue, a wait list, and an event to hand back.

use opencl_sys::{
    self as cl, cl_bool, cl_command_queue, cl_command_type, cl_event, cl_mem, cl_uint,
};
use trefoil::{Command, Error, Stage};

use crate::context::check_same;
use crate::device::complain;
use crate::error::{ClError, ClResult, require};
use crate::event::Event;
use crate::ffi::optional_array;
use crate::memory::Memory;
use crate::object::{Kind, Ref};
use crate::queue::Queue;

pub struct Enqueue<'a> {
    pub queue: Ref<Queue>,
    after: Vec<trefoil::Event>,
    event: Option<&'a mut std::mem::MaybeUninit<cl_event>>,
    blocking: bool,
    /// The memory objects that the command uses, which must outlive it.
    used: Vec<Ref<Memory>>,
}

impl Enqueue<'_> {
    pub unsafe fn new(
        queue: cl_command_queue,
        wait_count: cl_uint,
        wait_list: *const cl_event,
        event: *mut cl_event,
    ) -> ClResult<Self> {
        let queue = Queue::get(queue)?;
        let invalid = |_| ClError::InvalidEventWaitList;
        let waited = |&handle| {
            let event = Event::get(handle).map_err(invalid)?;
            check_same(&event.context, &queue.context)?;
            Ok(event.progress().clone())
        };
        let wait_list = optional_array(wait_list, wait_count).map_err(invalid)?;
        let after = wait_list.iter().map(waited).collect::<ClResult<_>>()?;
        let event = event.cast::<std::mem::MaybeUninit<cl_event>>().as_mut();
        Ok(Self { queue, after, event, blocking: false, used: Vec::new() })
    }

    pub fn blocking(self, blocking: cl_bool) -> Self {
        Self { blocking: blocking != cl::CL_FALSE, ..self }
    }

    /// Looks up a memory object that the command will use.
    pub fn memory(&mut self, handle: cl_mem) -> ClResult<Ref<Memory>> {
        let memory = Memory::get(handle)?;
        self.uses(&memory)?;
        Ok(memory)
    }

    /// Like [`Self::memory`], for a command that takes no image.
    pub fn buffer(&mut self, handle: cl_mem) -> ClResult<Ref<Memory>> {
        let memory = self.memory(handle)?;
        require(memory.texels.is_none(), ClError::InvalidMemObject)?;
        Ok(memory)
    }

    pub fn uses(&mut self, memory: &Ref<Memory>) -> ClResult {
        check_same(&memory.context, &self.queue.context)?;
        self.used.push(memory.clone());
        Ok(())
    }

    pub fn submit(self, kind: cl_command_type, command: Command) -> ClResult {
        // The queue, and with it the context, lives until its last command has run.
        let mut command = command.keeping(self.queue.clone());
        for memory in self.used {
            command = command.keeping(memory);
        }
        let progress = self.queue.commands.submit(command, &self.after);
        if kind == cl::CL_COMMAND_NDRANGE_KERNEL || kind == cl::CL_COMMAND_TASK {
            // The event's code cannot say what ran out, and few programs look at it.
            progress.when(Stage::Finished, |outcome| {
                if let Err(error @ (Error::Resources(_) | Error::OutOfMemory(_))) = outcome {
                    complain(error);
                }
            });
        }
        if self.blocking {
            progress.wait()?;
        }
        if let Some(event) = self.event {
            event.write(Event::of_command(self.queue, kind, progress).create());
        }
        Ok(())
    }
}
