//! Prints each line that one work-item runs, and the values that it assigns.

use std::io::{self, Write};
use std::ops::Range;

use trefoil_nir::{Progress, SourceType};

use crate::evaluate::{Home, Value};
use crate::protocol::Id;
use crate::show::DEEPEST;
use crate::tracker::{Change, has_lane};
use crate::view::{Scope, View, pack, unpack};

/// The most values that are shown for one run of bytes.
const MOST_VALUES: usize = 64;

pub struct Trace {
    pub id: Id,
    /// The work-item's number, if it is in the running group.
    index: Option<u32>,
    /// What it has stored since its last probe, as packed pointers.
    stores: Vec<Range<u64>>,
}

impl Trace {
    pub fn new(id: Id) -> Self {
        Self { id, index: None, stores: Vec::new() }
    }

    pub fn begin_group(&mut self, view: &View) {
        self.index = view.index_of(self.id);
        if self.index.is_some() {
            let (kernel, id) = (&view.launch.kernel.name, view.name_of_id(self.id));
            print(0, format_args!("Kernel `{kernel}`, work-item {id}:"));
        }
    }

    pub fn stored(&mut self, index: u32, bytes: Range<u64>) {
        match self.stores.last_mut() {
            _ if Some(index) != self.index => {}
            Some(last) if last.end == bytes.start => last.end = bytes.end,
            _ => self.stores.push(bytes),
        }
    }

    /// Some lanes are about to make progress.
    pub fn before(&mut self, view: &View, lanes: (u32, u64)) {
        if self.index.is_some_and(|index| has_lane(lanes, index)) {
            self.print_stores(view);
        }
    }

    pub fn after(&mut self, view: &View, change: Change) {
        let Some(scope) = self
            .index
            .filter(|&index| change.has(change.mask, index))
            .and_then(|index| view.scope(index, 0).ok())
        else {
            return;
        };
        let (depth, frame) = (view.state(scope.index).frames.len(), || {
            view.describe(scope.frame.function, scope.frame.loc)
        });
        if change.progress == Progress::Enter {
            print(depth - 1, format_args!("{}({})", frame().function, scope.show_parameters()));
        } else if change.has(change.on_new_line, scope.index) {
            let frame = frame();
            print(
                depth,
                format_args!(
                    "{}:{}: {}",
                    frame.file,
                    frame.line,
                    frame.source.unwrap_or_default().trim()
                ),
            );
        }
    }

    pub fn print_stores(&mut self, view: &View) {
        let Some(index) = self.index else { return };
        let scopes: Vec<_> = (0..).map_while(|frame| view.scope(index, frame).ok()).collect();
        for bytes in self.stores.drain(..) {
            let Some((scope, name, whole)) = holder_of(&scopes, bytes.start) else { continue };
            let mut assigned = Vec::new();
            find_assigned(&scope, (name, whole), &bytes, DEEPEST, &mut assigned);
            for (name, value) in assigned {
                print(scopes.len() + 2, format_args!("{name} = {}", scope.show_or_say_why(&value)));
            }
        }
    }
}

fn print(depth: usize, line: std::fmt::Arguments<'_>) {
    let _ = writeln!(io::stdout(), "{}{line}", "  ".repeat(depth));
}

/// The variable that a packed pointer leads into, or the array that a variable points to. A
/// compiler's own temporaries have none.
fn holder_of<'a>(scopes: &[Scope<'a>], pointer: u64) -> Option<(Scope<'a>, String, Value)> {
    let scope = *scopes.first()?;
    let (space, address) = unpack(pointer);
    let object = scope.view.launch.find_object(space, address);
    let object = pack(space, object.address)..pack(space, object.address) + object.size;
    let variables = || scopes.iter().rev().flat_map(Scope::variables);

    let own = variables().filter(|&(_, start)| object.contains(&start) && start <= pointer);
    if let Some((variable, start)) = own.max_by_key(|&(_, start)| start) {
        return Some((scope, variable.name.clone(), Value::at(&variable.ty, start)));
    }
    // The outermost pointer that reaches it is mostly the kernel's own argument.
    variables().find_map(|(variable, home)| {
        let SourceType::Pointer(element) = variable.ty.clone() else { return None };
        let start = scope.number(&Value::at(&variable.ty, home)).ok()?.as_integer() as u64;
        let array =
            SourceType::Array { stride: element.size(scope.view.symbols()), element, count: 0 };
        (object.contains(&start) && start <= pointer)
            .then(|| (scope, variable.name.clone(), Value::at(&array, start)))
    })
}

/// The largest parts of a value that were stored whole, and any scalar that was stored in part.
fn find_assigned(
    scope: &Scope,
    (name, value): (String, Value),
    bytes: &Range<u64>,
    depth: u32,
    found: &mut Vec<(String, Value)>,
) {
    let (Home::Memory(start), Some(depth)) = (value.home.clone(), depth.checked_sub(1)) else {
        return;
    };
    let size = match value.ty {
        SourceType::Array { count: 0, .. } => u64::MAX,
        SourceType::Vector { count, stride, .. } => u64::from(count) * u64::from(stride),
        ref other => other.size(scope.view.symbols()).into(),
    };
    let end = start.saturating_add(size);
    if end <= bytes.start || bytes.end <= start || found.len() >= MOST_VALUES {
        return;
    }
    let parts = match value.ty {
        _ if bytes.start <= start && end <= bytes.end => Vec::new(),
        SourceType::Array { ref element, stride: stride @ 1.., .. } => {
            let indices = bytes.start.saturating_sub(start) / u64::from(stride)
                ..(bytes.end.min(end) - start).div_ceil(stride.into());
            let part = |index: u64| {
                (format!("[{index}]"), value.part(element, (index * u64::from(stride)) as i64))
            };
            indices.take(MOST_VALUES).map(part).collect()
        }
        _ => scope.parts(&value),
    };
    if parts.is_empty() {
        return found.push((name, value));
    }
    for (step, part) in parts {
        find_assigned(scope, (format!("{name}{step}"), part), bytes, depth, found);
    }
}
