//! The console's words: what it reads, and how it shows what the kernel answers.

use std::fmt::Write;

use anyhow::{Context, Result, bail, ensure};
use trefoil_debugger::protocol::{Breakpoint, Frame, Id, Item, Location, Position, Reason};

pub const HELP: &str = "\
break LINE|FILE:LINE|FUNCTION [if EXPR]   Stop there. `delete [N]` removes one, or all
watch EXPR                                Stop when that memory changes
run, start                                Run from the beginning; `start` stops at the first line
continue, step, next, finish              Go on: freely, into calls, over them, or out of this one
item X[,Y[,Z]]                            Follow a work-item by its global id; `item all` ends that
print EXPR                                A C expression; `p[2]@4` is four elements
lanes EXPR                                The same for the whole sub-group
backtrace, frame N, up, down              Show the calls, and choose one
list [LINE]                               Show the source
info [locals|args|breakpoints|items]      Show the position, or those
quit
";

/// Each command, with its short form.
const COMMANDS: [(&str, &str); 20] = [
    ("backtrace", "bt"),
    ("break", "b"),
    ("continue", "c"),
    ("delete", "d"),
    ("down", "down"),
    ("finish", "fin"),
    ("frame", "f"),
    ("help", "h"),
    ("info", "i"),
    ("item", "item"),
    ("lanes", "lanes"),
    ("list", "l"),
    ("next", "n"),
    ("print", "p"),
    ("quit", "q"),
    ("run", "r"),
    ("start", "start"),
    ("step", "s"),
    ("up", "up"),
    ("watch", "watch"),
];

/// The command that a word is, is short for, or alone begins.
pub fn command_of(word: &str) -> Result<&'static str> {
    let word = match word {
        "where" => "backtrace",
        "exit" => "quit",
        other => other,
    };
    if let Some((command, _)) = COMMANDS.iter().find(|(_, short)| *short == word) {
        return Ok(command);
    }
    match Vec::from_iter(COMMANDS.iter().filter(|(command, _)| command.starts_with(word)))[..] {
        [(only, _)] => Ok(only),
        _ => bail!("`{word}` is no command; `help` lists them"),
    }
}

pub fn parse_id(text: &str) -> Result<Id> {
    let sides: Option<Vec<u64>> =
        text.trim_matches(['(', ')']).split(',').map(|side| side.trim().parse().ok()).collect();
    let sides = sides
        .filter(|sides| sides.len() <= 3)
        .with_context(|| format!("`{text}` is not a global id such as 5 or 2,3"))?;
    Ok(std::array::from_fn(|axis| sides.get(axis).copied().unwrap_or(0)))
}

pub fn parse_breakpoint(number: u32, text: &str) -> Result<Breakpoint> {
    let (place, condition) = match text.split_once(" if ").or_else(|| {
        Some(text.split_at(text.find(" if(")?)).map(|(place, rest)| (place, &rest[3..]))
    }) {
        Some((place, condition)) => (place.trim(), Some(condition.trim().to_owned())),
        None => (text, None),
    };
    ensure!(!place.ends_with(" if"), "`if` needs a condition");
    ensure!(!place.is_empty(), "`break` needs a line or a function");
    let (file, last) =
        place.rsplit_once(':').map_or((None, place), |(file, last)| (Some(file.to_owned()), last));
    let location = last
        .parse()
        .map_or_else(|_| Location::Function(last.to_owned()), |line| Location::Line(file, line));
    Ok(Breakpoint { number, location, condition })
}

pub fn describe_breakpoint(breakpoint: &Breakpoint) -> String {
    let place = match &breakpoint.location {
        Location::Line(Some(file), line) => format!("{file}:{line}"),
        Location::Line(None, line) => format!("line {line}"),
        Location::Function(name) => name.clone(),
    };
    breakpoint.condition.iter().fold(place, |place, condition| format!("{place} if {condition}"))
}

pub fn describe_frame(Frame { function, parameters, file, line, .. }: &Frame) -> String {
    format!("{function} ({parameters}) at {file}:{line}")
}

pub fn source_line(frame: &Frame) -> String {
    format!("{:<6}{}\n", frame.line, frame.source.as_deref().unwrap_or_default())
}

pub fn describe_position(position: &Position) -> String {
    let Position { kernel, item, group, frame, .. } = position;
    let state = if item.line.is_none() { ", which has ended," } else { "" };
    format!(
        "work-item {}{state} in group {group} of `{kernel}`\n{}\n{}",
        item.name,
        describe_frame(frame),
        source_line(frame)
    )
}

/// After a step within one function, its line says all.
pub fn describe_stop(reason: &Reason, position: &Position, before: Option<&Position>) -> String {
    let place = |at: &Position| (at.item.id, at.depth, at.frame.function.clone());
    let cause = match reason {
        Reason::Step if before.map(place) == Some(place(position)) => {
            return source_line(&position.frame);
        }
        Reason::Step => "In ".to_owned(),
        Reason::Breakpoint(number) => format!("Breakpoint {number}, "),
        Reason::BadCondition(number, cause) => {
            format!("Breakpoint {number} has a condition that fails: {cause}\nIn ")
        }
        Reason::Watchpoint { number, expression, old, new } => {
            format!("Watchpoint {number}: {expression}\nOld value = {old}\nNew value = {new}\nBy ")
        }
        Reason::Pause => "Paused in ".to_owned(),
        Reason::Fault => "Stopped by the report, in ".to_owned(),
        Reason::Ended => return format!("Work-item {} has ended.\n", position.item.name),
    };
    cause + &describe_position(position)
}

pub fn describe_ended_watch(number: u32) -> String {
    format!("Watchpoint {number} is deleted, since its work-group has ended.")
}

pub fn describe_lanes(expression: &str, lanes: &[(Item, Result<String, String>)]) -> String {
    let mut text = String::new();
    for (lane, (item, value)) in lanes.iter().enumerate() {
        let mark = match (item.is_active, item.line) {
            (true, _) => String::new(),
            (false, Some(line)) => format!("  (inactive, after line {line})"),
            (false, None) => "  (inactive, has ended)".to_owned(),
        };
        let value = value.clone().unwrap_or_else(|cause| format!("<{cause}>"));
        let _ = writeln!(text, "lane {lane:>2}, item {}: {expression} = {value}{mark}", item.name);
    }
    text
}

/// Neighbours that are at one line share a row.
pub fn describe_items(items: &[Item]) -> String {
    let row = |alike: &[Item]| {
        let names = match alike {
            [first, .., last] => format!("{} to {}", first.name, last.name),
            _ => alike[0].name.clone(),
        };
        let place = match alike[0].line {
            Some(line) => format!("line {line}"),
            None if alike[0].has_ended => "ended".to_owned(),
            None => "not begun".to_owned(),
        };
        format!("{names}: {place}\n")
    };
    items
        .chunk_by(|one, next| (one.line, one.has_ended) == (next.line, next.has_ended))
        .map(row)
        .collect()
}
