//! From a name such as `lights[1].colour` or `0.2` to a place in a shader's bindings.

use anyhow::{Context, Result, bail, ensure};
use trefoil::interface::{Binding, DataType, Interface, Member};

/// Names one buffer: a binding's, or one that references lead to.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Home {
    /// The first binding that shares the buffer.
    pub binding: usize,
    /// The offset of each reference on the way.
    pub references: Vec<usize>,
}

impl Home {
    pub fn of(interface: &Interface, binding: &Binding) -> Self {
        let shares = |other: &Binding| {
            other.name == binding.name
                || (other.argument.is_some() && other.argument == binding.argument)
        };
        Self {
            binding: interface.bindings.iter().position(shares).unwrap_or(0),
            references: Vec::new(),
        }
    }
}

#[derive(Clone)]
pub struct Place<'i> {
    pub binding: &'i Binding,
    pub home: Home,
    /// The type of the whole buffer.
    pub root: &'i DataType,
    pub offset: usize,
    /// A member of each element of an array is an array too.
    pub ty: DataType,
    /// The member of the binding that it is in, unless it is the whole.
    pub member: Option<&'i str>,
    /// How many steps lead to it from the start of its buffer.
    pub depth: usize,
    /// Whether other members lie between its elements.
    pub is_scattered: bool,
}

pub fn resolve<'i>(interface: &'i Interface, name: &str) -> Result<Place<'i>> {
    let (binding, mut path) = find_binding(interface, name)?;
    let mut walk = Walk {
        place: Place {
            binding,
            home: Home::of(interface, binding),
            root: &binding.ty,
            offset: 0,
            ty: DataType::Sampler,
            member: None,
            depth: 0,
            is_scattered: false,
        },
        ty: &binding.ty,
        crossed: Vec::new(),
    };
    while !path.is_empty() {
        path = walk.step(path).with_context(|| format!("there is no `{name}`"))?;
    }
    Ok(walk.finish())
}

/// The binding that a name starts with, and the rest of the name.
fn find_binding<'i, 'n>(interface: &'i Interface, name: &'n str) -> Result<(&'i Binding, &'n str)> {
    let after = |start: &str| {
        let rest = name.strip_prefix(start).filter(|_| !start.is_empty());
        rest.filter(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
    };
    let block = |binding: &'i Binding| match &binding.ty {
        DataType::Struct { name, members } => Some((name, members)),
        _ => None,
    };
    let ways: [&dyn Fn(&'i Binding) -> Option<&'n str>; 4] = [
        &|binding| after(&binding.name),
        &|binding| after(block(binding)?.0),
        &|binding| binding.descriptor.and_then(|(set, number)| after(&format!("{set}.{number}"))),
        &|binding| block(binding)?.1.iter().find_map(|member| after(&member.name)).map(|_| name),
    ];
    for way in ways {
        let mut found: Vec<_> =
            interface.bindings.iter().filter_map(|it| Some((it, way(it)?))).collect();
        if found.iter().any(|(binding, _)| binding.is_used) {
            found.retain(|(binding, _)| binding.is_used);
        }
        let Some(&first) = found.first() else { continue };
        let is_same =
            |other: &(&Binding, _)| Home::of(interface, other.0) == Home::of(interface, first.0);
        let names = || found.iter().map(|(it, _)| format!("`{}`", it.name)).collect::<Vec<_>>();
        ensure!(found.iter().all(is_same), "`{name}` could be in any of {}", names().join(", "));
        return Ok(first);
    }
    let all: String = interface.bindings.iter().map(|binding| format!("\n    {binding}")).collect();
    bail!(
        "the shader has no binding or member `{name}`; it has:{}",
        if all.is_empty() { " none" } else { &all }
    )
}

struct Walk<'i> {
    place: Place<'i>,
    ty: &'i DataType,
    /// The length and stride of each array that has been entered with no index.
    crossed: Vec<(Option<u32>, u32)>,
}

impl<'i> Walk<'i> {
    /// Goes one level down, and gives what is left of the path.
    fn step<'n>(&mut self, path: &'n str) -> Result<&'n str> {
        let index = path.strip_prefix('[').and_then(|rest| rest.split_once(']'));
        let word = path.strip_prefix('.').unwrap_or(path);
        let (word, rest) = word.split_at(word.find(['.', '[']).unwrap_or(word.len()));
        match (self.ty, index) {
            (DataType::Reference { pointee: Some(_), .. }, _) => {
                ensure!(self.follow(), "an array of references needs an index");
            }
            (DataType::Array { element, length, stride }, Some((index, rest))) => {
                let number =
                    index.parse::<u32>().ok().filter(|&number| number < length.unwrap_or(u32::MAX));
                let number =
                    number.with_context(|| format!("{} has no element {index}", self.ty))?;
                self.descend(element, number as usize * *stride as usize);
                return Ok(rest);
            }
            (DataType::Array { element, length, stride }, None) => {
                self.crossed.push((*length, *stride));
                self.descend(element, 0);
            }
            (DataType::Struct { members, .. }, _) => {
                match (members.iter().find(|member| member.name == word), &members[..]) {
                    (Some(member), _) => {
                        self.enter(member);
                        return Ok(rest);
                    }
                    (None, [only]) => self.enter(only),
                    (None, _) => {
                        let names: Vec<_> = members.iter().map(|member| &*member.name).collect();
                        bail!("{} has the members {}", self.ty, names.join(", "));
                    }
                }
            }
            _ => bail!("{} has no part `{path}`", self.ty),
        }
        Ok(path)
    }

    fn enter(&mut self, member: &'i Member) {
        if self.place.depth == 0 && self.place.home.references.is_empty() {
            self.place.member = Some(&member.name);
        }
        self.descend(&member.ty, member.offset as usize);
    }

    fn descend(&mut self, ty: &'i DataType, offset: usize) {
        self.ty = ty;
        self.place.offset = self.place.offset.saturating_add(offset);
        self.place.depth += 1;
    }

    /// Moves to the block that a single reference points to, if this is one.
    fn follow(&mut self) -> bool {
        let DataType::Reference { pointee: Some(block), .. } = self.ty else { return false };
        if self.crossed.is_empty() {
            self.place.home.references.push(self.place.offset);
            (self.ty, self.place.root, self.place.offset, self.place.depth) = (block, block, 0, 0);
        }
        self.crossed.is_empty()
    }

    fn finish(mut self) -> Place<'i> {
        self.follow();
        let wrap = |element: DataType, &(length, stride): &_| DataType::Array {
            element: element.into(),
            length,
            stride,
        };
        let ty = self.crossed.iter().rev().fold(self.ty.clone(), wrap);
        Place { ty, is_scattered: !self.crossed.is_empty(), ..self.place }
    }
}
