//! How a texel's bytes stand for a colour.

use strum::{FromRepr, VariantArray};
use trefoil_nir::{ChannelEncoding, ImageShape};

/// The channels of a texel, in the order of their addresses. The numbers are OpenCL's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromRepr, VariantArray)]
#[repr(u32)]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum ChannelOrder {
    R = 0x10b0,
    A = 0x10b1,
    Rg = 0x10b2,
    Ra = 0x10b3,
    /// Packed into one number, with blue in its lowest bits.
    Rgb = 0x10b4,
    Rgba = 0x10b5,
    Bgra = 0x10b6,
    Argb = 0x10b7,
    /// One channel for all four components.
    Intensity = 0x10b8,
    /// One channel for red, green and blue.
    Luminance = 0x10b9,
    Abgr = 0x10c3,
    /// Read and written as one number.
    Depth = 0x10bd,
    /// Red, green and blue are stored through sRGB's curve.
    Srgba = 0x10c1,
    /// Likewise.
    Sbgra = 0x10c2,
}

/// What each channel holds. The numbers up to `Float` are OpenCL's, and it lacks the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromRepr, VariantArray)]
#[repr(u32)]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum ChannelType {
    Snorm8 = 0x10d0,
    Snorm16 = 0x10d1,
    Unorm8 = 0x10d2,
    Unorm16 = 0x10d3,
    Unorm565 = 0x10d4,
    Unorm555 = 0x10d5,
    Unorm101010 = 0x10d6,
    Int8 = 0x10d7,
    Int16 = 0x10d8,
    Int32 = 0x10d9,
    Uint8 = 0x10da,
    Uint16 = 0x10db,
    Uint32 = 0x10dc,
    Half = 0x10dd,
    Float = 0x10de,
    /// With `Rgba`, Vulkan's `A2B10G10R10_UNORM_PACK32`, and with `Bgra`, `A2R10G10B10`.
    Unorm1010102 = 0x1_0000,
    /// Likewise, for `UINT`.
    Uint1010102,
    /// With `Rgb`, Vulkan's `B10G11R11_UFLOAT_PACK32`, which has red in its lowest bits.
    Float111110,
    /// With `Bgra`, Vulkan's `A1R5G5B5_UNORM_PACK16`.
    Unorm5551,
    /// With `Argb`, Vulkan's `B4G4R4A4_UNORM_PACK16`, and with `Abgr`, `R4G4B4A4`.
    Unorm4444,
}

impl ChannelOrder {
    /// The channel of red, green, blue and alpha, counting from a texel's lowest bit.
    fn channels(self) -> [Option<u32>; 4] {
        match self {
            Self::R | Self::Depth => [Some(0), None, None, None],
            Self::A => [None, None, None, Some(0)],
            Self::Rg => [Some(0), Some(1), None, None],
            Self::Ra => [Some(0), None, None, Some(1)],
            Self::Rgb => [Some(2), Some(1), Some(0), None],
            Self::Rgba | Self::Srgba => [0, 1, 2, 3].map(Some),
            Self::Bgra | Self::Sbgra => [2, 1, 0, 3].map(Some),
            Self::Argb => [1, 2, 3, 0].map(Some),
            Self::Abgr => [3, 2, 1, 0].map(Some),
            Self::Intensity => [Some(0); 4],
            Self::Luminance => [Some(0), Some(0), Some(0), None],
        }
    }
}

impl ChannelType {
    fn encoding(self) -> ChannelEncoding {
        match self {
            Self::Snorm8 | Self::Snorm16 => ChannelEncoding::Snorm,
            Self::Int8 | Self::Int16 | Self::Int32 => ChannelEncoding::Signed,
            Self::Uint8 | Self::Uint16 | Self::Uint32 | Self::Uint1010102 | Self::Float => {
                ChannelEncoding::Plain
            }
            Self::Float111110 => ChannelEncoding::UnsignedFloat,
            Self::Half => ChannelEncoding::Half,
            _ => ChannelEncoding::Unorm,
        }
    }

    fn bits(self, channel: u32) -> u32 {
        match self {
            Self::Unorm565 if channel == 1 => 6,
            Self::Unorm5551 if channel == 3 => 1,
            Self::Unorm1010102 | Self::Uint1010102 if channel == 3 => 2,
            Self::Float111110 if channel < 2 => 11,
            Self::Unorm4444 => 4,
            Self::Unorm565 | Self::Unorm555 | Self::Unorm5551 => 5,
            Self::Snorm8 | Self::Unorm8 | Self::Int8 | Self::Uint8 => 8,
            Self::Unorm101010 | Self::Unorm1010102 | Self::Uint1010102 | Self::Float111110 => 10,
            Self::Snorm16 | Self::Unorm16 | Self::Int16 | Self::Uint16 | Self::Half => 16,
            Self::Int32 | Self::Uint32 | Self::Float => 32,
        }
    }

    fn first_bit(self, channel: u32) -> u32 {
        (0..channel).map(|earlier| self.bits(earlier)).sum()
    }

    fn is_packed(self) -> bool {
        matches!(self, Self::Unorm565 | Self::Unorm555 | Self::Unorm101010 | Self::Float111110)
    }

