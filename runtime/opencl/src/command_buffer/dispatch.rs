//! Recorded launches.

use std::ffi::c_void;
use std::sync::{Arc, Weak};

use opencl_sys::{
    self as cl, cl_command_buffer_khr, cl_command_properties_khr, cl_command_queue, cl_context,
    cl_int, cl_kernel, cl_mutable_command_info_khr, cl_mutable_command_khr,
    cl_mutable_dispatch_fields_khr, cl_sync_point_khr, cl_uint,
};
use trefoil::Step;

use super::{CommandBuffer, Contents, NO_MORE_GROUPS, Recorded, Recorder};
use crate::context::check_same;
use crate::enqueue::Uses;
use crate::error::{ClError, ClResult, refusal, require, unknown_query};
use crate::ffi::{properties, property_list, put, status};
use crate::info::{Info, answer};
use crate::kernel::Kernel;
use crate::kernel::arguments::Bindings;
use crate::kernel::launch::{Sizes, refused};
use crate::object::{Kind, Object, Ref};
use crate::queue::Queue;

pub(super) const UPDATABLE: cl_mutable_dispatch_fields_khr =
    cl::CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR
        | cl::CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR
        | cl::CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR
        | cl::CL_MUTABLE_DISPATCH_ARGUMENTS_KHR
        | cl::CL_MUTABLE_DISPATCH_EXEC_INFO_KHR;

/// What a recorded launch is made from.
#[derive(Clone)]
pub(super) struct Dispatch {
    pub handle: Ref<MutableCommand>,
    pub bindings: Bindings,
    pub sizes: Sizes,
}

/// The part of a recorded launch that never changes. It lives as long as its command buffer.
pub(super) struct MutableCommand {
    buffer: Weak<Object<CommandBuffer>>,
    pub kernel: Ref<Kernel>,
    pub updatable: cl_mutable_dispatch_fields_khr,
    properties: Vec<cl_command_properties_khr>,
}

impl Kind for MutableCommand {
    const INVALID: ClError = ClError::InvalidMutableCommandKhr;
    const NAME: &str = "MutableCommandKHR";
    const NOUN: &str = "mutable command";

    fn context_of(object: &Object<Self>) -> cl_context {
        object.kernel.program.context.handle()
    }
}

impl Dispatch {
    /// Checks the launch, and makes it if all arguments are there.
    pub fn recorded(self, queue: &Queue) -> ClResult<(Recorded, Uses)> {
        let (kernel, range) = (&self.handle.kernel, self.sizes.range()?);
        let entry = kernel.entry_on(&queue.device)?;
        let mut uses = Uses::default();
        let can_wait = self.handle.updatable & cl::CL_MUTABLE_DISPATCH_ARGUMENTS_KHR != 0;
        let step = if can_wait && !self.bindings.are_complete() {
            entry.local_size(&range)?;
            None
        } else {
            let arguments = self.bindings.resolve(kernel, &mut uses)?;
            Some(Step::launch(entry, arguments, range).map_err(|error| refused(kernel, error))?)
        };
        Ok((Recorded { step, dispatch: Some(self) }, uses))
    }
}

impl Contents {
    /// The launch of this handle, and its place.
    pub(super) fn dispatch(&self, handle: &Ref<MutableCommand>) -> ClResult<(usize, &Dispatch)> {
        let mut commands = self.commands.iter().enumerate();
        let found = commands.find_map(|(at, command)| {
            let dispatch = command.dispatch.as_ref()?;
            Arc::ptr_eq(&dispatch.handle, handle).then_some((at, dispatch))
        });
        found.ok_or_else(|| {
            refusal!(InvalidMutableCommandKhr, "the command is of another command-buffer")
        })
    }
}

