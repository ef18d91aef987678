//! From a shader's variables to its kernel's arguments, and to the bindings that describe them.

use std::collections::BTreeSet;

use spirv::{Decoration, StorageClass};
use trefoil_nir::{
    Access, ArgKind, Block, Builder, KernelArg, NumberType, Qualifiers, Space, Value,
};

use super::Variable;
use super::stage_io::Invocation;
use crate::binary::Id;
use crate::error::{Result, invalid, unsupported};
use crate::function::{Body, store_parts};
use crate::interface::{Binding, BindingKind, DataType};
use crate::module::Unit;
use crate::types::Kind;

const MOST_BINDINGS: usize = 4096;

/// Builds the start of an entry function.
pub struct Binder<'u, 'f, 'a> {
    pub unit: &'u Unit<'a>,
    pub b: &'u Builder<'f>,
    used: &'u BTreeSet<Id>,
    bindings: Vec<Binding>,
    args: Vec<KernelArg>,
}

/// One descriptor or loose uniform, which may be part of a variable.
#[derive(Clone)]
pub struct Leaf {
    pub name: String,
    pub ty: Id,
    /// Where it lies in what the entry point holds, in bytes.
    pub offset: u32,
    pub is_optional: bool,
    /// The element or member of the variable that it is in, unless it is the whole.
    pub within: Option<u32>,
}

impl Leaf {
    pub fn new(name: String, ty: Id, offset: u32) -> Self {
        Self { name, ty, offset, is_optional: false, within: None }
    }
}

impl<'u, 'f, 'a> Binder<'u, 'f, 'a> {
    pub fn new(unit: &'u Unit<'a>, b: &'u Builder<'f>, used: &'u BTreeSet<Id>) -> Self {
        Self { unit, b, used, bindings: Vec::new(), args: Vec::new() }
    }

    pub fn finish(mut self) -> (Vec<Binding>, Vec<KernelArg>) {
        for index in 0..self.bindings.len() {
            let shared = self.shared_argument(&self.bindings[index]);
            let binding = &mut self.bindings[index];
            binding.argument = binding.argument.or(shared);
        }
        (self.bindings, self.args)
    }

    /// Gives the argument's position, and its value.
    pub fn add_argument(&mut self, arg: KernelArg) -> (usize, Value) {
        let value = self.b.add_phi(Block::ENTRY, arg.kind.param_type());
        self.args.push(arg);
        (self.args.len() - 1, value)
    }

    pub fn is_used(&self, variable: &Variable) -> bool {
        self.used.contains(&variable.id)
    }

    /// Gives the variable's address, if the shader uses it. `is_own` says whether the entry point
    /// lists it.
    pub fn bind(
        &mut self,
        variable: &Variable,
        is_own: bool,
        invocation: &mut Invocation,
    ) -> Result<Option<Value>> {
        use StorageClass as C;
        let is_used = self.is_used(variable);
        match variable.class {
            _ if !is_used && self.unit.types.get(variable.ty).is_err() => Ok(None),
            C::Input if is_used || is_own => self.bind_input(variable, invocation),
            C::Output if is_used || is_own => self.bind_output(variable, invocation).map(Some),
            C::Uniform
            | C::StorageBuffer
            | C::PushConstant
            | C::UniformConstant
            | C::AtomicCounter => self.bind_resource(variable),
            _ if !is_used => Ok(None),
            C::Private => Ok(Some(self.b.address_from_deref(self.private(variable, variable.ty)?))),
            class => Err(unsupported!("the storage class {class:?}")),
        }
    }

    /// A private variable of type `ty`, with the initializer of `variable`.
    pub fn private(&self, variable: &Variable, ty: Id) -> Result<Value> {
        let (b, (size, align)) = (self.b, self.unit.object_layout(variable.id, ty)?);
        let place = b.deref_var(b.add_variable(self.name(variable), size, align));
        if let Some(initializer) = variable.initializer {
            Body::new(self.unit, b).store_value(place, ty, initializer, Access::aligned(align))?;
        }
        Ok(place)
    }

