//! What a stopped kernel can be asked.

use std::sync::Arc;

use trefoil_nir::SourceType;

use crate::breakpoints::Placed;
use crate::evaluate::{Home, Value};
use crate::protocol::{Answer, Breakpoint, Frame, Id, Location, Position, Question, Shown};
use crate::session::{Session, Watchpoint};
use crate::show::DEEPEST;
use crate::syntax::parse;
use crate::view::{Scope, View};

/// A watchpoint is compared at every store to it.
const MOST_WATCHED_BYTES: u32 = 1 << 20;

impl Session {
    pub(crate) fn position(&self, view: &View) -> Position {
        let frames = backtrace(view, self.focus);
        Position {
            kernel: view.launch.kernel.name.to_string(),
            item: view.item(self.focus),
            group: view.name_of_id(view.tracker.group.id),
            depth: frames.len(),
            frame: frames.into_iter().next().unwrap_or_default(),
        }
    }

    pub(crate) fn answer(&mut self, view: &View, question: Question) -> Result<Answer, String> {
        let focus = self.focus;
        let scope = |frame| view.scope(focus, frame);
        Ok(match question {
            Question::Locate(breakpoint) => Answer::Frames(vec![locate(view, &breakpoint)?]),
            Question::Focus(id) => return self.move_focus(view, id),
            Question::Items => Answer::Items(
                (0..view.tracker.group.item_count()).map(|index| view.item(index)).collect(),
            ),
            Question::Backtrace => Answer::Frames(backtrace(view, focus)),
            Question::Evaluate { expression, frame } => {
                let (scope, value) = (scope(frame)?, scope(frame)?.evaluate_text(&expression)?);
                scope.show(&value)?;
                Answer::Values(vec![shown(&scope, &expression, &expression, &value)])
            }
            Question::Expand { expression, frame } => {
                Answer::Values(expand(&scope(frame)?, &expression)?)
            }
            Question::Variables { frame } => {
                let scope = scope(frame)?;
                let values = scope.variables().into_iter().map(|(variable, pointer)| Shown {
                    is_parameter: variable.is_parameter,
                    ..shown(
                        &scope,
                        &variable.name,
                        &variable.name,
                        &Value::at(&variable.ty, pointer),
                    )
                });
                Answer::Values(values.collect())
            }
            Question::Lanes { expression, frame } => {
                let (own, expression) = (scope(frame)?, parse(&expression)?);
                own.evaluate(&expression)?;
                // Each lane's value of what the names mean to the focus, wherever that lane is.
                let of_lane = |scope: Scope| scope.show(&scope.evaluate(&expression)?);
                let lanes = view
                    .sub_group_of(focus)
                    .map(|index| (view.item(index), of_lane(Scope { index, ..own })));
                Answer::Lanes(lanes.collect())
            }
            Question::Watch { number, expression, frame } => {
                self.watch(&scope(frame)?, number, expression)?
            }
            Question::Unwatch(number) => {
                self.watchpoints.retain(|watchpoint| watchpoint.number != number);
                Answer::Done
            }
            Question::Source(file) => {
                let first = view.launch.module.files.first().map(|file| &**file);
                let file =
                    file.as_deref().or(view.program.main_file()).or(first).unwrap_or_default();
                let text = view
                    .program
                    .text(file)
                    .ok_or_else(|| format!("the text of `{file}` is not at hand"))?;
                Answer::Text { file: file.to_owned(), text: text.to_string() }
            }
        })
    }

    /// [`Answer::Done`] says that the work-item is still to come.
    fn move_focus(&mut self, view: &View, id: Id) -> Result<Answer, String> {
        let geometry = &view.launch.geometry;
        let offsets: [_; 3] =
            std::array::from_fn(|axis| id[axis].wrapping_sub(geometry.global_offset[axis]));
        if (0..3).any(|axis| offsets[axis] >= geometry.global_size[axis]) {
            return Err(format!(
                "the launch has no such work-item: its size is {}, from {} on",
                view.name_of_id(geometry.global_size),
                view.name_of_id(geometry.global_offset)
            ));
        }
        if let Some(index) = view.index_of(id).filter(|&index| !view.state(index).frames.is_empty())
        {
            self.focus = index;
            return Ok(Answer::Position(Box::new(self.position(view))));
        }
        let mut group = view.tracker.group;
        group.id = std::array::from_fn(|axis| offsets[axis] / u64::from(geometry.local_size[axis]));
        let (wanted, running) = (geometry.number_of(group), geometry.number_of(view.tracker.group));
        let count = geometry.group_count();
        let order = (0..count).map(|position| view.launch.schedule.nth(position, count, 0));
        if order.take_while(|&number| number != running).any(|number| number == wanted) {
            return Err(format!(
                "work-item {} has ended, and its group is gone",
                view.name_of_id(id)
            ));
        }
        Ok(Answer::Done)
    }

