//! Kernel objects: an entry point, and the arguments set so far.

pub mod arguments;
pub mod info;
pub mod launch;
pub mod sub_groups;

use std::ffi::c_char;

use opencl_sys::{cl_context, cl_device_id, cl_int, cl_kernel, cl_program, cl_uint};
use parking_lot::Mutex;

use self::arguments::Bindings;
use crate::device::Device;
use crate::error::{ClError, ClResult, refusal, require};
use crate::ffi::{created, put, status, string};
use crate::object::{Kind, Object, Ref};
use crate::program::{Attachment, Executables, Program};

pub struct Kernel {
    pub program: Ref<Program>,
    attachment: Attachment,
    /// For each of the program's devices, if it was built for that one.
    entries: Vec<Option<trefoil::Kernel>>,
    /// Any of those. All have the same parameters.
    entry: trefoil::Kernel,
    pub bindings: Mutex<Bindings>,
}

impl Kind for Kernel {
    const INVALID: ClError = ClError::InvalidKernel;
    const NAME: &str = "Kernel";
    const NOUN: &str = "kernel";

    fn context_of(object: &Object<Self>) -> cl_context {
        object.program.context.handle()
    }
}

impl Kernel {
    fn new(
        program: &Ref<Program>,
        (executables, attachment): &(Executables, Attachment),
        name: &str,
    ) -> ClResult<Self> {
        let find = |executable: &Option<trefoil::Program>| executable.as_ref()?.kernel(name).ok();
        let entries: Vec<_> = executables.iter().map(find).collect();
        let entry = entries.iter().flatten().next().cloned();
        let entry = entry.ok_or_else(|| trefoil::Error::NoSuchKernel(name.to_owned()))?;

        let kinds = |kernel: &trefoil::Kernel| {
            Vec::from_iter(kernel.declaration().args.iter().map(|arg| arg.kind))
        };
        let alike = entries.iter().flatten().filter(|other| kinds(other) == kinds(&entry));
        let is_everywhere = alike.count() == executables.iter().flatten().count();
        require!(
            is_everywhere,
            InvalidKernelDefinition,
            "`{name}` is not the same kernel on all devices"
        )?;
        let bindings = Mutex::new(Bindings::unset(entry.declaration().args.len()));
        Ok(Self {
            program: program.clone(),
            attachment: attachment.clone(),
            entries,
            entry,
            bindings,
        })
    }

    fn name(&self) -> &str {
        &self.entry.declaration().name
    }

    /// What a queue of `device` runs.
    pub fn entry_on(&self, device: &Ref<Device>) -> ClResult<&trefoil::Kernel> {
        let entry = self.program.devices.position(device).and_then(|at| self.entries[at].as_ref());
        entry.ok_or_else(|| {
            refusal!(
                InvalidProgramExecutable,
                "the program of `{}` was not built for this device",
                self.name()
            )
        })
    }

    /// What a query is about. Null stands for the device, if the kernel has only one.
    fn queried_entry(&self, device: cl_device_id) -> ClResult<&trefoil::Kernel> {
        if device.is_null() {
            let count = self.entries.iter().flatten().count();
            require!(count == 1, InvalidDevice, "the device is null, but the kernel has {count}")?;
            return Ok(&self.entry);
        }
        self.entry_on(&Device::get(device)?)
            .map_err(|refusal| refusal.coded(ClError::InvalidDevice))
    }

    /// The size that `entry` requires, or else the target's.
    fn sub_group_size(&self, entry: &trefoil::Kernel) -> usize {
        entry.declaration().sub_group_size(&self.program.context.gpu.settings().target) as usize
    }
}

pub unsafe extern "C" fn create_kernel(
    program: cl_program,
    name: *const c_char,
    errcode: *mut cl_int,
) -> cl_kernel {
    created("clCreateKernel", errcode, || {
        let program = Program::get(program)?;
        let built = program.attach()?;
        let name = string(name).ok_or_else(|| refusal!(InvalidValue, "the name is null"))?;
        Ok(Kernel::new(&program, &built, &name)?.create())
    })
}

pub unsafe extern "C" fn create_kernels_in_program(
    program: cl_program,
    capacity: cl_uint,
    kernels: *mut cl_kernel,
    count: *mut cl_uint,
) -> cl_int {
    status("clCreateKernelsInProgram", || {
        let program = Program::get(program)?;
        let built = program.attach()?;
        let first = built.0.iter().flatten().take(1).flat_map(trefoil::Program::kernels);
        // One that differs from device to device is left out.
        let made =
            first.filter_map(|entry| Kernel::new(&program, &built, &entry.declaration().name).ok());
        let made: Vec<_> = made.collect();
        let total = made.len() as cl_uint;
        if !kernels.is_null() {
            require!(
                capacity >= total,
                InvalidValue,
                "there are {total} kernels, but room for {capacity}"
            )?;
            for (index, kernel) in made.into_iter().enumerate() {
                put(kernels.add(index), kernel.create());
            }
        }
        put(count, total);
        Ok(())
    })
}

pub unsafe extern "C" fn clone_kernel(original: cl_kernel, errcode: *mut cl_int) -> cl_kernel {
    created("clCloneKernel", errcode, || {
        let original = Kernel::get(original)?;
        let clone = Kernel {
            program: original.program.clone(),
            attachment: original.attachment.clone(),
            entries: original.entries.clone(),
            entry: original.entry.clone(),
            bindings: Mutex::new(original.bindings.lock().clone()),
        };
        Ok(clone.create())
    })
}
