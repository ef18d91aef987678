//! Trefoil as a Vulkan 1.3 installable client driver (ICD), with compute and transfer queues.
//!
//! This crate is linked into the OpenCL driver, so that one library serves both loaders and holds
//! LLVM once. There is a module for each kind of object. An entry point has the name of its C
//! function in snake case, and calls the `trefoil` crate.
//!
//! # Safety
//! Every `unsafe fn` here has one contract: its handles and pointers are what the Vulkan
//! specification says they are. Sizes, offsets and shaders need no such trust.

// The contract above is the reason for every unsafe operation inside an `unsafe fn`.
#![allow(unsafe_op_in_unsafe_fn)]
// The specification decides how many arguments an entry point has.
#![allow(clippy::too_many_arguments)]

mod buffer;
mod commands;
mod debug;
mod descriptors;
mod device;
mod entry_points;
mod error;
mod ffi;
mod format;
mod graphics;
mod image;
mod instance;
mod memory;
mod object;
mod physical;
mod pipeline;
mod presentation;
mod query;
mod queue;
mod sampler;
mod submit;
mod sync;
