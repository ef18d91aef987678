//! Reads foreign modules in a forked copy of this process, since damaged ones can crash LLVM.
//!
//! The copy leaves its answer in a file: a letter for the outcome, then text, then a zero byte.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::panic::catch_unwind;

use trefoil_nir::Module;

use crate::{Error, module};

/// The memory that reading may take, beside a share of the input's size.
const SPARE_MEMORY: u64 = 1 << 30;
const MEMORY_PER_BYTE: u64 = 200;
/// The same for time.
const SPARE_SECONDS: usize = 20;
const BYTES_PER_SECOND: usize = 100_000;

pub(crate) fn translate(bytes: &[u8]) -> Result<Module, Error> {
    let failed = |error: io::Error| Error::InvalidModule(format!("cannot start a reader: {error}"));
    let answer = in_child(bytes.len(), || encode(module::translate(bytes))).map_err(failed)?;
    decode(&answer).unwrap_or_else(|| {
        Err(Error::InvalidModule("it is damaged, and LLVM's reader gave up on it".to_owned()))
    })
}

fn encode(result: Result<Module, Error>) -> String {
    match result {
        Ok(module) => format!("m{module}\0"),
        Err(Error::Untranslatable { place, cause }) => {
            format!("u{}\0{cause}\0", place.replace('\0', " "))
        }
        Err(Error::InvalidModule(cause)) => format!("i{cause}\0"),
        Err(other) => format!("i{other}\0"),
    }
}

/// `None` if the child did not finish.
fn decode(answer: &[u8]) -> Option<Result<Module, Error>> {
    let answer = String::from_utf8_lossy(answer);
    let (outcome, text) = answer.strip_suffix('\0')?.split_at_checked(1)?;
    Some(match outcome {
        "m" => text.parse().map_err(|error| Error::InvalidModule(format!("{error}"))),
        "u" => {
            let (place, cause) = text.split_once('\0')?;
            Err(Error::Untranslatable { place: place.to_owned(), cause: cause.to_owned() })
        }
        _ => Err(Error::InvalidModule(text.to_owned())),
    })
}

/// What `work` wrote before the child ended.
fn in_child(
    input_size: usize,
    work: impl FnOnce() -> String + std::panic::UnwindSafe,
) -> io::Result<Vec<u8>> {
    let mut answer = tempfile::tempfile()?;
    // SAFETY: the child only allocates, which the C library allows after a fork, and leaves by
    // `_exit`. If it meets a lock that another thread held, its alarm ends it.
    match unsafe { libc::fork() } {
        -1 => return Err(io::Error::last_os_error()),
        0 => {
            confine(input_size);
            let _ = catch_unwind(work).map(|text| answer.write_all(text.as_bytes()));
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
pub(crate) fn read_back(file: &mut File) -> io::Result<Vec<u8>> {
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
