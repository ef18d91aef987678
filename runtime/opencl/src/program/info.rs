//! Queries about programs and their builds.

use std::ffi::c_void;

use opencl_sys::{
    self as cl, cl_device_id, cl_int, cl_program, cl_program_build_info, cl_program_info, cl_uint,
};
use trefoil::{Unit, UnitKind};

use super::{Build, Origin, Program};

use crate::error::{ClResult, require, unknown_query};
use crate::ffi::nullable_array;
use crate::info::{Info, answer};
use crate::object::Kind;

impl Program {
    /// For each device.
    fn binaries(&self) -> Vec<Vec<u8>> {
        let binary = |build: &Build| build.unit.as_ref().map(Unit::to_binary).unwrap_or_default();
        self.state.lock().builds.iter().map(binary).collect()
    }

    fn kernel_names(&self) -> ClResult<Vec<String>> {
        let (executables, _) = self.attach()?;
        let kernels = executables.iter().flatten().take(1).flat_map(trefoil::Program::kernels);
        Ok(kernels.map(|kernel| kernel.declaration().name.to_string()).collect())
    }

    fn has_constructors(&self) -> bool {
        let state = self.state.lock();
        let units = state.builds.iter().filter_map(|build| build.unit.as_ref());
        units
            .flat_map(|unit| &unit.module().kernels)
            .any(|kernel| kernel.constructor_priority.is_some())
    }
}

pub unsafe extern "C" fn get_program_info(
    program: cl_program,
    name: cl_program_info,
    capacity: usize,
    output: *mut c_void,
    size: *mut usize,
) -> cl_int {
    answer("clGetProgramInfo", capacity, output, size, || {
        let program = Program::get(program)?;
        Ok(match (name, &program.origin) {
            (cl::CL_PROGRAM_REFERENCE_COUNT, _) => Info::of(program.references()),
            (cl::CL_PROGRAM_CONTEXT, _) => Info::pointer(program.context.handle()),
            (cl::CL_PROGRAM_NUM_DEVICES, _) => Info::of(program.devices.all().len() as cl_uint),
            (cl::CL_PROGRAM_DEVICES, _) => Info::handles(program.devices.all()),
            (cl::CL_PROGRAM_SOURCE, Origin::Source(text)) => Info::text(text),
            (cl::CL_PROGRAM_SOURCE, _) => Info::text(""),
            (cl::CL_PROGRAM_IL, Origin::Il(module, _)) => Info::list(module),
            (cl::CL_PROGRAM_IL, _) => Info::list::<u8>(&[]),
            (cl::CL_PROGRAM_BINARY_SIZES, _) => {
                Info::list(&Vec::from_iter(program.binaries().iter().map(Vec::len)))
            }
            (cl::CL_PROGRAM_BINARIES, _) => deliver_binaries(&program, capacity, output.cast())?,
            (cl::CL_PROGRAM_NUM_KERNELS, _) => Info::of(program.kernel_names()?.len()),
            (cl::CL_PROGRAM_KERNEL_NAMES, _) => Info::text(program.kernel_names()?.join(";")),
            (cl::CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT, _) => {
                Info::flag(program.has_constructors())
            }
            (cl::CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT, _) => Info::flag(false),
            _ => return Err(unknown_query(name)),
        })
    })
}

/// For this query the caller's array says where to put each binary, and comes back unchanged.
unsafe fn deliver_binaries(
    program: &Program,
    capacity: usize,
    array: *const *mut u8,
) -> ClResult<Info> {
    let count = program.devices.all().len();
    let has_room = array.is_null() || capacity >= count * size_of::<*mut u8>();
    require!(has_room, InvalidValue, "{capacity} bytes are too few for {count} pointers")?;
    let Some(destinations) = nullable_array(array, count) else {
        return Ok(Info::list(&vec![0_usize; count]));
    };
    for (destination, binary) in destinations.iter().zip(program.binaries()) {
        if !destination.is_null() {
            destination.copy_from_nonoverlapping(binary.as_ptr(), binary.len());
        }
    }
    Ok(Info::list(&Vec::from_iter(destinations.iter().map(|start| start.expose_provenance()))))
}

pub unsafe extern "C" fn get_program_build_info(
    program: cl_program,
    device: cl_device_id,
    name: cl_program_build_info,
    capacity: usize,
    output: *mut c_void,
    size: *mut usize,
) -> cl_int {
    answer("clGetProgramBuildInfo", capacity, output, size, || {
        let program = Program::get(program)?;
        let (_, position) = program.devices.get(device, "program")?;
        let state = &program.state.lock().builds[position];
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
            _ => return Err(unknown_query(name)),
        })
    })
}
