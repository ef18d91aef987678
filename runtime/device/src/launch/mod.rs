//! A launch as a command: its work-groups, and what watches over them.

mod debugged;
mod logged;
mod mapped;
mod pace;
mod watching;

use std::cell::RefCell;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use smallvec::SmallVec;
use trefoil_abi::{
    Arguments, Checker, Geometry, Launch, LaunchChecks, MappedBox, Profiler, Scratch, Watchdog,
};

use crate::command::Work;
use crate::compute::Described;
use crate::device::append_json;
use crate::guest::KERNEL_STACK;
use crate::log::Tier;
use crate::svm::Snapshot;
use crate::tiers::{Choice, Variant};
use crate::unordered::Deed;
use crate::{Argument, Descriptors, Device, Error, Kernel, Profile};
pub(crate) use watching::watching;

/// A launch of this fraction of the work-items that are too few to share takes about a microsecond.
const BRIEF_SHARE: u64 = 4;

/// A launch, with everything that its addresses point to.
pub(crate) struct KernelRun {
    kernel: Kernel,
    choice: Choice,
    grain: u64,
    is_brief: bool,
    pace: pace::Pace,
    geometry: Geometry,
    arguments: Arguments,
    /// The buffers and images among the arguments, each after its position.
    objects: SmallVec<[(usize, Argument); 2]>,
    mapped: OnceLock<Box<[MappedBox]>>,
    shared_memory: Arc<Snapshot>,
    checks: Option<Box<LaunchChecks>>,
    watchdog: Option<Box<Watchdog>>,
    profiler: Option<Box<Profiler>>,
    logged: Option<Box<logged::Logged>>,
    has_failed: AtomicBool,
    descriptors: Option<Described>,
}

impl KernelRun {
    /// `values` are what `arguments` was laid out from.
    pub(crate) fn new(
        kernel: Kernel,
        (choice, quick_items): (Choice, u64),
        geometry: Geometry,
        arguments: Arguments,
        values: &[Argument],
        shared_memory: Arc<Snapshot>,
        keeps_footprint: bool,
    ) -> Self {
        let built = &kernel.program.0;
        let settings = built.device.settings();
        let wanted = kernel.entry().checks;
        if wanted != settings.checks {
            assume_all_written(values, &shared_memory);
        }
        let checks = wanted.needs_checker().then(|| {
            let buffers = values.iter().filter_map(Argument::watched);
            let objects = buffers.chain(built.variables.watched()).collect();
            let checks =
                LaunchChecks::new(objects, kernel.declaration().sub_group_size(&settings.target));
            // A debugger stops at a race's second access, so that must be judged at once.
            let defers = !settings.is_debugged();
            Box::new(if defers {
                checks.deferring(settings.threads, keeps_footprint)
            } else {
                checks
            })
        });
        let has_machine_code = match &choice {
            Choice::Settled(variant) | Choice::General(variant, _) => {
                variant.tier != Tier::Simulator
            }
            Choice::Compile(_) | Choice::Simulate(..) => false,
        };
        let items: u64 = geometry.global_size.iter().product();
        let is_brief = has_machine_code && checks.is_none() && items <= quick_items / BRIEF_SHARE;
        let is_object = |(_, value): &(usize, &Argument)| {
            matches!(value, Argument::Buffer(_) | Argument::Image(_))
        };
        let objects = values.iter().enumerate().filter(is_object);
        Self {
            objects: objects.map(|(position, value)| (position, value.clone())).collect(),
            mapped: OnceLock::new(),
            shared_memory,
            watchdog: settings.timeout.map(|limit| Box::new(Watchdog::new(limit))),
            profiler: settings.profile_log.as_ref().map(|_| Box::default()),
            logged: settings.log.watches_launches().then(Box::default),
            kernel,
            grain: (quick_items / u64::from(geometry.group_size())).max(1),
            is_brief,
            choice,
            pace: pace::Pace::default(),
            geometry,
            arguments,
            checks,
            has_failed: AtomicBool::new(false),
            descriptors: None,
        }
    }

    pub(crate) fn into_dispatch(
        mut self,
        descriptors: Option<Arc<dyn Descriptors>>,
        is_lone: bool,
    ) -> Self {
        self.pace.is_lone = is_lone;
        self.descriptors = descriptors.map(Described);
        self
    }

    /// Whether making it anew would give the same, so that it can simply run again.
    pub(crate) fn is_current(&self) -> bool {
        let is_watched = self.checks.is_some()
            || self.mapped.get().is_some()
            || self.watchdog.is_some()
            || self.profiler.is_some()
            || self.logged.is_some();
        let has_code = matches!(self.choice, Choice::Settled(_) | Choice::General(..));
        has_code
            && !is_watched
            && !self.has_failed.load(Ordering::Relaxed)
            && Arc::ptr_eq(&self.shared_memory, &self.device().shared_memory().snapshot())
    }

    fn device(&self) -> &Device {
        &self.kernel.program.0.device
    }

