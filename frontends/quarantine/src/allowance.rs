//! The time and memory that a reader may take. Damaged input can make one ask for any amount.

use std::fs;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// The memory that reading may take, beside a share of the input's size.
const SPARE_MEMORY: u64 = 1 << 30;
const MEMORY_PER_BYTE: u64 = 200;
/// The same for time.
const SPARE_SECONDS: usize = 20;
const BYTES_PER_SECOND: usize = 100_000;

/// While this exists, the process dies if it takes more than an input of some size is allowed.
pub(crate) struct Allowance {
    before: Rlimit,
}

impl Allowance {
    pub fn for_input(size: usize) -> Self {
        let before = getrlimit(Resource::As);
        if let Some(mapped) = mapped_bytes() {
            let allowed = mapped + SPARE_MEMORY + MEMORY_PER_BYTE * size as u64;
            let current = Some(allowed.min(before.current.unwrap_or(u64::MAX)));
            let _ = setrlimit(Resource::As, Rlimit { current, ..before });
        }
        // SAFETY: it only sets a timer.
        unsafe { libc::alarm((SPARE_SECONDS + size / BYTES_PER_SECOND) as u32) };
        Self { before }
    }
}

impl Drop for Allowance {
    fn drop(&mut self) {
        // SAFETY: it only clears the timer.
        unsafe { libc::alarm(0) };
        let _ = setrlimit(Resource::As, self.before);
    }
}

/// Lets faults and the alarm end this process, whatever the host had arranged, and without a core.
pub(crate) fn die_plainly() {
    use libc::{SIGABRT, SIGALRM, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP};

    let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    // SAFETY: these calls change only this process, and get valid pointers.
    unsafe {
        for signal in [SIGABRT, SIGALRM, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP] {
            libc::signal(signal, libc::SIG_DFL);
        }
        let mut none = std::mem::zeroed();
        libc::sigemptyset(&mut none);
        libc::sigprocmask(libc::SIG_SETMASK, &none, std::ptr::null_mut());
    }
}

fn mapped_bytes() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/statm").ok()?;
    let pages: u64 = status.split(' ').next()?.parse().ok()?;
    // SAFETY: it only reads a constant.
    Some(pages * unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as u64)
}
