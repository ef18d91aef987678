//! Queries about programs and their builds.

use std::ffi::c_void;

use opencl_sys::{
    self as cl, cl_device_id, cl_int, cl_program, cl_program_build_info, cl_program_info, cl_uint,
};
use trefoil::{Unit, UnitKind};

use super::{Origin, Program};
use crate::device::DEVICE;
use crate::error::{ClError, ClResult, require};
use crate::info::{Info, answer};
use crate::object::Kind;

impl Program {
    fn binary(&self) -> Vec<u8> {
        self.state.lock().unit.as_ref().map(Unit::to_binary).unwrap_or_default()
    }

    fn kernel_names(&self) -> ClResult<Vec<String>> {
        let executable = self.state.lock().executable.clone();
        let executable = executable.ok_or(ClError::InvalidProgramExecutable)?;
        Ok(executable.kernels().map(|kernel| kernel.declaration().name.to_string()).collect())
    }
}

pub unsafe extern "C" fn get_program_info(
    program: cl_program,
    name: cl_program_info,
    capacity: usize,
    output: *mut c_void,
    size: *mut usize,
) -> cl_int {
    answer(capacity, output, size, || {
        let program = Program::get(program)?;
        Ok(match (name, &program.origin) {
            (cl::CL_PROGRAM_REFERENCE_COUNT, _) => Info::of(program.references()),
            (cl::CL_PROGRAM_CONTEXT, _) => Info::pointer(program.context.handle()),
            (cl::CL_PROGRAM_NUM_DEVICES, _) => Info::of::<cl_uint>(1),
            (cl::CL_PROGRAM_DEVICES, _) => Info::pointer(DEVICE.handle()),
            (cl::CL_PROGRAM_SOURCE, Origin::Source(text)) => Info::text(text),
            (cl::CL_PROGRAM_SOURCE, _) => Info::text(""),
            (cl::CL_PROGRAM_IL, Origin::Il(module, _)) => Info::list(module),
            (cl::CL_PROGRAM_IL, _) => Info::list::<u8>(&[]),
            (cl::CL_PROGRAM_BINARY_SIZES, _) => Info::of(program.binary().len()),
            (cl::CL_PROGRAM_BINARIES, _) => deliver_binary(&program, capacity, output.cast())?,
            (cl::CL_PROGRAM_NUM_KERNELS, _) => Info::of(program.kernel_names()?.len()),
            (cl::CL_PROGRAM_KERNEL_NAMES, _) => Info::text(program.kernel_names()?.join(";")),
            (
                cl::CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT
                | cl::CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT,
                _,
            ) => Info::flag(false),
            _ => return Err(ClError::InvalidValue),
        })
    })
}

/// For this query the caller's array says where to put the binary, and comes back unchanged.
unsafe fn deliver_binary(
    program: &Program,
    capacity: usize,
    array: *const *mut u8,
) -> ClResult<Info> {
    require(array.is_null() || capacity >= size_of::<*mut u8>(), ClError::InvalidValue)?;
    let destination = array.as_ref().copied().unwrap_or_default();
    if !destination.is_null() {
        let binary = program.binary();
        destination.copy_from_nonoverlapping(binary.as_ptr(), binary.len());
    }
    Ok(Info::pointer(destination.cast()))
}

pub unsafe extern "C" fn get_program_build_info(
    program: cl_program,
    device: cl_device_id,
    name: cl_program_build_info,
    capacity: usize,
    output: *mut c_void,
    size: *mut usize,
) -> cl_int {
    answer(capacity, output, size, || {
        let program = Program::get(program)?;
        DEVICE.check(device)?;
        let state = program.state.lock();
        Ok(match name {
            cl::CL_PROGRAM_BUILD_STATUS => Info::of(state.status),
            cl::CL_PROGRAM_BUILD_OPTIONS => Info::text(&state.options),
            cl::CL_PROGRAM_BUILD_LOG => Info::text(&state.log),
            cl::CL_PROGRAM_BINARY_TYPE => Info::of(match state.unit.as_ref().map(Unit::kind) {
                None => cl::CL_PROGRAM_BINARY_TYPE_NONE,
                Some(UnitKind::Object) => cl::CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
                Some(UnitKind::Library) => cl::CL_PROGRAM_BINARY_TYPE_LIBRARY,
                Some(UnitKind::Executable) => cl::CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
            }),
            cl::CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => Info::of(
                state.executable.as_ref().map_or(0, trefoil::Program::global_variable_bytes),
            ),
            _ => return Err(ClError::InvalidValue),
        })
    })
}
