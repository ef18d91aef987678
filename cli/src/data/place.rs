//! From a path such as `[1].colour` to a part of a buffer.

use anyhow::{Context, Result, bail, ensure};
use trefoil::interface::{BindingKind, DataType, Member};

#[derive(Clone)]
pub struct Place<'i> {
    /// What it is a part of, in a shader.
    pub kind: Option<BindingKind>,
    /// The offset of each reference on the way to its buffer.
    pub references: Vec<usize>,
    /// The type of the whole buffer.
    pub root: &'i DataType,
    pub offset: usize,
    /// A member of each element of an array is an array too.
    pub ty: DataType,
    /// The outermost member that it is in, if the path starts at a struct.
    pub member: Option<&'i str>,
    /// How many steps lead to it from the start of its buffer.
    pub depth: usize,
    /// Whether other members lie between its elements.
    pub is_scattered: bool,
}

impl<'i> Place<'i> {
    pub fn find(root: &'i DataType, mut path: &str) -> Result<Self> {
        let place = Place {
            kind: None,
            references: Vec::new(),
            root,
            offset: 0,
            ty: DataType::Sampler,
            member: None,
            depth: 0,
            is_scattered: false,
        };
        let mut walk = Walk { place, ty: root, crossed: Vec::new() };
        while !path.is_empty() {
            path = walk.step(path)?;
        }
        Ok(walk.finish())
    }

    /// Whether the two are one part, given that they are in one buffer.
    pub fn is_same(&self, other: &Place) -> bool {
        let key = |it: &Place| (it.offset, it.depth, it.is_scattered);
        key(self) == key(other)
    }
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
            (DataType::Array { element, length, stride }, None | Some(("", _))) => {
                self.crossed.push((*length, *stride));
                self.descend(element, 0);
                return Ok(path.strip_prefix("[]").unwrap_or(path));
            }
            (DataType::Array { element, length, stride }, Some((index, rest))) => {
                let number =
                    index.parse::<u32>().ok().filter(|&number| number < length.unwrap_or(u32::MAX));
                let number =
                    number.with_context(|| format!("{} has no element {index}", self.ty))?;
                self.descend(element, number as usize * *stride as usize);
                return Ok(rest);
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
        if self.place.depth == 0 && self.place.references.is_empty() {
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
            self.place.references.push(self.place.offset);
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
