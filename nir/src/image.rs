//! Images and samplers: their types, their operations, and how they reach a kernel.
//!
//! An image value is a constant pointer to an [`ImageDescriptor`]. A sampler value is the 64 bits
//! of [`Sampler::bits`], or in a shader of [`ShaderSampler::bits`](crate::ShaderSampler::bits).

use strum::{Display, EnumString};

use crate::{Builder, Note, NumberKind, NumberType, Op, Type, Value};

/// The axes of an image. Its name is that of OpenCL C's type, without `_t`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum ImageShape {
    #[strum(serialize = "image1d")]
    Line,
    /// A line whose texels are a buffer's bytes.
    #[strum(serialize = "image1d_buffer")]
    Buffer,
    #[strum(serialize = "image1d_array")]
    LineArray,
    #[strum(serialize = "image2d")]
    Plane,
    #[strum(serialize = "image2d_array")]
    PlaneArray,
    #[strum(serialize = "image3d")]
    Volume,
}

impl ImageShape {
    /// The axes along which it can be filtered.
    pub fn dimensions(self) -> usize {
        match self {
            Self::Line | Self::Buffer | Self::LineArray => 1,
            Self::Plane | Self::PlaneArray => 2,
            Self::Volume => 3,
        }
    }

    /// Whether one more coordinate picks a layer.
    pub fn is_array(self) -> bool {
        matches!(self, Self::LineArray | Self::PlaneArray)
    }

    /// How many coordinates name a texel.
    pub fn axes(self) -> usize {
        self.dimensions() + usize::from(self.is_array())
    }
}

/// What a kernel may do with an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
#[allow(missing_docs)]
pub enum ImageAccess {
    ReadOnly,
    WriteOnly,
    ReadWrite,
}

/// The type of an image argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct ImageType {
    pub shape: ImageShape,
    pub access: ImageAccess,
}

impl ImageType {
    /// Reads the literal operands of SPIR-V's `OpTypeImage`, which LLVM's image types also carry.
    /// Gives `None` for multi-sampled and graphics images.
    pub fn from_spirv_operands(operands: &[u32]) -> Option<Self> {
        let &[dimensionality, 0..=2, arrayed, 0, _, _, ref access @ ..] = operands else {
            return None;
        };
        let shape = match (dimensionality, arrayed) {
            (0, 0) => ImageShape::Line,
            (0, 1) => ImageShape::LineArray,
            (1, 0) => ImageShape::Plane,
            (1, 1) => ImageShape::PlaneArray,
            (2, 0) => ImageShape::Volume,
            (5, 0) => ImageShape::Buffer,
            _ => return None,
        };
        let access = match access {
            [] | [0] => ImageAccess::ReadOnly,
            [1] => ImageAccess::WriteOnly,
            [2] => ImageAccess::ReadWrite,
            _ => return None,
        };
        Some(Self { shape, access })
    }
}

/// What is done with an image. Coordinates have 32 bits, and a component for each axis. A colour
/// is four 32-bit floats or integers, whichever the image's format holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum ImageOp {
    /// `[image, sampler, integer coordinates]`: a colour. The sampler only says what lies outside.
    Fetch,
    /// `[image, sampler, float coordinates]`: a colour.
    Sample,
    /// `[image, level, integer coordinates]`: a colour, which is all zeros outside the image.
    FetchLevel,
    /// `[image, sampler, level, float coordinates]`: a colour of that level, or of the last.
    SampleLevel,
    /// `[image, integer coordinates]`: the base, offset and size for a checked access to a texel.
    /// Outside the image, the offset is the size.
    Locate,
    /// `[image]`: [`ImageDescriptor::levels`].
    Levels,
    /// `[image, integer coordinates, colour]`. Nothing is written outside the image.
    Write,
    /// `[image]`: the three 32-bit numbers of [`ImageDescriptor::extent`].
    Extent,
    /// `[image]`: OpenCL's number for its channel order.
    ChannelOrder,
    /// `[image]`: OpenCL's number for its channel type.
    ChannelType,
    /// `[image]`: the bytes of a row's texels, in 32 bits.
    RowBytes,
}

impl ImageOp {
    /// The types of the operands and of the result.
    pub(crate) fn signature(self, shape: ImageShape) -> (Vec<Type>, Type) {
        let [coordinates, extent, colour] =
            [shape.axes(), 3, 4].map(|count| Type::B32.with_components(count));
        match self {
            Self::Fetch | Self::Sample => (vec![Type::POINTER, Type::B64, coordinates], colour),
            Self::FetchLevel => (vec![Type::POINTER, Type::B32, coordinates], colour),
            Self::SampleLevel => (vec![Type::POINTER, Type::B64, Type::B32, coordinates], colour),
            Self::Locate => (vec![Type::POINTER, coordinates], Type::B64.with_components(3)),
            Self::Write => (vec![Type::POINTER, coordinates, colour], Type::VOID),
            Self::Extent => (vec![Type::POINTER], extent),
            Self::Levels | Self::RowBytes | Self::ChannelOrder | Self::ChannelType => {
                (vec![Type::POINTER], Type::B32)
            }
        }
    }
}

/// What a sampler does with coordinates outside the image. The numbers are OpenCL C's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u8)]
pub enum Addressing {
    /// The program promises to stay inside. If it does not, it gets the nearest edge.
    #[default]
    None = 0,
    /// Gives the nearest edge.
    ClampToEdge = 2,
    /// Gives zero in every channel that the image has.
    Clamp = 4,
    /// Tiles the image.
    Repeat = 6,
    /// Tiles it, with every other tile flipped.
    MirroredRepeat = 8,
}

