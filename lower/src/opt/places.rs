//! What the passes over loads and stores remember of an access.

use trefoil_nir::analysis::Place;
use trefoil_nir::{Function, Op, Type, Value};

use super::Facts;

/// How many accesses are remembered at once, which keeps those passes linear.
pub const MOST_KNOWN: usize = 64;

/// A load or store that is not volatile. Two are equal if they touch the same bytes, as the same
/// type and under the same check.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct PlainAccess {
    operands: (Value, Value, Option<Value>),
    ty: Type,
    place: Place,
}

impl PlainAccess {
    pub fn of(func: &Function, inst: Value) -> Option<Self> {
        let at = func.memory_access(inst)?;
        let is_plain = !at.access.is_volatile() && !matches!(func.op(inst), Op::Atomic(..));
        let operands = (at.base, at.offset, at.size);
        is_plain.then(|| Self { operands, ty: at.ty, place: Place::of(func, &at) })
    }

    pub fn is_checked(&self) -> bool {
        self.operands.2.is_some()
    }

    pub fn may_overlap(&self, other: &Self, facts: &Facts<'_>) -> bool {
        self.place.may_overlap(&other.place, facts.are_buffers_disjoint)
    }
}

/// The entries that every list has.
pub fn keep_common<'a, T: Clone + PartialEq + 'a>(
    mut lists: impl Iterator<Item = &'a Vec<T>>,
) -> Vec<T> {
    let mut common = lists.next().cloned().unwrap_or_default();
    lists.for_each(|list| common.retain(|entry| list.contains(entry)));
    common
}
