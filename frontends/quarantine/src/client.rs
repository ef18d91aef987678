//! Handing work to the frontend process.
//!
//! A process serves one request at a time, so threads that build at once each get their own, and a
//! crash costs one build.

use std::path::Path;
use std::sync::{Mutex, OnceLock};
use std::{env, fmt};

use crate::executable::executable;
use crate::process::Process;
use crate::wire::{self, Abilities, Envelope, Question};

/// A thread that finds all these in use starts a process for one request.
const MOST_KEPT: usize = 64;
/// How often to try a new process that ends before it has any work.
const MOST_STARTS: usize = 5;

/// A slot is locked while its process works. Nothing ever waits for one, so a forked child cannot
/// hang on a lock that another thread held.
static SLOTS: [Mutex<Option<Process>>; MOST_KEPT] = [const { Mutex::new(None) }; MOST_KEPT];

/// The frontend process ended during a request.
#[derive(Debug)]
pub struct Died(String);

impl fmt::Display for Died {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "the frontend process ended{}", self.0)
    }
}

/// Starts a process without waiting for it, so that it is ready by the first request.
pub fn start_early() {
    if let (Some(executable), Ok(mut slot)) = (executable(), SLOTS[0].try_lock()) {
        *slot =
            slot.take().and_then(Process::if_usable).or_else(|| Process::start(executable).ok());
    }
}

/// What the frontend process can do: nothing, if there is none.
pub fn abilities() -> Abilities {
    static KNOWN: OnceLock<Abilities> = OnceLock::new();
    // It may have been uninstalled while the host ran.
    let Some(executable) = executable().filter(|path| path.is_file()) else {
        return Abilities::default();
    };
    if KNOWN.get().is_none() {
        let found = with_slot(|slot| with_live_process(slot, executable, Process::abilities));
        let _ = found.map(|abilities| KNOWN.set(abilities));
    }
    KNOWN.get().copied().unwrap_or_default()
}

/// Has the frontend process answer a question that is among its [`abilities`].
pub fn ask<Q: Question>(question: Q) -> Result<Q::Answer, Died> {
    let executable = executable().ok_or_else(|| Died(", or there is none".to_owned()))?;
    // A folder that has been deleted has no path of its own.
    let folder = env::current_dir()
        .map_or_else(|_| format!("/proc/{}/cwd", std::process::id()).into(), Into::into);
    let request = wire::encode(&Envelope { folder, request: question.into_request() });
    with_slot(|slot| {
        with_live_process(slot, executable, |process| process.hand_over(&request))?;
        let process = slot.take().expect("a process has taken the request");
        match process.answer().and_then(|answer| wire::decode(&answer)) {
            Ok(answer) => {
                *slot = Some(process);
                Ok(answer)
            }
            Err(_) => Err(Died(process.obituary())),
        }
    })
}

fn with_slot<T>(work: impl FnOnce(&mut Option<Process>) -> T) -> T {
    match SLOTS.iter().find_map(|slot| slot.try_lock().ok()) {
        Some(mut slot) => work(&mut slot),
        None => work(&mut None),
    }
}

/// Runs `first_step` on the slot's process, or if that has gone, on a new one.
fn with_live_process<T>(
    slot: &mut Option<Process>,
    executable: &Path,
    first_step: impl Fn(&mut Process) -> std::io::Result<T>,
) -> Result<T, Died> {
    let mut obituary = String::new();
    for _ in 0..MOST_STARTS {
        let kept = slot.take().and_then(Process::if_usable);
        let mut process = kept.map_or_else(|| Process::start(executable), Ok).map_err(|error| {
            Died(format!(", and {} cannot be started: {error}", executable.display()))
        })?;
        match first_step(&mut process) {
            Ok(result) => {
                *slot = Some(process);
                return Ok(result);
            }
            Err(_) => obituary = process.obituary(),
        }
    }
    Err(Died(obituary))
}

// Without this the processes would end too, but as orphans, which not every container reaps.
#[used]
#[cfg_attr(target_os = "linux", unsafe(link_section = ".fini_array"))]
static AT_EXIT: extern "C" fn() = end_idle_processes;

extern "C" fn end_idle_processes() {
    for mut slot in SLOTS.iter().filter_map(|slot| slot.try_lock().ok()) {
        drop(slot.take().and_then(Process::if_usable));
    }
}
