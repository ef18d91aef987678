//! How LLVM's types become values and bytes.
//!
//! A value of any type is a list of *parts*, each one value of the IR. Most have one part. An
//! aggregate has those of its members, a vector that the IR has no type for has one for each
//! element, and an integer of more than 64 bits has two. An integer of an odd width is held in
//! the next larger one, extended with zeros. A *large* aggregate, which would have too many parts,
//! stays in memory, and its one part points there.

use std::cell::RefCell;

use rustc_hash::FxHashSet;
use trefoil_nir::{Space, Spaces, Type};

use crate::error::{Cause, Result};
use crate::llvm::{self, Kind, Layout};

/// Keeps a load of a huge array from becoming millions of instructions.
const MAX_PARTS: usize = 4096;
const MAX_OBJECT_SIZE: u64 = 1 << 31;

#[derive(Clone, Copy)]
pub(crate) struct Part {
    pub ty: Type,
    /// Where it lies in memory, in bytes from the start of the whole value.
    pub offset: u32,
    pub form: Form,
}

/// How a part is kept in memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    Plain,
    /// Packed into 64 bits.
    Pointer(Spaces),
    /// An integer of this many bits, in as few bytes as hold them.
    Narrow(u32),
    /// The part is not the value, but points to it.
    Large,
}

/// One step of an address computation.
pub(crate) enum Step<'m> {
    /// To the field at this byte offset.
    Field(u32),
    Element {
        index: llvm::Value<'m>,
        stride: u32,
        /// That of the array, if the index has to stay below it.
        length: Option<u64>,
    },
}

pub(crate) struct Types<'m> {
    layout: Layout<'m>,
    /// The types whose members are all known to have a size.
    sized: RefCell<FxHashSet<llvm::Type<'m>>>,
}

impl<'m> Types<'m> {
    pub fn new(layout: Layout<'m>) -> Self {
        Self { layout, sized: RefCell::default() }
    }

    pub fn size(&self, ty: llvm::Type<'m>) -> Result<u32> {
        self.check_sized(ty)?;
        Ok(self.layout.size(ty) as u32)
    }

    pub fn align(&self, ty: llvm::Type<'m>) -> Result<u32> {
        self.check_sized(ty)?;
        Ok(self.layout.align(ty))
    }

    fn check_sized(&self, ty: llvm::Type<'m>) -> Result<()> {
        if self.sized.borrow().contains(&ty) {
            return Ok(());
        }
        match ty.kind() {
            Kind::Int(_) | Kind::Float(_) | Kind::Event | Kind::Image(Some(_)) | Kind::Sampler => {}
            Kind::Pointer(_) if self.layout.size(ty) == 8 => {}
            Kind::Pointer(_) => {
                return Err(Cause::unsupported("a pointer that is not 64 bits wide"));
            }
            Kind::Vector(element, _) => self.check_sized(element)?,
            Kind::Array(element, count) => check_object_size(self.size(element)?.into(), count)?,
            Kind::Struct(count) if ty.is_sized() => {
                (0..count).try_for_each(|index| self.check_sized(ty.field(index)))?;
            }
            _ => return Err(unsupported_type(ty)),
        }
        check_object_size(self.layout.size(ty), 1)?;
        self.sized.borrow_mut().insert(ty);
        Ok(())
    }

    /// The type and byte offset of each member of a struct, array or vector.
    pub fn members(
        &self,
        ty: llvm::Type<'m>,
    ) -> Result<impl Iterator<Item = (llvm::Type<'m>, u32)>> {
        self.check_sized(ty)?;
        let count = match ty.kind() {
            Kind::Struct(count) | Kind::Vector(_, count) => count,
            Kind::Array(element, count) if self.layout.size(element) != 0 => count as u32,
            _ => 0,
        };
        let layout = self.layout;
        Ok((0..count).map(move |index| match ty.kind() {
            Kind::Vector(element, _) | Kind::Array(element, _) => {
                (element, index * layout.size(element) as u32)
            }
            _ => (ty.field(index), layout.field_offset(ty, index) as u32),
        }))
    }

