//! The values that a user gives an OpenCL kernel, by the names of its arguments and their members.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use trefoil::interface::DataType;
use trefoil::layout::OpenArray;
use trefoil::nir::{ArgKind, ImageType, Kernel, KernelArg, Sampler, Space};
use trefoil::{Argument, Buffer};

use super::{Declarations, Request, SharedBuffer};
use crate::data::texture::{self, ImageKind};
use crate::data::{
    self, Contents, Element, FileKind, Npy, Place, Reader, Setting, View, layout, records,
};
use crate::input;

pub struct Arguments<'m> {
    kernel: &'m Kernel,
    values: Vec<Value>,
    grid: [usize; 2],
}

enum Value {
    /// A scalar, a vector or a struct.
    Plain(Vec<u8>),
    /// The first contents of a buffer or an image, their type, and any name that launches share.
    Memory(Box<Contents>, DataType, Option<String>),
    Sampler(Sampler),
    Local(usize),
    Null,
}

/// A path such as `[1].pos`, which is empty for the whole, and its value.
type Part<'a> = (&'a str, &'a str);

impl<'m> Arguments<'m> {
    pub fn new(kernel: &'m Kernel, request: &Request) -> Result<Self> {
        let mut parts = vec![Vec::new(); kernel.args.len()];
        for &(name, text) in &request.values {
            let (position, path) = find(kernel, name)?;
            parts[position].push((path, text));
        }
        let mut shared = vec![None; kernel.args.len()];
        for &(name, buffer) in &request.shared {
            let (position, path) = find(kernel, name)?;
            ensure!(
                path.is_empty() && parts[position].is_empty(),
                "argument {} is a shared buffer, so no part of it takes a value of its own",
                describe(kernel, position)
            );
            shared[position] = Some(buffer);
        }

        let (mut values, mut missing) = (Vec::new(), Vec::new());
        for (position, (parts, shared)) in parts.iter().zip(shared).enumerate() {
            let argument = || format!("argument {}", describe(kernel, position));
            let wholes = parts.iter().filter(|(path, _)| path.is_empty());
            ensure!(wholes.count() <= 1, "{} is given twice", argument());
            let parameter = Parameter::new(kernel, position, request, position as u64);
            match shared {
                Some(buffer) => values.push(parameter.shared(buffer).with_context(argument)?),
                None if parts.is_empty() => missing.push(describe(kernel, position)),
                None => values.push(parameter.value(parts).with_context(argument)?),
            }
        }
        let name = &kernel.name;
        ensure!(missing.is_empty(), "kernel `{name}` needs a value for {}", missing.join(", "));
        let [width, height, _] = request.range.global();
        Ok(Self { kernel, values, grid: [width, height] })
    }

    /// What `parts` put in the buffer or the image of this name.
    pub fn contents(
        kernel: &Kernel,
        request: &Request,
        name: &str,
        (parts, seed): (&[Part], u64),
    ) -> Result<Contents> {
        let (position, _) = find(kernel, name)?;
        match Parameter::new(kernel, position, request, seed).value(parts)? {
            Value::Memory(contents, ..) => Ok(*contents),
            _ => bail!("argument {} is not given a buffer by that", describe(kernel, position)),
        }
    }

    /// The position of a name's buffer, and its part of that.
    pub fn view(&self, name: &str) -> Result<(usize, View<'_>)> {
        let (position, path) = find(self.kernel, name)?;
        let Value::Memory(contents, root, _) = &self.values[position] else {
            bail!("argument {} is not a buffer", describe(self.kernel, position))
        };
        ensure!(path.is_empty() || contents.texture.is_none(), "an image has no part `{path}`");
        let place = Place::find(root, path).with_context(|| format!("there is no `{name}`"))?;
        Ok((position, View { place, contents, grid: self.grid }))
    }

    /// The position and the bytes of each argument by value, with their type if it is known.
    pub fn plain(&self, declarations: &Declarations) -> Vec<(usize, &[u8], Option<DataType>)> {
        let mut found = Vec::new();
        for (position, value) in self.values.iter().enumerate() {
            let Value::Plain(bytes) = value else { continue };
            let number = Element::of(&self.kernel.args[position]).map(layout::number);
            let item = || declarations.item(self.kernel, position).map(|(ty, _)| ty);
            found.push((position, &bytes[..], number.and_then(Result::ok).or_else(item)));
        }
        found
    }

