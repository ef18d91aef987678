//! The debugger's console, which reads gdb's words from a terminal or a pipe.

use std::io::{self, IsTerminal};
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;
use signal_hook::consts::SIGINT;
use trefoil_debugger::protocol::{
    Answer, Frame, Position, Question, Request, Resume, Shown, Wishes,
};

use super::console_text::{self as text, HELP};
use super::debuggee::{Debuggee, News, Recipe};
use crate::output::{note, print};

/// How often a running program is left to look for Ctrl-C.
const POLL: Duration = Duration::from_millis(50);
const LISTED_LINES: u32 = 10;

#[derive(Default)]
enum State {
    #[default]
    NotRunning,
    /// At its first launch, before any line.
    Ready(Debuggee),
    Stopped(Debuggee, Box<Position>),
}

#[derive(Default)]
struct Console {
    recipe: Recipe,
    /// Whether the program is one launch, so that all that a breakpoint could name is known at once.
    is_one_launch: bool,
    state: State,
    wishes: Wishes,
    watchpoints: Vec<(u32, String)>,
    last_number: u32,
    frame: usize,
    /// The line that `list` goes on at.
    next_listed: Option<u32>,
    /// Whether `watch` has had to start the kernel, which has not moved since.
    is_at_first_line: bool,
    status: u8,
    is_interrupted: Arc<AtomicBool>,
}

/// Gives the status of the program's last run, or zero if that did not end.
pub fn run(recipe: Recipe, is_one_launch: bool) -> Result<ExitCode> {
    let mut console = Console { recipe, is_one_launch, ..Console::default() };
    // The editor sets a handler of its own, which ours goes on to call.
    let (mut editor, mut previous) = (DefaultEditor::new()?, String::new());
    signal_hook::flag::register(SIGINT, Arc::clone(&console.is_interrupted))?;
    if is_one_launch {
        console.wait(Debuggee::start(&console.recipe)?, None, None)?;
        if matches!(console.state, State::NotRunning) {
            return Ok(console.status.into());
        }
    }

    let prompt = if io::stdin().is_terminal() { "(trefoil) " } else { "" };
    loop {
        let line = match editor.readline(prompt) {
            // As in gdb, Enter alone steps again.
            Ok(line) if line.trim().is_empty() => previous.clone(),
            Ok(line) => line.trim().trim_start_matches('\u{feff}').to_owned(),
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => break,
            Err(error) => return Err(error).context("cannot read a command"),
        };
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        editor.add_history_entry(&line)?;
        let (word, rest) = line.split_once(char::is_whitespace).unwrap_or((&line, ""));
        let command = text::command_of(word);
        let repeats = !prompt.is_empty()
            && matches!(command, Ok("step" | "next" | "continue" | "list" | "up" | "down"));
        previous = if repeats { word.to_owned() } else { String::new() };
        match command {
            Ok("quit") => break,
            command => {
                if let Err(error) =
                    command.and_then(|command| console.execute(command, rest.trim()))
                {
                    note(format_args!("error: {error:#}\n"));
                }
            }
        }
    }
    Ok(console.status.into())
}

impl Console {
    fn execute(&mut self, command: &str, rest: &str) -> Result<()> {
        let (expression, frame) = (rest.to_owned(), self.frame);
        match command {
            "break" => self.add_breakpoint(rest),
            "watch" => self.add_watchpoint(expression),
            "delete" => self.delete(rest),
            "run" => self.restart(Resume::Continue),
            "start" => self.restart(Resume::Step),
            "continue" => self.resume(Resume::Continue, rest),
            "step" => self.resume(Resume::Step, rest),
            "next" => self.resume(Resume::Next, rest),
            "finish" => self.resume(Resume::Finish, rest),
            "item" => self.follow(rest),
            "print" => print_values(&self.values(Question::Evaluate { expression, frame })?),
            "lanes" => match self.ask(Question::Lanes { expression, frame })? {
                Answer::Lanes(lanes) => print(text::describe_lanes(rest, &lanes)),
                _ => Ok(()),
            },
            "backtrace" => {
                let frames = self.frames()?.into_iter().enumerate();
                print(String::from_iter(frames.map(|(number, frame)| {
                    format!("#{number}  {}\n", text::describe_frame(&frame))
                })))
            }
            "frame" if rest.is_empty() => self.choose_frame(frame),
            "frame" => self.choose_frame(rest.parse().context("`frame` needs a number")?),
            "up" => self.choose_frame(frame + 1),
            "down" => {
                self.choose_frame(frame.checked_sub(1).context("this is the innermost frame")?)
            }
            "list" => self.list(rest),
            "info" => self.info(rest),
            _ => print(HELP),
        }
    }

