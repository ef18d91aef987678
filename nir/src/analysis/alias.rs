//! Which accesses can touch the same bytes, judging by their spaces, objects and offsets.

use super::upper_bound;
use crate::{AluOp, Function, GlobalId, Kernel, MemoryAccess, Op, Space, Value};

/// An argument or variable that accesses start from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Root {
    /// The pointer at this offset in the argument block.
    Argument(u32),
    Variable(GlobalId),
    /// The local or private variable at this address.
    Placed(u64),
}

/// The memory that an access is confined to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reach {
    /// Global for constant too, since both have the host's addresses.
    space: Space,
    is_shadow: bool,
    root: Option<Root>,
}

impl Reach {
    /// Only a checked access is known to stay in the object that its base names.
    pub fn of(func: &Function, at: &MemoryAccess<'_>) -> Self {
        let root = match func.op(at.base) {
            _ if at.size.is_none() => None,
            Op::LoadArg(offset) => Some(Root::Argument(offset)),
            Op::GlobalAddress(global) => Some(Root::Variable(global)),
            _ => func.as_const(at.base).map(Root::Placed),
        };
        let space = if at.space.has_host_addresses() { Space::Global } else { at.space };
        Self { space, is_shadow: at.access.is_shadow(), root }
    }

    /// `are_buffers_disjoint` says that no two pointer arguments share a byte.
    pub fn may_overlap(self, other: Self, are_buffers_disjoint: bool) -> bool {
        self.space == other.space
            && self.is_shadow == other.is_shadow
            && match self.root.zip(other.root) {
                Some((Root::Argument(_), Root::Argument(_)))
                    if self.space == Space::Global && !are_buffers_disjoint =>
                {
                    true
                }
                Some((own, others)) => own == others,
                None => true,
            }
    }
}

/// The bytes that one access touches, as closely as they are known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    reach: Reach,
    /// The address is the sum of these values and `displacement`.
    terms: [Option<Value>; 2],
    displacement: u64,
    bytes: u64,
    /// Where the base is a constant: an address at or before the first byte, and one past the last.
    bounds: Option<[u64; 2]>,
}

impl Place {
    /// For the access with these operands.
    pub fn of(func: &Function, at: &MemoryAccess<'_>) -> Self {
        let split = |value: Value| match (func.as_const(value), func.as_alu(value, AluOp::IAdd)) {
            (Some(bits), _) => (None, bits),
            (_, Some([rest, last])) if let Some(bits) = func.as_const(last) => (Some(rest), bits),
            _ => (Some(value), 0),
        };
        let ([base, offset], bytes) = ([at.base, at.offset].map(split), at.ty.bytes().into());
        let bounds = || {
            let start = func.as_const(at.base)?;
            let extent = match at.size {
                // An object of no bytes is one that is not known.
                Some(size) => func.as_const(size).filter(|&size| size > 0)?,
                None => {
                    upper_bound(func, at.offset, [Kernel::MAX_GROUP_SIZE; 3]).checked_add(bytes)?
                }
            };
            Some([start, start.checked_add(extent)?])
        };
        Self {
            reach: Reach::of(func, at),
            terms: [base.0, offset.0],
            displacement: base.1.wrapping_add(offset.1),
            bytes,
            bounds: bounds(),
        }
    }

    /// For two accesses of one work-item, between which no value that they use is computed again.
    pub fn may_overlap(&self, other: &Self, are_buffers_disjoint: bool) -> bool {
        let ahead = other.displacement.wrapping_sub(self.displacement);
        let are_side_by_side =
            self.terms == other.terms && ahead >= self.bytes && ahead.wrapping_neg() >= other.bytes;
        !are_side_by_side && self.may_ever_overlap(other, are_buffers_disjoint)
    }

    /// For accesses of any work-items, at any times and in any functions.
    pub fn may_ever_overlap(&self, other: &Self, are_buffers_disjoint: bool) -> bool {
        self.reach.may_overlap(other.reach, are_buffers_disjoint)
            && self.bounds.zip(other.bounds).is_none_or(|(a, b)| a[0] < b[1] && b[0] < a[1])
    }
}
