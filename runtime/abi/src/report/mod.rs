//! What a check found.

mod class;
mod describe;
mod faults;
mod place;
mod sink;

use std::fmt;

use serde::Serialize;

pub use class::{Checks, ReportClass};
pub(crate) use describe::Finding;
pub use place::{MacroDefinition, Place};
pub use sink::{Reports, Site, forget_reports, forgettings};

/// A fault of a kernel. It prints as a line that says what happened, and then the source.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Its kind.
    pub class: ReportClass,
    /// The kernel's name.
    pub kernel: String,
    /// Where it happened.
    #[serde(flatten)]
    pub place: Place,
    /// What happened.
    pub message: String,
    /// How often it happened there, in the first launch in which it did.
    pub count: u64,
    /// The global id of the first work-item that it happened to, if it concerns one.
    pub work_item: Option<[u64; 3]>,
    /// The memory concerned.
    pub object: Option<ReportedObject>,
    /// For a race, the earlier access.
    pub other: Option<OtherAccess>,
    /// The launch, if it concerns one.
    pub launch: Option<ReportedLaunch>,
    /// Eight hexadecimal digits that stand for the program's source.
    pub program: Option<String>,
    /// A line for a file of suppressions that would silence it. A device fills this in.
    pub suppression: String,
}

/// The launch that a fault happened in.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ReportedLaunch {
    /// Which of its kernel's launches it was, from one, in that build of the program.
    pub number: u64,
    /// Its work-items along each axis in use.
    pub global_size: Vec<u64>,
    /// Those of a work-group.
    pub local_size: Vec<u32>,
}

/// A place in one of a kernel's objects.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ReportedObject {
    /// The argument's or variable's name, if it has one.
    pub name: Option<String>,
    /// Its address space.
    pub space: String,
    /// Its size in bytes.
    pub size: u64,
    /// The bytes from its start to the access.
    pub offset: i64,
}

/// The access that another races with.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct OtherAccess {
    /// Where it is.
    #[serde(flatten)]
    pub place: Place,
    /// The global id of the work-item that made it.
    pub work_item: [u64; 3],
    /// Whether it changed the memory.
    pub writes: bool,
}

impl Report {
    /// A fault of the host program, which has neither a kernel nor a place.
    pub fn of_host(class: ReportClass, message: String) -> Self {
        let (kernel, place, work_item, object, other, launch, program, suppression) =
            Default::default();
        Self {
            class,
            kernel,
            place,
            message,
            count: 1,
            work_item,
            object,
            other,
            launch,
            program,
            suppression,
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { class, place, kernel, message, count, .. } = self;
        if kernel.is_empty() && place.file.is_empty() {
            return write!(f, "trefoil: {class}: {message}");
        }
        write!(f, "trefoil: {class}: ")?;
        if !place.file.is_empty() {
            write!(f, "{place}: ")?;
        }
        write!(f, "in kernel `{kernel}`, ")?;
        if let Some(function) = place.function.as_ref().filter(|&function| function != kernel) {
            write!(f, "function `{function}`, ")?;
        }
        f.write_str(message)?;
        if *count > 1 {
            write!(f, " ({count} times)")?;
        }
        place.trace(f)?;
        if let Some(other) = self.other.as_ref().filter(|other| other.place != *place) {
            write!(f, "\ntrefoil: {class}: {}: note: the other access is here", other.place)?;
            other.place.trace(f)?;
        }
        if let Some(ReportedLaunch { number, global_size, local_size }) = &self.launch {
            write!(
                f,
                "\n  in launch {number} of `{kernel}`, {global_size:?} in groups of {local_size:?}"
            )?;
            if let Some(program) = &self.program {
                write!(f, ", of program {program}")?;
            }
        }
        Ok(())
    }
}