    /// The first contents of each argument that has memory, and any name that launches share.
    pub fn memory(&self) -> impl Iterator<Item = Option<(&Contents, Option<&str>)>> {
        self.values.iter().map(|value| match value {
            Value::Memory(contents, _, name) => Some((&**contents, name.as_deref())),
            _ => None,
        })
    }

    /// What [`trefoil::Kernel::launch`] takes. `buffers` are those of [`Self::memory`].
    pub fn arguments(&self, buffers: &[Option<Buffer>]) -> Result<Vec<Argument>> {
        let argument = |(value, buffer): (&Value, &Option<Buffer>)| {
            Ok(match (value, buffer) {
                (Value::Plain(bytes), _) => Argument::Value(bytes.clone()),
                (Value::Memory(contents, ..), Some(buffer)) => match &contents.texture {
                    Some(texture) => Argument::Image(texture.image(buffer)?),
                    None => Argument::Buffer(buffer.clone()),
                },
                (Value::Sampler(sampler), _) => Argument::Sampler(*sampler),
                (Value::Local(size), _) => Argument::Local(*size),
                (Value::Null | Value::Memory(..), _) => Argument::Null,
            })
        };
        self.values.iter().zip(buffers).map(argument).collect()
    }
}

/// Reads the value of one argument.
struct Parameter<'a> {
    argument: &'a KernelArg,
    /// The struct that it is or points to, with its size.
    item: Option<(DataType, u32)>,
    request: &'a Request<'a>,
    setting: Setting<'a>,
}

impl<'a> Parameter<'a> {
    fn new(kernel: &'a Kernel, position: usize, request: &'a Request, seed: u64) -> Self {
        let setting = Setting { global: request.range.global(), folder: request.folder, seed };
        let item = request.declarations.item(kernel, position);
        Self { argument: &kernel.args[position], item, request, setting }
    }

    fn value(&self, parts: &[Part]) -> Result<Value> {
        let only_whole = || match parts {
            [("", text)] => Ok(*text),
            _ => bail!("it has no members or elements"),
        };
        let local = only_whole().ok().and_then(|text| text.strip_prefix("local:"));
        match (self.argument.kind, local) {
            (ArgKind::Pointer(Space::Local), Some(bytes)) => Ok(Value::Local(data::count(bytes)?)),
            (ArgKind::Pointer(Space::Local), None) => bail!("a local pointer takes `local:BYTES`"),
            (_, Some(_)) => bail!("only a local pointer takes `local:BYTES`"),
            (ArgKind::Pointer(_), _) if parts == [("", "null")] => Ok(Value::Null),
            (ArgKind::Pointer(_), _) => {
                let (contents, root) = self.fill(parts)?;
                Ok(Value::Memory(contents.into(), root, None))
            }
            (ArgKind::Value(ty), _) => {
                let array = self.reader().array(only_whole()?)?;
                by_value(Contents::of(array), ty.bytes().next_power_of_two())
            }
            (ArgKind::Struct { size, .. }, _) => {
                let (mut contents, root) = self.fill(parts)?;
                check_complete(&root, parts)?;
                if contents.stated.is_none() {
                    contents.reach(size as usize)?;
                }
                by_value(contents, size)
            }
            (ArgKind::Image(ty), _) => {
                let image = self.image_kind(ty);
                let contents = texture::read(&image, only_whole()?, None, self.setting)?;
                Ok(Value::Memory(contents.into(), DataType::Sampler, None))
            }
            (ArgKind::Sampler, _) => Ok(Value::Sampler(texture::sampler(only_whole()?)?)),
            _ => bail!("this kind of argument cannot be given as text"),
        }
    }

