//! The frontend process's own side: its loop, and when it ends.

use std::fs::File;
use std::io::{self, Seek};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{env, thread};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::retry_on_intr;
use rustix::process::{Pid, PidfdFlags, getppid, pidfd_open};

use crate::allowance::die_plainly;
use crate::read_back;
use crate::wire::{self, Abilities, Envelope, GREETING, PROCESS_NAME, Request};

/// clang recurses as deeply as its input nests, and takes about 7 KiB for each bracket. Only the
/// pages that it touches cost memory.
const STACK: usize = 512 << 20;

/// A process that has had no work for this long ends. That returns its memory, and lets a host go on
/// that waits for all its children.
const PATIENCE: Timespec = Timespec { tv_sec: 10, tv_nsec: 0 };

static IS_SERVING: AtomicBool = AtomicBool::new(false);
static IS_SPENT: AtomicBool = AtomicBool::new(false);

/// Whether this program was started as the frontend process.
pub fn is_requested() -> bool {
    env::args_os().next().is_some_and(|name| name == PROCESS_NAME)
}

pub(crate) fn is_serving() -> bool {
    IS_SERVING.load(Ordering::Relaxed)
}

/// Makes the request that is being answered this process's last, since it leaves state behind.
pub fn retire() {
    IS_SPENT.store(true, Ordering::Relaxed);
}

/// Answers requests until the host has no more. `warm_up` runs first, unless a request is waiting.
pub fn serve(abilities: Abilities, warm_up: fn(), answer: fn(Request) -> Vec<u8>) -> ! {
    IS_SERVING.store(true, Ordering::Relaxed);
    die_plainly();
    // SAFETY: nothing in this process uses the files that it has inherited from the host. Left open,
    // one could keep a pipe from ending.
    unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, 0) };
    let _ = rustix::thread::set_name(c"trefoil-front");

    let work = move || {
        let _ = std::panic::catch_unwind(|| answer_all(abilities, warm_up, answer));
        leave()
    };
    if thread::Builder::new().stack_size(STACK).spawn(work).is_ok() {
        wait_for_the_host_to_go();
    }
    leave()
}

fn answer_all(
    abilities: Abilities,
    warm_up: fn(),
    answer: fn(Request) -> Vec<u8>,
) -> io::Result<()> {
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    wire::send(&socket, GREETING.as_bytes())?;
    wire::send(&socket, &wire::encode(&abilities))?;
    if !has_request(&socket, &Timespec { tv_sec: 0, tv_nsec: 300_000 })? {
        warm_up();
    }
    while !IS_SPENT.load(Ordering::Relaxed) && has_request(&socket, &PATIENCE)? {
        let Envelope { folder, request } = wire::decode(&wire::receive(&socket)?)?;
        wire::send(&socket, &[])?;
        // Most requests have no relative path, and should not fail for it.
        let _ = env::set_current_dir(folder);
        let answer = answer(request);
        // An idle process should not keep a file system busy.
        env::set_current_dir("/")?;
        wire::send(&socket, &answer)?;
    }
    Ok(())
}

fn has_request(socket: &UnixStream, within: &Timespec) -> io::Result<bool> {
    let mut awaited = [PollFd::new(socket, PollFlags::IN)];
    Ok(retry_on_intr(|| poll(&mut awaited, Some(within)))? > 0)
}

/// Returns when the host closes the socket or ends. The socket alone would not tell of its end, since
/// a child that it has forked holds a copy.
fn wait_for_the_host_to_go() {
    let host = env::args().nth(1).and_then(|id| Pid::from_raw(id.parse().ok()?));
    let handle = host.and_then(|host| pidfd_open(host, PidfdFlags::empty()).ok());
    let socket = io::stdin();
    let mut awaited = vec![PollFd::new(&socket, PollFlags::RDHUP)];
    awaited.extend(handle.iter().map(|handle| PollFd::new(handle, PollFlags::IN)));
    // Kernels before 5.3 have no such handle.
    let interval = Timespec { tv_sec: 1, tv_nsec: 0 };
    while getppid() == host && retry_on_intr(|| poll(&mut awaited, Some(&interval))) == Ok(0) {}
}

fn leave() -> ! {
    // SAFETY: ends the process without destructors, which the other thread could be in the way of.
    unsafe { libc::_exit(0) }
}

/// What this process has written to standard output since the last call.
pub fn take_output() -> Vec<u8> {
    take(io::stdout())
}

/// The same for standard error.
pub fn take_log() -> Vec<u8> {
    take(io::stderr())
}

/// The host has made both streams files in memory.
fn take(stream: impl AsFd) -> Vec<u8> {
    let attempt = || {
        let mut file = File::from(stream.as_fd().try_clone_to_owned()?);
        let written = read_back(&mut file)?;
        file.set_len(0)?;
        file.rewind()?;
        io::Result::Ok(written)
    };
    attempt().unwrap_or_default()
}