    pub fn name(&self, variable: &Variable) -> String {
        let annotations = &self.unit.annotations;
        let number = |what| annotations.operand(variable.id, what);
        let names = [variable.id, variable.ty].map(|id| annotations.name(id));
        match (names.into_iter().find(|name| !name.is_empty()), variable.class) {
            (Some(name), _) => name.to_owned(),
            _ if let Some(which) = self.unit.built_in(variable.id) => format!("gl_{which:?}"),
            _ if let Some(binding) = number(Decoration::Binding) => {
                format!("{}.{binding}", number(Decoration::DescriptorSet).unwrap_or(0))
            }
            (_, StorageClass::Input) => format!("in{}", number(Decoration::Location).unwrap_or(0)),
            (_, StorageClass::Output) => {
                format!("out{}", number(Decoration::Location).unwrap_or(0))
            }
            (_, StorageClass::PushConstant) => "push_constants".to_owned(),
            _ => format!("id{}", variable.id),
        }
    }

    fn bind_resource(&mut self, variable: &Variable) -> Result<Option<Value>> {
        let (b, types) = (self.b, &self.unit.types);
        let held = types.pointee(self.unit.variable_type(variable.id))?;
        let whole = Leaf::new(self.name(variable), variable.ty, 0);
        let mut leaves = Vec::new();
        self.split(variable.class, whole, held, &mut leaves)?;

        let mut place = None;
        for (element, leaf) in (0..).zip(&leaves) {
            let (binding, args) = self.describe(variable, leaf)?;
            let kinds: Vec<_> = args.iter().map(|arg| arg.kind).collect();
            let values = self.add_binding(binding, element, args)?;
            let is_pointer = matches!(kinds[0], ArgKind::Pointer(_));
            match values[..] {
                [] => continue,
                [pointer] if is_pointer && leaf.ty == variable.ty => return Ok(Some(pointer)),
                _ => {}
            }
            let holder = place.map_or_else(|| self.private(variable, held), Ok)?;
            place = Some(holder);
            let (to, info) = (b.deref_struct(holder, leaf.offset), types.get(leaf.ty)?);
            if !is_pointer {
                let parts = types.parts(leaf.ty)?;
                store_parts(b, &parts, to, &values, Access::aligned(info.align));
            } else if variable.class == StorageClass::UniformConstant {
                b.copy_deref(to, b.deref(values[0]), info.size, Access::aligned(info.align.min(4)));
            } else {
                b.store_deref(to, b.pack_pointer(values[0]), Access::aligned(8));
            }
        }
        Ok(place.map(|place| b.address_from_deref(place)))
    }

    /// Takes apart arrays of descriptors, and loose structs that hold any.
    fn split(
        &self,
        class: StorageClass,
        whole: Leaf,
        held: Id,
        leaves: &mut Vec<Leaf>,
    ) -> Result<()> {
        let Unit { types, annotations, .. } = self.unit;
        let is_block = matches!(class, StorageClass::Uniform | StorageClass::StorageBuffer);
        let is_opaque = class == StorageClass::UniformConstant && self.holds_images(whole.ty)?;
        let mut descend = |index: u32, name: String, ty, is_unsized| {
            let member = types.member(held, index.into())?;
            let offset = whole.offset.saturating_add(member.offset);
            let part = Leaf {
                name,
                ty,
                offset,
                is_optional: whole.is_optional || is_unsized,
                within: whole.within.or(Some(index)),
            };
            self.split(class, part, member.ty, leaves)
        };
        match types.get(whole.ty)?.kind {
            Kind::Array { element, length } if is_block || is_opaque => {
                let count = match types.get(held)?.kind {
                    Kind::Array { length: held_length, .. } if length == 0 => held_length,
                    _ => length,
                };
                (0..count).try_for_each(|index| {
                    descend(index, format!("{}[{index}]", whole.name), element, length == 0)
                })
            }
            Kind::Struct(ref members) if is_opaque => {
                (0..).zip(members).try_for_each(|(index, member)| {
                    let name =
                        format!("{}.{}", whole.name, annotations.member_name(whole.ty, index));
                    descend(index, name, member.ty, false)
                })
            }
            _ if leaves.len() == MOST_BINDINGS => Err(too_many()),
            _ => {
                leaves.push(whole);
                Ok(())
            }
        }
    }

