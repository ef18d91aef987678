//! Setting a kernel's arguments.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::c_void;
use std::sync::{Arc, Weak};

use opencl_sys::{
    self as cl, cl_bool, cl_int, cl_kernel, cl_kernel_exec_info, cl_mem, cl_uint, cl_ulong,
};
use trefoil::Argument;
use trefoil::nir::{ArgKind, ImageType, KernelArg, Space};

use super::Kernel;
use crate::enqueue::Uses;
use crate::error::{ClError, ClResult, Refusal, refusal, require};
use crate::ffi::{nullable_array, status};
use crate::memory::Memory;
use crate::object::{Kind, Object, Ref};
use crate::sampler::Sampler;

/// An argument as it was set. A kernel object keeps no memory alive; a launch does.
#[derive(Clone)]
pub enum Binding {
    Plain(Argument),
    Memory(Weak<Object<Memory>>),
}

/// All that has been set for a kernel's launches.
#[derive(Clone)]
pub struct Bindings {
    pub arguments: Vec<Option<Binding>>,
    /// The pointers that each kind of list has last said that it follows.
    listed: BTreeMap<cl_kernel_exec_info, Vec<usize>>,
    /// The kinds of allocation that it has been said to reach at will.
    indirect: BTreeSet<cl_kernel_exec_info>,
}

impl Bindings {
    pub(super) fn unset(count: usize) -> Self {
        Self { arguments: vec![None; count], listed: BTreeMap::new(), indirect: BTreeSet::new() }
    }

    pub fn are_complete(&self) -> bool {
        self.arguments.iter().all(Option::is_some)
    }

    /// The arguments of a launch of `kernel`. Fails if one was never set, or its memory has been
    /// released since.
    pub fn resolve(&self, kernel: &Kernel, uses: &mut Uses) -> ClResult<Vec<Argument>> {
        if !self.indirect.is_empty() {
            uses.reach.add_all();
        }
        let context = &kernel.program.context;
        self.listed.values().flatten().for_each(|&address| uses.add_address(context, address));
        let mut arguments = Vec::with_capacity(self.arguments.len());
        for (index, binding) in (0..).zip(&self.arguments) {
            let refuse = |fault| refusal!(InvalidKernelArgs, "{} {fault}", kernel.describe(index));
            arguments.push(match binding.as_ref().ok_or_else(|| refuse("was never set"))? {
                Binding::Plain(argument) => {
                    if let &Argument::Address(address) = argument {
                        uses.add_address(context, address);
                    }
                    argument.clone()
                }
                Binding::Memory(memory) => {
                    let memory = memory.upgrade().ok_or_else(|| refuse("has been released"))?;
                    let argument = memory.for_kernel();
                    uses.add(memory);
                    argument
                }
            });
        }
        Ok(arguments)
    }

    /// A launch can reach every shared block, whichever it names. What is named lives longer.
    pub unsafe fn set_exec_info(
        &mut self,
        name: cl_kernel_exec_info,
        size: usize,
        value: *const c_void,
    ) -> ClResult {
        require!(!value.is_null() || size == 0, InvalidValue, "the value is null")?;
        let flag = || {
            require!(
                size == size_of::<cl_bool>(),
                InvalidValue,
                "a cl_bool has 4 bytes, not {size}"
            )?;
            ClResult::Ok(value.cast::<cl_bool>().read_unaligned() != cl::CL_FALSE)
        };
        match name {
            cl::CL_KERNEL_EXEC_INFO_SVM_PTRS
            | cl::CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL
            | cl::CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT => {
                require!(
                    size.is_multiple_of(size_of::<usize>()),
                    InvalidValue,
                    "{size} bytes are no list of pointers"
                )?;
                let pointer = |index| value.cast::<usize>().add(index).read_unaligned();
                self.listed.insert(name, (0..size / size_of::<usize>()).map(pointer).collect());
            }
            cl::CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL
            | cl::CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL
            | cl::CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL => {
                if flag()? {
                    self.indirect.insert(name);
                } else {
                    self.indirect.remove(&name);
                }
            }
            cl::CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM => {
                require!(!flag()?, InvalidOperation, "kernels cannot reach the host's own memory")?;
            }
            _ => return Err(refusal!(InvalidValue, "{name:#x} is nothing that can be set")),
        }
        Ok(())
    }
}

