//! A line on the terminal that shows how far a long launch has come.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use trefoil::{Error, Event};

use crate::output;

/// How long a launch runs before the line appears, and how often it is then redrawn.
const QUIET: Duration = Duration::from_secs(1);
const REDRAW: Duration = Duration::from_millis(200);

const CLEAR_LINE: &str = "\x1b[K";

/// Waits for a launch of `kernel`.
pub fn wait(event: &Event, kernel: &str) -> Result<(), Error> {
    if !io::stderr().is_terminal() {
        return event.wait();
    }
    let (running, ended) = mpsc::channel::<()>();
    let show = move || {
        let (start, mut pause) = (Instant::now(), QUIET);
        while ended.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
            let (percent, seconds) = (100.0 * event.share_done(), start.elapsed().as_secs());
            // The cursor stays at the start, so that a report overwrites the line.
            output::note(format_args!("{kernel}: {percent:.0}% after {seconds} s{CLEAR_LINE}\r"));
            pause = REDRAW;
        }
        if pause == REDRAW {
            output::note(CLEAR_LINE);
        }
    };
    thread::scope(|scope| {
        scope.spawn(show);
        let _until_it_ends = running;
        event.wait()
    })
}
