//! The module's types: their layout in memory, and their form as values.
//!
//! A value is a list of *parts*, each one value of the IR. Scalars, vectors and pointers have one
//! part; an array or struct has those of its members.

use rustc_hash::FxHashMap;
use spirv::StorageClass;
use trefoil_nir::{ImageType, NumberKind, NumberType, Spaces, Type};

use crate::binary::Id;
use crate::error::{Fault, Result, invalid, unsupported};
use crate::kernel;

/// Keeps a load of a huge array from becoming millions of instructions.
const MAX_PARTS: u64 = 4096;
const MAX_OBJECT_SIZE: u64 = 1 << 31;
/// SPIR-V's own limit for structs. It bounds every recursion over types and constants.
const MAX_DEPTH: u32 = 255;

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    Void,
    /// A scalar or vector. Integers count as signed, and truth values as one-bit integers.
    Number(NumberType),
    Pointer {
        class: StorageClass,
        pointee: Id,
    },
    Array {
        element: Id,
        length: u32,
    },
    Struct(Vec<Member>),
    Image(ImageType),
    Sampler,
    /// Two parts: an image and a sampler.
    SampledImage(ImageType),
    /// A type that has no values here, with the reason to give if it is used.
    Unusable(Fault),
}

/// A member of a struct, array or vector.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Member {
    pub ty: Id,
    /// In bytes.
    pub offset: u32,
    /// How many parts come before it.
    pub first_part: u64,
}

#[derive(Clone, Debug)]
pub(crate) struct TypeInfo {
    pub kind: Kind,
    pub size: u32,
    pub align: u32,
    pub part_count: u64,
    /// How deeply its members nest.
    pub depth: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct Part {
    pub ty: Type,
    /// Where it lies in memory, in bytes from the start of the whole value.
    pub offset: u32,
    /// For a pointer, where it can point.
    pub spaces: Option<Spaces>,
}

#[derive(Default)]
pub(crate) struct Types(FxHashMap<Id, TypeInfo>);

impl Types {
    /// Adds a type that has no members.
    pub fn add(&mut self, id: Id, kind: Kind) {
        let size = match kind {
            Kind::Number(NumberType { ty, .. }) => stored_type(ty).bytes().next_power_of_two(),
            Kind::Pointer { .. } | Kind::Image(_) | Kind::Sampler => 8,
            Kind::SampledImage(_) => 16,
            _ => 0,
        };
        let part_count = if let Kind::SampledImage(_) = kind { 2 } else { (size != 0).into() };
        self.0.insert(id, TypeInfo { kind, size, align: size.max(1), part_count, depth: 0 });
    }

    pub fn add_array(&mut self, id: Id, element: Id, length: u64) -> Result<()> {
        let &TypeInfo { size, align, part_count, depth, .. } = self.get(element)?;
        let size = object_size(length.saturating_mul(size.into()))?;
        let kind = Kind::Array { element, length: object_size(length)? };
        self.add_aggregate(
            id,
            TypeInfo { kind, size, align, part_count: part_count * length, depth },
        )
    }

    /// Lays the members out as C does.
    pub fn add_struct(&mut self, id: Id, member_types: &[Id], packed: bool) -> Result<()> {
        let (mut size, mut align, mut part_count, mut depth) = (0u64, 1, 0, 0);
        let mut members = Vec::new();
        for &ty in member_types {
            let member = self.get(ty)?;
            let member_align = if packed { 1 } else { member.align };
            let offset = object_size(size.next_multiple_of(member_align.into()))?;
            members.push(Member { ty, offset, first_part: part_count });
            size = u64::from(offset) + u64::from(member.size);
            (align, depth) = (align.max(member_align), depth.max(member.depth));
            part_count += member.part_count;
        }
        let size = object_size(size.next_multiple_of(align.into()))?;
        self.add_aggregate(
            id,
            TypeInfo { kind: Kind::Struct(members), size, align, part_count, depth },
        )
    }

    fn add_aggregate(&mut self, id: Id, info: TypeInfo) -> Result<()> {
        if info.depth >= MAX_DEPTH {
            return Err(invalid!("types nest more than {MAX_DEPTH} deep"));
        }
        self.0.insert(id, TypeInfo { depth: info.depth + 1, ..info });
        Ok(())
    }

    pub fn contains(&self, id: Id) -> bool {
        self.0.contains_key(&id)
    }

