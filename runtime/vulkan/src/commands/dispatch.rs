//! Dispatches: from what is bound to a shader's arguments.

use std::ops::Range;
use std::sync::Arc;

use ash::vk;
use trefoil::interface::{Binding, BindingKind, DataType};
use trefoil::{Argument, Command, ComputeShader, Descriptors, ShaderSampler};

use super::bind::Bound;
use super::{CommandBuffer, Op, record};
use crate::buffer::{self, Buffer};
use crate::descriptors::Descriptor;
use crate::error::{Error, Result};
use crate::object::Kind;

pub struct Dispatch {
    work: Work,
    pub groups: Groups,
}

enum Work {
    Ready(Call),
    /// Its descriptors are read when its turn comes, since they may be written until then.
    Late {
        bound: Box<Bound>,
        is_robust: bool,
    },
}

/// A shader with its arguments.
struct Call {
    shader: Arc<ComputeShader>,
    arguments: Vec<Argument>,
    labels: Arc<Labels>,
}

pub enum Groups {
    Direct {
        first: [u32; 3],
        count: [u32; 3],
    },
    /// The three counts are in these bytes when the dispatch's turn comes.
    Indirect(trefoil::Buffer),
}

impl Dispatch {
    pub fn command(&self, groups: trefoil::Groups) -> Result<Command> {
        match &self.work {
            Work::Ready(call) => call.command(groups),
            Work::Late { bound, is_robust } => {
                Call::new(&bound.refreshed(), *is_robust)?.command(groups)
            }
        }
    }
}

impl Call {
    fn command(&self, groups: trefoil::Groups) -> Result<Command> {
        Ok(self.shader.dispatch(&self.arguments, groups, Arc::clone(&self.labels) as _)?)
    }

    fn new(bound: &Bound, is_robust: bool) -> Result<Self> {
        let shader =
            bound.shader.clone().ok_or_else(|| Error::refused("a dispatch has no pipeline"))?;
        let mut arguments = vec![Argument::Null; shader.argument_count()];
        let mut labels = Labels { is_robust, objects: Vec::new() };
        for binding in shader.interface().bindings.iter().filter(|binding| binding.is_used) {
            let Some(position) = binding.argument else { continue };
            let values = match (binding.kind, binding.descriptor) {
                (BindingKind::PushConstants, _) => vec![push_constants(bound, binding)?],
                (_, Some(place)) => labels.bind(bound, binding, place).map_err(|error| {
                    error.within(format_args!(
                        "`{}` (set {}, binding {})",
                        binding.name, place.0, place.1
                    ))
                })?,
                _ => {
                    return Err(Error::refused(format!(
                        "`{}` has no binding, as Vulkan's shaders must",
                        binding.name
                    )));
                }
            };
            arguments.splice(position..position + values.len(), values);
        }
        Ok(Self { shader, arguments, labels: Arc::new(labels) })
    }
}

/// Those that were never pushed are zero.
fn push_constants(bound: &Bound, binding: &Binding) -> Result<Argument> {
    let mut bytes = bound.push_constants.clone();
    bytes.resize((binding.ty.size() as usize).min(1 << 16), 0);
    Ok(Argument::Buffer(trefoil::Buffer::from_bytes(&bytes)?))
}

/// What reports say of a dispatch's objects.
struct Labels {
    is_robust: bool,
    objects: Vec<Label>,
}

struct Label {
    addresses: Range<usize>,
    /// The set and the binding.
    place: (u32, u32),
    descriptor: Descriptor,
}