impl Kernel {
    pub(super) fn parameter(&self, index: cl_uint) -> ClResult<&KernelArg> {
        let parameters = &self.entry.declaration().args;
        parameters.get(index as usize).ok_or_else(|| {
            refusal!(
                InvalidArgIndex,
                "`{}` has {} arguments, so none is number {index}",
                self.name(),
                parameters.len()
            )
        })
    }

    /// What messages call an argument that the kernel has.
    pub(super) fn describe(&self, index: cl_uint) -> String {
        match &*self.entry.declaration().args[index as usize].name {
            "" => format!("argument {index} of `{}`", self.name()),
            name => format!("argument {index} (`{name}`) of `{}`", self.name()),
        }
    }

    /// What `clSetKernelArg` sets.
    pub unsafe fn binding(
        &self,
        index: cl_uint,
        size: usize,
        value: *const c_void,
    ) -> ClResult<Binding> {
        let given = Given { kernel: self, index, size, value };
        match self.parameter(index)?.kind {
            // A vector of three has the size of one of four.
            ArgKind::Value(ty) => given.bytes(ty.bytes().next_power_of_two()),
            ArgKind::Struct { size, .. } => given.bytes(size),
            ArgKind::Pointer(Space::Local) => {
                require!(
                    value.is_null(),
                    InvalidArgValue,
                    "{given} is local, so it takes a size and no value"
                )?;
                Ok(Binding::Plain(Argument::Local(size)))
            }
            ArgKind::Pointer(_) => given.buffer(),
            ArgKind::Image(ty) => given.image(ty),
            ArgKind::Sampler => given.sampler(),
            _ => Err(refusal!(InvalidArgValue, "{given} cannot be set")),
        }
    }

    /// Any address will do, since the bounds check stops a kernel from following a wrong one.
    fn address_binding(&self, index: cl_uint, address: usize) -> ClResult<Binding> {
        let kind = self.parameter(index)?.kind;
        let is_pointer = matches!(kind, ArgKind::Pointer(space) if space.has_host_addresses());
        require!(
            is_pointer,
            InvalidArgValue,
            "{} is no global or constant pointer",
            self.describe(index)
        )?;
        Ok(Binding::Plain(if address == 0 { Argument::Null } else { Argument::Address(address) }))
    }

    /// What `clSetKernelArgSVMPointer` sets.
    pub fn shared_binding(&self, index: cl_uint, pointer: *const c_void) -> ClResult<Binding> {
        let binding = self.address_binding(index, pointer.addr())?;
        let blocks = self.program.context.gpu.shared_memory();
        if pointer.is_null() || blocks.find(pointer.addr()).is_some() {
            return Ok(binding);
        }
        let fault = if blocks.is_freed(pointer.addr()) {
            "a block that was freed"
        } else {
            "no shared block"
        };
        Err(refusal!(
            InvalidArgValue,
            "{pointer:?}, for {}, points into {fault}",
            self.describe(index)
        ))
    }
}

/// The value that `clSetKernelArg` was given. It prints as the argument that it is for.
struct Given<'k> {
    kernel: &'k Kernel,
    index: cl_uint,
    size: usize,
    value: *const c_void,
}

impl std::fmt::Display for Given<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.kernel.describe(self.index))
    }
}

