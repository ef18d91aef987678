//! Memory objects, and the creation of buffers and sub-buffers.

pub mod allocations;
mod flags;
pub mod host;
pub mod image;
pub mod map;
pub mod svm;
pub mod transfer;
pub mod usm;

use std::ffi::c_void;
use std::sync::Arc;

use opencl_sys::{
    self as cl, cl_buffer_create_type, cl_buffer_region, cl_context, cl_int, cl_mem, cl_mem_flags,
    cl_mem_info, cl_mem_properties, cl_uint,
};
use parking_lot::Mutex;
use trefoil::limits::BUFFER_ALIGNMENT;
use trefoil::{Argument, Buffer, Mapping, SharedMemory};

use self::flags::Flags;
use crate::context::Context;
use crate::device::max_allocation;
use crate::error::{ClError, ClResult, refusal, require, unknown_query};
use crate::ffi::{array, created, property_list};
use crate::info::{Info, answer};
use crate::object::{Held, Kind, Object, Ref};

pub struct Memory {
    pub context: Ref<Context>,
    pub buffer: Buffer,
    /// What the bytes are, if this is an image.
    pub texels: Option<image::Texels>,
    flags: Flags,
    properties: Vec<cl_mem_properties>,
    parent: Option<Ref<Memory>>,
    /// The address that each outstanding map returned.
    maps: Mutex<Vec<(usize, Mapping)>>,
    /// Set for a buffer whose address the application may ask for.
    address: Option<Arc<FixedAddress>>,
}

/// Lets kernels reach a buffer by its address, for as long as it or another over its bytes lives.
struct FixedAddress {
    blocks: &'static SharedMemory,
    /// Unless its bytes were part of a shared block already.
    own_block: Option<usize>,
}

impl Drop for FixedAddress {
    fn drop(&mut self) {
        if let Some(start) = self.own_block {
            self.blocks.free(start);
        }
    }
}

impl Kind for Memory {
    const INVALID: ClError = ClError::InvalidMemObject;
    const NAME: &str = "MemObject";
    const NOUN: &str = "memory object";

    fn context_of(object: &Object<Self>) -> cl_context {
        object.context.handle()
    }

    fn held(&self) -> Held {
        let noun = match (&self.texels, &self.parent) {
            (Some(_), _) => "image",
            (None, Some(_)) => "sub-buffer",
            (None, None) => "buffer",
        };
        Held { noun, bytes: self.buffer.len() }
    }
}

impl Memory {
    fn new(
        context: Ref<Context>,
        buffer: Buffer,
        flags: Flags,
        parent: Option<Ref<Memory>>,
    ) -> Self {
        let (texels, properties, maps, address) = Default::default();
        Self { context, buffer, texels, flags, properties, parent, maps, address }
    }

    /// Whether it was made over a block of shared virtual memory.
    fn uses_shared_block(&self) -> bool {
        let start = self.buffer.addresses().start;
        self.host_pointer().is_some() && self.context.allocations.find(start).is_some()
    }

    fn has_fixed_address(&self) -> bool {
        self.texels.is_none()
            && self.parent.as_deref().map_or(self, |parent| parent).address.is_some()
    }

    pub fn for_kernel(&self) -> Argument {
        if let Some(texels) = &self.texels {
            return Argument::Image(texels.image.clone());
        }
        let buffer = self.buffer.clone();
        Argument::Buffer(if self.flags.has(cl::CL_MEM_READ_ONLY) {
            buffer.read_only()
        } else if self.flags.has(cl::CL_MEM_WRITE_ONLY) {
            buffer.write_only()
        } else {
            buffer
        })
    }

    /// Whether it was made over a host pointer into one of its context's allocations.
    pub fn lies_in_allocation(&self) -> bool {
        let start = self.host_pointer();
        start.is_some_and(|start| self.context.allocations.find(start.addr()).is_some())
    }

    fn host_pointer(&self) -> Option<*mut c_void> {
        self.flags.has(cl::CL_MEM_USE_HOST_PTR).then(|| self.buffer.as_ptr().cast())
    }

    /// A region that must not be empty.
    fn region(&self, offset: usize, size: usize) -> ClResult<Buffer> {
        require!(size > 0, InvalidValue, "the size is 0")?;
        slice(&self.buffer, offset, size)
    }
}

fn slice(whole: &Buffer, offset: usize, size: usize) -> ClResult<Buffer> {
    whole.slice(offset, size).map_err(|_| {
        refusal!(
            InvalidValue,
            "{size} bytes at offset {offset} do not lie inside the {} that there are",
            whole.len()
        )
    })
}

/// The bytes of a new object: the host's own, a copy of them, or zeros.
unsafe fn allocate(
    context: &Context,
    flags: Flags,
    size: usize,
    host: *mut c_void,
) -> ClResult<Buffer> {
    let needs_host = flags.has(cl::CL_MEM_USE_HOST_PTR | cl::CL_MEM_COPY_HOST_PTR);
    require!(
        needs_host != host.is_null(),
        InvalidHostPtr,
        "a host pointer must be given if and only if the flags use or copy it"
    )?;
    if flags.has(cl::CL_MEM_USE_HOST_PTR) {
        svm::bytes_at(context, host, size)
            .map_err(|refusal| refusal.coded(ClError::InvalidBufferSize))
    } else if flags.has(cl::CL_MEM_COPY_HOST_PTR) {
        Ok(Buffer::from_bytes(array(host.cast(), size, "the host's memory")?)?)
    } else {
        Ok(context.gpu.uninitialized_buffer(size)?)
    }
}

