//! Device memory, which is the host's.

use std::ffi::c_void;
use std::ops::Range;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use ash::vk;
use parking_lot::Mutex;
use trefoil::limits::BUFFER_ALIGNMENT;

use crate::device::Device;
use crate::error::{Error, Result, status};
use crate::ffi::{Allocator, find_mut};
use crate::instance::Gpu;
use crate::object::{Kind, Object, created};

static HEAP_USAGE: AtomicU64 = AtomicU64::new(0);

/// They differ only in what they say. The `uninit` check knows more of memory that is never mapped.
pub fn types() -> [vk::MemoryPropertyFlags; 2] {
    use vk::MemoryPropertyFlags as Is;
    [Is::DEVICE_LOCAL, Is::DEVICE_LOCAL | Is::HOST_VISIBLE | Is::HOST_COHERENT | Is::HOST_CACHED]
}

/// Three quarters of the machine's memory.
pub fn heap_size() -> u64 {
    static BYTES: LazyLock<u64> = LazyLock::new(|| {
        // SAFETY: `sysconf` only reads.
        let asked = |name| u64::try_from(unsafe { libc::sysconf(name) }).unwrap_or(0);
        (asked(libc::_SC_PHYS_PAGES) / 4 * 3 * asked(libc::_SC_PAGESIZE)).max(1 << 30)
    });
    *BYTES
}

pub fn heap_usage() -> u64 {
    HEAP_USAGE.load(Relaxed)
}

pub struct Memory {
    gpu: &'static Gpu,
    pub bytes: trefoil::Buffer,
    addressable: Mutex<Addressable>,
}

/// What shaders can reach through device addresses.
#[derive(Default)]
struct Addressable {
    /// The addresses of each buffer whose address the program has asked for.
    buffers: Vec<Range<usize>>,
    /// The device's shared blocks for them. Buffers that overlap have one block.
    blocks: Vec<Range<usize>>,
}

impl Kind for Memory {
    type Handle = vk::DeviceMemory;

    fn on_destroy(memory: &Object<Self>) {
        memory.change_addressable(Vec::clear);
        HEAP_USAGE.fetch_sub(memory.bytes.len() as u64, Relaxed);
    }
}

impl Memory {
    /// The bytes for an object that is bound at `offset`.
    pub fn part(&self, offset: u64, size: u64) -> Result<trefoil::Buffer> {
        self.bytes.slice(offset as usize, size as usize).map_err(|_| {
            let whole = self.bytes.len();
            Error::refused(format!(
                "{size} bytes at offset {offset} do not fit memory of {whole} bytes"
            ))
        })
    }

    /// Lets `change` edit the addresses of the buffers that shaders can reach.
    pub fn change_addressable(&self, change: impl FnOnce(&mut Vec<Range<usize>>)) {
        let Addressable { buffers, blocks } = &mut *self.addressable.lock();
        change(buffers);
        buffers.sort_by_key(|buffer| buffer.start);
        let mut wanted: Vec<Range<usize>> = Vec::new();
        for buffer in buffers {
            match wanted.last_mut().filter(|last| last.end > buffer.start) {
                Some(last) => last.end = last.end.max(buffer.end),
                None => wanted.push(buffer.clone()),
            }
        }
        let is_among = |sorted: &[Range<usize>], block: &Range<usize>| {
            sorted.binary_search_by_key(&(block.start, block.end), |it| (it.start, it.end)).is_ok()
        };
        for old in blocks.iter().filter(|old| !is_among(&wanted, old)) {
            self.gpu.shared_memory().free(old.start);
        }
        for new in wanted.iter().filter(|new| !is_among(blocks, new)) {
            if let Ok(block) = self.bytes.slice(new.start - self.bytes.addresses().start, new.len())
            {
                self.gpu.shared_memory().share(&block);
            }
        }
        *blocks = wanted;
    }
}

/// What a buffer or an image of `size` bytes needs.
pub fn requirements(size: u64) -> vk::MemoryRequirements {
    let alignment = BUFFER_ALIGNMENT as u64 / 2;
    vk::MemoryRequirements {
        size: size.checked_next_multiple_of(alignment).unwrap_or(u64::MAX),
        alignment,
        memory_type_bits: (1 << types().len()) - 1,
    }
}

pub unsafe fn write_requirements2(size: u64, out: *mut vk::MemoryRequirements2) {
    (*out).memory_requirements = requirements(size);
    if let Some(dedicated) = find_mut::<vk::MemoryDedicatedRequirements>((*out).p_next) {
        dedicated.prefers_dedicated_allocation = vk::FALSE;
        dedicated.requires_dedicated_allocation = vk::FALSE;
    }
}

pub unsafe extern "system" fn allocate_memory(
    device: vk::Device,
    info: *const vk::MemoryAllocateInfo,
    _: Allocator,
    out: *mut vk::DeviceMemory,
) -> vk::Result {
    created(out, || {
        let (gpu, size) = (Device::get(device).gpu, (*info).allocation_size);
        let (number, count) = ((*info).memory_type_index, types().len());
        if number as usize >= count {
            return Err(Error::refused(format!(
                "there are {count} types of memory, so none has the number {number}"
            )));
        }
        // The system would promise more than it has, and later kill the program.
        let take = |used: u64| used.checked_add(size).filter(|&used| used <= heap_size());
        let taken = HEAP_USAGE.fetch_update(Relaxed, Relaxed, take);
        taken.map_err(|_| vk::Result::ERROR_OUT_OF_DEVICE_MEMORY)?;
        let bytes = gpu.uninitialized_buffer(size as usize).inspect_err(|_| {
            HEAP_USAGE.fetch_sub(size, Relaxed);
        })?;
        Ok(Memory { gpu, bytes, addressable: Mutex::default() })
    })
}

pub unsafe extern "system" fn map_memory(
    _: vk::Device,
    memory: vk::DeviceMemory,
    offset: u64,
    size: u64,
    _: vk::MemoryMapFlags,
    out: *mut *mut c_void,
) -> vk::Result {
    status(|| {
        let memory = Memory::get(memory);
        let rest = (memory.bytes.len() as u64).saturating_sub(offset);
        let mapped = memory.part(offset, if size == vk::WHOLE_SIZE { rest } else { size })?;
        // Nothing tells which bytes the host writes.
        mapped.assume_written();
        out.write(mapped.as_ptr().cast());
        Ok(())
    })
}

pub unsafe extern "system" fn unmap_memory(_: vk::Device, _: vk::DeviceMemory) {}

/// Flushes or invalidates, which coherent memory has no need of.
pub unsafe extern "system" fn synchronize_mapped_ranges(
    _: vk::Device,
    _: u32,
    _: *const vk::MappedMemoryRange,
) -> vk::Result {
    vk::Result::SUCCESS
}

pub unsafe extern "system" fn get_device_memory_commitment(
    _: vk::Device,
    memory: vk::DeviceMemory,
    out: *mut u64,
) {
    out.write(Memory::get(memory).bytes.len() as u64);
}

/// For the addresses that replay a capture, a feature that is off.
pub unsafe extern "system" fn get_opaque_capture_address(_: vk::Device, _: *const c_void) -> u64 {
    0
}
