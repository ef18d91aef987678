//! Timing a launch as it runs, to compile when that pays and to switch when it is done.
//!
//! | What the simulator takes | Then |
//! |---|---|
//! | Longer than compiling would, or much of the time limit | The launch waits for machine code |
//! | Long enough for a program to notice | Code is compiled meanwhile. The next launch waits for it, or this one if the program [repeats its launches](crate::tiers::Habits) |
//! | Less | Code is compiled once such launches add up to a share of its cost |
//!
//! A [lone](crate::Groups::is_lone) dispatch leaves the second row's compiling to the next launch, if one
//! comes, and never compiles for others.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use trefoil_abi::{Checks, Reports, Watchdog};

use super::{KernelRun, run_groups};
use crate::tiers::{Choice, Upgrade, Variant};
use crate::{Engine, Error};

/// The first work-groups also pay for cold caches, so less than this says little about the rest.
const LEAST_SAMPLE: Duration = Duration::from_micros(500);
/// A rehearsal may take this fraction of the time that compiling would.
const REHEARSAL_SHARE: u32 = 16;
/// Or up to this one, where its two groups are much of the launch.
const LONGEST_REHEARSAL_SHARE: u32 = 4;
/// Short launches get machine code once they have taken this fraction of its cost. It is less than
/// all of it, since another core compiles and later runs find the code on disk.
const SHORT_LAUNCHES_SHARE: u32 = 8;
/// The launch after a lone one only waits for machine code if that took this fraction of its cost.
const LONE_SHARE: u32 = 32;
/// The simulator may use up this fraction of a time limit that machine code might well keep to.
const TIME_LIMIT_SHARE: u32 = 8;
/// Better machine code only saves a part of the time, so launches must take this multiple of its cost.
const BETTER_CODE_MULTIPLE: u32 = 4;

#[derive(Default)]
pub(super) struct Pace {
    pub(super) is_lone: bool,
    /// How long the launch waited for the compiler before it began.
    pub(super) waited: OnceLock<Duration>,
    /// The work-groups that the simulator has run, and its time for them.
    done: AtomicU64,
    simulated_nanoseconds: AtomicU64,
}

impl KernelRun {
    /// Waits for machine code if the launch had better not begin without. That is no part of its time.
    pub(super) fn wait_if_wise(&self) {
        let (Choice::Compile(upgrade) | Choice::Simulate(_, upgrade, _)) = &self.choice else {
            return;
        };
        self.pace.waited.get_or_init(|| {
            let start = Instant::now();
            let must_wait = upgrade.result().is_none()
                && match &self.choice {
                    Choice::Simulate(first, _, has_loops) => {
                        upgrade.is_missed()
                            || (*has_loops
                                && self.has_long_groups(first, self.longest_simulated(upgrade)))
                    }
                    _ => true,
                };
            let compilers = self.device().compilers();
            if must_wait {
                compilers.wait_for(upgrade);
            } else if self.pace.is_lone || !compilers.catch_up() {
                return Duration::ZERO;
            }
            start.elapsed()
        });
    }

    pub(super) fn run_on_best(&self, groups: Range<u64>) -> Result<(), Error> {
        let (first, upgrade) = match &self.choice {
            Choice::Settled(variant) => return self.run_on(variant, groups),
            Choice::Compile(upgrade) => {
                return match upgrade.compile() {
                    Ok(variant) => self.run_on(variant, groups),
                    Err(error) if self.device().settings().engine == Engine::Jit => {
                        Err(error.clone())
                    }
                    Err(_) => self.run_on(&*self.kernel.simulated()?, groups),
                };
            }
            Choice::Simulate(first, upgrade, _) | Choice::General(first, upgrade) => {
                (first, upgrade)
            }
        };
        if let Some(Ok(better)) = upgrade.result() {
            return self.run_on(better, groups);
        }
        let start = Instant::now();
        self.run_on(first, groups.clone())?;
        self.consider_compiling(upgrade, groups.end - groups.start, start.elapsed());
        Ok(())
    }

    /// How long the launch may take before it had better wait for machine code.
    fn longest_simulated(&self, upgrade: &Upgrade) -> Duration {
        let limit = self.device().settings().timeout;
        limit.map_or(upgrade.cost, |limit| upgrade.cost.min(limit / TIME_LIMIT_SHARE))
    }

    /// A work-group cannot change engines half-way, so two are first simulated without effect.
    fn has_long_groups(&self, simulated: &Variant, cost: Duration) -> bool {
        let watchdog = Watchdog::new(cost / self.rehearsal_share());
        let unheard = Reports::new(Checks::OFF, drop);
        let mut launch = self.plain_launch();
        launch.watchdog = Some(&watchdog);
        launch.reports = &unheard;
        launch.is_rehearsal = true;
        let middle = Some(self.geometry.group_count() / 2).filter(|&middle| middle > 0);
        for group in [0].into_iter().chain(middle) {
            // SAFETY: `plain_launch` made the launch. Any error comes again when the group is run.
            let _ = unsafe { run_groups(simulated, &launch, group..group + 1) };
        }
        launch.is_stopped()
    }

    /// A launch of few groups can have long ones, and still end before the compiler would.
    fn rehearsal_share(&self) -> u32 {
        // A program that repeats its launches would wait for the compiler anyway.
        if self.device().habits().repeats_launches() {
            return REHEARSAL_SHARE;
        }
        let threads = self.device().settings().threads.get() as u64;
        let pairs_for_each_thread = self.geometry.group_count() / (2 * threads);
        pairs_for_each_thread.clamp(LONGEST_REHEARSAL_SHARE.into(), REHEARSAL_SHARE.into()) as u32
    }

    fn consider_compiling(&self, upgrade: &Arc<Upgrade>, groups: u64, took: Duration) {
        let compilers = self.device().compilers();
        let all = self.geometry.group_count();
        let threads = all.min(self.device().settings().threads.get() as u64) as u32;
        let spent = upgrade.charge(took / threads);
        if let Choice::General(..) = self.choice {
            let multiple = if upgrade.has_argument_of_one() { 1 } else { BETTER_CODE_MULTIPLE };
            if spent >= multiple * upgrade.cost {
                compilers.order(upgrade);
            }
            return;
        }

        let Pace { done, simulated_nanoseconds, .. } = &self.pace;
        let ended = done.fetch_add(groups, Relaxed) + groups;
        let earlier = simulated_nanoseconds.fetch_add(took.as_nanos() as u64, Relaxed);
        let sample = took + Duration::from_nanos(earlier);
        let lone_patience =
            if self.pace.is_lone { upgrade.cost / LONE_SHARE } else { Duration::ZERO };
        if sample >= upgrade.patience().max(lone_patience) {
            upgrade.miss();
        }
        let is_awaited = upgrade.is_missed() && !self.pace.is_lone;
        if is_awaited || spent >= upgrade.cost / SHORT_LAUNCHES_SHARE {
            compilers.order(upgrade);
        }
        let share_left = (all - ended) as f64 / ended as f64;
        let ahead = sample.as_secs_f64() * share_left / f64::from(threads);
        let is_long =
            sample >= LEAST_SAMPLE && ahead >= self.longest_simulated(upgrade).as_secs_f64();
        if is_long || (is_awaited && self.device().habits().repeats_launches()) {
            self.without_time_limit(|| compilers.wait_for(upgrade));
        }
    }

    /// A launch's time limit is for its own work.
    fn without_time_limit(&self, wait: impl FnOnce()) {
        match &self.watchdog {
            Some(watchdog) => watchdog.paused(wait),
            None => wait(),
        }
    }
}
