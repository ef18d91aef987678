//! The two fronts of the debugger. Either starts the debugged process, and talks to it over a socket.

pub mod adapter;
mod adapter_values;
pub mod console;
mod console_text;
mod debuggee;

pub use debuggee::Recipe;
