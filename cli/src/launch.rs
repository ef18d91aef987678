//! One launch as a user describes it: a kernel by name, and values for its arguments.

use std::borrow::Cow;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use trefoil::nir::{Kernel, Module};
use trefoil::{Argument, Buffer, Device, Event, NdRange, Program, Queue, Unit};

use crate::data::{Array, FileKind, Value};
use crate::shader::{Bindings, View};

/// The kernel of this name or, with no name, the only one.
pub fn choose_kernel<'m>(module: &'m Module, name: Option<&str>) -> Result<&'m Kernel> {
    let is_visible = |kernel: &&Kernel| kernel.constructor_priority.is_none();
    let kernels: Vec<_> = module.kernels.iter().filter(is_visible).collect();
    let names = || kernels.iter().map(|kernel| &*kernel.name).collect::<Vec<_>>().join(", ");
    match (name, kernels.as_slice()) {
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
    values: Values<'m>,
}

enum Values<'m> {
    Kernel(Vec<Value>),
    Shader(Bindings<'m>),
}

/// What a launch left behind.
pub struct Finished<'a> {
    queue: &'a Queue,
    buffers: Vec<Option<Buffer>>,
    /// The time to make code for this launch.
    pub preparing: Duration,
    pub running: Duration,
}

/// What can be printed, saved or expected.
pub struct Output<'a> {
    /// Its buffer's place among those of the launch.
    position: usize,
    form: Form<'a>,
}

enum Form<'a> {
    /// A kernel's buffer, as it began.
    Whole(&'a Array),
    Part(View<'a>),
}

impl<'m> Launch<'m> {
    /// `given` pairs each argument's name or position with its value. Files are in `folder`.
    pub fn new<'a>(
        unit: &'m Unit,
        kernel: &'m Kernel,
        range: NdRange,
        given: impl IntoIterator<Item = (&'a String, &'a String)>,
        folder: &Path,
    ) -> Result<Self> {
        let given: Vec<_> = given.into_iter().map(|(name, text)| (&**name, &**text)).collect();
        let values = match unit.interface(&kernel.name) {
            Some(interface) => {
                Values::Shader(Bindings::new(interface, range.global(), &given, folder)?)
            }
            None => Values::Kernel(kernel_values(kernel, &given, folder)?),
        };
        Ok(Self { kernel, range, values })
    }

    /// The buffer of this name or position, or that part of a shader's bindings.
    pub fn output(&self, name: &str) -> Result<Output<'_>> {
        let values = match &self.values {
            Values::Kernel(values) => values,
            Values::Shader(bindings) => {
                let (position, view) = bindings.view(name)?;
                return Ok(Output { position, form: Form::Part(view) });
            }
        };
        let position = position(self.kernel, name)?;
        match &values[position] {
            Value::Buffer(initial) => Ok(Output { position, form: Form::Whole(initial) }),
            _ => bail!("argument {} is not a buffer", describe(self.kernel, position)),
        }
    }

    /// `wait` is given the launch's event.
    pub fn run<'q>(
        &self,
        device: &Device,
        program: &Program,
        queue: &'q Queue,
        wait: impl FnOnce(&Event) -> Result<(), trefoil::Error>,
    ) -> Result<Finished<'q>> {
        let name = &self.kernel.name;
        let kernel = program.kernel(name)?;
        let start;
        let (buffers, command) = match &self.values {
            Values::Kernel(values) => {
                let arguments =
                    values.iter().map(Value::to_argument).collect::<Result<Vec<_>>>()?;
                let buffer = |argument: &Argument| match argument {
                    Argument::Buffer(buffer) => Some(buffer.clone()),
                    _ => None,
                };
                start = Instant::now();
                (arguments.iter().map(buffer).collect(), kernel.launch(&arguments, &self.range))
            }
            Values::Shader(bindings) => {
                let buffers = bindings.allocate(device, queue)?;
                let named = bindings.arguments(&buffers)?;
                let named: Vec<_> = named.iter().map(|(name, it)| (&**name, it.clone())).collect();
                start = Instant::now();
                let command = kernel.launch_shader(bindings.interface(), &named, &self.range);
                (buffers.into_iter().map(Some).collect(), command)
            }
        };
        let command = command.with_context(|| format!("cannot launch `{name}`"))?;
        let preparing = start.elapsed();
        wait(&queue.submit(command, &[])).with_context(|| format!("kernel `{name}` failed"))?;
        Ok(Finished { queue, buffers, preparing, running: start.elapsed() - preparing })
    }
}

impl Output<'_> {
    /// What it held before the launch.
    pub fn initial(&self) -> Result<Cow<'_, Array>> {
        match &self.form {
            Form::Whole(initial) => Ok(Cow::Borrowed(initial)),
            Form::Part(view) => view.array(view.initial()).map(Cow::Owned),
        }
    }
}

impl Finished<'_> {
    pub fn read(&self, output: &Output) -> Result<Array> {
        let bytes = self.bytes(output)?;
        match &output.form {
            Form::Whole(Array { element, shape, .. }) => {
                Ok(Array { element: *element, bytes, shape: shape.clone() })
            }
            Form::Part(view) => view.array(&bytes),
        }
    }

    pub fn text(&self, output: &Output) -> Result<String> {
        match &output.form {
            Form::Whole(_) => Ok(self.read(output)?.to_string()),
            Form::Part(view) => view.text(&self.bytes(output)?),
        }
    }

    /// As a file of this kind. `range` is the launch's, which gives an image its size.
    pub fn encode(&self, output: &Output, kind: FileKind, range: &[usize]) -> Result<Vec<u8>> {
        match &output.form {
            Form::Whole(_) => self.read(output)?.encode(kind, range),
            Form::Part(view) => view.encode(&self.bytes(output)?, kind, range),
        }
    }

    fn bytes(&self, output: &Output) -> Result<Vec<u8>> {
        let buffer = self.buffers.get(output.position).and_then(Option::as_ref);
        Ok(self.queue.read(buffer.context("the output belongs to another launch")?)?)
    }
}

fn kernel_values(kernel: &Kernel, given: &[(&str, &str)], folder: &Path) -> Result<Vec<Value>> {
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
    Ok(values.into_iter().flatten().collect())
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
