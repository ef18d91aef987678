//! One launch as a user describes it: a kernel by name, and values for its arguments.

mod arguments;
mod declared;

use std::collections::BTreeMap;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use trefoil::interface::DataType;
use trefoil::nir::{Kernel, Module};
use trefoil::{Buffer, Device, Event, NdRange, Program, Queue, Unit};

use self::arguments::Arguments;
pub use self::declared::Declarations;
use crate::data::{self, Contents, View};
use crate::shader::Bindings;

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

/// What a user gives a launch.
pub struct Request<'a> {
    pub range: NdRange,
    /// Names or positions, with their values.
    pub values: Vec<(&'a str, &'a str)>,
    /// Names or positions, with the buffers that they share with other launches.
    pub shared: Vec<(&'a str, &'a SharedBuffer)>,
    /// Where files are looked for.
    pub folder: &'a Path,
    pub declarations: &'a Declarations,
    /// Whether structs from a `.bin` are read back as bytes, as in a test of version 1.
    pub sees_bin_files_as_bytes: bool,
}

impl<'a> Request<'a> {
    pub fn new(range: NdRange, folder: &'a Path, declarations: &'a Declarations) -> Self {
        let (values, shared) = Default::default();
        Self { range, values, shared, folder, declarations, sees_bin_files_as_bytes: false }
    }
}

/// A buffer or an image that keeps its contents from one launch to the next.
pub struct SharedBuffer {
    pub name: String,
    /// What it holds before the first.
    pub contents: Contents,
}

impl SharedBuffer {
    /// `parts` pairs paths with values, which are read for the type of the kernel's `argument`.
    pub fn new(
        name: &str,
        parts: &[(&str, &str)],
        (unit, kernel, argument): (&Unit, &Kernel, &str),
        request: &Request,
    ) -> Result<Self> {
        let value = (parts, data::seed(0, name));
        let contents = match unit.interface(&kernel.name) {
            Some(interface) => Bindings::contents(interface, request, argument, value)?,
            None => Arguments::contents(kernel, request, argument, value)?,
        };
        Ok(Self { name: name.to_owned(), contents })
    }
}

/// The shared buffers that a device has been given so far.
#[derive(Default)]
pub struct Memory(BTreeMap<String, Buffer>);

impl Memory {
    /// The buffer of this name. One that has no name or is new starts with `contents`.
    pub fn buffer(&mut self, contents: &Contents, name: Option<&str>) -> Result<Buffer> {
        if let Some(known) = name.and_then(|name| self.0.get(name)) {
            return Ok(known.clone());
        }
        let buffer = Buffer::from_bytes(&contents.bytes)?;
        self.replace(name, &buffer);
        Ok(buffer)
    }

    pub fn replace(&mut self, name: Option<&str>, buffer: &Buffer) {
        if let Some(name) = name {
            self.0.insert(name.to_owned(), buffer.clone());
        }
    }
}

/// A launch that can run any number of times, from the same first values.
pub struct Launch<'m> {
    pub kernel: &'m Kernel,
    pub range: NdRange,
    values: Values<'m>,
}

enum Values<'m> {
    Kernel(Arguments<'m>),
    Shader(Bindings<'m>),
}

/// The buffers of one run of a launch.
pub struct Buffers<'a> {
    queue: &'a Queue,
    all: Vec<Option<Buffer>>,
}

pub struct Times {
    /// The time to make code for this launch.
    pub preparing: Duration,
    pub running: Duration,
}

/// What can be printed, saved or expected.
pub struct Output<'a> {
    /// Its buffer's place among those of the launch.
    position: usize,
    pub view: View<'a>,
}

impl<'m> Launch<'m> {
    pub fn new(unit: &'m Unit, kernel: &'m Kernel, request: &Request) -> Result<Self> {
        let values = match unit.interface(&kernel.name) {
            Some(interface) => Values::Shader(Bindings::new(interface, request)?),
            None => Values::Kernel(Arguments::new(kernel, request)?),
        };
        Ok(Self { kernel, range: request.range, values })
    }

    pub fn is_shader(&self) -> bool {
        matches!(self.values, Values::Shader(_))
    }

    /// The kernels of SPIR-V and of bare LLVM IR do not say whether an integer is signed.
    pub fn knows_signs(&self) -> bool {
        self.is_shader() || self.kernel.args.iter().all(|argument| !argument.type_name.is_empty())
    }

    /// The position and the bytes of each of a kernel's arguments by value, and any known type.
    pub fn plain_arguments(&self, of: &Declarations) -> Vec<(usize, &[u8], Option<DataType>)> {
        match &self.values {
            Values::Kernel(arguments) => arguments.plain(of),
            Values::Shader(_) => Vec::new(),
        }
    }

    /// The buffer of this name or position, or a part of one.
    pub fn output(&self, name: &str) -> Result<Output<'_>> {
        let (position, view) = match &self.values {
            Values::Kernel(arguments) => arguments.view(name)?,
            Values::Shader(bindings) => bindings.view(name)?,
        };
        Ok(Output { position, view })
    }

    /// Makes its buffers, apart from the shared ones that `memory` has.
    pub fn allocate<'q>(
        &self,
        device: &Device,
        queue: &'q Queue,
        memory: &mut Memory,
    ) -> Result<Buffers<'q>> {
        let mut all = Vec::new();
        match &self.values {
            Values::Kernel(arguments) => {
                for wanted in arguments.memory() {
                    all.push(wanted.map(|(first, name)| memory.buffer(first, name)).transpose()?);
                }
            }
            Values::Shader(bindings) => {
                all.extend(bindings.allocate(device, queue, memory)?.into_iter().map(Some));
            }
        }
        Ok(Buffers { queue, all })
    }

    /// `wait` is given the launch's event.
    pub fn run(
        &self,
        program: &Program,
        buffers: &Buffers,
        wait: impl FnOnce(&Event) -> Result<(), trefoil::Error>,
    ) -> Result<Times> {
        let name = &self.kernel.name;
        let kernel = program.kernel(name)?;
        let start = Instant::now();
        let command = match &self.values {
            Values::Kernel(values) => kernel.launch(&values.arguments(&buffers.all)?, &self.range),
            Values::Shader(bindings) => {
                let all: Vec<_> = buffers.all.iter().flatten().cloned().collect();
                let named = bindings.arguments(&all)?;
                let named: Vec<_> = named.iter().map(|(name, it)| (&**name, it.clone())).collect();
                kernel.launch_shader(bindings.interface(), &named, &self.range)
            }
        };
        let command = command.with_context(|| format!("cannot launch `{name}`"))?;
        let preparing = start.elapsed();
        let event = buffers.queue.submit(command, &[]);
        wait(&event).with_context(|| format!("kernel `{name}` failed"))?;
        Ok(Times { preparing, running: start.elapsed() - preparing })
    }
}

impl Buffers<'_> {
    /// What the whole buffer of an output holds now.
    pub fn read(&self, output: &Output) -> Result<Vec<u8>> {
        let buffer = self.all.get(output.position).and_then(Option::as_ref);
        Ok(self.queue.read(buffer.context("the output belongs to another launch")?)?)
    }
}
