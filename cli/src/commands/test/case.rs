//! Running one test in every way.

use std::path::Path;
use std::sync::mpsc;

use anyhow::{Context, Result, anyhow, bail, ensure};
use trefoil::nir::Target;
use trefoil::{Device, Settings, Unit};

use super::program::{Program, Recipe};
use super::step::{self, Step};
use super::verdict::Verdict;
use super::ways::{Route, Ways, Wishes};
use super::{Header, find, reports};
use crate::input;
use crate::launch::Memory;

/// Adds each way to the verdict. An error means that the test could not be tried.
pub fn run(file: &Path, wishes: &Wishes, verdict: &mut Verdict) -> Result<()> {
    let text = String::from_utf8_lossy(&input::read(file)?).into_owned();
    let header = if find::is_toml(file) {
        Header::parse_toml(&text)?
    } else if Header::is_in(&text) {
        Header::parse(&text)?
    } else {
        let name = file.display();
        bail!("the header is missing: it starts `/* trefoil-test 2`, or is in {name}.test.toml")
    };
    if header.has_idle_reference() {
        let note =
            "a launch has no `expect`, and `reference` is only evaluated in `trefoil-test 2`";
        verdict.note = Some(note.to_owned());
    }
    let folder = file.parent().unwrap_or(Path::new(""));
    let ways = Ways::of(&header, folder, wishes)?;

    let (mut programs, mut program_of) = (Vec::<Program>::new(), Vec::new());
    for launch in &header.launches {
        let recipe = Recipe::of(file, &header, launch)?;
        let known = programs.iter().position(|program| program.recipe == recipe);
        program_of.push(known.unwrap_or(programs.len()));
        if known.is_none() {
            programs.push(Program::compile(recipe)?);
        }
    }
    let steps = step::prepare(&header, &programs, &program_of, folder)?;
    let case = Case { header: &header, programs: &programs, steps, ways: &ways };

    if !programs.iter().any(Program::has_routes) {
        case.run_route(Route::Llvm, "", verdict);
        return Ok(());
    }
    for &route in &ways.routes {
        if programs.iter().all(|program| program.takes(route)) {
            case.run_route(route, &format!("{}/", route.name()), verdict);
        }
    }
    Ok(())
}

struct Case<'a> {
    header: &'a Header,
    programs: &'a [Program],
    steps: Vec<Step<'a>>,
    ways: &'a Ways,
}

/// For each launch, the buffer of each of its expectations.
type Results = Vec<Vec<Vec<u8>>>;

impl Case<'_> {
    /// `prefix` comes before the name of each way.
    fn run_route(&self, route: Route, prefix: &str, verdict: &mut Verdict) {
        let compile = |target: &Target| -> Result<Vec<Unit>> {
            self.programs.iter().map(|program| program.by(route, target)).collect()
        };
        let mut compiled = None;
        for target in self.ways.targets(route) {
            if route == Route::Written {
                compiled = None;
            }
            let units = compiled.get_or_insert_with(|| compile(target));
            let mut earlier = Results::new();
            for (name, settings) in self.ways.on(target) {
                let way = format!("{prefix}{name}");
                let outcome = match units {
                    Ok(units) => self.run_once(units, settings, &earlier),
                    Err(error) => Err(anyhow!("{error:#}")),
                };
                verdict.add(way, outcome.as_ref().err());
                // Version 2 leaves this out, since atomics may come in another order.
                if let (Ok(results), 1) = (outcome, self.header.version) {
                    earlier = results;
                }
            }
        }
    }

    /// `earlier` has another engine's results, which have to be the same, or none.
    fn run_once(&self, units: &[Unit], settings: Settings, earlier: &Results) -> Result<Results> {
        let (sender, received) = mpsc::channel();
        let device = Device::with_reporter(settings, move |report| drop(sender.send(report)));
        device.collect_printed();
        let built = units.iter().map(|unit| device.build(unit)).collect::<Result<Vec<_>, _>>()?;
        let (queue, mut memory) = (device.queue(), Memory::default());

        let (mut results, mut reported, mut is_reference_used) = (Vec::new(), Vec::new(), false);
        for (index, step) in self.steps.iter().enumerate() {
            let mut run = || -> Result<_> {
                let buffers = step.launch.allocate(&device, &queue, &mut memory)?;
                let calculated = step.calculate(&buffers, &self.steps)?;
                is_reference_used |= !calculated.is_empty();
                let ran = step.launch.run(&built[step.program], &buffers, trefoil::Event::wait);
                // A report explains a failed launch or a wrong value, so it comes first.
                reported.extend(received.try_iter());
                reports::check_none_unexpected(&reported, &self.header.reports)?;
                ran?;
                step.check_printed(&device.take_printed())?;
                for expectation in calculated.iter() {
                    expectation.check(&step.launch, &buffers, None)?;
                }
                step.check_values(&buffers, earlier.get(index))
            };
            results.push(run().with_context(|| step.title.clone())?);
        }
        let has_reference = self.steps.iter().any(Step::has_reference);
        ensure!(is_reference_used || !has_reference, step::IDLE_REFERENCE);
        reports::check_none_missing(&reported, &self.header.reports)?;
        Ok(results)
    }
}
