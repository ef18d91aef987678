//! The progress of a command, and what waits on it.

use std::cell::RefCell;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use smallvec::SmallVec;

use crate::Error;
use crate::job::Job;
use crate::queue::Lane;
use crate::unordered::{self, Clock};

/// How far a command has come. Each stage follows the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    /// Waiting for other events.
    Queued,
    /// Waiting for a thread. A user event starts here.
    Submitted,
    /// Running.
    Running,
    /// Complete or failed.
    Finished,
}

/// The device's clock, which counts from its first reading in this process.
pub fn clock() -> Duration {
    trefoil_abi::clock()
}

type Outcome = Result<(), Error>;
type Callback = Box<dyn FnOnce(&Outcome) + Send>;

/// How often a callback that waits looks for work of the queue that it could do itself.
const CALLBACK_POLL: Duration = Duration::from_millis(1);

thread_local! {
    /// For each event whose callbacks this thread is making, innermost last, those still to come.
    static ANNOUNCEMENTS: RefCell<Vec<Announcement>> = const { RefCell::new(Vec::new()) };
}

struct Announcement {
    callbacks: smallvec::IntoIter<[(Stage, Callback); 1]>,
    outcome: Outcome,
}

impl Announcement {
    /// Makes the callbacks in order.
    fn make(self) {
        /// Ends the announcement even if a callback panics.
        struct Open;
        impl Drop for Open {
            fn drop(&mut self) {
                ANNOUNCEMENTS.with_borrow_mut(Vec::pop);
            }
        }

        // A thread that is exiting may have lost its list already.
        if ANNOUNCEMENTS.try_with(|_| ()).is_err() {
            return self.callbacks.for_each(|(_, callback)| callback(&self.outcome));
        }
        let depth = Self::depth();
        ANNOUNCEMENTS.with_borrow_mut(|open| open.push(self));
        let _open = Open;
        Self::continue_at(depth);
    }

    /// How many announcements this thread is in the middle of.
    fn depth() -> usize {
        ANNOUNCEMENTS.try_with(|open| open.borrow().len()).unwrap_or(0)
    }

    /// Makes the callbacks that are left of one of them.
    fn continue_at(depth: usize) {
        let next = |open: &mut Vec<Self>| {
            let (_, callback) = open[depth].callbacks.next()?;
            Some((callback, open[depth].outcome.clone()))
        };
        while let Some((callback, outcome)) = ANNOUNCEMENTS.with_borrow_mut(next) {
            callback(&outcome);
        }
    }
}

/// Whether this thread is making an event's callback.
pub(crate) fn is_in_callback() -> bool {
    Announcement::depth() > 0
}

/// A handle on a command's progress. Clones refer to the same event.
#[derive(Clone)]
pub struct Event(Arc<Shared>, Onlooker);

/// Who learns through a handle that its event has finished.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Onlooker {
    /// The program, which may rely on it.
    Host,
    Runtime,
}

struct Shared {
    /// Where the command runs; a user event has no such place.
    lane: Option<Lane>,
    progress: Mutex<Progress>,
    /// Set once the event has finished and its callbacks have returned.
    settled: AtomicBool,
    became_settled: Condvar,
    /// The bits of an `f32`.
    share_done: AtomicU32,
    /// The commands that have happened once it has finished, if their order is checked.
    clock: OnceLock<Clock>,
}

struct Progress {
    stage: Stage,
    outcome: Outcome,
    times: [Duration; 4],
    callbacks: SmallVec<[(Stage, Callback); 1]>,
}

impl Event {
    pub(crate) fn new(lane: Option<Lane>) -> Self {
        let times = [clock(); 4];
        let progress =
            Progress { stage: Stage::Queued, outcome: Ok(()), times, callbacks: SmallVec::new() };
        let shared = Shared {
            lane,
            progress: Mutex::new(progress),
            settled: AtomicBool::new(false),
            became_settled: Condvar::new(),
            share_done: AtomicU32::new(0),
            clock: OnceLock::new(),
        };
        Self(Arc::new(shared), Onlooker::Host)
    }

    /// A handle for a driver's own bookkeeping. What is learnt through it does not count as the
    /// program's synchronisation, for the `unordered-commands` check.
    #[must_use]
    pub fn unseen(&self) -> Self {
        Self(Arc::clone(&self.0), Onlooker::Runtime)
    }

    pub(crate) fn clock(&self) -> Option<&Clock> {
        self.0.clock.get()
    }

    pub(crate) fn set_clock(&self, clock: Clock) {
        self.0.clock.get_or_init(|| clock);
    }

    /// Called when whoever has this handle may have seen the event finish.
    fn note_sighting(&self) {
        if let Some(clock) = self.clock().filter(|_| self.1 == Onlooker::Host) {
            unordered::tell_host(clock);
        }
    }

    /// The stage reached.
    pub fn stage(&self) -> Stage {
        let stage = self.0.progress.lock().stage;
        self.note_sighting();
        stage
    }

    /// Roughly how much of the command has run, from 0 to 1.
    pub fn share_done(&self) -> f32 {
        f32::from_bits(self.0.share_done.load(Ordering::Relaxed))
    }

