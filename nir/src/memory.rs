//! Address spaces and the attributes of memory operations.

use bitflags::bitflags;
use strum::{Display, EnumString};

use crate::{Function, Op, Type, Value};

/// An address space. Its number is the second component of a fat pointer.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Display,
    EnumString,
    serde::Serialize,
    serde::Deserialize,
)]
#[strum(serialize_all = "snake_case")]
#[repr(u8)]
pub enum Space {
    /// Shared by all work-items. Addresses are host addresses.
    Global = 0,
    /// Shared by a work-group. Addresses are offsets.
    Local = 1,
    /// A work-item's own. Addresses are offsets.
    Private = 2,
    /// Read-only. Addresses are host addresses.
    Constant = 3,
}

impl Space {
    /// Every space, in the order of their numbers.
    pub const ALL: [Self; 4] = [Self::Global, Self::Local, Self::Private, Self::Constant];

    /// The lowest local or private address in use, since zero is null in every space.
    pub const FIRST_OFFSET: u32 = 128;

    /// A pointer packed into 64 bits keeps its space from this bit up: local is 1, private is 2,
    /// and host addresses have 0.
    pub const TAG_SHIFT: u32 = 62;

    /// The space that has this number. Like the last arm of a ladder, the last space takes the rest.
    pub fn from_number(number: u64) -> Self {
        Self::ALL[number.min(Self::Constant as u64) as usize]
    }

    /// Whether addresses in this space are the host's.
    pub fn has_host_addresses(self) -> bool {
        matches!(self, Self::Global | Self::Constant)
    }
}

bitflags! {
    /// A set of address spaces.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
    pub struct Spaces: u8 {
        /// See [`Space::Global`].
        const GLOBAL = 1 << Space::Global as u8;
        /// See [`Space::Local`].
        const LOCAL = 1 << Space::Local as u8;
        /// See [`Space::Private`].
        const PRIVATE = 1 << Space::Private as u8;
        /// See [`Space::Constant`].
        const CONSTANT = 1 << Space::Constant as u8;
        /// Where a generic pointer may point.
        const GENERIC = Self::GLOBAL.bits() | Self::LOCAL.bits() | Self::PRIVATE.bits();
    }
}

impl Spaces {
    /// The members.
    pub fn spaces(self) -> impl Iterator<Item = Space> {
        Space::ALL.into_iter().filter(move |&space| self.contains(space.into()))
    }

    /// The only member, if there is exactly one.
    pub fn single(self) -> Option<Space> {
        self.spaces().next().filter(|&space| self == space.into())
    }
}

impl From<Space> for Spaces {
    fn from(space: Space) -> Self {
        Self::from_bits_retain(1 << space as u8)
    }
}

bitflags! {
    /// Qualifiers of a memory access.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct AccessFlags: u8 {
        /// Happens exactly as written.
        const VOLATILE = 1;
        /// Must stay inside its object: otherwise it is reported, and reads zero or writes nothing.
        const CHECKED = 2;
        /// Part of a copy of bytes, among which there may be padding.
        const COPY = 4;
        /// One arm of a ladder.
        const GENERIC = 8;
        /// The words stand for a vector of bytes, which is how a check divides them.
        const OF_BYTES = 16;
        /// Likewise, for a vector of 16-bit components.
        const OF_SHORTS = 32;
        /// Is to a [shadow](crate::ShadowLayout), which no other access can reach. If it strays,
        /// nothing is reported.
        const SHADOW = 64;
    }
}

/// What every memory access states.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    align_log2: u8,
    /// The qualifiers.
    pub flags: AccessFlags,
}

impl Access {
    /// A plain access to an address that the program promises is a multiple of `bytes`.
    pub fn aligned(bytes: u32) -> Self {
        Self { align_log2: bytes.max(1).trailing_zeros() as u8, flags: AccessFlags::empty() }
    }

    /// The promised alignment, in bytes.
    pub fn align(self) -> u32 {
        1 << self.align_log2
    }

    /// The same access with `flags` added.
    pub fn with(self, flags: AccessFlags) -> Self {
        Self { flags: self.flags | flags, ..self }
    }

    /// The access to the part that starts `offset` bytes in.
    pub fn at_offset(self, offset: u32) -> Self {
        Self { align_log2: self.align_log2.min(offset.trailing_zeros() as u8), ..self }
    }

    /// See [`AccessFlags::CHECKED`].
    pub fn is_checked(self) -> bool {
        self.flags.contains(AccessFlags::CHECKED)
    }

    /// See [`AccessFlags::SHADOW`].
    pub fn is_shadow(self) -> bool {
        self.flags.contains(AccessFlags::SHADOW)
    }

    /// See [`AccessFlags::VOLATILE`].
    pub fn is_volatile(self) -> bool {
        self.flags.contains(AccessFlags::VOLATILE)
    }
}

