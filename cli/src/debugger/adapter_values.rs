//! What a debug adapter's client can ask of a stopped kernel: threads, frames and variables.

use std::path::{self, PathBuf};

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};
use trefoil_debugger::protocol::{Answer, Frame, Item, Position, Question, Shown};

use super::console_text::describe_lanes;
use super::debuggee::Debuggee;

/// A frame's id is its thread's times this, plus its depth.
const FRAMES: u64 = 1 << 16;

/// The numbers that the client has been given. They last until the kernel goes on.
pub struct Stop {
    /// The thread that stopped.
    thread: u64,
    items: Vec<Item>,
    /// For each variables reference, from one: a frame's id, and an expression or the frame itself.
    references: Vec<(u64, Option<String>)>,
    /// The program's working folder.
    folder: PathBuf,
}

impl Stop {
    pub fn new(position: &Position, folder: PathBuf) -> Self {
        Self {
            thread: u64::from(position.item.index) + 1,
            items: Vec::new(),
            references: Vec::new(),
            folder,
        }
    }

    pub fn serve(
        &mut self,
        debuggee: &Debuggee,
        command: &str,
        arguments: &Value,
    ) -> Result<Value> {
        let frame_id = arguments["frameId"].as_u64().unwrap_or(self.thread * FRAMES);
        Ok(match command {
            "threads" => {
                let stopped = self.thread;
                let items = self
                    .items(debuggee)?
                    .iter()
                    .zip(1..)
                    .filter(|(item, id)| item.line.is_some() || *id == stopped);
                let thread = |(item, id): (&Item, u64)| {
                    let state = if item.is_active { "" } else { " (inactive)" };
                    json!({"id": id, "name": format!("work-item {}{state}", item.name)})
                };
                json!({"threads": Vec::from_iter(items.map(thread))})
            }
            "stackTrace" => {
                let thread = arguments["threadId"].as_u64().unwrap_or(self.thread);
                self.focus(debuggee, thread)?;
                let Answer::Frames(frames) = debuggee.ask(Question::Backtrace)? else {
                    bail!("there are no frames")
                };
                let count =
                    arguments["levels"].as_u64().filter(|&levels| levels > 0).unwrap_or(FRAMES);
                let wanted = frames
                    .iter()
                    .zip(thread * FRAMES..)
                    .skip(arguments["startFrame"].as_u64().unwrap_or(0) as usize);
                let shown = Vec::from_iter(
                    wanted.take(count as usize).map(|(frame, id)| self.frame(frame, id)),
                );
                json!({"stackFrames": shown, "totalFrames": frames.len()})
            }
            "scopes" => {
                let reference = self.refer(frame_id, None);
                json!({"scopes": [{"name": "Locals", "presentationHint": "locals", "variablesReference": reference, "expensive": false}]})
            }
            "variables" => {
                let (frame_id, values) =
                    self.contents(debuggee, &arguments["variablesReference"])?;
                json!({"variables": Vec::from_iter(values.iter().map(|shown| self.variable(frame_id, shown)))})
            }
            "evaluate" => self.evaluate(
                debuggee,
                frame_id,
                arguments["expression"].as_str().unwrap_or_default(),
            )?,
            "source" => match debuggee
                .ask(Question::Source(arguments["source"]["name"].as_str().map(str::to_owned)))?
            {
                Answer::Text { text, .. } => json!({"content": text}),
                _ => bail!("there is no such source"),
            },
            _ => {
                let name = arguments["name"].as_str().unwrap_or_default();
                let (frame_id, values) = self
                    .contents(debuggee, &arguments["variablesReference"])
                    .unwrap_or((frame_id, Vec::new()));
                let expression = values
                    .iter()
                    .find(|shown| shown.name == name)
                    .map_or(name, |shown| &shown.expression);
                json!({"dataId": format!("{frame_id} {expression}"), "description": expression, "accessTypes": ["write"]})
            }
        })
    }

    fn items(&mut self, debuggee: &Debuggee) -> Result<&[Item]> {
        if self.items.is_empty()
            && let Answer::Items(items) = debuggee.ask(Question::Items)?
        {
            self.items = items;
        }
        Ok(&self.items)
    }

