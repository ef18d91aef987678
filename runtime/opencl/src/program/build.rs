//! Compiling, linking and building. Each finishes before it returns, even when given a callback.

use std::collections::BTreeSet;
use std::ffi::{c_char, c_void};

use opencl_sys::{self as cl, cl_context, cl_device_id, cl_int, cl_program, cl_uint};
use trefoil::{Error, Format, Header, Source, Unit, UnitKind};

use super::{IL_NAME, Origin, Program, SOURCE_NAME};
use crate::context::{Context, check_same};
use crate::device::{Device, Devices};
use crate::error::{ClError, ClResult, Refusal, refusal, require};
use crate::ffi::{Notify, array, optional_array, put, status, string};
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
    /// For the devices at `positions`, replaces the program's code by what `make` gives, which is
    /// lowered if it is an executable. The outer error says that nothing was tried; the inner one
    /// is also in a log.
    fn rebuild(
        &self,
        positions: &[usize],
        options: &str,
        mut make: impl FnMut(usize) -> Result<Unit, Error>,
    ) -> ClResult<Result<(), Error>> {
        let mut state = self.state.lock();
        require!(
            state.kernels.strong_count() == 0,
            InvalidOperation,
            "the program still has kernel objects"
        )?;
        let is_busy = |&at: &usize| state.builds[at].status == cl::CL_BUILD_IN_PROGRESS;
        require!(
            !positions.iter().any(is_busy),
            InvalidOperation,
            "another build of the program is under way"
        )?;
        for &at in positions {
            let build = &mut state.builds[at];
            (build.status, build.options) = (cl::CL_BUILD_IN_PROGRESS, options.to_owned());
            (build.unit, build.executable) = (None, None);
        }
        drop(state);

        let mut outcome = Ok(());
        for &at in positions {
            let built = make(at).and_then(|unit| self.with_executable(unit));
            let build = &mut self.state.lock().builds[at];
            match built {
                Ok((unit, executable)) => {
                    (build.status, build.log) = (cl::CL_BUILD_SUCCESS, unit.warnings().to_owned());
                    (build.unit, build.executable) = (Some(unit), executable);
                }
                Err(error) => {
                    (build.status, build.log) = (cl::CL_BUILD_ERROR, format!("{error}\n"));
                    outcome = Err(error);
                }
            }
        }
        Ok(outcome)
    }

    fn with_executable(&self, unit: Unit) -> Result<(Unit, Option<trefoil::Program>), Error> {
        if unit.kind() != UnitKind::Executable {
            return Ok((unit, None));
        }
        let unit = without_unreached_functions(unit)?;
        let executable = self.context.gpu.build(&unit)?;
        Ok((unit, Some(executable)))
    }

    /// The positions of the devices that a call names and of their sub-devices, or of all if it
    /// names none.
    fn positions(&self, handles: &[cl_device_id]) -> ClResult<Vec<usize>> {
        let mut positions = BTreeSet::new();
        for &handle in handles {
            positions.insert(self.devices.get(handle, "program")?.1);
        }
        let named = Devices::new(handles)?;
        for (at, device) in self.devices.all().iter().enumerate() {
            if handles.is_empty() || named.position(device).is_some() {
                positions.insert(at);
            }
        }
        Ok(Vec::from_iter(positions))
    }

    /// Gives what the program was made from as a unit, for the device at a position. A source is
    /// compiled only once.
    fn units<'a>(
        &'a self,
        options: &'a str,
        headers: &'a [Header],
    ) -> impl FnMut(usize) -> Result<Unit, Error> {
        let mut compiled = None;
        let mut left = self.devices.all().len();
        move |position| {
            if let Origin::Binary(units) = &self.origin {
                return Ok(units[position].clone());
            }
            let unit = compiled.take().unwrap_or_else(|| self.compile(options, headers));
            // Linking a unit that nothing else holds saves a copy.
            left -= 1;
            if left > 0 {
                compiled = Some(unit.clone());
            }
            unit
        }
    }

    fn compile(&self, options: &str, headers: &[Header]) -> Result<Unit, Error> {
        let specialization = Vec::from_iter(self.state.lock().specialization.clone());
        let mut source = match &self.origin {
            Origin::Source(text) => Source::new(SOURCE_NAME, Format::OpenClC, text),
            Origin::Il(module, _) => Source::new(IL_NAME, Format::SpirV, module),
            Origin::Binary(_) | Origin::Link => {
                return Err(Error::Build("the program has no source".into()));
            }
        };
        (source.options, source.headers, source.specialization) =
            (options, headers, &specialization);
        source.check_opencl_options()?;
        let unit = self.context.gpu.compile(&source)?;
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
fn failure(error: Error, bad_options: ClError, otherwise: ClError) -> Refusal {
    let code = match error {
        Error::BuildOptions(_) => bad_options,
        Error::NoCompiler(_) => ClError::CompilerNotAvailable,
        _ => otherwise,
    };
    Refusal::from(error).coded(code)
}

/// Checks the arguments that the three calls share, and gives the devices that they name.
unsafe fn requested_devices<'a>(
    device_count: cl_uint,
    devices: *const cl_device_id,
    notify: Notify,
    data: *mut c_void,
) -> ClResult<&'a [cl_device_id]> {
    require!(
        notify.is_some() || data.is_null(),
        InvalidValue,
        "there is data for a callback, but no callback"
    )?;
    optional_array(devices, device_count, "the list of devices")
}

