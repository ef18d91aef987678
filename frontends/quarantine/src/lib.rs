//! Keeps clang, LLVM's reader and glslang out of the host's process, since bad input can crash them.
//!
//! They run in *the frontend process*: the `trefoil` command, started under another name. A program
//! that has no such command beside it falls back on [`in_child`], and on an installed clang.

mod allowance;
mod client;
mod executable;
mod fork;
mod process;
mod server;
mod wire;

pub use fork::{in_child, read_back};

/// The two ends of the frontend process. Only Trefoil's own crates use them, and they may change.
#[doc(hidden)]
pub mod frontend {
    pub use crate::client::{Died, abilities, ask, start_early};
    pub use crate::executable::{executable, use_own_executable};
    pub use crate::server::{is_requested, retire, serve, take_log, take_output};
    pub use crate::wire::{
        Abilities, ClangAnswer, ClangRequest, GlslAnswer, GlslRequest, LlvmAnswer, LlvmRequest,
        MemoryFile, Question, Request, encode,
    };
}
