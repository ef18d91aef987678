//! The debugged process, and what it says.

use std::ffi::OsString;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::net::{UnixListener, UnixStream};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, Result, anyhow, bail, ensure};
use rustix::process::{Pid, Signal, kill_process_group};
use tempfile::TempDir;
use trefoil::Setting;
use trefoil_debugger::protocol::{self, Answer, Message, Position, Question, Reason, Request};

/// How to start the process: this command again, as `trefoil run` or `trefoil exec`.
#[derive(Clone, Default)]
pub struct Recipe {
    pub arguments: Vec<OsString>,
    pub folder: Option<PathBuf>,
    pub variables: Vec<(String, String)>,
    /// Whether its output becomes [`News::Output`], rather than going where ours does.
    pub is_captured: bool,
    /// Whether it only runs, with nothing to stop it.
    pub is_undebugged: bool,
}

pub enum News {
    /// It has come to its first launch, and waits.
    Ready,
    Stopped(Reason, Box<Position>),
    Note(String),
    WatchEnded(u32),
    Output {
        text: String,
        is_error: bool,
    },
    Exited(u8),
}

pub struct Debuggee {
    group: Pid,
    /// The connection of whichever of its processes is being debugged.
    stream: Arc<Mutex<Option<UnixStream>>>,
    news: Receiver<News>,
    answers: Receiver<Result<Answer, String>>,
    folder: TempDir,
    has_exited: bool,
    is_over: Arc<AtomicBool>,
}

const SOCKET: &str = "socket";

impl Debuggee {
    pub fn start(recipe: &Recipe) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("trefoil-debug").tempdir()?;
        let socket = folder.path().join(SOCKET);
        let listener = UnixListener::bind(&socket)
            .with_context(|| format!("cannot listen at {}", socket.display()))?;

        let mut command = Command::new(env::current_exe()?);
        command.args(&recipe.arguments).envs(recipe.variables.iter().cloned());
        if !recipe.is_undebugged {
            command.env(Setting::Debugger.variable(), &socket);
        }
        // A binary that PyOpenCL has kept has no variables.
        command.env("PYOPENCL_NO_CACHE", "1");
        // The terminal, and its Ctrl-C, are the debugger's.
        command.stdin(Stdio::null()).process_group(0);
        if let Some(folder) = &recipe.folder {
            ensure!(folder.is_dir(), "there is no folder {}", folder.display());
            command.current_dir(folder);
        }
        if recipe.is_captured {
            command.stdout(Stdio::piped()).stderr(Stdio::piped());
        }
        let mut child = command.spawn().context("cannot start the program")?;

        let ((reporter, news), (answerer, answers)) = (mpsc::channel(), mpsc::channel());
        let (group, stream) = (Pid::from_child(&child), Arc::default());
        let outputs = [
            child.stdout.take().map(|pipe| forward(pipe, false, reporter.clone())),
            child.stderr.take().map(|pipe| forward(pipe, true, reporter.clone())),
        ];
        let (exits, current) = (reporter.clone(), Arc::clone(&stream));
        let is_over = Arc::default();
        let ends = Arc::clone(&is_over);
        thread::spawn(move || listen(&listener, &ends, &current, &reporter, &answerer));
        thread::spawn(move || {
            let status = child.wait().ok();
            outputs.into_iter().flatten().for_each(|output| _ = output.join());
            let code = status
                .and_then(|status| status.code().or(status.signal().map(|signal| 128 + signal)));
            exits.send(News::Exited(code.unwrap_or(1) as u8))
        });
        Ok(Self { group, stream, news, answers, folder, has_exited: false, is_over })
    }

    /// Is lost if the process has not come to a launch yet.
    pub fn send(&self, request: &Request) {
        if let Ok(Some(stream)) = self.stream.lock().as_deref() {
            let _ = protocol::send(stream, request);
        }
    }

    /// For a process that is stopped.
    pub fn ask(&self, question: Question) -> Result<Answer> {
        self.answers.try_iter().for_each(drop);
        self.send(&Request::Ask(question));
        loop {
            if let Ok(answer) = self.answers.recv_timeout(Duration::from_millis(100)) {
                return answer.map_err(|cause| anyhow!(cause));
            }
            if !matches!(self.stream.lock().as_deref(), Ok(Some(_))) {
                bail!("the program has ended");
            }
        }
    }

    pub fn news(&mut self, patience: Duration) -> Option<News> {
        let news = self.news.recv_timeout(patience).ok()?;
        self.has_exited |= matches!(news, News::Exited(_));
        Some(news)
    }
}

impl Drop for Debuggee {
    fn drop(&mut self) {
        if !self.has_exited {
            let _ = kill_process_group(self.group, Signal::KILL);
        }
        self.is_over.store(true, Ordering::Relaxed);
        // This wakes the thread that listens.
        let _ = UnixStream::connect(self.folder.path().join(SOCKET));
    }
}

/// Serves one of the program's processes at a time, until `is_over`.
fn listen(
    listener: &UnixListener,
    is_over: &AtomicBool,
    current: &Arc<Mutex<Option<UnixStream>>>,
    reporter: &Sender<News>,
    answerer: &Sender<Result<Answer, String>>,
) -> Option<()> {
    for stream in listener.incoming().take_while(|_| !is_over.load(Ordering::Relaxed)) {
        let (stream, mut served) = (stream.ok()?, current.lock().ok()?);
        if served.is_some() {
            // It cannot wait its turn, since the first may be waiting for it.
            let _ = protocol::send(&stream, &Request::Detach);
            let note = "Another process has launched a kernel, and runs without the debugger.";
            reporter.send(News::Note(note.to_owned())).ok()?;
            continue;
        }
        *served = stream.try_clone().ok();
        let (current, reporter, answerer) =
            (Arc::clone(current), reporter.clone(), answerer.clone());
        thread::spawn(move || {
            relay(stream, &reporter, &answerer);
            current.lock().map(|mut served| *served = None).ok()
        });
    }
    None
}

fn relay(
    stream: UnixStream,
    reporter: &Sender<News>,
    answerer: &Sender<Result<Answer, String>>,
) -> Option<()> {
    let messages = serde_json::Deserializer::from_reader(BufReader::new(stream)).into_iter();
    for message in messages.map_while(Result::ok) {
        match message {
            Message::Answer(answer) => answerer.send(answer).ok()?,
            Message::Ready => reporter.send(News::Ready).ok()?,
            Message::Stopped(reason, position) => {
                reporter.send(News::Stopped(reason, position)).ok()?
            }
            Message::WatchEnded(number) => reporter.send(News::WatchEnded(number)).ok()?,
        }
    }
    None
}

fn forward(
    pipe: impl Read + Send + 'static,
    is_error: bool,
    reporter: Sender<News>,
) -> thread::JoinHandle<()> {
    thread::spawn(move || {
        for line in BufReader::new(pipe).split(b'\n').map_while(Result::ok) {
            let _ = reporter.send(News::Output {
                text: String::from_utf8_lossy(&line).into_owned() + "\n",
                is_error,
            });
        }
    })
}
