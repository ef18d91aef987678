//! The same check for an API whose queues only order commands at barriers.
//!
//! The commands still run one after another. Each is compared with the earlier ones that no barrier
//! has covered for its kind. Barriers form chains, and here any barrier goes on with any chain, so
//! a broken chain is missed but a right one is never reported.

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

impl CommandKind {
    const ALL: [Self; 3] = [Self::Dispatch, Self::Transfer, Self::Indirect];
}

/// The first scope of a barrier, for the earlier commands of one kind.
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
    /// Whether a barrier has waited for it. Only its writes that are not visible are then left.
    is_awaited: bool,
    /// The rest of its uses.
    awaited_uses: Vec<Use>,
    /// The kinds of later command that no barrier has made wait for it.
    overtakers: Vec<CommandKind>,
}

impl Uncovered {
    /// The conflict to report with a later command, and what is lacking.
    fn conflict<'a>(
        &'a self,
        kind: CommandKind,
        later: &'a Deed,
    ) -> Option<(Conflict<'a>, &'static str)> {
        let with_rest = conflicts(&later.uses, &self.deed.uses);
        if !self.is_awaited {
            return Some((clearest(with_rest)?, "with no barrier between them"));
        }
        if self.overtakers.contains(&kind) {
            let found = clearest(with_rest.chain(conflicts(&later.uses, &self.awaited_uses)))?;
            return Some((
                found,
                "and no barrier between them has the later one's stage as a destination",
            ));
        }
        let found = clearest(with_rest.filter(|(own, ..)| !own.touch.writes()))?;
        Some((found, "and no barrier between them makes that write visible"))
    }
}

/// The later use, the earlier one, and the bytes.
type Conflict<'a> = (&'a Use, &'a Use, Range<u64>);

/// A read of what was written says most, and so does an argument with a name.
fn clearest<'a>(found: impl Iterator<Item = Conflict<'a>>) -> Option<Conflict<'a>> {
    found.min_by_key(|(own, theirs, _)| {
        (own.touch.writes(), own.name.is_none(), theirs.name.is_none())
    })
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

    /// A command that stands for `barriers`. Later commands of the `waiting` kinds wait for them.
    pub fn pass(&self, barriers: Vec<Barrier>, waiting: Vec<CommandKind>) -> Command {
        let state = Arc::clone(&self.state);
        Command::call(move || state.lock().pass(&barriers, &waiting))
    }

    /// A command after which all earlier ones count as finished and visible.
    pub fn pass_all(&self) -> Command {
        let state = Arc::clone(&self.state);
        Command::call(move || state.lock().uncovered.clear())
    }
}

impl State {
    fn pass(&mut self, barriers: &[Barrier], waiting: &[CommandKind]) {
        for barrier in barriers {
            let flushed = barrier.flushed.start as u64..barrier.flushed.end as u64;
            let stays =
                |used: &Use| used.touch.writes() && shared(&used.buffer, &flushed).is_none();
            for earlier in self.uncovered.iter_mut().filter(|it| it.kind == barrier.after) {
                earlier.is_awaited = true;
                earlier.awaited_uses.extend(earlier.deed.uses.extract_if(.., |used| !stays(used)));
            }
        }
        for earlier in self.uncovered.iter_mut().filter(|it| it.is_awaited) {
            earlier.overtakers.retain(|kind| !waiting.contains(kind));
        }
        self.uncovered.retain(|it| !it.deed.uses.is_empty() || !it.overtakers.is_empty());
    }

    /// Gives a finding for each conflict of a new kind.
    fn add(&mut self, kind: CommandKind, deed: Deed) -> Vec<Finding> {
        let mut findings = Vec::new();
        for earlier in &self.uncovered {
            let Some(((own, theirs, bytes), lack)) = earlier.conflict(kind, &deed) else {
                continue;
            };
            let both = [(&deed, own), (&earlier.deed, theirs)];
            if self.reported.is_new(both) {
                findings.push(Finding::new(both, bytes, "in the same queue", lack));
            }
        }
        if self.uncovered.len() == MOST_ENTRIES {
            // Most are only kept in case a command of another kind comes.
            let covered = self.uncovered.iter().position(|it| it.deed.uses.is_empty());
            self.uncovered.remove(covered.unwrap_or(0));
        }
        self.uncovered.push_back(Uncovered {
            kind,
            deed,
            is_awaited: false,
            awaited_uses: Vec::new(),
            overtakers: CommandKind::ALL.into(),
        });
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
