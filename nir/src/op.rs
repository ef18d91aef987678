//! What an instruction does.

use bitflags::bitflags;
use cranelift_entity::entity_impl;
use strum::{Display, EnumString};

use crate::{
    Access, AluOp, Atomic, Builtin, Collective, Conversion, Fence, FuncId, GlobalId, ImageOp,
    ImageShape, Lookup, Note, Probe, Scope, Space, Spaces, SubGroupOp, Var,
};

/// An instruction's operation, with its constant attributes. Operands are listed in brackets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Op {
    /// The same bits in every component: see [`Function::as_const`](crate::Function::as_const).
    /// Constants belong to the function, not to a block.
    Const,
    /// A block's parameter: each edge into the block passes its value.
    Phi,
    /// A byte of zero that the `uninit` check counts as uninitialised. The number keeps passes from
    /// taking two for equal.
    Undefined(u32),

    /// A row of the ALU table, applied to each component.
    Alu(AluOp),
    /// `[value]`: converts each component to the result's size.
    Convert(Conversion),
    /// `[scalar...]`: makes a vector.
    Vec,
    /// `[vector]`: takes one component.
    Extract(u8),
    /// A built-in function that `lower` expands.
    Builtin(Builtin),
    /// An operation of the whole work-group, which `lower` expands.
    Collective(Collective),
    /// An operation across the active lanes of a sub-group.
    SubGroup(SubGroupOp),
    /// An operation on an image, which `lower` expands.
    Image(ImageOp, ImageShape),
    /// A shader's filtered read of an image, which `lower` expands.
    Texture(Lookup),

    /// Starts a deref chain at one of the function's variables.
    DerefVar(Var),
    /// Starts a deref chain at one of the module's variables.
    DerefGlobal(GlobalId),
    /// `[pointer, index]`: starts a deref chain at a fat pointer plus a 64-bit index times a stride.
    DerefPtrAsArray(u32),
    /// `[deref, index]`: steps by a 64-bit index times a stride.
    DerefArray(u32),
    /// `[deref]`: steps to the field at a byte offset.
    DerefStruct(u32),
    /// `[deref, object]`: the same place, known to belong in the object `(base, size)`.
    DerefBounded,
    /// `[deref]`: the fat pointer to a place.
    AddressFromDeref,
    /// `[pointer]`: the 64 bits that stand for a pointer in memory and as an integer.
    PackPointer,
    /// `[bits]`: the fat pointer, into one of these spaces, that 64 bits stand for.
    UnpackPointer(Spaces),
    /// `[deref]`: reads a place.
    LoadDeref(Access),
    /// `[value, deref]`: writes a place.
    StoreDeref(Access),
    /// `[operand..., deref]`: updates a place atomically.
    AtomicDeref(Access, Atomic),
    /// `[to, from, bytes]`: copies between places, which may overlap.
    CopyDeref(Access),
    /// `[byte, to, bytes]`: repeats a byte.
    FillDeref(Access),

    /// `[base, offset, size if checked]`: reads one space. See [`MemoryAccess`](crate::MemoryAccess).
    Load(Space, Access),
    /// `[value, base, offset, size if checked]`: writes one space.
    Store(Space, Access),
    /// `[operand..., base, offset, size if checked]`: updates one space atomically.
    Atomic(Space, Access, Atomic),
    /// The host address of a global or constant variable of the module.
    GlobalAddress(GlobalId),
    /// `[address, space]`: `(base, size)` of the live object there, or a size of zero.
    FindObject,
    /// `[base, size]`: the same of the [shadow](crate::ShadowLayout) of an object in host memory.
    FindShadow,

    /// Reads the kernel's argument block at a byte offset.
    LoadArg(u32),
    /// The fat pointer whose address and object size are at a byte offset in the argument block.
    ArgPointer(Space, u32),
    /// An id or a size of the launch.
    System(SystemValue),
    /// Waits for all work-items of a sub-group or work-group, and orders their accesses.
    Barrier(Scope, Fence),
    /// Orders this work-item's accesses.
    Fence(Fence),
    /// Gives a token for the loop that this block is the header of.
    LoopHeader,
    /// `[token]`: the source has this block inside that loop, though it lies on a way out. See
    /// [`Function::mark_source_loops`](crate::Function::mark_source_loops).
    InLoop,
    /// Reports that the work-item came to code marked unreachable.
    ReportUnreachable,
    /// `[address]`: prints the call of `printf` that the private variable there records, and gives
    /// its 32-bit result. The record is 64-bit words: the format's address, and for each argument
    /// its bits, its number of components, and then each component.
    Print,
    /// `[address]`: reports a failed assertion. The record is as for [`Op::Print`], of the operands of
    /// [`Builtin::AssertFail`].
    ReportAssert,
    /// The nanoseconds on a clock that never goes back, in 64 bits.
    Clock,
    /// A call into the runtime's checkers.
    Probe(Probe),
    /// Tells the checks something of the source, and does nothing.
    Note(Note),

    /// `[argument...]`: calls a function. Its results are taken with [`Op::CallResult`].
    Call(FuncId),
    /// `[call]`: one of a call's results. Comes straight after the call and its other results.
    CallResult(u32),

    /// Reads a register. Registers are mutable, start at zero, and only live between passes.
    LoadReg(Reg),
    /// `[value]`: writes a register.
    StoreReg(Reg),
    /// `[value]`: keeps a scalar for a later [`Region`](crate::Region).
    Save(Slot),
    /// Reads what an earlier region saved.
    Restore(Slot),
    /// `[value]`: keeps a scalar for a later pass of a [multipass](crate::Kernel::is_multipass) kernel.
    SaveIntermediate(Intermediate),
    /// Reads the scalar that this work-item last kept there.
    RestoreIntermediate(Intermediate),
}

