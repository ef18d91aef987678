//! Runs a reader in a forked copy of this process, since bad input can crash LLVM and glslang.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::panic::catch_unwind;

/// The memory that reading may take, beside a share of the input's size.
const SPARE_MEMORY: u64 = 1 << 30;
const MEMORY_PER_BYTE: u64 = 200;
/// The same for time.
const SPARE_SECONDS: usize = 20;
const BYTES_PER_SECOND: usize = 100_000;

/// Runs `work` in a child, and gives its result: nothing if it crashed or ran out of time or memory.
pub fn in_child(
    input_size: usize,
    work: impl FnOnce() -> Vec<u8> + std::panic::UnwindSafe,
) -> io::Result<Vec<u8>> {
    let mut answer = tempfile::tempfile()?;
    // SAFETY: the child only allocates, which the C library allows after a fork, and leaves by
    // `_exit`. If it meets a lock that another thread held, its alarm ends it.
    match unsafe { libc::fork() } {
        -1 => return Err(io::Error::last_os_error()),
        0 => {
            confine(input_size);
            let _ = catch_unwind(work).map(|bytes| answer.write_all(&bytes));
            // SAFETY: ends the child without running anything of the host's.
            unsafe { libc::_exit(0) }
        }
        child => wait_for(child),
    }
    read_back(&mut answer)
}

/// The status is not asked for, since a host that ignores `SIGCHLD` has none to give.
fn wait_for(child: libc::pid_t) {
    // SAFETY: a null status is allowed.
    while unsafe { libc::waitpid(child, std::ptr::null_mut(), 0) } == -1
        && io::Error::last_os_error().kind() == io::ErrorKind::Interrupted
    {}
}

/// All that a child wrote to `file`.
pub fn read_back(file: &mut File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind().and_then(|()| file.read_to_end(&mut bytes))?;
    Ok(bytes)
}

/// Limits the child's time and memory, and keeps its crash from the host's handlers and terminal.
fn confine(input_size: usize) {
    use libc::{SIGABRT, SIGALRM, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP};

    extern "C" fn leave() {
        // SAFETY: as in `in_child`.
        unsafe { libc::_exit(1) }
    }
    let limit = |bytes| libc::rlimit { rlim_cur: bytes, rlim_max: bytes };
    // SAFETY: these calls change only the child, and get valid pointers.
    unsafe {
        libc::setrlimit(libc::RLIMIT_CORE, &limit(0));
        if let Some(pages) = mapped_pages() {
            let mapped = pages * libc::sysconf(libc::_SC_PAGESIZE) as u64;
            let allowed = mapped + SPARE_MEMORY + MEMORY_PER_BYTE * input_size as u64;
            libc::setrlimit(libc::RLIMIT_AS, &limit(allowed));
        }
        for signal in [SIGABRT, SIGALRM, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP] {
            libc::signal(signal, libc::SIG_DFL);
        }
        let mut none = std::mem::zeroed();
        libc::sigemptyset(&mut none);
        libc::sigprocmask(libc::SIG_SETMASK, &none, std::ptr::null_mut());
        libc::alarm((SPARE_SECONDS + input_size / BYTES_PER_SECOND) as u32);
        libc::close(libc::STDERR_FILENO);
        // LLVM calls `exit` on some errors, which would run the host's handlers after this one.
        libc::atexit(leave);
    }
}

fn mapped_pages() -> Option<u64> {
    fs::read_to_string("/proc/self/statm").ok()?.split(' ').next()?.parse().ok()
}