    fn holds_images(&self, ty: Id) -> Result<bool> {
        fn search(ty: &DataType) -> bool {
            match ty {
                DataType::Array { element, .. } => search(element),
                DataType::Struct { members, .. } => members.iter().any(|member| search(&member.ty)),
                _ => matches!(ty, DataType::Image(_) | DataType::Sampler),
            }
        }
        Ok(search(&self.unit.reflect(ty)?))
    }

    /// A leaf's binding, and the arguments that it needs.
    fn describe(&self, variable: &Variable, leaf: &Leaf) -> Result<(Binding, Vec<KernelArg>)> {
        use {BindingKind as K, StorageClass as C};
        let Unit { types, annotations, .. } = self.unit;
        let (constant, global) =
            (ArgKind::Pointer(Space::Constant), ArgKind::Pointer(Space::Global));
        let (kind, passed) = match (variable.class, &types.get(leaf.ty)?.kind) {
            (C::UniformConstant, &Kind::Image(image)) => (K::Image, vec![ArgKind::Image(image)]),
            (C::UniformConstant, &Kind::SampledImage(image)) => {
                (K::Image, vec![ArgKind::Image(image), ArgKind::Sampler])
            }
            (C::UniformConstant, Kind::Sampler) => (K::Sampler, vec![ArgKind::Sampler]),
            (C::UniformConstant, Kind::Number(number)) if number.ty.bits() > 1 => {
                (K::Uniform, vec![ArgKind::Value(number.ty)])
            }
            (C::UniformConstant, _) => (K::Uniform, vec![constant]),
            (C::AtomicCounter, _) => (K::AtomicCounter, vec![global]),
            (C::PushConstant, _) => (K::PushConstants, vec![constant]),
            (class, Kind::Struct(_)) => match self.unit.block_space(class, leaf.ty) {
                Space::Global => (K::StorageBlock, vec![global]),
                _ => (K::UniformBlock, vec![constant]),
            },
            _ => return Err(invalid!("`{}` must be a block", leaf.name)),
        };
        let mut binding = self.binding(variable, leaf, kind)?;
        let is_read_only = annotations.has(variable.id, Decoration::NonWritable);
        binding.is_writable = match &binding.ty {
            DataType::Image(image) => image.is_storage && !is_read_only,
            DataType::Struct { members, .. } if kind == K::StorageBlock && !is_read_only => (0
                ..members.len() as u32)
                .any(|index| !annotations.member_has(leaf.ty, index, Decoration::NonWritable)),
            _ => kind == K::AtomicCounter,
        };
        let args = passed.into_iter().map(|kind| self.argument(&binding, leaf.ty, kind)).collect();
        Ok((binding, args))
    }

    pub fn binding(&self, variable: &Variable, leaf: &Leaf, kind: BindingKind) -> Result<Binding> {
        let is_reached = leaf.within.is_none_or(|index| self.uses_member(variable, index.into()));
        let (unit, is_used) = (self.unit, self.is_used(variable) && is_reached);
        let number = |what| unit.annotations.operand(variable.id, what);
        let mut ty = unit.reflect(leaf.ty)?;
        if let DataType::Struct { members, .. } = &mut ty
            && leaf.ty == variable.ty
            && is_used
        {
            (0..)
                .zip(members)
                .for_each(|(index, it)| it.is_used = self.uses_member(variable, index));
        }
        let is_assigned = |&binding: &u32| {
            (binding != 0 || self.is_used(variable) || !unit.options.has_automatic_bindings)
                && !matches!(kind, BindingKind::Uniform | BindingKind::AtomicCounter)
        };
        let set = number(Decoration::DescriptorSet).unwrap_or(0);
        let is_loose = kind == BindingKind::Uniform && leaf.ty == variable.ty;
        let initializer = variable.initializer.filter(|_| is_loose);
        Ok(Binding {
            name: leaf.name.clone(),
            kind,
            descriptor: number(Decoration::Binding)
                .filter(is_assigned)
                .map(|binding| (set, binding)),
            element: 0,
            location: None,
            ty,
            is_used,
            is_writable: false,
            is_optional: leaf.is_optional,
            default: initializer.map(|constant| unit.constant_bytes(constant)).transpose()?,
            argument: None,
        })
    }

