//! Reading, writing, copying, filling and mapping images.

use std::ffi::c_void;
use std::sync::Arc;

use opencl_sys::{
    self as cl, cl_bool, cl_command_queue, cl_event, cl_int, cl_map_flags, cl_mem, cl_uint,
};
use trefoil::{Buffer, ChannelOrder, Command, Rect};

use trefoil::nir::ImageShape;

use super::{has_slices, pitches_by_axis};
use crate::enqueue::Enqueue;
use crate::error::{ClResult, require};
use crate::ffi::{created, put, status};
use crate::memory::Memory;
use crate::memory::host::{HostPointer, HostTransfer};
use crate::memory::map::map;
use crate::memory::transfer::{rect, triple};
use crate::object::Ref;

/// A box of texels that lies inside its image.
struct Part<'m> {
    memory: &'m Memory,
    rect: Rect,
    /// Its bytes, rows and slices.
    size: [usize; 3],
}

impl<'m> Part<'m> {
    unsafe fn new(
        memory: &'m Memory,
        origin: *const usize,
        region: *const usize,
    ) -> ClResult<Self> {
        let (rect, size) =
            memory.texels()?.image.layout().rect(triple(origin)?, triple(region)?)?;
        Ok(Self { memory, rect, size })
    }

    fn place(&self) -> (&Buffer, Rect) {
        (&self.memory.buffer, self.rect)
    }

    /// The same box in the host's memory.
    unsafe fn in_host(&self, row_pitch: usize, slice_pitch: usize) -> ClResult<Rect> {
        require!(
            row_pitch == 0 || row_pitch >= self.size[0],
            InvalidValue,
            "a row pitch of {row_pitch} is less than the {} bytes of a row",
            self.size[0]
        )?;
        let [rows, slices] = pitches_by_axis(self.memory.texels()?.shape(), row_pitch, slice_pitch);
        rect([0; 3].as_ptr(), rows, slices, self.size)
    }

    /// The same box with no gaps, `offset` bytes into a buffer. Nothing may be copied between a 1D
    /// image buffer and the buffer that it was made from.
    fn packed_in<'b>(
        &self,
        buffer: &'b Ref<Memory>,
        offset: usize,
    ) -> ClResult<(&'b Buffer, Rect)> {
        let is_over_it = self.memory.texels()?.shape() == ImageShape::Buffer
            && self.memory.parent.as_ref().is_some_and(|own| Arc::ptr_eq(own, buffer));
        require!(!is_over_it, InvalidMemObject, "the image was made from this very buffer")?;
        let [width, rows, _] = self.size;
        let rect = Rect { origin: [offset, 0, 0], row_pitch: width, slice_pitch: width * rows };
        Ok((&buffer.buffer, rect))
    }
}

pub unsafe extern "C" fn enqueue_read_or_write_image<P: HostPointer>(
    queue: cl_command_queue,
    image: cl_mem,
    blocking: cl_bool,
    origin: *const usize,
    region: *const usize,
    row_pitch: usize,
    slice_pitch: usize,
    host: P,
    wait_count: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    status(format_args!("clEnqueue{}Image", P::VERB), || {
        let mut enqueue = Enqueue::new(queue, wait_count, wait_list, event)?.blocking(blocking);
        let memory = &enqueue.memory(image)?;
        let part = Part::new(memory, origin, region)?;
        let in_host = part.in_host(row_pitch, slice_pitch)?;
        let kinds = [cl::CL_COMMAND_READ_IMAGE, cl::CL_COMMAND_WRITE_IMAGE];
        HostTransfer { enqueue, memory, host, kinds }.submit_box(part.rect, in_host, part.size)
    })
}

pub unsafe extern "C" fn enqueue_copy_image(
    queue: cl_command_queue,
    source: cl_mem,
    destination: cl_mem,
    source_origin: *const usize,
    destination_origin: *const usize,
    region: *const usize,
    wait_count: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    status("clEnqueueCopyImage", || {
        let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?;
        copy_image(enqueue, source, destination, source_origin, destination_origin, region)
    })
}

pub unsafe fn copy_image(
    mut enqueue: Enqueue,
    source: cl_mem,
    destination: cl_mem,
    source_origin: *const usize,
    destination_origin: *const usize,
    region: *const usize,
) -> ClResult {
    let (source, destination) = (enqueue.memory(source)?, enqueue.memory(destination)?);
    let format = |image: &Memory| image.texels().map(|texels| texels.image.layout().format());
    require!(
        format(&source)? == format(&destination)?,
        ImageFormatMismatch,
        "one image has the format {:?} and the other {:?}",
        format(&source)?,
        format(&destination)?
    )?;
    let from = Part::new(&source, source_origin, region)?;
    let to = Part::new(&destination, destination_origin, region)?;
    let copy = Command::copy_rect(from.place(), to.place(), from.size)?;
    enqueue.submit(cl::CL_COMMAND_COPY_IMAGE, copy)
}