/// The work-items that an atomic, fence or barrier concerns.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Display,
    EnumString,
    serde::Serialize,
    serde::Deserialize,
)]
#[strum(serialize_all = "snake_case")]
#[allow(missing_docs)]
pub enum Scope {
    WorkItem,
    SubGroup,
    WorkGroup,
    Device,
    AllDevices,
}

/// A C11 memory order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
#[allow(missing_docs)]
pub enum MemoryOrder {
    Relaxed,
    Acquire,
    Release,
    AcqRel,
    SeqCst,
}

impl MemoryOrder {
    /// Whether it is an acquire, or stronger.
    pub fn acquires(self) -> bool {
        matches!(self, Self::Acquire | Self::AcqRel | Self::SeqCst)
    }

    /// Whether it is a release, or stronger.
    pub fn releases(self) -> bool {
        matches!(self, Self::Release | Self::AcqRel | Self::SeqCst)
    }
}

/// What an atomic does. All but `Store` give the old value.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Display,
    EnumString,
    serde::Serialize,
    serde::Deserialize,
)]
#[strum(serialize_all = "lowercase")]
#[allow(missing_docs)]
#[non_exhaustive]
pub enum AtomicOp {
    Load,
    Store,
    Exchange,
    /// Takes the new value, then the value to compare with.
    CompareExchange,
    IAdd,
    IAnd,
    IOr,
    IXor,
    IMin,
    IMax,
    UMin,
    UMax,
    FAdd,
    FMin,
    FMax,
}

impl AtomicOp {
    /// How many data operands it takes.
    pub fn arity(self) -> usize {
        match self {
            Self::Load => 0,
            Self::CompareExchange => 2,
            _ => 1,
        }
    }

    /// The operation that combines the old value with the operand, for those that do so.
    pub fn combiner(self) -> Option<crate::AluOp> {
        use crate::AluOp;
        Some(match self {
            Self::Load | Self::Store | Self::Exchange | Self::CompareExchange => return None,
            Self::IAdd => AluOp::IAdd,
            Self::IAnd => AluOp::IAnd,
            Self::IOr => AluOp::IOr,
            Self::IXor => AluOp::IXor,
            Self::IMin => AluOp::IMin,
            Self::IMax => AluOp::IMax,
            Self::UMin => AluOp::UMin,
            Self::UMax => AluOp::UMax,
            Self::FAdd => AluOp::FAdd,
            Self::FMin => AluOp::FMin,
            Self::FMax => AluOp::FMax,
        })
    }
}

/// An atomic operation on one 32- or 64-bit scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Atomic {
    /// What it does.
    pub op: AtomicOp,
    /// What it orders.
    pub order: MemoryOrder,
    /// For whom it is atomic.
    pub scope: Scope,
}

/// An ordering of memory accesses, alone or as part of a barrier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fence {
    /// The spaces whose accesses are ordered.
    pub spaces: Spaces,
    /// In which direction.
    pub order: MemoryOrder,
    /// For whom.
    pub scope: Scope,
}

/// The operands of an [`Op::Load`], [`Op::Store`] or [`Op::Atomic`], by name.
#[derive(Clone, Copy, Debug)]
pub struct MemoryAccess<'f> {
    /// The space accessed.
    pub space: Space,
    /// Alignment and qualifiers.
    pub access: Access,
    /// The type read or written.
    pub ty: Type,
    /// The value stored, or the atomic's operands.
    pub data: &'f [Value],
    /// The address is `base + offset`.
    pub base: Value,
    /// A byte offset from `base`.
    pub offset: Value,
    /// For a checked access, the bytes of the object that starts at `base`.
    pub size: Option<Value>,
}

impl MemoryAccess<'_> {
    /// The bytes that are checked as one, on a target whose accesses have `memory_width` components.
    pub fn chunk_bytes(&self, memory_width: usize) -> u32 {
        let component = if self.access.flags.contains(AccessFlags::OF_BYTES) {
            1
        } else if self.access.flags.contains(AccessFlags::OF_SHORTS) {
            2
        } else {
            self.ty.element().bytes()
        };
        self.ty.bytes().min(component * memory_width as u32)
    }
}

impl Function {
    /// The operands of `inst`, if it is a memory intrinsic.
    pub fn memory_access(&self, inst: Value) -> Option<MemoryAccess<'_>> {
        let (space, access, data_count) = match self.op(inst) {
            Op::Load(space, access) => (space, access, 0),
            Op::Store(space, access) => (space, access, 1),
            Op::Atomic(space, access, atomic) => (space, access, atomic.op.arity()),
            _ => return None,
        };
        let (data, address) = self.args(inst).split_at_checked(data_count)?;
        let (base, offset, size) = match *address {
            [base, offset] if !access.is_checked() => (base, offset, None),
            [base, offset, size] if access.is_checked() => (base, offset, Some(size)),
            _ => return None,
        };
        let ty = self.ty(data.first().copied().unwrap_or(inst));
        Some(MemoryAccess { space, access, ty, data, base, offset, size })
    }
}
