//! The values that a user gives a shader, by the names of its bindings and their members.

mod contents;
mod format;
mod layout;
mod names;
mod texture;
mod view;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use trefoil::interface::{Binding, BindingKind, DataType, Interface, Stage};
use trefoil::nir::Sampler;
use trefoil::{Argument, Buffer, Command, Device, Queue};

use self::contents::{Contents, Setting};
use self::layout::OpenArray;
use self::names::{Home, Place};
pub use self::view::View;

const SAMPLER: &str = ".sampler";
const LEVELS: &str = ".levels";

pub struct Bindings<'i> {
    interface: &'i Interface,
    global: [usize; 3],
    buffers: BTreeMap<Home, Contents>,
    /// By the names that the device knows them by.
    samplers: Vec<(String, Sampler)>,
}

impl<'i> Bindings<'i> {
    /// `given` pairs names with values. Files are in `folder`.
    pub fn new(
        interface: &'i Interface,
        global: [usize; 3],
        given: &[(&str, &str)],
        folder: &Path,
    ) -> Result<Self> {
        let mut bindings =
            Self { interface, global, buffers: BTreeMap::new(), samplers: Vec::new() };
        let (mut values, mut levels) = (Vec::new(), BTreeMap::new());
        for &(name, text) in given {
            let sampler = || texture::sampler(text).with_context(|| format!("`{name}`"));
            if let Some(image) = bindings.image_with(name, SAMPLER) {
                bindings.samplers.push((image.binding.name.clone() + SAMPLER, sampler()?));
            } else if let Some(image) = bindings.image_with(name, LEVELS) {
                levels.insert(image.home, text);
            } else {
                match names::resolve(interface, name)? {
                    Place { binding, ty: DataType::Sampler, .. } => {
                        bindings.samplers.push((binding.name.clone(), sampler()?));
                    }
                    place => values.push((place, name, text)),
                }
            }
        }
        bindings.add_implied()?;
        // A part overrides its whole, and a member of each element follows what gives their number.
        values.sort_by_key(|(place, _, text)| (place.depth, !text.contains([':', ',', ' '])));
        for (index, (place, name, text)) in values.iter().enumerate() {
            let is_same = |other: &Place| {
                (&other.home, other.offset, other.depth) == (&place.home, place.offset, place.depth)
            };
            ensure!(!values[..index].iter().any(|it| is_same(&it.0)), "`{name}` is given twice");
            let setting = Setting { global, folder, seed: seed(name) };
            let done = bindings.assign(place, text, levels.get(&place.home).copied(), setting);
            done.with_context(|| format!("`{name}` ({})", place.ty))?;
        }
        let places: Vec<_> = values.into_iter().map(|(place, ..)| place).collect();
        bindings.check_complete(&places)?;
        Ok(bindings)
    }

    pub fn interface(&self) -> &'i Interface {
        self.interface
    }

    /// The image that `name` is a property of.
    fn image_with(&self, name: &str, property: &str) -> Option<Place<'i>> {
        let place = names::resolve(self.interface, name.strip_suffix(property)?).ok()?;
        matches!(place.ty, DataType::Image(_)).then_some(place)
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
        place: &Place,
        text: &str,
        levels: Option<&str>,
        setting: Setting,
    ) -> Result<()> {
        if let DataType::Image(image) = &place.ty {
            self.buffers.insert(place.home.clone(), texture::read(image, text, levels, setting)?);
            return Ok(());
        }
        let mut holder = place.home.clone();
        while let Some(offset) = holder.references.pop() {
            let contents = self.buffers.entry(holder.clone()).or_default();
            contents.reach(offset.saturating_add(size_of::<u64>()))?;
            if holder.references.is_empty() {
                contents.make_room(&place.binding.ty, 0)?;
            }
        }
        self.buffers.entry(place.home.clone()).or_default().assign(place, text, setting)
    }

    fn check_complete(&self, given: &[Place]) -> Result<()> {
        let mut lines = String::new();
        for binding in self.interface.bindings.iter().filter(|binding| needs_value(binding)) {
            let home = Home::of(self.interface, binding);
            let parts: Vec<_> = given.iter().filter(|it| it.home.binding == home.binding).collect();
            // One view of a buffer serves all.
            let is_whole =
                |place: &&Place| place.member.is_none() || place.binding.name != binding.name;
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
                    && !parts.iter().any(|it| it.member == Some(&member.name))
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
        let place = names::resolve(self.interface, name)?;
        let found = self.buffers.iter().enumerate().find(|(_, (home, _))| **home == place.home);
        let (position, (_, contents)) =
            found.with_context(|| format!("`{name}` has been given no buffer"))?;
        Ok((position, View { place, contents, grid: [self.global[0], self.global[1]] }))
    }

    /// Makes every buffer, and points each reference at its own.
    pub fn allocate(&self, device: &Device, queue: &Queue) -> Result<Vec<Buffer>> {
        let mut made: BTreeMap<&Home, Buffer> = BTreeMap::new();
        for (home, contents) in &self.buffers {
            let mut buffer = Buffer::from_bytes(&contents.bytes)?;
            let mut holder = home.clone();
            if let Some(offset) = holder.references.pop() {
                let copy = |from, to| queue.submit(Command::copy(from, to)?, &[]).wait();
                let shared = device.shared_memory().allocate(buffer.len())?;
                copy(buffer, shared.clone())?;
                let address = Buffer::from_bytes(&(shared.addresses().start as u64).to_le_bytes())?;
                copy(address, made[&holder].slice(offset, size_of::<u64>())?)?;
                buffer = shared;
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

/// Makes `random` differ between names. Test files depend on these exact values.
fn seed(name: &str) -> u64 {
    name.bytes().fold(0, |seed, byte| (seed * 31 + u64::from(byte)) % (1 << 20))
}