pub unsafe extern "C" fn build_program(
    handle: cl_program,
    device_count: cl_uint,
    devices: *const cl_device_id,
    options: *const c_char,
    notify: Notify,
    data: *mut c_void,
) -> cl_int {
    status("clBuildProgram", || {
        let program = Program::get(handle)?;
        let positions =
            program.positions(requested_devices(device_count, devices, notify, data)?)?;
        require!(
            !matches!(program.origin, Origin::Link),
            InvalidOperation,
            "a linked program cannot be built"
        )?;
        let options = string(options).unwrap_or_default();
        let mut unit_for = program.units(&options, &[]);
        let make = |position| Unit::link(vec![unit_for(position)?], UnitKind::Executable);
        let result = program.rebuild(&positions, &options, make)?;
        notify.inspect(|notify| notify(handle, data));
        result.map_err(|e| failure(e, ClError::InvalidBuildOptions, ClError::BuildProgramFailure))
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
    status("clCompileProgram", || {
        let program = Program::get(handle)?;
        let positions =
            program.positions(requested_devices(device_count, devices, notify, data)?)?;
        let has_source = matches!(program.origin, Origin::Source(_) | Origin::Il(..));
        require!(has_source, InvalidOperation, "the program has neither source nor IL")?;

        let names = optional_array(header_names, header_count, "the list of header names")?;
        let look_up = |(&name, &header)| {
            Ok((
                string(name)
                    .ok_or_else(|| refusal!(InvalidValue, "the name of a header is null"))?,
                Program::get(header)?,
            ))
        };
        let headers = names
            .iter()
            .zip(optional_array(headers, header_count, "the list of headers")?)
            .map(look_up);
        let headers = headers.collect::<ClResult<Vec<_>>>()?;
        let headers = headers.iter().map(|(name, header)| match &header.origin {
            Origin::Source(text) => Ok((name.as_ref(), text.as_slice())),
            _ => Err(refusal!(InvalidOperation, "a header must be a program with source")),
        });
        let headers = headers.collect::<ClResult<Vec<Header>>>()?;

        let options = string(options).unwrap_or_default();
        let result = program.rebuild(&positions, &options, program.units(&options, &headers))?;
        notify.inspect(|notify| notify(handle, data));
        result.map_err(|e| {
            failure(e, ClError::InvalidCompilerOptions, ClError::CompileProgramFailure)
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
    // A failed link still gives a program, because that is where the log is.
    let mut handle = std::ptr::null_mut();
    let code = status("clLinkProgram", || {
        let context = Context::get(context)?;
        let devices = match requested_devices(device_count, devices, notify, data)? {
            [] => context.devices.clone(),
            handles => context.some_devices(handles)?,
        };
        let inputs = array(inputs, input_count as usize, "the list of programs")?;
        let inputs =
            inputs.iter().map(|&input| Program::get(input)).collect::<ClResult<Vec<_>>>()?;
        inputs.iter().try_for_each(|input| check_same(&input.context, &context))?;
        let units = devices.all().iter().map(|device| linkable(&inputs, device));
        let mut units = units.collect::<ClResult<Vec<_>>>()?;
        let positions: Vec<_> = (0..units.len()).filter(|&at| !units[at].is_empty()).collect();
        require!(
            !positions.is_empty(),
            InvalidOperation,
            "no program is a compiled object or a library"
        )?;
        let options = string(options).unwrap_or_default();
        let kind = link_result_kind(&options)?;

        let program = Program::new(context, devices, Origin::Link);
        let link = |at: usize| Unit::link(std::mem::take(&mut units[at]), kind);
        let result = program.rebuild(&positions, &options, link)?;
        handle = program.create();
        notify.inspect(|notify| notify(handle, data));
        result.map_err(|error| Refusal::from(error).coded(ClError::LinkProgramFailure))
    });
    put(errcode, code);
    handle
}

/// What `inputs` have for `device`. Either all of them have something, or none has.
fn linkable(inputs: &[Ref<Program>], device: &Ref<Device>) -> ClResult<Vec<Unit>> {
    let unit_of = |input: &Ref<Program>| {
        let unit = input.state.lock().builds[input.devices.position(device)?].unit.clone();
        unit.filter(|unit| unit.kind() != UnitKind::Executable)
    };
    let units: Vec<_> = inputs.iter().filter_map(unit_of).collect();
    let is_whole = units.is_empty() || units.len() == inputs.len();
    require!(
        is_whole,
        InvalidOperation,
        "only {} of the {} programs are compiled objects or libraries",
        units.len(),
        inputs.len()
    )?;
    Ok(units)
}

fn link_result_kind(options: &str) -> ClResult<UnitKind> {
    let is_library = options.split_whitespace().any(|option| option == CREATE_LIBRARY);
    let is_known = |option| match option {
        CREATE_LIBRARY | ENABLE_LINK_OPTIONS => is_library,
        _ => MATH_LINK_OPTIONS.contains(&option),
    };
    require!(
        options.split_whitespace().all(is_known),
        InvalidLinkerOptions,
        "`{options}` has an option that the linker does not know"
    )?;
    Ok(if is_library { UnitKind::Library } else { UnitKind::Executable })
}
