//! One run of a kernel, and the faults that engines find in it.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64};

use trefoil_nir::{Function, InlinedCalls, Kernel, MemoryAccess, Module, Space, Value};

use crate::report::Finding;
use crate::{
    Arguments, CallStack, Checker, Extent, Geometry, MappedBox, Profiler, ReportClass, Reports,
    Schedule, SharedBlocks, Site, Watchdog, WorkGroup, WorkItem,
};

/// Everything that an engine needs to run work-groups of a kernel.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Launch<'a> {
    /// The lowered module.
    pub module: &'a Module,
    /// One of its kernels.
    pub kernel: &'a Kernel,
    /// The sizes.
    pub geometry: Geometry,
    /// The arguments.
    pub arguments: &'a Arguments,
    /// The host address of each of the module's variables, by id. Local ones have any.
    pub global_addresses: &'a [u64],
    /// The live blocks of shared virtual memory, by address. Empty at first.
    pub allocations: &'a [Extent],
    /// More of those, for a host that has too many to list. None at first.
    pub shared_blocks: Option<&'a dyn SharedBlocks>,
    /// Where faults go.
    pub reports: &'a Reports,
    /// What this thread's probes go to. None at first.
    pub checker: Option<&'a Checker<'a>>,
    /// What limits the launch's time. None at first.
    pub watchdog: Option<&'a Watchdog>,
    /// Where the simulator leaves its counts. None at first.
    pub profiler: Option<&'a Profiler>,
    /// Whether the simulator leaves global memory as it is and prints nothing, so that a group can
    /// be timed before it is run. Not at first.
    pub is_rehearsal: bool,
    /// Where the JIT counts the accesses that its code had no quick way for. None at first.
    pub slow_accesses: Option<&'a AtomicU64>,
    /// The debugger that the simulator tells of the launch's progress. None at first.
    pub observer: Option<&'a dyn crate::Observer>,
    /// Set when an assertion of the kernel fails. None at first.
    pub has_failed: Option<&'a AtomicBool>,
    /// The calls that the engine's code was inlined through. The module's at first.
    pub inlined: &'a InlinedCalls,
    /// The calls that are under way. An engine sets this itself.
    pub calls: Option<&'a CallStack>,
    /// Which of its kernel's launches it is. One at first.
    pub number: u64,
    /// The order in which the simulator runs things. By their numbers at first.
    pub schedule: Schedule,
    /// What the simulator reports accesses to, since the host has it mapped. Nothing at first.
    pub mapped: &'a [MappedBox],
    /// What stands behind the arguments, if they are descriptors. None at first.
    pub descriptors: Option<&'a dyn crate::Descriptors>,
    /// Where the text of `printf` goes in place of standard output. None at first.
    pub printed: Option<&'a Mutex<Vec<u8>>>,
}

/// A checked memory access in the code.
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub struct AccessSite {
    /// Where it is.
    pub site: Site,
    /// The space that it accesses.
    pub space: Space,
    /// How many bytes it touches.
    pub bytes: u32,
    /// Whether it changes them.
    pub writes: bool,
}

impl AccessSite {
    /// The site of a memory intrinsic, whose operands are `at`.
    pub fn of(func: &Function, inst: Value, at: &MemoryAccess<'_>) -> Self {
        let (site, writes) = (Site::of(func, inst), !at.data.is_empty());
        Self { site, space: at.space, bytes: at.ty.bytes(), writes }
    }
}

impl<'a> Launch<'a> {
    /// A launch with no shared virtual memory.
    pub fn new(
        module: &'a Module,
        kernel: &'a Kernel,
        geometry: Geometry,
        arguments: &'a Arguments,
        global_addresses: &'a [u64],
        reports: &'a Reports,
    ) -> Self {
        let (allocations, checker, watchdog, profiler, is_rehearsal) = Default::default();
        Self {
            module,
            kernel,
            geometry,
            arguments,
            global_addresses,
            allocations,
            shared_blocks: None,
            reports,
            checker,
            watchdog,
            profiler,
            is_rehearsal,
            slow_accesses: None,
            observer: None,
            has_failed: None,
            printed: None,
            inlined: &module.inlined,
            calls: None,
            number: 1,
            schedule: Schedule::Order,
            mapped: &[],
            descriptors: None,
        }
    }

    /// Reports that the work-items of a group did not all come to the barrier at `site`.
    #[cold]
    pub fn report_divergent_barrier(&self, site: Site, group: WorkGroup) {
        self.report(ReportClass::BarrierDivergence, site, || {
            let id = self.describe_id(group.id);
            let message = format!("only some work-items of work-group {id} reach this barrier");
            Finding { message, ..Finding::default() }
        });
    }

    /// Reports that a work-item came to code marked unreachable.
    #[cold]
    pub fn report_unreachable(&self, site: Site, item: WorkItem) {
        self.report(ReportClass::Unreachable, site, || {
            self.that_item(item, "reaches code that is marked unreachable")
        });
    }
}
