//! Queues decide when each command may run.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use smallvec::SmallVec;

use crate::command::Order;
use crate::event::is_in_callback;
use crate::job::Job;
use crate::unordered::{self, Clock, QueueWatch};
use crate::workers::Workers;
use crate::{Buffer, Command, Device, Error, Event, Stage};

/// Runs commands on a device, from the moment that they are submitted.
pub struct Queue {
    lane: Lane,
    in_order: bool,
    history: Mutex<History>,
    watch: Option<QueueWatch>,
}

#[derive(Default)]
struct History {
    /// The latest command that all later ones follow.
    barrier: Option<Event>,
    /// Commands outside that chain which may not have finished.
    loose: VecDeque<Event>,
    /// Those that have, if the queue is watched.
    settled: Clock,
}

/// A queue's share of the workers.
#[derive(Clone)]
pub(crate) struct Lane {
    id: u64,
    workers: Arc<Workers>,
}

impl Lane {
    pub(crate) fn post(&self, job: Job) {
        self.workers.post(job, false);
    }
    pub(crate) fn help_until(&self, done: impl Fn() -> bool) {
        self.workers.help_until(self.id, done);
    }
}

impl Queue {
    pub(crate) fn new(workers: Arc<Workers>, in_order: bool) -> Self {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        let id = SERIAL.fetch_add(1, Ordering::Relaxed);
        Self { lane: Lane { id, workers }, in_order, history: Mutex::default(), watch: None }
    }

    /// With the checks of `device`.
    pub(crate) fn of(device: &Device, workers: &Arc<Workers>, in_order: bool) -> Self {
        Self {
            watch: QueueWatch::new(device, in_order),
            ..Self::new(Arc::clone(workers), in_order)
        }
    }

    /// Runs `command` once the queue's order allows and the events in `after` have finished.
    /// If one of those fails, so does the command, without running.
    pub fn submit(&self, mut command: Command, after: &[Event]) -> Event {
        let event = Event::new(Some(self.lane.clone()));
        if let Err(error) = crate::fork::check() {
            event.advance(Stage::Finished, Err(error));
            return event;
        }
        let earlier = self.record(&event, &mut command, after);
        let job = Job::new(self.lane.id, command, event.clone());
        let waiting = Arc::new(Waiting { job, workers: Arc::clone(&self.lane.workers) });

        let listed = after.iter().map(|event| (event, true));
        for (blocker, is_listed) in listed.chain(earlier.iter().map(|event| (event, false))) {
            let waiting = Arc::clone(&waiting);
            blocker.unseen().when(Stage::Finished, move |outcome| {
                if is_listed && outcome.is_err() {
                    waiting.job.fail(Error::Dependency);
                }
                waiting.release(false);
            });
        }
        waiting.release(true);
        event
    }

    /// Notes a new command, and returns the earlier ones that it must follow.
    fn record(
        &self,
        event: &Event,
        command: &mut Command,
        after: &[Event],
    ) -> SmallVec<[Event; 1]> {
        let mut history = self.history.lock();
        while let Some(settled) = history.loose.pop_front_if(|event| event.is_settled()) {
            settled.clock().inspect(|clock| history.settled.join(clock));
        }

        let unsettled = history.barrier.iter().filter(|event| !event.is_settled());
        let mut earlier: SmallVec<_> = unsettled.cloned().collect();
        let (order, follows_all) =
            (command.order, command.order != Order::Free && after.is_empty());
        if follows_all {
            earlier.extend(history.loose.drain(..));
        }
        if let Some(watch) = &self.watch {
            let known = if follows_all { history.settled.clone() } else { Clock::default() };
            let before = after.iter().chain(&earlier).chain(&history.barrier).cloned();
            command.past = Some(watch.begin(known, before.collect()));
        }
        if self.in_order || order == Order::Barrier {
            history.barrier = Some(event.clone());
        } else {
            history.loose.push_back(event.clone());
        }
        earlier
    }

    /// Blocks until every command submitted so far has finished. Failures are left in their events.
    pub fn finish(&self) {
        let history = self.history.lock();
        let pending: Vec<_> = history.barrier.iter().chain(&history.loose).cloned().collect();
        if self.watch.is_some() {
            unordered::tell_host(&history.settled);
        }
        drop(history);
        for event in pending {
            let _ = event.wait();
        }
    }

    /// The contents of `buffer` after every command submitted so far.
    pub fn read(&self, buffer: &Buffer) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(buffer.len()).map_err(|_| Error::OutOfMemory(buffer.len()))?;
        bytes.resize(buffer.len(), 0);
        // SAFETY: `bytes` is left alone until the copy has finished.
        let destination = unsafe { Buffer::borrowing(bytes.as_mut_ptr(), bytes.len()) };
        let earlier = self.submit(Command::marker(), &[]);
        self.submit(Command::copy(buffer.clone(), destination)?, &[earlier]).wait()?;
        Ok(bytes)
    }
}

/// Some threads of their own for a device's commands: see [`Device::partition`](crate::Device::partition).
pub struct Partition(pub(crate) Device, pub(crate) Arc<Workers>);

impl Partition {
    /// A queue in which each command follows the one before.
    pub fn queue(&self) -> Queue {
        Queue::of(&self.0, &self.1, true)
    }

    /// A queue in which only wait lists and barriers order the commands.
    pub fn out_of_order_queue(&self) -> Queue {
        Queue::of(&self.0, &self.1, false)
    }
}

