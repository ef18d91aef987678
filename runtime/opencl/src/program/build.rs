//! Compiling, linking and building. Each finishes before it returns, even when given a callback.

use std::ffi::{c_char, c_void};

use opencl_sys::{self as cl, cl_context, cl_device_id, cl_int, cl_program, cl_uint};
use trefoil::{Error, Format, Header, Source, Unit, UnitKind};

use super::{IL_NAME, Origin, Program, SOURCE_NAME};
use crate::context::{Context, check_same};
use crate::device;
use crate::error::{ClError, ClResult, require};
use crate::ffi::{Notify, array, created, optional_array, put, status, string};
use crate::object::{Kind, Ref};

const CREATE_LIBRARY: &str = "-create-library";
const ENABLE_LINK_OPTIONS: &str = "-enable-link-options";
/// These permit liberties, which the linker does not take.
const MATH_LINK_OPTIONS: &[&str] = &[
    "-cl-denorms-are-zero",
    "-cl-fast-relaxed-math",
    "-cl-finite-math-only",
    "-cl-no-signed-zeroes",
    "-cl-no-signed-zeros",
    "-cl-no-subgroup-ifp",
    "-cl-unsafe-math-optimizations",
];

impl Program {
    /// Replaces the program's code by what `make` gives, which is lowered if it is an executable.
    /// The outer error says that nothing was tried; the inner one is also in the log.
    fn rebuild(
        &self,
        options: &str,
        make: impl FnOnce() -> Result<Unit, Error>,
    ) -> ClResult<Result<(), Error>> {
        let mut state = self.state.lock();
        let is_idle = state.status != cl::CL_BUILD_IN_PROGRESS && state.kernels.strong_count() == 0;
        require(is_idle, ClError::InvalidOperation)?;
        state.status = cl::CL_BUILD_IN_PROGRESS;
        state.options = options.to_owned();
        (state.unit, state.executable) = (None, None);
        drop(state);

        let built = make().and_then(|unit| {
            if unit.kind() != UnitKind::Executable {
                return Ok((None, unit));
            }
            let unit = without_unreached_functions(unit)?;
            Ok((Some(self.context.device.build(&unit)?), unit))
        });

        let mut state = self.state.lock();
        (state.status, state.log) = match &built {
            Ok((_, unit)) => (cl::CL_BUILD_SUCCESS, unit.warnings().to_owned()),
            Err(error) => (cl::CL_BUILD_ERROR, format!("{error}\n")),
        };
        Ok(built
            .map(|(executable, unit)| (state.unit, state.executable) = (Some(unit), executable)))
    }

    /// What the program was made from, as a unit.
    fn compile(&self, options: &str, headers: &[Header]) -> Result<Unit, Error> {
        let specialization = Vec::from_iter(self.state.lock().specialization.clone());
        let mut source = match &self.origin {
            Origin::Source(text) => Source::new(SOURCE_NAME, Format::OpenClC, text),
            Origin::Il(module, _) => Source::new(IL_NAME, Format::SpirV, module),
            Origin::Binary(unit) => return Ok(unit.clone()),
            Origin::Link => return Err(Error::Build("a linked program has no source".into())),
        };
        (source.options, source.headers, source.specialization) =
            (options, headers, &specialization);
        source.check_opencl_options()?;
        let unit = self.context.device.compile(&source)?;
        if !unit.interfaces().is_empty() {
            let cause = "the module holds shaders, not OpenCL kernels; `trefoil run` takes those";
            return Err(Error::Build(format!("{IL_NAME}: {cause}")));
        }
        Ok(unit)
    }
}

/// Nothing more can be linked to an executable, and libraries in headers can be most of its binary.
fn without_unreached_functions(unit: Unit) -> Result<Unit, Error> {
    let module = unit.module();
    match module.call_order(module.kernels.iter().flat_map(|kernel| kernel.functions())) {
        Ok(reached) if reached.len() < module.functions.len() => {
            let mut module = module.clone();
            module.reorder_functions(&reached);
            unit.with_module(module)
        }
        // Building names any recursion.
        _ => Ok(unit),
    }
}

/// The codes by which one of the three calls reports bad options, and any other failure.
fn failure(error: &Error, bad_options: ClError, otherwise: ClError) -> ClError {
    match error {
        Error::BuildOptions(_) => bad_options,
        _ => otherwise,
    }
}

