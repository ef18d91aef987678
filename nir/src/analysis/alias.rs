//! Which accesses can touch the same bytes, judging by their spaces and objects.

use crate::{Function, MemoryAccess, Op, Space};

/// The memory that an access is confined to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reach {
    /// Global for constant too, since both have the host's addresses.
    space: Space,
    /// What gives the address of its object, if that is one argument or variable.
    object: Option<Op>,
}

impl Reach {
    /// Only a checked access is known to stay in the object that its base names.
    pub fn of(func: &Function, at: &MemoryAccess<'_>) -> Self {
        let is_named = |op: &Op| matches!(op, Op::LoadArg(_) | Op::GlobalAddress(_) | Op::Const(_));
        Self {
            space: if at.space.has_host_addresses() { Space::Global } else { at.space },
            object: at.size.map(|_| func.op(at.base)).filter(is_named),
        }
    }

    /// `are_buffers_disjoint` says that no two pointer arguments share a byte.
    pub fn may_overlap(self, other: Self, are_buffers_disjoint: bool) -> bool {
        self.space == other.space
            && match self.object.zip(other.object) {
                Some((Op::LoadArg(_), Op::LoadArg(_)))
                    if self.space == Space::Global && !are_buffers_disjoint =>
                {
                    true
                }
                Some((own, others)) => own == others,
                None => true,
            }
    }
}
