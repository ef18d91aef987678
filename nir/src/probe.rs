//! The calls by which an instrumented kernel tells the runtime's checkers what it does.

use strum::{Display, EnumString};

use crate::{Builder, Fault, Formula, Op, Progress, Scope, Space, Spaces, Type, Value};

/// Something that each active lane tells or asks the runtime. Operands and results have 64 bits.
///
/// An address of zero stands for an access that its bounds check drops.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub enum Probe {
    /// `[x, y]`: a test in the kernel has found a fault.
    Fault(Fault, Formula),
    /// `[address]`: an access, which was promised this alignment in bytes.
    Access(Touch, Span, u8),
    /// `[address]`: gives zero. Only in IR from before shadows were [memory](crate::ShadowLayout).
    LoadShadow(Span),
    /// `[address, bits]`: does nothing. Likewise.
    StoreShadow(Span),
    /// `[value]`, of any type: it must be initialised. `lower` turns this into a test.
    Use(Usage),
    /// Such a test has failed.
    Uninitialized(Usage),
    /// The work-item has passed a barrier for this scope, which fences these spaces.
    Barrier(Scope, Spaces),
    /// A release fence.
    Release(Scope),
    /// An acquire fence.
    Acquire(Scope),
    /// `[address]`: comes before an atomic write. The scope is that of its release, if it is one.
    Publish(Space, Option<Scope>),
    /// `[address]`: comes after an atomic read. The scope is that of its acquire, if it is one.
    Observe(Space, Option<Scope>),
    /// `[base, offset, size]`: an access, with the operands of its bounds check. It does not count
    /// if it leaves its object, or has the offset [`Watch::NOWHERE`]. A size of zero is not known.
    Watch(Watch),
    /// With the same operands: a test has found that an access lacks its alignment.
    Misaligned(Watch),
    /// `[origin]`: like [`Self::Uninitialized`], with the work-item's last
    /// [read of uninitialised memory](crate::ShadowLayout::origin).
    UninitializedFrom(Usage),
    /// `[x, y]`: something that bears on asynchronous copies.
    Copy(CopyStep),
    /// For a debugger. Only the simulator passes it on.
    Debug(Progress),
}

/// What a [`Probe::Copy`] tells. Its two operands are listed in brackets. Pointers are packed.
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
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum CopyStep {
    /// `[destination, source]` of the copy that is about to start.
    Ends,
    /// `[elements, bytes of each]` of that copy.
    Length,
    /// `[stride of the destination, stride of the source]` of that copy, in elements.
    Strides,
    /// `[event or zero, 0]`: the copy starts. Gives its event.
    Start,
    /// `[event, 0]`: the work-item waits for the copies that have this event.
    Wait,
    /// `[pointer, bytes]`: the work-item reads memory.
    Read,
    /// `[pointer, bytes]`: the work-item writes memory.
    Write,
    /// `[0, 0]`: the work-item ends.
    Exit,
}

/// An access, as [`Probe::Watch`] tells of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Watch {
    /// Its kind.
    pub touch: Touch,
    /// Its space and size.
    pub span: Span,
    /// The alignment that it was promised, in bytes.
    pub align: u8,
    /// For whom it is atomic.
    pub scope: Scope,
    /// Whether it is an atomic write that also reads.
    pub updates: bool,
}

impl Watch {
    /// The offset of an access that does not take place.
    pub const NOWHERE: u64 = u64::MAX;

    /// An access that, if it is atomic, is so for the whole device.
    pub fn new(touch: Touch, span: Span, align: u8) -> Self {
        let scope = if touch.is_atomic() { Scope::Device } else { Scope::WorkItem };
        Self { touch, span, align, scope, updates: false }
    }

    /// Whether it takes a value from memory.
    pub fn reads(self) -> bool {
        self.updates || !self.touch.writes()
    }

    /// The address for these operands, or zero if the access does not count.
    #[inline]
    pub fn address(self, base: u64, offset: u64, size: u64) -> u64 {
        let room = size.saturating_sub(u64::from(self.span.bytes) - 1);
        let counts = offset < if size == 0 { Self::NOWHERE } else { room };
        if counts { base.wrapping_add(offset) } else { 0 }
    }
}

/// The bytes that a probe is about, but for their address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Span {
    /// Where they are.
    pub space: Space,
    /// How many there are.
    pub bytes: u8,
}

/// The kind of an access.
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
#[strum(serialize_all = "snake_case")]
#[allow(missing_docs)]
pub enum Touch {
    Read,
    Write,
    AtomicRead,
    AtomicWrite,
}

impl Touch {
    /// Whether it changes memory.
    pub fn writes(self) -> bool {
        matches!(self, Self::Write | Self::AtomicWrite)
    }

    /// Whether it is atomic.
    pub fn is_atomic(self) -> bool {
        matches!(self, Self::AtomicRead | Self::AtomicWrite)
    }
}

/// What a value is used for, such that it has to be initialised.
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
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Usage {
    /// To choose a branch.
    Branch,
    /// As an address or an index.
    Address,
    /// As what is stored to global memory.
    Store,
    /// As an operand of an atomic, or as the value that it updates.
    Atomic,
    /// As an argument of `printf`.
    Print,
}

impl Probe {
    /// The types of its operands, given that of the first, and of its result.
    pub(crate) fn signature(self, first: Option<Type>) -> Option<(Vec<Type>, Type)> {
        let (operands, result) = match self {
            Self::Fault(..) | Self::Debug(_) => (2, Type::VOID),
            Self::Use(_) => return Some((vec![first?], Type::VOID)),
            Self::Access(_, Span { bytes: 1.., .. }, align) if align.is_power_of_two() => {
                (1, Type::VOID)
            }
            Self::LoadShadow(Span { bytes: 1..=8, .. }) => (1, Type::B64),
            Self::StoreShadow(Span { bytes: 1..=8, .. }) => (2, Type::VOID),
            Self::Watch(watch) | Self::Misaligned(watch)
                if watch.span.bytes > 0 && watch.align.is_power_of_two() =>
            {
                (3, Type::VOID)
            }
            Self::Watch(_) | Self::Misaligned(_) => return None,
            Self::Access(..) | Self::LoadShadow(_) | Self::StoreShadow(_) => return None,
            Self::Publish(..) | Self::Observe(..) => (1, Type::VOID),
            Self::UninitializedFrom(_) => (1, Type::VOID),
            Self::Copy(CopyStep::Start) => (2, Type::B64),
            Self::Copy(_) => (2, Type::VOID),
            _ => (0, Type::VOID),
        };
        Some((vec![Type::B64; operands], result))
    }
}

impl Builder<'_> {
    /// See [`Probe`].
    pub fn probe(&self, probe: Probe, args: &[Value]) -> Value {
        let result = probe.signature(None).map_or(Type::VOID, |(_, result)| result);
        self.emit(Op::Probe(probe), result, args)
    }
}