impl Labels {
    /// The arguments for one descriptor. One that was never written is harmless if the shader does not
    /// reach it, as it may not in an array.
    fn bind(
        &mut self,
        bound: &Bound,
        binding: &Binding,
        place: (u32, u32),
    ) -> Result<Vec<Argument>> {
        let (descriptor, dynamic_offset) = look_up(bound, place, binding.element as usize)?;
        let mut note = |bytes: &trefoil::Buffer| {
            self.objects.push(Label {
                addresses: bytes.addresses(),
                place,
                descriptor: descriptor.clone(),
            });
        };
        let sampler = match descriptor {
            Descriptor::Texture { sampler: Some(sampler), .. } => Argument::ShaderSampler(*sampler),
            _ => Argument::ShaderSampler(ShaderSampler::default()),
        };
        let mismatch = || {
            let wanted = match &binding.ty {
                DataType::Image(_) => format!("`{}`", binding.ty),
                _ => "a buffer".to_owned(),
            };
            Error::refused(format!(
                "the shader takes {wanted}, but the descriptor is of another kind"
            ))
        };
        match &binding.ty {
            DataType::Sampler => Ok(vec![sampler]),
            DataType::Image(ty) => {
                let image = match descriptor {
                    Descriptor::Texture { view: Some(view), .. } => view.image.clone(),
                    Descriptor::Texels(view) => view.image.clone(),
                    Descriptor::Texture { .. } | Descriptor::Empty => {
                        trefoil::Image::blank(ty.shape())?
                    }
                    _ => return Err(mismatch()),
                };
                if image.layout().shape() != ty.shape() {
                    return Err(mismatch());
                }
                note(image.texels());
                Ok([Argument::Image(image)]
                    .into_iter()
                    .chain(ty.has_sampler.then_some(sampler))
                    .collect())
            }
            _ => {
                let bytes = match descriptor {
                    Descriptor::Buffer { buffer, offset, size } => {
                        buffer.part(offset + dynamic_offset, *size)?
                    }
                    Descriptor::Inline(bytes) => trefoil::Buffer::from_bytes(bytes)?,
                    Descriptor::Empty => return Ok(vec![Argument::Null]),
                    _ => return Err(mismatch()),
                };
                note(&bytes);
                Ok(vec![Argument::Buffer(bytes)])
            }
        }
    }
}

/// A descriptor, and its dynamic offset or zero.
fn look_up(
    bound: &Bound,
    (set, binding): (u32, u32),
    element: usize,
) -> Result<(&Descriptor, u64)> {
    let set = bound.sets.get(set as usize).and_then(Option::as_ref);
    let set = set.ok_or_else(|| Error::refused("no descriptor set is bound there"))?;
    let binding = set.contents.layout.binding(binding)?;
    if element >= binding.slot_count {
        return Ok((&Descriptor::Empty, 0));
    }
    let offset = binding.first_dynamic.and_then(|first| set.dynamic_offsets.get(first + element));
    Ok((
        &set.contents.descriptors[binding.first_slot + element],
        offset.copied().unwrap_or(0).into(),
    ))
}

impl Descriptors for Labels {
    fn is_robust(&self) -> bool {
        self.is_robust
    }

    fn describe(&self, addresses: Range<usize>) -> Option<String> {
        let Some(label) = self.objects.iter().find(|label| label.addresses == addresses) else {
            return buffer::describe_addressed(&addresses);
        };
        let name = match &label.descriptor {
            Descriptor::Buffer { buffer, .. } => buffer.header.describe("buffer"),
            Descriptor::Texels(view) => view.buffer.header.describe("buffer"),
            Descriptor::Texture { view: Some(view), .. } => {
                view.whole.header.describe("image").or_else(|| view.header.describe("view"))
            }
            _ => None,
        };
        let ((set, binding), name) = (label.place, name.map(|name| format!(", {name}")));
        Some(format!("set {set}, binding {binding}{}", name.unwrap_or_default()))
    }
}

unsafe fn record_dispatch(commands: vk::CommandBuffer, groups: impl FnOnce() -> Result<Groups>) {
    let is_robust = CommandBuffer::get(commands).is_robust;
    record(commands, |recording| {
        let work = match recording.bound.may_change() {
            true => Work::Late { bound: Box::new(recording.bound.clone()), is_robust },
            false => Work::Ready(Call::new(&recording.bound, is_robust)?),
        };
        recording.push(Op::Dispatch(Dispatch { work, groups: groups()? }))
    });
}

pub unsafe extern "system" fn cmd_dispatch(commands: vk::CommandBuffer, x: u32, y: u32, z: u32) {
    cmd_dispatch_base(commands, 0, 0, 0, x, y, z);
}

pub unsafe extern "system" fn cmd_dispatch_base(
    commands: vk::CommandBuffer,
    first_x: u32,
    first_y: u32,
    first_z: u32,
    x: u32,
    y: u32,
    z: u32,
) {
    record_dispatch(commands, || {
        Ok(Groups::Direct { first: [first_x, first_y, first_z], count: [x, y, z] })
    });
}

pub unsafe extern "system" fn cmd_dispatch_indirect(
    commands: vk::CommandBuffer,
    buffer: vk::Buffer,
    offset: u64,
) {
    let size = size_of::<vk::DispatchIndirectCommand>() as u64;
    record_dispatch(commands, || Ok(Groups::Indirect(Buffer::get(buffer).part(offset, size)?)));
}