impl Given<'_> {
    fn check_size(&self, expected: usize) -> ClResult {
        require!(
            self.size == expected,
            InvalidArgSize,
            "{self} takes {expected} bytes, not {}",
            self.size
        )
    }

    unsafe fn bytes(&self, expected: u32) -> ClResult<Binding> {
        let bytes = nullable_array(self.value.cast(), self.size.min(expected as usize));
        let bytes =
            bytes.ok_or_else(|| refusal!(InvalidArgValue, "the value for {self} is null"))?;
        self.check_size(expected as usize)?;
        Ok(Binding::Plain(Argument::Value(bytes.to_vec())))
    }

    unsafe fn buffer(&self) -> ClResult<Binding> {
        self.check_size(size_of::<cl_mem>())?;
        if self.value.is_null() || self.value.cast::<cl_mem>().read_unaligned().is_null() {
            return Ok(Binding::Plain(Argument::Null));
        }
        let memory = self.memory()?;
        require!(memory.texels.is_none(), InvalidMemObject, "{self} takes a buffer, not an image")?;
        Ok(Binding::Memory(Arc::downgrade(&memory)))
    }

    unsafe fn image(&self, ty: ImageType) -> ClResult<Binding> {
        let memory = self.memory()?;
        memory.check_image_type(ty)?;
        Ok(Binding::Memory(Arc::downgrade(&memory)))
    }

    unsafe fn sampler(&self) -> ClResult<Binding> {
        let sampler: Ref<Sampler> = self.object(ClError::InvalidSampler)?;
        let is_own = Arc::ptr_eq(&sampler.context, &self.kernel.program.context);
        require!(is_own, InvalidSampler, "the sampler for {self} belongs to another context")?;
        Ok(Binding::Plain(Argument::Sampler(sampler.state)))
    }

    unsafe fn memory(&self) -> ClResult<Ref<Memory>> {
        let memory: Ref<Memory> = self.object(ClError::InvalidArgValue)?;
        let is_own = Arc::ptr_eq(&memory.context, &self.kernel.program.context);
        require!(is_own, InvalidMemObject, "the memory for {self} belongs to another context")?;
        Ok(memory)
    }

    /// The object whose handle the value is.
    unsafe fn object<T: Kind>(&self, if_null: ClError) -> ClResult<Ref<T>> {
        self.check_size(size_of::<cl_mem>())?;
        if self.value.is_null() {
            return Err(Refusal::new(if_null, format_args!("the value for {self} is null")));
        }
        T::get(self.value.cast::<cl_mem>().read_unaligned())
    }
}

fn bind(
    kernel: cl_kernel,
    index: cl_uint,
    binding: impl FnOnce(&Kernel) -> ClResult<Binding>,
) -> ClResult {
    let kernel = Kernel::get(kernel)?;
    let binding = binding(&kernel)?;
    kernel.bindings.lock().arguments[index as usize] = Some(binding);
    Ok(())
}

pub unsafe extern "C" fn set_kernel_arg(
    kernel: cl_kernel,
    index: cl_uint,
    size: usize,
    value: *const c_void,
) -> cl_int {
    status("clSetKernelArg", || bind(kernel, index, |kernel| kernel.binding(index, size, value)))
}

pub extern "C" fn set_kernel_arg_svm_pointer(
    kernel: cl_kernel,
    index: cl_uint,
    pointer: *const c_void,
) -> cl_int {
    status("clSetKernelArgSVMPointer", || {
        bind(kernel, index, |kernel| kernel.shared_binding(index, pointer))
    })
}

pub extern "C" fn set_kernel_arg_mem_pointer(
    kernel: cl_kernel,
    index: cl_uint,
    pointer: *const c_void,
) -> cl_int {
    status("clSetKernelArgMemPointerINTEL", || {
        bind(kernel, index, |kernel| kernel.address_binding(index, pointer.addr()))
    })
}

pub extern "C" fn set_kernel_arg_device_pointer(
    kernel: cl_kernel,
    index: cl_uint,
    address: cl_ulong,
) -> cl_int {
    status("clSetKernelArgDevicePointerEXT", || {
        // Here an argument of another type counts as a wrong index.
        let wrong_index = |refusal: Refusal| refusal.coded(ClError::InvalidArgIndex);
        bind(kernel, index, |kernel| {
            kernel.address_binding(index, address as usize).map_err(wrong_index)
        })
    })
}

pub unsafe extern "C" fn set_kernel_exec_info(
    kernel: cl_kernel,
    name: cl_kernel_exec_info,
    size: usize,
    value: *const c_void,
) -> cl_int {
    status("clSetKernelExecInfo", || {
        Kernel::get(kernel)?.bindings.lock().set_exec_info(name, size, value)
    })
}
