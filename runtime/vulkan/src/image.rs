//! Images and their views. With either tiling, each level lies after the one before, without gaps.

use std::ops::Range;
use std::sync::OnceLock;

use ash::vk;
use trefoil::nir::ImageShape;
use trefoil::{ImageFormat, ImageLayout, Rect, Swizzle};

use crate::error::{Error, Result, guarded, status};
use crate::ffi::{Allocator, array};
use crate::format;
use crate::memory::{self, Memory};
use crate::object::{Kind, Ref, created};

pub struct Image {
    layout: ImageLayout,
    levels: usize,
    bound: OnceLock<trefoil::Image>,
}

impl Kind for Image {
    type Handle = vk::Image;
}

/// Any image that could have layers is kept as an array.
pub fn shape_of(ty: vk::ImageType) -> ImageShape {
    match ty {
        vk::ImageType::TYPE_1D => ImageShape::LineArray,
        vk::ImageType::TYPE_2D => ImageShape::PlaneArray,
        _ => ImageShape::Volume,
    }
}

/// A box of texels, as copies and fills take it.
pub struct Region {
    /// The level that it is in.
    pub bytes: trefoil::Buffer,
    pub rect: Rect,
    /// In bytes, rows and slices. A layer is a slice.
    pub size: [usize; 3],
}

impl Image {
    fn new(info: &vk::ImageCreateInfo) -> Result<Self> {
        if info.samples != vk::SampleCountFlags::TYPE_1 {
            return Err(Error::refused(
                "an image has one sample for each texel, since there is no rasteriser",
            ));
        }
        let (shape, vk::Extent3D { width, height, depth }) =
            (shape_of(info.image_type), info.extent);
        let mut extent = [width, height, depth].map(|side| side as usize);
        if shape.is_array() {
            extent[shape.dimensions()] = info.array_layers as usize;
        }
        let layout = ImageLayout::new(shape, format::required(info.format)?, extent, [0; 2])?;
        let (levels, most) = (info.mip_levels as usize, layout.level_count());
        if !(1..=most).contains(&levels) {
            return Err(Error::refused(format!("this image has 1 to {most} levels, not {levels}")));
        }
        Ok(Self { layout, levels, bound: OnceLock::new() })
    }

    pub fn format(&self) -> ImageFormat {
        self.layout.format()
    }

    /// The bytes before a level.
    fn offset_of(&self, level: usize) -> usize {
        (0..level).map(|earlier| self.layout.level(earlier).size()).sum()
    }

    fn size(&self) -> u64 {
        self.offset_of(self.levels) as u64
    }

    pub fn bound(&self) -> Result<&trefoil::Image> {
        self.bound
            .get()
            .ok_or_else(|| Error::refused("an image is used before memory is bound to it"))
    }

    /// The texels of one layer of a level, along each axis.
    pub fn extent(&self, level: usize) -> [usize; 3] {
        let (mut extent, shape) = (self.layout.level(level).extent(), self.layout.shape());
        extent[shape.dimensions()..].fill(1);
        extent
    }

    fn layer_count(&self) -> usize {
        let shape = self.layout.shape();
        if shape.is_array() { self.layout.extent()[shape.dimensions()] } else { 1 }
    }

    pub fn levels_in(&self, range: &vk::ImageSubresourceRange) -> Range<usize> {
        some_of(self.levels, range.base_mip_level, range.level_count)
    }

    pub fn layers(&self, first: u32, count: u32) -> Range<usize> {
        some_of(self.layer_count(), first, count)
    }

    /// The texels from `origin` on in some layers of a level. The depth of `extent` only counts in a
    /// volume, which has one layer.
    pub fn region(
        &self,
        level: usize,
        layers: Range<usize>,
        origin: [usize; 3],
        extent: [usize; 3],
    ) -> Result<Region> {
        let ([mut first, mut count], mut whole) = ([origin, extent], self.extent(level));
        if self.layout.shape().is_array() {
            (first[2], count[2], whole[2]) = (layers.start, layers.len(), self.layer_count());
        }
        let fits =
            |axis: usize| (1..=whole[axis].saturating_sub(first[axis])).contains(&count[axis]);
        if level >= self.levels || !(0..3).all(fits) {
            return Err(Error::refused(format!(
                "{count:?} texels at {first:?} do not lie in level {level} of an image, which has {whole:?}"
            )));
        }
        let texel = self.format().texel_size();
        let in_bytes = |[x, y, z]: [usize; 3]| [x * texel, y, z];
        let row_pitch = whole[0] * texel;
        Ok(Region {
            bytes: self
                .bound()?
                .texels()
                .slice(self.offset_of(level), self.layout.level(level).size())?,
            rect: Rect { origin: in_bytes(first), row_pitch, slice_pitch: row_pitch * whole[1] },
            size: in_bytes(count),
        })
    }
}

/// A count of `u32::MAX` stands for all that remain.
fn some_of(total: usize, first: u32, count: u32) -> Range<usize> {
    first as usize..if count == u32::MAX { total } else { first as usize + count as usize }
}

