//! Which code runs a launch: the simulator, machine code for its shape, or machine code for its
//! arguments too. Each gives way to the next once it has run for about as long as compiling takes.

mod steady;
mod upgrade;
mod variant;

use std::sync::Arc;
use std::time::Duration;

use trefoil_lower::{Specialization, steering_arguments};
use trefoil_nir::Function;

use crate::{Checks, Engine, Error};
use steady::Steadiness;
pub(crate) use upgrade::{Compilers, Upgrade};
pub(crate) use variant::{Recipe, Variant, no_jit};

/// The most shapes of launch that get machine code of their own, for one kernel. The rest share some.
const MOST_SHAPES: usize = 8;
/// The most variants with arguments compiled in, for one kernel.
const MOST_WITH_ARGUMENTS: usize = 6;

/// What a launch starts on, and what it may switch to between work-groups.
pub(crate) enum Choice {
    Settled(Arc<Variant>),
    /// Machine code that has to be compiled before the launch.
    Compile(Arc<Upgrade>),
    /// Says too whether the kernel has loops, so that a work-group could take any time.
    Simulate(Arc<Variant>, Arc<Upgrade>, bool),
    /// Machine code, and better.
    General(Arc<Variant>, Arc<Upgrade>),
}

/// The variants of one kernel.
pub(crate) struct Tiers {
    recipe: Recipe,
    cost: Duration,
    has_loops: bool,
    instructions: usize,
    simulated: Option<Arc<Variant>>,
    by_shape: Vec<Arc<Upgrade>>,
    with_arguments: Vec<Arc<Upgrade>>,
    arguments: Steadiness,
}

impl Tiers {
    pub(crate) fn new(recipe: Recipe) -> Self {
        let module = &recipe.module;
        let reached =
            module.call_order(module.kernels[recipe.kernel].functions()).unwrap_or_default();
        let functions = || reached.iter().map(|&id| &module.functions[id]);
        Self {
            cost: functions().map(compile_time).sum(),
            has_loops: functions().any(has_loops),
            instructions: functions().map(Function::inst_count).sum(),
            simulated: None,
            by_shape: Vec::new(),
            with_arguments: Vec::new(),
            arguments: Steadiness::new(steering_arguments(module, recipe.kernel)),
            recipe,
        }
    }

    /// For a launch of this shape, which names no arguments, and this argument block.
    pub(crate) fn choose(&mut self, shape: &Specialization, block: &[u8]) -> Result<Choice, Error> {
        if self.recipe.settings.is_simulated() {
            return Ok(Choice::Settled(self.simulated()?));
        }
        self.arguments.observe(block);
        let general = self.for_shape(shape);
        let settings = &self.recipe.settings;
        let is_auto = settings.engine == Engine::Auto;
        // A rehearsal may stray where the launch itself would not, so it needs the bounds check.
        let may_simulate = is_auto && (settings.checks != Checks::OFF || !self.has_loops);
        Ok(match general.result() {
            None if may_simulate => Choice::Simulate(self.simulated()?, general, self.has_loops),
            None => Choice::Compile(general),
            Some(Err(_)) if is_auto => Choice::Settled(self.simulated()?),
            Some(result) => self.for_arguments(&general.known, result.clone()?),
        })
    }

    /// How many work-items machine code is sure to run in a few microseconds, if any.
    pub(crate) fn quick_items(&self) -> usize {
        const QUICK_INSTRUCTIONS: usize = 1 << 16;
        if self.has_loops { 0 } else { QUICK_INSTRUCTIONS / self.instructions.max(1) }
    }

    fn simulated(&mut self) -> Result<Arc<Variant>, Error> {
        let variant =
            self.simulated.take().map_or_else(|| self.recipe.simulated().map(Arc::new), Ok)?;
        Ok(Arc::clone(self.simulated.insert(variant)))
    }

    fn for_shape(&mut self, shape: &Specialization) -> Arc<Upgrade> {
        let any = Specialization::default();
        let find =
            |shape: &Specialization| self.by_shape.iter().find(|upgrade| upgrade.known == *shape);
        let wanted = if self.by_shape.len() < MOST_SHAPES { shape } else { &any };
        if let Some(upgrade) = find(shape).or_else(|| find(wanted)) {
            return Arc::clone(upgrade);
        }
        Arc::clone(self.by_shape.push_mut(Upgrade::new(
            self.recipe.clone(),
            wanted.clone(),
            self.cost,
        )))
    }

    fn for_arguments(&mut self, shape: &Specialization, general: Arc<Variant>) -> Choice {
        let fits = |upgrade: &&Arc<Upgrade>| {
            let known = &upgrade.known;
            (known.local_size, known.are_buffers_disjoint)
                == (shape.local_size, shape.are_buffers_disjoint)
                && self.arguments.has(&known.arguments)
                && (upgrade.is_started()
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
        // One that no launch holds any more will never be started.
        let is_outdated =
            |upgrade: &Arc<Upgrade>| !upgrade.is_started() && Arc::strong_count(upgrade) == 1;
        if self.with_arguments.len() == MOST_WITH_ARGUMENTS {
            self.with_arguments.retain(|upgrade| !is_outdated(upgrade));
        }
        if known.arguments.is_empty() || self.with_arguments.len() == MOST_WITH_ARGUMENTS {
            return Choice::Settled(general);
        }
        let upgrade = Upgrade::new(self.recipe.clone(), known, self.cost);
        Choice::General(general, Arc::clone(self.with_arguments.push_mut(upgrade)))
    }
}

/// A fit to the benchmark's kernels. Accesses cost most, since each has several ways.
fn compile_time(func: &Function) -> Duration {
    let accesses = func.insts().filter(|&inst| func.memory_access(inst).is_some()).count();
    Duration::from_micros((6000 + 60 * func.inst_count() + 1500 * accesses) as u64)
}

fn has_loops(func: &Function) -> bool {
    func.blocks
        .iter()
        .any(|(block, data)| data.terminator.successors().any(|target| target <= block))
}
