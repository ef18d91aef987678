//! The rules for `cl_mem_flags`.

use opencl_sys::{self as cl, cl_mem_flags};

use crate::error::{ClResult, require};

pub const KERNEL_ACCESS: cl_mem_flags =
    cl::CL_MEM_READ_WRITE | cl::CL_MEM_WRITE_ONLY | cl::CL_MEM_READ_ONLY;
const HOST_ACCESS: cl_mem_flags =
    cl::CL_MEM_HOST_WRITE_ONLY | cl::CL_MEM_HOST_READ_ONLY | cl::CL_MEM_HOST_NO_ACCESS;
const PLACEMENT: cl_mem_flags =
    cl::CL_MEM_USE_HOST_PTR | cl::CL_MEM_ALLOC_HOST_PTR | cl::CL_MEM_COPY_HOST_PTR;

/// Flags that do not contradict each other.
#[derive(Clone, Copy)]
pub struct Flags(cl_mem_flags);

impl Flags {
    pub fn for_buffer(bits: cl_mem_flags) -> ClResult<Self> {
        let placement = bits & PLACEMENT;
        let is_valid = bits & !(KERNEL_ACCESS | HOST_ACCESS | PLACEMENT) == 0
            && (bits & KERNEL_ACCESS).count_ones() <= 1
            && (bits & HOST_ACCESS).count_ones() <= 1
            && (bits & cl::CL_MEM_USE_HOST_PTR == 0 || placement == cl::CL_MEM_USE_HOST_PTR);
        require!(
            is_valid,
            InvalidValue,
            "the flags {bits:#x} are unknown, or contradict each other"
        )?;
        Ok(Self(if bits == 0 { cl::CL_MEM_READ_WRITE } else { bits }))
    }

    /// A sub-buffer may narrow its parent's access, and inherits what it does not mention.
    pub fn for_sub_buffer(self, bits: cl_mem_flags) -> ClResult<Self> {
        Self::for_buffer(bits)?;
        let inherit = |group| if bits & group == 0 { self.0 & group } else { bits & group };
        let (kernel, host) = (inherit(KERNEL_ACCESS), inherit(HOST_ACCESS));
        let keeps_kernel_limit =
            !self.has(cl::CL_MEM_READ_ONLY | cl::CL_MEM_WRITE_ONLY) || self.has(kernel);
        let keeps_host_limit =
            !self.has(HOST_ACCESS) || self.has(host) || host == cl::CL_MEM_HOST_NO_ACCESS;
        let is_valid = bits & PLACEMENT == 0 && keeps_kernel_limit && keeps_host_limit;
        require!(
            is_valid,
            InvalidValue,
            "the flags {bits:#x} place the memory, or allow what the buffer's {:#x} do not",
            self.0
        )?;
        Ok(Self(kernel | host | self.0 & PLACEMENT))
    }

    pub fn bits(self) -> cl_mem_flags {
        self.0
    }

    /// Whether any of `bits` is set.
    pub fn has(self, bits: cl_mem_flags) -> bool {
        self.0 & bits != 0
    }

    pub fn check_host_may_read(self) -> ClResult {
        let forbidden = self.has(cl::CL_MEM_HOST_WRITE_ONLY | cl::CL_MEM_HOST_NO_ACCESS);
        require!(
            !forbidden,
            InvalidOperation,
            "the flags of the memory object do not let the host read it"
        )
    }

    pub fn check_host_may_write(self) -> ClResult {
        let forbidden = self.has(cl::CL_MEM_HOST_READ_ONLY | cl::CL_MEM_HOST_NO_ACCESS);
        require!(
            !forbidden,
            InvalidOperation,
            "the flags of the memory object do not let the host write it"
        )
    }
}