    fn reader(&self) -> Reader<'_> {
        Reader { argument: self.argument, seed: self.setting.seed, folder: self.setting.folder }
    }

    fn image_kind(&self, ty: ImageType) -> ImageKind {
        let channel = self.request.declarations.channel(&self.argument.name);
        ImageKind::of_kernel(ty.shape, channel, self.argument.type_name.contains("depth"))
    }

    /// A buffer that an earlier argument or launch has given its contents, seen as this one's type.
    fn shared(&self, buffer: &SharedBuffer) -> Result<Value> {
        let mut contents = buffer.contents.clone();
        let root = match (self.argument.kind, &contents.texture) {
            (ArgKind::Image(_), Some(_)) => DataType::Sampler,
            (ArgKind::Pointer(Space::Global | Space::Constant), None) => {
                let own = Element::of(self.argument);
                // SPIR-V and bare LLVM IR know less of a type than a value that states it.
                let keeps_type = self.argument.type_name.is_empty() || own == contents.stated;
                if !keeps_type && (own.is_some() || self.item.is_some()) {
                    contents.forget_type();
                }
                let element = contents.stated.or(own).unwrap_or(Element::BYTE);
                let origin = contents.records.as_deref().filter(|_| !self.has_own_type());
                let item = match (&self.item, origin) {
                    // The file only gives the layout if the buffer lies as the file did.
                    (None, Some(file)) if file.data.len() == contents.bytes.len() => {
                        Some(item_of(file)?)
                    }
                    (declared, _) => declared.clone(),
                };
                if item.is_none() {
                    contents.stated = Some(element);
                }
                self.root(item, element)?
            }
            (_, Some(_)) => bail!("`@{}` is an image, which this is not", buffer.name),
            (_, None) => bail!("`@{}` is a buffer, which this is not", buffer.name),
        };
        Ok(Value::Memory(contents.into(), root, Some(buffer.name.clone())))
    }

    /// The type of all of its memory, which holds `item`s or else `element`s.
    fn root(&self, item: Option<(DataType, u32)>, element: Element) -> Result<DataType> {
        let (item, stride) = match item {
            Some(item) => item,
            None => (layout::number(element)?, element.size() as u32),
        };
        Ok(match self.argument.kind {
            ArgKind::Pointer(_) => DataType::Array { element: item.into(), length: None, stride },
            _ => item,
        })
    }

    /// The memory of a buffer or a struct, and its type.
    fn fill(&self, parts: &[Part]) -> Result<(Contents, DataType)> {
        let whole = parts.iter().find(|(path, _)| path.is_empty()).map(|&(_, text)| text);
        let (mut item, mut contents, mut parts) =
            (self.item.clone(), Contents::default(), parts.to_vec());
        if let Some(text) = whole
            && !self.goes_by_members(text, &mut item)?
        {
            contents = Contents::of(self.reader().array(text)?);
            parts.retain(|(path, _)| !path.is_empty());
        }
        let element = contents.stated.or(Element::of(self.argument));
        ensure!(
            item.is_some() || element.is_some(),
            "the program does not say what members it has, so give it a value as a whole"
        );
        let root = self.root(item, element.unwrap_or(Element::BYTE))?;
        assign_all(&mut contents, &root, &parts, self.setting)?;
        if self.item.is_none() && whole.is_none() {
            contents.stated = element;
        }
        Ok((contents, root))
    }

    /// A pointer to bytes may stand for any other, and in clang's SPIR-V it often does.
    fn has_own_type(&self) -> bool {
        Element::of(self.argument).is_some_and(|element| element.size() > 1)
    }

    /// Whether the value of the whole is laid out as `item`s are, rather than by a type of its own.
    /// A structured file gives its type to an argument that has none.
    fn goes_by_members(&self, text: &str, item: &mut Option<(DataType, u32)>) -> Result<bool> {
        if self.has_own_type() || data::stated_type(text).is_some() {
            return Ok(false);
        }
        let path = self.setting.folder.join(text);
        Ok(match FileKind::of(Path::new(text)) {
            None => item.is_some(),
            Some(FileKind::Png) => false,
            Some(FileKind::Raw) => {
                let size = path.metadata().map_or(0, |file| file.len());
                let is_whole = |(_, stride): &(_, u32)| size.is_multiple_of((*stride).into());
                !self.request.sees_bin_files_as_bytes && item.as_ref().is_some_and(is_whole)
            }
            Some(FileKind::Npy) => {
                let file = Npy::parse(input::read(&path)?);
                let file = file.with_context(|| path.display().to_string())?;
                if file.is_structured() && item.is_none() {
                    *item = Some(item_of(&file)?);
                }
                item.is_some() && !file.is_plain()
            }
        })
    }
}