    fn debuggee(&self) -> Option<&Debuggee> {
        match &self.state {
            State::NotRunning => None,
            State::Ready(debuggee) | State::Stopped(debuggee, _) => Some(debuggee),
        }
    }

    fn position(&self) -> Result<&Position> {
        match &self.state {
            State::Stopped(_, position) => Ok(position),
            _ => bail!("the kernel is not running: set a breakpoint and `run`, or `start`"),
        }
    }

    fn ask(&self, question: Question) -> Result<Answer> {
        if !matches!(question, Question::Source(_) | Question::Locate(_) | Question::Focus(_)) {
            self.position()?;
        }
        self.debuggee().context("the program is not running")?.ask(question)
    }

    fn values(&self, question: Question) -> Result<Vec<Shown>> {
        Ok(if let Answer::Values(values) = self.ask(question)? { values } else { Vec::new() })
    }

    fn frames(&self) -> Result<Vec<Frame>> {
        Ok(if let Answer::Frames(frames) = self.ask(Question::Backtrace)? {
            frames
        } else {
            Vec::new()
        })
    }

    fn add_breakpoint(&mut self, rest: &str) -> Result<()> {
        let here = self
            .position()
            .ok()
            .filter(|_| rest.is_empty())
            .map(|at| format!("{}:{}", at.frame.file, at.frame.line));
        let breakpoint =
            text::parse_breakpoint(self.last_number + 1, here.as_deref().unwrap_or(rest))?;
        let place = match self.ask(Question::Locate(breakpoint.clone())) {
            Ok(Answer::Frames(frames)) => {
                String::from_iter(frames.iter().map(|at| format!("{}:{}", at.file, at.line)))
            }
            Err(error) if self.is_one_launch && self.debuggee().is_some() => return Err(error),
            // A later program may have it.
            _ => text::describe_breakpoint(&breakpoint),
        };
        self.last_number = breakpoint.number;
        self.wishes.breakpoints.push(breakpoint);
        print(format_args!("Breakpoint {} at {place}\n", self.last_number))
    }

    fn add_watchpoint(&mut self, expression: String) -> Result<()> {
        // Its names only mean something once the kernel has begun.
        if matches!(self.state, State::Ready(_)) {
            self.restart(Resume::Step)?;
            self.is_at_first_line = true;
        }
        let number = self.last_number + 1;
        self.ask(Question::Watch { number, expression: expression.clone(), frame: self.frame })?;
        print(format_args!("Watchpoint {number}: {expression}\n"))?;
        self.last_number = number;
        self.watchpoints.push((number, expression));
        Ok(())
    }

    fn delete(&mut self, rest: &str) -> Result<()> {
        let all = self
            .wishes
            .breakpoints
            .iter()
            .map(|it| it.number)
            .chain(self.watchpoints.iter().map(|it| it.0));
        let all = Vec::from_iter(all);
        let named = rest
            .split_whitespace()
            .map(|word| word.parse().ok().filter(|number| all.contains(number)));
        let named: Vec<_> = named
            .collect::<Option<_>>()
            .with_context(|| format!("there is no breakpoint {rest}"))?;
        for number in if named.is_empty() { all } else { named } {
            self.wishes.breakpoints.retain(|breakpoint| breakpoint.number != number);
            self.watchpoints.retain(|watchpoint| watchpoint.0 != number);
            if self.position().is_ok() {
                self.ask(Question::Unwatch(number))?;
            }
        }
        Ok(())
    }

