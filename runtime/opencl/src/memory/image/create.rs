//! Creating images.

use std::ffi::c_void;
use std::ptr;
use std::sync::Arc;

use opencl_sys::{
    self as cl, cl_context, cl_image_desc, cl_image_format, cl_int, cl_mem, cl_mem_flags,
    cl_mem_properties,
};
use parking_lot::Mutex;
use trefoil::nir::ImageShape;
use trefoil::{Buffer, ChannelOrder, ChannelType, Image, ImageFormat, ImageLayout};

use super::{Texels, has_slices, pitches_by_axis, shape_of};
use crate::context::Context;
use crate::device::max_allocation;
use crate::error::{ClError, ClResult, require};
use crate::ffi::{created, property_list};
use crate::memory::flags::Flags;
use crate::memory::{Memory, allocate};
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
    created(errcode, || {
        let context = Context::get(context)?;
        // OpenCL 3.0 defines no property of an image.
        let properties = property_list(properties);
        require(properties.len() <= 1, ClError::InvalidProperty)?;
        let own_flags = Flags::for_buffer(flags)?;
        let format = read_format(format.as_ref().ok_or(ClError::InvalidImageFormatDescriptor)?)?;
        let description = description.as_ref().ok_or(ClError::InvalidImageDescriptor)?;
        let (layout, row_pitch) = read_layout(description, format, !host.is_null())?;
        let parent = underlying_buffer(&context, description, layout.shape())?;

        let (flags, buffer) = match &parent {
            Some(parent) => {
                let flags = parent.flags.for_sub_buffer(flags)?;
                require(host.is_null(), ClError::InvalidHostPtr)?;
                let texels = parent.buffer.slice(0, layout.size());
                (flags, texels.map_err(|_| ClError::InvalidImageSize)?)
            }
            None => (own_flags, own_texels(&context, own_flags, layout.size(), host)?),
        };
        let texels = Some(Texels { image: Image::new(layout, &buffer)?, row_pitch });
        let maps = Mutex::default();
        Ok(Memory { context, buffer, texels, flags, properties, parent, maps }.create())
    })
}

/// A copy keeps the pitches of the host's memory.
unsafe fn own_texels(
    context: &Context,
    flags: Flags,
    size: usize,
    host: *mut c_void,
) -> ClResult<Buffer> {
    require(size <= max_allocation(), ClError::MemObjectAllocationFailure)?;
    allocate(context, flags, size, host)
}

fn read_format(format: &cl_image_format) -> ClResult<ImageFormat> {
    let (order, channel) = (format.image_channel_order, format.image_channel_data_type);
    match (ChannelOrder::from_repr(order), ChannelType::from_repr(channel)) {
        (Some(order), Some(channel)) => {
            ImageFormat::new(order, channel).ok_or(ClError::InvalidImageFormatDescriptor)
        }
        _ if (cl::CL_R..=cl::CL_ABGR).contains(&order)
            && (cl::CL_SNORM_INT8..=cl::CL_UNORM_INT_101010_2).contains(&channel) =>
        {
            Err(ClError::ImageFormatNotSupported)
        }
        _ => Err(ClError::InvalidImageFormatDescriptor),
    }
}

/// Also gives the row pitch that OpenCL reports.
fn read_layout(
    of: &cl_image_desc,
    format: ImageFormat,
    has_host: bool,
) -> ClResult<(ImageLayout, usize)> {
    let invalid = ClError::InvalidImageDescriptor;
    let shape = shape_of(of.image_type).ok_or(invalid)?;
    require(of.num_mip_levels == 0 && of.num_samples == 0, invalid)?;
    let mut extent = [of.image_width, of.image_height, of.image_depth];
    extent[shape.dimensions()..].fill(1);
    if shape.is_array() {
        extent[shape.dimensions()] = of.image_array_size;
    }
    require(!extent.contains(&0), invalid)?;
    let tight = ImageLayout::new(shape, format, extent, [0, 0])?;

    let slice_pitch = if has_slices(shape) { of.image_slice_pitch } else { 0 };
    if shape == ImageShape::Buffer || (of.image_row_pitch == 0 && slice_pitch == 0) {
        return Ok((tight, tight.pitches()[1]));
    }
    let row_pitch = if of.image_row_pitch == 0 { tight.pitches()[1] } else { of.image_row_pitch };
    let are_rows_whole =
        row_pitch >= tight.pitches()[1] && row_pitch.is_multiple_of(format.texel_size());
    require(has_host && are_rows_whole && slice_pitch.is_multiple_of(row_pitch), invalid)?;
    let pitches = pitches_by_axis(shape, row_pitch, slice_pitch);
    Ok((ImageLayout::new(shape, format, extent, pitches)?, row_pitch))
}

/// Only a 1D image buffer is made from another object.
fn underlying_buffer(
    context: &Ref<Context>,
    description: &cl_image_desc,
    shape: ImageShape,
) -> ClResult<Option<Ref<Memory>>> {
    let (handle, invalid) = (description.buffer, ClError::InvalidImageDescriptor);
    match shape {
        ImageShape::Buffer => {
            let buffer = Memory::get(handle).map_err(|_| invalid)?;
            require(buffer.texels.is_none() && Arc::ptr_eq(&buffer.context, context), invalid)?;
            Ok(Some(buffer))
        }
        _ if handle.is_null() => Ok(None),
        ImageShape::Plane => Err(ClError::InvalidOperation),
        _ => Err(invalid),
    }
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
