//! Kernel objects: an entry point, and the arguments set so far.

pub mod arguments;
pub mod info;
pub mod launch;
pub mod sub_groups;

use std::ffi::c_char;

use opencl_sys::{cl_int, cl_kernel, cl_program, cl_uint};
use parking_lot::Mutex;

use self::arguments::Binding;
use crate::error::{ClError, require};
use crate::ffi::{created, put, status, string};
use crate::object::{Kind, Ref};
use crate::program::{Attachment, Program};

pub struct Kernel {
    program: Ref<Program>,
    attachment: Attachment,
    entry: trefoil::Kernel,
    bindings: Mutex<Vec<Option<Binding>>>,
}

impl Kind for Kernel {
    const INVALID: ClError = ClError::InvalidKernel;
}

impl Kernel {
    fn new(program: Ref<Program>, attachment: Attachment, entry: trefoil::Kernel) -> Self {
        let bindings = Mutex::new(vec![None; entry.declaration().args.len()]);
        Self { program, attachment, entry, bindings }
    }

    /// The size that the kernel requires, or else the target's.
    fn sub_group_size(&self) -> usize {
        let usual = self.program.context.device.settings().target.subgroup_size;
        self.entry.declaration().required_sub_group_size.unwrap_or(usual) as usize
    }
}

pub unsafe extern "C" fn create_kernel(
    program: cl_program,
    name: *const c_char,
    errcode: *mut cl_int,
) -> cl_kernel {
    created(errcode, || {
        let program = Program::get(program)?;
        let (executable, attachment) = program.attach()?;
        let entry = executable.kernel(&string(name).ok_or(ClError::InvalidValue)?)?;
        Ok(Kernel::new(program, attachment, entry).create())
    })
}

pub unsafe extern "C" fn create_kernels_in_program(
    program: cl_program,
    capacity: cl_uint,
    kernels: *mut cl_kernel,
    count: *mut cl_uint,
) -> cl_int {
    status(|| {
        let program = Program::get(program)?;
        let (executable, attachment) = program.attach()?;
        let total = executable.kernels().len() as cl_uint;
        if !kernels.is_null() {
            require(capacity >= total, ClError::InvalidValue)?;
            for (index, entry) in executable.kernels().enumerate() {
                let kernel = Kernel::new(program.clone(), attachment.clone(), entry);
                put(kernels.add(index), kernel.create());
            }
        }
        put(count, total);
        Ok(())
    })
}

pub unsafe extern "C" fn clone_kernel(original: cl_kernel, errcode: *mut cl_int) -> cl_kernel {
    created(errcode, || {
        let original = Kernel::get(original)?;
        let clone = Kernel {
            program: original.program.clone(),
            attachment: original.attachment.clone(),
            entry: original.entry.clone(),
            bindings: Mutex::new(original.bindings.lock().clone()),
        };
        Ok(clone.create())
    })
}
