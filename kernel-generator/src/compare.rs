//! Running kernels, and holding each way's results against the reference's.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};
use std::iter;
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use trefoil::{Argument, Buffer, Device, NdRange, Program, Queue, Report, Unit};

use crate::case::{self, Case, Family, Outcome, Stray};
use crate::ways::{Compilation, Way};
use crate::windows::Host;

/// A message for each kernel and way that fails to build, reports what it should not, or differs
/// from its reference.
pub fn failures(cases: &[Case], ways: &[Way], timeout: Option<Duration>) -> Result<Vec<String>> {
    let mut host = Host::compile(cases)?;
    let mut batch = Batch::new(cases.iter().collect(), timeout);
    let mut simulated = HashMap::new();
    let mut failures = Vec::new();
    for (position, way) in iter::once(Way::REFERENCE).chain(ways.iter().copied()).enumerate() {
        let target = way.settings()?.target;
        for (case, actual) in batch.run(way) {
            if let (0, Family::Mixed, Ok(outcome)) = (position, &case.family, &actual) {
                simulated.insert(case.seed, outcome.clone());
            }
            let expected = match &case.family {
                Family::Mixed => simulated.get(&case.seed).cloned(),
                Family::Rounds(tree) => Some(tree.outcome(target.subgroup_size as usize)),
                Family::Windows(_) => Some(host.outcome(case, target.memory_width)?),
            };
            let verdict = match (actual, expected) {
                (Ok(actual), Some(expected)) => check_same(case, &actual, &expected),
                (Ok(_), None) => Ok(()),
                (Err(error), _) => Err(error),
            };
            if let Err(error) = verdict {
                failures.push(format!("seed {}, {way}: {error:#}", case.seed));
            }
        }
    }
    Ok(failures)
}

fn check_same(case: &Case, actual: &Outcome, expected: &Outcome) -> Result<()> {
    let pairs = iter::zip(&actual.memories, &expected.memories);
    for (memory, (actual, expected)) in iter::zip(case.launch.compared(), pairs) {
        if actual != expected {
            let at = iter::zip(actual, expected).take_while(|(one, other)| one == other).count();
            let name = memory.name;
            bail!("byte {at} of `{name}` is {:#04x}, not {:#04x}", actual[at], expected[at]);
        }
    }
    let (reported, strays) = (&actual.strays, &expected.strays);
    ensure!(reported == strays, "the strays reported are {reported:?}, not {strays:?}");
    Ok(())
}

/// The kernels of one program.
struct Batch<'a> {
    cases: Vec<&'a Case>,
    timeout: Option<Duration>,
    units: HashMap<Compilation, Unit>,
}

impl<'a> Batch<'a> {
    fn new(cases: Vec<&'a Case>, timeout: Option<Duration>) -> Self {
        Self { cases, timeout, units: HashMap::new() }
    }

    /// Runs the kernels whose results are promised in this way.
    fn run(&mut self, way: Way) -> Vec<(&'a Case, Result<Outcome>)> {
        let cases: Vec<_> = self.cases.iter().copied().filter(|case| way.suits(case)).collect();
        if cases.is_empty() {
            return Vec::new();
        }
        match (self.build(way), &self.cases[..]) {
            (Ok(built), _) => cases.into_iter().map(|case| (case, built.run(case))).collect(),
            (Err(error), &[case]) => vec![(case, Err(error))],
            // Building each alone shows whose fault it is.
            (Err(_), _) => {
                let alone = |case| Self::new(vec![case], self.timeout).run(way);
                cases.into_iter().flat_map(alone).collect()
            }
        }
    }

    fn build(&mut self, way: Way) -> Result<Built> {
        let unit = match self.units.entry(way.compilation) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let cases = self.cases.iter().copied().filter(|case| way.compilation.suits(case));
                new.insert(way.compilation.compile(&case::program(cases))?)
            }
        };
        let mut settings = way.settings()?;
        settings.timeout = self.timeout;
        let (sender, reports) = mpsc::channel();
        let device = Device::with_reporter(settings, move |found| drop(sender.send(found)));
        Ok(Built { program: device.build(unit)?, queue: device.queue(), reports })
    }
}

struct Built {
    program: Program,
    queue: Queue,
    reports: Receiver<Report>,
}

impl Built {
    fn run(&self, case: &Case) -> Result<Outcome> {
        let launch = &case.launch;
        let buffers = launch.memories.iter().map(|memory| Buffer::from_bytes(&memory.bytes));
        let buffers = buffers.collect::<Result<Vec<_>, _>>()?;
        let mut arguments = Vec::new();
        for view in &launch.views {
            let buffer = buffers[view.memory].slice(view.bytes.start, view.bytes.len())?;
            arguments.push(Argument::Buffer(buffer));
        }
        arguments.push(Argument::Value(launch.number.to_le_bytes().to_vec()));

        let range = NdRange::new(&launch.global)?.with_local(&launch.local)?;
        let command = self.program.kernel(&case.name())?.launch(&arguments, &range)?;
        let ending = self.queue.submit(command, &[]).wait();
        // Taken first, so that none is left over for the next kernel.
        let reports: Vec<_> = self.reports.try_iter().collect();
        ending?;

        let mut outcome = Outcome { memories: Vec::new(), strays: BTreeSet::new() };
        for report in reports {
            let Some(stray) = Stray::of(report.class).filter(|_| case.may_stray()) else {
                bail!("{report}");
            };
            outcome.strays.insert(stray);
        }
        for (memory, buffer) in iter::zip(&launch.memories, &buffers) {
            if memory.is_compared {
                outcome.memories.push(self.queue.read(buffer)?);
            }
        }
        Ok(outcome)
    }
}
