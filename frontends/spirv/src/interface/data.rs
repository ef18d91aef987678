//! The types of bindings.

use serde::{Deserialize, Serialize};
use trefoil_nir::{ImageShape, Type, float_bits};

/// A type, with its layout in memory. Sizes, offsets and strides are in bytes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum DataType {
    /// A scalar or a vector.
    Number {
        /// The type of each component.
        scalar: Scalar,
        /// One for a scalar.
        components: u32,
    },
    /// A matrix.
    Matrix {
        /// The type of each component.
        scalar: Scalar,
        /// The number of columns.
        columns: u32,
        /// The number of rows.
        rows: u32,
        /// From one column to the next, or if it is row-major, from one row to the next.
        stride: u32,
        /// Whether the components of a row lie together.
        is_row_major: bool,
    },
    /// An array.
    Array {
        /// The type of each element.
        element: Box<DataType>,
        /// `None` if the buffer's size decides.
        length: Option<u32>,
        /// From one element to the next.
        stride: u32,
    },
    /// A struct or a block.
    Struct {
        /// The type's name, or empty.
        name: String,
        /// Its members, in the order of the source.
        members: Vec<Member>,
    },
    /// A buffer reference: the 64-bit address of a block.
    Reference {
        /// The block's name, or empty.
        name: String,
        /// The block, unless this reference is itself inside one of that type.
        pointee: Option<Box<DataType>>,
    },
    /// An image.
    Image(ImageType),
    /// A sampler.
    Sampler,
}

impl DataType {
    /// The bytes up to the end of its last number, with nothing in a runtime array.
    pub fn size(&self) -> u64 {
        match *self {
            Self::Number { scalar, components } => (scalar.size() * components).into(),
            Self::Matrix { scalar, columns, rows, stride, is_row_major } => {
                let (lines, along) = if is_row_major { (rows, columns) } else { (columns, rows) };
                u64::from(lines - 1) * u64::from(stride) + u64::from(along * scalar.size())
            }
            Self::Array { ref element, length: Some(length @ 1..), stride } => {
                u64::from(length - 1) * u64::from(stride) + element.size()
            }
            Self::Struct { ref members, .. } => {
                let end = |member: &Member| u64::from(member.offset) + member.ty.size();
                members.iter().map(end).max().unwrap_or(0)
            }
            Self::Reference { .. } => 8,
            Self::Array { .. } | Self::Image(_) | Self::Sampler => 0,
        }
    }
}

/// A member of a struct or block.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Member {
    /// Its name. One that the module does not name is `_0`, `_1` and so on.
    pub name: String,
    /// Where it starts.
    pub offset: u32,
    /// Its type.
    pub ty: DataType,
    /// False for a member of a block that the shader's code never uses.
    pub is_used: bool,
}

impl Member {
    /// One that is used.
    pub fn new(name: impl Into<String>, offset: u32, ty: DataType) -> Self {
        Self { name: name.into(), offset, ty, is_used: true }
    }
}

/// The type of one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Scalar {
    /// How its bits are read.
    pub kind: ScalarKind,
    /// Its size in memory: 8, 16, 32 or 64.
    pub bits: u32,
}

/// How a [`Scalar`]'s bits are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum ScalarKind {
    Bool,
    Int,
    Uint,
    Float,
}

impl Scalar {
    /// What a [reference](DataType::Reference) holds.
    pub const ADDRESS: Self = Self { kind: ScalarKind::Uint, bits: 64 };

    /// `None` if no number of that kind has so many bits.
    pub fn new(kind: ScalarKind, bits: u32) -> Option<Self> {
        let exists = matches!(bits, 16 | 32 | 64) || (bits == 8 && kind != ScalarKind::Float);
        exists.then_some(Self { kind, bits })
    }

    /// Its size in bytes.
    pub fn size(self) -> u32 {
        self.bits / 8
    }

    /// The bits of a value that is written as in GLSL, but with no suffix.
    pub(crate) fn parse(self, text: &str) -> Option<u64> {
        let mask = Type::scalar(self.bits).mask();
        match (self.kind, text) {
            (ScalarKind::Bool, "true" | "1") => Some(1),
            (ScalarKind::Bool, "false" | "0") => Some(0),
            (ScalarKind::Bool, _) => None,
            (ScalarKind::Float, _) if self.bits == 32 => {
                Some(text.parse::<f32>().ok()?.to_bits().into())
            }
            (ScalarKind::Float, _) => Some(float_bits(self.bits, text.parse().ok()?)),
            _ if let Some(digits) = text.strip_prefix("0x") => {
                u64::from_str_radix(digits, 16).ok().filter(|&bits| bits <= mask)
            }
            (kind, _) => {
                let lowest = if kind == ScalarKind::Int { -1 << (self.bits - 1) } else { 0 };
                let range = lowest..lowest + (1_i128 << self.bits);
                text.parse()
                    .ok()
                    .filter(|value| range.contains(value))
                    .map(|value: i128| value as u64 & mask)
            }
        }
    }
}

/// The type of an image.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ImageType {
    /// Its axes.
    pub dimension: Dimension,
    /// Whether it has layers.
    pub is_array: bool,
    /// Whether it has several samples a texel. They are given as layers.
    pub is_multisampled: bool,
    /// Whether it is compared with a depth.
    pub is_shadow: bool,
    /// Whether it is a storage image rather than a texture.
    pub is_storage: bool,
    /// Whether it is combined with a sampler.
    pub has_sampler: bool,
    /// What the shader sees in each channel.
    pub channel: Scalar,
    /// The declared format as GLSL spells it, such as `rgba8`.
    pub format: Option<String>,
}

/// The axes of an [`ImageType`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Dimension {
    /// 1D.
    Line,
    /// 2D.
    Plane,
    /// 3D.
    Volume,
    /// Six layers for each cube: +x, -x, +y, -y, +z, -z.
    Cube,
    /// 2D, with coordinates that count texels.
    Rectangle,
    /// 1D, over a buffer.
    Buffer,
    /// 2D, and read at the fragment's own pixel.
    Attachment,
}

impl ImageType {
    /// The shape of the image that must be given.
    pub fn shape(&self) -> ImageShape {
        match (self.dimension, self.is_array || self.is_multisampled) {
            (Dimension::Line, false) => ImageShape::Line,
            (Dimension::Line, true) => ImageShape::LineArray,
            (Dimension::Buffer, _) => ImageShape::Buffer,
            (Dimension::Volume, _) => ImageShape::Volume,
            (Dimension::Cube, _) | (_, true) => ImageShape::PlaneArray,
            (_, false) => ImageShape::Plane,
        }
    }
}
