//! The same check for an API whose queues only order commands at barriers.
//!
//! The commands still run one after another. Each is compared with the earlier ones that no barrier
//! has covered. A barrier counts for every later command, whatever it names as its second scope, so
//! a wrong second scope is missed but a right one is never reported.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;

use super::{Deed, Finding, MOST_ENTRIES, Reported, Use, conflicts, shared};
use crate::command::Work;
use crate::{Command, Device, Error, ReportClass};

/// The kinds of command that a [`Barrier`] tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CommandKind {
    /// A launch.
    Dispatch,
    /// A copy or a fill.
    Transfer,
    /// The copy that reads the counts of an indirect dispatch.
    Indirect,
}

/// Makes later commands wait for the earlier ones of one kind.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Barrier {
    /// The commands that it waits for.
    pub after: CommandKind,
    /// The addresses at which their writes become visible.
    pub flushed: Range<usize>,
}

impl Barrier {
    /// One that waits for such commands, and makes their writes to `flushed` visible.
    pub fn new(after: CommandKind, flushed: Range<usize>) -> Self {
        Self { after, flushed }
    }
}

/// Reports `unordered-commands` among the commands of one in-order queue.
#[derive(Clone)]
pub struct BarrierCheck {
    device: Device,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    uncovered: VecDeque<Uncovered>,
    reported: Reported,
}

/// What a command has done that no barrier has covered yet.
struct Uncovered {
    kind: CommandKind,
    deed: Deed,
    /// Whether a barrier has waited for it. Only its writes are then left.
    is_awaited: bool,
}

impl BarrierCheck {
    /// `None` unless the device has the check. From now on it follows every access of every launch.
    pub fn new(device: &Device) -> Option<Self> {
        device.settings().checks.contains(ReportClass::UnorderedCommands).then(|| {
            device.follow_every_launch();
            Self { device: device.clone(), state: Arc::default() }
        })
    }

    /// `command`, which is compared with the earlier ones once it has run.
    pub fn watch(&self, kind: CommandKind, mut command: Command) -> Command {
        if let Some(work) = command.work.clone() {
            command.rest.insert(0, Arc::new(Comparison { check: self.clone(), kind, work }));
        }
        command
    }

    /// A command that stands for `barriers`.
    pub fn pass(&self, barriers: Vec<Barrier>) -> Command {
        let state = Arc::clone(&self.state);
        Command::call(move || state.lock().pass(&barriers))
    }

    /// A command after which all earlier ones count as finished and visible.
    pub fn pass_all(&self) -> Command {
        let state = Arc::clone(&self.state);
        Command::call(move || state.lock().uncovered.clear())
    }
}

impl State {
    fn pass(&mut self, barriers: &[Barrier]) {
        for barrier in barriers {
            let flushed = barrier.flushed.start as u64..barrier.flushed.end as u64;
            let stays =
                |used: &Use| used.touch.writes() && shared(&used.buffer, &flushed).is_none();
            for earlier in self.uncovered.iter_mut().filter(|it| it.kind == barrier.after) {
                earlier.is_awaited = true;
                earlier.deed.uses.retain(stays);
            }
        }
        self.uncovered.retain(|earlier| !earlier.deed.uses.is_empty());
    }

    /// Gives a finding for each conflict of a new kind.
    fn add(&mut self, kind: CommandKind, deed: Deed) -> Vec<Finding> {
        let mut findings = Vec::new();
        for earlier in &self.uncovered {
            let found = conflicts(&deed.uses, &earlier.deed.uses)
                .filter(|(own, ..)| !(earlier.is_awaited && own.touch.writes()))
                .min_by_key(|(own, theirs, _)| (own.touch.writes(), own.name.is_none(), theirs.name.is_none()));
            let Some((own, theirs, bytes)) = found else { continue };
            let both = [(&deed, own), (&earlier.deed, theirs)];
            if self.reported.is_new(both) {
                let lack = match earlier.is_awaited {
                    true => "and no barrier between them makes that write visible",
                    false => "with no barrier between them",
                };
                findings.push(Finding::new(both, bytes, "in the same queue", lack));
            }
        }
        if self.uncovered.len() == MOST_ENTRIES {
            self.uncovered.pop_front();
        }
        self.uncovered.push_back(Uncovered { kind, deed, is_awaited: false });
        findings
    }
}

/// The last step of a watched command.
struct Comparison {
    check: BarrierCheck,
    kind: CommandKind,
    work: Arc<dyn Work>,
}

impl Work for Comparison {
    fn pieces(&self) -> u64 {
        1
    }

    fn run(&self, _: Range<u64>) -> Result<(), Error> {
        let Some(mut deed) = self.work.deed() else { return Ok(()) };
        if self.kind == CommandKind::Indirect {
            deed.doer = "an indirect dispatch".to_owned();
            deed.uses.retain(|used| !used.touch.writes());
        }
        let findings = self.check.state.lock().add(self.kind, deed);
        for finding in findings {
            finding.report(&self.check.device);
        }
        Ok(())
    }

    fn is_brief(&self) -> bool {
        true
    }
}