/// A job, held by each event that it still waits for.
struct Waiting {
    job: Job,
    workers: Arc<Workers>,
}

impl Waiting {
    /// Lets go of the job. The last holder to do so starts it.
    fn release(self: Arc<Self>, by_host: bool) {
        let Some(Self { job, workers }) = Arc::into_inner(self) else { return };
        job.event().advance(Stage::Submitted, Ok(()));
        // From a callback even an empty job goes to the workers, or a chain of them would recurse.
        if by_host && !is_in_callback() && (job.unclaimed() == 0 || job.is_brief()) {
            job.run(1);
            job.finish();
        } else {
            workers.post(job, by_host);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::ops::Range;
    use std::sync::atomic::AtomicUsize;
    use std::sync::mpsc;
    use std::thread;

    use super::*;
    use crate::UserEvent;
    use crate::command::Work;

    fn queue(threads: usize) -> Queue {
        Queue::new(Arc::new(Workers::new(threads)), true)
    }

    /// Work whose pieces each call a function.
    struct Pieces<F>(u64, F);

    impl<F: Fn(u64) + Send + Sync> Work for Pieces<F> {
        fn pieces(&self) -> u64 {
            self.0
        }

        fn run(&self, pieces: Range<u64>) -> Result<(), Error> {
            pieces.for_each(&self.1);
            Ok(())
        }
    }

    #[test]
    fn commands_follow_each_other_and_no_more_threads_run_than_allowed() {
        const PIECES: usize = 9;
        for threads in [1, 2, 5] {
            let queue = queue(threads);
            let [done, running] = [(); 2].map(|()| Arc::new(AtomicUsize::new(0)));
            let submit = |number| {
                let (done, running) = (Arc::clone(&done), Arc::clone(&running));
                let piece = move |_| {
                    assert!(running.fetch_add(1, Ordering::SeqCst) < threads);
                    assert_eq!(done.fetch_add(1, Ordering::SeqCst) / PIECES, number);
                    running.fetch_sub(1, Ordering::SeqCst);
                };
                let event = queue.submit(Command::new(Pieces(PIECES as u64, piece)), &[]);
                if number % 5 == 0 {
                    queue.finish();
                }
                event
            };
            let events: Vec<_> = (0..2000).map(submit).collect();
            assert!(events.iter().all(|event| event.wait().is_ok()));
            assert_eq!(done.load(Ordering::SeqCst), 2000 * PIECES);
        }
    }

    #[test]
    fn every_seat_is_used_whether_or_not_the_host_waits() {
        let queue = queue(3);
        for host_waits in [false, true, false] {
            let (sender, receiver) = mpsc::channel();
            let meeting = std::sync::Barrier::new(3);
            let piece = move |_| sender.send((meeting.wait(), thread::current().id()).1).unwrap();
            queue.submit(Command::new(Pieces(3, piece)), &[]);
            if host_waits {
                queue.finish();
            }
            assert_eq!(receiver.iter().collect::<std::collections::HashSet<_>>().len(), 3);
        }
    }

    #[test]
    fn brief_work_runs_at_once_unless_it_has_to_wait() {
        struct Brief;
        impl Work for Brief {
            fn pieces(&self) -> u64 {
                1
            }
            fn run(&self, _: Range<u64>) -> Result<(), Error> {
                Ok(())
            }
            fn is_brief(&self) -> bool {
                true
            }
        }

        let (queue, gate) = (queue(2), UserEvent::new());
        assert_eq!(queue.submit(Command::new(Brief), &[]).stage(), Stage::Finished);
        queue.submit(Command::nothing(), std::slice::from_ref(gate.event()));
        let held = queue.submit(Command::new(Brief), &[]);
        assert_eq!(held.stage(), Stage::Queued);
        gate.finish(Ok(()));
        assert_eq!(held.wait(), Ok(()));
    }

    #[test]
    fn a_long_chain_of_markers_does_not_recurse() {
        let (queue, gate) = (queue(2), UserEvent::new());
        let first = queue.submit(Command::marker(), std::slice::from_ref(gate.event()));
        let last = (0..50_000).fold(first, |_, _| queue.submit(Command::marker(), &[]));
        assert_eq!(last.stage(), Stage::Queued);
        gate.finish(Ok(()));
        assert_eq!(last.wait(), Ok(()));
    }

    #[test]
    fn a_chain_of_callbacks_that_each_submit_does_not_recurse() {
        fn go_on(queue: Arc<Queue>, left: u32, done: mpsc::Sender<()>) {
            if left == 0 {
                return done.send(()).unwrap();
            }
            let event = queue.submit(Command::nothing(), &[]);
            event.when(Stage::Finished, move |_| go_on(queue, left - 1, done));
        }
        let (queue, (done, ended)) = (Arc::new(queue(1)), mpsc::channel());
        go_on(Arc::clone(&queue), 100_000, done);
        assert_eq!(ended.recv(), Ok(()));
    }

    #[test]
    fn a_panic_fails_its_command_and_those_that_wait_for_it() {
        let queue = queue(2);
        let broken = queue.submit(Command::call(|| panic!("broken")), &[]);
        let dependent = queue.submit(Command::nothing(), std::slice::from_ref(&broken));
        assert_eq!(broken.wait(), Err(Error::Internal("broken".into())));
        assert_eq!(dependent.wait(), Err(Error::Dependency));
        assert_eq!(queue.read(&Buffer::from_bytes(b"fine").unwrap()).unwrap(), b"fine");
    }
}
