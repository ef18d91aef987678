//! Launching a shader by the names of its bindings.

use trefoil_nir::{Addressing, ArgKind, Sampler};

use crate::interface::{Binding, BindingKind, DataType, Interface, Stage};
use crate::{Argument, Buffer, Command, Error, Image, Kernel, NdRange};

const DEFAULT_SAMPLER: Sampler =
    Sampler { normalized: true, addressing: Addressing::Repeat, linear: true };

impl Kernel {
    /// A command that runs a shader. `interface` is this kernel's, from
    /// [`Unit::interface`](crate::Unit::interface).
    ///
    /// `bindings` gives a value for each [`Binding`] by its name: a buffer for a block, an input or
    /// an output, the bytes for a loose uniform or push constants, an image, or a sampler. That of
    /// a combined image and sampler is named `NAME.sampler`. Samplers are linear and repeat unless
    /// they are given.
    ///
    /// `range` counts invocations. A compute shader's is rounded up to whole work-groups.
    ///
    /// ```
    /// # #[cfg(feature = "glsl")] {
    /// use trefoil::{Argument, Buffer, Device, Format, NdRange, Settings, Source, Unit};
    ///
    /// let text = b"#version 430
    ///     layout(local_size_x = 2) in;
    ///     uniform uint by;
    ///     buffer Data { uint x[]; };
    ///     void main() { x[gl_GlobalInvocationID.x] *= by; }";
    /// let unit = Unit::compile(&Source::new("scale.comp", Format::Glsl, text))?;
    /// let interface = unit.interface("main").unwrap();
    /// assert_eq!(interface.binding("by").unwrap().ty.to_string(), "uint");
    ///
    /// let device = Device::new(Settings::default());
    /// let data = Buffer::from_bytes(&[1, 0, 0, 0, 2, 0, 0, 0])?;
    /// let by = Argument::Value(3_u32.to_le_bytes().into());
    /// let bindings = [("Data", Argument::Buffer(data.clone())), ("by", by)];
    /// let (kernel, queue) = (device.build(&unit)?.kernel("main")?, device.queue());
    /// queue.submit(kernel.launch_shader(interface, &bindings, &NdRange::new(&[2])?)?, &[]).wait()?;
    /// assert_eq!(queue.read(&data)?, [3, 0, 0, 0, 6, 0, 0, 0]);
    /// # }
    /// # Ok::<(), trefoil::Error>(())
    /// ```
    pub fn launch_shader(
        &self,
        interface: &Interface,
        bindings: &[(&str, Argument)],
        range: &NdRange,
    ) -> Result<Command, Error> {
        let parameters = &self.declaration().args;
        let mut arguments = vec![None; parameters.len()];
        let mut set = |position: Option<usize>, value: &Argument, replaces: bool| {
            let Some(position) = position else { return Ok(()) };
            let foreign = || Error::Argument("the interface is another shader's".into());
            let slot = arguments.get_mut(position).ok_or_else(foreign)?;
            if replaces || slot.is_none() {
                *slot = Some(as_passed(value, parameters[position].kind)?);
            }
            Ok::<_, Error>(())
        };
        for (name, value) in bindings {
            set(position(interface, name)?, value, true)?;
        }
        for binding in &interface.bindings {
            let sampler = Argument::Sampler(DEFAULT_SAMPLER);
            set(sampler_position(binding), &sampler, false)?;
            match (&binding.default, binding.kind) {
                (Some(bytes), _) => set(binding.argument, &Argument::Value(bytes.clone()), false)?,
                (_, BindingKind::Sampler) => set(binding.argument, &sampler, false)?,
                _ if binding.is_optional => set(binding.argument, &absent(binding)?, false)?,
                _ => {}
            }
        }
        let [width, height, depth] = range.global();
        let grid =
            [width, height].map(|side| u32::try_from(side).unwrap_or(u32::MAX).to_le_bytes());
        set(interface.grid_argument, &Argument::Value(grid.concat()), true)?;

        if interface.stage != Stage::Compute {
            let fits = depth == 1 && width * height <= i32::MAX as usize;
            let stage = interface.stage;
            let cause =
                format!("a {stage} shader runs over one or two sides, at most 2^31 - 1 times");
            fits.then_some(()).ok_or(Error::Argument(cause))?;
        }
        let range =
            interface.local_size.map_or(Ok(*range), |local| range.in_whole_groups(local))?;
        self.launch(&complete(interface, arguments)?, &range)
    }
}

/// The argument that a name stands for, if the shader uses it.
fn position(interface: &Interface, name: &str) -> Result<Option<usize>, Error> {
    let texture = name.strip_suffix(".sampler").and_then(|name| interface.binding(name));
    match (interface.binding(name), texture) {
        (Some(binding), _) => Ok(binding.argument),
        (_, Some(binding)) if has_sampler(binding) => Ok(sampler_position(binding)),
        _ => Err(Error::Argument(format!("the shader has no binding `{name}`"))),
    }
}

fn has_sampler(binding: &Binding) -> bool {
    matches!(&binding.ty, DataType::Image(image) if image.has_sampler)
}

fn sampler_position(binding: &Binding) -> Option<usize> {
    binding.argument.filter(|_| has_sampler(binding))?.checked_add(1)
}

/// Bytes reach the kernel by value or by pointer, as their type decides.
fn as_passed(value: &Argument, kind: ArgKind) -> Result<Argument, Error> {
    /// The most padding that follows a type's last number.
    const PADDING: usize = 32;
    let padded = |bytes: &[u8], size: usize| {
        let mut bytes = bytes.to_vec();
        bytes.resize(size, 0);
        bytes
    };
    Ok(match (value, kind) {
        (Argument::Value(bytes), ArgKind::Pointer(_)) => {
            let size = bytes.len().next_multiple_of(PADDING);
            Argument::Buffer(Buffer::from_bytes(&padded(bytes, size))?)
        }
        (Argument::Value(bytes), ArgKind::Value(ty)) if bytes.len() == ty.bytes() as usize => {
            Argument::Value(padded(bytes, bytes.len().next_power_of_two()))
        }
        _ => value.clone(),
    })
}

/// What stands for an element of an array of descriptors that has not been given.
fn absent(binding: &Binding) -> Result<Argument, Error> {
    match &binding.ty {
        DataType::Image(image) => Image::blank(image.shape()).map(Argument::Image),
        _ => Ok(Argument::Null),
    }
}

fn complete(
    interface: &Interface,
    arguments: Vec<Option<Argument>>,
) -> Result<Vec<Argument>, Error> {
    let is_missing = |binding: &&Binding| {
        binding.is_used
            && binding.argument.is_some_and(|at| matches!(arguments.get(at), Some(None)))
    };
    let missing = interface.bindings.iter().filter(is_missing);
    let lines: String = missing.map(|binding| format!("\n    {binding}")).collect();
    let arguments: Option<_> = arguments.into_iter().collect();
    arguments.ok_or_else(|| Error::Argument(format!("the shader needs a value for:{lines}")))
}
