//! The check for commands that conflict with nothing to order them.
//!
//! A command happens after those that its queue or its wait list puts before it, and after those
//! that the host had seen finish when it was submitted. How they happened to run counts for nothing.
//! As a command finishes, it is compared with the latest ones that it does not happen after.
//!
//! All devices share the host's memory, and so one ledger. The host's threads count as one.

mod barriers;
mod clock;
mod deed;
mod finding;

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::Mutex;

use crate::{Device, Event, ReportClass};
pub use barriers::{Barrier, BarrierCheck, CommandKind};
pub(crate) use clock::Clock;
use clock::Stamp;
pub(crate) use deed::{Allowance, Deed, Following, MOST_RANGES, Origin, Use, addresses, shared};
use finding::{Finding, Reported};

/// The commands that are remembered, and the chains that they lie in.
const MOST_ENTRIES: usize = 256;
const MOST_CHAINS: usize = 64;

static LEDGER: LazyLock<Mutex<Ledger>> = LazyLock::new(Mutex::default);

/// How many commands the watched queues could run side by side, counting at most two for a queue.
static WIDTH: AtomicUsize = AtomicUsize::new(0);

#[derive(Default)]
struct Ledger {
    /// What the host has seen finish, and all that has.
    host: Clock,
    all: Clock,
    entries: VecDeque<Entry>,
    /// The chain that is given up next, if there is none to go on with.
    next_to_reuse: usize,
    reported: Reported,
}

struct Entry {
    stamp: Stamp,
    queue: u64,
    deed: Deed,
}

/// Whether two commands that are submitted now could be unordered.
fn is_possible() -> bool {
    WIDTH.load(Ordering::Relaxed) > 1
}

/// Notes that the host has seen the commands of `clock` finish.
pub(crate) fn tell_host(clock: &Clock) {
    LEDGER.lock().host.join(clock);
}

/// What the host has seen finish, if any queue is watched.
pub(crate) fn host_clock() -> Option<Clock> {
    (WIDTH.load(Ordering::Relaxed) > 0).then(|| LEDGER.lock().host.clone())
}

/// Makes a queue's commands part of the check.
pub(crate) struct QueueWatch {
    device: Device,
    width: usize,
}

impl QueueWatch {
    /// `None` unless the device has the check.
    pub(crate) fn new(device: &Device, in_order: bool) -> Option<Self> {
        let width = if in_order { 1 } else { 2 };
        device.settings().checks.contains(ReportClass::UnorderedCommands).then(|| {
            WIDTH.fetch_add(width, Ordering::Relaxed);
            Self { device: device.clone(), width }
        })
    }

    /// For a command that is submitted now, and follows the commands of `known` and `before`.
    pub(crate) fn begin(&self, mut known: Clock, before: Vec<Event>) -> Box<Past> {
        known.join(&LEDGER.lock().host);
        Box::new(Past { device: self.device.clone(), known, before })
    }
}

impl Drop for QueueWatch {
    fn drop(&mut self) {
        WIDTH.fetch_sub(self.width, Ordering::Relaxed);
    }
}

/// What one command happens after.
pub(crate) struct Past {
    device: Device,
    known: Clock,
    /// These have finished by the time that the command runs.
    before: Vec<Event>,
}

impl Past {
    /// All that has come before, once the command runs.
    pub(crate) fn clock(&mut self) -> &Clock {
        for event in self.before.drain(..) {
            event.clock().inspect(|clock| self.known.join(clock));
        }
        &self.known
    }

    /// Compares a step of the command with the others, and makes it part of its own past.
    pub(crate) fn add(&mut self, queue: u64, deed: Deed) {
        self.clock();
        let mut ledger = LEDGER.lock();
        let findings = ledger.compare(&self.known, queue, &deed);
        let stamp = ledger.stamp_after(&self.known);
        self.known.learn(stamp);
        if ledger.entries.len() == MOST_ENTRIES {
            ledger.entries.pop_front();
        }
        ledger.entries.push_back(Entry { stamp, queue, deed });
        drop(ledger);
        for finding in findings {
            finding.report(&self.device);
        }
    }
}

impl Ledger {
    /// Gives a finding for each conflict of a new kind.
    fn compare(&mut self, known: &Clock, queue: u64, deed: &Deed) -> Vec<Finding> {
        let mut findings = Vec::new();
        for earlier in self.entries.iter().filter(|entry| !known.knows(entry.stamp)) {
            let conflicts = conflicts(&deed.uses, &earlier.deed.uses);
            if let Some((own, theirs, bytes)) = conflicts.max_by_key(|(own, ..)| own.touch.writes())
            {
                let both = [(deed, own), (&earlier.deed, theirs)];
                if self.reported.is_new(both) {
                    let place = match earlier.queue == queue {
                        true => "in the same out-of-order queue",
                        false => "in another queue",
                    };
                    let lack = match deed.origin.is_some() || earlier.deed.origin.is_some() {
                        true => "with no semaphore or wait to order the two",
                        false => "with no event or wait to order the two",
                    };
                    findings.push(Finding::new(both, bytes, place, lack));
                }
            } else {
                renew_if_suspect([deed, &earlier.deed]);
            }
        }
        findings
    }

    /// Goes on with a chain whose last command is known of, or else begins one.
    fn stamp_after(&mut self, known: &Clock) -> Stamp {
        let chains = self.all.tips().count();
        let tip = self.all.tips().find(|&tip| known.knows(tip));
        let tip = tip.unwrap_or_else(|| {
            if chains < MOST_CHAINS {
                return Stamp { chain: chains, position: 0 };
            }
            // Its commands will seem to come before this one, which can only hide a conflict.
            self.next_to_reuse = (self.next_to_reuse + 1) % MOST_CHAINS;
            self.all.tips().nth(self.next_to_reuse).expect("every chain is in use")
        });
        let stamp = Stamp { position: tip.position + 1, ..tip };
        self.all.learn(stamp);
        stamp
    }
}

fn conflicts<'a>(
    later: &'a [Use],
    earlier: &'a [Use],
) -> impl Iterator<Item = (&'a Use, &'a Use, Range<u64>)> {
    later.iter().flat_map(move |own| {
        earlier.iter().filter_map(move |theirs| Some((own, theirs, own.conflict_with(theirs)?)))
    })
}

/// Where two commands could have conflicted, their kernels' next launches are followed.
fn renew_if_suspect(deeds: [&Deed; 2]) {
    let [later, earlier] =
        deeds.map(|deed| deed.possible.as_ref().map_or(&deed.uses, |possible| &possible.0));
    if conflicts(later, earlier).next().is_some() {
        for (_, allowance) in deeds.iter().filter_map(|deed| deed.possible.as_ref()) {
            allowance.renew();
        }
    }
}
