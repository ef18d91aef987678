//! The simulated GPU.

use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex, OnceLock};
use std::time::Instant;

use serde::Serialize;

use crate::cache::Cache;
use crate::reporting::{self, Reporter};
use crate::tiers::{Compilers, Habits};
use crate::workers::Workers;
use crate::{
    Buffer, Error, Partition, Program, Queue, Report, ReportClass, Schedule, Settings,
    SharedMemory, Source, Unit,
};

/// Builds programs and runs commands. It starts no thread until a command needs one.
/// Clones refer to the same device, and dropping the last waits for any code that is being compiled.
#[derive(Clone)]
pub struct Device(Arc<Shared>);

struct Shared {
    settings: Arc<Settings>,
    workers: Arc<Workers>,
    compilers: Compilers,
    habits: Habits,
    shared_memory: SharedMemory,
    reporter: Reporter,
    follows_every_launch: AtomicBool,
    /// What kernels have printed, once that is collected.
    printed: OnceLock<Mutex<Vec<u8>>>,
}

impl Device {
    /// A device whose reports go to standard error, with a count when the process ends.
    pub fn new(settings: Settings) -> Self {
        let wishes = settings.clone();
        Self::with_reporter(settings, move |report| reporting::print(&report, &wishes))
    }

    /// A device that hands its reports to `reporter`, on any thread.
    pub fn with_reporter(
        mut settings: Settings,
        reporter: impl Fn(Report) + Send + Sync + 'static,
    ) -> Self {
        if settings.is_debugged() {
            // Work-groups then come in order, and no time passes for a kernel that is stopped.
            settings.threads = NonZeroUsize::MIN;
            settings.timeout = settings.timeout.filter(|_| settings.debugger.is_none());
        }
        let workers = Arc::new(Workers::new(settings.threads.get()));
        let compilers = Compilers::new(settings.threads.get());
        if settings.schedule == Schedule::Random(None) {
            settings.schedule = Schedule::Random(Some(chosen_seed()));
        }
        let settings = Arc::new(settings);
        let reporter = Reporter::new(Arc::clone(&settings), reporter);
        Self(Arc::new(Shared {
            settings,
            workers,
            compilers,
            habits: Habits::default(),
            shared_memory: SharedMemory::default(),
            reporter,
            follows_every_launch: AtomicBool::new(false),
            printed: OnceLock::new(),
        }))
    }

    /// What the device was made with.
    pub fn settings(&self) -> &Settings {
        &self.0.settings
    }

    pub(crate) fn shared_settings(&self) -> Arc<Settings> {
        Arc::clone(&self.0.settings)
    }

    pub(crate) fn habits(&self) -> &Habits {
        &self.0.habits
    }

    /// Makes each later launch note all the bytes that it touches.
    pub(crate) fn follow_every_launch(&self) {
        self.0.follows_every_launch.store(true, Ordering::Relaxed);
    }

    pub(crate) fn follows_every_launch(&self) -> bool {
        self.0.follows_every_launch.load(Ordering::Relaxed)
    }

    pub(crate) fn compilers(&self) -> &Compilers {
        &self.0.compilers
    }

    /// Starts the frontend process without waiting for it, so that the first source compiles sooner.
    pub fn expect_sources(&self) {
        trefoil_quarantine::frontend::start_early();
    }

    /// As [`Unit::compile`], but by way of the disk cache.
    pub fn compile(&self, source: &Source) -> Result<Unit, Error> {
        // First, since a source that does not compile is one that its user wants to see.
        if let Some(folder) = &self.settings().keep_sources {
            reporting::keep(folder, source.name, source.bytes);
        }
        let start = Instant::now();
        let features = &crate::features::of(&self.settings().target);
        let source = &Source { features, ..*source };
        let wants_symbols = source.wants_symbols || self.settings().is_debugged();
        let (unit, is_cached) = match Cache::of(self.settings()) {
            _ if wants_symbols => (Unit::compile(&Source { wants_symbols, ..*source })?, false),
            Some(cache) => cache.compile(source)?,
            None => (Unit::compile(source)?, false),
        };
        self.settings().log.source(source.name, is_cached, start.elapsed());
        Ok(unit)
    }

    /// Checks that `unit` is a whole program that fits this device, and gives its variables their
    /// first values. Each kernel is lowered when it is first needed.
    pub fn build(&self, unit: &Unit) -> Result<Program, Error> {
        Program::new(self.clone(), unit)
    }

    /// A queue in which each command follows the one before.
    pub fn queue(&self) -> Queue {
        Queue::of(self, &self.0.workers, true)
    }

    /// A queue in which only wait lists and barriers order the commands.
    pub fn out_of_order_queue(&self) -> Queue {
        Queue::of(self, &self.0.workers, false)
    }

    /// A part of the device, whose queues run their commands on at most `threads` threads.
    pub fn partition(&self, threads: NonZeroUsize) -> Partition {
        Partition(self.clone(), Arc::new(Workers::new(threads.get())))
    }

    /// Allocates `len` bytes that hold zeros, but that the `uninit` check counts as uninitialised
    /// until a command writes them or [`Buffer::assume_written`] is called.
    pub fn uninitialized_buffer(&self, len: usize) -> Result<Buffer, Error> {
        let buffer = Buffer::zeroed(len)?;
        let is_checked = self.settings().checks.contains(ReportClass::Uninit);
        if is_checked { buffer.with_nothing_written() } else { Ok(buffer) }
    }

    /// The device's shared virtual memory.
    pub fn shared_memory(&self) -> &SharedMemory {
        &self.0.shared_memory
    }

    /// From now on, keeps what kernels print for [`Self::take_printed`], and off standard output.
    pub fn collect_printed(&self) {
        self.0.printed.get_or_init(Mutex::default);
    }

    /// What has been [collected](Self::collect_printed) since the last call.
    pub fn take_printed(&self) -> Vec<u8> {
        let printed = self.printed().and_then(|printed| printed.lock().ok());
        printed.map(|mut printed| std::mem::take(&mut *printed)).unwrap_or_default()
    }

    pub(crate) fn printed(&self) -> Option<&Mutex<Vec<u8>>> {
        self.0.printed.get()
    }

    /// How many reports the checks have made.
    pub fn report_count(&self) -> usize {
        self.0.reporter.count()
    }

    /// Reports a fault of the host program, if that class is checked and the message is new.
    pub fn report_host(&self, class: ReportClass, message: String) {
        if self.settings().checks.contains(class) {
            self.0.reporter.of_host(Report::of_host(class, message));
        }
    }

    pub(crate) fn reporter(&self) -> &Reporter {
        &self.0.reporter
    }
}

/// One for all devices of the process. It is printed, so that the run can be repeated.
fn chosen_seed() -> u64 {
    static SEED: LazyLock<u64> = LazyLock::new(|| {
        let seed = RandomState::new().hash_one(()) >> 40;
        let _ = writeln!(io::stderr(), "trefoil: the schedule is random:{seed}");
        seed
    });
    *SEED
}

/// One write a line, so that the lines of several threads or processes do not mix.
pub(crate) fn append_json(log: &Path, record: &impl Serialize) {
    let append = || {
        let line = serde_json::to_string(record)? + "\n";
        File::options().create(true).append(true).open(log)?.write_all(line.as_bytes())
    };
    if let Err(error) = append() {
        let _ = writeln!(io::stderr(), "trefoil: error: {}: {error}", log.display());
    }
}
