//! Counts faults by site, and passes each site's first one on.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use trefoil_nir::{Block, EntityRef, Function, Loc, Value};

use super::{Checks, Report, ReportClass};

/// How long a report waits for its count, in a launch that goes on faulting.
const PATIENCE: Duration = Duration::from_secs(2);

/// A place in the code that can be reported. Copies of one source expression are one site.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Site {
    loc: Loc,
    /// Tells apart the instructions that have no source location.
    inst: u32,
}

impl Site {
    /// The site of an instruction.
    pub fn of(func: &Function, inst: Value) -> Self {
        let loc = func.loc(inst);
        Self { loc, inst: if loc.is_known() { 0 } else { inst.index() as u32 } }
    }

    /// The site of the loop that `latch` closes.
    pub fn of_loop(func: &Function, latch: Block) -> Self {
        let header = func.blocks[latch].terminator.successors().next().unwrap_or(latch);
        let locs = [latch, header].map(|block| func.blocks[block].loc);
        locs.into_iter().find(|loc| loc.is_known()).unwrap_or_default().into()
    }

    /// Its place in the source, if known.
    pub fn loc(self) -> Loc {
        self.loc
    }
}

impl From<Loc> for Site {
    fn from(loc: Loc) -> Self {
        Self { loc, inst: 0 }
    }
}

/// Passes on one report for each class at each site. One serves all launches of a program.
pub struct Reports {
    checks: Checks,
    state: Mutex<State>,
    has_pending: AtomicBool,
    deliver: Box<dyn Fn(Report) + Send + Sync>,
}

#[derive(Default)]
struct State {
    /// The number of each report, counting all that were ever made. A race has two sites.
    seen: FxHashMap<(ReportClass, [Site; 2]), usize>,
    /// The latest of them, with when they were made.
    pending: Vec<(Report, Instant)>,
}

impl Reports {
    /// `deliver` is called on a thread that ran the kernel, and must not panic.
    pub fn new(checks: Checks, deliver: impl Fn(Report) + Send + Sync + 'static) -> Self {
        let (state, has_pending) = Default::default();
        Self { checks, state, has_pending, deliver: Box::new(deliver) }
    }

    /// Passes on the reports that are being counted. Call this at the end of each launch.
    pub fn flush(&self) {
        if self.has_pending.load(Ordering::Acquire) {
            // Held throughout, so that no launch ends before another has delivered its reports.
            let mut state = self.state.lock();
            state.pending.drain(..).for_each(|(report, _)| (self.deliver)(report));
            self.has_pending.store(false, Ordering::Release);
        }
    }

    pub(crate) fn checks(&self) -> Checks {
        self.checks
    }

    pub(crate) fn submit(
        &self,
        class: ReportClass,
        mut sites: [Site; 2],
        report: impl FnOnce() -> Report,
    ) {
        if !self.checks.contains(class) {
            return;
        }
        sites.sort_unstable();
        let mut guard = self.state.lock();
        let State { seen, pending } = &mut *guard;
        let (made, delivered) = (seen.len(), seen.len() - pending.len());
        let number = *seen.entry((class, sites)).or_insert(made);
        if number == made {
            pending.push((report(), Instant::now()));
            self.has_pending.store(true, Ordering::Release);
        } else if let Some((report, since)) =
            number.checked_sub(delivered).map(|at| &mut pending[at])
        {
            report.count += 1;
            if report.count % 4096 == 0 && since.elapsed() > PATIENCE {
                drop(guard);
                self.flush();
            }
        }
    }
}
