//! Memory objects, and the creation of buffers and sub-buffers.

mod flags;
pub mod host;
pub mod image;
pub mod map;
pub mod svm;
pub mod transfer;

use std::ffi::c_void;

use opencl_sys::{
    self as cl, cl_buffer_create_type, cl_buffer_region, cl_context, cl_int, cl_mem, cl_mem_flags,
    cl_mem_info, cl_mem_properties, cl_uint,
};
use parking_lot::Mutex;
use trefoil::Buffer;
use trefoil::limits::BUFFER_ALIGNMENT;

use self::flags::Flags;
use crate::context::Context;
use crate::device::max_allocation;
use crate::error::{ClError, ClResult, require};
use crate::ffi::{array, created, property_list};
use crate::info::{Info, answer};
use crate::object::{Kind, Ref};

pub struct Memory {
    pub context: Ref<Context>,
    pub buffer: Buffer,
    /// What the bytes are, if this is an image.
    pub texels: Option<image::Texels>,
    flags: Flags,
    properties: Vec<cl_mem_properties>,
    parent: Option<Ref<Memory>>,
    /// The address that each outstanding map returned.
    maps: Mutex<Vec<usize>>,
}

impl Kind for Memory {
    const INVALID: ClError = ClError::InvalidMemObject;
}

impl Memory {
    /// The block of shared virtual memory that the buffer was made over.
    pub fn shared_block(&self) -> Option<Buffer> {
        let start = self.buffer.addresses().start;
        let block =
            self.host_pointer().and_then(|_| self.context.device.shared_memory().find(start));
        block.filter(|block| block.addresses().contains(&start))
    }

    /// The bytes as a kernel gets them.
    pub fn for_kernel(&self) -> Buffer {
        let buffer = self.buffer.clone();
        if self.flags.has(cl::CL_MEM_READ_ONLY) { buffer.read_only() } else { buffer }
    }

    fn host_pointer(&self) -> Option<*mut c_void> {
        self.flags.has(cl::CL_MEM_USE_HOST_PTR).then(|| self.buffer.as_ptr().cast())
    }

    /// A region that must not be empty.
    fn region(&self, offset: usize, size: usize) -> ClResult<Buffer> {
        require(size > 0, ClError::InvalidValue)?;
        Ok(self.buffer.slice(offset, size)?)
    }
}

/// The bytes of a new object: the host's own, a copy of them, or zeros.
unsafe fn allocate(
    context: &Context,
    flags: Flags,
    size: usize,
    host: *mut c_void,
) -> ClResult<Buffer> {
    let needs_host = flags.has(cl::CL_MEM_USE_HOST_PTR | cl::CL_MEM_COPY_HOST_PTR);
    require(needs_host != host.is_null(), ClError::InvalidHostPtr)?;
    if flags.has(cl::CL_MEM_USE_HOST_PTR) {
        svm::view(context, host, size).map_err(|_| ClError::InvalidBufferSize)
    } else if flags.has(cl::CL_MEM_COPY_HOST_PTR) {
        Ok(Buffer::from_bytes(array(host.cast(), size)?)?)
    } else {
        Ok(context.device.uninitialized_buffer(size)?)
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
    created(errcode, || {
        let context = Context::get(context)?;
        // OpenCL 3.0 defines no property of a buffer.
        let properties = property_list(properties);
        require(properties.len() <= 1, ClError::InvalidProperty)?;
        let flags = Flags::for_buffer(flags)?;
        require((1..=max_allocation()).contains(&size), ClError::InvalidBufferSize)?;
        let buffer = allocate(&context, flags, size, host)?;
        let maps = Mutex::default();
        Ok(Memory { context, buffer, texels: None, flags, properties, parent: None, maps }.create())
    })
}

pub unsafe extern "C" fn create_sub_buffer(
    parent: cl_mem,
    flags: cl_mem_flags,
    kind: cl_buffer_create_type,
    region: *const c_void,
    errcode: *mut cl_int,
) -> cl_mem {
    created(errcode, || {
        let parent = Memory::get(parent)?;
        require(parent.parent.is_none() && parent.texels.is_none(), ClError::InvalidMemObject)?;
        let flags = parent.flags.for_sub_buffer(flags)?;
        require(kind == cl::CL_BUFFER_CREATE_TYPE_REGION, ClError::InvalidValue)?;
        let region = region.cast::<cl_buffer_region>().as_ref().ok_or(ClError::InvalidValue)?;
        require(region.size > 0, ClError::InvalidBufferSize)?;
        let buffer = parent.buffer.slice(region.origin, region.size)?;
        let is_aligned = region.origin.is_multiple_of(BUFFER_ALIGNMENT);
        require(is_aligned, ClError::MisalignedSubBufferOffset)?;

        let context = parent.context.clone();
        let (properties, maps) = Default::default();
        Ok(Memory { context, buffer, texels: None, flags, properties, parent: Some(parent), maps }
            .create())
    })
}

pub unsafe extern "C" fn get_mem_object_info(
    memory: cl_mem,
    name: cl_mem_info,
    capacity: usize,
    output: *mut c_void,
    size: *mut usize,
) -> cl_int {
    answer(capacity, output, size, || {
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
            cl::CL_MEM_USES_SVM_POINTER => Info::flag(memory.shared_block().is_some()),
            cl::CL_MEM_PROPERTIES => Info::list(&memory.properties),
            _ => return Err(ClError::InvalidValue),
        })
    })
}
