//! The module's types: their layout in memory, and their form as values.
//!
//! A value is a list of *parts*, each one value of the IR. Scalars, vectors and pointers have one
//! part; an array or struct has those of its members. One that would have too many is *large*, and
//! has its address as its one part.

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
    /// Also a matrix, as its columns. A runtime array has length zero.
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
    /// The alignment that it has in any layout.
    pub sure_align: u32,
    /// How many parts its members have, even if it is large.
    pub part_count: u64,
    /// How deeply its members nest.
    pub depth: u32,
    /// The bytes between an array's elements. For a vector, zero unless its components lie apart.
    pub stride: u32,
    pub is_matrix: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Part {
    pub ty: Type,
    /// Where it lies in memory, in bytes from the start of the whole value.
    pub offset: u32,
    /// For a pointer, where it can point.
    pub spaces: Option<Spaces>,
    /// Zero unless its components lie apart, as in a column of a row-major matrix.
    pub stride: u32,
    /// The most alignment that it is sure to have, or zero if it has that of its type.
    pub align: u32,
    pub is_float: bool,
}

#[derive(Default)]
pub(crate) struct Types {
    by_id: FxHashMap<Id, TypeInfo>,
    /// A shader's layouts may align a vector as one component.
    packs_vectors: bool,
}

impl TypeInfo {
    fn new(kind: Kind, size: u32, align: u32, part_count: u64, depth: u32) -> Self {
        Self {
            kind,
            size,
            align,
            sure_align: align,
            part_count,
            depth,
            stride: 0,
            is_matrix: false,
        }
    }
}

impl Types {
    pub fn new(packs_vectors: bool) -> Self {
        Self { packs_vectors, ..Self::default() }
    }

    /// An id for a type that the module does not declare.
    pub fn unused_id(&self) -> Id {
        let first = Id::MAX - self.by_id.len() as Id;
        (1..=first).rev().find(|&id| !self.contains(id)).unwrap_or(first)
    }

    /// Adds a copy of a vector type whose components lie `stride` bytes apart.
    pub fn add_spread(&mut self, id: Id, vector: Id, stride: u32) -> Result<()> {
        let size = object_size(self.number(vector)?.components() as u64 * u64::from(stride))?;
        self.by_id.insert(id, TypeInfo { stride, size, ..self.get(vector)?.clone() });
        Ok(())
    }

    pub fn add_matrix(
        &mut self,
        id: Id,
        column: Id,
        count: u32,
        stride: Option<u32>,
    ) -> Result<()> {
        let is_column = matches!(self.get(column)?.kind, Kind::Number(NumberType { kind, ty })
            if kind == NumberKind::Float && (2..=4).contains(&ty.components()));
        if !is_column || !(2..=4).contains(&count) {
            return Err(invalid!("a matrix has 2 to 4 columns, each of 2 to 4 floats"));
        }
        self.add_array(id, column, count.into(), stride)?;
        self.by_id.entry(id).and_modify(|info| info.is_matrix = true);
        Ok(())
    }

    /// Adds a type that has no members.
    pub fn add(&mut self, id: Id, kind: Kind) {
        let size = match kind {
            Kind::Number(NumberType { ty, .. }) => stored_type(ty).bytes().next_power_of_two(),
            Kind::Pointer { .. } | Kind::Image(_) | Kind::Sampler => 8,
            Kind::SampledImage(_) => 16,
            _ => 0,
        };
        let part_count = if let Kind::SampledImage(_) = kind { 2 } else { (size != 0).into() };
        let mut info = TypeInfo::new(kind, size, size.max(1), part_count, 0);
        if let Kind::Number(NumberType { ty, .. }) = info.kind
            && self.packs_vectors
        {
            info.sure_align = stored_type(ty).element().bytes();
        }
        self.by_id.insert(id, info);
    }

    pub fn add_array(
        &mut self,
        id: Id,
        element: Id,
        length: u64,
        stride: Option<u32>,
    ) -> Result<()> {
        let &TypeInfo { size, align, sure_align, part_count, depth, .. } = self.get(element)?;
        let stride = stride.filter(|&stride| stride != 0).unwrap_or(size);
        let size = object_size(length.saturating_mul(stride.into()))?;
        let kind = Kind::Array { element, length: object_size(length)? };
        let info = TypeInfo::new(kind, size, align, part_count.saturating_mul(length), depth);
        self.add_aggregate(id, TypeInfo { stride, sure_align, ..info })
    }