/// A mutable register of a function: see [`Op::LoadReg`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Reg(u32);
entity_impl!(Reg, "r");

/// Where a value waits between regions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C, packed)]
pub struct Slot {
    /// The slot's number within the kernel.
    pub index: u32,
    /// Whether all work-items of a group hold the same value, so that one copy serves.
    pub uniform: bool,
}

/// Where a scalar waits between passes. Each work-item has its own buffers, of four 32-bit words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C, packed)]
pub struct Intermediate {
    /// The word, counting through all buffers. A 64-bit scalar also takes the next.
    pub word: u32,
    /// Whether only the checks need it, so that no limit counts it.
    pub is_for_checks: bool,
}

impl Intermediate {
    /// The words in a buffer.
    pub const BUFFER_WORDS: u32 = 4;
    /// The most buffers that a kernel may have.
    pub const MAX_BUFFERS: u32 = 1 << 20;

    /// The buffer that it lies in.
    pub fn buffer(self) -> u32 {
        self.word / Self::BUFFER_WORDS
    }
}

/// A dimension of the launch.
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
pub enum Axis {
    X,
    Y,
    Z,
}

impl Axis {
    /// The three dimensions, in order.
    pub const ALL: [Self; 3] = [Self::X, Self::Y, Self::Z];
}

/// An id or size that the launch provides. Unused dimensions have size one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SystemValue {
    /// The work-item's place in its group: 32 bits.
    LocalId(Axis),
    /// The size of this group, which at the edge of a range may be short: 32 bits.
    LocalSize(Axis),
    /// The group size that was asked for: 32 bits.
    EnqueuedLocalSize(Axis),
    /// The group's place in the range: 64 bits.
    GroupId(Axis),
    /// The number of groups: 64 bits.
    NumGroups(Axis),
    /// The number of work-items: 64 bits.
    GlobalSize(Axis),
    /// The first global id: 64 bits.
    GlobalOffset(Axis),
    /// The number of dimensions in use: 32 bits.
    WorkDim,
    /// The sub-group's number in its group: 32 bits. Sub-groups take work-items by linear id.
    SubGroupId,
    /// The work-item's place in its sub-group: 32 bits.
    SubGroupLane,
    /// The target's sub-group size, until `lower` puts it in: 32 bits.
    SubGroupSize,
}

impl SystemValue {
    /// The type that it has.
    pub fn ty(self) -> crate::Type {
        match self {
            Self::GroupId(_) | Self::NumGroups(_) | Self::GlobalSize(_) | Self::GlobalOffset(_) => {
                crate::Type::B64
            }
            _ => crate::Type::B32,
        }
    }
}

bitflags! {
    /// What an operation does besides computing its result from its operands.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Effects: u8 {
        /// The result depends on memory or another state that the kernel can change.
        const READS = 1;
        /// Changes such a state.
        const WRITES = 2;
        /// May report a fault, so it happens exactly when the program says so.
        const REPORTS = 4;
        /// Involves other work-items: never moved, merged or copied across divergent control flow.
        const CONVERGENT = 8;
        /// The result may differ between work-items even when no operand does.
        const VARIES = 16;
    }
}