    /// The launch with nothing watching it.
    fn plain_launch(&self) -> Launch<'_> {
        let built = &self.kernel.program.0;
        let mut launch = Launch::new(
            &built.module,
            self.kernel.declaration(),
            self.geometry,
            &self.arguments,
            built.variables.addresses(),
            &built.reports,
        );
        launch.shared_blocks = Some(&*self.shared_memory);
        let entry = self.kernel.entry();
        if let Ok(prepared) = entry.prepared() {
            launch.inlined = &prepared.inlined;
        }
        launch.number = entry.launches.load(Ordering::Relaxed) + 1;
        launch.descriptors = self.descriptors.as_ref().map(|described| described as _);
        launch.schedule = self.device().settings().schedule;
        launch.printed = self.device().printed();
        launch
    }

    fn run_on(&self, variant: &Variant, groups: Range<u64>) -> Result<(), Error> {
        let checker = self.checks.as_deref().map(Checker::new);
        let onlooker = self.onlooker()?;
        let mut launch = self.plain_launch();
        launch.observer = onlooker.as_ref().map(|onlooker| onlooker as _);
        launch.checker = checker.as_ref();
        launch.mapped = self.mapped();
        launch.has_failed = Some(&self.has_failed);
        launch.watchdog = self.watchdog.as_deref();
        launch.profiler = self.profiler.as_deref();
        if let Some(logged) = &self.logged {
            logged.run_on(variant.tier);
            launch.slow_accesses = Some(&logged.slow_accesses);
        }
        if launch.has_time_left() {
            // SAFETY: `plain_launch` made the launch.
            unsafe { run_groups(variant, &launch, groups) }?;
        }
        if let Some(checker) = &checker {
            checker.pause(&launch);
        }
        if self.has_failed.load(Ordering::Relaxed) {
            return Err(Error::Assertion);
        }
        let limit = self.kernel.program.0.device.settings().timeout.filter(|_| launch.is_stopped());
        limit.map_or(Ok(()), |limit| Err(Error::Timeout(limit)))
    }

    fn profile(&self, profiler: &Profiler) -> Profile {
        let built = &self.kernel.program.0;
        let target = &built.device.settings().target;
        let mut profile = Profile {
            version: Profile::VERSION,
            program: built.fingerprint(),
            kernel: self.kernel.declaration().name.to_string(),
            target: target.name.clone(),
            subgroup_size: self.kernel.declaration().sub_group_size(target),
            launches: 1,
            lines: Default::default(),
            sources: Default::default(),
            isa: Default::default(),
            estimate: profiler.take_estimate(),
        };
        let inlined = self.plain_launch().inlined;
        for (loc, counts) in profiler.take() {
            let file = built.module.file_of(inlined.in_file(loc));
            let lines = profile.lines.entry(file.map(ToString::to_string).unwrap_or_default());
            *lines.or_default().entry(loc.line).or_default() += counts;
        }
        if built.profiled.lock().insert(self.kernel.index) {
            let text = |file: &String| Some((file.clone(), built.sources.text(file)?.to_string()));
            profile.sources = profile.lines.keys().filter_map(text).collect();
            profile.isa = self.kernel.isa_by_line();
        }
        profile
    }
}

/// Nothing follows the stores of a kernel that `uninit` leaves out, so all that it could write
/// counts as written.
fn assume_all_written(arguments: &[Argument], shared_memory: &Snapshot) {
    for argument in arguments {
        match argument {
            Argument::Buffer(buffer) if !buffer.is_read_only() => buffer.assume_written(),
            Argument::Image(image) => image.texels().assume_written(),
            _ => {}
        }
    }
    shared_memory.assume_written();
}

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

/// # Safety
///
/// `launch` must be from [`KernelRun::plain_launch`], and the variant of its choice. That was made for the
/// kernel and the launch's shape, and the run keeps every object alive. A user who turns the checks
/// off vouches for the kernel.
unsafe fn run_groups(
    variant: &Variant,
    launch: &Launch<'_>,
    groups: Range<u64>,
) -> Result<(), Error> {
    let stack = variant.engine.stack_bytes() + KERNEL_STACK / 2;
    let run = |scratch: &mut _| {
        // SAFETY: by the contract.
        stacker::maybe_grow(stack, stack, || unsafe {
            variant.engine.run(launch, groups.clone(), scratch)
        })
    };
    // A host may wait for a queue while it exits, when its thread's variables are gone.
    let result = SCRATCH.try_with(|scratch| run(&mut scratch.borrow_mut()));
    let result = result.unwrap_or_else(|_| run(&mut Scratch::default()));
    result.map_err(|error| Error::Resources(format!("kernel `{}`: {error}", launch.kernel.name)))
}

impl Work for KernelRun {
    fn pieces(&self) -> u64 {
        self.geometry.group_count()
    }

    fn prepare(&self) {
        self.wait_if_wise();
    }

    fn run(&self, groups: Range<u64>) -> Result<(), Error> {
        if !self.mapped().is_empty() {
            return self.run_on(&*self.kernel.simulated()?, groups);
        }
        self.run_on_best(groups)
    }

    fn grain(&self) -> u64 {
        // The model's second-level cache is one thread's.
        if self.profiler.is_some() { self.pieces().max(1) } else { self.grain }
    }

    fn is_brief(&self) -> bool {
        self.is_brief
    }

    fn deed(&self) -> Option<Deed> {
        self.describe_deed()
    }

    fn finish(&self) {
        let built = &self.kernel.program.0;
        if let Some(checks) = &self.checks {
            checks.finish(&self.plain_launch());
        }
        built.reports.flush();
        self.kernel.entry().launches.fetch_add(1, Ordering::Relaxed);
        if let Some(logged) = &self.logged {
            let waited = self.pace.waited.get().copied().unwrap_or_default();
            let name = &self.kernel.declaration().name;
            logged.finish(built.device.settings().log, name, &self.geometry, waited);
        }
        if let Some((profiler, log)) =
            self.profiler.as_ref().zip(built.device.settings().profile_log.as_ref())
        {
            append_json(log, &self.profile(profiler));
        }
    }
}
