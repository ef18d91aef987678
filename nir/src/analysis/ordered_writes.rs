//! The writes that one work-item may see and another not, between two barriers and with no race.
//!
//! Only an atomic or a volatile access can order such a write: a lock, say. In a function with
//! neither, there are none.

use rustc_hash::FxHashSet;

use super::Reach;
use crate::{Function, Op, Space, Value};

pub(super) enum OrderedWrites {
    /// A call could write anywhere, and under any lock.
    Anywhere,
    To(FxHashSet<Reach>),
}

impl OrderedWrites {
    pub fn of(func: &Function) -> Self {
        let (mut written, mut can_order) = (FxHashSet::default(), false);
        for inst in func.insts() {
            let op = func.op(inst);
            if let Op::Call(_) = op {
                return Self::Anywhere;
            }
            let Some(at) = func.memory_access(inst) else { continue };
            can_order |= matches!(op, Op::Atomic(..)) || at.access.is_volatile();
            if !at.data.is_empty() {
                written.insert(Reach::of(func, &at));
            }
        }
        Self::To(if can_order { written } else { FxHashSet::default() })
    }

    /// Whether `inst` reads a place that such a write may change.
    pub fn may_change(&self, func: &Function, inst: Value, are_buffers_disjoint: bool) -> bool {
        let load = func.memory_access(inst).filter(|at| at.data.is_empty());
        let Some(load) = load.filter(|at| at.space != Space::Constant) else { return false };
        let read = Reach::of(func, &load);
        match self {
            Self::Anywhere => true,
            Self::To(all) => all.iter().any(|one| one.may_overlap(read, are_buffers_disjoint)),
        }
    }
}
