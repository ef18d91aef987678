//! A shader's filtered reads, which follow the chapter "Image Operations" of Vulkan's
//! specification.

use strum::{Display, EnumString};

use crate::{Builder, ImageShape, Op, Type, Value};

/// How coordinates name a place in a texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum TextureShape {
    Line,
    LineArray,
    Plane,
    PlaneArray,
    /// A plane whose coordinates count texels and stop at its edges, whatever the sampler says.
    Rectangle,
    Volume,
    /// Six layers, which a direction chooses from: +x, -x, +y, -y, +z, -z.
    Cube,
    CubeArray,
}

impl TextureShape {
    /// The shape of the image that holds its texels.
    pub fn image(self) -> ImageShape {
        match self {
            Self::Line => ImageShape::Line,
            Self::LineArray => ImageShape::LineArray,
            Self::Plane | Self::Rectangle => ImageShape::Plane,
            Self::PlaneArray | Self::Cube | Self::CubeArray => ImageShape::PlaneArray,
            Self::Volume => ImageShape::Volume,
        }
    }

    /// Whether a direction names the place.
    pub fn is_cube(self) -> bool {
        matches!(self, Self::Cube | Self::CubeArray)
    }

    /// The components of a place or of a direction.
    pub fn dimensions(self) -> usize {
        self.image().dimensions() + usize::from(self.is_cube())
    }

    /// Whether one more coordinate picks a layer, or a cube.
    pub fn is_array(self) -> bool {
        matches!(self, Self::LineArray | Self::PlaneArray | Self::CubeArray)
    }
}

/// What a [`Lookup`] gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum TextureOp {
    /// A filtered colour, or the filtered outcome of comparing depths.
    Sample,
    /// One channel of the four texels that a linear filter would read in the first level.
    Gather,
    /// The level that would be read, and the level of detail before it is clamped.
    Level,
}

/// A read of a texture. All its numbers have 32 bits, and its operands are, in this order:
///
/// | Operands | For |
/// |---|---|
/// | The image, the sampler, float coordinates, an offset in texels | All |
/// | The channel, from 0 to 3 | A gather |
/// | The level of detail, or with gradients a bias; the least level | The others |
/// | How the coordinates change across, and down | `has_gradients` |
/// | The reference depth | `compares` |
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Lookup {
    /// What it gives.
    pub op: TextureOp,
    /// What its coordinates mean.
    pub shape: TextureShape,
    /// Whether the texels are integers, which are never blended.
    pub is_integer: bool,
    /// Whether gradients give the level of detail.
    pub has_gradients: bool,
    /// Whether each texel is compared with a depth.
    pub compares: bool,
}

impl Lookup {
    /// A read of floats, with no gradients and no comparison.
    pub fn new(op: TextureOp, shape: TextureShape) -> Self {
        Self { op, shape, is_integer: false, has_gradients: false, compares: false }
    }

    /// The types of the operands and of the result.
    pub(crate) fn signature(self) -> (Vec<Type>, Type) {
        let words = |count| Type::B32.with_components(count);
        let dimensions = self.shape.dimensions();
        let coordinates = words(dimensions + usize::from(self.shape.is_array()));
        let offset = words(self.shape.image().dimensions());
        let mut operands = vec![Type::POINTER, Type::B64, coordinates, offset, Type::B32];
        if self.op != TextureOp::Gather {
            operands.push(Type::B32);
        }
        if self.has_gradients {
            operands.extend([words(dimensions); 2]);
        }
        if self.compares {
            operands.push(Type::B32);
        }
        let result = match self.op {
            TextureOp::Level => words(2),
            TextureOp::Sample if self.compares => Type::B32,
            TextureOp::Sample | TextureOp::Gather => words(4),
        };
        (operands, result)
    }
}

impl Builder<'_> {
    /// A read of a texture, or `None` if the operands do not fit it.
    pub fn texture(&self, lookup: Lookup, args: &[Value]) -> Option<Value> {
        let (operands, result) = lookup.signature();
        let fits = self.func().types_of(args) == operands;
        fits.then(|| self.emit(Op::Texture(lookup), result, args))
    }
}
