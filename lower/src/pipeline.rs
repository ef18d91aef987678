//! The passes by name, and the order in which they run.

use std::ops::ControlFlow;

use bitflags::bitflags;
use trefoil_nir::{Function, Module, Phase, Target};

use crate::partition::{Order, partition};
use crate::pass::{Context, Pass, on_functions, on_module, run_all};
use crate::{
    Error, Specialization, builtins, checks, collectives, convergence, conversions, copies,
    debug_lines, faults, form, images, input, kernel_args, link, opt, pointers, shader, simd,
    split_vectors, sub_groups,
};

bitflags! {
    /// The checks that a kernel is instrumented with.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Checks: u32 {
        /// Keeps every access inside its object.
        const BOUNDS = 1;
        /// Finds indices past inner arrays, and coordinates outside images.
        const INDEX = 1 << 16;
        /// Finds operations of a group that lack some of its work-items.
        const SUB_GROUPS = 1 << 17;
        /// Finds the operations that make a NaN or an infinity.
        const NAN = 1 << 18;
        /// Finds integer divisions by zero.
        const DIVISION = 1 << 19;
        /// Finds signed overflows.
        const OVERFLOW = 1 << 20;
        /// Finds floats that do not fit the integers that they are converted to.
        const CONVERSION = 1 << 21;
        /// Finds misuses of asynchronous copies.
        const ASYNC_COPIES = 1 << 24;
        /// Finds data races.
        const RACE = 2;
        /// Finds uses of uninitialised values.
        const UNINIT = 4;
        /// Finds accesses that lack the alignment of their type.
        const MISALIGNED = 8;
        /// Finds writes to read-only objects.
        const READ_ONLY = 16;
        /// Tells of every access to a buffer, for the checks of what the host has promised.
        const HOST = 1 << 12;
    }
}

/// How to lower.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Options {
    /// The GPU to lower for.
    pub target: Target,
    /// The checks to build in.
    pub checks: Checks,
    /// Whether to run the passes that only make code faster.
    pub optimize: bool,
    /// Whether those leave redundant loads and dead stores, so that the difference can be measured.
    pub keeps_accesses: bool,
    /// Whether inlined code keeps [the calls that it came through](Module::inlined), for reports.
    pub keeps_calls: bool,
    /// Whether the probes for a debugger stay. It only sees all if nothing is optimised.
    pub is_debugged: bool,
    /// What is known of the launches. Only [the JIT's passes](Pass::jit_pipeline) put it in.
    pub specialization: Specialization,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            target: Target::default(),
            checks: Checks::BOUNDS,
            optimize: true,
            keeps_accesses: false,
            is_debugged: false,
            keeps_calls: false,
            specialization: Specialization::default(),
        }
    }
}

fn optimize_if_asked(func: &mut Function, cx: &Context<'_>) -> bool {
    cx.options.optimize && opt::optimize(func, &cx.facts)
}

const LINK: Pass = on_module("link", |module, _| link::keep_what_kernels_need(module));
const CONVERGENCE: Pass =
    on_module("convergence", |module, _| Ok(convergence::keep_exits_in_loops(module)));
const COMPONENTS: Pass =
    on_functions("components", |func, _| pointers::narrow_component_accesses(func));
const INLINE: Pass = on_module("inline", opt::inline);
const OPTIMIZE: Pass = on_functions("optimize", optimize_if_asked);
const REOPTIMIZE: Pass = on_functions("reoptimize", optimize_if_asked);
const SHADER_ARITHMETIC: Pass = on_functions("shader_arithmetic", |func, cx| {
    shader::lower_relaxed_arithmetic(func, cx.options.optimize, &cx.facts)
});
const CONVERSIONS: Pass = on_functions("conversions", |func, cx| {
    !cx.options.target.native_rounding && conversions::lower_conversions(func)
});
const GENERIC_POINTERS: Pass = on_module("generic_pointers", |module, options| {
    Ok(!options.target.generic_pointers && pointers::resolve_generic_pointers(module))
});

