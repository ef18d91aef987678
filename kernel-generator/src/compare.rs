//! Running kernels, and holding each way's results against the reference's.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::mpsc::{self, Receiver};
use std::{iter, slice};

use anyhow::{Result, anyhow, bail};
use fastrand::Rng;
use trefoil::{Argument, Buffer, Device, NdRange, Program, Queue, Report, Unit};

use crate::kernel::{self, INPUT_BYTES, Kernel, OUTPUTS};
use crate::ways::{Compilation, Way};

/// The contents of each of [`OUTPUTS`] after a launch.
type Results = Vec<Vec<u8>>;

/// A message for each kernel and way that fails to build, reports, or differs from the reference.
pub fn failures(kernels: &[Kernel], ways: &[Way]) -> Result<Vec<String>> {
    let mut input = vec![0; INPUT_BYTES];
    Rng::with_seed(0).fill(&mut input);
    let input = Buffer::from_bytes(&input)?;

    let mut batch = Batch::new(kernels, &input);
    let expected = batch.run(Way::REFERENCE);
    let mut failures = Vec::new();
    let mut fail = |kernel: &Kernel, way: Way, error: &anyhow::Error| {
        failures.push(format!("seed {}, {way}: {error:#}", kernel.seed));
    };
    for (kernel, expected) in iter::zip(kernels, &expected) {
        if let Err(error) = expected {
            fail(kernel, Way::REFERENCE, error);
        }
    }
    for &way in ways {
        for ((kernel, expected), actual) in iter::zip(kernels, &expected).zip(batch.run(way)) {
            if let Ok(expected) = expected
                && let Err(error) = actual.and_then(|actual| check_same(&actual, expected))
            {
                fail(kernel, way, &error);
            }
        }
    }
    Ok(failures)
}

fn check_same(actual: &Results, expected: &Results) -> Result<()> {
    for ((name, _), (actual, expected)) in iter::zip(OUTPUTS, iter::zip(actual, expected)) {
        if actual != expected {
            let at = iter::zip(actual, expected).take_while(|(one, other)| one == other).count();
            bail!("byte {at} of `{name}` is {:#04x}, not {:#04x}", actual[at], expected[at]);
        }
    }
    Ok(())
}

/// The kernels of one program.
struct Batch<'a> {
    kernels: &'a [Kernel],
    input: &'a Buffer,
    units: HashMap<Compilation, Unit>,
}

impl<'a> Batch<'a> {
    fn new(kernels: &'a [Kernel], input: &'a Buffer) -> Self {
        Self { kernels, input, units: HashMap::new() }
    }

    fn run(&mut self, way: Way) -> Vec<Result<Results>> {
        match (self.build(way), self.kernels) {
            (Ok(built), kernels) => kernels.iter().map(|one| built.run(one, self.input)).collect(),
            (Err(error), [_]) => vec![Err(error)],
            // Building each alone shows whose fault it is.
            (Err(_), kernels) => {
                let alone = |one| Self::new(slice::from_ref(one), self.input).run(way);
                kernels.iter().flat_map(alone).collect()
            }
        }
    }

    fn build(&mut self, way: Way) -> Result<Built> {
        let unit = match self.units.entry(way.compilation) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                new.insert(way.compilation.compile(&kernel::program(self.kernels))?)
            }
        };
        let (sender, reports) = mpsc::channel();
        let device = Device::with_reporter(way.settings()?, move |found| drop(sender.send(found)));
        Ok(Built { program: device.build(unit)?, queue: device.queue(), reports })
    }
}

struct Built {
    program: Program,
    queue: Queue,
    reports: Receiver<Report>,
}

impl Built {
    fn run(&self, kernel: &Kernel, input: &Buffer) -> Result<Results> {
        let shape = &kernel.shape;
        let zeros = |bytes_per_item: usize| Buffer::zeroed(bytes_per_item * shape.items());
        let outputs = OUTPUTS.map(|(_, bytes_per_item)| zeros(bytes_per_item));
        let outputs = outputs.into_iter().collect::<Result<Vec<_>, _>>()?;
        let buffers = outputs.iter().cloned().chain([zeros(size_of::<u64>())?, input.clone()]);
        let number = Argument::Value(kernel.number.to_le_bytes().as_slice().into());
        let arguments: Vec<_> = buffers.map(Argument::Buffer).chain([number]).collect();

        let range = NdRange::new(&shape.global())?.with_local(&shape.local)?;
        let launch = self.program.kernel(&kernel.name())?.launch(&arguments, &range)?;
        self.queue.submit(launch, &[]).wait()?;
        match self.reports.try_iter().last() {
            Some(report) => Err(anyhow!("{report}")),
            None => outputs.iter().map(|output| Ok(self.queue.read(output)?)).collect(),
        }
    }
}