    pub fn uses_member(&self, variable: &Variable, member: u64) -> bool {
        let shader = self.unit.shader.iter();
        let mut indices =
            shader.filter_map(|it| it.usage.first_indices.get(&variable.id)).flatten();
        indices.any(|index| {
            index.and_then(|id| self.unit.known_bits(id)).is_none_or(|it| it == member)
        })
    }

    pub fn argument(&self, binding: &Binding, ty: Id, kind: ArgKind) -> KernelArg {
        if kind == ArgKind::Sampler && binding.kind == BindingKind::Image {
            return KernelArg::new(format!("{}.sampler", binding.name), kind);
        }
        let mut arg = KernelArg::new(&binding.name, kind);
        (arg.type_name, arg.element) = (binding.ty.to_string().into(), self.only_number(ty));
        let is_read = kind == ArgKind::Pointer(Space::Global) && !binding.is_writable;
        arg.qualifiers.set(Qualifiers::CONST, is_read);
        arg
    }

    /// The scalar or vector that a type is a plain array of, if it is.
    fn only_number(&self, ty: Id) -> Option<NumberType> {
        let info = self.unit.types.get(ty).ok()?;
        match info.kind {
            Kind::Number(number) if number.ty.bits() > 1 && info.stride == 0 => Some(number),
            Kind::Array { element, .. }
                if self.unit.types.get(element).ok()?.size == info.stride =>
            {
                self.only_number(element)
            }
            Kind::Struct(ref members)
                if let [only] = members[..]
                    && only.offset == 0 =>
            {
                self.only_number(only.ty)
            }
            _ => None,
        }
    }

    /// Gives the values of its arguments, of which there are none if it is not used.
    pub fn add_binding(
        &mut self,
        mut binding: Binding,
        element: u32,
        args: Vec<KernelArg>,
    ) -> Result<Vec<Value>> {
        if self.bindings.len() == MOST_BINDINGS {
            return Err(too_many());
        }
        while self.bindings.iter().any(|other| other.name == binding.name) {
            binding.name += "_";
        }
        binding.element = element;
        let mut values = Vec::new();
        if binding.is_used {
            let first = self.shared_argument(&binding).unwrap_or(self.args.len());
            binding.argument = Some(first);
            for (position, arg) in (first..).zip(args) {
                match self.args.get_mut(position) {
                    Some(shared) => shared.qualifiers &= arg.qualifiers,
                    None => drop(self.add_argument(arg)),
                }
                values.push(self.b.func().params()[position]);
            }
        }
        self.bindings.push(binding);
        Ok(values)
    }

    /// The argument of another view of the same descriptor. OpenGL numbers each kind on its own.
    fn shared_argument(&self, binding: &Binding) -> Option<usize> {
        let passing = |binding: &Binding| match &binding.ty {
            DataType::Image(image) => Some((image.shape(), image.has_sampler, image.is_storage)),
            _ => None,
        };
        let is_same = |other: &&Binding| {
            binding.descriptor.is_some()
                && (other.descriptor, other.kind, other.element)
                    == (binding.descriptor, binding.kind, binding.element)
                && passing(other) == passing(binding)
        };
        self.bindings.iter().filter(is_same).find_map(|other| other.argument)
    }
}

fn too_many() -> crate::error::Fault {
    unsupported!("a shader with more than {MOST_BINDINGS} bindings")
}