/// For a whole program, before its kernels are lowered with [`Options::is_debugged`].
const DEBUG_LINES: Pass = on_module("debug_lines", |module, _| Ok(debug_lines::mark_lines(module)));

const PIPELINE: &[Pass] = &[
    LINK,
    on_module("input", input::accept_input),
    on_functions("notes", |func, cx| faults::remove_unread_notes(func, cx.options.checks)),
    CONVERGENCE,
    COMPONENTS,
    on_module("kernel_args", |module, _| Ok(kernel_args::lower_kernel_args(module))),
    on_module("mark_uses", |module, options| {
        Ok(options.checks.contains(Checks::UNINIT) && checks::mark_uses(module))
    }),
    on_module("group_copies", |module, options| {
        Ok(checks::mark_group_copies(module, options.checks))
    }),
    on_functions("mark_casts", |func, cx| {
        cx.options.checks.contains(Checks::MISALIGNED) && checks::restore_cast_alignment(func)
    }),
    on_functions("faults", |func, cx| {
        faults::test_for_faults(func, cx.options.checks, cx.facts.globals)
    }),
    // Built-ins come early because some hide ids, barriers and memory accesses from later passes.
    on_functions("builtins", |func, _| builtins::expand_builtins(func)),
    on_module("collectives", |module, options| {
        Ok(collectives::lower_collectives(module, options.checks.contains(Checks::RACE)))
    }),
    on_module("sub_groups", |module, options| {
        Ok(sub_groups::fix_sub_group_sizes(module, &options.target))
    }),
    on_module("images", |module, options| {
        Ok(images::lower_images(module, !(options.checks - Checks::BOUNDS).is_empty()))
    })
    .giving(Phase::Expanded),
    // From here on, no pass may drop or invent an access that could be a fault.
    on_functions("mark_checks", |func, cx| {
        cx.options.checks.contains(Checks::BOUNDS) && pointers::mark_accesses(func)
    })
    .needing(Phase::Expanded),
    on_functions("copies", |func, _| copies::lower_copies(func)),
    INLINE,
    OPTIMIZE,
    on_functions("select_arrays", |func, cx| {
        shader::index_by_selects(func, cx.options.target.select_arrays, &cx.facts)
    }),
    SHADER_ARITHMETIC,
    // After `optimize`, which shows where most images come from.
    on_module("contain", |module, options| {
        Ok(options.checks.contains(Checks::BOUNDS) && pointers::contain_lowered_accesses(module))
    })
    .needing(Phase::Expanded),
    // Bounds take the addresses of variables, so those that can become values must have done so.
    on_module("bounds", |module, _| Ok(pointers::attach_bounds(module))).needing(Phase::Expanded),
    CONVERSIONS,
    on_module("io", |module, options| pointers::lower_io(module, &options.target))
        .needing(Phase::Expanded)
        .giving(Phase::ExplicitMemory),
    // A probe can only be proved needless if its object is plain to see.
    on_functions("name_objects", |func, cx| {
        let watches = Checks::RACE | Checks::MISALIGNED | Checks::READ_ONLY | Checks::HOST;
        cx.options.checks.intersects(watches | Checks::UNINIT) && opt::simplify(func, &cx.facts)
    }),
    on_module("probes", |module, options| Ok(checks::probe_accesses(module, options.checks)))
        .needing(Phase::ExplicitMemory),
    on_module("near_copies", |module, _| Ok(checks::probe_near_copies(module)))
        .needing(Phase::ExplicitMemory),
    // Last of the checks, so that no other sees its accesses.
    on_module("uninit", |module, Options { checks, target, .. }| {
        Ok(checks.contains(Checks::UNINIT) && checks::track_initialization(module, target))
    })
    .needing(Phase::ExplicitMemory),
    on_module("split_vectors", |module, Options { target, .. }| {
        Ok(split_vectors::split_vectors(module, target.alu_width, target.memory_width))
    }),
    REOPTIMIZE,
    on_module("unread_stores", |module, options| {
        Ok(options.optimize && !options.keeps_accesses && opt::remove_unread_stores(module))
    })
    .needing(Phase::ExplicitMemory),
    on_functions("engine_form", |func, _| form::to_engine_form(func)).giving(Phase::EngineForm),
    // Last, since the limits count what the engines run.
    on_module("partition", |module, Options { target, .. }| {
        let is_limited = !target.pass.are_none();
        is_limited.then(|| partition(module, &target.pass, Order::Priority)).transpose()?;
        Ok(is_limited)
    })
    .giving(Phase::EngineForm),
];

