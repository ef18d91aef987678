//! Creating images.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use opencl_sys::{
    self as cl, cl_context, cl_image_desc, cl_image_format, cl_int, cl_mem, cl_mem_flags,
    cl_mem_properties,
};

use trefoil::nir::ImageShape;
use trefoil::{Buffer, ChannelOrder, ChannelType, Image, ImageFormat, ImageLayout};

use super::{Texels, has_slices, pitches_by_axis, shape_of};
use crate::context::Context;
use crate::device::max_allocation;
use crate::error::{ClError, ClResult, refusal, require};
use crate::ffi::{created, property_list};
use crate::memory::flags::Flags;
use crate::memory::{Memory, allocate, slice};
use crate::object::{Kind, Ref};

pub unsafe extern "C" fn create_image_with_properties(
    context: cl_context,
    properties: *const cl_mem_properties,
    flags: cl_mem_flags,
    format: *const cl_image_format,
    description: *const cl_image_desc,
    host: *mut c_void,
    errcode: *mut cl_int,
) -> cl_mem {
    created("clCreateImage", errcode, || {
        let context = Context::get(context)?;
        context.require_images()?;

        let properties = property_list(properties);
        require!(properties.len() <= 1, InvalidProperty, "an image has no properties")?;
        let own_flags = Flags::for_buffer(flags)?;
        let format = read_format(
            format
                .as_ref()
                .ok_or_else(|| refusal!(InvalidImageFormatDescriptor, "the format is null"))?,
        )?;
        let description = description
            .as_ref()
            .ok_or_else(|| refusal!(InvalidImageDescriptor, "the description is null"))?;
        let shape = shape_of(description.image_type).ok_or_else(|| {
            refusal!(InvalidImageDescriptor, "{:#x} is not a type of image", description.image_type)
        })?;
        let parent = underlying_object(&context, description, shape)?;
        let (layout, row_pitch) =
            read_layout(description, shape, format, !host.is_null() || parent.is_some())?;

        let (flags, buffer) = match &parent {
            Some(parent) => {
                let flags = parent.flags.for_sub_buffer(flags)?;
                require!(
                    host.is_null(),
                    InvalidHostPtr,
                    "an image of another object takes no host pointer"
                )?;
                (flags, shared_texels(parent, &layout)?)
            }
            None => (own_flags, own_texels(&context, own_flags, layout.size(), host)?),
        };
        let texels = Some(Texels { image: Image::new(layout, &buffer)?, row_pitch });
        Ok(Memory { texels, properties, ..Memory::new(context, buffer, flags, parent) }.create())
    })
}

/// The bytes of `parent` that an image of it has.
fn shared_texels(parent: &Memory, layout: &ImageLayout) -> ClResult<Buffer> {
    if let Some(texels) = &parent.texels {
        let own = texels.image.layout();
        let is_alike = (own.extent(), own.pitches()) == (layout.extent(), layout.pitches());
        require!(
            is_alike,
            InvalidImageDescriptor,
            "an image of another must have its sizes and its pitch"
        )?;
        let (from, to) = (own.format(), layout.format());
        require!(
            can_be_seen_as(from, to),
            InvalidImageFormatDescriptor,
            "an image of {from:?} cannot be seen as {to:?}"
        )?;
    }
    slice(&parent.buffer, 0, layout.size())
        .map_err(|refusal| refusal.coded(ClError::InvalidImageSize))
}

fn can_be_seen_as(from: ImageFormat, to: ImageFormat) -> bool {
    let plain = |format: ImageFormat| match format.order() {
        ChannelOrder::Srgba => ChannelOrder::Rgba,
        ChannelOrder::Sbgra => ChannelOrder::Bgra,
        ChannelOrder::Depth => ChannelOrder::R,
        order => order,
    };
    from.channel_type() == to.channel_type() && plain(from) == plain(to)
}

/// A copy keeps the pitches of the host's memory.
unsafe fn own_texels(
    context: &Context,
    flags: Flags,
    size: usize,
    host: *mut c_void,
) -> ClResult<Buffer> {
    require!(
        size <= max_allocation(),
        MemObjectAllocationFailure,
        "the image takes {size} bytes, and the limit is {}",
        max_allocation()
    )?;
    allocate(context, flags, size, host)
}

fn read_format(format: &cl_image_format) -> ClResult<ImageFormat> {
    let (order, channel) = (format.image_channel_order, format.image_channel_data_type);
    let known = ChannelType::from_repr(channel).filter(|_| channel <= ChannelType::Float as u32);
    match (ChannelOrder::from_repr(order), known) {
        (Some(order), Some(channel)) => ImageFormat::new(order, channel).ok_or_else(|| {
            refusal!(
                InvalidImageFormatDescriptor,
                "the channel order {order:?} does not go with the type {channel:?}"
            )
        }),
        _ if (cl::CL_R..=cl::CL_ABGR).contains(&order)
            && (cl::CL_SNORM_INT8..=cl::CL_UNORM_INT_101010_2).contains(&channel) =>
        {
            Err(refusal!(
                ImageFormatNotSupported,
                "the channel order {order:#x} with the type {channel:#x} is not supported"
            ))
        }
        _ => Err(refusal!(
            InvalidImageFormatDescriptor,
            "the channel order {order:#x} or the type {channel:#x} is unknown"
        )),
    }
}

