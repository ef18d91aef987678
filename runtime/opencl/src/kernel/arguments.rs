//! Setting a kernel's arguments.

use std::ffi::c_void;
use std::sync::{Arc, Weak};

use opencl_sys::{self as cl, cl_bool, cl_int, cl_kernel, cl_kernel_exec_info, cl_mem, cl_uint};
use trefoil::Argument;
use trefoil::nir::{ArgKind, ImageType, KernelArg, Space};

use super::Kernel;
use crate::error::{ClError, ClResult, require};
use crate::ffi::{array, status};
use crate::memory::Memory;
use crate::object::{Kind, Object, Ref};
use crate::sampler::Sampler;

/// An argument as it was set. A kernel object keeps no memory alive; a launch does.
#[derive(Clone)]
pub enum Binding {
    Plain(Argument),
    Memory(Weak<Object<Memory>>),
    /// An address in shared virtual memory.
    Shared(usize),
}

impl Kernel {
    pub(super) fn parameter(&self, index: cl_uint) -> ClResult<&KernelArg> {
        self.entry.declaration().args.get(index as usize).ok_or(ClError::InvalidArgIndex)
    }

    fn bind(&self, index: cl_uint, binding: Binding) {
        self.bindings.lock()[index as usize] = Some(binding);
    }

    unsafe fn buffer_binding(&self, size: usize, value: *const cl_mem) -> ClResult<Binding> {
        require(size == size_of::<cl_mem>(), ClError::InvalidArgSize)?;
        if value.is_null() || value.read_unaligned().is_null() {
            return Ok(Binding::Plain(Argument::Null));
        }
        let memory = self.memory(size, value.cast())?;
        require(memory.texels.is_none(), ClError::InvalidMemObject)?;
        Ok(Binding::Memory(Arc::downgrade(&memory)))
    }

    unsafe fn image_binding(
        &self,
        ty: ImageType,
        size: usize,
        value: *const c_void,
    ) -> ClResult<Binding> {
        let memory = self.memory(size, value)?;
        memory.check_image_type(ty)?;
        Ok(Binding::Memory(Arc::downgrade(&memory)))
    }

    unsafe fn sampler_binding(&self, size: usize, value: *const c_void) -> ClResult<Binding> {
        let sampler: Ref<Sampler> = object(size, value, ClError::InvalidSampler)?;
        require(Arc::ptr_eq(&sampler.context, &self.program.context), ClError::InvalidSampler)?;
        Ok(Binding::Plain(Argument::Sampler(sampler.state)))
    }

    unsafe fn memory(&self, size: usize, value: *const c_void) -> ClResult<Ref<Memory>> {
        let memory: Ref<Memory> = object(size, value, ClError::InvalidArgValue)?;
        require(Arc::ptr_eq(&memory.context, &self.program.context), ClError::InvalidMemObject)?;
        Ok(memory)
    }
}

/// The object whose handle `value` points to.
unsafe fn object<T: Kind>(size: usize, value: *const c_void, if_null: ClError) -> ClResult<Ref<T>> {
    require(size == size_of::<cl_mem>(), ClError::InvalidArgSize)?;
    require(!value.is_null(), if_null)?;
    T::get(value.cast::<cl_mem>().read_unaligned())
}

unsafe fn value_binding(expected: u32, size: usize, value: *const c_void) -> ClResult<Binding> {
    require(!value.is_null(), ClError::InvalidArgValue)?;
    require(size == expected as usize, ClError::InvalidArgSize)?;
    let bytes = array(value.cast(), size).unwrap_or_default();
    Ok(Binding::Plain(Argument::Value(bytes.to_vec())))
}

pub unsafe extern "C" fn set_kernel_arg(
    kernel: cl_kernel,
    index: cl_uint,
    size: usize,
    value: *const c_void,
) -> cl_int {
    status(|| {
        let kernel = Kernel::get(kernel)?;
        let binding = match kernel.parameter(index)?.kind {
            // A vector of three has the size of one of four.
            ArgKind::Value(ty) => value_binding(ty.bytes().next_power_of_two(), size, value)?,
            ArgKind::Struct { size: expected, .. } => value_binding(expected, size, value)?,
            ArgKind::Pointer(Space::Local) => {
                require(value.is_null(), ClError::InvalidArgValue)?;
                require(size > 0, ClError::InvalidArgSize)?;
                Binding::Plain(Argument::Local(size))
            }
            ArgKind::Pointer(_) => kernel.buffer_binding(size, value.cast())?,
            ArgKind::Image(ty) => kernel.image_binding(ty, size, value)?,
            ArgKind::Sampler => kernel.sampler_binding(size, value)?,
            _ => return Err(ClError::InvalidArgValue),
        };
        kernel.bind(index, binding);
        Ok(())
    })
}

pub extern "C" fn set_kernel_arg_svm_pointer(
    kernel: cl_kernel,
    index: cl_uint,
    pointer: *const c_void,
) -> cl_int {
    status(|| {
        let kernel = Kernel::get(kernel)?;
        let kind = kernel.parameter(index)?.kind;
        let is_pointer = matches!(kind, ArgKind::Pointer(space) if space.has_host_addresses());
        let block = kernel.program.context.device.shared_memory().find(pointer.addr());
        require(is_pointer && (pointer.is_null() || block.is_some()), ClError::InvalidArgValue)?;
        let binding = match block {
            Some(_) => Binding::Shared(pointer.addr()),
            None => Binding::Plain(Argument::Null),
        };
        kernel.bind(index, binding);
        Ok(())
    })
}

/// A launch can reach every shared block, so there is nothing to remember.
pub unsafe extern "C" fn set_kernel_exec_info(
    kernel: cl_kernel,
    name: cl_kernel_exec_info,
    size: usize,
    value: *const c_void,
) -> cl_int {
    status(|| {
        Kernel::get(kernel)?;
        require(!value.is_null() || size == 0, ClError::InvalidValue)?;
        match name {
            cl::CL_KERNEL_EXEC_INFO_SVM_PTRS if size.is_multiple_of(size_of::<usize>()) => Ok(()),
            cl::CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM if size == size_of::<cl_bool>() => {
                let wanted = value.cast::<cl_bool>().read_unaligned();
                require(wanted == cl::CL_FALSE, ClError::InvalidOperation)
            }
            _ => Err(ClError::InvalidValue),
        }
    })
}