    fn is_in_opencl(self) -> bool {
        self as u32 <= Self::Float as u32
    }

    fn is_integer(self) -> bool {
        self != Self::Float
            && matches!(self.encoding(), ChannelEncoding::Plain | ChannelEncoding::Signed)
    }
}

/// A channel order and a channel type that go together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageFormat {
    order: ChannelOrder,
    channel: ChannelType,
}

impl ImageFormat {
    /// The format, if these two go together.
    pub fn new(order: ChannelOrder, channel: ChannelType) -> Option<Self> {
        use ChannelOrder::{
            Abgr, Argb, Bgra, Depth, Intensity, Luminance, Rgb, Rgba, Sbgra, Srgba,
        };
        let is_allowed = match order {
            Rgb => channel.is_packed(),
            _ if channel.is_packed() => false,
            _ if channel == ChannelType::Unorm4444 => matches!(order, Rgba | Bgra | Argb | Abgr),
            _ if !channel.is_in_opencl() => matches!(order, Rgba | Bgra),
            Bgra | Argb | Abgr => channel.bits(0) == 8,
            Depth => matches!(channel, ChannelType::Unorm16 | ChannelType::Float),
            Srgba | Sbgra => channel == ChannelType::Unorm8,
            Intensity | Luminance => !channel.is_integer(),
            _ => true,
        };
        is_allowed.then_some(Self { order, channel })
    }

    /// Every format.
    pub fn all() -> impl Iterator<Item = Self> {
        ChannelOrder::VARIANTS.iter().flat_map(|&order| {
            ChannelType::VARIANTS.iter().filter_map(move |&channel| Self::new(order, channel))
        })
    }

    /// Whether OpenCL has images of this format in this shape.
    pub fn serves(self, shape: ImageShape) -> bool {
        self.channel.is_in_opencl()
            && (self.order != ChannelOrder::Depth || shape.dimensions() == 2)
    }

    /// Its channels.
    pub fn order(self) -> ChannelOrder {
        self.order
    }

    /// What each channel holds.
    pub fn channel_type(self) -> ChannelType {
        self.channel
    }

    /// The bytes of one texel.
    pub fn texel_size(self) -> usize {
        let last = self.channels().into_iter().flatten().fold(0, u32::max);
        self.channel.first_bit(last + 1).div_ceil(8) as usize
    }

    /// The texel that a kernel's write of this colour leaves. The colour holds the bits of floats
    /// or of integers, whichever the format takes.
    pub fn encode(self, colour: [u32; 4]) -> Vec<u8> {
        let first_bits = self.first_bits();
        let masks = write_masks(first_bits, self.read_masks());
        let mut texel = 0_u128;
        for (at, component) in colour.into_iter().enumerate() {
            texel |=
                u128::from(self.encoding_of(at).encode(component, masks[at])) << first_bits[at];
        }
        texel.to_le_bytes()[..self.texel_size()].to_vec()
    }

    /// The colour that a kernel reads from this texel. Bytes that are missing count as zeros.
    pub fn decode(self, texel: &[u8]) -> [u32; 4] {
        let bytes = std::array::from_fn(|at| texel.get(at).copied().unwrap_or(0));
        let texel = u128::from_le_bytes(bytes);
        let (masks, first_bits, defaults) = (self.read_masks(), self.first_bits(), self.defaults());
        std::array::from_fn(|at| match masks[at] {
            0 => defaults[at],
            mask => self.encoding_of(at).decode((texel >> first_bits[at]) as u32 & mask, mask),
        })
    }

    fn encoding_of(self, component: usize) -> ChannelEncoding {
        if component == 3 { self.encoding().of_alpha() } else { self.encoding() }
    }

    fn channels(self) -> [Option<u32>; 4] {
        match self.channel {
            ChannelType::Float111110 => [Some(0), Some(1), Some(2), None],
            _ => self.order.channels(),
        }
    }

    pub(super) fn encoding(self) -> ChannelEncoding {
        match self.order {
            ChannelOrder::Srgba | ChannelOrder::Sbgra => ChannelEncoding::Srgb,
            _ => self.channel.encoding(),
        }
    }

    pub(super) fn first_bits(self) -> [u32; 4] {
        self.channels().map(|channel| self.channel.first_bit(channel.unwrap_or(0)))
    }

    pub(super) fn read_masks(self) -> [u32; 4] {
        let mask = |channel| u32::MAX >> (32 - self.channel.bits(channel));
        self.channels().map(|channel| channel.map_or(0, mask))
    }

    /// Black, and opaque.
    pub(super) fn defaults(self) -> [u32; 4] {
        [0, 0, 0, self.one()]
    }

    pub(super) fn one(self) -> u32 {
        if self.channel.is_integer() { 1 } else { 1_f32.to_bits() }
    }
}

/// Of the components that share a channel, only the first is written.
pub(super) fn write_masks(first_bits: [u32; 4], read_masks: [u32; 4]) -> [u32; 4] {
    let channel = |at: usize| (first_bits[at], read_masks[at]);
    let is_first = |at: usize| (0..at).all(|earlier| channel(earlier) != channel(at));
    std::array::from_fn(|at| if is_first(at) { read_masks[at] } else { 0 })
}