pub unsafe extern "C" fn command_nd_range_kernel(
    buffer: cl_command_buffer_khr,
    queue: cl_command_queue,
    list: *const cl_command_properties_khr,
    kernel: cl_kernel,
    dimensions: cl_uint,
    offset: *const usize,
    global: *const usize,
    local: *const usize,
    wait_count: cl_uint,
    wait_list: *const cl_sync_point_khr,
    sync_point: *mut cl_sync_point_khr,
    mutable: *mut cl_mutable_command_khr,
) -> cl_int {
    status("clCommandNDRangeKernelKHR", || {
        let recorder = Recorder::new(buffer, queue, wait_count, wait_list, sync_point)?;
        let (buffer, kernel) = (&recorder.buffer, Kernel::get(kernel)?);
        check_same(&buffer.queue.context, &kernel.program.context)?;
        let list = property_list(list);
        // Nothing could ever set a missing argument of a buffer that is not mutable.
        let (mut updatable, mut asserts) =
            (if buffer.is_mutable { UPDATABLE } else { 0 }, buffer.asserts);
        for &[name, value] in
            properties(&list).ok_or_else(|| refusal!(InvalidValue, "a property is given twice"))?
        {
            match name {
                cl::CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR if value & !UPDATABLE == 0 => {
                    updatable = value
                }
                cl::CL_MUTABLE_DISPATCH_ASSERTS_KHR if value & !NO_MORE_GROUPS == 0 => {
                    asserts |= value
                }
                _ => {
                    return Err(refusal!(
                        InvalidValue,
                        "{name:#x} is not a property of a launch, or cannot be {value:#x}"
                    ));
                }
            }
        }
        require!(
            asserts == 0 || !local.is_null(),
            InvalidValue,
            "a promise of no more work-groups needs a local size"
        )?;
        let sizes = Sizes::read(dimensions, offset, global, local)?;

        let bindings = kernel.bindings.lock().clone();
        let command =
            MutableCommand { buffer: Arc::downgrade(buffer), kernel, updatable, properties: list };
        let handle = command.create_unowned();
        let (recorded, uses) =
            Dispatch { handle: handle.clone(), bindings, sizes }.recorded(&buffer.queue)?;
        recorder.add(recorded, uses)?;
        put(mutable, handle.handle());
        Ok(())
    })
}

pub unsafe extern "C" fn get_mutable_command_info(
    command: cl_mutable_command_khr,
    name: cl_mutable_command_info_khr,
    capacity: usize,
    output: *mut c_void,
    size: *mut usize,
) -> cl_int {
    answer("clGetMutableCommandInfoKHR", capacity, output, size, || {
        let command = MutableCommand::get(command)?;
        let buffer = command.buffer.upgrade();
        let buffer = buffer.ok_or_else(|| {
            refusal!(InvalidMutableCommandKhr, "its command-buffer has been released")
        })?;
        let sizes = buffer.contents.lock().dispatch(&command)?.1.sizes;
        let sides =
            |sides: Option<[usize; 3]>| Info::list(&sides.unwrap_or_default()[..sizes.dimensions]);
        Ok(match name {
            cl::CL_MUTABLE_COMMAND_COMMAND_QUEUE_KHR => Info::pointer(buffer.queue.handle()),
            cl::CL_MUTABLE_COMMAND_COMMAND_BUFFER_KHR => Info::pointer(buffer.handle()),
            cl::CL_MUTABLE_COMMAND_COMMAND_TYPE_KHR => Info::of(cl::CL_COMMAND_NDRANGE_KERNEL),
            cl::CL_MUTABLE_COMMAND_PROPERTIES_ARRAY_KHR => Info::list(&command.properties),
            cl::CL_MUTABLE_DISPATCH_KERNEL_KHR => Info::pointer(command.kernel.handle()),
            cl::CL_MUTABLE_DISPATCH_DIMENSIONS_KHR => Info::of(sizes.dimensions as cl_uint),
            cl::CL_MUTABLE_DISPATCH_GLOBAL_WORK_OFFSET_KHR => sides(sizes.offset),
            cl::CL_MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR => sides(sizes.global),
            cl::CL_MUTABLE_DISPATCH_LOCAL_WORK_SIZE_KHR => sides(sizes.local),
            _ => return Err(unknown_query(name)),
        })
    })
}
