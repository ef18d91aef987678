//! Images: buffers whose bytes are a grid of texels.

mod format;
mod view;

use std::sync::Arc;

use trefoil_abi::Extent;
use trefoil_nir::{ImageDescriptor, ImageShape};

use crate::limits::max_image_extent;
use crate::{Buffer, Error, Rect};
pub use format::{ChannelOrder, ChannelType, ImageFormat};
pub use view::{ImageView, Swizzle};

/// Where the texels of an image lie in its bytes. An array's layers are its last axis in use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageLayout {
    shape: ImageShape,
    format: ImageFormat,
    extent: [usize; 3],
    pitches: [usize; 3],
    size: usize,
}

impl ImageLayout {
    /// `extent` counts the texels along each axis, and is one along an unused axis. `pitches` are
    /// the bytes from texel to texel along the second and third, where zero leaves no gap.
    pub fn new(
        shape: ImageShape,
        format: ImageFormat,
        extent: [usize; 3],
        pitches: [usize; 2],
    ) -> Result<Self, Error> {
        let limits = max_image_extent(shape);
        if !extent.iter().zip(limits).all(|(side, limit)| (1..=limit).contains(side)) {
            return Err(Error::ImageSize { extent, limits });
        }
        let mut all = [format.texel_size(), pitches[0], pitches[1]];
        let mut size = format.texel_size();
        for (pitch, side) in all.iter_mut().zip(extent) {
            *pitch = if *pitch == 0 { size } else { *pitch };
            let is_valid = *pitch >= size && pitch.is_multiple_of(format.texel_size());
            size = pitch.checked_mul(side).filter(|_| is_valid).ok_or(Error::ImagePitch(*pitch))?;
        }
        Ok(Self { shape, format, extent, pitches: all, size })
    }

    /// Its axes.
    pub fn shape(&self) -> ImageShape {
        self.shape
    }

    /// The format of its texels.
    pub fn format(&self) -> ImageFormat {
        self.format
    }

    /// The texels along each axis.
    pub fn extent(&self) -> [usize; 3] {
        self.extent
    }

    /// The bytes from one texel to the next along each axis.
    pub fn pitches(&self) -> [usize; 3] {
        self.pitches
    }

    /// The bytes that it takes.
    pub fn size(&self) -> usize {
        self.size
    }

    /// The levels of detail down to one texel. An image over a buffer has only one.
    pub fn level_count(&self) -> usize {
        let longest =
            self.extent[..self.shape.dimensions()].iter().fold(1, |most, &side| side.max(most));
        if self.shape == ImageShape::Buffer { 1 } else { longest.ilog2() as usize + 1 }
    }

    /// The layout of one level of detail. All but the first have no gaps.
    #[must_use]
    pub fn level(&self, level: usize) -> Self {
        if level == 0 {
            return *self;
        }
        let mut extent = self.extent;
        for side in &mut extent[..self.shape.dimensions()] {
            *side = (*side >> level.min(ImageDescriptor::MAX_LEVELS)).max(1);
        }
        let texel = self.format.texel_size();
        let pitches = [texel, texel * extent[0], texel * extent[0] * extent[1]];
        Self { extent, pitches, size: pitches[2] * extent[2], ..*self }
    }

    /// A box of `region` texels as a box of bytes: its place, and its bytes, rows and slices.
    pub fn rect(
        &self,
        origin: [usize; 3],
        region: [usize; 3],
    ) -> Result<(Rect, [usize; 3]), Error> {
        let fits = |axis: usize| {
            (1..=self.extent[axis].saturating_sub(origin[axis])).contains(&region[axis])
        };
        if !(0..3).all(fits) {
            return Err(Error::OutOfBounds);
        }
        let [texel_size, row_pitch, slice_pitch] = self.pitches;
        let in_bytes = |[x, y, z]: [usize; 3]| [x * texel_size, y, z];
        Ok((Rect { origin: in_bytes(origin), row_pitch, slice_pitch }, in_bytes(region)))
    }
}

