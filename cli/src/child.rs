//! Running another program, such that Ctrl-C ends it even inside an endless kernel.

use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use rustix::process::{Pid, Signal, kill_process};
use signal_hook::consts::{SIGCHLD, SIGINT};

use crate::output;

/// How long a program has to act on Ctrl-C.
const GRACE: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(5);
/// The share of a processor above which a program counts as busy.
const BUSY: f64 = 0.2;

/// The terminal sends Ctrl-C to the program too, and it may handle that as it likes. But an
/// interpreter only does so once the driver returns, so one that stays busy is killed, with
/// all that it started.
pub fn run(mut command: Command) -> io::Result<ExitStatus> {
    let interrupted = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register(SIGINT, Arc::clone(&interrupted))?;
    // If whoever started us ignores this signal, only a handler for it keeps the child's status.
    signal_hook::flag::register(SIGCHLD, Arc::default())?;
    let mut child = command.spawn()?;
    let mut interruption = None;
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        if interrupted.swap(false, Ordering::Relaxed) {
            interruption.get_or_insert((Instant::now(), family_time(child.id())));
        }
        if let Some((since, before)) = interruption.take_if(|(since, _)| since.elapsed() >= GRACE) {
            let used = family_time(child.id()).zip(before).map(|(now, before)| now - before);
            if used.is_none_or(|used| used > BUSY * since.elapsed().as_secs_f64()) {
                output::note("trefoil: the program was still busy after Ctrl-C, and was killed\n");
                let ids = family(child.id()).into_iter().filter_map(|id| Pid::from_raw(id as i32));
                ids.for_each(|id| _ = kill_process(id, Signal::KILL));
            }
        }
        thread::sleep(POLL);
    }
}

/// A process, and its descendants where the system tells.
fn family(process: u32) -> Vec<u32> {
    let threads = fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    let listed: String =
        threads.filter_map(|it| fs::read_to_string(it.path().join("children")).ok()).collect();
    let children = listed.split_whitespace().filter_map(|id| id.parse().ok());
    std::iter::once(process).chain(children.flat_map(family)).collect()
}

fn family_time(process: u32) -> Option<f64> {
    family(process).into_iter().filter_map(processor_time).reduce(|sum, time| sum + time)
}

/// The seconds that a process has computed for, where the system tells.
fn processor_time(process: u32) -> Option<f64> {
    const USER_TIME_FIELD: usize = 11;
    const TICKS_PER_SECOND: f64 = 100.0;
    let status = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
    let (_, after_name) = status.rsplit_once(')')?;
    let ticks: f64 = after_name.split_whitespace().nth(USER_TIME_FIELD)?.parse().ok()?;
    Some(ticks / TICKS_PER_SECOND)
}
