//! One frontend process, as its host sees it.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{self, Child, Command};

use rustix::fs::{MemfdFlags, fstat, memfd_create};
use rustix::io::fcntl_dupfd_cloexec;

use crate::wire::{self, Abilities, GREETING, PROCESS_NAME};

/// How much of a dying process's log is shown.
const LAST_WORDS: usize = 4096;

pub(crate) struct Process {
    child: Child,
    socket: UnixStream,
    /// Its standard error.
    log: File,
    /// The process that started it. A forked copy of that must leave it alone.
    host: u32,
    /// The socket's inode, by which to tell that its number still stands for it.
    inode: u64,
    abilities: Option<Abilities>,
}

impl Process {
    /// Does not wait for it to be ready.
    pub fn start(executable: &Path) -> io::Result<Self> {
        let (socket, other_end) = UnixStream::pair()?;
        let in_memory = |name| memfd_create(name, MemfdFlags::CLOEXEC).map(File::from);
        let (output, log) = (in_memory("trefoil-output")?, in_memory("trefoil-log")?);
        let socket = UnixStream::from(above_standard_streams(socket)?);
        let log = File::from(above_standard_streams(log)?);
        let mut command = Command::new(executable);
        command.arg0(PROCESS_NAME).arg(process::id().to_string());
        command.stdin(OwnedFd::from(other_end)).stdout(output).stderr(log.try_clone()?);
        // Ctrl-C is for the host, which may well carry on.
        command.process_group(0);
        // What is preloaded into the host, such as a sanitizer, is not meant for a compiler.
        command.env_remove("LD_PRELOAD");
        let (inode, host) = (fstat(&socket)?.st_ino, process::id());
        Ok(Self { child: command.spawn()?, socket, log, host, inode, abilities: None })
    }

    /// `None` if the process is another host's, or if this one has closed all its files, as a daemon
    /// does.
    pub fn if_usable(self) -> Option<Self> {
        if !fstat(&self.socket).is_ok_and(|status| status.st_ino == self.inode) {
            // The numbers of its files may stand for the host's own by now.
            std::mem::forget(self);
            return None;
        }
        self.is_ours().then_some(self)
    }

    fn is_ours(&self) -> bool {
        self.host == process::id()
    }

    /// Waits for it to be ready.
    pub fn abilities(&mut self) -> io::Result<Abilities> {
        if let Some(abilities) = self.abilities {
            return Ok(abilities);
        }
        if wire::receive(&self.socket)? != GREETING.as_bytes() {
            return Err(io::Error::other("it is of another version"));
        }
        Ok(*self.abilities.insert(wire::decode(&wire::receive(&self.socket)?)?))
    }

    /// If this fails, the process had ended before it saw the request.
    pub fn hand_over(&mut self, request: &[u8]) -> io::Result<()> {
        self.abilities()?;
        wire::send(&self.socket, request)?;
        wire::receive(&self.socket).map(drop)
    }

    pub fn answer(&self) -> io::Result<Vec<u8>> {
        wire::receive(&self.socket)
    }

    /// How it ended, and what it said last.
    pub fn obituary(mut self) -> String {
        // A host that ignores `SIGCHLD`, or reaps every child, leaves no status.
        let status = self.end().map(|status| format!(" ({status})")).unwrap_or_default();
        let mut words = vec![0; LAST_WORDS];
        let length = self.log.read_at(&mut words, 0).unwrap_or(0);
        let words = String::from_utf8_lossy(&words[..length]);
        format!("{status}\n{words}").trim_end().to_owned()
    }

    /// The process ends by itself when the socket does. A signal could hit another process, if the
    /// host has reaped this one and its number is in use again.
    fn end(&mut self) -> io::Result<process::ExitStatus> {
        self.socket.shutdown(std::net::Shutdown::Both)?;
        self.child.wait()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if self.is_ours() {
            let _ = self.end();
        }
    }
}

/// A new file takes the number of a stream that the host has closed, and would get what the host
/// still prints there.
fn above_standard_streams(file: impl AsFd) -> io::Result<OwnedFd> {
    Ok(fcntl_dupfd_cloexec(file, 3)?)
}
