//! The formats of images and texel buffers, and what can be done with each.

use std::ffi::c_void;

use ash::vk;
use trefoil::limits::max_image_extent;
use trefoil::{ChannelOrder, ChannelType, ImageFormat};

use crate::error::{Error, Result, status};
use crate::ffi::{find, find_mut};
use crate::physical::target_of;
use crate::{image, memory};

pub fn translate(format: vk::Format) -> Option<ImageFormat> {
    use {ChannelOrder as Order, ChannelType as Type, vk::Format as F};
    let (order, channel) = match format {
        F::R8_UNORM => (Order::R, Type::Unorm8),
        F::R8_SNORM => (Order::R, Type::Snorm8),
        F::R8_UINT => (Order::R, Type::Uint8),
        F::R8_SINT => (Order::R, Type::Int8),
        F::R8G8_UNORM => (Order::Rg, Type::Unorm8),
        F::R8G8_SNORM => (Order::Rg, Type::Snorm8),
        F::R8G8_UINT => (Order::Rg, Type::Uint8),
        F::R8G8_SINT => (Order::Rg, Type::Int8),
        F::R8G8B8A8_UNORM | F::A8B8G8R8_UNORM_PACK32 => (Order::Rgba, Type::Unorm8),
        F::R8G8B8A8_SNORM | F::A8B8G8R8_SNORM_PACK32 => (Order::Rgba, Type::Snorm8),
        F::R8G8B8A8_UINT | F::A8B8G8R8_UINT_PACK32 => (Order::Rgba, Type::Uint8),
        F::R8G8B8A8_SINT | F::A8B8G8R8_SINT_PACK32 => (Order::Rgba, Type::Int8),
        F::R8G8B8A8_SRGB | F::A8B8G8R8_SRGB_PACK32 => (Order::Srgba, Type::Unorm8),
        F::B8G8R8A8_UNORM => (Order::Bgra, Type::Unorm8),
        F::B8G8R8A8_SNORM => (Order::Bgra, Type::Snorm8),
        F::B8G8R8A8_UINT => (Order::Bgra, Type::Uint8),
        F::B8G8R8A8_SINT => (Order::Bgra, Type::Int8),
        F::B8G8R8A8_SRGB => (Order::Sbgra, Type::Unorm8),
        F::R5G6B5_UNORM_PACK16 => (Order::Rgb, Type::Unorm565),
        F::A1R5G5B5_UNORM_PACK16 => (Order::Bgra, Type::Unorm5551),
        F::B4G4R4A4_UNORM_PACK16 => (Order::Argb, Type::Unorm4444),
        F::R4G4B4A4_UNORM_PACK16 => (Order::Abgr, Type::Unorm4444),
        F::A2B10G10R10_UNORM_PACK32 => (Order::Rgba, Type::Unorm1010102),
        F::A2B10G10R10_UINT_PACK32 => (Order::Rgba, Type::Uint1010102),
        F::A2R10G10B10_UNORM_PACK32 => (Order::Bgra, Type::Unorm1010102),
        F::A2R10G10B10_UINT_PACK32 => (Order::Bgra, Type::Uint1010102),
        F::B10G11R11_UFLOAT_PACK32 => (Order::Rgb, Type::Float111110),
        F::R16_UNORM => (Order::R, Type::Unorm16),
        F::R16_SNORM => (Order::R, Type::Snorm16),
        F::R16_UINT => (Order::R, Type::Uint16),
        F::R16_SINT => (Order::R, Type::Int16),
        F::R16_SFLOAT => (Order::R, Type::Half),
        F::R16G16_UNORM => (Order::Rg, Type::Unorm16),
        F::R16G16_SNORM => (Order::Rg, Type::Snorm16),
        F::R16G16_UINT => (Order::Rg, Type::Uint16),
        F::R16G16_SINT => (Order::Rg, Type::Int16),
        F::R16G16_SFLOAT => (Order::Rg, Type::Half),
        F::R16G16B16A16_UNORM => (Order::Rgba, Type::Unorm16),
        F::R16G16B16A16_SNORM => (Order::Rgba, Type::Snorm16),
        F::R16G16B16A16_UINT => (Order::Rgba, Type::Uint16),
        F::R16G16B16A16_SINT => (Order::Rgba, Type::Int16),
        F::R16G16B16A16_SFLOAT => (Order::Rgba, Type::Half),
        F::R32_UINT => (Order::R, Type::Uint32),
        F::R32_SINT => (Order::R, Type::Int32),
        F::R32_SFLOAT => (Order::R, Type::Float),
        F::R32G32_UINT => (Order::Rg, Type::Uint32),
        F::R32G32_SINT => (Order::Rg, Type::Int32),
        F::R32G32_SFLOAT => (Order::Rg, Type::Float),
        F::R32G32B32A32_UINT => (Order::Rgba, Type::Uint32),
        F::R32G32B32A32_SINT => (Order::Rgba, Type::Int32),
        F::R32G32B32A32_SFLOAT => (Order::Rgba, Type::Float),
        F::D16_UNORM => (Order::Depth, Type::Unorm16),
        F::D32_SFLOAT => (Order::Depth, Type::Float),
        _ => return None,
    };
    ImageFormat::new(order, channel)
}

