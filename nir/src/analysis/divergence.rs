//! Which values differ between the lanes that run together, and where lanes part.
//!
//! This runs the engines' rule, "the earliest block with waiting lanes goes next", on sets of
//! blocks instead of lanes. The sets are the deferred edges of partial linearisation (Moll and
//! Hack, 2018), and a phi varies exactly when lanes can reach it at different times.

use cranelift_entity::{EntityRef, SecondaryMap};
use smallvec::SmallVec;

use super::block_sets::{BlockSet, BlockSets};
use super::ordered_writes::OrderedWrites;
use crate::{Block, Effects, Function, Op, Value};

/// The divergence of a function in engine form: see [`Function::validate_engine_form`].
#[derive(Clone, Debug)]
pub struct Divergence {
    varying: SecondaryMap<Value, bool>,
    sets: BlockSets,
    waiting: SecondaryMap<Block, BlockSet>,
    may_be_empty: SecondaryMap<Block, bool>,
    is_join: SecondaryMap<Block, bool>,
}

/// What runs next, once lanes have been sent to some blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handover {
    /// The earliest block that may have lanes.
    pub next: Block,
    /// Whether it is sure to have some.
    pub has_lanes: bool,
}

impl Divergence {
    /// Analyses `func`. `varies` is asked about the parameters, and about each instruction whose
    /// operation has [`Effects::VARIES`]; it may know that the lanes in question agree on one.
    pub fn new(func: &Function, varies: impl Fn(Value) -> bool) -> Self {
        Self::with_exceptions(func, varies, |_| false)
    }

    /// The same, where lanes are known to `agree` on some instructions though their operands vary.
    pub fn with_exceptions(
        func: &Function,
        varies: impl Fn(Value) -> bool,
        agree: impl Fn(Value) -> bool,
    ) -> Self {
        let is_source = |value| {
            let op = func.op(value);
            (op == Op::Phi || op.effects().contains(Effects::VARIES)) && varies(value)
        };
        Self::from_sources(func, is_source, agree)
    }

    /// `is_source` says which parameters and instructions vary whatever their operands are.
    fn from_sources(
        func: &Function,
        is_source: impl Fn(Value) -> bool,
        agree: impl Fn(Value) -> bool,
    ) -> Self {
        let mut this = Self {
            varying: SecondaryMap::new(),
            sets: BlockSets::new(),
            waiting: SecondaryMap::new(),
            may_be_empty: SecondaryMap::new(),
            is_join: SecondaryMap::new(),
        };
        func.params().iter().for_each(|&param| this.varying[param] = is_source(param));
        let mut index = 0;
        while index < func.blocks.len() {
            let block = Block::new(index);
            for &inst in &func.blocks[block].insts {
                // What lanes bring to a sub-group operation does not make its result vary.
                let brought = usize::from(matches!(func.op(inst), Op::SubGroup(_)));
                this.varying[inst] = is_source(inst)
                    || (func.args(inst)[brought..].iter().any(|&arg| this.varying[arg])
                        && !agree(inst));
            }
            // A loop is gone over again until its header learns nothing new.
            index = this.leave(func, block).map_or(index + 1, Block::index);
        }
        this
    }

    /// Analyses `func` for lanes that agree on nothing but the launch and their work-group.
    pub fn of_work_group(func: &Function) -> Self {
        Self::of_work_group_with(func, false)
    }

    /// The same, where it may be known that no two pointer arguments share a byte.
    ///
    /// A work-group's lanes do not run at one time, so its loads from one address only agree if
    /// nothing can write there in between.
    pub fn of_work_group_with(func: &Function, are_buffers_disjoint: bool) -> Self {
        let writes = OrderedWrites::of(func);
        let is_source = |value| {
            let op = func.op(value);
            op == Op::Phi
                || op.effects().contains(Effects::VARIES)
                || writes.may_change(func, value, are_buffers_disjoint)
        };
        Self::from_sources(func, is_source, |_| false)
    }

    /// Whether the active lanes may hold different values.
    pub fn is_varying(&self, value: Value) -> bool {
        self.varying[value]
    }

    /// The later blocks where other lanes may be waiting while `block` runs, earliest first.
    pub fn waiting(&self, block: Block) -> &[Block] {
        self.sets.get(self.waiting[block])
    }

    /// Whether all the lanes that entered the function run `block` together.
    pub fn is_convergent(&self, block: Block) -> bool {
        self.waiting(block).is_empty()
    }

    /// Whether the lanes that run `block` together may have come to it at different times.
    pub fn is_join(&self, block: Block) -> bool {
        self.is_join[block]
    }

    /// Whether the turn of `block` can come with no lane there. It then passes to the first of
    /// [`Self::waiting`].
    pub fn may_be_empty(&self, block: Block) -> bool {
        self.may_be_empty[block] && !self.is_convergent(block)
    }

    /// What runs after `block` has sent its lanes to `targets`.
    pub fn handover(&self, block: Block, targets: &[Block]) -> Option<Handover> {
        let next = *targets.iter().chain(self.waiting(block).first()).min()?;
        let has_lanes = !targets.is_empty() && targets.iter().all(|&target| target == next);
        Some(Handover { next, has_lanes })
    }

    /// Passes the facts of `block` on. Returns a loop header whose facts changed.
    fn leave(&mut self, func: &Function, block: Block) -> Option<Block> {
        let terminator = &func.blocks[block].terminator;
        let parts = terminator.selector().is_some_and(|selector| self.varying[selector]);
        let mut targets: SmallVec<[Block; 4]> = terminator.successors().collect();
        targets.sort_unstable();
        let is_repeated = |target: Block| {
            targets.get(targets.partition_point(|&other| other < target) + 1) == Some(&target)
        };

        if self.may_be_empty(block) {
            self.hand_over(block, &[]);
        }
        let mut changed = false;
        for edge in terminator.edges() {
            let joins = self.waiting(block).binary_search(&edge.target).is_ok()
                || (parts && is_repeated(edge.target));
            self.is_join[edge.target] |= joins;
            for (&phi, &arg) in func.blocks[edge.target].phis.iter().zip(&edge.args) {
                if !self.varying[phi] && (joins || self.varying[arg]) {
                    self.varying[phi] = true;
                    changed = true;
                }
            }
            if !parts {
                changed |= self.hand_over(block, &[edge.target]);
            }
        }
        if parts {
            self.hand_over(block, &targets);
        }
        targets.first().copied().filter(|&target| changed && target <= block)
    }

    /// Passes on where lanes wait to the block that runs next, and says whether that is news to it.
    fn hand_over(&mut self, block: Block, targets: &[Block]) -> bool {
        let Some(Handover { next, has_lanes }) = self.handover(block, targets) else {
            return false;
        };
        let still_waiting = self.sets.after(self.waiting[block], next);
        let merged = self.sets.union_after([self.waiting[next], still_waiting], next);
        let merged = self.sets.with(merged, targets.iter().copied().filter(|&at| at != next));
        self.may_be_empty[next] |= !has_lanes;
        let grew = self.sets.get(merged).len() > self.waiting(next).len();
        self.waiting[next] = merged;
        grew
    }
}
