//! Trefoil as an OpenCL 3.1 installable client driver (ICD).
//!
//! There is a module for each kind of object. An entry point has the name of its C function in
//! snake case; it turns handles into objects, checks its arguments and calls the `trefoil` crate.
//!
//! # Safety
//! Every `unsafe fn` here has one contract: its pointer arguments are what the OpenCL
//! specification says they are. Handles need no such trust, since they are looked up, not followed.

// The contract above is the reason for every unsafe operation inside an `unsafe fn`.
#![allow(unsafe_op_in_unsafe_fn)]
// The specification decides how many arguments an entry point has.
#![allow(clippy::too_many_arguments)]

mod absent;
mod command_buffer;
mod context;
mod device;
mod dispatch;
mod enqueue;
mod error;
mod event;
mod exit;
mod explain;
mod extensions;
mod ffi;
mod info;
mod kernel;
mod leaks;
mod memory;
mod object;
mod platform;
mod program;
mod queue;
mod sampler;

// The same library is the Vulkan driver, whose symbols that crate exports.
use trefoil_vulkan as _;

include!("../../../scripts/foreign_back_ends.rs");