/// How an image is read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sampler {
    /// Whether coordinates run from zero to one, rather than counting texels.
    pub normalized: bool,
    /// What lies outside the image.
    pub addressing: Addressing,
    /// Whether neighbouring texels are blended.
    pub linear: bool,
}

impl Sampler {
    /// The bit for [`Self::normalized`].
    pub const NORMALIZED: u64 = 0x01;
    /// The bits that hold the [`Addressing`].
    pub const ADDRESSING: u64 = 0x0e;
    /// The bit for [`Self::linear`].
    pub const LINEAR: u64 = 0x20;

    /// Its value in a kernel. Other bits may be set there, and mean nothing to OpenCL's reads.
    pub fn bits(self) -> u64 {
        let flag = |is_set: bool, bit: u64| u64::from(is_set) * bit;
        flag(self.normalized, Self::NORMALIZED)
            | self.addressing as u64
            | flag(self.linear, Self::LINEAR)
    }
}

/// How the bits of a channel stand for a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
#[non_exhaustive]
pub enum ChannelEncoding {
    /// An unsigned integer, or a 32-bit float: the bits are the value.
    Plain,
    /// A signed integer.
    Signed,
    /// A float from 0 to 1, in equal steps.
    Unorm,
    /// A float from -1 to 1, in equal steps.
    Snorm,
    /// A 16-bit float.
    Half,
    /// A float from 0 to 1, in steps along sRGB's curve.
    Srgb,
    /// A float of 10 or 11 bits: a 16-bit one without its sign and its last bits.
    UnsignedFloat,
}

/// What a kernel knows of an image. The arrays of four are for red, green, blue and alpha.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct ImageDescriptor {
    /// The host address of the first texel.
    pub address: u64,
    /// The bytes from there to the end of the last.
    pub size: u64,
    /// The bytes from one texel to the next along each axis. A texel has 1, 2, 4, 8 or 16.
    pub pitches: [u64; 3],
    /// The texels along each axis, or the layers. An unused axis has one.
    pub extent: [u32; 3],
    /// See [`ImageOp::ChannelOrder`].
    pub channel_order: u32,
    /// See [`ImageOp::ChannelType`].
    pub channel_type: u32,
    /// How every channel is encoded.
    pub encoding: ChannelEncoding,
    /// The bit of a texel at which each component starts. None crosses a multiple of 32.
    pub first_bits: [u32; 4],
    /// The bits of each component, moved down to bit zero. One that is absent has none.
    pub read_masks: [u32; 4],
    /// The same, but of the components that share a channel only the first has bits.
    pub write_masks: [u32; 4],
    /// The value of each component that is absent.
    pub defaults: [u32; 4],
    /// The levels of detail. Each halves the sides of the one before, but not its layers.
    pub levels: u32,
    /// Where each level starts, in bytes. All but the first have no gaps between rows or slices.
    pub level_offsets: [u64; Self::MAX_LEVELS],
}

impl ImageDescriptor {
    /// The most levels of detail.
    pub const MAX_LEVELS: usize = 16;
}

impl Builder<'_> {
    /// Any image operation, or `None` if the operands do not fit it.
    pub fn image(&self, op: ImageOp, shape: ImageShape, args: &[Value]) -> Option<Value> {
        let (operands, result) = op.signature(shape);
        let fits = self.func().types_of(args) == operands;
        fits.then(|| self.emit(Op::Image(op, shape), result, args))
    }

    /// Reads an image as OpenCL does: surplus coordinates are ignored, the result may be halves
    /// or lack the last components, and integers are never blended.
    pub fn read_image(
        &self,
        shape: ImageShape,
        (image, sampler): (Value, Option<Value>),
        (kind, coordinates): (NumberKind, Value),
        result: NumberType,
    ) -> Option<Value> {
        let mut sampler = sampler.unwrap_or_else(|| self.constant(Type::B64, 0));
        if result.kind != NumberKind::Float {
            sampler = self.iand(sampler, !Sampler::LINEAR);
        }
        let op = if kind == NumberKind::Float { ImageOp::Sample } else { ImageOp::Fetch };
        let coordinates = self.leading(coordinates, shape.axes())?;
        self.note(Note::InImage, &[coordinates]);
        let colour = self.image(op, shape, &[image, sampler, coordinates])?;
        let colour = self.leading(colour, result.ty.components())?;
        match (result.kind, result.ty.bits()) {
            (_, 32) => Some(colour),
            (NumberKind::Float, 16) => Some(self.f2f(16, colour)),
            _ => None,
        }
    }

    /// Writes an image as OpenCL does: surplus coordinates are ignored, and the colour may be halves
    /// or a depth.
    pub fn write_image(&self, shape: ImageShape, [image, at, colour]: [Value; 3]) -> Option<Value> {
        let colour = if self.ty(colour).bits() == 16 { self.f2f(32, colour) } else { colour };
        let colour = if self.ty(colour) == Type::B32 { self.splat(colour, 4) } else { colour };
        let at = self.leading(at, shape.axes())?;
        self.note(Note::InImage, &[at]);
        self.image(ImageOp::Write, shape, &[image, at, colour])
    }

    /// The first `count` components, if there are that many.
    fn leading(&self, vector: Value, count: usize) -> Option<Value> {
        (1..=self.ty(vector).components()).contains(&count).then(|| self.swizzle(vector, 0..count))
    }
}
