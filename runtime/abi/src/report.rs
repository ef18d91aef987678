//! What a check found, and the sink that passes each finding on once.

use std::fmt;
use std::sync::{Mutex, PoisonError};

use rustc_hash::FxHashSet;
use strum::{Display, EnumString};
use trefoil_nir::{EntityRef, Function, Loc, Value};

/// The kind of a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum ReportClass {
    /// A read outside its object.
    OobRead,
    /// A write or an atomic outside its object.
    OobWrite,
    /// A barrier that only some work-items of a group reach.
    BarrierDivergence,
    /// Code marked unreachable was reached.
    Unreachable,
}

/// A place in the code that can be reported. Copies of one source expression are one site.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    loc: Loc,
    /// Tells apart the instructions that have no source location.
    inst: u32,
}

impl Site {
    /// The site of an instruction.
    pub fn of(func: &Function, inst: Value) -> Self {
        let loc = func.loc(inst);
        Self { loc, inst: if loc.is_known() { 0 } else { inst.index() as u32 } }
    }

    /// Its place in the source, if known.
    pub fn loc(self) -> Loc {
        self.loc
    }
}

impl From<Loc> for Site {
    fn from(loc: Loc) -> Self {
        Self { loc, inst: 0 }
    }
}

/// A fault of a kernel. It prints as one line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// Its kind.
    pub class: ReportClass,
    /// `FILE:LINE:COLUMN`.
    pub place: String,
    /// The source line, or zero if the module has none.
    pub line: u32,
    /// The kernel's name.
    pub kernel: String,
    /// What happened.
    pub detail: String,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { class, place, kernel, detail, .. } = self;
        write!(f, "trefoil: {class}: {place}: in kernel `{kernel}`, {detail}")
    }
}

/// Passes on the first fault of each class at each site. One serves all launches of a program.
pub struct Reports {
    seen: Mutex<FxHashSet<(ReportClass, Site)>>,
    deliver: Box<dyn Fn(Report) + Send + Sync>,
}

impl Reports {
    /// `deliver` is called on the thread that found the fault, and must not panic.
    pub fn new(deliver: impl Fn(Report) + Send + Sync + 'static) -> Self {
        Self { seen: Mutex::default(), deliver: Box::new(deliver) }
    }

    pub(crate) fn submit(&self, class: ReportClass, site: Site, report: impl FnOnce() -> Report) {
        let is_new = self.seen.lock().unwrap_or_else(PoisonError::into_inner).insert((class, site));
        if is_new {
            (self.deliver)(report());
        }
    }
}