/// An image that kernels can use. Clones share the texels.
#[derive(Clone, Debug)]
pub struct Image {
    layout: ImageLayout,
    texels: Buffer,
    /// Where each level starts in `texels`.
    level_offsets: Arc<[usize]>,
    swizzle: [Swizzle; 4],
    /// Holds an [`ImageDescriptor`].
    descriptor: Buffer,
}

impl Image {
    /// Sees the first bytes of `buffer` as texels.
    pub fn new(layout: ImageLayout, buffer: &Buffer) -> Result<Self, Error> {
        Self::with_levels(layout, 1, buffer)
    }

    /// One texel of zeros, which can stand for an image that a shader was not given.
    pub fn blank(shape: ImageShape) -> Result<Self, Error> {
        let format =
            ImageFormat::new(ChannelOrder::Rgba, ChannelType::Uint8).expect("they go together");
        let layout = ImageLayout::new(shape, format, [1; 3], [0; 2])?;
        Self::new(layout, &Buffer::zeroed(layout.size())?)
    }

    /// An image with levels of detail. In `buffer`, each [level](ImageLayout::level) comes straight
    /// after the one before.
    pub fn with_levels(layout: ImageLayout, levels: usize, buffer: &Buffer) -> Result<Self, Error> {
        let most = layout.level_count();
        if !(1..=most).contains(&levels) {
            return Err(Error::Argument(format!(
                "this image has 1 to {most} levels, not {levels}"
            )));
        }
        let (mut level_offsets, mut end) = (Vec::new(), 0_usize);
        for level in 0..levels {
            level_offsets.push(end);
            end = end.saturating_add(layout.level(level).size);
        }
        Self::describe(layout, level_offsets.into(), Swizzle::IDENTITY, buffer.slice(0, end)?)
    }

    /// A swizzle costs a kernel nothing, since the descriptor says where each component lies.
    fn describe(
        layout: ImageLayout,
        level_offsets: Arc<[usize]>,
        swizzle: [Swizzle; 4],
        texels: Buffer,
    ) -> Result<Self, Error> {
        let format = layout.format;
        let swizzled = |own: [u32; 4], one: u32| {
            swizzle.map(|from| match from.component() {
                Some(component) => own[component],
                None if from == Swizzle::One => one,
                None => 0,
            })
        };
        let first_bits = swizzled(format.first_bits(), 0);
        let read_masks = swizzled(format.read_masks(), 0);
        let Extent { address, size } = texels.extent();
        let contents = ImageDescriptor {
            address,
            size,
            pitches: layout.pitches.map(|pitch| pitch as u64),
            extent: layout.extent.map(|side| side as u32),
            channel_order: format.order() as u32,
            channel_type: format.channel_type() as u32,
            encoding: format.encoding(),
            first_bits,
            read_masks,
            write_masks: format::write_masks(first_bits, read_masks),
            defaults: swizzled(format.defaults(), format.one()),
            levels: level_offsets.len() as u32,
            level_offsets: std::array::from_fn(|level| {
                level_offsets.get(level).map_or(0, |&offset| offset as u64)
            }),
        };
        let descriptor = Buffer::zeroed(size_of::<ImageDescriptor>())?;
        // SAFETY: the new buffer has the size, is aligned for any type, and is not shared yet.
        unsafe { descriptor.as_ptr().cast::<ImageDescriptor>().write(contents) };
        Ok(Self { layout, texels, level_offsets, swizzle, descriptor })
    }

    /// Its shape, format and sizes.
    pub fn layout(&self) -> &ImageLayout {
        &self.layout
    }

    /// Its bytes.
    pub fn texels(&self) -> &Buffer {
        &self.texels
    }

    pub(crate) fn descriptor(&self) -> Extent {
        self.descriptor.extent()
    }
}
