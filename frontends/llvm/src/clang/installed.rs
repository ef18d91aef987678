//! An installed clang, for a program that has no frontend process.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

use trefoil_quarantine::frontend::{ClangAnswer, ClangRequest};
use trefoil_quarantine::read_back;

use crate::Error;

/// clang recurses as deeply as its input nests, and takes about 7 KiB for each bracket. Only the
/// pages that it touches cost memory.
const LARGE_STACK: libc::rlim_t = 512 << 20;

/// How clang's report of its own crash begins.
const CRASH_REPORT: &str = "PLEASE submit a bug report";

/// The headers with OpenCL C's types and functions, which clang includes by itself.
const OWN_HEADERS: [&str; 2] = ["opencl-c-base.h", "opencl-c.h"];

/// Runs `clang` on a request whose files lie under `folder`.
pub(super) fn compile(
    clang: &Path,
    folder: &Path,
    request: ClangRequest,
) -> Result<ClangAnswer, Error> {
    for file in &request.files {
        make_folders(Path::new(&file.name))?;
        fs::write(&file.name, &file.contents)?;
    }
    let listing = folder.join("included");
    fs::write(&listing, "")?;
    let mut command = Command::new(clang);
    // clang ends sooner if it leaves its memory to the system.
    command.args(["-cc1", "-disable-free"]).args(request.arguments);
    // Any header can call itself a system header, and what it includes then counts as one.
    command.arg("-sys-header-deps").arg("-header-include-file").arg(&listing);

    let Ended { status, output, log } = run(command)?;
    let has_succeeded = status.map_or(!output.is_empty(), |status| status.success());
    let mut included = listed_in(&fs::read(listing)?);
    included.retain(|file| !is_clangs_own(Path::new(file)));
    Ok(ClangAnswer { has_succeeded, output, log, included })
}

pub(super) fn major_version(clang: &Path) -> Option<u32> {
    let mut command = Command::new(clang);
    command.arg("-dumpversion");
    let version = run(command).ok()?.output;
    String::from_utf8_lossy(&version).split('.').next()?.trim().parse().ok()
}

/// Makes each folder that the path passes through, even one that it leaves again by `..`.
fn make_folders(file: &Path) -> Result<(), Error> {
    let mut folder = PathBuf::new();
    for part in file.parent().unwrap_or(file).components() {
        folder.push(part);
        fs::create_dir_all(&folder)?;
    }
    Ok(())
}

/// Reads what `-header-include-file` wrote: a path a line, with a backslash before each quote and backslash.
fn listed_in(listing: &[u8]) -> Vec<OsString> {
    let unescape = |line: &[u8]| {
        let (mut bytes, mut path) = (line.iter(), Vec::new());
        while let Some(byte) = bytes.next() {
            path.extend(if *byte == b'\\' { bytes.next() } else { Some(byte) });
        }
        OsStr::from_bytes(&path).to_owned()
    };
    listing.split(|&byte| byte == b'\n').filter(|line| !line.is_empty()).map(unescape).collect()
}

fn is_clangs_own(file: &Path) -> bool {
    OWN_HEADERS.iter().any(|name| file.ends_with(name))
        && file.iter().any(|folder| folder == "clang")
}

fn run(mut command: Command) -> Result<Ended, Error> {
    let mut ended = run_once(&mut command)?;
    if ended.has_crashed() {
        // Setting a limit takes a `fork`, which is slow in a large host, so it waits for the need.
        enlarge_stack(&mut command);
        ended = run_once(&mut command)?;
    }
    if ended.has_crashed() {
        let cause = ended.log.lines().take_while(|line| !line.starts_with(CRASH_REPORT));
        let cause: String = cause.map(|line| format!("\n{line}")).collect();
        let status = ended.status.map(|status| format!(" ({status})")).unwrap_or_default();
        return Err(Error::Compile(format!("clang crashed on this input{status}{cause}")));
    }
    Ok(ended)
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

fn run_once(command: &mut Command) -> Result<Ended, Error> {
    let (mut stdout, mut stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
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
