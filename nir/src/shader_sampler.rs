//! A shader's sampler, and how it fits the 64 bits of a sampler value.
//!
//! It extends [`Sampler`]: each further field is stored so that zero bits mean what a `Sampler`
//! does in a shader.

use crate::{Addressing, Sampler};

/// What a [`ShaderSampler`] does with coordinates outside the image, along one axis.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ShaderAddressing {
    /// Tiles the image.
    #[default]
    Repeat,
    /// Tiles it, with every other tile flipped.
    MirroredRepeat,
    /// Gives the nearest edge.
    ClampToEdge,
    /// Gives the sampler's [`Border`].
    ClampToBorder,
    /// Flips it once about zero, and then gives the nearest edge.
    MirrorClampToEdge,
}

impl ShaderAddressing {
    /// Its value in [`SamplerField::ADDRESSING`].
    #[doc(hidden)]
    pub fn code(self) -> u32 {
        let in_kernels = |mode: Addressing| mode as u32 >> 1;
        match self {
            Self::Repeat => in_kernels(Addressing::Repeat),
            Self::MirroredRepeat => in_kernels(Addressing::MirroredRepeat),
            Self::ClampToEdge => in_kernels(Addressing::ClampToEdge),
            Self::ClampToBorder => in_kernels(Addressing::Clamp),
            Self::MirrorClampToEdge => in_kernels(Addressing::MirroredRepeat) + 1,
        }
    }
}

/// How the reference must stand to a texel's depth, for the texel to count as one. The numbers
/// are Vulkan's: a bit each for less, equal and greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum DepthComparison {
    Never = 0,
    Less = 1,
    Equal = 2,
    LessOrEqual = 3,
    Greater = 4,
    NotEqual = 5,
    GreaterOrEqual = 6,
    Always = 7,
}

/// The colour outside an image, in floats or integers as the image holds. Components that the
/// format lacks are as they are in any texel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum Border {
    #[default]
    TransparentBlack,
    OpaqueBlack,
    OpaqueWhite,
}

/// How a shader reads a texture, as Vulkan's samplers say it. Unlike a [`Sampler`], it filters
/// across the edges of a cube. Levels of detail count in steps of 1/256.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ShaderSampler {
    /// Whether coordinates count texels, rather than running from zero to one.
    pub unnormalized: bool,
    /// What lies outside the image along each axis.
    pub addressing: [ShaderAddressing; 3],
    /// Whether neighbouring texels are blended where the level of detail is zero or less.
    pub magnifies_linearly: bool,
    /// Whether they are blended elsewhere.
    pub minifies_linearly: bool,
    /// Whether the two nearest levels are blended.
    pub blends_levels: bool,
    /// What is added to the level of detail, up to [`Self::MAX_LEVEL_BIAS`] either way.
    pub level_bias: f32,
    /// The lowest level of detail.
    pub least_level: f32,
    /// The highest level of detail.
    pub most_level: f32,
    /// For the reads that compare depths. Without one, they take `LessOrEqual`.
    pub comparison: Option<DepthComparison>,
    /// The colour for [`ShaderAddressing::ClampToBorder`].
    pub border: Border,
}

impl ShaderSampler {
    /// The most that a sampler's bias and a shader's own may come to.
    pub const MAX_LEVEL_BIAS: f32 = 16.0;

    /// Its value in a shader.
    pub fn bits(self) -> u64 {
        use SamplerField as F;
        let steps = |level: f32| level * F::STEPS_IN_A_LEVEL;
        // Rounding up keeps a limit above zero there, which decides between the two filters.
        let limit = |level: f32| (steps(level).ceil() as u32).min(F::LEAST_LEVEL.most());
        let bias = steps(self.level_bias.clamp(-Self::MAX_LEVEL_BIAS, Self::MAX_LEVEL_BIAS));
        let [u, v, w] = self.addressing.map(ShaderAddressing::code);
        let comparison = self.comparison.unwrap_or(DepthComparison::LessOrEqual);
        let fields = [
            (F::NORMALIZED, u32::from(!self.unnormalized)),
            (F::ADDRESSING, u),
            (F::OTHER_ADDRESSING[0], u ^ v),
            (F::OTHER_ADDRESSING[1], u ^ w),
            (F::MAGNIFIES_LINEARLY, self.magnifies_linearly.into()),
            (F::MINIFIES_OTHERWISE, (self.minifies_linearly != self.magnifies_linearly).into()),
            (F::BLENDS_LEVELS_OTHERWISE, (self.blends_levels != self.magnifies_linearly).into()),
            (F::COMPARISON, comparison as u32 ^ DepthComparison::LessOrEqual as u32),
            (F::BORDER, self.border as u32),
            (F::IS_FOR_SHADERS, 1),
            (F::LEVEL_BIAS, bias.round() as i32 as u32),
            (F::LEAST_LEVEL, limit(self.least_level)),
            (F::MOST_LEVEL, !limit(self.most_level)),
        ];
        fields.into_iter().map(|(field, value)| field.holding(value)).sum()
    }
}

/// Some bits of a sampler value. It is for `lower`, and no part of the interface.
#[doc(hidden)]
#[derive(Clone, Copy, Debug)]
pub struct SamplerField {
    pub first_bit: u32,
    pub bits: u32,
}

#[allow(missing_docs)]
impl SamplerField {
    pub const STEPS_IN_A_LEVEL: f32 = 256.0;

    pub const NORMALIZED: Self = Self::at(Sampler::NORMALIZED.trailing_zeros(), 1);
    /// Of the first axis.
    pub const ADDRESSING: Self = Self::at(Sampler::ADDRESSING.trailing_zeros(), 3);
    pub const MAGNIFIES_LINEARLY: Self = Self::at(Sampler::LINEAR.trailing_zeros(), 1);
    /// Whether the filter differs from that for magnifying.
    pub const MINIFIES_OTHERWISE: Self = Self::at(6, 1);
    /// Likewise.
    pub const BLENDS_LEVELS_OTHERWISE: Self = Self::at(7, 1);
    /// For the second and third axes, the bits that differ from the first's.
    pub const OTHER_ADDRESSING: [Self; 2] = [Self::at(8, 3), Self::at(11, 3)];
    /// The bits that differ from [`DepthComparison::LessOrEqual`].
    pub const COMPARISON: Self = Self::at(14, 3);
    pub const BORDER: Self = Self::at(17, 2);
    /// Cubes have no seams, and a reference is clamped to the range of normalised depths.
    pub const IS_FOR_SHADERS: Self = Self::at(19, 1);
    /// Signed.
    pub const LEVEL_BIAS: Self = Self::at(24, 14);
    pub const LEAST_LEVEL: Self = Self::at(38, 13);
    /// With its bits flipped.
    pub const MOST_LEVEL: Self = Self::at(51, 13);

    const fn at(first_bit: u32, bits: u32) -> Self {
        Self { first_bit, bits }
    }

    pub fn most(self) -> u32 {
        (1 << self.bits) - 1
    }

    fn holding(self, value: u32) -> u64 {
        u64::from(value & self.most()) << self.first_bit
    }
}
