//! The way of a report from a check to the user.

mod kept;
mod macros;
mod tally;

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;
use serde::Serialize;

use crate::device::append_json;
use crate::sources::Sources;
use crate::{Place, Report, ReportClass, Settings, Suppressions};
pub(crate) use kept::{ProgramId, keep};

/// What makes two reports the same fault: the source, the class, and the places with their calls.
/// A report with no place has its kernel and its message instead, and a race its object for its calls.
type Fault = (Option<ProgramId>, ReportClass, Vec<Place>, String);

/// Passes on each fault once, unless it is suppressed.
pub(crate) struct Reporter {
    settings: Arc<Settings>,
    deliver: Box<dyn Fn(Report) + Send + Sync>,
    count: AtomicUsize,
    /// With the count of forgettings at which each was last seen.
    known: Mutex<HashMap<Fault, u64>>,
}

impl Reporter {
    pub(crate) fn new(
        settings: Arc<Settings>,
        deliver: impl Fn(Report) + Send + Sync + 'static,
    ) -> Self {
        let (count, known) = Default::default();
        Self { settings, deliver: Box::new(deliver), count, known }
    }

    pub(crate) fn count(&self) -> usize {
        self.count.load(Ordering::Relaxed)
    }

    pub(crate) fn of_host(&self, mut report: Report) {
        report.suppression = Suppressions::rule_for(&report);
        if self.is_new(&report, None) && !self.settings.suppressions.cover(&report) {
            self.pass_on(report);
        }
    }

    /// `sources` are those of the kernel's program.
    pub(crate) fn of_kernel(&self, mut report: Report, sources: &Sources) {
        report.program = Some(sources.id().to_string());
        // A rule for one call must not hide the same race through another.
        if self.settings.suppressions.cover(&report) || !self.is_new(&report, Some(sources.id())) {
            return;
        }
        for_each_place(&mut report, &mut |place| {
            sources.complete(place);
            place.macros = macros::used_at(place, sources);
        });
        report.suppression = Suppressions::rule_for(&report);
        if let Some(folder) = &self.settings.keep_sources {
            kept::rename_files(&mut report, sources, folder);
            // A rule may also name a file as it is kept.
            if self.settings.suppressions.cover(&report) {
                return;
            }
        }
        self.pass_on(report);
    }

    fn is_new(&self, report: &Report, program: Option<ProgramId>) -> bool {
        let others = report.other.iter().map(|other| other.place.clone());
        let mut places: Vec<_> = others.chain([report.place.clone()]).collect();
        // Either access of a race may come first.
        places.sort_by_key(|place| (place.line, place.column, place.file.clone()));
        let mut words = String::new();
        if report.place.line == 0 {
            words = format!("{} {}", report.kernel, report.message);
        } else if report.other.is_some() {
            // A racy helper with ten calls would have fifty-five pairs of them.
            places.iter_mut().for_each(|place| place.callers.clear());
            words.extend(report.object.iter().flat_map(|object| object.name.as_deref()));
        }
        let now = trefoil_abi::forgettings();
        self.known.lock().insert((program, report.class, places, words), now) != Some(now)
    }

    fn pass_on(&self, report: Report) {
        self.count.fetch_add(1, Ordering::Relaxed);
        (self.deliver)(report);
    }
}

/// Visits the places of the accesses and of their calls.
fn for_each_place(report: &mut Report, visit: &mut dyn FnMut(&mut Place)) {
    let others = report.other.iter_mut().map(|other| &mut other.place);
    for place in others.chain([&mut report.place]) {
        visit(place);
        place.callers.iter_mut().for_each(&mut *visit);
    }
}

/// A line of a report log.
#[derive(Serialize)]
struct Logged<'a> {
    version: u32,
    #[serde(flatten)]
    report: &'a Report,
}

/// Where reports go, unless a device is told otherwise.
pub(crate) fn print(report: &Report, settings: &Settings) {
    let mut text = format!("{report}\n");
    if settings.log.suppressions {
        text += &format!("  to suppress it: {}\n", report.suppression);
    }
    let _ = io::stderr().write_all(text.as_bytes());
    if let Some(log) = &settings.report_log {
        append_json(log, &Logged { version: 1, report });
    }
    tally::count(report.class);
    // This is how `trefoil exec` learns that the program which it runs had a report.
    std::env::var_os("TREFOIL_REPORT_MARK").map(File::create);
}
