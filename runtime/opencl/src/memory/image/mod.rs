//! Images, and queries about them.
//!
//! The device counts the layers of a 1D array along its second axis. So where OpenCL speaks of
//! such an image's slice pitch, that is the pitch of the device's rows.

pub mod create;
pub mod transfer;

use std::ffi::c_void;

use opencl_sys::{
    self as cl, cl_context, cl_image_format, cl_image_info, cl_int, cl_mem, cl_mem_flags,
    cl_mem_object_type, cl_uint,
};
use trefoil::nir::{ImageAccess, ImageShape, ImageType};
use trefoil::{Image, ImageFormat};

use super::Memory;
use super::flags::Flags;
use crate::context::Context;
use crate::error::{ClResult, refusal, require, unknown_query};
use crate::ffi::{put, status};
use crate::info::{Info, answer};
use crate::object::Kind;

const SHAPES: [(cl_mem_object_type, ImageShape); 6] = [
    (cl::CL_MEM_OBJECT_IMAGE1D, ImageShape::Line),
    (cl::CL_MEM_OBJECT_IMAGE1D_BUFFER, ImageShape::Buffer),
    (cl::CL_MEM_OBJECT_IMAGE1D_ARRAY, ImageShape::LineArray),
    (cl::CL_MEM_OBJECT_IMAGE2D, ImageShape::Plane),
    (cl::CL_MEM_OBJECT_IMAGE2D_ARRAY, ImageShape::PlaneArray),
    (cl::CL_MEM_OBJECT_IMAGE3D, ImageShape::Volume),
];

fn shape_of(object_type: cl_mem_object_type) -> Option<ImageShape> {
    SHAPES.into_iter().find(|row| row.0 == object_type).map(|row| row.1)
}

/// An image, with the pitches that OpenCL reports for it.
pub struct Texels {
    pub image: Image,
    row_pitch: usize,
}

impl Texels {
    fn shape(&self) -> ImageShape {
        self.image.layout().shape()
    }

    /// Zero for an image that has neither slices nor layers.
    fn slice_pitch(&self) -> usize {
        let (shape, pitches) = (self.shape(), self.image.layout().pitches());
        if has_slices(shape) { pitches[shape.axes() - 1] } else { 0 }
    }
}

fn has_slices(shape: ImageShape) -> bool {
    shape.is_array() || shape == ImageShape::Volume
}

/// The pitches of the second and third axes, from OpenCL's. Zero still leaves no gap.
fn pitches_by_axis(shape: ImageShape, row_pitch: usize, slice_pitch: usize) -> [usize; 2] {
    match shape {
        ImageShape::LineArray if slice_pitch != 0 => [slice_pitch, 0],
        _ if shape.axes() == 3 => [row_pitch, slice_pitch],
        _ => [row_pitch, 0],
    }
}

impl Memory {
    fn texels(&self) -> ClResult<&Texels> {
        self.texels.as_ref().ok_or_else(|| {
            refusal!(InvalidMemObject, "the memory object is a buffer, not an image")
        })
    }

    pub(super) fn object_type(&self) -> cl_mem_object_type {
        let shape = self.texels.as_ref().map(Texels::shape);
        let row = SHAPES.into_iter().find(|row| Some(row.1) == shape);
        row.map_or(cl::CL_MEM_OBJECT_BUFFER, |row| row.0)
    }

    /// Whether it can be a kernel's argument of this type.
    pub fn check_image_type(&self, wanted: ImageType) -> ClResult {
        let forbidden = match wanted.access {
            ImageAccess::ReadOnly => cl::CL_MEM_WRITE_ONLY,
            ImageAccess::WriteOnly => cl::CL_MEM_READ_ONLY,
            ImageAccess::ReadWrite => cl::CL_MEM_READ_ONLY | cl::CL_MEM_WRITE_ONLY,
        };
        let fits = self.texels()?.shape() == wanted.shape && !self.flags.has(forbidden);
        require!(
            fits,
            InvalidArgValue,
            "the argument is a {} {}_t, but the image is an {}_t with the flags {:#x}",
            wanted.access,
            wanted.shape,
            self.texels()?.shape(),
            self.flags.bits()
        )
    }
}

fn to_cl(format: ImageFormat) -> cl_image_format {
    cl_image_format {
        image_channel_order: format.order() as u32,
        image_channel_data_type: format.channel_type() as u32,
    }
}

/// Every format serves every kind of access.
pub unsafe extern "C" fn get_supported_image_formats(
    context: cl_context,
    flags: cl_mem_flags,
    object_type: cl_mem_object_type,
    capacity: cl_uint,
    formats: *mut cl_image_format,
    count: *mut cl_uint,
) -> cl_int {
    status("clGetSupportedImageFormats", || {
        let has_images = Context::get(context)?.require_images().is_ok();
        Flags::for_buffer(flags & !cl::CL_MEM_KERNEL_READ_AND_WRITE)?;
        let shape = shape_of(object_type)
            .ok_or_else(|| refusal!(InvalidValue, "{object_type:#x} is not a type of image"))?;
        require!(
            formats.is_null() || capacity > 0,
            InvalidValue,
            "the list of formats has room for none"
        )?;
        let all = || ImageFormat::all().filter(|format| has_images && format.serves(shape));
        if !formats.is_null() {
            for (index, format) in all().take(capacity as usize).enumerate() {
                put(formats.add(index), to_cl(format));
            }
        }
        put(count, all().count() as cl_uint);
        Ok(())
    })
}

pub unsafe extern "C" fn get_image_info(
    image: cl_mem,
    name: cl_image_info,
    capacity: usize,
    output: *mut c_void,
    size: *mut usize,
) -> cl_int {
    answer("clGetImageInfo", capacity, output, size, || {
        let memory = Memory::get(image)?;
        let texels = memory.texels()?;
        let (shape, layout) = (texels.shape(), texels.image.layout());
        let side = |axis: usize, exists| Info::of(if exists { layout.extent()[axis] } else { 0 });
        let format = layout.format();
        Ok(match name {
            cl::CL_IMAGE_FORMAT => {
                Info::list(&[format.order() as u32, format.channel_type() as u32])
            }
            cl::CL_IMAGE_ELEMENT_SIZE => Info::of(format.texel_size()),
            cl::CL_IMAGE_ROW_PITCH => Info::of(texels.row_pitch),
            cl::CL_IMAGE_SLICE_PITCH => Info::of(texels.slice_pitch()),
            cl::CL_IMAGE_WIDTH => side(0, true),
            cl::CL_IMAGE_HEIGHT => side(1, shape.dimensions() >= 2),
            cl::CL_IMAGE_DEPTH => side(2, shape.dimensions() == 3),
            cl::CL_IMAGE_ARRAY_SIZE => side(shape.axes() - 1, shape.is_array()),
            cl::CL_IMAGE_BUFFER => Info::pointer(
                memory.parent.as_ref().map(|parent| parent.handle()).unwrap_or_default(),
            ),
            cl::CL_IMAGE_NUM_MIP_LEVELS | cl::CL_IMAGE_NUM_SAMPLES => Info::of::<cl_uint>(0),
            _ => return Err(unknown_query(name)),
        })
    })
}
