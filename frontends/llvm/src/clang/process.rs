//! Starting clang, and collecting what it writes.

use std::io::{Seek, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus};

use trefoil_quarantine::read_back;

use crate::{Compiled, Error};

/// clang recurses as deeply as its input nests, and takes about 7 KiB for each bracket. Only the
/// pages that it touches cost memory.
const LARGE_STACK: libc::rlim_t = 512 << 20;

/// How clang's report of its own crash begins.
const CRASH_REPORT: &str = "PLEASE submit a bug report";

/// Runs `command` on `input`.
pub(super) fn run(mut command: Command, input: &[u8]) -> Result<Compiled<Vec<u8>>, Error> {
    let mut ended = run_once(&mut command, input)?;
    if ended.has_crashed() {
        // Setting a limit takes a `fork`, which is slow in a large host, so it waits for the need.
        enlarge_stack(&mut command);
        ended = run_once(&mut command, input)?;
    }
    if ended.has_crashed() {
        let cause = ended.log.lines().take_while(|line| !line.starts_with(CRASH_REPORT));
        let cause: String = cause.map(|line| format!("\n{line}")).collect();
        let status = ended.status.map(|status| format!(" ({status})")).unwrap_or_default();
        return Err(Error::Compile(format!("clang crashed on this input{status}{cause}")));
    }
    if !ended.status.map_or(!ended.output.is_empty(), |status| status.success()) {
        return Err(Error::Compile(ended.log.trim_end().to_owned()));
    }
    Ok(Compiled { output: ended.output, warnings: ended.log, dependencies: vec![] })
}

struct Ended {
    /// A host that ignores `SIGCHLD`, or reaps every child, leaves no status. The wait still lasts
    /// until clang has ended, and clang writes no output if it fails.
    status: Option<ExitStatus>,
    output: Vec<u8>,
    log: String,
}

impl Ended {
    fn has_crashed(&self) -> bool {
        match self.status {
            Some(status) => !matches!(status.code(), Some(0 | 1)),
            None => self.log.lines().any(|line| line.starts_with(CRASH_REPORT)),
        }
    }
}

fn run_once(command: &mut Command, input: &[u8]) -> Result<Ended, Error> {
    // A file rather than a pipe: writing to a child that has died would raise SIGPIPE in the host.
    let mut stdin = tempfile::tempfile()?;
    stdin.write_all(input)?;
    stdin.rewind()?;
    let (mut stdout, mut stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let status = command.env("LLVM_DISABLE_SYMBOLIZATION", "1").spawn()?.wait().ok();
    let log = String::from_utf8_lossy(&read_back(&mut stderr)?).into_owned();
    Ok(Ended { status, output: read_back(&mut stdout)?, log })
}

fn enlarge_stack(command: &mut Command) {
    let raise_limit = || {
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: both calls get a valid pointer.
        unsafe {
            if libc::getrlimit(libc::RLIMIT_STACK, &mut limit) == 0 {
                limit.rlim_cur = limit.rlim_cur.max(LARGE_STACK).min(limit.rlim_max);
                libc::setrlimit(libc::RLIMIT_STACK, &limit);
            }
        }
        Ok(())
    };
    // SAFETY: the closure only makes system calls, which a forked child may do.
    unsafe { command.pre_exec(raise_limit) };
}