    pub fn focus(&mut self, debuggee: &Debuggee, thread: u64) -> Result<()> {
        let item = self
            .items(debuggee)?
            .get(thread.wrapping_sub(1) as usize)
            .context("there is no such thread")?;
        match debuggee.ask(Question::Focus(item.id))? {
            Answer::Position(_) => Ok(()),
            _ => bail!("the work-item has not begun"),
        }
    }

    /// Gives the frame's depth in its thread, which gets the focus.
    fn enter(&mut self, debuggee: &Debuggee, frame_id: u64) -> Result<usize> {
        self.focus(debuggee, frame_id / FRAMES)?;
        Ok((frame_id % FRAMES) as usize)
    }

    /// A source that is no file, as most of a host program's are, is fetched by its name.
    fn frame(&self, frame: &Frame, id: u64) -> Value {
        let source = match path::absolute(self.folder.join(&frame.file))
            .ok()
            .filter(|path| path.is_file())
        {
            Some(path) => {
                json!({"name": path.file_name().map(|name| name.to_string_lossy()), "path": path.to_string_lossy()})
            }
            None => {
                let reference = frame
                    .file
                    .bytes()
                    .fold(0_u32, |sum, byte| sum.wrapping_mul(31).wrapping_add(byte.into()));
                json!({"name": frame.file, "sourceReference": reference >> 1 | 1})
            }
        };
        json!({"id": id, "name": frame.function, "source": source, "line": frame.line, "column": frame.column.max(1)})
    }

    fn refer(&mut self, frame_id: u64, expression: Option<String>) -> usize {
        self.references.push((frame_id, expression));
        self.references.len()
    }

    /// The frame's id and the variables that a reference stands for.
    fn contents(&mut self, debuggee: &Debuggee, reference: &Value) -> Result<(u64, Vec<Shown>)> {
        let known = reference
            .as_u64()
            .and_then(|number| self.references.get(number.wrapping_sub(1) as usize));
        let (frame_id, expression) = known.cloned().context("there are no such variables")?;
        let frame = self.enter(debuggee, frame_id)?;
        let question = expression.map_or(Question::Variables { frame }, |expression| {
            Question::Expand { expression, frame }
        });
        Ok((
            frame_id,
            if let Answer::Values(values) = debuggee.ask(question)? { values } else { Vec::new() },
        ))
    }

    fn variable(&mut self, frame_id: u64, shown: &Shown) -> Value {
        let reference =
            if shown.has_parts { self.refer(frame_id, Some(shown.expression.clone())) } else { 0 };
        json!({"name": shown.name, "value": shown.value, "type": shown.ty, "evaluateName": shown.expression, "variablesReference": reference})
    }

    /// Takes `lanes EXPR` too.
    fn evaluate(&mut self, debuggee: &Debuggee, frame_id: u64, text: &str) -> Result<Value> {
        let (frame, of_lanes) = (self.enter(debuggee, frame_id)?, text.strip_prefix("lanes "));
        let expression = of_lanes.unwrap_or(text).to_owned();
        let question = match of_lanes {
            Some(_) => Question::Lanes { expression: expression.clone(), frame },
            None => Question::Evaluate { expression: expression.clone(), frame },
        };
        match debuggee.ask(question)? {
            Answer::Lanes(lanes) => {
                Ok(json!({"result": describe_lanes(&expression, &lanes), "variablesReference": 0}))
            }
            Answer::Values(ref values) if let [shown] = &values[..] => {
                let reference = self.variable(frame_id, shown)["variablesReference"].take();
                Ok(
                    json!({"result": shown.value, "type": shown.ty, "variablesReference": reference}),
                )
            }
            _ => bail!("that has no value"),
        }
    }

    /// `id` is one that `dataBreakpointInfo` gave.
    pub fn watch(&mut self, debuggee: &Debuggee, number: u32, id: &str) -> Result<()> {
        let (frame_id, expression) =
            id.split_once(' ').context("that is not the id of any data")?;
        let frame = self.enter(debuggee, frame_id.parse()?)?;
        debuggee.ask(Question::Watch { number, expression: expression.to_owned(), frame }).map(drop)
    }
}