pub fn required(format: vk::Format) -> Result<ImageFormat> {
    translate(format).ok_or_else(|| {
        let cause = format!("the device does not have the format of number {}", format.as_raw());
        Error::explained(vk::Result::ERROR_FORMAT_NOT_SUPPORTED, cause)
    })
}

/// What an image of a format can do, and what a texel buffer can.
unsafe fn features(device: vk::PhysicalDevice, format: vk::Format) -> [vk::FormatFeatureFlags2; 2] {
    use {ChannelType as Type, vk::FormatFeatureFlags2 as Can};
    let Some(format) = translate(format).filter(|_| target_of(device).device.images) else {
        return [Can::empty(); 2];
    };
    let mut image = Can::SAMPLED_IMAGE | Can::TRANSFER_SRC | Can::TRANSFER_DST;
    let mut buffer = Can::empty();
    let is_integer = matches!(
        format.channel_type(),
        Type::Int8
            | Type::Int16
            | Type::Int32
            | Type::Uint8
            | Type::Uint16
            | Type::Uint32
            | Type::Uint1010102
    );
    if !is_integer {
        image |= Can::SAMPLED_IMAGE_FILTER_LINEAR;
    }
    match format.order() {
        ChannelOrder::Depth => image |= Can::SAMPLED_IMAGE_DEPTH_COMPARISON,
        ChannelOrder::Srgba | ChannelOrder::Sbgra => {}
        _ => {
            let unformatted = Can::STORAGE_READ_WITHOUT_FORMAT | Can::STORAGE_WRITE_WITHOUT_FORMAT;
            image |= Can::STORAGE_IMAGE | unformatted;
            buffer |= Can::UNIFORM_TEXEL_BUFFER | Can::STORAGE_TEXEL_BUFFER | unformatted;
        }
    }
    if format.order() == ChannelOrder::R && format.texel_size() == 4 {
        image |= Can::STORAGE_IMAGE_ATOMIC;
        buffer |= Can::STORAGE_TEXEL_BUFFER_ATOMIC;
    }
    [image, buffer]
}

pub unsafe extern "system" fn get_format_properties(
    device: vk::PhysicalDevice,
    format: vk::Format,
    out: *mut vk::FormatProperties,
) {
    // The older flags are the low 31 bits of the newer.
    let [image, buffer] = features(device, format)
        .map(|flags| vk::FormatFeatureFlags::from_raw(flags.as_raw() as u32 & (u32::MAX >> 1)));
    out.write(vk::FormatProperties {
        linear_tiling_features: image,
        optimal_tiling_features: image,
        buffer_features: buffer,
    });
}

