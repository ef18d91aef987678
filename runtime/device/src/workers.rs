//! The threads that run jobs.
//!
//! There are as many *seats* as the `threads` setting, and a thread holds one while it runs a job.
//! A host thread that waits for an event takes a seat too, which saves waking a worker at the start
//! of a launch and waking the host at its end. So for a moment after each submission the workers
//! leave the last seat free: the host is still using a core, and is probably about to wait.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::fork;
use crate::guest::KERNEL_STACK;
use crate::job::Job;

/// How long a thread with nothing to do watches for more before it sleeps.
const SPIN: Duration = Duration::from_micros(150);
/// How long after a submission the last seat is kept for the host.
const GRACE: Duration = Duration::from_micros(100);

/// A pool whose threads start when there is work for them, and stop when it is dropped.
pub(crate) struct Workers(Arc<Pool>);

struct Pool {
    seats: usize,
    state: Mutex<State>,
    wake: Condvar,
    /// Counts the jobs posted, for spinning threads to watch without the lock.
    posted: AtomicU64,
}

#[derive(Default)]
struct State {
    /// Jobs that may have unclaimed pieces, oldest first.
    ready: VecDeque<Arc<Job>>,
    seated_workers: usize,
    seated_hosts: usize,
    /// Seated threads that are between jobs, and will look at `ready` unasked.
    looking: usize,
    /// Workers that have no seat, but will look for one unasked.
    coming: usize,
    started: usize,
    seat_kept_until: Option<Instant>,
    closed: bool,
}

impl Workers {
    pub(crate) fn new(threads: usize) -> Self {
        let (state, wake, posted) = Default::default();
        Self(Arc::new(Pool { seats: threads, state, wake, posted }))
    }

    /// Hands over a job that can run now. `by_host` says that the host has just submitted it.
    pub(crate) fn post(&self, job: Job, by_host: bool) {
        let mut state = self.0.state.lock();
        state.ready.push_back(Arc::new(job));
        if by_host {
            state.seat_kept_until = Some(Instant::now() + GRACE);
        }
        self.0.recruit(&mut state);
        drop(state);
        self.0.posted.fetch_add(1, Ordering::Relaxed);
    }

    /// Runs the jobs of `lane` on this thread until `done`, or until there has been nothing to do
    /// for a while.
    pub(crate) fn help_until(&self, lane: u64, done: impl Fn() -> bool) {
        let pool = &self.0;
        while !done() {
            let seen = pool.posted.load(Ordering::Relaxed);
            let mut state = pool.state.lock();
            if state.seated() == pool.seats {
                return;
            }
            state.seated_hosts += 1;
            while !done() && pool.run_one(&mut state, |job| job.lane == lane) {}
            let more = MutexGuard::unlocked(&mut state, || {
                pool.spin_until(|| done() || pool.posted.load(Ordering::Relaxed) != seen)
            });
            state.seated_hosts -= 1;
            pool.recruit(&mut state);
            if !more {
                return;
            }
        }
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        if fork::check().is_ok() {
            self.0.state.lock().closed = true;
            self.0.wake.notify_all();
        }
    }
}

impl State {
    fn seated(&self) -> usize {
        self.seated_workers + self.seated_hosts
    }
}

impl Pool {
    /// Wakes or starts as many workers as the ready jobs can use.
    fn recruit(self: &Arc<Self>, state: &mut State) {
        let useful = |job: &Arc<Job>| job.unclaimed().clamp(1, self.seats as u64) as usize;
        let demand: usize = state.ready.iter().take(self.seats).map(useful).sum();
        let wanted = demand.saturating_sub(state.looking).min(self.seats - state.seated());
        while state.coming < wanted && (self.wake.notify_one() || self.start_worker(state)) {
            state.coming += 1;
        }
    }

    /// If the system has no thread to give, the jobs are left to the other workers and the host.
    fn start_worker(self: &Arc<Self>, state: &mut State) -> bool {
        if state.started == self.seats {
            return false;
        }
        let pool = Arc::clone(self);
        let thread =
            std::thread::Builder::new().name("trefoil".into()).stack_size(4 * KERNEL_STACK);
        let started = fork::spawn(thread, move || pool.work()).is_some();
        state.started += usize::from(started);
        started
    }

    fn work(self: Arc<Self>) {
        let mut state = self.state.lock();
        state.coming -= 1;
        let mut recently_busy = false;
        while !state.closed {
            let has_work = !state.ready.is_empty();
            if state.seated() == self.seats || !(has_work || recently_busy) {
                self.wake.wait(&mut state);
                state.coming -= usize::from(!state.closed);
                recently_busy = false;
            } else if let Some(delay) = self.last_seat_kept_for(&state) {
                state.coming += 1;
                MutexGuard::unlocked(&mut state, || std::thread::sleep(delay));
                state.coming -= 1;
                recently_busy = false;
            } else {
                state.seated_workers += 1;
                recently_busy = self.run_one(&mut state, |_| true) || self.watch(&mut state);
                state.seated_workers -= 1;
            }
        }
    }

    /// How much longer the seat that a worker would take is kept for the host.
    fn last_seat_kept_for(&self, state: &State) -> Option<Duration> {
        let is_last = state.seated_workers > 0 && state.seated_workers + 1 == self.seats;
        state.seat_kept_until.filter(|_| is_last)?.checked_duration_since(Instant::now())
    }

    /// Takes part in the oldest job that is `wanted`, and says whether there was one.
    fn run_one(
        self: &Arc<Self>,
        state: &mut MutexGuard<State>,
        wanted: impl Fn(&Job) -> bool,
    ) -> bool {
        let Some(index) = state.ready.iter().position(|job| wanted(job)) else { return false };
        let job = Arc::clone(&state.ready[index]);
        if job.unclaimed() <= 1 {
            state.ready.remove(index);
        }
        self.recruit(state);
        MutexGuard::unlocked(state, || job.run(self.seats));

        if let Some(index) = state.ready.iter().position(|other| Arc::ptr_eq(other, &job)) {
            state.ready.remove(index);
        }
        // Finishing a job often posts the next, which this thread can take without waking another.
        state.looking += 1;
        MutexGuard::unlocked(state, || job.leave());
        state.looking -= 1;
        true
    }

    /// Waits briefly for a job to be posted, and says whether one was.
    fn watch(&self, state: &mut MutexGuard<State>) -> bool {
        let seen = self.posted.load(Ordering::Relaxed);
        state.looking += 1;
        let posted = MutexGuard::unlocked(state, || {
            self.spin_until(|| self.posted.load(Ordering::Relaxed) != seen)
        });
        state.looking -= 1;
        posted
    }

    fn spin_until(&self, condition: impl Fn() -> bool) -> bool {
        // With one seat there may be one core, which the thread that we wait for needs.
        if condition() {
            return true;
        }
        let deadline = Instant::now() + if self.seats > 1 { SPIN } else { Duration::ZERO };
        while !condition() {
            if Instant::now() >= deadline {
                return false;
            }
            std::hint::spin_loop();
        }
        true
    }
}
