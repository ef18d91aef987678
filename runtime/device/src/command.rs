//! What a queue runs.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use smallvec::SmallVec;

use crate::Error;
use crate::unordered::{Deed, Past};

/// Work made of numbered pieces, which several threads may run at once.
pub(crate) trait Work: Send + Sync {
    fn pieces(&self) -> u64;
    /// Called by each thread before its first piece, and before the event counts as running.
    fn prepare(&self) {}
    fn run(&self, pieces: Range<u64>) -> Result<(), Error>;
    /// How many pieces are sure to be too little work to share between threads.
    fn grain(&self) -> u64 {
        1
    }
    /// Whether all of it is sure to take less time than handing it to another thread would.
    fn is_brief(&self) -> bool {
        false
    }
    /// Whether it holds no state, and so can be done any number of times.
    fn is_repeatable(&self) -> bool {
        false
    }
    /// What it has done to memory, once it has finished.
    fn deed(&self) -> Option<Deed> {
        None
    }
    /// Called once no piece is running or will, before the event finishes.
    fn finish(&self) {}
}

/// Which other commands of an out-of-order queue a command is ordered with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Order {
    Free,
    /// With no wait list, it follows everything before it.
    Marker,
    /// A marker that everything after it follows.
    Barrier,
}

/// Something to submit to a [`Queue`](crate::Queue): a launch, a transfer or a point of order.
#[must_use = "a command does nothing until it is submitted"]
pub struct Command {
    pub(crate) work: Option<Arc<dyn Work>>,
    /// What is done after that, the next last.
    pub(crate) rest: Vec<Arc<dyn Work>>,
    pub(crate) order: Order,
    /// Once it is submitted, if the order of commands is checked.
    pub(crate) past: Option<Box<Past>>,
    kept: SmallVec<[Arc<dyn Any + Send + Sync>; 4]>,
}

impl Command {
    pub(crate) fn new(work: impl Work + 'static) -> Self {
        Self { work: Some(Arc::new(work)), ..Self::nothing() }
    }

    /// Does nothing, once its wait list allows.
    pub fn nothing() -> Self {
        Self { work: None, rest: Vec::new(), order: Order::Free, past: None, kept: SmallVec::new() }
    }

    /// Finishes after its wait list or, if that is empty, after every earlier command.
    pub fn marker() -> Self {
        Self { order: Order::Marker, ..Self::nothing() }
    }

    /// A [marker](Self::marker) that also holds back every later command.
    pub fn barrier() -> Self {
        Self { order: Order::Barrier, ..Self::nothing() }
    }

    /// Calls `function` on one of the device's threads, or on one that waits for the queue.
    pub fn call(function: impl FnOnce() + Send + 'static) -> Self {
        Self::new(Call(Mutex::new(Some(function))))
    }

    /// Keeps `object` alive until the command has run.
    pub fn keeping(mut self, object: Arc<dyn Any + Send + Sync>) -> Self {
        self.kept.push(object);
        self
    }

    pub(crate) fn pieces(&self) -> u64 {
        self.work.as_ref().map_or(0, |work| work.pieces())
    }
}

struct Call<F>(Mutex<Option<F>>);

impl<F: FnOnce() + Send> Work for Call<F> {
    fn pieces(&self) -> u64 {
        1
    }

    fn run(&self, _: Range<u64>) -> Result<(), Error> {
        if let Some(function) = self.0.lock().take() {
            function();
        }
        Ok(())
    }
}
