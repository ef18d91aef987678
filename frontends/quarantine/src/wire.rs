//! What the host and the frontend process say to each other.
//!
//! Each message is its length in 8 bytes, and then its value in postcard's encoding. The process
//! starts with [`GREETING`] and its [`Abilities`]. For each request it sends an empty message when
//! it has taken that up, and then the answer.

use std::ffi::OsString;
use std::io::{self, Read};
use std::os::unix::net::UnixStream;

use rustix::net::SendFlags;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// The name under which the `trefoil` command is the frontend process.
pub(crate) const PROCESS_NAME: &str = "trefoil-frontend";

/// Both ends must say the same. The last number counts the changes to this file's types.
pub(crate) const GREETING: &str = concat!("trefoil-frontend ", env!("CARGO_PKG_VERSION"), " 1");

/// What was linked into the frontend process.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Abilities {
    /// The major version of its clang.
    pub clang: Option<u32>,
    /// Whether it reads LLVM IR.
    pub llvm: bool,
    /// Whether it compiles GLSL.
    pub glsl: bool,
}

/// One piece of work for the frontend process.
#[derive(Serialize, Deserialize)]
pub enum Request {
    /// A run of clang.
    Clang(ClangRequest),
    /// A module for LLVM's reader.
    Llvm(LlvmRequest),
    /// A shader for glslang.
    Glsl(GlslRequest),
}

/// A request, with the type of its answer.
pub trait Question {
    /// What the process gives back.
    type Answer: DeserializeOwned;

    /// The form in which it is sent.
    fn into_request(self) -> Request;
}

/// A file that need not be on disk.
#[derive(Clone, Serialize, Deserialize)]
pub struct MemoryFile {
    /// Its path.
    pub name: String,
    /// What it holds.
    #[serde(with = "serde_bytes")]
    pub contents: Vec<u8>,
}

/// A run of `clang -cc1`.
#[derive(Serialize, Deserialize)]
pub struct ClangRequest {
    /// The arguments after `-cc1`. The output must be `-`.
    pub arguments: Vec<String>,
    /// Files that are found before any on disk.
    pub files: Vec<MemoryFile>,
}

/// How a run of clang ended.
#[derive(Serialize, Deserialize)]
pub struct ClangAnswer {
    /// Whether there was no error.
    pub has_succeeded: bool,
    /// What it wrote to standard output.
    #[serde(with = "serde_bytes")]
    pub output: Vec<u8>,
    /// Its diagnostics.
    pub log: String,
    /// The files that it read.
    pub included: Vec<OsString>,
}

/// LLVM IR to translate.
#[derive(Serialize, Deserialize)]
pub struct LlvmRequest {
    /// Text or bitcode.
    #[serde(with = "serde_bytes")]
    pub module: Vec<u8>,
    /// Whether to keep its debug information.
    pub wants_symbols: bool,
}

/// The IR or the refusal, in the encoding of `trefoil-llvm`.
#[derive(Serialize, Deserialize)]
pub struct LlvmAnswer(#[serde(with = "serde_bytes")] pub Vec<u8>);

/// A shader to compile.
#[derive(Serialize, Deserialize)]
pub struct GlslRequest {
    /// Its name and text.
    pub source: MemoryFile,
    /// Its build options.
    pub options: String,
    /// Files that are found before any on disk.
    pub headers: Vec<MemoryFile>,
}

/// What became of a shader.
#[derive(Serialize, Deserialize)]
pub enum GlslAnswer {
    /// It is valid.
    Compiled {
        /// The module.
        #[serde(with = "serde_bytes")]
        spirv: Vec<u8>,
        /// The warnings, ready to print.
        warnings: String,
        /// The files on disk that decide the module.
        dependencies: Vec<OsString>,
    },
    /// Its options are wrong, as the text says.
    InvalidOption(String),
    /// It is wrong, as the log says.
    Refused(String),
}

impl Question for ClangRequest {
    type Answer = ClangAnswer;

    fn into_request(self) -> Request {
        Request::Clang(self)
    }
}

impl Question for LlvmRequest {
    type Answer = LlvmAnswer;

    fn into_request(self) -> Request {
        Request::Llvm(self)
    }
}

impl Question for GlslRequest {
    type Answer = GlslAnswer;

    fn into_request(self) -> Request {
        Request::Glsl(self)
    }
}

/// A request, and the host's current folder, from which its paths lead.
#[derive(Serialize, Deserialize)]
pub(crate) struct Envelope {
    pub folder: OsString,
    pub request: Request,
}

/// The bytes of a message.
pub fn encode(message: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(message).expect("the messages are plain data")
}

pub(crate) fn decode<T: DeserializeOwned>(message: &[u8]) -> io::Result<T> {
    postcard::from_bytes(message).map_err(io::Error::other)
}

pub(crate) fn send(socket: &UnixStream, message: &[u8]) -> io::Result<()> {
    let framed = [&(message.len() as u64).to_le_bytes(), message].concat();
    let mut rest = &framed[..];
    while !rest.is_empty() {
        // A plain write to a process that has died would raise SIGPIPE in the host.
        let attempt = || rustix::net::send(socket, rest, SendFlags::NOSIGNAL);
        rest = &rest[rustix::io::retry_on_intr(attempt)?..];
    }
    Ok(())
}

pub(crate) fn receive(mut socket: &UnixStream) -> io::Result<Vec<u8>> {
    let mut length = [0; 8];
    socket.read_exact(&mut length)?;
    let (length, mut message) = (u64::from_le_bytes(length), Vec::new());
    if socket.take(length).read_to_end(&mut message)? as u64 != length {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    Ok(message)
}