pub unsafe extern "C" fn enqueue_copy_image_to_buffer(
    queue: cl_command_queue,
    image: cl_mem,
    buffer: cl_mem,
    origin: *const usize,
    region: *const usize,
    offset: usize,
    wait_count: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    status("clEnqueueCopyImageToBuffer", || {
        let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?;
        copy_image_to_buffer(enqueue, image, buffer, origin, region, offset)
    })
}

pub unsafe fn copy_image_to_buffer(
    mut enqueue: Enqueue,
    image: cl_mem,
    buffer: cl_mem,
    origin: *const usize,
    region: *const usize,
    offset: usize,
) -> ClResult {
    let (image, buffer) = (enqueue.memory(image)?, enqueue.buffer(buffer)?);
    let part = Part::new(&image, origin, region)?;
    let copy = Command::copy_rect(part.place(), part.packed_in(&buffer, offset)?, part.size)?;
    enqueue.submit(cl::CL_COMMAND_COPY_IMAGE_TO_BUFFER, copy)
}

pub unsafe extern "C" fn enqueue_copy_buffer_to_image(
    queue: cl_command_queue,
    buffer: cl_mem,
    image: cl_mem,
    offset: usize,
    origin: *const usize,
    region: *const usize,
    wait_count: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    status("clEnqueueCopyBufferToImage", || {
        let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?;
        copy_buffer_to_image(enqueue, buffer, image, offset, origin, region)
    })
}

pub unsafe fn copy_buffer_to_image(
    mut enqueue: Enqueue,
    buffer: cl_mem,
    image: cl_mem,
    offset: usize,
    origin: *const usize,
    region: *const usize,
) -> ClResult {
    let (image, buffer) = (enqueue.memory(image)?, enqueue.buffer(buffer)?);
    let part = Part::new(&image, origin, region)?;
    let copy = Command::copy_rect(part.packed_in(&buffer, offset)?, part.place(), part.size)?;
    enqueue.submit(cl::CL_COMMAND_COPY_BUFFER_TO_IMAGE, copy)
}

pub unsafe extern "C" fn enqueue_fill_image(
    queue: cl_command_queue,
    image: cl_mem,
    colour: *const c_void,
    origin: *const usize,
    region: *const usize,
    wait_count: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
) -> cl_int {
    status("clEnqueueFillImage", || {
        let enqueue = Enqueue::new(queue, wait_count, wait_list, event)?;
        fill_image(enqueue, image, colour, origin, region)
    })
}

pub unsafe fn fill_image(
    mut enqueue: Enqueue,
    image: cl_mem,
    colour: *const c_void,
    origin: *const usize,
    region: *const usize,
) -> ClResult {
    let image = enqueue.memory(image)?;
    let part = Part::new(&image, origin, region)?;
    require!(!colour.is_null(), InvalidValue, "the colour is null")?;
    let format = image.texels()?.image.layout().format();
    // A depth is one float, not four.
    let colour = match format.order() {
        ChannelOrder::Depth => [colour.cast::<u32>().read_unaligned(); 4],
        _ => colour.cast::<[u32; 4]>().read_unaligned(),
    };
    let texel = format.encode(colour);
    enqueue.submit(cl::CL_COMMAND_FILL_IMAGE, Command::fill_rect(part.place(), part.size, &texel)?)
}

pub unsafe extern "C" fn enqueue_map_image(
    queue: cl_command_queue,
    image: cl_mem,
    blocking: cl_bool,
    flags: cl_map_flags,
    origin: *const usize,
    region: *const usize,
    row_pitch: *mut usize,
    slice_pitch: *mut usize,
    wait_count: cl_uint,
    wait_list: *const cl_event,
    event: *mut cl_event,
    errcode: *mut cl_int,
) -> *mut c_void {
    created("clEnqueueMapImage", errcode, || {
        let mut enqueue = Enqueue::new(queue, wait_count, wait_list, event)?.blocking(blocking);
        let image = enqueue.memory(image)?;
        let (texels, part) = (image.texels()?, Part::new(&image, origin, region)?);
        let lacks_output =
            row_pitch.is_null() || (slice_pitch.is_null() && has_slices(texels.shape()));
        require!(
            !lacks_output,
            InvalidValue,
            "there is nowhere to put the row pitch or the slice pitch"
        )?;
        let start = map(enqueue, cl::CL_COMMAND_MAP_IMAGE, &image, flags, part.rect, part.size)?;
        put(row_pitch, texels.row_pitch);
        put(slice_pitch, texels.slice_pitch());
        Ok(start)
    })
}
