//! The debugged process's end of the socket.

use std::io::{self, BufReader};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::mpsc::{self, Receiver};
use std::thread;

use crate::protocol::{self, Message, Request};

pub struct Link {
    stream: UnixStream,
    /// A thread reads them, so that a running kernel can look for one at no cost.
    requests: Receiver<Request>,
}

impl Link {
    pub fn connect(socket: &Path) -> io::Result<Self> {
        let stream = UnixStream::connect(socket)?;
        let (reader, (sender, requests)) = (BufReader::new(stream.try_clone()?), mpsc::channel());
        thread::Builder::new().spawn(move || {
            let requests = serde_json::Deserializer::from_reader(reader).into_iter();
            for request in requests.map_while(Result::ok) {
                if matches!(request, Request::Detach) || sender.send(request).is_err() {
                    return;
                }
            }
            // Nobody could see or stop the program any more, and its kernel may be endless.
            // SAFETY: it has no preconditions.
            unsafe { libc::raise(libc::SIGKILL) };
        })?;
        Ok(Self { stream, requests })
    }

    pub fn send(&self, message: &Message) {
        let _ = protocol::send(&self.stream, message);
    }

    /// `None` once the debugger has let go.
    pub fn wait(&self) -> Option<Request> {
        self.requests.recv().ok()
    }

    pub fn poll(&self) -> Option<Request> {
        self.requests.try_recv().ok()
    }
}