    pub(crate) fn note_progress(&self, done: u64, of: u64) {
        self.0.share_done.store((done as f32 / of as f32).to_bits(), Ordering::Relaxed);
    }

    /// How the command ended, or `None` until it has.
    pub fn outcome(&self) -> Option<Outcome> {
        (self.stage() == Stage::Finished).then(|| self.0.progress.lock().outcome.clone())
    }

    /// When `stage` was reached, on the [`clock`].
    pub fn time(&self, stage: Stage) -> Option<Duration> {
        let progress = self.0.progress.lock();
        (progress.stage >= stage).then(|| progress.times[stage as usize])
    }

    /// Calls `callback` once the event has reached `stage` or failed, on whichever thread gets it
    /// there. It may wait for an event that has finished, such as this one. A wait for any other
    /// keeps one of the device's threads from its work.
    pub fn when(&self, stage: Stage, callback: impl FnOnce(&Outcome) + Send + 'static) {
        // The callback must not keep its own event alive.
        let seen = (self.1 == Onlooker::Host).then(|| Arc::downgrade(&self.0));
        let callback = move |outcome: &Outcome| {
            if let Some(shared) = seen.and_then(|seen| seen.upgrade()) {
                Self(shared, Onlooker::Host).note_sighting();
            }
            callback(outcome);
        };
        let mut progress = self.0.progress.lock();
        if progress.stage < stage {
            progress.callbacks.push((stage, Box::new(callback)));
        } else {
            let outcome = progress.outcome.clone();
            drop(progress);
            let callbacks = SmallVec::from_buf([(stage, Box::new(callback) as Callback)]);
            Announcement { callbacks: callbacks.into_iter(), outcome }.make();
        }
    }

    /// Blocks until the event has finished. Meanwhile the thread helps to run its queue.
    pub fn wait(&self) -> Outcome {
        crate::fork::check()?;
        if is_in_callback() {
            return self.wait_in_callback();
        }
        if let Some(lane) = &self.0.lane {
            lane.help_until(|| self.is_settled());
        }
        let mut progress = self.0.progress.lock();
        self.0.became_settled.wait_while(&mut progress, |_| !self.is_settled());
        self.note_sighting();
        progress.outcome.clone()
    }

    /// Does not wait for the event's callbacks: the caller may be one, or one may wait for it.
    fn wait_in_callback(&self) -> Outcome {
        let is_finished = || self.stage() == Stage::Finished;
        if !is_finished() {
            // The callbacks after the caller may be what starts the command.
            (0..Announcement::depth()).for_each(Announcement::continue_at);
        }
        loop {
            // The workers expect this thread back at any moment, so they may leave a job to it.
            if let Some(lane) = &self.0.lane {
                lane.help_until(is_finished);
            }
            let mut progress = self.0.progress.lock();
            if progress.stage == Stage::Finished {
                self.note_sighting();
                return progress.outcome.clone();
            }
            self.0.became_settled.wait_for(&mut progress, CALLBACK_POLL);
        }
    }

    /// Hands a further job of this event's command to its queue's threads.
    pub(crate) fn post(&self, job: Job) {
        self.0.lane.as_ref().expect("a command's event has a queue").post(job);
    }

    pub(crate) fn is_settled(&self) -> bool {
        self.0.settled.load(Ordering::Acquire)
    }

    /// Moves on to `stage`, and says whether the event was not there already.
    pub(crate) fn advance(&self, stage: Stage, outcome: Outcome) -> bool {
        let mut progress = self.0.progress.lock();
        if progress.stage >= stage {
            return false;
        }
        let skipped = progress.stage as usize + 1;
        progress.times[skipped..].fill(clock());
        progress.stage = stage;
        progress.outcome = outcome.clone();
        let callbacks = std::mem::take(&mut progress.callbacks).into_iter();
        let due: SmallVec<_>;
        (due, progress.callbacks) = callbacks.partition(|(at, _)| *at <= stage);
        drop(progress);

        if !due.is_empty() {
            Announcement { callbacks: due.into_iter(), outcome }.make();
        }
        if stage == Stage::Finished {
            // Under the lock, or a waiter could fall asleep between its test and the signal.
            let _progress = self.0.progress.lock();
            self.0.settled.store(true, Ordering::Release);
            self.0.became_settled.notify_all();
        }
        true
    }
}

/// An event that the application finishes, to hold commands back. Dropping it unfinished fails them.
pub struct UserEvent(Event);

impl UserEvent {
    /// Creates an unfinished event.
    pub fn new() -> Self {
        let event = Event::new(None);
        event.advance(Stage::Submitted, Ok(()));
        Self(event)
    }

    /// The event, for commands to wait on.
    pub fn event(&self) -> &Event {
        &self.0
    }

    /// Finishes the event. Returns `false`, and changes nothing, if it had finished before.
    pub fn finish(&self, outcome: Outcome) -> bool {
        if let Some(clock) = unordered::host_clock() {
            self.0.set_clock(clock);
        }
        self.0.advance(Stage::Finished, outcome)
    }
}

impl Drop for UserEvent {
    fn drop(&mut self) {
        self.finish(Err(Error::Dependency));
    }
}

impl Default for UserEvent {
    fn default() -> Self {
        Self::new()
    }
}
