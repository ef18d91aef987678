//! Enqueueing a kernel, and asking what size its work-groups would have.

use opencl_sys::{
    self as cl, cl_command_queue, cl_command_type, cl_event, cl_int, cl_kernel, cl_uint,
};
use trefoil::{Error, NdRange, RangeError};

use super::Kernel;

use crate::context::check_same;
use crate::device::complain;
use crate::enqueue::Enqueue;
use crate::error::{ClResult, Refusal, require};
use crate::ffi::{nullable_array, status};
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
    status("clEnqueueNDRangeKernel", || {
        let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?;
        let kernel = Kernel::get(kernel)?;
        let range = Sizes::read(dimensions, offset, global, local)?.range()?;
        launch(enqueue, &kernel, &range, cl::CL_COMMAND_NDRANGE_KERNEL)
    })
}

/// The sizes of a launch as the application gives them, with 0 for each unused side.
#[derive(Clone, Copy)]
pub struct Sizes {
    pub dimensions: usize,
    pub offset: Option<[usize; 3]>,
    pub global: Option<[usize; 3]>,
    pub local: Option<[usize; 3]>,
}

impl Sizes {
    pub unsafe fn read(
        dimensions: cl_uint,
        offset: *const usize,
        global: *const usize,
        local: *const usize,
    ) -> ClResult<Self> {
        let dimensions = dimensions as usize;
        if !(1..=3).contains(&dimensions) {
            return Err(RangeError::Dimensions(dimensions).into());
        }
        let [offset, global, local] = [offset, global, local].map(|start| {
            let mut sides = [0; 3];
            sides[..dimensions].copy_from_slice(nullable_array(start, dimensions)?);
            Some(sides)
        });
        Ok(Self { dimensions, offset, global, local })
    }

    pub fn range(&self) -> ClResult<NdRange> {
        let used = ..self.dimensions;
        // No global size means no work-items.
        let mut range = NdRange::new(&self.global.unwrap_or_default()[used])?;
        if let Some(offset) = self.offset {
            range = range.with_offset(&offset[used])?;
        }
        if let Some(local) = self.local {
            range = range.with_local(&local[used])?;
        }
        Ok(range)
    }
}

pub unsafe extern "C" fn get_kernel_suggested_local_work_size(
    queue: cl_command_queue,
    kernel: cl_kernel,
    dimensions: cl_uint,
    offset: *const usize,
    global: *const usize,
    suggested: *mut usize,
) -> cl_int {
    status("clGetKernelSuggestedLocalWorkSize", || {
        let (queue, kernel) = (Queue::get(queue)?, Kernel::get(kernel)?);
        check_same(&queue.context, &kernel.program.context)?;
        let entry = kernel.entry_on(&queue.device)?;
        require!(
            kernel.bindings.lock().are_complete(),
            InvalidKernelArgs,
            "some arguments were never set"
        )?;
        let sizes = Sizes::read(dimensions, offset, global, std::ptr::null())?;
        let range = sizes.range()?;
        require!(
            !range.global().contains(&0),
            InvalidGlobalWorkSize,
            "the global size is null or 0"
        )?;
        require!(!suggested.is_null(), InvalidValue, "there is nowhere to put the size")?;
        let local = entry.local_size(&range)?;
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
    status("clEnqueueTask", || {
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
    let entry = kernel.entry_on(&enqueue.queue.device)?;
    let arguments = kernel.bindings.lock().resolve(kernel, &mut enqueue.uses)?;
    let command = entry.launch(&arguments, range).map_err(|error| refused(kernel, error))?;
    enqueue.submit(kind, command)
}

/// Why a launch of `kernel` could not be made.
pub fn refused(kernel: &Kernel, error: Error) -> Refusal {
    // A wrong work size has its own code. The rest share `CL_OUT_OF_RESOURCES`.
    match error {
        Error::Range(error) => {
            Refusal::new(error.clone().into(), format_args!("`{}`: {error}", kernel.name()))
        }
        _ => {
            complain(&error);
            error.into()
        }
    }
}
