//! Queues. Each has a thread that waits for semaphores and events, and feeds a queue of the device.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};

use ash::vk;
use parking_lot::Mutex;
use trefoil::{Activity, BarrierCheck, Command, CommandKind};

use crate::commands::Op;
use crate::commands::dispatch::{Dispatch, Groups};
use crate::error::{Error, Result, contained};
use crate::instance::Gpu;
use crate::object::{Kind, Ref};
use crate::sync::{FOREVER, Fence, Monitor, Semaphore};

/// How far the thread prepares commands ahead of those that run. The compiler works on them meanwhile.
const MOST_IN_FLIGHT: usize = 256;

/// A batch of up to this many dispatches may well be one case of a test suite.
const MOST_LONE_DISPATCHES: usize = 4;

/// One `VkSubmitInfo`.
#[derive(Default)]
pub struct Batch {
    pub waits: Vec<(Ref<Semaphore>, u64)>,
    pub commands: Vec<Arc<[Op]>>,
    pub signals: Vec<(Ref<Semaphore>, u64)>,
    pub fence: Option<Ref<Fence>>,
    /// The monitor's count when it was submitted.
    pub sightings: u64,
}

pub struct Queue {
    gpu: &'static Gpu,
    monitor: Arc<Monitor>,
    /// The batches that have been submitted and have not finished.
    pending: Arc<AtomicUsize>,
    /// From the first submission on.
    thread: Mutex<Option<(mpsc::Sender<Batch>, JoinHandle<()>)>>,
}

impl Kind for Queue {
    type Handle = vk::Queue;
}

impl Queue {
    pub fn new(gpu: &'static Gpu, monitor: &Arc<Monitor>) -> Self {
        Self {
            gpu,
            monitor: Arc::clone(monitor),
            pending: Arc::default(),
            thread: Mutex::default(),
        }
    }

    pub fn submit(&self, batches: Vec<Batch>) -> Result {
        self.monitor.check()?;
        // In a forked child the thread is gone.
        let activity = Activity::begin()?;
        let mut thread = self.thread.lock();
        let (sender, _) = match &mut *thread {
            Some(started) => started,
            none => none.insert(self.start(activity)?),
        };
        for batch in batches {
            self.pending.fetch_add(1, SeqCst);
            let sent = sender.send(Batch { sightings: self.monitor.sightings(), ..batch });
            sent.map_err(|_| vk::Result::ERROR_DEVICE_LOST)?;
        }
        Ok(())
    }

    pub fn wait_idle(&self) -> Result {
        self.monitor.host_wait(FOREVER, || self.pending.load(SeqCst) == 0)
    }

    fn start(&self, activity: Activity) -> Result<(mpsc::Sender<Batch>, JoinHandle<()>)> {
        let (sender, batches) = mpsc::channel();
        let (monitor, pending) = (Arc::clone(&self.monitor), Arc::clone(&self.pending));
        let mut runner = Runner {
            queue: self.gpu.queue(),
            monitor: Arc::clone(&monitor),
            check: BarrierCheck::new(self.gpu),
            in_flight: VecDeque::new(),
            sightings: 0,
            has_few_dispatches: false,
        };
        let work = move || {
            for batch in batches {
                if let Err(error) = contained(|| runner.run_batch(batch)) {
                    let _ = error.tell();
                    // The program is about to free what those commands use.
                    runner.queue.finish();
                    monitor.lose();
                }
                pending.fetch_sub(1, SeqCst);
                monitor.notify();
            }
            drop(activity);
        };
        let thread = thread::Builder::new().name("trefoil-queue".into()).spawn(work);
        Ok((sender, thread.map_err(|_| vk::Result::ERROR_OUT_OF_HOST_MEMORY)?))
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        if let Some((sender, thread)) = self.thread.get_mut().take() {
            drop(sender);
            // In a forked child it would never end.
            if Activity::begin().is_ok() {
                let _ = thread.join();
            }
        }
    }
}

