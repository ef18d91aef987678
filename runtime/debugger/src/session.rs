//! When a kernel stops, and what it does while it is stopped.

use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, OnceLock, Weak};

use parking_lot::{Mutex, MutexGuard};
use trefoil_abi::{WorkItem, lanes_of};
use trefoil_nir::{Loc, Module, Progress, SourceType, Space};

use crate::breakpoints::Placed;
use crate::evaluate::{Home, Value};
use crate::link::Link;
use crate::protocol::{Message, Reason, Request, Resume, Wishes};
use crate::tracker::Change;
use crate::view::{View, unpack};

/// One for the process, whatever devices and programs it has.
pub struct Session {
    link: Link,
    is_greeted: bool,
    wishes: Wishes,
    /// The breakpoints in the program of the latest launch.
    placed: Option<(Weak<Module>, Vec<Placed>)>,
    pub(crate) watchpoints: Vec<Watchpoint>,
    /// The work-item that questions and steps are about, by its number in the running group.
    pub(crate) focus: u32,
    goal: Goal,
}

/// What the kernel stops at, besides breakpoints, watchpoints and faults.
#[derive(Clone, Copy)]
enum Goal {
    Nothing,
    /// The next line of any work-item, or of the followed one.
    AnyLine {
        is_pause: bool,
    },
    /// The focus's next line that is no deeper in calls than this.
    Line {
        depth: usize,
    },
    /// The focus's return from this depth.
    Return {
        depth: usize,
    },
    /// The followed work-item's coming to this line.
    Arrival(Loc),
}

pub struct Watchpoint {
    pub number: u32,
    pub expression: String,
    /// Its type may name the structs of this program only.
    pub value: Value,
    pub program: Arc<Module>,
    pub bytes: Range<u64>,
    /// Whose private memory that is, if it is private.
    pub owner: u32,
    pub old: Option<Vec<u8>>,
}

impl Watchpoint {
    fn read(&self, view: &View) -> Option<Vec<u8>> {
        view.read(self.owner, self.bytes.start, (self.bytes.end - self.bytes.start) as u32)
    }

    fn space(&self) -> Space {
        unpack(self.bytes.start).0
    }
}

