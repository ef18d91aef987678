//! Running one test file in every way.

use std::path::Path;
use std::sync::mpsc;

use anyhow::{Context, Result};
use trefoil::nir::{ArgKind, Builtin, Function, Module, Op, Target};
use trefoil::{Checks, Device, Event, Format, ReportClass, Settings, Source, Unit};

use super::expect::{Expectation, check_none_missing, check_none_unexpected};
use super::header::{Header, LaunchEntry};
use super::{Matrix, Route};
use crate::data::Array;
use crate::input;
use crate::launch::{self, Launch};

/// A message for each way in which the test failed. An error means that it could not be tried.
pub fn run(file: &Path, matrix: &Matrix) -> Result<Vec<String>> {
    let bytes = input::read(file)?;
    let header = Header::parse(&String::from_utf8_lossy(&bytes))?;
    let name = file.to_string_lossy();
    let constants: Vec<_> = header.spec.clone().into_iter().collect();
    let compile = |format| {
        let mut source = Source::new(&name, format, &bytes);
        (source.options, source.specialization_text) = (&header.options, &constants);
        Unit::compile(&source)
    };

    // Of OpenCL C's routes only this keeps the arguments' types, so all get their values from it.
    let is_shader = Format::of_file(file) == Some(Format::Glsl);
    let direct = compile(if is_shader { Format::Glsl } else { Format::OpenClC })?;
    let folder = file.parent().unwrap_or(Path::new(""));
    let launches = header.launches.iter().zip(1..).map(|(entry, number)| {
        prepare(&direct, entry, folder).with_context(|| format!("launch {number}"))
    });
    let launches = launches.collect::<Result<Vec<_>>>()?;
    let steps =
        launches.iter().zip(&header.launches).map(|(launch, entry)| Step::new(launch, entry));
    let case = Case { steps: steps.collect::<Result<_>>()?, reports: &header.reports };

    if is_shader {
        let on_target = |target| case.run(&direct, target, matrix);
        return Ok(matrix.targets.iter().flat_map(on_target).collect());
    }
    let mut failures = Vec::new();
    for &route in matrix.routes.iter().filter(|&&route| header.takes(route)) {
        let on_each_target = |unit: &Unit| {
            matrix.targets.iter().flat_map(|target| case.run(unit, target, matrix)).collect()
        };
        let of_route: Vec<_> = match route {
            Route::Llvm => on_each_target(&direct),
            Route::Spirv => compile(Format::OpenClCViaSpirV)
                .map_or_else(|error| vec![error.to_string()], |unit| on_each_target(&unit)),
            Route::Written if !can_be_written(direct.module()) => continue,
            Route::Written => case.run_written(&direct, matrix),
        };
        failures.extend(of_route.iter().map(|failure| format!("{}, {failure}", route.name())));
    }
    Ok(failures)
}

/// The SPIR-V writer refuses images, samplers, sub-groups and `printf`.
fn can_be_written(module: &Module) -> bool {
    let mut kinds = module.kernels.iter().flat_map(|kernel| &kernel.args).map(|arg| arg.kind);
    let is_refused = |op: Op| op == Op::Builtin(Builtin::Printf) || op.concerns_sub_group();
    let has_refused = |func: &Function| func.insts().any(|inst| is_refused(func.op(inst)));
    !kinds.any(|kind| matches!(kind, ArgKind::Image(_) | ArgKind::Sampler))
        && !module.functions.values().any(has_refused)
}

fn prepare<'m>(unit: &'m Unit, entry: &LaunchEntry, folder: &Path) -> Result<Launch<'m>> {
    let kernel = launch::choose_kernel(unit.module(), entry.kernel.as_deref())?;
    let range = launch::range(&entry.global, entry.local.as_deref(), entry.offset.as_deref())?;
    let declarations = launch::Declarations::default();
    let mut request = launch::Request::new(range, folder, &declarations);
    request.values = entry.args.iter().map(|(name, text)| (&**name, &**text)).collect();
    Launch::new(unit, kernel, &request)
}

struct Step<'a> {
    launch: &'a Launch<'a>,
    expectations: Vec<Expectation<'a>>,
}

impl<'a> Step<'a> {
    fn new(launch: &'a Launch, entry: &'a LaunchEntry) -> Result<Self> {
        let expect =
            |(name, text): (&'a String, &String)| Expectation::new(launch, entry, name, text);
        Ok(Self { launch, expectations: entry.expect.iter().map(expect).collect::<Result<_>>()? })
    }
}

struct Case<'a> {
    steps: Vec<Step<'a>>,
    reports: &'a [(ReportClass, u32)],
}

impl Case<'_> {
    fn run(&self, unit: &Unit, target: &Target, matrix: &Matrix) -> Vec<String> {
        let (mut failures, mut earlier) = (Vec::new(), Vec::new());
        for &engine in &matrix.engines {
            let mut settings = matrix.base.clone();
            (settings.target, settings.engine) = (target.clone(), engine);
            if self.reports.iter().any(|&(class, _)| !settings.checks.contains(class)) {
                let marked = self.reports.iter().map(|&(class, _)| class);
                settings.checks = marked.fold(Checks::ALL, Checks::with);
            }
            match self.run_once(unit, settings, &earlier) {
                Ok(results) => earlier = results,
                Err(error) => failures.push(format!("{}, {engine}: {error:#}", target.name)),
            }
        }
        failures
    }

    fn run_written(&self, unit: &Unit, matrix: &Matrix) -> Vec<String> {
        let on_target = |target: &Target| {
            let read =
                |module: Vec<u8>| Unit::compile(&Source::new("written", Format::SpirV, &module));
            match unit.to_spirv(target).and_then(read) {
                Ok(unit) => self.run(&unit, target, matrix),
                Err(error) => vec![format!("{}: {error}", target.name)],
            }
        };
        matrix.written_for.iter().flat_map(on_target).collect()
    }

    /// Returns the buffers that it checked. `earlier` has another engine's, if one has passed.
    fn run_once(&self, unit: &Unit, settings: Settings, earlier: &[Array]) -> Result<Vec<Array>> {
        let (sender, reports) = mpsc::channel();
        let device = Device::with_reporter(settings, move |report| drop(sender.send(report)));
        let (program, queue) = (device.build(unit)?, device.queue());

        let (mut results, mut reported) = (Vec::new(), Vec::new());
        for (step, number) in self.steps.iter().zip(1..) {
            let context = || format!("launch {number}");
            let buffers = step.launch.allocate(&device, &queue, &mut launch::Memory::default())?;
            step.launch.run(&program, &buffers, Event::wait).with_context(context)?;
            // A report explains a wrong value, so it comes first.
            reported.extend(reports.try_iter());
            check_none_unexpected(&reported, self.reports).with_context(context)?;
            for expectation in &step.expectations {
                let actual = expectation.output.view.array(&buffers.read(&expectation.output)?)?;
                expectation.check(&actual).with_context(context)?;
                if let Some(other) = earlier.get(results.len()) {
                    expectation.check_same(&actual, other).with_context(context)?;
                }
                results.push(actual);
            }
        }
        check_none_missing(&reported, self.reports)?;
        Ok(results)
    }
}