pub unsafe extern "C" fn create_buffer(
    context: cl_context,
    flags: cl_mem_flags,
    size: usize,
    host: *mut c_void,
    errcode: *mut cl_int,
) -> cl_mem {
    create_buffer_with_properties(context, std::ptr::null(), flags, size, host, errcode)
}

pub unsafe extern "C" fn create_buffer_with_properties(
    context: cl_context,
    properties: *const cl_mem_properties,
    flags: cl_mem_flags,
    size: usize,
    host: *mut c_void,
    errcode: *mut cl_int,
) -> cl_mem {
    created("clCreateBuffer", errcode, || {
        let context = Context::get(context)?;
        let properties = property_list(properties);
        let wants_address = match properties[..] {
            [] | [_] => false,
            [cl::CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, wanted @ (0 | 1), _] => wanted == 1,
            _ => {
                return Err(refusal!(
                    InvalidProperty,
                    "a buffer cannot have the properties {properties:x?}"
                ));
            }
        };
        let flags = Flags::for_buffer(flags)?;
        require!(
            (1..=max_allocation()).contains(&size),
            InvalidBufferSize,
            "a buffer has 1 to {} bytes, not {size}",
            max_allocation()
        )?;
        let buffer = allocate(&context, flags, size, host)?;
        let blocks = context.gpu.shared_memory();
        let start = buffer.addresses().start;
        let address = wants_address.then(|| {
            let earlier = context.allocations.buffer_at(start).and_then(|it| it.address.clone());
            earlier.unwrap_or_else(|| {
                Arc::new(FixedAddress { blocks, own_block: blocks.share(&buffer).then_some(start) })
            })
        });
        let handle =
            Memory { properties, address, ..Memory::new(context, buffer, flags, None) }.create();
        if wants_address {
            let memory = Memory::get(handle)?;
            memory.context.allocations.note_address(&memory);
        }
        Ok(handle)
    })
}

pub unsafe extern "C" fn create_sub_buffer(
    parent: cl_mem,
    flags: cl_mem_flags,
    kind: cl_buffer_create_type,
    region: *const c_void,
    errcode: *mut cl_int,
) -> cl_mem {
    created("clCreateSubBuffer", errcode, || {
        let parent = Memory::get(parent)?;
        require!(
            parent.parent.is_none() && parent.texels.is_none(),
            InvalidMemObject,
            "a sub-buffer cannot be made of a sub-buffer or an image"
        )?;
        let flags = parent.flags.for_sub_buffer(flags)?;
        require!(
            kind == cl::CL_BUFFER_CREATE_TYPE_REGION,
            InvalidValue,
            "{kind:#x} is not CL_BUFFER_CREATE_TYPE_REGION"
        )?;
        let region = region
            .cast::<cl_buffer_region>()
            .as_ref()
            .ok_or_else(|| refusal!(InvalidValue, "the region is null"))?;
        require!(region.size > 0, InvalidBufferSize, "the region has a size of 0")?;
        let buffer = slice(&parent.buffer, region.origin, region.size)?;
        let is_aligned = region.origin.is_multiple_of(BUFFER_ALIGNMENT);
        require!(
            is_aligned,
            MisalignedSubBufferOffset,
            "the origin {} is no multiple of {BUFFER_ALIGNMENT}",
            region.origin
        )?;

        Ok(Memory::new(parent.context.clone(), buffer, flags, Some(parent)).create())
    })
}

pub unsafe extern "C" fn get_mem_object_info(
    memory: cl_mem,
    name: cl_mem_info,
    capacity: usize,
    output: *mut c_void,
    size: *mut usize,
) -> cl_int {
    answer("clGetMemObjectInfo", capacity, output, size, || {
        let memory = Memory::get(memory)?;
        let parent = memory.parent.as_ref();
        Ok(match name {
            cl::CL_MEM_TYPE => Info::of(memory.object_type()),
            cl::CL_MEM_FLAGS => Info::of(memory.flags.bits()),
            cl::CL_MEM_SIZE => Info::of(memory.buffer.len()),
            cl::CL_MEM_HOST_PTR => Info::pointer(memory.host_pointer().unwrap_or_default()),
            cl::CL_MEM_MAP_COUNT => Info::of(memory.maps.lock().len() as cl_uint),
            cl::CL_MEM_REFERENCE_COUNT => Info::of(memory.references()),
            cl::CL_MEM_CONTEXT => Info::pointer(memory.context.handle()),
            cl::CL_MEM_ASSOCIATED_MEMOBJECT => {
                Info::pointer(parent.map(|parent| parent.handle()).unwrap_or_default())
            }
            cl::CL_MEM_OFFSET => {
                let whole = &parent.unwrap_or(&memory).buffer;
                Info::of(memory.buffer.addresses().start - whole.addresses().start)
            }
            cl::CL_MEM_USES_SVM_POINTER => Info::flag(memory.uses_shared_block()),
            cl::CL_MEM_DEVICE_ADDRESS_EXT => {
                require!(
                    memory.has_fixed_address(),
                    InvalidOperation,
                    "the buffer was not made with CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT"
                )?;
                Info::list(&vec![
                    memory.buffer.addresses().start;
                    memory.context.devices.all().len()
                ])
            }
            cl::CL_MEM_PROPERTIES => Info::list(&memory.properties),
            _ => return Err(unknown_query(name)),
        })
    })
}
