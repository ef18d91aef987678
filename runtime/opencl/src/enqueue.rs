//! What all `clEnqueue*` calls share: a queue, a wait list, and an event to hand back. The
//! `clCommand*` calls, which record the same commands, share it too.

use opencl_sys::{
    self as cl, cl_bool, cl_command_queue, cl_command_type, cl_event, cl_mem, cl_uint,
};
use trefoil::{Command, Error, Stage, Step};

use crate::command_buffer::Recorder;
use crate::context::{Context, check_same};
use crate::device::complain;
use crate::error::{ClError, ClResult, Refusal, require};
use crate::event::Event;
use crate::ffi::{optional_array, put};
use crate::memory::Memory;
use crate::memory::allocations::Reach;
use crate::object::{Kind, Ref};
use crate::queue::Queue;

pub struct Enqueue {
    pub queue: Ref<Queue>,
    pub uses: Uses,
    destination: Destination,
    blocking: bool,
}

/// The memory that a command uses.
#[derive(Clone, Default)]
pub struct Uses {
    /// These must outlive it.
    pub objects: Vec<Ref<Memory>>,
    pub reach: Reach,
}

impl Uses {
    pub fn add(&mut self, memory: Ref<Memory>) {
        if memory.lies_in_allocation() {
            self.reach.add(memory.buffer.addresses().start);
        }
        self.objects.push(memory);
    }

    /// An address may be in an allocation, or in a buffer whose address was asked for.
    pub fn add_address(&mut self, context: &Context, address: usize) {
        self.reach.add(address);
        self.objects.extend(context.allocations.buffer_at(address));
    }
}

enum Destination {
    Queue { after: Vec<trefoil::Event>, event: *mut cl_event },
    CommandBuffer(Recorder),
}

impl Enqueue {
    /// `event` is written when the command is submitted.
    pub unsafe fn new(
        queue: cl_command_queue,
        wait_count: cl_uint,
        wait_list: *const cl_event,
        event: *mut cl_event,
    ) -> ClResult<Self> {
        Self::on(Queue::get(queue)?, wait_count, wait_list, event)
    }

    pub unsafe fn on(
        queue: Ref<Queue>,
        wait_count: cl_uint,
        wait_list: *const cl_event,
        event: *mut cl_event,
    ) -> ClResult<Self> {
        let invalid = |refusal: Refusal| refusal.coded(ClError::InvalidEventWaitList);
        let waited = |&handle| {
            let event = Event::get(handle).map_err(invalid)?;
            check_same(&event.context, &queue.context)?;
            Ok(event.progress().clone())
        };
        let wait_list = optional_array(wait_list, wait_count, "the wait list").map_err(invalid)?;
        let after = wait_list.iter().map(waited).collect::<ClResult<_>>()?;
        let destination = Destination::Queue { after, event };
        Ok(Self { queue, uses: Uses::default(), destination, blocking: false })
    }

    pub fn recording(recorder: Recorder) -> Self {
        let queue = recorder.buffer.queue.clone();
        let destination = Destination::CommandBuffer(recorder);
        Self { queue, uses: Uses::default(), destination, blocking: false }
    }

    pub fn blocking(self, blocking: cl_bool) -> Self {
        Self { blocking: blocking != cl::CL_FALSE, ..self }
    }

    /// Looks up a memory object that the command will use.
    pub fn memory(&mut self, handle: cl_mem) -> ClResult<Ref<Memory>> {
        let memory = Memory::get(handle)?;
        check_same(&memory.context, &self.queue.context)?;
        self.uses.add(memory.clone());
        Ok(memory)
    }

    /// Like [`Self::memory`], for a command that takes no image.
    pub fn buffer(&mut self, handle: cl_mem) -> ClResult<Ref<Memory>> {
        let memory = self.memory(handle)?;
        require!(
            memory.texels.is_none(),
            InvalidMemObject,
            "the memory object is an image, not a buffer"
        )?;
        Ok(memory)
    }

    pub fn submit(self, kind: cl_command_type, command: Command) -> ClResult {
        let (after, event) = match self.destination {
            Destination::Queue { after, event } => (after, event),
            Destination::CommandBuffer(recorder) => {
                return recorder.record(Step::transfer(command)?, self.uses);
            }
        };
        // The queue, and with it the context, lives until its last command has run.
        let mut command = command.keeping(self.queue.clone());
        for memory in self.uses.objects {
            command = command.keeping(memory);
        }
        let progress = self.queue.commands.submit(command, &after);
        self.queue.context.allocations.note_use(self.uses.reach, &progress);
        if matches!(
            kind,
            cl::CL_COMMAND_NDRANGE_KERNEL | cl::CL_COMMAND_TASK | cl::CL_COMMAND_COMMAND_BUFFER_KHR
        ) {
            // The event's code cannot say what ran out, and few programs look at it.
            progress.unseen().when(Stage::Finished, |outcome| {
                if let Err(error @ (Error::Resources(_) | Error::OutOfMemory(_))) = outcome {
                    complain(error);
                }
            });
        }
        if self.blocking {
            progress.wait()?;
        }
        if !event.is_null() {
            // SAFETY: whoever made this vouched for the pointer.
            unsafe { put(event, Event::of_command(self.queue, kind, progress).create()) };
        }
        Ok(())
    }
}