    fn watch(&mut self, scope: &Scope, number: u32, expression: String) -> Result<Answer, String> {
        let value = scope.evaluate_text(&expression)?;
        let (Home::Memory(start), size) = (value.home.clone(), value.ty.size(scope.view.symbols()))
        else {
            return Err("only what is in memory can be watched, such as `x` or `out[3]`".to_owned());
        };
        if !(1..=MOST_WATCHED_BYTES).contains(&size) {
            return Err(format!("a watchpoint has 1 to {MOST_WATCHED_BYTES} bytes, not {size}"));
        }
        let (old, shown) =
            (Some(scope.bytes(&value, size)?), shown(scope, &expression, &expression, &value));
        let (program, bytes) =
            (Arc::clone(scope.view.program.module()), start..start + u64::from(size));
        self.watchpoints.push(Watchpoint {
            number,
            expression,
            value,
            program,
            bytes,
            owner: scope.index,
            old,
        });
        Ok(Answer::Values(vec![shown]))
    }
}

fn locate(view: &View, breakpoint: &Breakpoint) -> Result<Frame, String> {
    let placed = Placed::new(view, breakpoint);
    placed.condition.transpose()?;
    match (placed.lines.first(), &breakpoint.location) {
        (Some(&(function, loc)), _) => Ok(view.describe(function, loc)),
        (None, Location::Function(name)) => {
            Err(format!("no kernel of this program runs a function `{name}`"))
        }
        (None, Location::Line(_, line)) => {
            Err(format!("line {line} is in no function that a kernel of this program runs"))
        }
    }
}

fn backtrace(view: &View, index: u32) -> Vec<Frame> {
    let scopes = (0..).map_while(|frame| view.scope(index, frame).ok());
    let describe = |scope: Scope| Frame {
        parameters: scope.show_parameters(),
        ..view.describe(scope.frame.function, scope.frame.loc)
    };
    scopes.map(describe).collect()
}

fn shown(scope: &Scope, name: &str, expression: &str, value: &Value) -> Shown {
    Shown {
        name: name.to_owned(),
        expression: expression.to_owned(),
        value: scope.show_or_say_why(value),
        ty: scope.type_name(&value.ty),
        has_parts: !matches!(
            value.ty,
            SourceType::Bool(_) | SourceType::Number(..) | SourceType::Opaque(_)
        ),
        is_parameter: false,
    }
}

/// A pointer's parts are the elements from there to the end of its object.
fn expand(scope: &Scope, expression: &str) -> Result<Vec<Shown>, String> {
    let mut value = scope.evaluate_text(expression)?;
    if let SourceType::Pointer(element) = value.ty.clone() {
        let stride = element.size(scope.view.symbols());
        value = scope.element(&value, 0)?.part(&SourceType::Array { element, count: 0, stride }, 0);
    }
    let is_plain = expression.chars().all(|c| c.is_alphanumeric() || "_.[]".contains(c));
    let whole = if is_plain { expression.to_owned() } else { format!("({expression})") };
    Ok(named_parts(scope, &value, DEEPEST)
        .into_iter()
        .map(|(step, part)| {
            shown(scope, step.trim_start_matches('.'), &format!("{whole}{step}"), &part)
        })
        .collect())
}

/// The members of a member that has no name count as its owner's.
fn named_parts(scope: &Scope, value: &Value, depth: u32) -> Vec<(String, Value)> {
    let flatten = |(step, part): (String, Value)| match &*step {
        "." if depth > 0 => named_parts(scope, &part, depth - 1),
        _ => vec![(step, part)],
    };
    scope.parts(value).into_iter().flat_map(flatten).collect()
}
