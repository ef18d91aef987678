//! Splits kernels into passes that fit the target's limits, after Mio (Riffel, Lefohn, Vidimce,
//! Leone and Owens, 2004).
//!
//! Each branch or loop that fits a pass becomes one node. What is left of the control flow joins
//! straight *runs* of nodes, each of which is list-scheduled into passes. The kernel's function
//! becomes a *sequencer* with that control flow, which calls the passes.

mod buffers;
mod constructs;
mod dot;
mod emit;
mod graph;
mod node;
mod prepare;
mod priority;
mod scalar_map;
mod schedule;

use trefoil_nir::analysis::ControlFlow;
use trefoil_nir::{Function, Intermediate, Loc, Module, Name, PassLimits};

use crate::Error;
use crate::link::keep_reachable_functions;
use crate::opt::inline_all;
use crate::resources::counted::Counted;
use crate::resources::{Excess, Usage, fits, measure, validate_passes};
use dot::Drawing;
use graph::Graph;

/// The order in which operations are placed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Order {
    /// Depth first, by Sethi-Ullman numbers.
    Priority,
    /// As the kernel has them, for comparison.
    Source,
}

/// How one kernel was split. The figures leave out what only the checks need.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Partition {
    /// The kernel's name.
    pub kernel: Name,
    /// Its passes, in order. A kernel that fits has one.
    pub passes: Vec<PassSummary>,
    /// How many scalars the passes save.
    pub saved: usize,
    /// The intermediate buffers that a work-item needs.
    pub buffers: u32,
    /// How many it would need if none were used again.
    pub buffers_without_reuse: u32,
    drawing: Drawing,
}

/// One pass of a [`Partition`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PassSummary {
    /// What it takes, as measured in its code.
    pub usage: Usage,
    /// The first and last place that it has code from, in the file of its first operation.
    pub source: Option<[Loc; 2]>,
    /// Whether it is in a loop of the sequencer.
    pub is_repeated: bool,
    /// Whether a work-item may finish without running it.
    pub is_conditional: bool,
}

impl PassSummary {
    fn of(func: &Function) -> Self {
        let known = || func.insts().map(|inst| func.loc(inst)).filter(|loc| loc.is_known());
        let file = known().next().map(|loc| loc.file);
        let own = || known().filter(|loc| Some(loc.file) == file);
        let source = own().min().zip(own().max()).map(Into::into);
        Self { usage: measure(func), source, is_repeated: false, is_conditional: false }
    }
}

impl Partition {
    /// The dependence graph in Graphviz's language, with a colour for each pass.
    pub fn to_dot(&self) -> String {
        self.drawing.to_dot(&self.kernel)
    }
}

/// Inlines every call of a lowered module, and splits each kernel that exceeds `limits`.
pub fn partition(
    module: &mut Module,
    limits: &PassLimits,
    order: Order,
) -> Result<Vec<Partition>, Error> {
    inline_all(module)?;
    let partitions = (0..module.kernels.len())
        .map(|index| partition_kernel(module, index, limits, order))
        .collect::<Result<_, _>>()?;
    keep_reachable_functions(module)?;
    let internal = |error: Error| Error::Partitioner(error.to_string());
    validate_passes(module, limits).map_err(internal)?;
    Ok(partitions)
}

fn partition_kernel(
    module: &mut Module,
    index: usize,
    limits: &PassLimits,
    order: Order,
) -> Result<Partition, Error> {
    let kernel = module.kernels[index].name.clone();
    let whole = prepare::whole_kernel(&module.functions[module.kernels[index].function])?;
    if fits(&whole, limits) {
        let summary = PassSummary::of(&whole);
        let drawing = Drawing::of_one_pass(whole.clone());
        module.kernels[index].function = module.functions.push(whole);
        module.kernels[index].is_multipass = false;
        let (passes, saved, buffers, buffers_without_reuse) = (vec![summary], 0, 0, 0);
        return Ok(Partition { kernel, passes, saved, buffers, buffers_without_reuse, drawing });
    }
    // An operation on vectors that is too much for a pass may still fit a component at a time.
    let partition = split(module, index, whole.clone(), limits, order)
        .or_else(|_| split(module, index, prepare::scalarized(whole), limits, order));
    partition.map_err(|misfit| match misfit {
        Misfit::Operation(loc, Excess { resource, needed, limit }) => {
            let place = module.describe(loc).unwrap_or_else(|| format!("kernel `{kernel}`"));
            Error::DoesNotFit { place, resource, needed, limit }
        }
        Misfit::Buffers => Error::TooManyIntermediates(kernel.to_string()),
    })
}

/// Why a kernel cannot be split.
enum Misfit {
    /// One is too much for a pass of its own.
    Operation(Loc, Excess),
    Buffers,
}

/// Changes the module only if it succeeds.
fn split(
    module: &mut Module,
    index: usize,
    mut func: Function,
    limits: &PassLimits,
    order: Order,
) -> Result<Partition, Misfit> {
    prepare::shape_control_flow(&mut func, limits);
    let (counted, flow) = (Counted::new(&func), ControlFlow::new(&func));
    let mut graph = Graph::new(&counted, &flow, limits);
    if order == Order::Priority {
        graph.sort_by_rank(&priority::depth_first_ranks(&func, &graph));
    }
    let schedule = schedule::schedule(&counted, &graph, limits, order)?;
    let buffers = buffers::allocate(&func, &graph, &schedule, &flow.loops);
    if buffers.total > Intermediate::MAX_BUFFERS {
        return Err(Misfit::Buffers);
    }

    let emitter =
        emit::Emitter { source: &func, graph: &graph, schedule: &schedule, buffers: &buffers };
    let last = func.blocks.keys().next_back().expect("a function has blocks");
    let (mut passes, mut functions) = (Vec::new(), Vec::new());
    for (number, pass) in schedule.passes.iter().enumerate() {
        let (code, block) = (emitter.pass(number), graph.runs[pass.run].first);
        passes.push(PassSummary {
            is_repeated: flow.loops.innermost(block).is_some(),
            is_conditional: !flow.dominators.dominates(block, last),
            ..PassSummary::of(&code)
        });
        functions.push(module.functions.push(code));
    }
    let kernel = &mut module.kernels[index];
    kernel.function = module.functions.push(emitter.sequencer(&functions));
    kernel.is_multipass = true;

    Ok(Partition {
        kernel: kernel.name.clone(),
        passes,
        saved: schedule.saved,
        buffers: buffers.count,
        buffers_without_reuse: buffers.count_without_reuse,
        drawing: Drawing::of_passes(func, &graph, &schedule),
    })
}