    /// What each index of a `getelementptr` does.
    pub fn steps(&self, address: llvm::Value<'m>) -> Result<Vec<Step<'m>>> {
        let mut ty = address.indexed_type();
        let mut steps = Vec::new();
        for index in address.operands().skip(1) {
            // Among vectors of indices, a field's is the same in every element.
            let is_vector = matches!(index.ty().kind(), Kind::Vector(..));
            let first =
                if is_vector && index.is_constant() { index.element(0) } else { Some(index) };
            match (ty.kind(), first.and_then(llvm::Value::constant_bits)) {
                _ if steps.is_empty() => {
                    steps.push(Step::Element { index, stride: self.size(ty)?, length: None })
                }
                (Kind::Array(element, _) | Kind::Vector(element, _), _) => {
                    let length = match ty.kind() {
                        Kind::Array(_, length @ 2..) => Some(length),
                        Kind::Array(_, 1) if is_followed(address, steps.len()) => Some(1),
                        _ => None,
                    };
                    steps.push(Step::Element { index, stride: self.size(element)?, length });
                    ty = element;
                }
                (Kind::Struct(_), Some(field)) => {
                    steps.push(Step::Field(self.layout.field_offset(ty, field as u32) as u32));
                    ty = ty.field(field as u32);
                }
                _ => return Err(Cause::unsupported(format!("the index `{index}` into `{ty}`"))),
            }
        }
        Ok(steps)
    }

    pub fn parts(&self, ty: llvm::Type<'m>) -> Result<Vec<Part>> {
        let mut parts = Vec::new();
        self.collect_parts(ty, 0, &mut parts)?;
        if parts.len() <= MAX_PARTS {
            Ok(parts)
        } else if let Kind::Vector(..) = ty.kind() {
            Err(Cause(format!("a value of type `{ty}` has too many members")))
        } else {
            Ok(vec![Part { ty: Type::POINTER, offset: 0, form: Form::Large }])
        }
    }

    pub fn is_large(&self, ty: llvm::Type<'m>) -> bool {
        matches!(ty.kind(), Kind::Array(..) | Kind::Struct(_))
            && matches!(self.parts(ty).as_deref(), Ok([Part { form: Form::Large, .. }]))
    }

    /// Whether a load promises the alignment of its type.
    pub fn is_aligned(&self, load: llvm::Value<'m>) -> bool {
        self.align(load.ty()).is_ok_and(|align| load.alignment() >= align)
    }

    /// The byte offset of the member that the path of an `extractvalue` leads to.
    pub fn member_offset(&self, mut ty: llvm::Type<'m>, path: &[u32]) -> Result<u32> {
        let mut offset = 0;
        for &index in path {
            if let Kind::Array(element, _) = ty.kind() {
                offset += index * self.size(element)?;
                ty = element;
            } else {
                offset += self.layout.field_offset(ty, index) as u32;
                ty = ty.field(index);
            }
        }
        Ok(offset)
    }

    /// The size and alignment of the object that a pointer parameter passes by value, if it does.
    pub fn by_value(&self, function: llvm::Value<'m>, index: u32) -> Result<Option<(u32, u32)>> {
        let Some(ty) = function.by_value_type(index) else { return Ok(None) };
        let stated = function.parameter_alignment(index).and_then(|align| align.try_into().ok());
        Ok(Some((self.size(ty)?, stated.unwrap_or(self.align(ty)?))))
    }

    pub fn part_types(&self, ty: llvm::Type<'m>) -> Result<Vec<Type>> {
        Ok(self.parts(ty)?.iter().map(|part| part.ty).collect())
    }

    /// Stops once there are more than [`MAX_PARTS`].
    fn collect_parts(&self, ty: llvm::Type<'m>, offset: u32, parts: &mut Vec<Part>) -> Result<()> {
        let integer = |bits: u32, container: u32, offset| {
            let form = if bits == container && bits > 1 { Form::Plain } else { Form::Narrow(bits) };
            Part { ty: Type::scalar(container), offset, form }
        };
        match ty.kind() {
            Kind::Void | Kind::Token => {}
            Kind::Event | Kind::Sampler => parts.push(integer(64, 64, offset)),
            Kind::Image(Some(_)) => {
                parts.push(Part {
                    ty: Type::POINTER,
                    offset,
                    form: Form::Pointer(Spaces::CONSTANT),
                });
            }
            Kind::Int(bits @ ..=64) | Kind::Float(bits) => {
                parts.push(integer(bits, container_bits(bits), offset));
            }
            Kind::Int(bits @ ..=128) => {
                parts.extend([integer(64, 64, offset), integer(bits - 64, 64, offset + 8)]);
            }
            Kind::Pointer(number) => {
                parts.push(Part {
                    ty: Type::POINTER,
                    offset,
                    form: Form::Pointer(spaces(number)?),
                });
            }
            Kind::Vector(..) if let Some(ty) = vector_type(ty) => {
                parts.push(Part { ty, offset, form: Form::Plain });
            }
            Kind::Vector(..) | Kind::Array(..) | Kind::Struct(_) if self.size(ty)? == 0 => {}
            Kind::Vector(..) | Kind::Array(..) | Kind::Struct(_) => {
                for (member, within) in self.members(ty)? {
                    self.collect_parts(member, offset + within, parts)?;
                    if parts.len() > MAX_PARTS {
                        break;
                    }
                }
            }
            _ => return Err(unsupported_type(ty)),
        }
        Ok(())
    }
}

/// Whether more data is known to follow the array that index number `position` of a `getelementptr`
/// steps into. Where none does, an array of one element may stand for a longer one.
fn is_followed(mut address: llvm::Value, mut position: usize) -> bool {
    // clang reaches the array with one instruction, and steps into it with the next.
    if position == 1 {
        address = address.operand(0);
        if address.opcode() != Some(llvm::Opcode::LLVMGetElementPtr) {
            return false;
        }
        position = address.operand_count() as usize - 1;
    }
    let is_padding = |ty: llvm::Type| match ty.kind() {
        Kind::Array(element, _) => element.kind() == Kind::Int(8),
        kind => kind == Kind::Int(8),
    };
    let (mut ty, mut is_followed) = (address.indexed_type(), false);
    for index in address.operands().take(position + 1).skip(2) {
        match (ty.kind(), index.constant_bits()) {
            (Kind::Array(element, _), _) => (ty, is_followed) = (element, true),
            (Kind::Struct(count), Some(field)) => {
                is_followed |= (field as u32 + 1..count).any(|later| !is_padding(ty.field(later)));
                ty = ty.field(field as u32);
            }
            _ => return false,
        }
    }
    is_followed
}

/// The IR's type for a vector, if it has one.
pub(crate) fn vector_type(ty: llvm::Type) -> Option<Type> {
    let Kind::Vector(element, count) = ty.kind() else { return None };
    let bits = width(element).filter(|&bits| bits <= 64)?;
    Type::new(container_bits(bits), count as usize)
}

/// Whether `ty` is a vector whose elements are packed bit by bit in memory.
pub(crate) fn is_packed(ty: llvm::Type) -> bool {
    matches!(ty.kind(), Kind::Vector(..))
        && width(ty).is_some_and(|bits| bits < 8 || !bits.is_power_of_two())
}

/// Whether `ty` is such a vector, or has one among its members.
pub(crate) fn holds_packed(ty: llvm::Type) -> bool {
    let (mut waiting, mut seen) = (vec![ty], FxHashSet::default());
    while let Some(ty) = waiting.pop() {
        match ty.kind() {
            Kind::Array(element, _) => waiting.push(element),
            Kind::Struct(count) if seen.insert(ty) => {
                waiting.extend((0..count).map(|at| ty.field(at)))
            }
            _ if is_packed(ty) => return true,
            _ => {}
        }
    }
    false
}

/// The width of a number, or of each number in a vector.
pub(crate) fn width(ty: llvm::Type) -> Option<u32> {
    match ty.scalar().kind() {
        Kind::Int(bits) | Kind::Float(bits) => Some(bits),
        _ => None,
    }
}

/// The size of the parts that hold an integer of `bits` bits.
pub(crate) fn container_bits(bits: u32) -> u32 {
    if bits == 1 { 1 } else { bits.next_power_of_two().clamp(8, 64) }
}

/// Where a pointer of one of SPIR's address spaces can point.
pub(crate) fn spaces(number: u32) -> Result<Spaces> {
    Ok(match number {
        // 7 has the built-in variables, of which each work-item gets a copy.
        0 | 7 => Space::Private.into(),
        // 5 and 6 say whether the device or the host allocated it.
        1 | 5 | 6 => Space::Global.into(),
        2 => Space::Constant.into(),
        3 => Space::Local.into(),
        4 => Spaces::GENERIC,
        _ => return Err(Cause::unsupported(format!("address space {number}"))),
    })
}

pub(crate) fn check_object_size(element_size: u64, count: u64) -> Result<()> {
    if element_size.saturating_mul(count) > MAX_OBJECT_SIZE {
        return Err(Cause::unsupported("an object of more than 2 GiB"));
    }
    Ok(())
}

pub(crate) fn unsupported_type(ty: llvm::Type) -> Cause {
    match ty.kind() {
        Kind::Image(None) => Cause("multi-sampled images are not supported".into()),
        _ => Cause::unsupported(format!("the type `{ty}`")),
    }
}
