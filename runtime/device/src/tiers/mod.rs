//! Which code runs a launch: the simulator, machine code for its shape, or machine code for its
//! arguments too. Code that is on disk is used at once; `launch/pace.rs` says when more is compiled.

mod compilers;
mod habits;
#[cfg_attr(not(feature = "llvm"), path = "no_machine_code.rs")]
mod machine_code;
mod recipe;
mod record;
mod steady;
mod upgrade;

use std::sync::Arc;

use trefoil_lower::Specialization;

use crate::{Checks, Engine, Error};
pub(crate) use compilers::Compilers;
pub(crate) use habits::Habits;
pub(crate) use recipe::{Recipe, Variant, Workshop};
use record::Record;
use steady::Steadiness;
pub(crate) use upgrade::Upgrade;

/// The most shapes of launch that get machine code of their own, for one kernel. The rest share some.
const MOST_SHAPES: usize = 8;
/// The most variants with arguments compiled in, for one kernel.
const MOST_WITH_ARGUMENTS: usize = 6;
/// The most of those that a kernel's record on disk leads to, from all runs.
const MOST_REMEMBERED: usize = 32;
/// About what the simulator takes for one operation of one work-item.
const SIMULATED_OPERATION: f64 = 1e-9;
/// Work that takes machine code a few microseconds, in operations.
const QUICK_OPERATIONS: u64 = 1 << 16;

/// What a launch starts on, and what it may switch to between work-groups.
pub(crate) enum Choice {
    Settled(Arc<Variant>),
    /// Machine code that the launch waits for.
    Compile(Arc<Upgrade>),
    /// Says too whether the kernel has loops, so that a work-group could take any time.
    Simulate(Arc<Variant>, Arc<Upgrade>, bool),
    /// Machine code, and better.
    General(Arc<Variant>, Arc<Upgrade>),
}

/// The variants of one kernel.
pub(crate) struct Tiers {
    recipe: Arc<Recipe>,
    record: Record,
    simulated: Option<Arc<Variant>>,
    by_shape: Vec<Arc<Upgrade>>,
    with_arguments: Vec<Arc<Upgrade>>,
    arguments: Steadiness,
}

impl Tiers {
    pub(crate) fn new(recipe: Arc<Recipe>, record: Record) -> Self {
        Self {
            simulated: None,
            by_shape: Vec::new(),
            with_arguments: Vec::new(),
            arguments: Steadiness::new(record.steering.clone()),
            record,
            recipe,
        }
    }

    /// For a launch of `items` work-items in this shape, which names no arguments, and with this
    /// argument block. See [`Groups::is_lone`](crate::Groups::is_lone).
    pub(crate) fn choose(
        &mut self,
        shape: &Specialization,
        items: u64,
        block: &[u8],
        habits: &Habits,
        is_lone: bool,
    ) -> Result<Choice, Error> {
        if self.recipe.settings().is_simulated() {
            return Ok(Choice::Settled(self.simulated()?));
        }
        self.arguments.observe(block);
        if let Some(variant) = self.compiled_for_arguments(shape) {
            return Ok(Choice::Settled(variant));
        }
        let general = self.for_shape(shape);
        habits.note_launch(general.count_launch());
        let is_auto = self.recipe.settings().engine == Engine::Auto;
        Ok(match general.result() {
            Some(Err(_)) if is_auto => Choice::Settled(self.simulated()?),
            Some(result) => self.for_arguments(&general.known, result.clone()?),
            None if is_auto && let Some(wider) = self.compiled_for_more(shape) => {
                Choice::General(wider, general)
            }
            None if is_auto && self.is_worth_simulating(&general, items, habits, is_lone) => {
                Choice::Simulate(self.simulated()?, general, self.record.has_loops)
            }
            None => Choice::Compile(general),
        })
    }

    /// How many work-items machine code is sure to run in a few microseconds, if any.
    pub(crate) fn quick_items(&self) -> u64 {
        if self.record.has_loops { 0 } else { QUICK_OPERATIONS / self.record.operations }
    }

    pub(crate) fn simulated(&mut self) -> Result<Arc<Variant>, Error> {
        let variant =
            self.simulated.take().map_or_else(|| self.recipe.simulated().map(Arc::new), Ok)?;
        Ok(Arc::clone(self.simulated.insert(variant)))
    }

    fn is_worth_simulating(
        &self,
        general: &Upgrade,
        items: u64,
        habits: &Habits,
        is_lone: bool,
    ) -> bool {
        let settings = self.recipe.settings();
        // A rehearsal may stray where the launch itself would not, so it needs the bounds check.
        let can_rehearse = settings.checks != Checks::OFF || !self.record.has_loops;
        let seconds = items as f64 * self.record.operations as f64 * SIMULATED_OPERATION
            / settings.threads.get() as f64;
        let longest = if habits.repeats_launches() { general.patience() } else { general.cost };
        // The count is of all the code, most of which a shader's branches often leave out. So where
        // a wrong guess would be dear, the first work-groups are timed instead.
        let is_short = is_lone || seconds < longest.as_secs_f64();
        can_rehearse && is_short && !general.is_missed()
    }

