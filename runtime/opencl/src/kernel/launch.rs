//! Enqueueing a kernel, and asking what size its work-groups would have.

use opencl_sys::{
    self as cl, cl_command_queue, cl_command_type, cl_event, cl_int, cl_kernel, cl_uint,
};
use trefoil::{Argument, Error, NdRange};

use super::Kernel;
use super::arguments::Binding;
use crate::context::check_same;
use crate::device::complain;
use crate::enqueue::Enqueue;
use crate::error::{ClError, ClResult, require};
use crate::ffi::{array, status};
use crate::object::Kind;
use crate::queue::Queue;

pub unsafe extern "C" fn enqueue_nd_range_kernel(
    queue: cl_command_queue,
    kernel: cl_kernel,
    dimensions: cl_uint,
    offset: *const usize,
    global: *const usize,
    local: *const usize,
    wait_count: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    status(|| {
        let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?;
        let kernel = Kernel::get(kernel)?;
        let range = read_range(dimensions, offset, global, local)?;
        launch(enqueue, &kernel, &range, cl::CL_COMMAND_NDRANGE_KERNEL)
    })
}

unsafe fn read_range(
    dimensions: cl_uint,
    offset: *const usize,
    global: *const usize,
    local: *const usize,
) -> ClResult<NdRange> {
    require((1..=3).contains(&dimensions), ClError::InvalidWorkDimension)?;
    let sides = |start| array(start, dimensions as usize).ok();

    // No global size means no work-items.
    let mut range = NdRange::new(sides(global).unwrap_or(&[0; 3][..dimensions as usize]))?;
    if let Some(offset) = sides(offset) {
        range = range.with_offset(offset)?;
    }
    if let Some(local) = sides(local) {
        range = range.with_local(local)?;
    }
    Ok(range)
}

pub unsafe extern "C" fn get_kernel_suggested_local_work_size(
    queue: cl_command_queue,
    kernel: cl_kernel,
    dimensions: cl_uint,
    offset: *const usize,
    global: *const usize,
    suggested: *mut usize,
) -> cl_int {
    status(|| {
        let (queue, kernel) = (Queue::get(queue)?, Kernel::get(kernel)?);
        check_same(&queue.context, &kernel.program.context)?;
        require(kernel.bindings.lock().iter().all(Option::is_some), ClError::InvalidKernelArgs)?;
        let range = read_range(dimensions, offset, global, std::ptr::null())?;
        let has_items = array(global, dimensions as usize).is_ok_and(|sides| !sides.contains(&0));
        require(has_items, ClError::InvalidGlobalWorkSize)?;
        require(!suggested.is_null(), ClError::InvalidValue)?;
        let local = kernel.entry.local_size(&range)?;
        suggested.copy_from_nonoverlapping(local.as_ptr(), dimensions as usize);
        Ok(())
    })
}

pub unsafe extern "C" fn enqueue_task(
    queue: cl_command_queue,
    kernel: cl_kernel,
    wait_count: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    status(|| {
        let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?;
        let kernel = Kernel::get(kernel)?;
        launch(enqueue, &kernel, &NdRange::new(&[1])?.with_local(&[1])?, cl::CL_COMMAND_TASK)
    })
}

fn launch(
    mut enqueue: Enqueue,
    kernel: &Kernel,
    range: &NdRange,
    kind: cl_command_type,
) -> ClResult {
    check_same(&enqueue.queue.context, &kernel.program.context)?;
    let bindings = kernel.bindings.lock().clone();
    let arguments = bindings.into_iter().map(|binding| resolve(binding, &mut enqueue));
    let arguments = arguments.collect::<ClResult<Vec<_>>>()?;
    let command = kernel.entry.launch(&arguments, range).inspect_err(|error| {
        // A wrong work size has its own code. The rest share `CL_OUT_OF_RESOURCES`.
        if !matches!(error, Error::Range(_)) {
            complain(error);
        }
    })?;
    enqueue.submit(kind, command)
}

/// Fails if the argument was never set, or its memory has been released since.
fn resolve(binding: Option<Binding>, enqueue: &mut Enqueue) -> ClResult<Argument> {
    match binding.ok_or(ClError::InvalidKernelArgs)? {
        Binding::Plain(argument) => Ok(argument),
        Binding::Memory(memory) => {
            let memory = memory.upgrade().ok_or(ClError::InvalidKernelArgs)?;
            enqueue.uses(&memory)?;
            Ok(match &memory.texels {
                Some(texels) => Argument::Image(texels.image.clone()),
                None => Argument::Buffer(memory.for_kernel()),
            })
        }
        Binding::Shared(address) => {
            let block = enqueue.queue.context.device.shared_memory().find(address);
            let block = block.ok_or(ClError::InvalidKernelArgs)?;
            let std::ops::Range { start, end } = block.addresses();
            Ok(Argument::Buffer(block.slice(address - start, end - address)?))
        }
    }
}
