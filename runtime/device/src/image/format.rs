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

/// What each channel holds. The numbers are OpenCL's.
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
            Self::Uint8 | Self::Uint16 | Self::Uint32 | Self::Float => ChannelEncoding::Plain,
            Self::Half => ChannelEncoding::Half,
            _ => ChannelEncoding::Unorm,
        }
    }

    fn bits(self, channel: u32) -> u32 {
        match self {
            Self::Unorm565 if channel == 1 => 6,
            Self::Unorm565 | Self::Unorm555 => 5,
            Self::Snorm8 | Self::Unorm8 | Self::Int8 | Self::Uint8 => 8,
            Self::Unorm101010 => 10,
            Self::Snorm16 | Self::Unorm16 | Self::Int16 | Self::Uint16 | Self::Half => 16,
            Self::Int32 | Self::Uint32 | Self::Float => 32,
        }
    }

    fn first_bit(self, channel: u32) -> u32 {
        (0..channel).map(|earlier| self.bits(earlier)).sum()
    }

    fn is_packed(self) -> bool {
        matches!(self, Self::Unorm565 | Self::Unorm555 | Self::Unorm101010)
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
    /// The format, if OpenCL allows this pair.
    pub fn new(order: ChannelOrder, channel: ChannelType) -> Option<Self> {
        use ChannelOrder::{Abgr, Argb, Bgra, Depth, Intensity, Luminance, Rgb, Sbgra, Srgba};
        let is_allowed = match order {
            Rgb => channel.is_packed(),
            _ if channel.is_packed() => false,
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
        self.order != ChannelOrder::Depth || shape.dimensions() == 2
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
        let last = self.order.channels().into_iter().flatten().fold(0, u32::max);
        self.channel.first_bit(last + 1).div_ceil(8) as usize
    }

    /// The texel that a kernel's write of this colour leaves. The colour holds the bits of floats
    /// or of integers, whichever the format takes.
    pub fn encode(self, colour: [u32; 4]) -> Vec<u8> {
        let (masks, first_bits) = (self.write_masks(), self.first_bits());
        let mut texel = 0_u128;
        for (at, component) in colour.into_iter().enumerate() {
            let encoding = if at == 3 { self.encoding().of_alpha() } else { self.encoding() };
            texel |= u128::from(encoding.encode(component, masks[at])) << first_bits[at];
        }
        texel.to_le_bytes()[..self.texel_size()].to_vec()
    }

    pub(super) fn encoding(self) -> ChannelEncoding {
        match self.order {
            ChannelOrder::Srgba | ChannelOrder::Sbgra => ChannelEncoding::Srgb,
            _ => self.channel.encoding(),
        }
    }

    pub(super) fn first_bits(self) -> [u32; 4] {
        self.order.channels().map(|channel| self.channel.first_bit(channel.unwrap_or(0)))
    }

    pub(super) fn read_masks(self) -> [u32; 4] {
        let mask = |channel| u32::MAX >> (32 - self.channel.bits(channel));
        self.order.channels().map(|channel| channel.map_or(0, mask))
    }

    pub(super) fn write_masks(self) -> [u32; 4] {
        let (channels, masks) = (self.order.channels(), self.read_masks());
        std::array::from_fn(|at| if channels[..at].contains(&channels[at]) { 0 } else { masks[at] })
    }

    /// Black, and opaque.
    pub(super) fn defaults(self) -> [u32; 4] {
        [0, 0, 0, if self.channel.is_integer() { 1 } else { 1_f32.to_bits() }]
    }
}