    /// Lays out as C does the members whose offsets are not stated.
    pub fn add_struct(
        &mut self,
        id: Id,
        declared: impl IntoIterator<Item = (Id, Option<u32>)>,
        packed: bool,
    ) -> Result<()> {
        let (mut size, mut align, mut part_count, mut depth) = (0u64, 1, 0u64, 0);
        let (mut members, mut sure_align) = (Vec::new(), 1);
        for (ty, stated) in declared {
            let member = self.get(ty)?;
            let member_align = if packed { 1 } else { member.align };
            let offset =
                object_size(stated.map_or(size.next_multiple_of(member_align.into()), u64::from))?;
            members.push(Member { ty, offset, first_part: part_count });
            size = size.max(u64::from(offset) + u64::from(member.size));
            align = align.max(member_align);
            sure_align = sure_align.max(member.sure_align.min(member_align));
            depth = depth.max(member.depth);
            part_count = part_count.saturating_add(member.part_count);
        }
        let size = object_size(size.next_multiple_of(align.into()))?;
        let info = TypeInfo::new(Kind::Struct(members), size, align, part_count, depth);
        self.add_aggregate(id, TypeInfo { sure_align, ..info })
    }

    fn add_aggregate(&mut self, id: Id, info: TypeInfo) -> Result<()> {
        if info.depth >= MAX_DEPTH {
            return Err(invalid!("types nest more than {MAX_DEPTH} deep"));
        }
        self.by_id.insert(id, TypeInfo { depth: info.depth + 1, ..info });
        Ok(())
    }

    pub fn contains(&self, id: Id) -> bool {
        self.by_id.contains_key(&id)
    }

    pub fn get(&self, id: Id) -> Result<&TypeInfo> {
        match self.by_id.get(&id) {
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

    /// The width of a float, or of the floats in a vector or matrix.
    pub fn float_bits(&self, id: Id) -> Option<u32> {
        let info = self.by_id.get(&id)?;
        match info.kind {
            Kind::Number(NumberType { kind: NumberKind::Float, ty }) => Some(ty.bits()),
            Kind::Array { element, .. } if info.is_matrix => self.float_bits(element),
            _ => None,
        }
    }

    pub fn is_large(&self, id: Id) -> bool {
        self.by_id.get(&id).is_some_and(|info| info.part_count > MAX_PARTS)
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
                let offset = index as u32 * self.get(id)?.stride;
                let first_part = index.saturating_mul(self.get(element)?.part_count);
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

    /// Fails for a large type.
    pub fn parts(&self, id: Id) -> Result<Vec<Part>> {
        if self.is_large(id) {
            return Err(unsupported!("a value with more than {MAX_PARTS} members"));
        }
        let mut parts = Vec::new();
        self.collect_parts(id, 0, &mut parts)?;
        Ok(parts)
    }

    pub fn part_types(&self, id: Id) -> Result<Vec<Type>> {
        if self.is_large(id) {
            return Ok(vec![Type::POINTER]);
        }
        Ok(self.parts(id)?.iter().map(|part| part.ty).collect())
    }

    fn collect_parts(&self, id: Id, offset: u32, parts: &mut Vec<Part>) -> Result<()> {
        let info = self.get(id)?;
        let sampler = |offset| Part {
            ty: Type::B64,
            offset,
            spaces: None,
            stride: 0,
            align: 0,
            is_float: false,
        };
        let pointer = |spaces| Part { ty: Type::POINTER, spaces: Some(spaces), ..sampler(offset) };
        let image = pointer(Spaces::CONSTANT);
        match info.kind {
            Kind::Image(_) => parts.push(image),
            Kind::Sampler => parts.push(sampler(offset)),
            Kind::SampledImage(_) => parts.extend([image, sampler(offset + 8)]),
            Kind::Number(NumberType { kind, ty }) => {
                let is_float = kind == NumberKind::Float;
                let align = if self.packs_vectors { stored_type(ty).element().bytes() } else { 0 };
                parts.push(Part { ty, offset, spaces: None, stride: info.stride, align, is_float });
            }
            Kind::Pointer { class, .. } => parts.push(pointer(kernel::spaces(class)?)),
            _ if info.part_count == 0 => {}
            _ => {
                for index in 0..self.member_count(id)? {
                    let member = self.member(id, index)?;
                    self.collect_parts(member.ty, offset.wrapping_add(member.offset), parts)?;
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
