//! Stopping a launch at its time limit, and naming the loop that kept it going.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use trefoil_nir::Loc;

use crate::report::Finding;
use crate::{Launch, ReportClass, Site, WorkItem};

/// The rounds of loops between two looks at the clock.
const ROUNDS_PER_POLL: u32 = 256;
/// How long loops are watched after the limit, to tell the endless one from those inside it.
const GRACE: Duration = Duration::from_millis(50);

/// The time limit of one launch, counted from its first work-group.
pub struct Watchdog {
    limit: Duration,
    start: OnceLock<Instant>,
    pauses: Mutex<Pauses>,
    /// The rounds that each loop has made since the limit, and when the first was seen.
    overtime: Mutex<(FxHashMap<Site, u64>, Option<Instant>)>,
    is_stopped: AtomicBool,
}

/// The time that does not count.
#[derive(Default)]
struct Pauses {
    total: Duration,
    /// How many threads are in one now, and since when any has been.
    current: Option<(usize, Instant)>,
}

impl Watchdog {
    /// A limit whose time has not begun.
    pub fn new(limit: Duration) -> Self {
        let (start, pauses, overtime, is_stopped) = Default::default();
        Self { limit, start, pauses, overtime, is_stopped }
    }

    /// Stops the clock while `wait` runs.
    pub fn paused(&self, wait: impl FnOnce()) {
        self.pauses.lock().current.get_or_insert((0, Instant::now())).0 += 1;
        wait();
        let mut pauses = self.pauses.lock();
        match pauses.current.take() {
            Some((1, since)) => pauses.total += since.elapsed(),
            others => pauses.current = others.map(|(threads, since)| (threads - 1, since)),
        }
    }

    fn is_overdue(&self) -> bool {
        let elapsed = self.start.get_or_init(Instant::now).elapsed();
        if elapsed < self.limit {
            return false;
        }
        let pauses = self.pauses.lock();
        let current = pauses.current.map(|(_, since)| since.elapsed()).unwrap_or_default();
        elapsed.saturating_sub(pauses.total + current) >= self.limit
    }
}

impl Launch<'_> {
    /// Whether the launch has been stopped. An engine then returns as soon as it can.
    #[inline]
    pub fn is_stopped(&self) -> bool {
        self.watchdog.is_some_and(|watchdog| watchdog.is_stopped.load(Ordering::Relaxed))
    }

    /// Called before some work-groups: says whether they may start.
    pub fn has_time_left(&self) -> bool {
        if let Some(watchdog) = self.watchdog.filter(|watchdog| watchdog.is_overdue()) {
            let message = format!("work-groups were still to run after {:?}", watchdog.limit);
            self.stop(watchdog, Loc::NONE.into(), Finding { message, ..Finding::default() });
        }
        !self.is_stopped()
    }

    /// Called as `item` goes round the loop at `site`. Gives the number of rounds, of any loops,
    /// after which to call again, or zero if the launch has been stopped.
    #[cold]
    pub fn poll(&self, site: Site, item: WorkItem) -> u32 {
        let Some(watchdog) = self.watchdog else { return u32::MAX };
        if !watchdog.is_overdue() {
            return ROUNDS_PER_POLL;
        }
        let (rounds, since) = &mut *watchdog.overtime.lock();
        *rounds.entry(site).or_default() += 1;
        if since.get_or_insert_with(Instant::now).elapsed() >= GRACE || self.is_rehearsal {
            // Of the loops that still go round, the outermost does so least often.
            let outermost =
                rounds.iter().min_by_key(|&(&site, &rounds)| (rounds == 1, rounds, site));
            let predicate = format!("is still in this loop after {:?}", watchdog.limit);
            self.stop(
                watchdog,
                outermost.map_or(site, |found| *found.0),
                self.that_item(item, predicate),
            );
        }
        u32::from(!self.is_stopped())
    }

    fn stop(&self, watchdog: &Watchdog, site: Site, finding: Finding) {
        self.report(ReportClass::Timeout, site, || finding);
        watchdog.is_stopped.store(true, Ordering::Relaxed);
    }
}
