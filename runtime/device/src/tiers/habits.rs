//! Whether the host program is one that launches its kernels again.
//!
//! A test suite launches each once, and is best served by the simulator. Most other programs warm a
//! kernel up and then count on its speed, so their first launch is the one to wait for the compiler.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The program repeats if one kernel in this many has been launched twice.
const LEAST_SHARE: u64 = 8;

/// Counts kernels, each once for every shape of launch.
#[derive(Default)]
pub(crate) struct Habits {
    launched: AtomicU64,
    launched_again: AtomicU64,
}

impl Habits {
    /// For a launch that `earlier` others of its kernel and shape came before.
    pub(super) fn note_launch(&self, earlier: u64) {
        match earlier {
            0 => _ = self.launched.fetch_add(1, Relaxed),
            1 => _ = self.launched_again.fetch_add(1, Relaxed),
            _ => {}
        }
    }

    pub(crate) fn repeats_launches(&self) -> bool {
        self.launched_again.load(Relaxed) * LEAST_SHARE >= self.launched.load(Relaxed).max(1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_repeated_kernel_does_not_outweigh_a_suite() {
        let habits = Habits::default();
        habits.note_launch(0);
        assert!(!habits.repeats_launches());
        (1..100).for_each(|earlier| habits.note_launch(earlier));
        assert!(habits.repeats_launches());
        (0..LEAST_SHARE).for_each(|_| habits.note_launch(0));
        assert!(!habits.repeats_launches());
    }
}