fn item_of(file: &Npy) -> Result<(DataType, u32)> {
    Ok((records::data_type(&file.dtype)?, data::npy::size_of(&file.dtype).try_into()?))
}

/// A part overrides its whole. Values for many elements give a buffer its length, whatever their
/// place, so that a value for one element can stand for all.
fn assign_all(
    contents: &mut Contents,
    root: &DataType,
    parts: &[Part],
    setting: Setting,
) -> Result<()> {
    let mut placed: Vec<(Place, Part)> = Vec::new();
    for &(path, text) in parts {
        let place = Place::find(root, path).with_context(|| format!("there is no `{path}`"))?;
        ensure!(!placed.iter().any(|it| it.0.is_same(&place)), "`{path}` is given twice");
        placed.push((place, (path, text)));
    }
    placed.sort_by_key(|(place, _)| (place.depth, !place.is_scattered));
    let assign = |contents: &mut Contents, (place, (path, text)): &(Place, Part)| {
        let seed = data::seed(setting.seed, path);
        let done = contents.assign(place, text, Setting { seed, ..setting });
        if path.is_empty() { done } else { done.with_context(|| format!("`{path}`")) }
    };

    let mut length = contents.open_length(root);
    if length == 0 && placed.len() > 1 {
        for part in placed.iter().filter(|(place, (_, text))| gives_length(place, text)) {
            let mut alone = Contents::default();
            assign(&mut alone, part)?;
            length = length.max(alone.open_length(root));
        }
        contents.make_room(root, length)?;
    }
    for part in &placed {
        assign(contents, part)?;
        let (now, (_, (path, _))) = (contents.open_length(root), part);
        ensure!(length == 0 || now == length, "`{path}` needs {now} elements, but it has {length}");
    }
    Ok(())
}

fn gives_length(place: &Place, text: &str) -> bool {
    let is_long = text.contains(':')
        || FileKind::of(Path::new(text)).is_some()
        || data::split_list(text).count() > layout::count(&place.ty, 1);
    OpenArray::of(&place.ty).is_some() && is_long
}

/// A struct by value needs each member, since a forgotten one would quietly be zero.
fn check_complete(root: &DataType, parts: &[Part]) -> Result<()> {
    let DataType::Struct { members, .. } = root else { return Ok(()) };
    let mut offsets = Vec::new();
    for (path, _) in parts {
        let Some(name) = Place::find(root, path)?.member else { return Ok(()) };
        offsets.extend(members.iter().filter(|it| it.name == name).map(|it| it.offset));
    }
    let missing =
        trefoil::layout::stored_members(members).filter(|it| !offsets.contains(&it.offset));
    let missing: Vec<_> = missing.map(|member| format!("`{}`", member.name)).collect();
    ensure!(missing.is_empty(), "it needs a value for {}, or `zeros` for all", missing.join(", "));
    Ok(())
}

fn by_value(contents: Contents, size: u32) -> Result<Value> {
    let (element, given) = (contents.stated.unwrap_or(Element::BYTE), contents.bytes.len());
    let len = given / element.size();
    ensure!(given == size as usize, "it takes {size} bytes, but {len} of {element} make {given}");
    Ok(Value::Plain(contents.bytes))
}

/// The position of the argument that a name starts with, and the rest of the name.
fn find<'n>(kernel: &Kernel, name: &'n str) -> Result<(usize, &'n str)> {
    let position = |word: &str| {
        let by_name = kernel.args.iter().position(|it| it.name == word && !word.is_empty());
        by_name.or(word.parse().ok().filter(|&position| position < kernel.args.len()))
    };
    // A name in LLVM IR may itself hold a dot.
    let ends = name.match_indices(['.', '[']).map(|(at, _)| at).chain([name.len()]);
    let found = ends.rev().find_map(|end| Some((position(&name[..end])?, &name[end..])));
    found.with_context(|| {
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
