//! Programs: what they are made from, and how far they have been built.

pub mod build;
pub mod info;
pub mod variables;

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_void};
use std::sync::{Arc, Weak};

use opencl_sys::{
    self as cl, cl_build_status, cl_context, cl_device_id, cl_int, cl_program, cl_uint,
};
use parking_lot::Mutex;
use trefoil::{Format, Source, Unit};

use crate::context::Context;
use crate::device::{self, Device, Devices};
use crate::error::{ClError, ClResult, code, refusal, require};
use crate::ffi::{array, created, nullable_array, put, status};
use crate::object::{Dropped, Kind, Object, Ref};

/// What messages and reports call a program's text, which has no file.
const SOURCE_NAME: &str = "<source>";
const IL_NAME: &str = "<il>";

pub struct Program {
    pub context: Ref<Context>,
    pub devices: Devices,
    origin: Origin,
    state: Mutex<State>,
}

enum Origin {
    Source(Vec<u8>),
    /// A SPIR-V module, and the id and size of each of its specialisation constants.
    Il(Vec<u8>, Vec<(u32, usize)>),
    /// For each device.
    Binary(Vec<Unit>),
    Link,
}

struct State {
    /// For each device.
    builds: Vec<Build>,
    specialization: BTreeMap<u32, Vec<u8>>,
    /// Alive while any kernel object is.
    kernels: Weak<()>,
}

/// The program on one device, where it has variables of its own.
struct Build {
    status: cl_build_status,
    options: String,
    log: String,
    unit: Option<Unit>,
    executable: Option<trefoil::Program>,
}

/// For each of a program's devices, what was built for it. There is at least one.
pub type Executables = Vec<Option<trefoil::Program>>;

/// Held by each kernel object. While there is one, its program cannot be built again.
pub type Attachment = Arc<()>;

impl Kind for Program {
    const INVALID: ClError = ClError::InvalidProgram;
    const NAME: &str = "Program";
    const NOUN: &str = "program";
    const DROPPED: &'static Dropped = &DROPPED;

    fn context_of(object: &Object<Self>) -> cl_context {
        object.context.handle()
    }
}

/// Each lies among its program's code, and keeps a page of that from going back to the system.
static DROPPED: Dropped = Dropped::keeping(256);

impl Program {
    fn new(context: Ref<Context>, devices: Devices, origin: Origin) -> Self {
        let build = |position: usize| Build {
            status: cl::CL_BUILD_NONE,
            options: String::new(),
            log: String::new(),
            unit: if let Origin::Binary(units) = &origin {
                Some(units[position].clone())
            } else {
                None
            },
            executable: None,
        };
        let builds = (0..devices.all().len()).map(build).collect();
        let state = State { builds, specialization: BTreeMap::new(), kernels: Weak::new() };
        Self { context, devices, origin, state: Mutex::new(state) }
    }

    /// The built program, for making kernel objects from.
    pub fn attach(&self) -> ClResult<(Executables, Attachment)> {
        let mut state = self.state.lock();
        let executables: Executables =
            state.builds.iter().map(|build| build.executable.clone()).collect();
        require!(
            executables.iter().any(Option::is_some),
            InvalidProgramExecutable,
            "the program has not been built, or its build failed"
        )?;
        let attachment = state.kernels.upgrade().unwrap_or_default();
        state.kernels = Arc::downgrade(&attachment);
        Ok((executables, attachment))
    }
}

pub unsafe extern "C" fn create_program_with_source(
    context: cl_context,
    count: cl_uint,
    strings: *mut *const c_char,
    lengths: *const usize,
    errcode: *mut cl_int,
) -> cl_program {
    created("clCreateProgramWithSource", errcode, || {
        let context = Context::get(context)?;
        let lengths = nullable_array(lengths, count as usize).unwrap_or_default();
        let mut text = Vec::new();
        for (index, &string) in
            array(strings, count as usize, "the list of strings")?.iter().enumerate()
        {
            require!(!string.is_null(), InvalidValue, "string {index} is null")?;
            let bytes: &[u8] = match lengths.get(index) {
                None | Some(0) => CStr::from_ptr(string).to_bytes(),
                Some(&length) => array(string.cast(), length, "a string")?,
            };
            // The length is often that of a whole buffer, with a terminator and more in it.
            text.extend(CStr::from_bytes_until_nul(bytes).map_or(bytes, CStr::to_bytes));
        }
        Ok(Program::new(context.clone(), context.devices.clone(), Origin::Source(text)).create())
    })
}

pub unsafe extern "C" fn create_program_with_il(
    context: cl_context,
    il: *const c_void,
    length: usize,
    errcode: *mut cl_int,
) -> cl_program {
    created("clCreateProgramWithIL", errcode, || {
        let context = Context::get(context)?;
        let module: &[u8] = array(il.cast(), length, "the module")?;
        let constants = Source::new(IL_NAME, Format::SpirV, module).specialization_constants();
        // There is no program yet whose log could say what is wrong.
        let constants = constants
            .inspect_err(device::complain)
            .map_err(|error| refusal!(InvalidValue, "{error}"))?;
        Ok(Program::new(
            context.clone(),
            context.devices.clone(),
            Origin::Il(module.to_vec(), constants),
        )
        .create())
    })
}

pub unsafe extern "C" fn create_program_with_binary(
    context: cl_context,
    device_count: cl_uint,
    devices: *const cl_device_id,
    lengths: *const usize,
    binaries: *mut *const u8,
    statuses: *mut cl_int,
    errcode: *mut cl_int,
) -> cl_program {
    created("clCreateProgramWithBinary", errcode, || {
        let context = Context::get(context)?;
        let count = device_count as usize;
        let handles = array(devices, count, "the list of devices")?;
        let devices = context.some_devices(handles)?;
        let read = |(&binary, &length)| Ok(Unit::from_binary(array(binary, length, "a binary")?)?);
        let inputs = array(binaries, count, "the list of binaries")?.iter().zip(array(
            lengths,
            count,
            "the list of lengths",
        )?);
        let units: Vec<ClResult<Unit>> = inputs.map(read).collect();
        for (index, unit) in units.iter().enumerate().filter(|_| !statuses.is_null()) {
            put(statuses.add(index), code(unit));
        }
        let units = units.into_iter().collect::<ClResult<Vec<_>>>()?;
        let first_for =
            |device: &Ref<Device>| handles.iter().position(|&handle| handle == device.handle());
        let units =
            devices.all().iter().filter_map(first_for).map(|at| units[at].clone()).collect();
        Ok(Program::new(context, devices, Origin::Binary(units)).create())
    })
}

pub unsafe extern "C" fn set_program_specialization_constant(
    program: cl_program,
    id: cl_uint,
    size: usize,
    value: *const c_void,
) -> cl_int {
    status("clSetProgramSpecializationConstant", || {
        let program = Program::get(program)?;
        let Origin::Il(_, constants) = &program.origin else {
            return Err(refusal!(InvalidProgram, "the program was not made from IL"));
        };
        let declared = constants.iter().find(|constant| constant.0 == id);
        let &(_, expected) = declared.ok_or_else(|| {
            refusal!(InvalidSpecId, "the module has no specialisation constant {id}")
        })?;
        require!(
            size == expected,
            InvalidValue,
            "the constant {id} takes {expected} bytes, not {size}"
        )?;
        program
            .state
            .lock()
            .specialization
            .insert(id, array(value.cast(), size, "the value")?.to_vec());
        Ok(())
    })
}
