//! Counts faults by site, and passes each site's first one on.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use trefoil_nir::{Block, EntityRef, Function, Loc, Value};

use super::{Checks, Report, ReportClass};

/// How long a report waits for its count, in a launch that goes on.
const PATIENCE: Duration = Duration::from_secs(2);

static FORGETTINGS: AtomicU64 = AtomicU64::new(0);

/// Makes this process report faults again that it has reported before, as for a new test.
pub fn forget_reports() {
    FORGETTINGS.fetch_add(1, Ordering::Relaxed);
}

/// How often [`forget_reports`] has been called. A fault is new if it was last seen at another count.
pub fn forgettings() -> u64 {
    FORGETTINGS.load(Ordering::Relaxed)
}

/// A place in the code that can be reported. Copies of one source expression are one site, unless
/// they came through different calls.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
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

    /// A site that has no place.
    pub(crate) fn numbered(number: u32) -> Self {
        Self { loc: Loc::NONE, inst: number }
    }

    /// Its place in the source, if known.
    #[inline]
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
    shared: Arc<Shared>,
}

struct Shared {
    state: Mutex<State>,
    has_pending: AtomicBool,
    deliver: Box<dyn Fn(Report) + Send + Sync>,
}

#[derive(Default)]
struct State {
    /// The number of each report, counting all that were ever made. A race has two sites.
    seen: FxHashMap<(ReportClass, [Site; 2], u64), usize>,
    /// The latest of them, with when they were made.
    pending: Vec<(Report, Instant)>,
    has_reminder: bool,
    forgettings: u64,
}

impl Shared {
    /// The lock is held throughout, so that no launch ends before another has delivered its reports.
    fn deliver_pending(&self, state: &mut State) {
        state.pending.drain(..).for_each(|(report, _)| (self.deliver)(report));
        self.has_pending.store(false, Ordering::Release);
    }
}

/// Delivers the reports of a launch that takes long, or never ends.
fn remind(shared: &Weak<Shared>) {
    loop {
        thread::sleep(PATIENCE / 4);
        let Some(shared) = shared.upgrade() else { return };
        let mut state = shared.state.lock();
        if state.pending.first().is_none_or(|(_, since)| since.elapsed() > PATIENCE) {
            state.has_reminder = false;
            return shared.deliver_pending(&mut state);
        }
    }
}

impl Reports {
    /// `deliver` may be called on any thread, and must not panic.
    pub fn new(checks: Checks, deliver: impl Fn(Report) + Send + Sync + 'static) -> Self {
        let (state, has_pending) = Default::default();
        Self { checks, shared: Arc::new(Shared { state, has_pending, deliver: Box::new(deliver) }) }
    }

    /// Passes on the reports that are being counted. Call this at the end of each launch.
    pub fn flush(&self) {
        if self.shared.has_pending.load(Ordering::Acquire) {
            self.shared.deliver_pending(&mut self.shared.state.lock());
        }
    }

    pub(crate) fn checks(&self) -> Checks {
        self.checks
    }

    /// Adds to the count of a fault that has been submitted, unless its report is out already.
    pub(crate) fn count_again(
        &self,
        class: ReportClass,
        mut sites: [Site; 2],
        way: u64,
        more: u64,
    ) {
        sites.sort_unstable();
        let State { seen, pending, .. } = &mut *self.shared.state.lock();
        let delivered = seen.len() - pending.len();
        if let Some(at) =
            seen.get(&(class, sites, way)).and_then(|number| number.checked_sub(delivered))
        {
            pending[at].0.count += more;
        }
    }

    /// `way` stands for the kernel and the calls that are under way.
    pub(crate) fn submit(
        &self,
        class: ReportClass,
        mut sites: [Site; 2],
        way: u64,
        report: impl FnOnce() -> Report,
    ) {
        if !self.checks.contains(class) {
            return;
        }
        sites.sort_unstable();
        let State { seen, pending, has_reminder, forgettings: known } =
            &mut *self.shared.state.lock();
        if pending.is_empty() && *known != forgettings() {
            *known = forgettings();
            seen.clear();
        }
        let (made, delivered) = (seen.len(), seen.len() - pending.len());
        let number = *seen.entry((class, sites, way)).or_insert(made);
        if number == made {
            pending.push((report(), Instant::now()));
            self.shared.has_pending.store(true, Ordering::Release);
            let shared = Arc::downgrade(&self.shared);
            *has_reminder =
                *has_reminder || thread::Builder::new().spawn(move || remind(&shared)).is_ok();
        } else if let Some(at) = number.checked_sub(delivered) {
            pending[at].0.count += 1;
        }
    }
}
