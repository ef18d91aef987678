//! The formats of images, by their names in GLSL.

use trefoil::nir::{ChannelEncoding, NumberKind};
use trefoil::{ChannelOrder, ChannelType, ImageFormat};

use super::{Element, Scalar};

/// What follows the channels in a format's name, and how each channel is then stored.
const CHANNELS: [(&str, ChannelType, NumberKind, u32); 12] = [
    ("32f", ChannelType::Float, NumberKind::Float, 32),
    ("16f", ChannelType::Half, NumberKind::Float, 16),
    ("8", ChannelType::Unorm8, NumberKind::Uint, 8),
    ("16", ChannelType::Unorm16, NumberKind::Uint, 16),
    ("8_snorm", ChannelType::Snorm8, NumberKind::Int, 8),
    ("16_snorm", ChannelType::Snorm16, NumberKind::Int, 16),
    ("32i", ChannelType::Int32, NumberKind::Int, 32),
    ("16i", ChannelType::Int16, NumberKind::Int, 16),
    ("8i", ChannelType::Int8, NumberKind::Int, 8),
    ("32ui", ChannelType::Uint32, NumberKind::Uint, 32),
    ("16ui", ChannelType::Uint16, NumberKind::Uint, 16),
    ("8ui", ChannelType::Uint8, NumberKind::Uint, 8),
];
const ORDERS: [(&str, ChannelOrder); 3] =
    [("rgba", ChannelOrder::Rgba), ("rg", ChannelOrder::Rg), ("r", ChannelOrder::R)];

#[derive(Clone, Copy, PartialEq)]
pub struct Format {
    pub device: ImageFormat,
    /// A texel as it is stored.
    pub texel: Element,
    /// Whether the shader sees its integers as floats of at most one.
    pub is_normalized: bool,
}

impl Format {
    pub fn named(name: &str) -> Option<Self> {
        // The device has no such packing, and these hold every value of each.
        let name = match name {
            "r11f_g11f_b10f" => "rgba16f",
            "rgb10_a2" => "rgba16",
            "rgb10_a2ui" => "rgba16ui",
            other => other,
        };
        let (letters, order) = ORDERS.into_iter().find(|order| name.starts_with(order.0))?;
        let (ending, channel, kind, bits) =
            CHANNELS.into_iter().find(|row| row.0 == &name[letters.len()..])?;
        Some(Self {
            device: ImageFormat::new(order, channel)?,
            texel: Element { scalar: Scalar::new(kind, bits)?, components: letters.len() },
            is_normalized: !ending.ends_with(['f', 'i']),
        })
    }

    /// The format that stores `scalar`s, for a shader that sees floats or not.
    pub fn storing(scalar: Scalar, channels: usize, gives_floats: bool) -> Option<Self> {
        let letters = ORDERS.into_iter().rev().find(|order| order.0.len() >= channels)?.0;
        let mut formats =
            CHANNELS.iter().filter_map(|row| Self::named(&format!("{letters}{}", row.0)));
        formats.find(|it| it.texel.scalar == scalar && it.gives_floats() == gives_floats)
    }

    pub fn gives_floats(self) -> bool {
        self.is_normalized || self.texel.scalar.is_float()
    }

    /// The encoding and the mask of a normalised format's channels.
    fn normalization(self) -> (ChannelEncoding, u32) {
        let Scalar { kind, bits, .. } = self.texel.scalar;
        let encoding =
            if kind == NumberKind::Int { ChannelEncoding::Snorm } else { ChannelEncoding::Unorm };
        (encoding, u32::MAX >> (32 - bits))
    }

    /// The bits of the 32-bit float that the shader sees in a channel of a normalised format.
    pub fn decode_normalized(self, stored: u64) -> u64 {
        let (encoding, mask) = self.normalization();
        encoding.decode(stored as u32, mask).into()
    }

    /// The bits of the nearest number that can be stored.
    pub fn store(self, number: f64) -> u64 {
        let scalar = self.texel.scalar;
        scalar.nearest(if scalar.is_float() { number } else { number.round() })
    }

    /// The bits that the shader sees as `value`, or the nearest.
    pub fn encode(self, value: f64) -> u64 {
        if !self.is_normalized {
            return self.store(value);
        }
        let (encoding, mask) = self.normalization();
        encoding.encode((value.clamp(-1.0, 1.0) as f32).to_bits(), mask).into()
    }
}
