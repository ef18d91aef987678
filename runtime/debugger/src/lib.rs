//! The part of Trefoil's debugger that runs beside the kernel. It only serves the crate `trefoil` and
//! the command, and has no interface to rely on.
//!
//! It lives in the debugged process, and stops a launch by not returning from the simulator's call.
//! The command's console, or its debug adapter, talks to it over a socket: see [`protocol`].

#![doc(hidden)]

mod answers;
mod breakpoints;
mod evaluate;
mod link;
mod number;
mod operators;
pub mod protocol;
mod session;
mod show;
mod syntax;
mod trace;
mod tracker;
mod types;
mod view;

use std::cell::{Cell, RefCell};
use std::io;
use std::path::Path;
use std::sync::Arc;

use parking_lot::MutexGuard;
use trefoil_abi::{Extent, GroupMemory, Launch, Observer, WorkGroup, WorkItem};
use trefoil_nir::{Loc, Module, Progress, Space};

use session::Session;
use trace::Trace;
use tracker::Tracker;
use view::View;

/// What the debugger needs of the program that a launch is of.
pub trait Program {
    /// Its module, with a probe for each line.
    fn module(&self) -> &Arc<Module>;
    /// The text of one of its files.
    fn text(&self, file: &str) -> Option<Arc<str>>;
    /// The file that it was compiled from, if that is known.
    fn main_file(&self) -> Option<&str>;
    /// Whether its expressions are those of GLSL.
    fn is_shader(&self) -> bool;
    /// The size of the launched kernel's sub-groups.
    fn sub_group_size(&self) -> u32;
    /// Prints the reports that are being counted, and says whether there was any that is wanted.
    fn flush_reports(&self) -> bool;
}

/// Follows some work-groups of a launch for the debugger, or for a trace, or both.
pub struct Onlooker<'a> {
    program: &'a dyn Program,
    tracker: RefCell<Option<Tracker>>,
    session: Option<RefCell<MutexGuard<'static, Session>>>,
    trace: Option<RefCell<Trace>>,
}

impl<'a> Onlooker<'a> {
    /// `socket` is where a debugger listens, and `traced` the global id of a work-item. While this
    /// lives, the debugger sees no other launch.
    pub fn new(
        program: &'a dyn Program,
        socket: Option<&Path>,
        traced: Option<[u64; 3]>,
    ) -> io::Result<Self> {
        let session = socket.map(Session::lock).transpose()?.map(RefCell::new);
        let trace = traced.map(|id| RefCell::new(Trace::new(id)));
        Ok(Self { program, tracker: RefCell::default(), session, trace })
    }

    fn tell(
        &self,
        launch: &Launch<'_>,
        trace: impl FnOnce(&mut Trace, &View),
        session: impl FnOnce(&mut Session, &View),
    ) {
        let Some(tracker) = &*self.tracker.borrow() else { return };
        let view = View { launch, tracker, program: self.program };
        if let Some(own) = &self.trace {
            trace(&mut own.borrow_mut(), &view);
        }
        if let Some(own) = &self.session {
            session(&mut own.borrow_mut(), &view);
        }
    }
}

impl Observer for Onlooker<'_> {
    fn begin_group(&self, launch: &Launch<'_>, group: WorkGroup, memory: GroupMemory) {
        let is_traced =
            |trace: &RefCell<Trace>| tracker::index_in(launch, group, trace.borrow().id).is_some();
        if self.session.is_some() || self.trace.as_ref().is_some_and(is_traced) {
            self.tracker.replace(Some(Tracker::new(group, memory)));
            self.tell(launch, Trace::begin_group, Session::begin_group);
        }
    }

    fn advance(
        &self,
        launch: &Launch<'_>,
        (progress, loc): (Progress, Loc),
        (first, mask): (WorkItem, u64),
        operands: [&[Cell<u64>]; 2],
    ) {
        // What a line has assigned is named by the variables that it could see.
        self.tell(launch, |trace, view| trace.before(view, (first.index, mask)), |_, _| {});
        let place = (progress, launch.inlined.in_file(loc));
        let change = self
            .tracker
            .borrow_mut()
            .as_mut()
            .map(|it| it.advance(place, (first.index, mask), operands));
        if let Some(change) = change {
            self.tell(
                launch,
                |trace, view| trace.after(view, change),
                |session, view| session.advance(view, change),
            );
        }
    }

    fn stored(&self, launch: &Launch<'_>, item: WorkItem, space: Space, bytes: Extent) {
        let start = view::pack(space, bytes.address);
        let range = start..start.saturating_add(bytes.size);
        self.tell(
            launch,
            |trace, _| trace.stored(item.index, range.clone()),
            |session, view| session.stored(view, item.index, &range),
        );
    }

    fn found_fault(&self, launch: &Launch<'_>, item: Option<WorkItem>) {
        if self.program.flush_reports() {
            self.tell(launch, |_, _| {}, |session, view| session.found_fault(view, item));
        }
    }

    fn end_group(&self, launch: &Launch<'_>) {
        self.tell(launch, Trace::print_stores, Session::end_group);
        self.tracker.replace(None);
    }
}
