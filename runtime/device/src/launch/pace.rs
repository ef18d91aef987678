//! Timing a launch as it runs, to start compiling when that pays and to switch when it is done.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Once};
use std::thread;
use std::time::{Duration, Instant};

use trefoil_abi::{Checks, Reports, Watchdog};

use super::{KernelRun, run_groups};
use crate::Error;
use crate::tiers::{Choice, Upgrade, Variant};

/// The first work-groups also pay for cold caches, so less than this says little about the rest.
const LEAST_SAMPLE: Duration = Duration::from_micros(500);
/// A rehearsal may take this fraction of the time that compiling would.
const REHEARSAL_SHARE: u32 = 8;
const POLL: Duration = Duration::from_micros(200);

pub(super) struct Pace {
    rehearsed: Once,
    /// The work-groups that have ended, on any variant.
    done: AtomicU64,
    simulated_nanoseconds: AtomicU64,
}

impl Default for Pace {
    fn default() -> Self {
        Self {
            rehearsed: Once::new(),
            done: AtomicU64::new(0),
            simulated_nanoseconds: AtomicU64::new(0),
        }
    }
}

impl KernelRun {
    pub(super) fn run_on_best(&self, groups: Range<u64>) -> Result<(), Error> {
        let (first, upgrade) = match &self.choice {
            Choice::Settled(variant) => return self.run_on(variant, groups),
            Choice::Compile(upgrade) => {
                return self.run_on(upgrade.compile().as_ref().map_err(Error::clone)?, groups);
            }
            Choice::Simulate(first, upgrade, _) | Choice::General(first, upgrade) => {
                (first, upgrade)
            }
        };
        if let Choice::Simulate(.., true) = self.choice {
            self.pace.rehearsed.call_once_force(|_| {
                if upgrade.result().is_none()
                    && self.has_long_groups(first, upgrade.cost / REHEARSAL_SHARE)
                {
                    let _ = upgrade.compile();
                }
            });
        }
        if let Some(Ok(better)) = upgrade.result() {
            return self.run_on(better, groups);
        }
        let start = Instant::now();
        self.run_on(first, groups.clone())?;
        self.consider_compiling(upgrade, groups.end - groups.start, start.elapsed());
        Ok(())
    }

    /// A work-group cannot change engines half-way, so two are first simulated without effect.
    fn has_long_groups(&self, simulated: &Variant, limit: Duration) -> bool {
        let (watchdog, unheard) = (Watchdog::new(limit), Reports::new(Checks::OFF, drop));
        let mut launch = self.launch_of(simulated);
        (launch.watchdog, launch.reports, launch.is_rehearsal) = (Some(&watchdog), &unheard, true);
        let middle = Some(self.geometry.group_count() / 2).filter(|&middle| middle > 0);
        for group in [0].into_iter().chain(middle) {
            // SAFETY: `launch_of` made the launch. Any error comes again when the group is run.
            let _ = unsafe { run_groups(simulated, &launch, group..group + 1) };
        }
        launch.is_stopped()
    }

    fn consider_compiling(&self, upgrade: &Arc<Upgrade>, groups: u64, took: Duration) {
        let device = &self.kernel.program.0.device;
        let all = self.geometry.group_count();
        let threads = all.min(device.settings().threads.get() as u64) as u32;
        let spent = upgrade.charge(took / threads);
        if let Choice::General(..) = self.choice {
            // Arguments only save a part of the time.
            if spent >= 2 * upgrade.cost {
                device.compilers().start(upgrade);
            }
            return;
        }
        let Pace { done, simulated_nanoseconds, .. } = &self.pace;
        let ended = done.fetch_add(groups, Relaxed) + groups;
        let sample = took
            + Duration::from_nanos(
                simulated_nanoseconds.fetch_add(took.as_nanos() as u64, Relaxed),
            );
        let share_left =
            if sample < LEAST_SAMPLE { 0.0 } else { (all - ended) as f64 / ended as f64 };
        let ahead = sample.as_secs_f64() * share_left / f64::from(threads);
        let cost = upgrade.cost.as_secs_f64();
        // Where the simulator would still be far from done, the compiler gets this thread's core.
        if spent.as_secs_f64() + ahead >= cost
            && device.compilers().start(upgrade)
            && ahead >= 1.5 * cost
        {
            while upgrade.result().is_none() && done.load(Relaxed) < all {
                thread::sleep(POLL);
            }
        }
    }
}
