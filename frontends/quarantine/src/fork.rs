//! Runs a reader in a forked copy of this process, for a program that has no frontend process.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::panic::catch_unwind;

use crate::allowance::{Allowance, die_plainly};
use crate::server;

/// Runs `work` in a child, and gives its result: nothing if it crashed or ran out of time or memory.
///
/// The frontend process is such a child already, and runs `work` itself.
pub fn in_child(
    input_size: usize,
    work: impl FnOnce() -> Vec<u8> + std::panic::UnwindSafe,
) -> io::Result<Vec<u8>> {
    if server::is_serving() {
        let _allowance = Allowance::for_input(input_size);
        return Ok(work());
    }
    let mut answer = tempfile::tempfile()?;
    // SAFETY: the child only allocates, which the C library allows after a fork, and leaves by
    // `_exit`. If it meets a lock that another thread held, its alarm ends it.
    match unsafe { libc::fork() } {
        -1 => return Err(io::Error::last_os_error()),
        0 => {
            leave_the_host_alone();
            let _allowance = Allowance::for_input(input_size);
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

/// Keeps the child's crash from the host's handlers and terminal.
fn leave_the_host_alone() {
    extern "C" fn leave() {
        // SAFETY: as in `in_child`.
        unsafe { libc::_exit(1) }
    }
    die_plainly();
    // SAFETY: these calls change only the child.
    unsafe {
        libc::close(libc::STDERR_FILENO);
        // LLVM calls `exit` on some errors, which would run the host's handlers after this one.
        libc::atexit(leave);
    }
}
