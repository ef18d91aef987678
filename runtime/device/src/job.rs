//! A command whose turn has come, shared by the threads that run it.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use crate::command::Work;
use crate::guest::{self, KERNEL_STACK};
use crate::unordered::Past;
use crate::{Command, Error, Event, Stage};

/// A chunk is this fraction of a thread's fair share of what is left. Chunks shrink towards the
/// end, so that all threads finish together.
const CHUNKS_PER_SHARE: u64 = 4;

/// Chunks also start small and grow to about this long, since it is between two that progress
/// shows and a launch looks at the time.
const CHUNK_TIME: Duration = Duration::from_millis(2);
const MOST_GROWTH: u128 = 64;

pub(crate) struct Job {
    /// Identifies the queue.
    pub(crate) lane: u64,
    command: Command,
    event: Event,
    pieces: u64,
    grain: u64,
    next_piece: AtomicU64,
    failure: OnceLock<Error>,
}

impl Job {
    pub(crate) fn new(lane: u64, command: Command, event: Event) -> Self {
        let pieces = command.pieces();
        let grain = command.work.as_ref().map_or(1, |work| work.grain());
        let next_piece = AtomicU64::new(0);
        Self { lane, command, event, pieces, grain, next_piece, failure: OnceLock::new() }
    }

    pub(crate) fn event(&self) -> &Event {
        &self.event
    }

    /// The most chunks that are still to be claimed.
    pub(crate) fn unclaimed(&self) -> u64 {
        (self.pieces - self.next_piece.load(Ordering::Relaxed)).div_ceil(self.grain)
    }

    pub(crate) fn is_brief(&self) -> bool {
        self.command.work.as_ref().is_some_and(|work| work.is_brief())
    }

    /// Drops the unclaimed pieces, and makes the event fail.
    pub(crate) fn fail(&self, error: Error) {
        self.failure.get_or_init(|| error);
        self.next_piece.store(self.pieces, Ordering::Relaxed);
    }

    /// Runs chunks, in increasing order, until none is left to claim.
    pub(crate) fn run(&self, threads: usize) {
        let Some(work) = &self.command.work else { return };
        if self.unclaimed() == 0 {
            return;
        }
        let run_chunks = || {
            work.prepare();
            self.event.advance(Stage::Running, Ok(()));
            let (mut most, mut start) = (1, None);
            while let Some(chunk) = self.claim(threads as u64, most) {
                if chunk.end == self.pieces {
                    return work.run(chunk);
                }
                let start = start.get_or_insert_with(Instant::now);
                work.run(chunk.clone())?;
                self.event.note_progress(chunk.end, self.pieces);
                let took = start.elapsed();
                let pace = (CHUNK_TIME.as_nanos() / took.as_nanos().max(1)).clamp(1, MOST_GROWTH);
                most = if took > 4 * CHUNK_TIME {
                    most.div_ceil(2)
                } else {
                    (chunk.end - chunk.start).saturating_mul(pace as u64)
                };
                *start += took;
            }
            Ok(())
        };
        if let Err(error) = guest::isolated(KERNEL_STACK, run_chunks) {
            self.fail(error);
        }
    }

    fn claim(&self, threads: u64, most: u64) -> Option<Range<u64>> {
        let end_from = |start: u64| {
            let left = self.pieces - start;
            start + left.div_ceil(threads * CHUNKS_PER_SHARE).min(most).max(self.grain).min(left)
        };
        let step = |start| (start < self.pieces).then(|| end_from(start));
        let start =
            self.next_piece.fetch_update(Ordering::Relaxed, Ordering::Relaxed, step).ok()?;
        Some(start..end_from(start))
    }

    /// Runs the command's next steps on this thread, and gives the first that is worth sharing.
    fn run_brief_steps(&mut self) -> Result<Option<Arc<dyn Work>>, Error> {
        self.event.advance(Stage::Running, Ok(()));
        let Command { rest, past, .. } = &mut self.command;
        guest::isolated(KERNEL_STACK, || {
            while let Some(work) = rest.pop_if(|work| work.is_brief()) {
                work.prepare();
                let result = work.run(0..work.pieces());
                work.finish();
                result?;
                note_deed(past, self.lane, &*work);
            }
            Ok(rest.pop())
        })
    }

    /// Lets go of the job. The last thread to do so finishes it.
    pub(crate) fn leave(self: Arc<Self>) {
        if let Some(job) = Arc::into_inner(self) {
            job.finish();
        }
    }

    pub(crate) fn finish(mut self) {
        if let Some(work) = &self.command.work
            && let Err(error) = guest::contained(|| work.finish())
        {
            self.fail(error);
        }
        if let (Some(work), None) = (&self.command.work, self.failure.get()) {
            note_deed(&mut self.command.past, self.lane, &**work);
        }
        if self.failure.get().is_none() && !self.command.rest.is_empty() {
            match self.run_brief_steps() {
                Ok(None) => {}
                Ok(next) => {
                    self.command.work = next;
                    let event = self.event.clone();
                    return event.post(Self::new(self.lane, self.command, self.event));
                }
                Err(error) => self.fail(error),
            }
        }
        if let Some(past) = &mut self.command.past {
            self.event.set_clock(past.clock().clone());
        }
        // First, so that whoever sees the event finish also sees the command's objects released.
        drop(self.command);
        self.event.advance(Stage::Finished, self.failure.into_inner().map_or(Ok(()), Err));
    }
}

fn note_deed(past: &mut Option<Box<Past>>, queue: u64, work: &dyn Work) {
    if let Some(past) = past
        && let Some(deed) = work.deed()
    {
        past.add(queue, deed);
    }
}
