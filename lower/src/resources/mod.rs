//! Measures finished passes, and holds them to the target's limits.
//!
//! This reads only the IR. It shares with the partitioner what an operation costs, but none of the
//! bookkeeping.

pub mod counted;
mod liveness;

use rustc_hash::FxHashSet;
use trefoil_nir::{Function, Intermediate, Kernel, Module, Op, PassLimits, Resource, Value};

use crate::Error;
use counted::{Cost, Counted, argument, is_given, is_renaming, words};

/// How much of each [`Resource`] a pass takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub(crate) instructions: u32,
    pub(crate) registers: u32,
    pub(crate) reads: u32,
    pub(crate) inputs: u32,
    pub(crate) outputs: u32,
}

impl Usage {
    /// The amount of one resource.
    pub fn of(&self, resource: Resource) -> u32 {
        match resource {
            Resource::Instructions => self.instructions,
            Resource::Registers => self.registers,
            Resource::Reads => self.reads,
            Resource::Inputs => self.inputs,
            Resource::Outputs => self.outputs,
            _ => unreachable!("every resource is measured"),
        }
    }

    pub(crate) fn excess(&self, limits: &PassLimits) -> Option<Excess> {
        Resource::ALL.iter().find_map(|&resource| {
            let (needed, limit) = (self.of(resource), limits.of(resource)?);
            (needed > limit).then_some(Excess { resource, needed, limit })
        })
    }
}

/// A limit that is passed.
#[derive(Clone, Copy, Debug)]
pub struct Excess {
    pub resource: Resource,
    pub needed: u32,
    pub limit: u32,
}

/// The vectors that hold this many words.
pub fn vectors(words: u32) -> u32 {
    words.div_ceil(Intermediate::BUFFER_WORDS)
}

/// What a function without calls takes as one pass.
pub fn measure(func: &Function) -> Usage {
    measure_counted(&Counted::new(func))
}

/// Whether a function without calls is within `limits` as one pass.
pub fn fits(func: &Function, limits: &PassLimits) -> bool {
    let counted = Counted::new(func);
    let Cost { instructions, reads, stores: outputs } = total_cost(&counted);
    // What adds up goes first: finding what is live can take long in a kernel that is far too large.
    Usage { instructions, reads, outputs, ..Usage::default() }.excess(limits).is_none()
        && measure_counted(&counted).excess(limits).is_none()
}

fn total_cost(counted: &Counted<'_>) -> Cost {
    let mut cost = Cost::default();
    counted.func.blocks.keys().for_each(|block| cost += counted.cost_of_leaving(block));
    counted.func.insts().for_each(|inst| cost += counted.cost(inst));
    cost
}

fn measure_counted(counted: &Counted<'_>) -> Usage {
    let (func, cost) = (counted.func, total_cost(counted));
    let (mut restored, mut saved) = (FxHashSet::default(), FxHashSet::default());
    let mut arguments = FxHashSet::default();
    for (block, data) in &func.blocks {
        for &inst in data.insts.iter().filter(|&&inst| counted.contains(inst)) {
            match func.op(inst) {
                Op::RestoreIntermediate(at) => _ = restored.insert(at.buffer()),
                Op::SaveIntermediate(at) => _ = saved.insert(at.buffer()),
                _ => {}
            }
        }
        let operands = data.insts.iter().flat_map(|&inst| counted.operands(inst));
        let operands = operands.chain(counted.operands_of_leaving(block));
        arguments
            .extend(operands.filter(|it| it.is_counted).flat_map(|it| argument(func, it.scalar)));
    }
    let registers = liveness::peak_live(counted, |scalar| match func.op(scalar.0) {
        Op::RestoreIntermediate(_) => 0,
        op => u32::from(!is_given(op)) * words(func, scalar),
    });
    Usage {
        instructions: cost.instructions,
        registers,
        reads: cost.reads,
        inputs: restored.len() as u32 + vectors(arguments.iter().map(|argument| argument.1).sum()),
        outputs: saved.len() as u32 + cost.stores,
    }
}

/// The most scalars that a lowered function has live at one time, without constants, ids, arguments
/// and those of the checks.
pub fn peak_live_scalars(func: &Function) -> u32 {
    liveness::peak_live(&Counted::new(func), |(value, _)| (!is_given(func.op(value))).into())
}

/// Confirms that every pass of a valid module's kernels is within `limits`, and that sequencers do
/// none of the work. A kernel that is not multipass is one pass.
pub fn validate_passes(module: &Module, limits: &PassLimits) -> Result<(), Error> {
    module.kernels.iter().try_for_each(|kernel| {
        let refuse = |(func, problem): (&Function, String)| Error::Unfit {
            function: func.name.to_string(),
            problem,
        };
        check_kernel(module, kernel, limits).map_err(refuse)
    })
}

fn check_kernel<'m>(
    module: &'m Module,
    kernel: &Kernel,
    limits: &PassLimits,
) -> Result<(), (&'m Function, String)> {
    let entry = &module.functions[kernel.function];
    let check = |func: &'m Function| check_pass(func, limits).map_err(|problem| (func, problem));
    if !kernel.is_multipass {
        return check(entry);
    }
    let only_sequences = |inst: &Value| match entry.op(*inst) {
        Op::Call(_) => entry.args(*inst).is_empty(),
        Op::RestoreIntermediate(_) => true,
        op => op.is_group_barrier() || is_given(op) || is_renaming(op),
    };
    if let Some(inst) = entry.insts().find(|inst| !only_sequences(inst)) {
        return Err((entry, format!("a sequencer cannot have this `{}`", entry.op(inst).name())));
    }
    if entry.blocks.values().any(|block| !block.phis.is_empty()) {
        return Err((entry, "a sequencer cannot have phis".into()));
    }
    entry.callees().try_for_each(|pass| check(&module.functions[pass]))
}

fn check_pass(func: &Function, limits: &PassLimits) -> Result<(), String> {
    if func.callees().next().is_some() {
        return Err("a pass cannot make calls".into());
    }
    let counted = Counted::new(func);
    let evades_limits = |inst| {
        matches!(func.op(inst), Op::RestoreIntermediate(at) if at.is_for_checks)
            && counted.contains(inst)
    };
    if func.insts().any(evades_limits) {
        return Err("its own work reads an intermediate of the checks".into());
    }
    measure_counted(&counted).excess(limits).map_or(Ok(()), |Excess { resource, needed, limit }| {
        Err(format!("it has {needed} {resource}, but the limit is {limit}"))
    })
}
