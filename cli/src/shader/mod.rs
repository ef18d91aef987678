//! The values that a user gives a shader, by the names of its bindings and their members.

mod names;

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use trefoil::interface::{Binding, BindingKind, DataType, Interface, Stage};
use trefoil::layout::OpenArray;
use trefoil::nir::Sampler;
use trefoil::{Argument, Buffer, Command, Device, Queue};

use self::names::{Found, Home};
use crate::data::texture::{self, ImageKind};
use crate::data::{self, Contents, Setting, View, layout};
use crate::launch::{Memory, Request, SharedBuffer};

const SAMPLER: &str = ".sampler";
const LEVELS: &str = ".levels";

pub struct Bindings<'i> {
    interface: &'i Interface,
    global: [usize; 3],
    buffers: BTreeMap<Home, Contents>,
    /// The names of those that launches share.
    shared: BTreeMap<Home, String>,
    /// By the names that the device knows them by.
    samplers: Vec<(String, Sampler)>,
}

impl<'i> Bindings<'i> {
    pub fn new(interface: &'i Interface, request: &Request) -> Result<Self> {
        let mut bindings = Self::empty(interface, request)?;
        let mut given = bindings.assign_all(request, &request.values, 0)?;
        for &(name, buffer) in &request.shared {
            let found = names::resolve(interface, name)?;
            ensure!(
                given.iter().all(|other| other.home != found.home),
                "`{name}` is a shared buffer, so no part of it takes a value of its own"
            );
            let sets_levels = |it: &(&str, &str)| it.0.strip_suffix(LEVELS) == Some(name);
            ensure!(
                !request.values.iter().any(sets_levels),
                "`{name}` is a shared image, so its levels are given with that"
            );
            bindings.share(&found, buffer).with_context(|| format!("`{name}`"))?;
            given.push(found);
        }
        bindings.check_complete(&given)?;
        Ok(bindings)
    }

    /// What `parts`, each a path and a value, put in the buffer or the image of this name.
    pub fn contents(
        interface: &'i Interface,
        request: &Request,
        name: &str,
        (parts, seed): (&[(&str, &str)], u64),
    ) -> Result<Contents> {
        let names: Vec<_> = parts.iter().map(|(path, _)| format!("{name}{path}")).collect();
        let values: Vec<_> = names.iter().zip(parts).map(|(name, it)| (&**name, it.1)).collect();
        let mut bindings = Self::empty(interface, request)?;
        bindings.assign_all(request, &values, seed)?;
        ensure!(bindings.samplers.is_empty(), "a sampler is given to a launch, not to a buffer");
        let home = names::resolve(interface, name)?.home;
        bindings.buffers.remove(&home).with_context(|| format!("`{name}` is not a buffer"))
    }

    fn empty(interface: &'i Interface, request: &Request) -> Result<Self> {
        let (buffers, shared, samplers) = Default::default();
        let global = request.range.global();
        let mut bindings = Self { interface, global, buffers, shared, samplers };
        bindings.add_implied()?;
        Ok(bindings)
    }

