//! What a debugger's front and the debugged process say to each other, as lines of JSON.
//!
//! Both are of one build, so this has no version. The process connects at its first launch, says
//! [`Message::Ready`], and waits. While it waits or is stopped, each [`Question`] gets one answer.

#![allow(missing_docs)]

use std::io::{self, Write};

use serde::{Deserialize, Serialize};

/// A global id.
pub type Id = [u64; 3];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Request {
    /// These two may come at any time, and get no answer.
    Configure(Wishes),
    Pause,
    /// Answered by the next stop, if there is one.
    Resume(Resume),
    Ask(Question),
    /// The process is to run without the debugger. Any other whose socket closes is killed.
    Detach,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Wishes {
    pub breakpoints: Vec<Breakpoint>,
    /// The only work-item that breakpoints stop.
    pub followed: Option<Id>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Breakpoint {
    pub number: u32,
    pub location: Location,
    pub condition: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Location {
    /// Of the main file, if none is named.
    Line(Option<String>, u32),
    Function(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Resume {
    Continue,
    Step,
    Next,
    Finish,
    /// Until the followed work-item comes to the line where the focus is now.
    CatchUp,
}

/// A frame is counted from the innermost, of the work-item in focus.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Question {
    /// Where a breakpoint would stop: a [`Answer::Frames`] of one.
    Locate(Breakpoint),
    /// Moves the focus to a work-item of the running group that has begun: [`Answer::Position`].
    Focus(Id),
    /// [`Answer::Items`] of the running group.
    Items,
    Backtrace,
    /// [`Answer::Values`] of one.
    Evaluate {
        expression: String,
        frame: usize,
    },
    /// [`Answer::Values`] of the members, elements or pointee of that.
    Expand {
        expression: String,
        frame: usize,
    },
    /// [`Answer::Values`] of all that a frame can see.
    Variables {
        frame: usize,
    },
    Lanes {
        expression: String,
        frame: usize,
    },
    /// [`Answer::Values`] of one.
    Watch {
        number: u32,
        expression: String,
        frame: usize,
    },
    Unwatch(u32),
    /// [`Answer::Text`] of a file, or of the main one.
    Source(Option<String>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Message {
    Ready,
    Stopped(Reason, Box<Position>),
    Answer(Result<Answer, String>),
    /// The watchpoint of this number is gone with its work-group.
    WatchEnded(u32),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Reason {
    Breakpoint(u32),
    /// The breakpoint, and why its condition could not be evaluated.
    BadCondition(u32, String),
    Watchpoint {
        number: u32,
        expression: String,
        old: String,
        new: String,
    },
    Step,
    Pause,
    /// A check has made a report.
    Fault,
    /// The work-item that was stepped has no more lines.
    Ended,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Position {
    pub kernel: String,
    pub item: Item,
    /// Its work-group's id.
    pub group: String,
    pub frame: Frame,
    pub depth: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Item {
    pub id: Id,
    /// The id in as many dimensions as the launch has.
    pub name: String,
    /// Its number in its group.
    pub index: u32,
    /// Whether it ran its sub-group's latest line.
    pub is_active: bool,
    pub has_ended: bool,
    /// Its line, unless it has not begun or has ended.
    pub line: Option<u32>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Frame {
    pub function: String,
    pub parameters: String,
    pub file: String,
    pub line: u32,
    pub column: u32,
    pub source: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Answer {
    Done,
    Position(Box<Position>),
    Frames(Vec<Frame>),
    Items(Vec<Item>),
    Values(Vec<Shown>),
    /// Each work-item of the sub-group, with its value or why it has none.
    Lanes(Vec<(Item, Result<String, String>)>),
    Text {
        file: String,
        text: String,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Shown {
    pub name: String,
    /// One that gives the value again.
    pub expression: String,
    pub value: String,
    pub ty: String,
    pub has_parts: bool,
    pub is_parameter: bool,
}

/// Writes a request or a message.
pub fn send(mut to: impl Write, what: &impl Serialize) -> io::Result<()> {
    to.write_all((serde_json::to_string(what)? + "\n").as_bytes())
}
