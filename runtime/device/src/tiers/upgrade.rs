//! Machine code that is compiled once it is clear that this pays.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use trefoil_lower::Specialization;

use super::{Recipe, Variant};
use crate::Error;

/// A launch that takes this long is mostly its kernel's time, so a program may be measuring it.
const NOTICEABLE: Duration = Duration::from_micros(400);
/// But one that takes less than this fraction of compiling is never worth waiting for that.
const LEAST_SHARE_OF_COST: u32 = 256;

/// A variant that may not exist yet.
pub(crate) struct Upgrade {
    recipe: Arc<Recipe>,
    pub(super) known: Specialization,
    /// How long compiling is expected to take.
    pub(crate) cost: Duration,
    /// The nanoseconds that launches have run for without it.
    spent: AtomicU64,
    /// How many launches have asked for it.
    launches: AtomicU64,
    /// Whether it is wanted, so that it has been or will be compiled.
    is_ordered: AtomicBool,
    /// Whether one of those launches was slow enough for the next to wait for it.
    is_missed: AtomicBool,
    /// Whether a thread has begun to compile it.
    is_taken: AtomicBool,
    result: OnceLock<Result<Arc<Variant>, Error>>,
}

impl Upgrade {
    /// It exists at once if its code is on disk.
    pub(super) fn new(recipe: &Arc<Recipe>, known: Specialization, cost: Duration) -> Arc<Self> {
        let stored = recipe.stored(&known).map(Arc::new);
        Arc::new(Self {
            recipe: Arc::clone(recipe),
            known,
            cost,
            spent: AtomicU64::new(0),
            launches: AtomicU64::new(0),
            is_ordered: AtomicBool::new(stored.is_some()),
            is_missed: AtomicBool::new(false),
            is_taken: AtomicBool::new(stored.is_some()),
            result: stored.map_or_else(OnceLock::new, |variant| OnceLock::from(Ok(variant))),
        })
    }

    /// How long a simulated launch may take without machine code being missed.
    pub(crate) fn patience(&self) -> Duration {
        NOTICEABLE.max(self.cost / LEAST_SHARE_OF_COST)
    }

    /// Such an argument is often a stride, and code that knows it is then several times as fast.
    pub(crate) fn has_argument_of_one(&self) -> bool {
        self.known.arguments.iter().any(|&(_, bits)| bits == 1)
    }

    /// Counts a launch that wants it, and gives the number of those before.
    pub(super) fn count_launch(&self) -> u64 {
        self.launches.fetch_add(1, Relaxed)
    }

    pub(crate) fn is_ordered(&self) -> bool {
        self.is_ordered.load(Relaxed)
    }

    /// Says whether this is the first order.
    pub(super) fn order(&self) -> bool {
        !self.is_ordered() && !self.is_ordered.swap(true, Relaxed)
    }

    pub(super) fn is_taken(&self) -> bool {
        self.is_taken.load(Relaxed)
    }

    pub(crate) fn is_missed(&self) -> bool {
        self.is_missed.load(Relaxed)
    }

    pub(crate) fn miss(&self) {
        self.is_missed.store(true, Relaxed);
    }

    /// `None` until compiling has ended.
    pub(crate) fn result(&self) -> Option<&Result<Arc<Variant>, Error>> {
        self.result.get()
    }

    /// Compiles on this thread, or waits for the one that is doing so.
    pub(crate) fn compile(&self) -> &Result<Arc<Variant>, Error> {
        self.is_ordered.store(true, Relaxed);
        self.is_taken.store(true, Relaxed);
        self.result.get_or_init(|| self.recipe.compiled(&self.known).map(Arc::new))
    }

    /// Adds to the time that launches have run for without it, and gives the sum.
    pub(crate) fn charge(&self, time: Duration) -> Duration {
        time + Duration::from_nanos(self.spent.fetch_add(time.as_nanos() as u64, Relaxed))
    }
}
