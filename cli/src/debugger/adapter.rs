//! The Debug Adapter Protocol, on standard input and output. Each work-item of the running group is
//! a thread.

use std::collections::BTreeMap;
use std::io::{self, BufRead, Read};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::{Value, json};
use trefoil_debugger::protocol::{
    Answer, Breakpoint, Location, Position, Question, Reason, Request, Resume, Wishes,
};

use super::adapter_values::Stop;
use super::console_text::{describe_ended_watch, parse_id};
use super::debuggee::{Debuggee, News, Recipe};
use crate::output;

/// How long the adapter waits for its client before it looks at the program.
const POLL: Duration = Duration::from_millis(5);
/// No request is nearly this long.
const MOST_BYTES: u64 = 64 << 20;

/// The launch configuration.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Launch {
    /// A kernel's file, with the arguments of `trefoil run`.
    program: Option<String>,
    /// Or a host program and its arguments, with the flags of `trefoil exec`.
    command: Vec<String>,
    args: Vec<String>,
    cwd: Option<PathBuf>,
    env: BTreeMap<String, String>,
    item: Option<String>,
    stop_on_entry: bool,
    no_debug: bool,
}

#[derive(Default)]
struct Adapter {
    sent: u64,
    /// Those that follow the response which is being made.
    events: Vec<(&'static str, Value)>,
    launch: Option<Launch>,
    is_configured: bool,
    debuggee: Option<Debuggee>,
    stop: Option<Stop>,
    /// By their file, or with `None` those of functions.
    breakpoints: BTreeMap<Option<String>, Vec<Breakpoint>>,
    watchpoints: Vec<u32>,
    last_number: u32,
}

pub fn run() -> Result<ExitCode> {
    let (sender, requests) = mpsc::channel();
    thread::spawn(move || {
        std::iter::from_fn(|| read_request().transpose())
            .try_for_each(|request| sender.send(request))
    });
    let mut adapter = Adapter::default();
    loop {
        match requests.recv_timeout(POLL) {
            Ok(request) => {
                let request = request?;
                adapter.respond(&request)?;
                if request["command"] == "disconnect" {
                    return Ok(ExitCode::SUCCESS);
                }
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return Ok(ExitCode::SUCCESS),
        }
        while let Some(news) =
            adapter.debuggee.as_mut().and_then(|debuggee| debuggee.news(Duration::ZERO))
        {
            adapter.hear(news);
        }
        for (event, body) in std::mem::take(&mut adapter.events) {
            adapter.send(json!({"type": "event", "event": event, "body": body}))?;
        }
    }
}

/// `None` once the client has gone.
fn read_request() -> Result<Option<Value>> {
    let (mut input, mut length) = (io::stdin().lock(), None);
    for header in input.by_ref().lines() {
        let header = header?;
        match header.split_once(':') {
            Some((name, value)) if name.eq_ignore_ascii_case("Content-Length") => {
                length = value.trim().parse().ok()
            }
            Some(_) => {}
            None => {
                let length: u64 = length
                    .filter(|&length| length <= MOST_BYTES)
                    .context("a request has no Content-Length")?;
                return serde_json::from_reader(input.take(length))
                    .context("a request is not JSON");
            }
        }
    }
    Ok(None)
}

impl Adapter {
    fn send(&mut self, mut message: Value) -> Result<()> {
        self.sent += 1;
        message["seq"] = self.sent.into();
        let text = message.to_string();
        output::print(format_args!("Content-Length: {}\r\n\r\n{text}", text.len()))
    }

    fn respond(&mut self, request: &Value) -> Result<()> {
        let mut response = json!({"type": "response", "request_seq": request["seq"], "command": request["command"]});
        let outcome =
            self.serve(request["command"].as_str().unwrap_or_default(), &request["arguments"]);
        response["success"] = outcome.is_ok().into();
        match outcome {
            Ok(Value::Null) => {}
            Ok(body) => response["body"] = body,
            Err(error) => {
                (response["message"], response["body"]) = (format!("{error:#}").into(), json!({}))
            }
        }
        self.send(response)
    }

    /// Gives the body of the response.
    fn serve(&mut self, command: &str, arguments: &Value) -> Result<Value> {
        match command {
            "initialize" => {
                self.events.push(("initialized", json!({})));
                return Ok(json!({
                    "supportsConfigurationDoneRequest": true,
                    "supportsConditionalBreakpoints": true,
                    "supportsFunctionBreakpoints": true,
                    "supportsDataBreakpoints": true,
                    "supportsEvaluateForHovers": true,
                    "supportsTerminateRequest": true,
                }));
            }
            "launch" => {
                let launch = Launch::deserialize(arguments)?;
                ensure!(
                    launch.program.is_some() == launch.command.is_empty(),
                    "a configuration has `program` or `command`"
                );
                launch.item.as_deref().map(parse_id).transpose()?;
                self.launch = Some(launch);
                self.start_if_ready()?;
            }
            "configurationDone" => {
                self.is_configured = true;
                self.start_if_ready()?;
            }
            "setBreakpoints" | "setFunctionBreakpoints" => {
                return Ok(self.set_breakpoints(arguments));
            }
            "setExceptionBreakpoints" => return Ok(json!({"breakpoints": []})),
            "setDataBreakpoints" => return Ok(self.set_watchpoints(arguments)),
            "continue" => {
                return self
                    .resume(Resume::Continue, arguments)
                    .map(|()| json!({"allThreadsContinued": true}));
            }
            "next" => self.resume(Resume::Next, arguments)?,
            "stepIn" => self.resume(Resume::Step, arguments)?,
            "stepOut" => self.resume(Resume::Finish, arguments)?,
            "pause" => {
                self.debuggee.as_ref().context("the program is not running")?.send(&Request::Pause)
            }
            "terminate" | "disconnect" => {
                (self.debuggee, self.stop) = (None, None);
                self.events.push(("terminated", json!({})));
            }
            // A client needs a thread to ask for a pause.
            "threads" if self.stop.is_none() => {
                return Ok(json!({"threads": [{"id": 1, "name": "kernel"}]}));
            }
            "threads" | "stackTrace" | "scopes" | "variables" | "evaluate" | "source"
            | "dataBreakpointInfo" => {
                let (debuggee, stop) = self.stopped()?;
                return stop.serve(debuggee, command, arguments);
            }
            _ => bail!("`{command}` is not supported"),
        }
        Ok(Value::Null)
    }

    fn stopped(&mut self) -> Result<(&Debuggee, &mut Stop)> {
        self.debuggee.as_ref().zip(self.stop.as_mut()).context("the kernel is not stopped")
    }

    fn start_if_ready(&mut self) -> Result<()> {
        let Some(launch) = self.launch.as_ref().filter(|_| self.is_configured) else {
            return Ok(());
        };
        let words = match &launch.program {
            Some(file) => [&["run".to_owned(), file.clone()][..], &launch.args].concat(),
            None => [&["exec".to_owned()][..], &launch.args, &["--".to_owned()], &launch.command]
                .concat(),
        };
        let recipe = Recipe {
            arguments: words.into_iter().map(Into::into).collect(),
            folder: launch.cwd.clone(),
            variables: launch.env.clone().into_iter().collect(),
            is_captured: true,
            is_undebugged: launch.no_debug,
        };
        self.debuggee = Some(Debuggee::start(&recipe)?);
        Ok(())
    }

    fn configure(&self) {
        let breakpoints = self.breakpoints.values().flatten().cloned().collect();
        let followed = self.launch.as_ref().and_then(|launch| parse_id(launch.item.as_ref()?).ok());
        if let Some(debuggee) = &self.debuggee {
            debuggee.send(&Request::Configure(Wishes { breakpoints, followed }));
        }
    }

    fn set_breakpoints(&mut self, arguments: &Value) -> Value {
        let source = &arguments["source"];
        let file = source["path"].as_str().or(source["name"].as_str()).map(str::to_owned);
        let (mut breakpoints, mut answers) = (Vec::new(), Vec::new());
        for wanted in arguments["breakpoints"].as_array().into_iter().flatten() {
            self.last_number += 1;
            let mut answer = json!({"id": self.last_number, "verified": true});
            let location = match wanted["line"].as_u64() {
                Some(line) => {
                    answer["line"] = line.into();
                    Location::Line(file.clone(), line.try_into().unwrap_or(u32::MAX))
                }
                None => Location::Function(wanted["name"].as_str().unwrap_or_default().to_owned()),
            };
            let condition = wanted["condition"]
                .as_str()
                .filter(|text| !text.trim().is_empty())
                .map(str::to_owned);
            breakpoints.push(Breakpoint { number: self.last_number, location, condition });
            answers.push(answer);
        }
        self.breakpoints.insert(file, breakpoints);
        self.configure();
        if self.stop.is_some() {
            self.move_breakpoints();
        }
        json!({"breakpoints": answers})
    }

    fn set_watchpoints(&mut self, arguments: &Value) -> Value {
        for number in std::mem::take(&mut self.watchpoints) {
            let _ =
                self.stopped().and_then(|(debuggee, _)| debuggee.ask(Question::Unwatch(number)));
        }
        let mut answers = Vec::new();
        for wanted in arguments["breakpoints"].as_array().into_iter().flatten() {
            self.last_number += 1;
            let (number, id) = (self.last_number, wanted["dataId"].as_str().unwrap_or_default());
            self.watchpoints.push(number);
            answers.push(
                match self.stopped().and_then(|(debuggee, stop)| stop.watch(debuggee, number, id)) {
                    Ok(()) => json!({"id": number, "verified": true}),
                    Err(error) => {
                        json!({"id": number, "verified": false, "message": error.to_string()})
                    }
                },
            );
        }
        json!({"breakpoints": answers})
    }

    fn resume(&mut self, how: Resume, arguments: &Value) -> Result<()> {
        let (debuggee, stop) = self.stopped()?;
        if how != Resume::Continue {
            stop.focus(debuggee, arguments["threadId"].as_u64().unwrap_or_default())?;
        }
        debuggee.send(&Request::Resume(how));
        self.stop = None;
        Ok(())
    }

    fn hear(&mut self, news: News) {
        match news {
            News::Ready => {
                self.configure();
                self.move_breakpoints();
                self.check_item();
                let stops = self
                    .launch
                    .as_mut()
                    .is_some_and(|launch| std::mem::take(&mut launch.stop_on_entry));
                let how = if stops { Resume::Step } else { Resume::Continue };
                self.debuggee.iter().for_each(|debuggee| debuggee.send(&Request::Resume(how)));
            }
            News::Stopped(reason, position) => self.announce_stop(&reason, &position),
            News::Note(text) => {
                self.events.push(("output", json!({"category": "console", "output": text + "\n"})))
            }
            News::WatchEnded(number) => self.hear(News::Note(describe_ended_watch(number))),
            News::Output { text, is_error } => {
                let category = if is_error { "stderr" } else { "stdout" };
                self.events.push(("output", json!({"category": category, "output": text})));
            }
            News::Exited(status) => {
                (self.debuggee, self.stop) = (None, None);
                self.events
                    .extend([("exited", json!({"exitCode": status})), ("terminated", json!({}))]);
            }
        }
    }

    /// Says so if a single launch lacks the work-item that is to be followed.
    fn check_item(&mut self) {
        let launch = self.launch.as_ref().filter(|launch| launch.program.is_some());
        let id = launch.and_then(|launch| parse_id(launch.item.as_ref()?).ok());
        if let Some((debuggee, id)) = self.debuggee.as_ref().zip(id)
            && let Err(error) = debuggee.ask(Question::Focus(id))
        {
            self.hear(News::Note(format!("`item`: {error}")));
        }
    }

    /// Tells the client where the breakpoints of a single launch will really stop.
    fn move_breakpoints(&mut self) {
        let is_one_launch = self.launch.as_ref().is_some_and(|launch| launch.program.is_some());
        let Some(debuggee) = self.debuggee.as_ref().filter(|_| is_one_launch) else { return };
        for breakpoint in self.breakpoints.values().flatten() {
            let changed = match debuggee.ask(Question::Locate(breakpoint.clone())) {
                Ok(Answer::Frames(ref frames)) if let [frame] = &frames[..] => {
                    json!({"id": breakpoint.number, "verified": true, "line": frame.line})
                }
                Err(error) => {
                    json!({"id": breakpoint.number, "verified": false, "message": error.to_string()})
                }
                Ok(_) => continue,
            };
            self.events.push(("breakpoint", json!({"reason": "changed", "breakpoint": changed})));
        }
    }

    fn announce_stop(&mut self, reason: &Reason, position: &Position) {
        let (word, number, text) = match reason {
            Reason::Breakpoint(number) => ("breakpoint", Some(number), None),
            Reason::BadCondition(number, cause) => {
                ("breakpoint", Some(number), Some(format!("The condition fails: {cause}")))
            }
            Reason::Watchpoint { number, expression, old, new } => (
                "data breakpoint",
                Some(number),
                Some(format!("{expression} was {old}, and is {new}")),
            ),
            Reason::Step => ("step", None, None),
            Reason::Ended => ("step", None, Some("The work-item has ended".to_owned())),
            Reason::Pause => ("pause", None, None),
            Reason::Fault => ("exception", None, Some("A check has made a report".to_owned())),
        };
        let mut body = json!({
            "reason": word,
            "threadId": position.item.index + 1,
            "allThreadsStopped": true,
            "hitBreakpointIds": Vec::from_iter(number),
        });
        if let Some(text) = text {
            (body["description"], body["text"]) = (text.clone().into(), text.into());
        }
        let folder = self.launch.as_ref().and_then(|launch| launch.cwd.clone());
        self.stop = Some(Stop::new(position, folder.unwrap_or_default()));
        self.events.push(("stopped", body));
    }
}