impl Session {
    pub fn lock(socket: &Path) -> io::Result<MutexGuard<'static, Self>> {
        static SESSION: OnceLock<Result<Mutex<Session>, io::ErrorKind>> = OnceLock::new();
        let connect = || {
            let link = Link::connect(socket).map_err(|error| error.kind())?;
            let (is_greeted, wishes, placed, watchpoints, focus) = Default::default();
            Ok(Mutex::new(Self {
                link,
                is_greeted,
                wishes,
                placed,
                watchpoints,
                focus,
                goal: Goal::Nothing,
            }))
        };
        Ok(SESSION.get_or_init(connect).as_ref().map_err(|&kind| kind)?.lock())
    }

    pub fn begin_group(&mut self, view: &View) {
        self.focus = 0;
        if !std::mem::replace(&mut self.is_greeted, true) {
            self.link.send(&Message::Ready);
            self.serve(view);
        }
        // The host may have written there meanwhile.
        for watchpoint in &mut self.watchpoints {
            watchpoint.old = watchpoint.read(view);
        }
    }

    pub fn end_group(&mut self, _: &View) {
        if matches!(self.goal, Goal::Line { .. } | Goal::Return { .. }) {
            self.goal = Goal::Nothing;
        }
        for ended in self.watchpoints.extract_if(.., |it| !it.space().has_host_addresses()) {
            self.link.send(&Message::WatchEnded(ended.number));
        }
    }

    pub fn advance(&mut self, view: &View, change: Change) {
        while let Some(request) = self.link.poll() {
            self.take(view, request);
        }
        let stop = self.breakpoint_at(view, change).or_else(|| self.goal_at(view, change));
        if let Some((index, reason)) = stop {
            self.stop(view, index, reason);
        }
    }

    pub fn stored(&mut self, view: &View, index: u32, bytes: &Range<u64>) {
        let mut changes = Vec::new();
        for watchpoint in &mut self.watchpoints {
            let is_touched =
                watchpoint.bytes.start < bytes.end && bytes.start < watchpoint.bytes.end;
            if !is_touched || (watchpoint.space() == Space::Private && watchpoint.owner != index) {
                continue;
            }
            let (new, Ok(scope)) = (watchpoint.read(view), view.scope(index, 0)) else { continue };
            let old = std::mem::replace(&mut watchpoint.old, new.clone());
            let show =
                |bytes: Vec<u8>| match Arc::ptr_eq(&watchpoint.program, view.program.module())
                    || !has_struct(&watchpoint.value)
                {
                    true => scope.show_or_say_why(&Value {
                        ty: watchpoint.value.ty.clone(),
                        home: Home::Computed(bytes),
                    }),
                    false => format!("the bytes {bytes:02x?}"),
                };
            if let Some((old, new)) = old.zip(new).filter(|(old, new)| old != new) {
                let (number, expression) = (watchpoint.number, watchpoint.expression.clone());
                changes.push(Reason::Watchpoint {
                    number,
                    expression,
                    old: show(old),
                    new: show(new),
                });
            }
        }
        changes.into_iter().for_each(|reason| self.stop(view, index, reason));
    }

    pub fn found_fault(&mut self, view: &View, item: Option<WorkItem>) {
        let (first, tracker) = (view.tracker.running, view.tracker);
        let latest = first + tracker.active.get(&first).map_or(0, |mask| mask.trailing_zeros());
        let index =
            item.filter(|item| item.group == tracker.group).map_or(latest, |item| item.index);
        self.stop(view, index, Reason::Fault);
    }

    /// The work-items among `mask` that may stop, the focus first.
    fn candidates(&self, view: &View, change: Change, mask: u64) -> Vec<u32> {
        let mut indices: Vec<_> = lanes_of(mask).map(|lane| change.first + lane as u32).collect();
        if let Some(id) = self.wishes.followed {
            let followed = view.index_of(id);
            indices.retain(|&index| Some(index) == followed);
        }
        indices.sort_by_key(|&index| index != self.focus);
        indices
    }

    fn breakpoint_at(&mut self, view: &View, change: Change) -> Option<(u32, Reason)> {
        // While one work-item is stepped, the others would keep taking the focus from it.
        let only =
            matches!(self.goal, Goal::Line { .. } | Goal::Return { .. }).then_some(self.focus);
        // A step over such a loop is not to stop in each round.
        let arrivals = change.on_new_line | if only.is_none() { change.on_new_round } else { 0 };
        if arrivals == 0 || self.wishes.breakpoints.is_empty() {
            return None;
        }
        let program = Arc::downgrade(view.program.module());
        self.placed.take_if(|(known, _)| !known.ptr_eq(&program));
        let place_all =
            || (program, self.wishes.breakpoints.iter().map(|it| Placed::new(view, it)).collect());
        self.placed.get_or_insert_with(place_all);

        let frame = view.scope(change.first + arrivals.trailing_zeros(), 0).ok()?.frame;
        self.placed.iter().flat_map(|(_, placed)| placed).find_map(|breakpoint| {
            let is_here = |&(function, loc): &(u64, Loc)| {
                function == frame.function
                    && loc.file == frame.loc.file
                    && (breakpoint.is_at_entry || loc.line == frame.loc.line)
            };
            let mask = if breakpoint.is_at_entry { change.on_first_line } else { arrivals };
            let lanes = Some(mask).filter(|_| breakpoint.lines.iter().any(is_here))?;
            let candidates = self.candidates(view, change, lanes).into_iter();
            candidates.filter(|&index| only.is_none_or(|only| index == only)).find_map(|index| {
                let holds = match &breakpoint.condition {
                    Some(Ok(condition)) => {
                        view.scope(index, 0).and_then(|scope| scope.holds(condition))
                    }
                    Some(Err(cause)) => Err(cause.clone()),
                    None => Ok(true),
                };
                match holds {
                    Ok(holds) => holds.then_some((index, Reason::Breakpoint(breakpoint.number))),
                    Err(cause) => Some((index, Reason::BadCondition(breakpoint.number, cause))),
                }
            })
        })
    }

    fn goal_at(&self, view: &View, change: Change) -> Option<(u32, Reason)> {
        let index = match self.goal {
            Goal::Nothing => return None,
            // A pause must end a loop of one line too, whoever is followed.
            Goal::AnyLine { is_pause: true } => {
                let index = change.first + change.mask.trailing_zeros();
                return (change.progress == Progress::Line).then_some((index, Reason::Pause));
            }
            Goal::AnyLine { .. } => *self.candidates(view, change, change.on_new_line).first()?,
            Goal::Arrival(_) => *self.candidates(view, change, change.mask).first()?,
            Goal::Line { .. } | Goal::Return { .. } => {
                Some(self.focus).filter(|&focus| change.has(change.mask, focus))?
            }
        };
        let (state, is_on_new_line) = (view.state(index), change.has(change.on_new_line, index));
        if state.has_ended && change.progress == Progress::Leave {
            return Some((index, Reason::Ended));
        }
        let is_there = match self.goal {
            Goal::Line { depth } => is_on_new_line && state.frames.len() <= depth,
            Goal::Return { depth } => state.frames.len() < depth,
            Goal::Arrival(goal) => {
                is_on_new_line
                    && state
                        .frames
                        .last()
                        .is_some_and(|it| (it.loc.file, it.loc.line) == (goal.file, goal.line))
            }
            _ => true,
        };
        is_there.then_some((index, Reason::Step))
    }

    fn stop(&mut self, view: &View, index: u32, reason: Reason) {
        self.focus = index;
        self.link.send(&Message::Stopped(reason, Box::new(self.position(view))));
        self.serve(view);
    }

    /// Takes requests until one says to go on. Without a debugger, nothing stops the kernel again.
    fn serve(&mut self, view: &View) {
        while let Some(request) = self.link.wait() {
            let resumes = matches!(request, Request::Resume(_));
            self.take(view, request);
            if resumes {
                return;
            }
        }
        (self.wishes, self.placed, self.watchpoints) = Default::default();
        self.goal = Goal::Nothing;
    }

    fn take(&mut self, view: &View, request: Request) {
        match request {
            Request::Configure(wishes) => {
                self.placed.take_if(|_| wishes.breakpoints != self.wishes.breakpoints);
                self.wishes = wishes;
            }
            Request::Detach => {}
            Request::Pause => self.goal = Goal::AnyLine { is_pause: true },
            Request::Resume(how) => self.goal = self.goal_of(view, how),
            Request::Ask(question) => {
                let answer = self.answer(view, question);
                self.link.send(&Message::Answer(answer));
            }
        }
    }

    fn goal_of(&self, view: &View, how: Resume) -> Goal {
        let state = view.state(self.focus);
        let depth = state.frames.len();
        match (how, state.frames.last()) {
            (Resume::Continue, _) => Goal::Nothing,
            (_, None) => Goal::AnyLine { is_pause: false },
            (Resume::CatchUp, Some(frame)) => Goal::Arrival(frame.loc),
            _ if state.has_ended => Goal::Nothing,
            (Resume::Step, _) => Goal::Line { depth: usize::MAX },
            (Resume::Next, _) => Goal::Line { depth },
            (Resume::Finish, _) => Goal::Return { depth },
        }
    }
}

fn has_struct(value: &Value) -> bool {
    let mut ty = &value.ty;
    while let SourceType::Array { element, .. } = ty {
        ty = element;
    }
    matches!(ty, SourceType::Struct(_))
}
