//! The lines of a program at which breakpoints stop.

use std::path::Path;

use trefoil_nir::{Function, Loc, Op, Probe, Progress};

use crate::protocol::{Breakpoint, Location};
use crate::syntax::{Expression, parse};
use crate::view::View;

/// A breakpoint, in one program.
pub struct Placed {
    pub number: u32,
    /// Each line that it stops at, with the symbol of its function.
    pub lines: Vec<(u64, Loc)>,
    /// Whether it only stops there on the way into the function.
    pub is_at_entry: bool,
    pub condition: Option<Result<Expression, String>>,
}

impl Placed {
    pub fn new(view: &View, breakpoint: &Breakpoint) -> Self {
        let functions = view.launch.module.functions.values();
        let lines =
            functions.filter_map(|func| line_in(view, func, &breakpoint.location)).collect();
        let is_at_entry = matches!(breakpoint.location, Location::Function(_));
        Self {
            number: breakpoint.number,
            lines,
            is_at_entry,
            condition: breakpoint.condition.as_deref().map(parse),
        }
    }
}

/// Whether the user may mean `file` by `name`.
fn is_named(file: &str, name: &str) -> bool {
    let is_same_file = || {
        Path::new(file)
            .canonicalize()
            .is_ok_and(|file| Path::new(name).canonicalize().is_ok_and(|name| name == file))
    };
    Path::new(file).ends_with(name) || is_same_file()
}

/// A line without code stands for the next one of its function that has some.
fn line_in(view: &View, func: &Function, location: &Location) -> Option<(u64, Loc)> {
    let module = view.launch.module;
    let probes = |progress| {
        func.insts().filter(move |&inst| func.op(inst) == Op::Probe(Probe::Debug(progress)))
    };
    let entry = probes(Progress::Enter).next()?;
    let function = func.as_const(func.args(entry)[0])?;
    let lines = || probes(Progress::Line).map(|inst| module.inlined.in_file(func.loc(inst)));
    let loc = match location {
        Location::Function(name) => {
            lines().next().filter(|&loc| view.describe(function, loc).function == *name)?
        }
        Location::Line(name, line) => {
            let name = name.as_deref().or(view.program.main_file());
            let mut files: Vec<_> = lines().map(|loc| Loc { line: 1, column: 0, ..loc }).collect();
            files.dedup();
            files.retain(|&start| {
                name.zip(module.file_of(start)).is_none_or(|(name, file)| is_named(file, name))
            });
            let later = lines().filter(|loc| {
                loc.line >= *line && files.iter().any(|start| start.file == loc.file)
            });
            let nearest = later.min_by_key(|loc| loc.line)?;
            let start = func.insts().map(|inst| func.loc(inst)).find(|loc| loc.is_known())?;
            let is_inside =
                nearest.line == *line || (start.file == nearest.file && start.line <= *line);
            is_inside.then_some(nearest)?
        }
    };
    Some((function, loc))
}