pub unsafe extern "system" fn create_image(
    _: vk::Device,
    info: *const vk::ImageCreateInfo,
    _: Allocator,
    out: *mut vk::Image,
) -> vk::Result {
    created(out, || Image::new(&*info))
}

pub unsafe extern "system" fn get_image_memory_requirements(
    _: vk::Device,
    image: vk::Image,
    out: *mut vk::MemoryRequirements,
) {
    out.write(memory::requirements(Image::get(image).size()));
}

pub unsafe extern "system" fn get_image_memory_requirements2(
    _: vk::Device,
    info: *const vk::ImageMemoryRequirementsInfo2,
    out: *mut vk::MemoryRequirements2,
) {
    memory::write_requirements2(Image::get((*info).image).size(), out);
}

pub unsafe extern "system" fn get_device_image_memory_requirements(
    _: vk::Device,
    info: *const vk::DeviceImageMemoryRequirements,
    out: *mut vk::MemoryRequirements2,
) {
    guarded(|| {
        let size = Image::new(&*(*info).p_create_info).map(|image| image.size());
        memory::write_requirements2(*size.as_ref().unwrap_or(&0), out);
        size.map(drop)
    });
}

pub unsafe extern "system" fn get_image_subresource_layout(
    _: vk::Device,
    image: vk::Image,
    which: *const vk::ImageSubresource,
    out: *mut vk::SubresourceLayout,
) {
    let image = Image::get(image);
    let level = ((*which).mip_level as usize).min(image.levels);
    let [width, height, depth] = image.extent(level).map(|side| side as u64);
    let row_pitch = width * image.format().texel_size() as u64;
    let size = row_pitch * height * depth;
    out.write(vk::SubresourceLayout {
        offset: image.offset_of(level) as u64 + u64::from((*which).array_layer) * size,
        size,
        row_pitch,
        array_pitch: size,
        depth_pitch: row_pitch * height,
    });
}

unsafe fn bind(image: vk::Image, memory: vk::DeviceMemory, offset: u64) -> Result {
    let image = Image::get(image);
    let bytes = Memory::get(memory).part(offset, image.size())?;
    let bound = trefoil::Image::with_levels(image.layout, image.levels, &bytes)?;
    image.bound.set(bound).map_err(|_| Error::refused("memory is bound to an image twice"))
}

pub unsafe extern "system" fn bind_image_memory(
    _: vk::Device,
    image: vk::Image,
    memory: vk::DeviceMemory,
    offset: u64,
) -> vk::Result {
    status(|| bind(image, memory, offset))
}

pub unsafe extern "system" fn bind_image_memory2(
    _: vk::Device,
    count: u32,
    infos: *const vk::BindImageMemoryInfo,
) -> vk::Result {
    status(|| {
        array(infos, count).iter().try_for_each(|it| bind(it.image, it.memory, it.memory_offset))
    })
}

pub struct ImageView {
    pub whole: Ref<Image>,
    pub image: trefoil::Image,
}

impl Kind for ImageView {
    type Handle = vk::ImageView;
}

pub unsafe extern "system" fn create_image_view(
    _: vk::Device,
    info: *const vk::ImageViewCreateInfo,
    _: Allocator,
    out: *mut vk::ImageView,
) -> vk::Result {
    created(out, || {
        let (info, whole) = (&*info, Image::keep((*info).image));
        let (range, vk::ComponentMapping { r, g, b, a }) =
            (info.subresource_range, info.components);
        let mut view = trefoil::ImageView::whole(whole.bound()?);
        view.shape = match info.view_type {
            vk::ImageViewType::TYPE_1D => ImageShape::Line,
            vk::ImageViewType::TYPE_1D_ARRAY => ImageShape::LineArray,
            vk::ImageViewType::TYPE_2D => ImageShape::Plane,
            vk::ImageViewType::TYPE_3D => ImageShape::Volume,
            _ => ImageShape::PlaneArray,
        };
        view.format = format::required(info.format)?;
        view.levels = whole.levels_in(&range);
        view.layers = whole.layers(range.base_array_layer, range.layer_count);
        for (source, wanted) in view.swizzle.iter_mut().zip([r, g, b, a]) {
            *source = swizzle(wanted).unwrap_or(*source);
        }
        Ok(ImageView { image: whole.bound()?.view(&view)?, whole })
    })
}

/// `None` for the identity.
fn swizzle(component: vk::ComponentSwizzle) -> Option<Swizzle> {
    Some(match component {
        vk::ComponentSwizzle::ZERO => Swizzle::Zero,
        vk::ComponentSwizzle::ONE => Swizzle::One,
        vk::ComponentSwizzle::R => Swizzle::Red,
        vk::ComponentSwizzle::G => Swizzle::Green,
        vk::ComponentSwizzle::B => Swizzle::Blue,
        vk::ComponentSwizzle::A => Swizzle::Alpha,
        _ => return None,
    })
}