/// Checks the arguments that the three calls share.
unsafe fn check_request(
    device_count: cl_uint,
    devices: *const cl_device_id,
    notify: Notify,
    data: *mut c_void,
) -> ClResult {
    require(notify.is_some() || data.is_null(), ClError::InvalidValue)?;
    device::check_all(optional_array(devices, device_count)?)
}

pub unsafe extern "C" fn build_program(
    handle: cl_program,
    device_count: cl_uint,
    devices: *const cl_device_id,
    options: *const c_char,
    notify: Notify,
    data: *mut c_void,
) -> cl_int {
    status(|| {
        let program = Program::get(handle)?;
        check_request(device_count, devices, notify, data)?;
        require(!matches!(program.origin, Origin::Link), ClError::InvalidOperation)?;
        let options = string(options).unwrap_or_default();
        let make = || Unit::link(vec![program.compile(&options, &[])?], UnitKind::Executable);
        let result = program.rebuild(&options, make)?;
        notify.inspect(|notify| notify(handle, data));
        result.map_err(|e| failure(&e, ClError::InvalidBuildOptions, ClError::BuildProgramFailure))
    })
}

pub unsafe extern "C" fn compile_program(
    handle: cl_program,
    device_count: cl_uint,
    devices: *const cl_device_id,
    options: *const c_char,
    header_count: cl_uint,
    headers: *const cl_program,
    header_names: *mut *const c_char,
    notify: Notify,
    data: *mut c_void,
) -> cl_int {
    status(|| {
        let program = Program::get(handle)?;
        check_request(device_count, devices, notify, data)?;
        let has_source = matches!(program.origin, Origin::Source(_) | Origin::Il(..));
        require(has_source, ClError::InvalidOperation)?;

        let names = optional_array(header_names, header_count)?;
        let look_up = |(&name, &header)| {
            Ok((string(name).ok_or(ClError::InvalidValue)?, Program::get(header)?))
        };
        let headers = names.iter().zip(optional_array(headers, header_count)?).map(look_up);
        let headers = headers.collect::<ClResult<Vec<_>>>()?;
        let headers = headers.iter().map(|(name, header)| match &header.origin {
            Origin::Source(text) => Ok((name.as_ref(), text.as_slice())),
            _ => Err(ClError::InvalidOperation),
        });
        let headers = headers.collect::<ClResult<Vec<Header>>>()?;

        let options = string(options).unwrap_or_default();
        let result = program.rebuild(&options, || program.compile(&options, &headers))?;
        notify.inspect(|notify| notify(handle, data));
        result.map_err(|e| {
            failure(&e, ClError::InvalidCompilerOptions, ClError::CompileProgramFailure)
        })
    })
}

pub unsafe extern "C" fn link_program(
    context: cl_context,
    device_count: cl_uint,
    devices: *const cl_device_id,
    options: *const c_char,
    input_count: cl_uint,
    inputs: *const cl_program,
    notify: Notify,
    data: *mut c_void,
    errcode: *mut cl_int,
) -> cl_program {
    let mut linked = true;
    let handle = created(errcode, || {
        let context = Context::get(context)?;
        check_request(device_count, devices, notify, data)?;
        let inputs = array(inputs, input_count as usize)?.iter();
        let units = inputs.map(|&input| linkable(input, &context)).collect::<ClResult<_>>()?;
        let options = string(options).unwrap_or_default();
        let kind = link_result_kind(&options)?;

        let program = Program::new(context, Origin::Link);
        linked = program.rebuild(&options, || Unit::link(units, kind))?.is_ok();
        let handle = program.create();
        notify.inspect(|notify| notify(handle, data));
        Ok(handle)
    });
    // A failed link still gives a program, because that is where the log is.
    if !linked {
        put(errcode, ClError::LinkProgramFailure as cl_int);
    }
    handle
}

fn linkable(program: cl_program, context: &Ref<Context>) -> ClResult<Unit> {
    let program = Program::get(program)?;
    check_same(&program.context, context)?;
    let unit = program.state.lock().unit.clone();
    unit.filter(|unit| unit.kind() != UnitKind::Executable).ok_or(ClError::InvalidOperation)
}

fn link_result_kind(options: &str) -> ClResult<UnitKind> {
    let is_library = options.split_whitespace().any(|option| option == CREATE_LIBRARY);
    let is_known = |option| match option {
        CREATE_LIBRARY | ENABLE_LINK_OPTIONS => is_library,
        _ => MATH_LINK_OPTIONS.contains(&option),
    };
    require(options.split_whitespace().all(is_known), ClError::InvalidLinkerOptions)?;
    Ok(if is_library { UnitKind::Library } else { UnitKind::Executable })
}