    fn for_shape(&mut self, shape: &Specialization) -> Arc<Upgrade> {
        let any = Specialization::default();
        let find =
            |shape: &Specialization| self.by_shape.iter().find(|upgrade| upgrade.known == *shape);
        // A kernel's buffers fill up as a program goes on, which must not use up its shapes.
        let alike = self.by_shape.iter().filter(|it| it.known.host_shadows == shape.host_shadows);
        let wanted = if alike.count() < MOST_SHAPES { shape } else { &any };
        if let Some(upgrade) = find(shape).or_else(|| find(wanted)) {
            return Arc::clone(upgrade);
        }
        let upgrade = Upgrade::new(&self.recipe, wanted.clone(), self.record.cost);
        Arc::clone(self.by_shape.push_mut(upgrade))
    }

    /// Machine code that assumes less than `shape` says, and so can stand in for its own.
    fn compiled_for_more(&self, shape: &Specialization) -> Option<Arc<Variant>> {
        let serves = |known: &Specialization| {
            known.local_size.is_none_or(|size| shape.local_size == Some(size))
                && known.has_huge_buffers == shape.has_huge_buffers
                && known.interior_pointers == shape.interior_pointers
                && (known.watching.is_none() || known.watching == shape.watching)
                && known.host_shadows >= shape.host_shadows
                && (shape.has_no_offset || !known.has_no_offset)
                && (shape.are_buffers_disjoint || !known.are_buffers_disjoint)
        };
        let mut serving = self.by_shape.iter().filter(|upgrade| serves(&upgrade.known));
        serving.find_map(|upgrade| upgrade.result()?.clone().ok())
    }

    /// Machine code for the latest launch's arguments, if this run or an earlier one has made any.
    fn compiled_for_arguments(&mut self, shape: &Specialization) -> Option<Arc<Variant>> {
        let fits = |known: &Specialization| {
            has_shape(known, shape) && self.arguments.has(&known.arguments)
        };
        let mut own = self.with_arguments.iter().filter(|upgrade| fits(&upgrade.known));
        if let Some(variant) = own.find_map(|upgrade| upgrade.result()?.clone().ok()) {
            return Some(variant);
        }
        let position = self.record.with_arguments.iter().position(fits)?;
        let known = self.record.with_arguments.remove(position);
        let upgrade = Upgrade::new(&self.recipe, known, self.record.cost);
        let variant = upgrade.result()?.clone().ok()?;
        self.with_arguments.push(upgrade);
        Some(variant)
    }

    fn for_arguments(&mut self, shape: &Specialization, general: Arc<Variant>) -> Choice {
        let fits = |upgrade: &&Arc<Upgrade>| {
            let known = &upgrade.known;
            has_shape(known, shape)
                && self.arguments.has(&known.arguments)
                && (upgrade.is_ordered()
                    || self.arguments.steady().eq(known.arguments.iter().copied()))
        };
        if let Some(upgrade) = self.with_arguments.iter().find(fits) {
            return match upgrade.result() {
                Some(result) => Choice::Settled(result.clone().unwrap_or(general)),
                None => Choice::General(general, Arc::clone(upgrade)),
            };
        }
        let mut known = shape.clone();
        known.arguments = self.arguments.steady().collect();
        // One that no launch holds any more will never be ordered.
        let is_outdated =
            |upgrade: &Arc<Upgrade>| !upgrade.is_ordered() && Arc::strong_count(upgrade) == 1;
        if self.with_arguments.len() >= MOST_WITH_ARGUMENTS {
            self.with_arguments.retain(|upgrade| !is_outdated(upgrade));
        }
        if known.arguments.is_empty() || self.with_arguments.len() >= MOST_WITH_ARGUMENTS {
            return Choice::Settled(general);
        }
        let upgrade = Upgrade::new(&self.recipe, known, self.record.cost);
        Choice::General(general, Arc::clone(self.with_arguments.push_mut(upgrade)))
    }
}

fn has_shape(known: &Specialization, shape: &Specialization) -> bool {
    known.local_size == shape.local_size
        && known.has_no_offset == shape.has_no_offset
        && known.are_buffers_disjoint == shape.are_buffers_disjoint
        && known.has_huge_buffers == shape.has_huge_buffers
        && known.interior_pointers == shape.interior_pointers
        && known.watching == shape.watching
        && known.host_shadows == shape.host_shadows
}

pub(crate) fn no_jit() -> Error {
    Error::Setting("this Trefoil was built without LLVM, so it has no JIT".into())
}
