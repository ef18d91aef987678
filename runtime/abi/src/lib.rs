//! What Trefoil's two engines share: the layout of a launch, the objects that a kernel may touch,
//! the checkers and their reports, the time limit, and `printf`.
//!
//! ```
//! let geometry = trefoil_abi::Geometry::new(2, [0; 3], [100, 8, 1], [32, 4, 1]);
//! assert_eq!((geometry.group_count(), geometry.is_uniform()), (8, false));
//! assert_eq!(geometry.group(5).id, [1, 1, 0]);
//! ```

mod arguments;
mod atomic;
mod bounds;
mod call_stack;
mod check;
mod geometry;
mod launch;
mod mapped;
mod objects;
mod observer;
mod printf;
mod profile;
mod report;
mod schedule;
mod scratch;
mod watchdog;

use std::ops::Range;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

pub use arguments::{ArgValue, ArgumentError, Arguments};
pub use atomic::apply_atomic;
pub use call_stack::CallStack;
pub use check::{Checker, LaunchChecks, Watched, Written};
pub use geometry::{Geometry, WorkGroup, WorkItem};
pub use launch::{AccessSite, Launch};
pub use mapped::MappedBox;
pub use objects::{Descriptors, Extent, Reachable, SharedBlocks};
pub use observer::{GroupMemory, Observer};
pub use printf::PRINTF_LIMIT;
pub use profile::{Counts, Estimate, Profiler, Resources};
pub use report::{
    Checks, MacroDefinition, OtherAccess, Place, Report, ReportClass, ReportedLaunch,
    ReportedObject, Reports, Site, forget_reports, forgettings,
};
pub use schedule::Schedule;
pub use scratch::{OutOfMemory, Scratch};
pub use watchdog::Watchdog;

/// The device's clock, which counts from its first reading in this process.
pub fn clock() -> Duration {
    static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);
    EPOCH.elapsed()
}

/// The lanes whose bits are set in `mask`, in order.
#[inline]
pub fn lanes_of(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// A kernel that is ready to run.
pub trait Engine: Send + Sync {
    /// The most stack that the kernel's own code may take.
    fn stack_bytes(&self) -> usize {
        0
    }

    /// Runs some work-groups, numbered as by [`Geometry::group`], on the calling thread.
    ///
    /// The thread must have the default floating-point environment.
    ///
    /// # Safety
    ///
    /// `launch` must be of the kernel that this engine was made for, and of its local size if it
    /// was specialised for one. Every address in it must be valid for its stated size until the
    /// call returns. A kernel lowered without the bounds check must stay inside its objects.
    unsafe fn run(
        &self,
        launch: &Launch<'_>,
        groups: Range<u64>,
        scratch: &mut Scratch,
    ) -> Result<(), OutOfMemory>;
}