    fn restart(&mut self, how: Resume) -> Result<()> {
        // `watch` before `run` has started the kernel already.
        if self.is_at_first_line && self.position().is_ok() && how == Resume::Continue {
            return self.resume(how, "");
        }
        self.status = 0;
        match std::mem::take(&mut self.state) {
            State::Ready(debuggee) => {
                self.send_on(&debuggee, how);
                self.wait(debuggee, Some(how), None)
            }
            earlier => {
                drop(earlier);
                for (number, _) in self.watchpoints.drain(..) {
                    print(format_args!(
                        "Watchpoint {number} is deleted, since its memory is gone.\n"
                    ))?;
                }
                self.wait(Debuggee::start(&self.recipe)?, Some(how), None)
            }
        }
    }

    /// `count` says how often, if it is not empty.
    fn resume(&mut self, how: Resume, count: &str) -> Result<()> {
        if matches!(self.state, State::Ready(_)) {
            return self.restart(how);
        }
        let count: u32 =
            if count.is_empty() { 1 } else { count.parse().context("that needs a count")? };
        ensure!(
            how != Resume::Finish || self.position()?.depth > 1,
            "`finish` is for a function that the kernel calls"
        );
        self.position()?;
        for _ in 0..count {
            if let State::Stopped(debuggee, position) = std::mem::take(&mut self.state) {
                self.send_on(&debuggee, how);
                self.wait(debuggee, Some(Resume::Continue), Some(&position))?;
            }
        }
        Ok(())
    }

    fn send_on(&self, debuggee: &Debuggee, how: Resume) {
        debuggee.send(&Request::Configure(self.wishes.clone()));
        debuggee.send(&Request::Resume(how));
    }

    /// Until the program stops or ends. At a process's first launch it is resumed, if `how` says how.
    fn wait(
        &mut self,
        mut debuggee: Debuggee,
        how: Option<Resume>,
        before: Option<&Position>,
    ) -> Result<()> {
        (self.frame, self.next_listed, self.is_at_first_line) = (0, None, false);
        self.is_interrupted.store(false, Ordering::Relaxed);
        let mut is_pausing = false;
        self.state = loop {
            if self.is_interrupted.swap(false, Ordering::Relaxed) {
                if std::mem::replace(&mut is_pausing, true) {
                    print("The program is killed.\n")?;
                    break State::NotRunning;
                }
                debuggee.send(&Request::Pause);
                note("\nPausing at a kernel's next line. Another Ctrl-C kills the program.\n");
            }
            match (debuggee.news(POLL), how) {
                (Some(News::Ready), None) => break State::Ready(debuggee),
                (Some(News::Ready), Some(how)) => {
                    self.send_on(&debuggee, if is_pausing { Resume::Step } else { how })
                }
                (Some(News::Stopped(reason, position)), _) => {
                    print(text::describe_stop(&reason, &position, before))?;
                    break State::Stopped(debuggee, position);
                }
                (Some(News::Note(text) | News::Output { text, .. }), _) => {
                    print(format_args!("{text}\n"))?
                }
                (Some(News::WatchEnded(number)), _) => {
                    self.watchpoints.retain(|watchpoint| watchpoint.0 != number);
                    print(text::describe_ended_watch(number) + "\n")?
                }
                (Some(News::Exited(status)), _) => {
                    self.status = status;
                    if how.is_some() {
                        print(format_args!("The program has ended, with status {status}.\n"))?;
                    }
                    break State::NotRunning;
                }
                (None, _) => {}
            }
        };
        Ok(())
    }

