//! Buffers, their device addresses, and their views.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock, Weak};

use ash::vk;
use parking_lot::Mutex;
use trefoil::ImageLayout;
use trefoil::nir::ImageShape;

use crate::error::{Error, Result, contained, status};
use crate::ffi::{Allocator, array};
use crate::format;
use crate::memory::{self, Memory};
use crate::object::{Kind, Object, Ref, created};

/// The buffers whose addresses programs have asked for, by those addresses and their own.
static ADDRESSED: Mutex<BTreeMap<(usize, usize), Ref<Buffer>>> = Mutex::new(BTreeMap::new());

pub struct Buffer {
    size: u64,
    bound: OnceLock<(trefoil::Buffer, Weak<Object<Memory>>)>,
}

impl Kind for Buffer {
    type Handle = vk::Buffer;

    fn on_destroy(buffer: &Object<Self>) {
        let Some((bytes, memory)) = buffer.bound.get() else { return };
        let key = (bytes.addresses().start, std::ptr::from_ref(buffer).addr());
        let was_addressed = ADDRESSED.lock().remove(&key).is_some();
        if let Some(memory) = memory.upgrade().filter(|_| was_addressed) {
            memory.change_addressable(|buffers| {
                if let Some(at) = buffers.iter().position(|known| *known == bytes.addresses()) {
                    buffers.remove(at);
                }
            });
        }
    }
}

impl Buffer {
    pub fn bytes(&self) -> Result<&trefoil::Buffer> {
        let bound = self.bound.get().map(|(bytes, _)| bytes);
        bound.ok_or_else(|| Error::refused("a buffer is used before memory is bound to it"))
    }

    /// `size` may be `VK_WHOLE_SIZE`.
    pub fn part(&self, offset: u64, size: u64) -> Result<trefoil::Buffer> {
        let size = if size == vk::WHOLE_SIZE { self.size.saturating_sub(offset) } else { size };
        self.bytes()?.slice(offset as usize, size as usize).map_err(|_| {
            let whole = self.size;
            Error::refused(format!(
                "{size} bytes at offset {offset} do not fit a buffer of {whole} bytes"
            ))
        })
    }
}

/// The name of the buffer that shaders reach at these device addresses.
pub fn describe_addressed(addresses: &Range<usize>) -> Option<String> {
    let addressed = ADDRESSED.lock();
    let mut there = addressed.range((addresses.start, 0)..(addresses.start, usize::MAX));
    there.find_map(|(_, buffer)| buffer.header.describe("buffer"))
}

pub unsafe extern "system" fn create_buffer(
    _: vk::Device,
    info: *const vk::BufferCreateInfo,
    _: Allocator,
    out: *mut vk::Buffer,
) -> vk::Result {
    created(out, || match (*info).size {
        size if size > memory::heap_size() => Err(vk::Result::ERROR_OUT_OF_DEVICE_MEMORY.into()),
        size => Ok(Buffer { size, bound: OnceLock::new() }),
    })
}

pub unsafe extern "system" fn get_buffer_memory_requirements(
    _: vk::Device,
    buffer: vk::Buffer,
    out: *mut vk::MemoryRequirements,
) {
    out.write(memory::requirements(Buffer::get(buffer).size));
}

pub unsafe extern "system" fn get_buffer_memory_requirements2(
    _: vk::Device,
    info: *const vk::BufferMemoryRequirementsInfo2,
    out: *mut vk::MemoryRequirements2,
) {
    memory::write_requirements2(Buffer::get((*info).buffer).size, out);
}

pub unsafe extern "system" fn get_device_buffer_memory_requirements(
    _: vk::Device,
    info: *const vk::DeviceBufferMemoryRequirements,
    out: *mut vk::MemoryRequirements2,
) {
    memory::write_requirements2((*(*info).p_create_info).size, out);
}

unsafe fn bind(buffer: vk::Buffer, memory: vk::DeviceMemory, offset: u64) -> Result {
    let (buffer, memory) = (Buffer::get(buffer), Memory::keep(memory));
    let bound = (memory.part(offset, buffer.size)?, Arc::downgrade(&memory));
    buffer.bound.set(bound).map_err(|_| Error::refused("memory is bound to a buffer twice"))
}

pub unsafe extern "system" fn bind_buffer_memory(
    _: vk::Device,
    buffer: vk::Buffer,
    memory: vk::DeviceMemory,
    offset: u64,
) -> vk::Result {
    status(|| bind(buffer, memory, offset))
}

pub unsafe extern "system" fn bind_buffer_memory2(
    _: vk::Device,
    count: u32,
    infos: *const vk::BindBufferMemoryInfo,
) -> vk::Result {
    status(|| {
        array(infos, count).iter().try_for_each(|it| bind(it.buffer, it.memory, it.memory_offset))
    })
}

/// From now on the bounds check lets shaders reach the buffer by its address.
pub unsafe extern "system" fn get_buffer_device_address(
    _: vk::Device,
    info: *const vk::BufferDeviceAddressInfo,
) -> vk::DeviceAddress {
    let address = contained(|| {
        let buffer = Buffer::keep((*info).buffer);
        let addresses = buffer.bytes()?.addresses();
        // Held throughout, so that no other thread gets the address before it works.
        let mut addressed = ADDRESSED.lock();
        let key = (addresses.start, Arc::as_ptr(&buffer).addr());
        if addressed.insert(key, Arc::clone(&buffer)).is_none()
            && let Some(memory) = buffer.bound.get().and_then(|(_, memory)| memory.upgrade())
        {
            memory.change_addressable(|buffers| buffers.push(addresses.clone()));
        }
        Ok(addresses.start as u64)
    });
    address.inspect_err(|error| _ = error.tell()).unwrap_or(0)
}

/// A texel buffer.
pub struct BufferView {
    pub buffer: Ref<Buffer>,
    pub image: trefoil::Image,
}

impl Kind for BufferView {
    type Handle = vk::BufferView;
}

pub unsafe extern "system" fn create_buffer_view(
    _: vk::Device,
    info: *const vk::BufferViewCreateInfo,
    _: Allocator,
    out: *mut vk::BufferView,
) -> vk::Result {
    created(out, || {
        let (buffer, format) = (Buffer::keep((*info).buffer), format::required((*info).format)?);
        let bytes = buffer.part((*info).offset, (*info).range)?;
        let extent = [bytes.len() / format.texel_size(), 1, 1];
        let layout = ImageLayout::new(ImageShape::Buffer, format, extent, [0; 2])?;
        Ok(BufferView { image: trefoil::Image::new(layout, &bytes)?, buffer })
    })
}