/// Also gives the row pitch that OpenCL reports.
fn read_layout(
    of: &cl_image_desc,
    shape: ImageShape,
    format: ImageFormat,
    has_bytes: bool,
) -> ClResult<(ImageLayout, usize)> {
    require!(
        of.num_mip_levels == 0 && of.num_samples == 0,
        InvalidImageDescriptor,
        "levels of detail and samples are not supported"
    )?;
    require!(
        format.serves(shape),
        ImageFormatNotSupported,
        "only 2D images and their arrays hold depth"
    )?;
    let mut extent = [of.image_width, of.image_height, of.image_depth];
    extent[shape.dimensions()..].fill(1);
    if shape.is_array() {
        extent[shape.dimensions()] = of.image_array_size;
    }
    require!(!extent.contains(&0), InvalidImageDescriptor, "a side is 0: {extent:?}")?;
    let tight = ImageLayout::new(shape, format, extent, [0, 0])?;

    let slice_pitch = if has_slices(shape) { of.image_slice_pitch } else { 0 };
    if shape == ImageShape::Buffer || (of.image_row_pitch == 0 && slice_pitch == 0) {
        return Ok((tight, tight.pitches()[1]));
    }
    let row_pitch = if of.image_row_pitch == 0 { tight.pitches()[1] } else { of.image_row_pitch };
    let are_rows_whole =
        row_pitch >= tight.pitches()[1] && row_pitch.is_multiple_of(format.texel_size());
    require!(
        has_bytes,
        InvalidImageDescriptor,
        "only an image with a host pointer or a buffer takes pitches"
    )?;
    require!(
        are_rows_whole && slice_pitch.is_multiple_of(row_pitch),
        InvalidImageDescriptor,
        "the pitches {row_pitch} and {slice_pitch} do not fit rows of {} bytes",
        tight.pitches()[1]
    )?;
    let pitches = pitches_by_axis(shape, row_pitch, slice_pitch);
    Ok((ImageLayout::new(shape, format, extent, pitches)?, row_pitch))
}

/// A 1D image buffer is made of a buffer. A 2D image may be, or of another 2D image.
fn underlying_object(
    context: &Ref<Context>,
    description: &cl_image_desc,
    shape: ImageShape,
) -> ClResult<Option<Ref<Memory>>> {
    if shape != ImageShape::Buffer && description.buffer.is_null() {
        return Ok(None);
    }
    let parent = Memory::get(description.buffer)
        .map_err(|refusal| refusal.coded(ClError::InvalidImageDescriptor))?;
    let is_possible = matches!(
        (shape, parent.texels.as_ref().map(Texels::shape)),
        (ImageShape::Buffer, None) | (ImageShape::Plane, None | Some(ImageShape::Plane))
    );
    require!(
        is_possible,
        InvalidImageDescriptor,
        "an {shape} cannot be made of this memory object"
    )?;
    require!(
        Arc::ptr_eq(&parent.context, context),
        InvalidImageDescriptor,
        "the memory object belongs to another context"
    )?;
    Ok(Some(parent))
}

pub unsafe extern "C" fn create_image(
    context: cl_context,
    flags: cl_mem_flags,
    format: *const cl_image_format,
    description: *const cl_image_desc,
    host: *mut c_void,
    errcode: *mut cl_int,
) -> cl_mem {
    create_image_with_properties(context, ptr::null(), flags, format, description, host, errcode)
}

pub unsafe extern "C" fn create_image_2d(
    context: cl_context,
    flags: cl_mem_flags,
    format: *const cl_image_format,
    width: usize,
    height: usize,
    row_pitch: usize,
    host: *mut c_void,
    errcode: *mut cl_int,
) -> cl_mem {
    let description = describe(cl::CL_MEM_OBJECT_IMAGE2D, [width, height, 1], [row_pitch, 0]);
    create_as_in_version_1(context, flags, format, &description, host, errcode)
}

pub unsafe extern "C" fn create_image_3d(
    context: cl_context,
    flags: cl_mem_flags,
    format: *const cl_image_format,
    width: usize,
    height: usize,
    depth: usize,
    row_pitch: usize,
    slice_pitch: usize,
    host: *mut c_void,
    errcode: *mut cl_int,
) -> cl_mem {
    // This call cannot make an image of one slice.
    let extent = [width, height, if depth == 1 { 0 } else { depth }];
    let description = describe(cl::CL_MEM_OBJECT_IMAGE3D, extent, [row_pitch, slice_pitch]);
    create_as_in_version_1(context, flags, format, &description, host, errcode)
}

fn describe(
    image_type: cl::cl_mem_object_type,
    [image_width, image_height, image_depth]: [usize; 3],
    [image_row_pitch, image_slice_pitch]: [usize; 2],
) -> cl_image_desc {
    cl_image_desc {
        image_type,
        image_width,
        image_height,
        image_depth,
        image_array_size: 0,
        image_row_pitch,
        image_slice_pitch,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: ptr::null_mut(),
    }
}

/// The calls that take no description have another code for wrong sizes and pitches.
unsafe fn create_as_in_version_1(
    context: cl_context,
    flags: cl_mem_flags,
    format: *const cl_image_format,
    description: &cl_image_desc,
    host: *mut c_void,
    errcode: *mut cl_int,
) -> cl_mem {
    let image = create_image(context, flags, format, description, host, errcode);
    if let Some(code @ &mut cl::CL_INVALID_IMAGE_DESCRIPTOR) = errcode.as_mut() {
        *code = cl::CL_INVALID_IMAGE_SIZE;
    }
    image
}
