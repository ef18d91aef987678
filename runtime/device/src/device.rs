//! The simulated GPU.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::workers::Workers;
use crate::{Error, Program, Queue, Report, Settings, SharedMemory, Unit};

/// Builds programs and runs commands. It starts no thread until a command needs one.
/// Clones refer to the same device.
#[derive(Clone)]
pub struct Device(Arc<Shared>);

struct Shared {
    settings: Settings,
    workers: Arc<Workers>,
    shared_memory: SharedMemory,
    reporter: Box<dyn Fn(Report) + Send + Sync>,
    report_count: AtomicUsize,
}

impl Device {
    /// A device whose reports go to standard error.
    pub fn new(settings: Settings) -> Self {
        let log = settings.report_log.clone();
        Self::with_reporter(settings, move |report| print_report(&report, log.as_deref()))
    }

    /// A device that hands its reports to `reporter`, on the thread that found the fault.
    pub fn with_reporter(
        settings: Settings,
        reporter: impl Fn(Report) + Send + Sync + 'static,
    ) -> Self {
        let workers = Arc::new(Workers::new(settings.threads.get()));
        let (shared_memory, report_count) = Default::default();
        let reporter = Box::new(reporter);
        Self(Arc::new(Shared { settings, workers, shared_memory, reporter, report_count }))
    }

    /// What the device was made with.
    pub fn settings(&self) -> &Settings {
        &self.0.settings
    }

    /// Lowers `unit` for this device, and gives its variables their first values.
    pub fn build(&self, unit: &Unit) -> Result<Program, Error> {
        Program::new(self.clone(), unit)
    }

    /// A queue in which each command follows the one before.
    pub fn queue(&self) -> Queue {
        Queue::new(Arc::clone(&self.0.workers), true)
    }

    /// A queue in which only wait lists and barriers order the commands.
    pub fn out_of_order_queue(&self) -> Queue {
        Queue::new(Arc::clone(&self.0.workers), false)
    }

    /// The device's shared virtual memory.
    pub fn shared_memory(&self) -> &SharedMemory {
        &self.0.shared_memory
    }

    /// How many reports the checks have made.
    pub fn report_count(&self) -> usize {
        self.0.report_count.load(Ordering::Relaxed)
    }

    pub(crate) fn report(&self, report: Report) {
        self.0.report_count.fetch_add(1, Ordering::Relaxed);
        (self.0.reporter)(report);
    }
}

/// One write a line, so that the lines of several threads or processes do not mix.
fn print_report(report: &Report, log: Option<&Path>) {
    let line = format!("{report}\n");
    let _ = io::stderr().write_all(line.as_bytes());
    if let Some(log) = log {
        let file = File::options().create(true).append(true).open(log);
        if let Err(error) = file.and_then(|mut file| file.write_all(line.as_bytes())) {
            let _ = writeln!(io::stderr(), "trefoil: error: {}: {error}", log.display());
        }
    }
}