/// What a queue's thread works with.
struct Runner {
    queue: trefoil::Queue,
    monitor: Arc<Monitor>,
    check: Option<BarrierCheck>,
    in_flight: VecDeque<trefoil::Event>,
    /// These two are of the latest batch.
    sightings: u64,
    has_few_dispatches: bool,
}

impl Runner {
    fn run_batch(&mut self, batch: Batch) -> Result {
        self.monitor.check()?;
        for (semaphore, value) in &batch.waits {
            self.monitor.wait_until(FOREVER, || semaphore.try_wait(*value))?;
            self.monitor.order_queues();
        }
        // Which earlier batches such a wait was for is not followed, so it counts for all.
        if !batch.waits.is_empty() || batch.sightings != self.sightings {
            self.tell_check(BarrierCheck::pass_all)?;
        }
        self.sightings = batch.sightings;
        let dispatches: usize = batch.commands.iter().map(|ops| Op::count_dispatches(ops)).sum();
        self.has_few_dispatches = dispatches <= MOST_LONE_DISPATCHES;
        for ops in batch.commands {
            self.run_ops(&ops)?;
        }
        self.finish()?;
        for (semaphore, value) in &batch.signals {
            semaphore.signal(*value);
        }
        if let Some(fence) = batch.fence {
            fence.0.store(true, SeqCst);
        }
        Ok(())
    }

    fn run_ops(&mut self, ops: &[Op]) -> Result {
        for op in ops {
            match op {
                Op::Dispatch(dispatch) => self.dispatch(dispatch)?,
                Op::Transfer(make) => self.submit_watched(CommandKind::Transfer, make()?)?,
                Op::Barriers(scopes) => self.tell_check(|check| scopes.command(check))?,
                Op::OnHost(work) => {
                    self.finish()?;
                    work(&self.monitor)?;
                }
                Op::Secondary(ops) => self.run_ops(ops)?,
            }
        }
        Ok(())
    }

    fn dispatch(&mut self, dispatch: &Dispatch) -> Result {
        let mut groups = trefoil::Groups::default();
        groups.is_lone = self.has_few_dispatches;
        (groups.first, groups.count) = match &dispatch.groups {
            Groups::Direct { first, count } => (*first, *count),
            Groups::Indirect(counts) => ([0; 3], self.read_counts(counts)?),
        };
        let command = dispatch.command(groups)?;
        self.submit_watched(CommandKind::Dispatch, command)
    }

    fn read_counts(&mut self, counts: &trefoil::Buffer) -> Result<[u32; 3]> {
        // As a command, so that the check sees the read.
        let copy = trefoil::Buffer::zeroed(counts.len())?;
        self.submit_watched(CommandKind::Indirect, Command::copy(counts.clone(), copy.clone())?)?;
        self.finish()?;
        Ok(bytemuck::pod_read_unaligned(&self.queue.read(&copy)?))
    }

    fn tell_check(&mut self, make: impl FnOnce(&BarrierCheck) -> Command) -> Result {
        self.check.as_ref().map(make).map_or(Ok(()), |command| self.submit(command))
    }

    fn submit_watched(&mut self, kind: CommandKind, command: Command) -> Result {
        match &self.check {
            Some(check) => self.submit(check.watch(kind, command)),
            None => self.submit(command),
        }
    }

    fn submit(&mut self, command: Command) -> Result {
        // With the last one in its wait list, it does not run after a failure.
        let last = self.in_flight.back().cloned();
        self.in_flight.push_back(self.queue.submit(command, last.as_slice()));
        if self.in_flight.len() < MOST_IN_FLIGHT { Ok(()) } else { self.finish() }
    }

    fn finish(&mut self) -> Result {
        let Some(last) = self.in_flight.back().cloned() else { return Ok(()) };
        // This thread's waits are not the program's, so they order nothing.
        let _ = last.unseen().wait();
        self.monitor.note_finished(last);
        let lost = |error| Error::refused(format!("the device is lost: {error}"));
        self.in_flight.drain(..).try_for_each(|event| event.unseen().wait()).map_err(lost)
    }
}