    pub fn get(&self, id: Id) -> Result<&TypeInfo> {
        match self.0.get(&id) {
            Some(TypeInfo { kind: Kind::Unusable(fault), .. }) => Err(fault.clone()),
            Some(info) => Ok(info),
            None => Err(invalid!("%{id} is not a type")),
        }
    }

    /// The shape of a scalar or vector.
    pub fn number(&self, id: Id) -> Result<Type> {
        match self.get(id)?.kind {
            Kind::Number(number) => Ok(number.ty),
            _ => Err(invalid!("%{id} is not a scalar or vector type")),
        }
    }

    pub fn pointer(&self, id: Id) -> Result<(StorageClass, Id)> {
        match self.get(id)?.kind {
            Kind::Pointer { class, pointee } => Ok((class, pointee)),
            _ => Err(invalid!("%{id} is not a pointer type")),
        }
    }

    pub fn pointee(&self, id: Id) -> Result<Id> {
        Ok(self.pointer(id)?.1)
    }

    /// One member of a struct or array.
    pub fn member(&self, id: Id, index: u64) -> Result<Member> {
        let member = match self.get(id)?.kind {
            Kind::Struct(ref members) => members.get(index as usize).copied(),
            Kind::Array { element, length } if index < length.into() => {
                let info = self.get(element)?;
                let (offset, first_part) = (index as u32 * info.size, index * info.part_count);
                Some(Member { ty: element, offset, first_part })
            }
            _ => None,
        };
        member.ok_or_else(|| invalid!("the type %{id} has no member {index}"))
    }

    /// How many members a struct or array has.
    pub fn member_count(&self, id: Id) -> Result<u64> {
        Ok(match self.get(id)?.kind {
            Kind::Struct(ref members) => members.len() as u64,
            Kind::Array { length, .. } => length.into(),
            _ => 0,
        })
    }

    pub fn parts(&self, id: Id) -> Result<Vec<Part>> {
        if self.get(id)?.part_count > MAX_PARTS {
            return Err(unsupported!("a value with more than {MAX_PARTS} members"));
        }
        let mut parts = Vec::new();
        self.collect_parts(id, 0, &mut parts)?;
        Ok(parts)
    }

    pub fn part_types(&self, id: Id) -> Result<Vec<Type>> {
        Ok(self.parts(id)?.iter().map(|part| part.ty).collect())
    }

    fn collect_parts(&self, id: Id, offset: u32, parts: &mut Vec<Part>) -> Result<()> {
        let info = self.get(id)?;
        let image = Part { ty: Type::POINTER, offset, spaces: Some(Spaces::CONSTANT) };
        let sampler = |offset| Part { ty: Type::B64, offset, spaces: None };
        match info.kind {
            Kind::Image(_) => parts.push(image),
            Kind::Sampler => parts.push(sampler(offset)),
            Kind::SampledImage(_) => parts.extend([image, sampler(offset + 8)]),
            Kind::Number(NumberType { ty, .. }) => parts.push(Part { ty, offset, spaces: None }),
            Kind::Pointer { class, .. } => {
                parts.push(Part {
                    ty: Type::POINTER,
                    offset,
                    spaces: Some(kernel::spaces(class)?),
                });
            }
            _ if info.part_count == 0 => {}
            _ => {
                for index in 0..self.member_count(id)? {
                    let member = self.member(id, index)?;
                    self.collect_parts(member.ty, offset + member.offset, parts)?;
                }
            }
        }
        Ok(())
    }
}

impl Kind {
    pub fn number(kind: NumberKind, bits: u32, components: u32) -> Self {
        let narrowest = if kind == NumberKind::Float { 16 } else { 1 };
        match Type::new(bits, components as usize).filter(|_| bits >= narrowest) {
            Some(ty) => Self::Number(NumberType { kind, ty }),
            None => Self::Unusable(unsupported!("the type {kind}{bits}x{components}")),
        }
    }
}

/// A truth value takes a byte in memory.
pub(crate) fn stored_type(ty: Type) -> Type {
    ty.with_bits(ty.bits().max(8))
}

fn object_size(bytes: u64) -> Result<u32> {
    if bytes > MAX_OBJECT_SIZE {
        return Err(unsupported!("an object of more than 2 GiB"));
    }
    Ok(bytes as u32)
}
