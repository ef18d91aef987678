//! What a program can attach to any object: a debug name, and private data.

use std::sync::atomic::{AtomicU64, Ordering};

use ash::vk;

use crate::ffi::{Allocator, text};
use crate::object::{Header, Kind, created};

pub unsafe extern "system" fn set_debug_utils_object_name(
    _: vk::Device,
    info: *const vk::DebugUtilsObjectNameInfoEXT,
) -> vk::Result {
    use vk::ObjectType as Type;
    // Reports have no use for the others, and some of those are the loader's objects.
    let is_shown = matches!(
        (*info).object_type,
        Type::BUFFER | Type::IMAGE | Type::IMAGE_VIEW | Type::SHADER_MODULE | Type::PIPELINE
    );
    if let Some(header) = is_shown.then(|| Header::of((*info).object_handle)).flatten() {
        *header.name.lock() = text((*info).p_object_name);
    }
    vk::Result::SUCCESS
}

/// For labels and tags, which only tools that record commands have a use for. C's calling convention
/// lets it ignore its arguments, and lets the caller ignore its result.
pub extern "system" fn ignore_annotation() -> vk::Result {
    vk::Result::SUCCESS
}

/// Its number is never used again, so a new slot starts empty in every object.
pub struct PrivateDataSlot(u64);

impl Kind for PrivateDataSlot {
    type Handle = vk::PrivateDataSlot;
}

pub unsafe extern "system" fn create_private_data_slot(
    _: vk::Device,
    _: *const vk::PrivateDataSlotCreateInfo,
    _: Allocator,
    out: *mut vk::PrivateDataSlot,
) -> vk::Result {
    static SERIAL: AtomicU64 = AtomicU64::new(0);
    created(out, || Ok(PrivateDataSlot(SERIAL.fetch_add(1, Ordering::Relaxed))))
}

pub unsafe extern "system" fn set_private_data(
    _: vk::Device,
    _: vk::ObjectType,
    object: u64,
    slot: vk::PrivateDataSlot,
    data: u64,
) -> vk::Result {
    if let Some(header) = Header::of(object) {
        header.private_data.lock().insert(PrivateDataSlot::get(slot).0, data);
    }
    vk::Result::SUCCESS
}

pub unsafe extern "system" fn get_private_data(
    _: vk::Device,
    _: vk::ObjectType,
    object: u64,
    slot: vk::PrivateDataSlot,
    out: *mut u64,
) {
    let slot = PrivateDataSlot::get(slot).0;
    let data = Header::of(object).and_then(|header| header.private_data.lock().get(&slot).copied());
    out.write(data.unwrap_or(0));
}