pub unsafe extern "system" fn get_format_properties2(
    device: vk::PhysicalDevice,
    format: vk::Format,
    out: *mut vk::FormatProperties2,
) {
    get_format_properties(device, format, &raw mut (*out).format_properties);
    if let Some(more) = find_mut::<vk::FormatProperties3>((*out).p_next) {
        let [image, buffer] = features(device, format);
        more.linear_tiling_features = image;
        more.optimal_tiling_features = image;
        more.buffer_features = buffer;
    }
}

pub unsafe extern "system" fn get_image_format_properties(
    device: vk::PhysicalDevice,
    format: vk::Format,
    ty: vk::ImageType,
    _: vk::ImageTiling,
    usage: vk::ImageUsageFlags,
    flags: vk::ImageCreateFlags,
    out: *mut vk::ImageFormatProperties,
) -> vk::Result {
    use {
        vk::FormatFeatureFlags2 as Can, vk::ImageCreateFlags as Flag, vk::ImageUsageFlags as Usage,
    };
    out.write(Default::default());
    status(|| {
        let [can, _] = features(device, format);
        let mut usages = Usage::SAMPLED | Usage::TRANSFER_SRC | Usage::TRANSFER_DST;
        if can.contains(Can::STORAGE_IMAGE) || flags.contains(Flag::EXTENDED_USAGE) {
            usages |= Usage::STORAGE;
        }
        let known = Flag::MUTABLE_FORMAT
            | Flag::CUBE_COMPATIBLE
            | Flag::ALIAS
            | Flag::EXTENDED_USAGE
            | Flag::TYPE_2D_ARRAY_COMPATIBLE;
        let shape = image::shape_of(ty);
        let serves = !can.contains(Can::SAMPLED_IMAGE_DEPTH_COMPARISON) || shape.dimensions() == 2;
        if can.is_empty() || !serves || !usages.contains(usage) || !known.contains(flags) {
            return Err(vk::Result::ERROR_FORMAT_NOT_SUPPORTED.into());
        }
        let mut sides = max_image_extent(shape).map(|side| side as u32);
        let layers =
            if shape.is_array() { std::mem::replace(&mut sides[shape.dimensions()], 1) } else { 1 };
        out.write(vk::ImageFormatProperties {
            max_extent: vk::Extent3D { width: sides[0], height: sides[1], depth: sides[2] },
            max_mip_levels: sides[0].ilog2() + 1,
            max_array_layers: layers,
            sample_counts: vk::SampleCountFlags::TYPE_1,
            max_resource_size: memory::heap_size().max(1 << 31),
        });
        Ok(())
    })
}

pub unsafe extern "system" fn get_image_format_properties2(
    device: vk::PhysicalDevice,
    info: *const vk::PhysicalDeviceImageFormatInfo2,
    out: *mut vk::ImageFormatProperties2,
) -> vk::Result {
    let vk::PhysicalDeviceImageFormatInfo2 { format, ty, tiling, usage, flags, p_next, .. } = *info;
    let external = find::<vk::PhysicalDeviceExternalImageFormatInfo>(p_next);
    if external.is_some_and(|external| !external.handle_type.is_empty()) {
        return vk::Result::ERROR_FORMAT_NOT_SUPPORTED;
    }
    let properties = &raw mut (*out).image_format_properties;
    get_image_format_properties(device, format, ty, tiling, usage, flags, properties)
}

pub unsafe extern "system" fn get_sparse_image_format_properties(
    _: vk::PhysicalDevice,
    _: vk::Format,
    _: vk::ImageType,
    _: vk::SampleCountFlags,
    _: vk::ImageUsageFlags,
    _: vk::ImageTiling,
    count: *mut u32,
    _: *mut vk::SparseImageFormatProperties,
) {
    *count = 0;
}

/// For the other questions about sparse images, of which there are none.
pub unsafe extern "system" fn get_no_sparse_properties(
    _owner: *const c_void,
    _subject: u64,
    count: *mut u32,
    _: *mut c_void,
) {
    *count = 0;
}
