//! Samplers.

use ash::vk;
use trefoil::{Border, DepthComparison, ShaderAddressing, ShaderSampler};

use crate::ffi::Allocator;
use crate::object::{Kind, created};

pub struct Sampler(pub ShaderSampler);

impl Kind for Sampler {
    type Handle = vk::Sampler;
}

pub unsafe extern "system" fn create_sampler(
    _: vk::Device,
    info: *const vk::SamplerCreateInfo,
    _: Allocator,
    out: *mut vk::Sampler,
) -> vk::Result {
    created(out, || {
        let (info, mut sampler) = (&*info, ShaderSampler::default());
        sampler.unnormalized = info.unnormalized_coordinates != vk::FALSE;
        sampler.addressing =
            [info.address_mode_u, info.address_mode_v, info.address_mode_w].map(addressing);
        sampler.magnifies_linearly = info.mag_filter == vk::Filter::LINEAR;
        sampler.minifies_linearly = info.min_filter == vk::Filter::LINEAR;
        sampler.blends_levels = info.mipmap_mode == vk::SamplerMipmapMode::LINEAR;
        sampler.level_bias = info.mip_lod_bias;
        sampler.least_level = info.min_lod;
        sampler.most_level = info.max_lod;
        sampler.comparison =
            (info.compare_enable != vk::FALSE).then(|| comparison(info.compare_op));
        sampler.border = border(info.border_color);
        Ok(Sampler(sampler))
    })
}

fn addressing(mode: vk::SamplerAddressMode) -> ShaderAddressing {
    match mode {
        vk::SamplerAddressMode::REPEAT => ShaderAddressing::Repeat,
        vk::SamplerAddressMode::MIRRORED_REPEAT => ShaderAddressing::MirroredRepeat,
        vk::SamplerAddressMode::CLAMP_TO_BORDER => ShaderAddressing::ClampToBorder,
        vk::SamplerAddressMode::MIRROR_CLAMP_TO_EDGE => ShaderAddressing::MirrorClampToEdge,
        _ => ShaderAddressing::ClampToEdge,
    }
}

fn comparison(op: vk::CompareOp) -> DepthComparison {
    match op {
        vk::CompareOp::NEVER => DepthComparison::Never,
        vk::CompareOp::LESS => DepthComparison::Less,
        vk::CompareOp::EQUAL => DepthComparison::Equal,
        vk::CompareOp::LESS_OR_EQUAL => DepthComparison::LessOrEqual,
        vk::CompareOp::GREATER => DepthComparison::Greater,
        vk::CompareOp::NOT_EQUAL => DepthComparison::NotEqual,
        vk::CompareOp::GREATER_OR_EQUAL => DepthComparison::GreaterOrEqual,
        _ => DepthComparison::Always,
    }
}

fn border(colour: vk::BorderColor) -> Border {
    match colour {
        vk::BorderColor::FLOAT_OPAQUE_BLACK | vk::BorderColor::INT_OPAQUE_BLACK => {
            Border::OpaqueBlack
        }
        vk::BorderColor::FLOAT_OPAQUE_WHITE | vk::BorderColor::INT_OPAQUE_WHITE => {
            Border::OpaqueWhite
        }
        _ => Border::TransparentBlack,
    }
}
