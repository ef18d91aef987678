//! One launch as a user describes it: a kernel by name, and values for its arguments.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use trefoil::nir::{Kernel, Module};
use trefoil::{Argument, Buffer, Event, NdRange, Program, Queue};

use crate::data::{Array, Value};

/// The kernel of this name or, with no name, the only one.
pub fn choose_kernel<'m>(module: &'m Module, name: Option<&str>) -> Result<&'m Kernel> {
    let names = || module.kernels.iter().map(|kernel| &*kernel.name).collect::<Vec<_>>().join(", ");
    match (name, module.kernels.as_slice()) {
        (_, []) => bail!("the program has no kernel"),
        (None, [only]) => Ok(only),
        (None, _) => bail!("the program has several kernels, so name one of them: {}", names()),
        (Some(name), _) => module
            .kernel(name)
            .with_context(|| format!("no kernel is named `{name}`; the program has: {}", names())),
    }
}

pub fn range(
    global: &[usize],
    local: Option<&[usize]>,
    offset: Option<&[usize]>,
) -> Result<NdRange> {
    ensure!(!global.contains(&0), "a global size of 0 leaves no work-item to run");
    let range = NdRange::new(global)?;
    let range = local.map_or(Ok(range), |local| range.with_local(local))?;
    Ok(offset.map_or(Ok(range), |offset| range.with_offset(offset))?)
}

/// A launch that can run any number of times, from the same first values.
pub struct Launch<'m> {
    kernel: &'m Kernel,
    range: NdRange,
    values: Vec<Value>,
}

/// What a launch left behind.
pub struct Finished<'a> {
    queue: &'a Queue,
    arguments: Vec<Argument>,
    /// The time to make code for this launch.
    pub preparing: Duration,
    pub running: Duration,
}

/// An argument that is a buffer.
pub struct Output<'a> {
    position: usize,
    pub initial: &'a Array,
}

impl<'m> Launch<'m> {
    /// `given` pairs each argument's name or position with its value. Files are in `folder`.
    pub fn new<'a>(
        kernel: &'m Kernel,
        range: NdRange,
        given: impl IntoIterator<Item = (&'a String, &'a String)>,
        folder: &Path,
    ) -> Result<Self> {
        let mut values = vec![None; kernel.args.len()];
        for (name, text) in given {
            let position = position(kernel, name)?;
            let argument = || format!("argument {}", describe(kernel, position));
            ensure!(values[position].is_none(), "{} is given twice", argument());
            let value = Value::parse(text, &kernel.args[position], position, folder);
            values[position] = Some(value.with_context(argument)?);
        }
        let missing = (0..values.len()).filter(|&position| values[position].is_none());
        let missing: Vec<_> = missing.map(|position| describe(kernel, position)).collect();
        ensure!(
            missing.is_empty(),
            "kernel `{}` needs a value for {}",
            kernel.name,
            missing.join(", ")
        );
        Ok(Self { kernel, range, values: values.into_iter().flatten().collect() })
    }

    /// The buffer of this name or position.
    pub fn output(&self, name: &str) -> Result<Output<'_>> {
        let position = position(self.kernel, name)?;
        match &self.values[position] {
            Value::Buffer(initial) => Ok(Output { position, initial }),
            _ => bail!("argument {} is not a buffer", describe(self.kernel, position)),
        }
    }

    /// `wait` is given the launch's event.
    pub fn run<'q>(
        &self,
        program: &Program,
        queue: &'q Queue,
        wait: impl FnOnce(&Event) -> Result<(), trefoil::Error>,
    ) -> Result<Finished<'q>> {
        let name = &self.kernel.name;
        let arguments = self.values.iter().map(Value::to_argument).collect::<Result<Vec<_>>>()?;
        let start = Instant::now();
        let command = program.kernel(name)?.launch(&arguments, &self.range);
        let command = command.with_context(|| format!("cannot launch `{name}`"))?;
        let preparing = start.elapsed();
        wait(&queue.submit(command, &[])).with_context(|| format!("kernel `{name}` failed"))?;
        Ok(Finished { queue, arguments, preparing, running: start.elapsed() - preparing })
    }
}

impl Finished<'_> {
    pub fn read(&self, output: &Output) -> Result<Array> {
        let bytes = self.queue.read(self.buffer(output)?)?;
        Ok(Array { element: output.initial.element, bytes, shape: output.initial.shape.clone() })
    }

    fn buffer(&self, output: &Output) -> Result<&Buffer> {
        match self.arguments.get(output.position) {
            Some(Argument::Buffer(buffer)) => Ok(buffer),
            _ => Err(anyhow!("the output belongs to another launch")),
        }
    }
}

fn position(kernel: &Kernel, name: &str) -> Result<usize> {
    let by_name = kernel.args.iter().position(|argument| argument.name == name && !name.is_empty());
    let by_position = name.parse().ok().filter(|&position| position < kernel.args.len());
    by_name.or(by_position).with_context(|| {
        let all: Vec<_> =
            (0..kernel.args.len()).map(|position| describe(kernel, position)).collect();
        let all = if all.is_empty() { "none".to_owned() } else { all.join(", ") };
        format!("kernel `{}` has no argument `{name}`; it has {all}", kernel.name)
    })
}

/// An argument's name or position, and its type if that is known.
fn describe(kernel: &Kernel, position: usize) -> String {
    let argument = &kernel.args[position];
    let name = match argument.name.as_str() {
        "" => position.to_string(),
        name => format!("`{name}`"),
    };
    match argument.type_name.as_str() {
        "" => name,
        type_name => format!("{name} ({type_name})"),
    }
}
