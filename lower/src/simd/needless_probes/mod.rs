//! Removes the probes of accesses that can draw no report in the launches that the code will serve.
//!
//! An access can race with no other if all that may be to its object at the same time are reads like
//! it, or atomics like it, or at the same work-item's own place.

mod intervals;
mod owners;
mod roots;

use trefoil_nir::{
    FuncId, Module, Op, Probe, Rewrite, Scope, SecondaryMap, Space, Spaces, Value, Watch, rewrite,
};

use super::Specialization;
use intervals::{Intervals, find_intervals};
use owners::Sum;
use roots::{Root, RootSet, Roots};

/// What is known of some launches that lets their checks do less.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct Watching {
    /// The positions of the arguments whose every access must still be seen. Any other is aligned,
    /// allows what the kernel does, and shares no byte that the kernel writes with another.
    pub suspects: Vec<usize>,
    /// Whether the work-items all lie along x, and are at most [`Self::LONGEST_ROW`].
    pub is_one_row: bool,
}

impl Watching {
    /// See [`Self::is_one_row`].
    pub const LONGEST_ROW: u64 = 1 << 26;
}

/// What a kernel's probes may see done to one of its arguments.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub struct ArgumentUse {
    /// Whether it may be read.
    pub reads: bool,
    /// Whether it may be written.
    pub writes: bool,
    /// The alignment of its start that the probes are left to check, or zero.
    pub align: u8,
}

/// One [`Probe::Watch`].
struct Access {
    place: (FuncId, Value),
    watch: Watch,
    roots: RootSet,
    intervals: Intervals,
    /// Its offset, and how far apart those of two work-items are at least.
    spaced: Option<(Sum, u64)>,
}

impl Access {
    fn may_race(&self, other: &Self) -> bool {
        let is_local = self.watch.span.space == Space::Local;
        let sharers = if is_local { Scope::WorkGroup } else { Scope::Device };
        is_local == (other.watch.span.space == Space::Local)
            && (self.watch.touch.writes() || other.watch.touch.writes())
            && self.watch.scope.min(other.watch.scope) < sharers
            && self.roots.meets(other.roots)
            && (!is_local || self.intervals & other.intervals != 0)
            && !self.has_same_owners(other)
    }

    fn has_same_owners(&self, other: &Self) -> bool {
        let (Some((own, spacing)), Some((theirs, _))) = (&self.spaced, &other.spaced) else {
            return false;
        };
        let width = own.width_with(self.watch.span.bytes, theirs, other.watch.span.bytes);
        width.is_some_and(|width| width <= *spacing)
    }
}

fn find_accesses(module: &Module, roots: &mut Roots<'_>) -> Vec<Access> {
    let mut accesses = Vec::new();
    for (id, func) in &module.functions {
        for inst in func.insts() {
            let Op::Probe(Probe::Watch(watch)) = func.op(inst) else { continue };
            let args = func.args(inst);
            let is_checked = func.as_const(args[2]) != Some(0);
            let roots = if is_checked { roots.of((id, func), args[0]) } else { RootSet::ANY };
            let intervals = Intervals::MAX;
            accesses.push(Access { place: (id, inst), watch, roots, intervals, spaced: None });
        }
    }
    accesses
}

fn has_watches(module: &Module) -> bool {
    module.functions.values().any(|func| {
        func.insts()
            .any(|inst| matches!(func.op(inst), Op::Probe(Probe::Watch(_) | Probe::Barrier(..))))
    })
}

/// For each argument of a lowered module's first kernel. Empty if it has no probes.
pub fn argument_uses(lowered: &Module) -> Vec<ArgumentUse> {
    let Some(kernel) = lowered.kernels.first().filter(|_| has_watches(lowered)) else {
        return Vec::new();
    };
    let mut uses = vec![ArgumentUse::default(); kernel.args.len()];
    let mut roots = Roots::new(lowered, kernel);
    for Access { watch, roots: set, .. } in find_accesses(lowered, &mut roots) {
        for (position, used) in uses.iter_mut().enumerate() {
            let is_reached =
                !set.is_known() || roots.members(set).any(|root| root == Root::Argument(position));
            if is_reached && watch.span.space.has_host_addresses() {
                used.reads |= watch.reads();
                used.writes |= watch.touch.writes();
                used.align = used.align.max(watch.align);
            }
        }
    }
    uses
}

pub fn remove_needless_probes(module: &mut Module, known: &Specialization) -> bool {
    let Some((kernel, watching)) = module.kernels.first().zip(known.watching.as_ref()) else {
        return false;
    };
    if !has_watches(module) {
        return false;
    }
    let mut roots = Roots::new(module, kernel);
    let mut accesses = find_accesses(module, &mut roots);
    let intervals = find_intervals(module, kernel.function);
    for access in &mut accesses {
        let (id, inst) = access.place;
        access.intervals = intervals[id][inst];
        if let Some(local_size) = known.local_size.filter(|_| access.roots.is_known()) {
            let func = &module.functions[id];
            access.spaced = Sum::of(func, func.args(inst)[1]).and_then(|sum| {
                let spacing = sum.spacing(access.watch.span.space, local_size, watching)?;
                Some((sum, spacing))
            });
        }
    }

    let is_suspect = |access: &Access| {
        let is_suspect_root = |root| match root {
            Root::Argument(position) => watching.suspects.contains(&position),
            Root::Variable(global) => {
                access.watch.touch.writes() && module.globals[global].space == Space::Constant
            }
            Root::Descriptor(_) => true,
            Root::Placed(_) => false,
        };
        access.watch.span.space != Space::Local
            && (!access.roots.is_known() || roots.members(access.roots).any(is_suspect_root))
    };
    let mut is_kept: SecondaryMap<FuncId, SecondaryMap<Value, bool>> = SecondaryMap::new();
    let mut watched = Spaces::empty();
    for access in &accesses {
        if is_suspect(access) || accesses.iter().any(|other| access.may_race(other)) {
            is_kept[access.place.0][access.place.1] = true;
            watched |= if access.watch.span.space == Space::Local {
                Spaces::LOCAL
            } else {
                Spaces::GLOBAL
            };
        }
    }
    remove_probes(module, &is_kept, watched)
}

/// What orders accesses goes too, unless one in a space of `watched` may need it.
fn remove_probes(
    module: &mut Module,
    is_kept: &SecondaryMap<FuncId, SecondaryMap<Value, bool>>,
    watched: Spaces,
) -> bool {
    let is_atomic_order = |op| matches!(op, Op::Probe(Probe::Publish(..) | Probe::Observe(..)));
    // A barrier hands on what a work-item has acquired, whichever spaces it fences.
    let has_atomic_order = !watched.is_empty()
        && module
            .functions
            .values()
            .any(|func| func.insts().any(|inst| is_atomic_order(func.op(inst))));
    let mut changed = false;
    for (id, func) in &mut module.functions {
        changed |= rewrite(func, |b, inst| {
            let is_needed = match b.op(inst) {
                Op::Probe(Probe::Watch(_)) => is_kept[id][inst],
                // That of a sub-group is also checked for divergence.
                Op::Probe(Probe::Barrier(waiting, spaces)) => {
                    waiting < Scope::WorkGroup || has_atomic_order || spaces.intersects(watched)
                }
                Op::Probe(Probe::Release(_) | Probe::Acquire(_)) => has_atomic_order,
                op => has_atomic_order || !is_atomic_order(op),
            };
            if is_needed { Rewrite::Keep } else { Rewrite::Remove }
        });
    }
    changed
}