/// Keeps what another driver does better itself: derefs, vectors, and built-ins that only compute.
const EXPORT: &[Pass] = &[
    LINK,
    on_functions("notes", |func, _| faults::remove_unread_notes(func, Checks::empty())),
    CONVERGENCE,
    COMPONENTS,
    on_module("separate_kernels", |module, _| Ok(kernel_args::separate_kernels(module))),
    on_module("collectives", |module, _| Ok(collectives::lower_collectives(module, false))),
    on_functions("memory_builtins", |func, _| builtins::expand_memory_builtins(func)),
    on_functions("opaque_copies", |func, _| copies::lower_copies_opaquely(func)),
    INLINE,
    // Most generic pointers turn out to have one space, once they are no longer kept in variables.
    OPTIMIZE,
    SHADER_ARITHMETIC,
    CONVERSIONS,
    GENERIC_POINTERS,
    REOPTIMIZE,
];

/// The parts of `optimize`, which can also be run alone.
const PARTS: &[Pass] = &[
    on_functions("simplify", |func, cx| opt::simplify(func, &cx.facts)),
    on_functions("dead_code", |func, _| opt::remove_dead_code(func)),
    on_functions("vars_to_ssa", |func, _| opt::vars_to_ssa(func)),
    on_functions("pointer_phis", |func, _| opt::unpack_pointer_phis(func)),
    on_functions("clean_cfg", |func, _| opt::clean_cfg(func)),
    on_functions("if_to_select", |func, _| opt::if_to_select(func)),
    on_functions("redundant_loads", |func, cx| opt::remove_redundant_loads(func, &cx.facts)),
    on_functions("dead_stores", |func, cx| opt::remove_overwritten_stores(func, &cx.facts)),
    on_functions("unroll", |func, _| opt::unroll_loops(func)),
    on_functions("hoist", |func, _| opt::hoist_invariants(func)),
    on_functions("hoist_loads", |func, cx| opt::hoist_loads(func, &cx.facts)),
    on_functions("reducible", |func, _| form::make_reducible(func)),
];

impl Pass {
    /// The passes that [`lower`] runs, in order.
    pub fn pipeline() -> impl Iterator<Item = Self> {
        PIPELINE.iter().copied()
    }

    /// The passes that [`specialize`](crate::specialize) runs, in order.
    pub fn jit_pipeline() -> impl Iterator<Item = Self> {
        simd::PIPELINE.iter().copied()
    }

    /// Every pass that can be run by name.
    pub fn all() -> impl Iterator<Item = Self> {
        Self::pipeline()
            .chain(Self::jit_pipeline())
            .chain(PARTS.iter().copied())
            .chain([GENERIC_POINTERS, DEBUG_LINES])
    }

    /// The pass of this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::all().find(|pass| pass.name() == name)
    }
}

/// Lowers a linked module to what the simulator runs.
pub fn lower(module: &mut Module, options: &Options) -> Result<(), Error> {
    lower_observed(module, options, |_, _| ControlFlow::Continue(()))
}

/// Optimises a linked module for the SPIR-V writer. It gets no checks, whatever `options` says.
pub fn lower_for_export(module: &mut Module, options: &Options) -> Result<(), Error> {
    module.validate()?;
    run_all(EXPORT, module, options, |_, _| ControlFlow::Continue(()))
}

/// Like [`lower`], showing `observe` the module after each pass. It may stop the pipeline there.
pub fn lower_observed(
    module: &mut Module,
    options: &Options,
    observe: impl FnMut(Pass, &Module) -> ControlFlow<()>,
) -> Result<(), Error> {
    module.validate()?;
    run_all(PIPELINE, module, options, observe)
}