impl Op {
    /// The facts that passes and analyses go by.
    // No wildcard, so that a new operation cannot be pure by default.
    #[deny(clippy::wildcard_enum_match_arm)]
    pub fn effects(self) -> Effects {
        let of_access = |access: Access| {
            let mut effects = Effects::empty();
            effects.set(Effects::REPORTS, access.is_checked() && !access.is_shadow());
            effects.set(Effects::WRITES | Effects::VARIES, access.is_volatile());
            effects
        };
        let updates = Effects::READS | Effects::WRITES;
        match self {
            Self::Load(Space::Private, access) | Self::LoadDeref(access) => {
                Effects::READS | Effects::VARIES | of_access(access)
            }
            Self::Load(_, access) => Effects::READS | of_access(access),
            Self::Store(_, access) | Self::StoreDeref(access) | Self::FillDeref(access) => {
                Effects::WRITES | of_access(access)
            }
            Self::Atomic(_, access, _) | Self::AtomicDeref(access, _) | Self::CopyDeref(access) => {
                updates | Effects::VARIES | of_access(access)
            }
            Self::Fence(_) => updates,
            Self::Clock => updates | Effects::VARIES,
Self::Print | Self::ReportAssert | Self::Image(..) | Self::Texture(_) | Self::Probe(_) => {
                updates | Effects::REPORTS | Effects::VARIES
            }
            // Some are ids.
            Self::Builtin(builtin) if !builtin.accesses_memory() => Effects::VARIES,
            Self::Barrier(..) | Self::Call(_) | Self::Builtin(_) | Self::Collective(_) => {
                Effects::all()
            }
            Self::CallResult(_) | Self::LoadReg(_) | Self::RestoreIntermediate(_) => {
                Effects::READS | Effects::VARIES
            }
            Self::StoreReg(_) | Self::Save(_) | Self::SaveIntermediate(_) => Effects::WRITES,
            Self::ReportUnreachable => Effects::REPORTS,
            Self::SubGroup(_) => Effects::CONVERGENT | Effects::VARIES,
            Self::System(
                SystemValue::LocalId(_) | SystemValue::SubGroupId | SystemValue::SubGroupLane,
            )
            | Self::Restore(Slot { uniform: false, .. }) => Effects::VARIES,
            Self::LoopHeader => Effects::CONVERGENT,
            Self::InLoop => Effects::CONVERGENT | Effects::WRITES,
            Self::Const
            | Self::Phi
            | Self::Undefined(_)
            | Self::Note(_)
            | Self::Alu(_)
            | Self::Convert(_)
            | Self::Vec
            | Self::Extract(_)
            | Self::DerefVar(_)
            | Self::DerefGlobal(_)
            | Self::DerefPtrAsArray(_)
            | Self::DerefArray(_)
            | Self::DerefStruct(_)
            | Self::DerefBounded
            | Self::AddressFromDeref
            | Self::PackPointer
            | Self::UnpackPointer(_)
            | Self::GlobalAddress(_)
            // No object comes or goes during a launch.
            | Self::FindObject
            | Self::FindShadow
            | Self::LoadArg(_)
            | Self::ArgPointer(..)
            | Self::System(
                SystemValue::LocalSize(_)
                | SystemValue::EnqueuedLocalSize(_)
                | SystemValue::GroupId(_)
                | SystemValue::NumGroups(_)
                | SystemValue::GlobalSize(_)
                | SystemValue::GlobalOffset(_)
                | SystemValue::WorkDim
                | SystemValue::SubGroupSize,
            )
            | Self::Restore(Slot { uniform: true, .. }) => Effects::empty(),
        }
    }

    /// Whether equal operands give an equal result anywhere, with no effect: such an instruction
    /// may be merged with its twin, moved, or run where the program would not have run it.
    pub fn is_pure(self) -> bool {
        self != Self::Phi && (self.effects() - Effects::VARIES).is_empty()
    }

    /// Whether the instruction must stay even when its result is unused.
    pub fn has_side_effects(self) -> bool {
        self.effects().intersects(Effects::WRITES | Effects::REPORTS)
    }

    /// Whether it depends on which work-items make up a sub-group.
    pub fn concerns_sub_group(self) -> bool {
        use SystemValue::{SubGroupId, SubGroupLane, SubGroupSize};
        matches!(
            self,
            Self::SubGroup(_)
                | Self::Barrier(Scope::SubGroup, _)
                | Self::System(SubGroupId | SubGroupLane | SubGroupSize)
        )
    }

    /// Whether this is a barrier for the whole work-group.
    pub fn is_group_barrier(self) -> bool {
        matches!(self, Self::Barrier(scope, _) if scope >= Scope::WorkGroup)
    }

    /// The attributes of a memory access, through a deref or not.
    pub fn access_mut(&mut self) -> Option<&mut Access> {
        match self {
            Self::LoadDeref(access)
            | Self::StoreDeref(access)
            | Self::AtomicDeref(access, _)
            | Self::CopyDeref(access)
            | Self::FillDeref(access)
            | Self::Load(_, access)
            | Self::Store(_, access)
            | Self::Atomic(_, access, _) => Some(access),
            _ => None,
        }
    }

    /// See [`Self::access_mut`].
    pub fn access(mut self) -> Option<Access> {
        self.access_mut().copied()
    }
}
