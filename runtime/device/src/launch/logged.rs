//! What the log wants to know of a launch, gathered as it runs.

use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use trefoil_abi::Geometry;

use crate::Log;
use crate::log::{Launched, Tier};

#[derive(Default)]
pub(super) struct Logged {
    first: OnceLock<(Tier, Instant)>,
    last: Mutex<Option<Tier>>,
    pub(super) slow_accesses: AtomicU64,
}

impl Logged {
    /// Notes that some work-groups begin.
    pub(super) fn run_on(&self, tier: Tier) {
        self.first.get_or_init(|| (tier, Instant::now()));
        *self.last.lock() = Some(tier);
    }

    pub(super) fn finish(&self, log: Log, kernel: &str, geometry: &Geometry, waited: Duration) {
        let Some(&(first, start)) = self.first.get() else { return };
        let dimensions = geometry.work_dim as usize;
        log.launched(&Launched {
            kernel,
            global: &geometry.global_size[..dimensions],
            local: &geometry.local_size[..dimensions],
            tiers: [first, self.last.lock().unwrap_or(first)],
            time: start.elapsed(),
            waited,
            slow_accesses: self.slow_accesses.load(std::sync::atomic::Ordering::Relaxed),
        });
    }
}
