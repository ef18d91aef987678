//! Some levels and layers of an image, seen in another shape or format.

use std::ops::Range;

use trefoil_nir::ImageShape;

use super::{Image, ImageFormat, ImageLayout};
use crate::Error;

/// Where a view takes a component of its colours from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Swizzle {
    Zero,
    One,
    Red,
    Green,
    Blue,
    Alpha,
}

impl Swizzle {
    /// Leaves each component in its place.
    pub const IDENTITY: [Self; 4] = [Self::Red, Self::Green, Self::Blue, Self::Alpha];

    pub(super) fn component(self) -> Option<usize> {
        Self::IDENTITY.iter().position(|&source| source == self)
    }
}

/// What [`Image::view`] shows of an image.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ImageView {
    /// A shape with as many axes to filter. One level of a volume can also be seen as planes.
    pub shape: ImageShape,
    /// A format whose texels have the same size.
    pub format: ImageFormat,
    /// The levels of detail. Writes go to the first.
    pub levels: Range<usize>,
    /// An array's layers, or the slices of a volume that is seen as planes. Otherwise `0..1`.
    pub layers: Range<usize>,
    /// The source of red, green, blue and alpha. A write puts each back where it came from.
    pub swizzle: [Swizzle; 4],
}

impl ImageView {
    /// All of an image, as it is.
    pub fn whole(image: &Image) -> Self {
        let ImageLayout { shape, format, extent, .. } = image.layout;
        let layers = if shape.is_array() { extent[shape.dimensions()] } else { 1 };
        let levels = 0..image.level_offsets.len();
        Self { shape, format, levels, layers: 0..layers, swizzle: Swizzle::IDENTITY }
    }
}

impl Image {
    /// An image that shares some of these texels. Its [bytes](Self::texels) run from its first
    /// texel to its last, so with several levels they may also hold other layers.
    pub fn view(&self, view: &ImageView) -> Result<Self, Error> {
        self.check_view(view)?;
        // In both images, this axis counts the layers if there are any.
        let axis = view.shape.dimensions();
        let layer_size = |level: usize| {
            let layout = self.layout.level(level);
            layout.pitches.get(axis).copied().unwrap_or(layout.size)
        };
        let place =
            |level: usize, layer: usize| self.level_offsets[level] + layer * layer_size(level);
        let start = place(view.levels.start, view.layers.start);
        let offsets = view.levels.clone().map(|level| place(level, view.layers.start) - start);
        let end = place(view.levels.end - 1, view.layers.end).min(self.texels.len());

        let first = self.layout.level(view.levels.start);
        let mut extent = first.extent;
        if let Some(layers) = extent.get_mut(axis) {
            *layers = view.layers.len();
        }
        let size = place(view.levels.start, view.layers.end).min(end) - start;
        let layout = ImageLayout { shape: view.shape, format: view.format, extent, size, ..first };
        let swizzle = view.swizzle.map(|from| from.component().map_or(from, |at| self.swizzle[at]));
        Self::describe(layout, offsets.collect(), swizzle, self.texels.slice(start, end - start)?)
    }

    fn check_view(&self, view: &ImageView) -> Result<(), Error> {
        let ImageLayout { shape, format, .. } = self.layout;
        let refuse = |cause: String| Err(Error::Argument(cause));
        let lies_in = |range: &Range<usize>, count| !range.is_empty() && range.end <= count;
        let (size, levels) = (format.texel_size(), self.level_offsets.len());
        if view.format.texel_size() != size {
            let other = view.format.texel_size();
            return refuse(format!("the view's texels have {other} bytes, the image's {size}"));
        }
        if !lies_in(&view.levels, levels) {
            return refuse(format!("the image has the levels 0..{levels}, not {:?}", view.levels));
        }
        let axis = view.shape.dimensions();
        let is_sliced = shape == ImageShape::Volume && axis == 2;
        if axis != shape.dimensions() && !is_sliced {
            return refuse(format!("an {shape} cannot be seen as an {}", view.shape));
        }
        if (is_sliced || view.shape == ImageShape::Buffer) && view.levels.len() > 1 {
            return refuse(format!("an {shape} that is seen as an {} has one level", view.shape));
        }
        let layers = self.layout.level(view.levels.start).extent.get(axis).copied().unwrap_or(1);
        if !lies_in(&view.layers, layers) {
            return refuse(format!("the image has the layers 0..{layers}, not {:?}", view.layers));
        }
        if !view.shape.is_array() && view.layers.len() > 1 {
            return refuse(format!("an {} has one layer, not {:?}", view.shape, view.layers));
        }
        Ok(())
    }
}
