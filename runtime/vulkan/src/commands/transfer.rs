//! Copies, fills and clears.

use std::ffi::c_void;

use ash::vk;
use trefoil::{Command, Rect};

use super::{Op, Recording, record};
use crate::buffer::Buffer;
use crate::error::{Error, Result};
use crate::ffi::array;
use crate::image::{Image, Region};
use crate::object::Kind;

type Made = std::result::Result<Command, trefoil::Error>;

impl Recording {
    fn transfer(&mut self, make: impl Fn() -> Made + Send + Sync + 'static) -> Result {
        self.push(Op::Transfer(Box::new(make)))
    }

    fn copy(&mut self, source: trefoil::Buffer, destination: trefoil::Buffer) -> Result {
        self.transfer(move || Command::copy(source.clone(), destination.clone()))
    }

    fn copy_region(&mut self, from: Region, to: Region) -> Result {
        if from.size != to.size {
            return Err(Error::refused(
                "the two sides of a copy differ in their texels' size or their layers",
            ));
        }
        self.transfer(move || {
            Command::copy_rect((&from.bytes, from.rect), (&to.bytes, to.rect), from.size)
        })
    }
}

/// The second versions of the structures have the fields of the first.
macro_rules! as_first_version {
    ($info:expr, $first:ident { $($field:ident),* }) => {
        Vec::from_iter(array($info.p_regions, $info.region_count).iter().map(|region| vk::$first {
            $($field: region.$field),*
        }))
    };
}

pub unsafe extern "system" fn cmd_copy_buffer(
    commands: vk::CommandBuffer,
    source: vk::Buffer,
    destination: vk::Buffer,
    count: u32,
    regions: *const vk::BufferCopy,
) {
    record(commands, |recording| {
        for region in array(regions, count) {
            let from = Buffer::get(source).part(region.src_offset, region.size)?;
            recording.copy(from, Buffer::get(destination).part(region.dst_offset, region.size)?)?;
        }
        Ok(())
    });
}

pub unsafe extern "system" fn cmd_copy_buffer2(
    commands: vk::CommandBuffer,
    info: *const vk::CopyBufferInfo2,
) {
    let info = &*info;
    let regions = as_first_version!(info, BufferCopy { src_offset, dst_offset, size });
    cmd_copy_buffer(
        commands,
        info.src_buffer,
        info.dst_buffer,
        info.region_count,
        regions.as_ptr(),
    );
}

pub unsafe extern "system" fn cmd_update_buffer(
    commands: vk::CommandBuffer,
    buffer: vk::Buffer,
    offset: u64,
    size: u64,
    data: *const c_void,
) {
    record(commands, |recording| {
        let destination = Buffer::get(buffer).part(offset, size)?;
        recording
            .copy(trefoil::Buffer::from_bytes(array(data.cast(), destination.len()))?, destination)
    });
}

pub unsafe extern "system" fn cmd_fill_buffer(
    commands: vk::CommandBuffer,
    buffer: vk::Buffer,
    offset: u64,
    size: u64,
    word: u32,
) {
    record(commands, |recording| {
        let bytes = Buffer::get(buffer).part(offset, size)?;
        let words = bytes.slice(0, bytes.len() / 4 * 4)?;
        recording.transfer(move || Command::fill(words.clone(), &word.to_ne_bytes()))
    });
}

unsafe fn region_of(
    image: vk::Image,
    part: vk::ImageSubresourceLayers,
    origin: vk::Offset3D,
    extent: vk::Extent3D,
) -> Result<Region> {
    let image = Image::get(image);
    let layers = image.layers(part.base_array_layer, part.layer_count);
    // A negative offset becomes one that is too large.
    let origin = [origin.x, origin.y, origin.z].map(|at| at as u32 as usize);
    let extent = [extent.width, extent.height, extent.depth].map(|side| side as usize);
    image.region(part.mip_level as usize, layers, origin, extent)
}

/// The buffer's side of a copy, and the image's.
unsafe fn regions_of(
    buffer: vk::Buffer,
    image: vk::Image,
    copy: &vk::BufferImageCopy,
) -> Result<[Region; 2]> {
    let texels = region_of(image, copy.image_subresource, copy.image_offset, copy.image_extent)?;
    let texel_size = Image::get(image).format().texel_size();
    // Zero stands for no gaps.
    let row_pitch = texels.size[0].max(copy.buffer_row_length as usize * texel_size);
    let slice_pitch =
        row_pitch.saturating_mul(texels.size[1].max(copy.buffer_image_height as usize));
    let rect = Rect { origin: [0; 3], row_pitch, slice_pitch };
    let size = rect.span(texels.size).map_or(u64::MAX - 1, |span| span.end as u64);
    let bytes = Buffer::get(buffer).part(copy.buffer_offset, size)?;
    Ok([Region { bytes, rect, size: texels.size }, texels])
}

