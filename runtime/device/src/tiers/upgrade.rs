//! Machine code that is compiled once it is clear that this pays.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use parking_lot::Mutex;
use trefoil_lower::Specialization;

use super::{Recipe, Variant};
use crate::{Error, fork};

/// A variant that may not exist yet.
pub(crate) struct Upgrade {
    recipe: Recipe,
    pub(super) known: Specialization,
    /// How long compiling is expected to take.
    pub(crate) cost: Duration,
    /// The nanoseconds that launches have run for without it.
    spent: AtomicU64,
    is_started: AtomicBool,
    result: OnceLock<Result<Arc<Variant>, Error>>,
}

impl Upgrade {
    pub(super) fn new(recipe: Recipe, known: Specialization, cost: Duration) -> Arc<Self> {
        let (spent, is_started, result) = Default::default();
        Arc::new(Self { recipe, known, cost, spent, is_started, result })
    }

    /// Whether compiling has begun, or ended.
    pub(crate) fn is_started(&self) -> bool {
        self.is_started.load(Ordering::Relaxed)
    }

    /// `None` until compiling has ended.
    pub(crate) fn result(&self) -> Option<&Result<Arc<Variant>, Error>> {
        self.result.get()
    }

    /// Compiles on this thread, or waits for the one that is doing so.
    pub(crate) fn compile(&self) -> &Result<Arc<Variant>, Error> {
        self.is_started.store(true, Ordering::Relaxed);
        self.result.get_or_init(|| self.recipe.compiled(&self.known).map(Arc::new))
    }

    /// Adds to the time that launches have run for without it, and gives the sum.
    pub(crate) fn charge(&self, time: Duration) -> Duration {
        time + Duration::from_nanos(self.spent.fetch_add(time.as_nanos() as u64, Ordering::Relaxed))
    }
}

/// The threads that compile in the background. Dropping this waits for them, since LLVM must not be
/// at work when a process destroys its static objects.
#[derive(Default)]
pub(crate) struct Compilers(Mutex<Vec<JoinHandle<()>>>);

impl Compilers {
    /// Starts compiling `upgrade` unless that has begun, and says whether this call did.
    pub(crate) fn start(&self, upgrade: &Arc<Upgrade>) -> bool {
        if upgrade.is_started() || upgrade.is_started.swap(true, Ordering::Relaxed) {
            return false;
        }
        let own = Arc::clone(upgrade);
        let thread = thread::Builder::new().name("trefoil-compile".into());
        match fork::spawn(thread, move || _ = own.compile()) {
            Some(thread) => {
                let mut threads = self.0.lock();
                threads.retain(|thread| !thread.is_finished());
                threads.push(thread);
            }
            None => _ = upgrade.compile(),
        }
        true
    }
}

impl Drop for Compilers {
    fn drop(&mut self) {
        if fork::check().is_ok() {
            self.0.get_mut().drain(..).for_each(|thread| _ = thread.join());
        }
    }
}
