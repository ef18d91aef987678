//! What a forked child may do.
//!
//! A child has only the thread that forked. If any other was at work in Trefoil, what it held is
//! never released and what it was to run never ends, so in that child everything is refused.

use std::sync::Once;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use crate::Error;

static ACTIVITIES: AtomicUsize = AtomicUsize::new(0);
static IS_CUT_OFF: AtomicBool = AtomicBool::new(false);

/// Says that a thread may be holding locks. In a child that is forked while one exists, or after a
/// device has started threads, commands and waits fail with [`Error::Forked`] rather than hang.
#[derive(Debug)]
pub struct Activity(());

impl Activity {
    /// Fails in such a child.
    pub fn begin() -> Result<Self, Error> {
        extern "C" fn in_child() {
            IS_CUT_OFF.fetch_or(ACTIVITIES.load(Ordering::Relaxed) > 0, Ordering::Relaxed);
        }
        static WATCH: Once = Once::new();
        // SAFETY: the handler only touches atomics.
        WATCH.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(in_child)) });
        check()?;
        ACTIVITIES.fetch_add(1, Ordering::Acquire);
        Ok(Self(()))
    }
}

impl Drop for Activity {
    fn drop(&mut self) {
        ACTIVITIES.fetch_sub(1, Ordering::Release);
    }
}

/// Fails in a child that has lost a thread of ours.
pub(crate) fn check() -> Result<(), Error> {
    if IS_CUT_OFF.load(Ordering::Relaxed) { Err(Error::Forked) } else { Ok(()) }
}

/// Starts a thread that counts as an activity for all its life.
pub(crate) fn spawn(
    thread: std::thread::Builder,
    work: impl FnOnce() + Send + 'static,
) -> Option<std::thread::JoinHandle<()>> {
    let activity = Activity::begin().ok()?;
    let counted = move || {
        work();
        drop(activity);
    };
    thread.spawn(counted).ok()
}
