//! Returns the memory of released programs to the system.
//!
//! A program is many small allocations, and glibc keeps their pages unless they are at the top of its
//! heap. Asking it for them walks the whole heap, the host's part too, so that is done seldom.

use parking_lot::Mutex;

/// The pages of fewer programs are not worth the walk.
const LEAST_RELEASED: usize = 64;

static CENSUS: Mutex<Census> = Mutex::new(Census { alive: 0, most: 0 });

/// Counts as one program while it exists.
pub(crate) struct Resident(());

impl Resident {
    pub(crate) fn new() -> Self {
        CENSUS.lock().add();
        Self(())
    }
}

impl Drop for Resident {
    fn drop(&mut self) {
        let is_due = CENSUS.lock().remove();
        if is_due {
            #[cfg(target_env = "gnu")]
            // SAFETY: it only touches memory that is free.
            unsafe {
                libc::malloc_trim(0)
            };
        }
    }
}

struct Census {
    alive: usize,
    /// The most that were alive since memory was last returned.
    most: usize,
}

impl Census {
    fn add(&mut self) {
        self.alive += 1;
        self.most = self.most.max(self.alive);
    }

    /// Whether to return memory now, which is each time that half the programs have gone.
    fn remove(&mut self) -> bool {
        self.alive -= 1;
        let is_due = self.most - self.alive >= self.alive.max(LEAST_RELEASED);
        if is_due {
            self.most = self.alive;
        }
        is_due
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_is_returned_as_programs_halve_and_never_while_they_come_and_go() {
        let mut census = Census { alive: 0, most: 0 };
        (0..1000).for_each(|_| census.add());
        for _ in 0..1000 {
            census.add();
            assert!(!census.remove());
        }
        let left: Vec<_> = (0..1000).rev().filter(|_| census.remove()).collect();
        assert_eq!(left, [500, 250, 125, 61]);
    }
}