pub unsafe extern "system" fn cmd_copy_buffer_to_image(
    commands: vk::CommandBuffer,
    buffer: vk::Buffer,
    image: vk::Image,
    _: vk::ImageLayout,
    count: u32,
    regions: *const vk::BufferImageCopy,
) {
    record(commands, |recording| {
        for region in array(regions, count) {
            let [bytes, texels] = regions_of(buffer, image, region)?;
            recording.copy_region(bytes, texels)?;
        }
        Ok(())
    });
}

pub unsafe extern "system" fn cmd_copy_image_to_buffer(
    commands: vk::CommandBuffer,
    image: vk::Image,
    _: vk::ImageLayout,
    buffer: vk::Buffer,
    count: u32,
    regions: *const vk::BufferImageCopy,
) {
    record(commands, |recording| {
        for region in array(regions, count) {
            let [bytes, texels] = regions_of(buffer, image, region)?;
            recording.copy_region(texels, bytes)?;
        }
        Ok(())
    });
}

macro_rules! as_buffer_image_copies {
    ($info:expr) => {
        as_first_version!(
            $info,
            BufferImageCopy {
                buffer_offset,
                buffer_row_length,
                buffer_image_height,
                image_subresource,
                image_offset,
                image_extent
            }
        )
    };
}

pub unsafe extern "system" fn cmd_copy_buffer_to_image2(
    commands: vk::CommandBuffer,
    info: *const vk::CopyBufferToImageInfo2,
) {
    let (info, regions) = (&*info, as_buffer_image_copies!(*info));
    cmd_copy_buffer_to_image(
        commands,
        info.src_buffer,
        info.dst_image,
        info.dst_image_layout,
        info.region_count,
        regions.as_ptr(),
    );
}

pub unsafe extern "system" fn cmd_copy_image_to_buffer2(
    commands: vk::CommandBuffer,
    info: *const vk::CopyImageToBufferInfo2,
) {
    let (info, regions) = (&*info, as_buffer_image_copies!(*info));
    cmd_copy_image_to_buffer(
        commands,
        info.src_image,
        info.src_image_layout,
        info.dst_buffer,
        info.region_count,
        regions.as_ptr(),
    );
}

pub unsafe extern "system" fn cmd_copy_image(
    commands: vk::CommandBuffer,
    source: vk::Image,
    _: vk::ImageLayout,
    destination: vk::Image,
    _: vk::ImageLayout,
    count: u32,
    regions: *const vk::ImageCopy,
) {
    record(commands, |recording| {
        for region in array(regions, count) {
            let from = region_of(source, region.src_subresource, region.src_offset, region.extent)?;
            let to =
                region_of(destination, region.dst_subresource, region.dst_offset, region.extent)?;
            recording.copy_region(from, to)?;
        }
        Ok(())
    });
}

pub unsafe extern "system" fn cmd_copy_image2(
    commands: vk::CommandBuffer,
    info: *const vk::CopyImageInfo2,
) {
    let vk::CopyImageInfo2 {
        src_image,
        src_image_layout,
        dst_image,
        dst_image_layout,
        region_count,
        ..
    } = *info;
    let regions = as_first_version!(
        *info,
        ImageCopy { src_subresource, src_offset, dst_subresource, dst_offset, extent }
    );
    cmd_copy_image(
        commands,
        src_image,
        src_image_layout,
        dst_image,
        dst_image_layout,
        region_count,
        regions.as_ptr(),
    );
}

/// `colour` has the bits of floats or of integers, whichever the format takes.
unsafe fn clear(
    commands: vk::CommandBuffer,
    image: vk::Image,
    colour: [u32; 4],
    ranges: &[vk::ImageSubresourceRange],
) {
    record(commands, |recording| {
        let image = Image::get(image);
        for range in ranges {
            for level in image.levels_in(range) {
                let layers = image.layers(range.base_array_layer, range.layer_count);
                let Region { bytes, rect, size } =
                    image.region(level, layers, [0; 3], image.extent(level))?;
                let texel = image.format().encode(colour);
                recording.transfer(move || Command::fill_rect((&bytes, rect), size, &texel))?;
            }
        }
        Ok(())
    });
}

pub unsafe extern "system" fn cmd_clear_color_image(
    commands: vk::CommandBuffer,
    image: vk::Image,
    _: vk::ImageLayout,
    colour: *const vk::ClearColorValue,
    count: u32,
    ranges: *const vk::ImageSubresourceRange,
) {
    clear(commands, image, (*colour).uint32, array(ranges, count));
}

pub unsafe extern "system" fn cmd_clear_depth_stencil_image(
    commands: vk::CommandBuffer,
    image: vk::Image,
    _: vk::ImageLayout,
    value: *const vk::ClearDepthStencilValue,
    count: u32,
    ranges: *const vk::ImageSubresourceRange,
) {
    clear(commands, image, [(*value).depth.to_bits(), 0, 0, 0], array(ranges, count));
}