    fn follow(&mut self, rest: &str) -> Result<()> {
        match rest {
            "" => return self.info(""),
            "all" => {
                self.wishes.followed = None;
                return print("Breakpoints stop any work-item.\n");
            }
            _ => {}
        }
        let id = text::parse_id(rest)?;
        if self.position().is_err() {
            if self.is_one_launch && self.debuggee().is_some() {
                self.ask(Question::Focus(id))?;
            }
            self.wishes.followed = Some(id);
            return print(format_args!("Following work-item {rest}.\n"));
        }
        let answer = self.ask(Question::Focus(id))?;
        self.wishes.followed = Some(id);
        match (answer, &mut self.state) {
            (Answer::Position(new), State::Stopped(_, position)) => {
                (*position, self.frame, self.next_listed) = (new, 0, None);
                print(format_args!("In {}", text::describe_position(position)))
            }
            _ => self.resume(Resume::CatchUp, ""),
        }
    }

    fn choose_frame(&mut self, number: usize) -> Result<()> {
        let frames = self.frames()?;
        let frame = frames.get(number).with_context(|| format!("there is no frame {number}"))?;
        (self.frame, self.next_listed) = (number, None);
        print(format_args!(
            "#{number}  {}\n{}",
            text::describe_frame(frame),
            text::source_line(frame)
        ))
    }

    fn list(&mut self, rest: &str) -> Result<()> {
        let here = self.frames().ok().and_then(|frames| frames.into_iter().nth(self.frame));
        let (file, centre) = match rest.parse::<u32>() {
            Ok(line) => (here.as_ref().map(|at| at.file.clone()), Some(line)),
            _ if rest.is_empty() => (here.as_ref().map(|at| at.file.clone()), None),
            _ => match self.ask(Question::Locate(text::parse_breakpoint(0, rest)?))? {
                Answer::Frames(frames) => frames
                    .into_iter()
                    .map(|at| (Some(at.file), Some(at.line)))
                    .next()
                    .unwrap_or_default(),
                _ => (None, None),
            },
        };
        let Answer::Text { file, text } = self.ask(Question::Source(file))? else { return Ok(()) };
        let around = |line: u32| line.saturating_sub(LISTED_LINES / 2).max(1);
        let current = here.filter(|at| at.file == file).map(|at| at.line);
        let first = centre.map(around).or(self.next_listed).or(current.map(around)).unwrap_or(1);
        let lines = (1..)
            .zip(text.trim_start_matches('\u{feff}').lines())
            .skip(first as usize - 1)
            .take(LISTED_LINES as usize);
        let mark = |number| if Some(number) == current { "=>" } else { "" };
        let listing: String = lines
            .map(|(number, line)| format!("{:<2}{number:>4}  {line}\n", mark(number)))
            .collect();
        ensure!(!listing.is_empty(), "`{file}` has {} lines", text.lines().count());
        self.next_listed = Some(first + LISTED_LINES);
        print(listing)
    }

    fn info(&self, topic: &str) -> Result<()> {
        let variables = |keep: fn(&Shown) -> bool| {
            let mut values = self.values(Question::Variables { frame: self.frame })?;
            values.retain(keep);
            if values.is_empty() { print("None.\n") } else { print_values(&values) }
        };
        match topic {
            "" => print(format_args!("In {}", text::describe_position(self.position()?))),
            "locals" => variables(|value| !value.is_parameter),
            "args" => variables(|value| value.is_parameter),
            "items" | "threads" => match self.ask(Question::Items)? {
                Answer::Items(items) => print(text::describe_items(&items)),
                _ => Ok(()),
            },
            _ if "breakpoints".starts_with(topic) || "watchpoints".starts_with(topic) => {
                let breakpoints = self.wishes.breakpoints.iter();
                let breakpoints = breakpoints
                    .map(|it| format!("{}  break {}\n", it.number, text::describe_breakpoint(it)));
                let watchpoints = self
                    .watchpoints
                    .iter()
                    .map(|(number, expression)| format!("{number}  watch {expression}\n"));
                print(String::from_iter(breakpoints.chain(watchpoints)))
            }
            _ => bail!("`info` takes locals, args, breakpoints or items"),
        }
    }
}

fn print_values(values: &[Shown]) -> Result<()> {
    print(String::from_iter(
        values.iter().map(|shown| format!("{} = {}\n", shown.name, shown.value)),
    ))
}
