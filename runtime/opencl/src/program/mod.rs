//! Programs: what they are made from, and how far they have been built.

pub mod build;
pub mod info;

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_void};
use std::sync::{Arc, Weak};

use opencl_sys::{
    self as cl, cl_build_status, cl_context, cl_device_id, cl_int, cl_program, cl_uint,
};
use parking_lot::Mutex;
use trefoil::{Format, Source, Unit};

use crate::context::Context;
use crate::device;
use crate::error::{ClError, ClResult, code, require};
use crate::ffi::{array, created, put, status};
use crate::object::{Dropped, Kind, Ref};

/// What messages and reports call a program's text, which has no file.
const SOURCE_NAME: &str = "<source>";
const IL_NAME: &str = "<il>";

pub struct Program {
    pub context: Ref<Context>,
    origin: Origin,
    state: Mutex<State>,
}

enum Origin {
    Source(Vec<u8>),
    /// A SPIR-V module, and the id and size of each of its specialisation constants.
    Il(Vec<u8>, Vec<(u32, usize)>),
    Binary(Unit),
    Link,
}

struct State {
    status: cl_build_status,
    options: String,
    log: String,
    specialization: BTreeMap<u32, Vec<u8>>,
    unit: Option<Unit>,
    executable: Option<trefoil::Program>,
    /// Alive while any kernel object is.
    kernels: Weak<()>,
}

/// Held by each kernel object. While there is one, its program cannot be built again.
pub type Attachment = Arc<()>;

impl Kind for Program {
    const INVALID: ClError = ClError::InvalidProgram;
    const DROPPED: &'static Dropped = &DROPPED;
}

/// Each lies among its program's code, and keeps a page of that from going back to the system.
static DROPPED: Dropped = Dropped::keeping(256);

impl Program {
    fn new(context: Ref<Context>, origin: Origin) -> Self {
        let state = State {
            status: cl::CL_BUILD_NONE,
            options: String::new(),
            log: String::new(),
            specialization: BTreeMap::new(),
            unit: if let Origin::Binary(unit) = &origin { Some(unit.clone()) } else { None },
            executable: None,
            kernels: Weak::new(),
        };
        Self { context, origin, state: Mutex::new(state) }
    }

    /// The built program, for making kernel objects from.
    pub fn attach(&self) -> ClResult<(trefoil::Program, Attachment)> {
        let mut state = self.state.lock();
        let executable = state.executable.clone().ok_or(ClError::InvalidProgramExecutable)?;
        let attachment = state.kernels.upgrade().unwrap_or_default();
        state.kernels = Arc::downgrade(&attachment);
        Ok((executable, attachment))
    }
}

pub unsafe extern "C" fn create_program_with_source(
    context: cl_context,
    count: cl_uint,
    strings: *mut *const c_char,
    lengths: *const usize,
    errcode: *mut cl_int,
) -> cl_program {
    created(errcode, || {
        let context = Context::get(context)?;
        let lengths = array(lengths, count as usize).unwrap_or_default();
        let mut text = Vec::new();
        for (index, &string) in array(strings, count as usize)?.iter().enumerate() {
            require(!string.is_null(), ClError::InvalidValue)?;
            let bytes: &[u8] = match lengths.get(index) {
                None | Some(0) => CStr::from_ptr(string).to_bytes(),
                Some(&length) => array(string.cast(), length)?,
            };
            // The length is often that of a whole buffer, with a terminator and more in it.
            text.extend(CStr::from_bytes_until_nul(bytes).map_or(bytes, CStr::to_bytes));
        }
        Ok(Program::new(context, Origin::Source(text)).create())
    })
}

pub unsafe extern "C" fn create_program_with_il(
    context: cl_context,
    il: *const c_void,
    length: usize,
    errcode: *mut cl_int,
) -> cl_program {
    created(errcode, || {
        let context = Context::get(context)?;
        let module: &[u8] = array(il.cast(), length)?;
        let constants = Source::new(IL_NAME, Format::SpirV, module).specialization_constants();
        // There is no program yet whose log could say what is wrong.
        let constants = constants.inspect_err(device::complain).or(Err(ClError::InvalidValue))?;
        Ok(Program::new(context, Origin::Il(module.to_vec(), constants)).create())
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
    created(errcode, || {
        let context = Context::get(context)?;
        let count = device_count as usize;
        device::check_all(array(devices, count)?)?;
        let read = |(&binary, &length)| Ok(Unit::from_binary(array(binary, length)?)?);
        let inputs = array(binaries, count)?.iter().zip(array(lengths, count)?);
        let units: Vec<ClResult<Unit>> = inputs.map(read).collect();
        for (index, unit) in units.iter().enumerate().filter(|_| !statuses.is_null()) {
            put(statuses.add(index), code(unit));
        }
        let unit = units.into_iter().collect::<ClResult<Vec<_>>>()?.swap_remove(0);
        Ok(Program::new(context, Origin::Binary(unit)).create())
    })
}

pub unsafe extern "C" fn set_program_specialization_constant(
    program: cl_program,
    id: cl_uint,
    size: usize,
    value: *const c_void,
) -> cl_int {
    status(|| {
        let program = Program::get(program)?;
        let Origin::Il(_, constants) = &program.origin else { return Err(ClError::InvalidProgram) };
        let declared = constants.iter().find(|constant| constant.0 == id);
        require(declared.ok_or(ClError::InvalidSpecId)?.1 == size, ClError::InvalidValue)?;
        program.state.lock().specialization.insert(id, array(value.cast(), size)?.to_vec());
        Ok(())
    })
}