    /// `given` pairs names with values. Returns the places that got one.
    fn assign_all(
        &mut self,
        request: &Request,
        given: &[(&str, &str)],
        seed: u64,
    ) -> Result<Vec<Found<'i>>> {
        let (mut values, mut levels) = (Vec::new(), BTreeMap::new());
        for &(name, text) in given {
            let sampler = || texture::sampler(text).with_context(|| format!("`{name}`"));
            if let Some(image) = self.image_with(name, SAMPLER) {
                self.samplers.push((image.binding.name.clone() + SAMPLER, sampler()?));
            } else if let Some(image) = self.image_with(name, LEVELS) {
                levels.insert(image.home, text);
            } else {
                let found = names::resolve(self.interface, name)?;
                if found.place.ty == DataType::Sampler {
                    self.samplers.push((found.binding.name.clone(), sampler()?));
                } else {
                    values.push((found, name, text));
                }
            }
        }
        // A part overrides its whole, and a member of each element follows what gives their number.
        values.sort_by_key(|(it, _, text)| (it.place.depth, !text.contains([':', ',', ' '])));
        for (index, (found, name, text)) in values.iter().enumerate() {
            let is_same =
                |other: &Found| other.home == found.home && other.place.is_same(&found.place);
            ensure!(!values[..index].iter().any(|it| is_same(&it.0)), "`{name}` is given twice");
            let (global, folder) = (self.global, request.folder);
            let setting = Setting { global, folder, seed: data::seed(seed, name) };
            let done = self.assign(found, text, levels.get(&found.home).copied(), setting);
            done.with_context(|| format!("`{name}` ({})", found.place.ty))?;
        }
        Ok(values.into_iter().map(|(found, ..)| found).collect())
    }

    fn share(&mut self, found: &Found, buffer: &SharedBuffer) -> Result<()> {
        let (Found { binding, home, place }, name) = (found, &buffer.name);
        let is_whole = layout::count(&place.ty, 1) == layout::count(place.root, 1);
        ensure!(is_whole, "it is only a part of a buffer, so it cannot be `@{name}`");
        let is_by_value =
            matches!(binding.kind, BindingKind::Uniform) && home.references.is_empty();
        match (&place.ty, &buffer.contents.texture) {
            (DataType::Image(image), Some(texture)) => ensure!(
                texture.gives_floats() == layout::scalar(image.channel).is_float(),
                "the format of `@{name}` does not give what a {image} reads"
            ),
            (_, Some(_)) => bail!("`@{name}` is an image, which this is not"),
            (DataType::Image(_) | DataType::Sampler, None) => bail!("`@{name}` is not an image"),
            _ => ensure!(!is_by_value, "a loose uniform cannot be a shared buffer"),
        }
        let implied = self.buffers.get(home).map_or(0, |contents| contents.bytes.len());
        let (size, needed) = (buffer.contents.bytes.len(), implied.max(place.root.size() as usize));
        ensure!(size >= needed, "`@{name}` has {size} bytes, but the launch needs {needed}");

        self.add_holders(found)?;
        let mut contents = buffer.contents.clone();
        let own = layout::element(&place.ty).map(|element| element.scalar);
        if contents.stated.is_some_and(|stated| Some(stated.scalar) != own) {
            contents.forget_type();
        }
        self.buffers.insert(home.clone(), contents);
        self.shared.insert(home.clone(), name.clone());
        Ok(())
    }

    pub fn interface(&self) -> &'i Interface {
        self.interface
    }

    /// The image that `name` is a property of.
    fn image_with(&self, name: &str, property: &str) -> Option<Found<'i>> {
        let found = names::resolve(self.interface, name.strip_suffix(property)?).ok()?;
        matches!(found.place.ty, DataType::Image(_)).then_some(found)
    }

    /// Inputs and outputs start as zeros, and loose uniforms as their initializers say.
    fn add_implied(&mut self) -> Result<()> {
        let [width, height, _] = self.global;
        for binding in &self.interface.bindings {
            let mut contents = Contents::default();
            match (binding.kind, &binding.default) {
                (BindingKind::Input, _) if self.interface.stage == Stage::Vertex => {
                    contents.make_room(&binding.ty, width)?;
                }
                (BindingKind::Input | BindingKind::Output, _) => {
                    contents.make_room(&binding.ty, width * height)?
                }
                (_, Some(bytes)) => contents.bytes.clone_from(bytes),
                _ => continue,
            }
            self.buffers.insert(Home::of(self.interface, binding), contents);
        }
        Ok(())
    }

    fn assign(
        &mut self,
        found: &Found,
        text: &str,
        levels: Option<&str>,
        setting: Setting,
    ) -> Result<()> {
        if let DataType::Image(image) = &found.place.ty {
            let contents = texture::read(&ImageKind::of_shader(image), text, levels, setting)?;
            self.buffers.insert(found.home.clone(), contents);
            return Ok(());
        }
        self.add_holders(found)?;
        self.buffers.entry(found.home.clone()).or_default().assign(&found.place, text, setting)
    }

    /// Makes the buffers that hold the references on the way to a place.
    fn add_holders(&mut self, found: &Found) -> Result<()> {
        let mut holder = found.home.clone();
        while let Some(offset) = holder.references.pop() {
            let contents = self.buffers.entry(holder.clone()).or_default();
            contents.reach(offset.saturating_add(size_of::<u64>()))?;
            if holder.references.is_empty() {
                contents.make_room(&found.binding.ty, 0)?;
            }
        }
        Ok(())
    }

    fn check_complete(&self, given: &[Found]) -> Result<()> {
        let mut lines = String::new();
        for binding in self.interface.bindings.iter().filter(|binding| needs_value(binding)) {
            let home = Home::of(self.interface, binding);
            let parts: Vec<_> = given.iter().filter(|it| it.home.binding == home.binding).collect();
            // One view of a buffer serves all.
            let is_whole =
                |it: &&Found| it.place.member.is_none() || it.binding.name != binding.name;
            if parts.iter().any(is_whole) {
                continue;
            }
            let members = match &binding.ty {
                DataType::Struct { members, .. } => &members[..],
                _ => &[],
            };
            let missing = members.iter().filter(|member| {
                let may_be_zero =
                    binding.is_writable && !parts.is_empty() && OpenArray::of(&member.ty).is_none();
                member.is_used
                    && !may_be_zero
                    && !parts.iter().any(|it| it.place.member == Some(&member.name))
            });
            let missing: String =
                missing.map(|it| format!("\n        {}: {}", it.name, it.ty)).collect();
            if parts.is_empty() || !missing.is_empty() {
                lines += &format!("\n    {binding}{missing}");
            }
        }
        ensure!(lines.is_empty(), "the shader needs a value, as `--arg NAME=VALUE`, for:{lines}");
        Ok(())
    }

    /// The position of a name's buffer among those of [`Self::allocate`], and its part of that.
    pub fn view(&self, name: &str) -> Result<(usize, View<'_>)> {
        let Found { home, place, .. } = names::resolve(self.interface, name)?;
        let found = self.buffers.iter().enumerate().find(|(_, (other, _))| **other == home);
        let (position, (_, contents)) =
            found.with_context(|| format!("`{name}` has been given no buffer"))?;
        Ok((position, View { place, contents, grid: [self.global[0], self.global[1]] }))
    }

    /// Makes every buffer that `memory` lacks, and points each reference at its own.
    pub fn allocate(
        &self,
        device: &Device,
        queue: &Queue,
        memory: &mut Memory,
    ) -> Result<Vec<Buffer>> {
        let copy = |from, to| queue.submit(Command::copy(from, to)?, &[]).wait();
        let mut made: BTreeMap<&Home, Buffer> = BTreeMap::new();
        for (home, contents) in &self.buffers {
            let name = self.shared.get(home).map(String::as_str);
            let mut buffer = memory.buffer(contents, name)?;
            let mut holder = home.clone();
            if let Some(offset) = holder.references.pop() {
                // Only the device's shared memory can be reached by its address.
                let block = device.shared_memory().allocate(buffer.len())?;
                let is_taken = made.values().any(|other| other.addresses() == buffer.addresses());
                ensure!(
                    !is_taken,
                    "a buffer behind a reference cannot have another use in a launch"
                );
                copy(buffer, block.clone())?;
                let address = Buffer::from_bytes(&(block.addresses().start as u64).to_le_bytes())?;
                copy(address, made[&holder].slice(offset, size_of::<u64>())?)?;
                memory.replace(name, &block);
                buffer = block;
            }
            made.insert(home, buffer);
        }
        Ok(made.into_values().collect())
    }

    /// What [`trefoil::Kernel::launch_shader`] takes.
    pub fn arguments(&self, buffers: &[Buffer]) -> Result<Vec<(String, Argument)>> {
        let samplers =
            self.samplers.iter().map(|(name, it)| (name.clone(), Argument::Sampler(*it)));
        let mut arguments: Vec<_> = samplers.collect();
        let all = self.buffers.iter().zip(buffers);
        for ((home, contents), buffer) in all.filter(|((home, _), _)| home.references.is_empty()) {
            let binding = &self.interface.bindings[home.binding];
            let argument = match &contents.texture {
                Some(texture) => Argument::Image(texture.image(buffer)?),
                None if binding.kind == BindingKind::Uniform => {
                    Argument::Value(contents.bytes.clone())
                }
                None => Argument::Buffer(buffer.clone()),
            };
            arguments.push((binding.name.clone(), argument));
        }
        Ok(arguments)
    }
}

fn needs_value(binding: &Binding) -> bool {
    let has_default = binding.default.is_some()
        || matches!(binding.kind, BindingKind::Output | BindingKind::Sampler);
    binding.is_used && !binding.is_optional && !has_default
}
