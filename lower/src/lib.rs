//! Links, optimises and lowers Trefoil's IR.
//!
//! [`link`] joins the modules that frontends made, and [`lower`] turns the result into what the
//! simulator runs. [`specialize`] goes on from there to what the JIT compiles.
//! [`lower_for_export`] prepares a module for another driver instead.

#![forbid(unsafe_code)]

mod builtins;
mod checks;
mod clone;
mod collectives;
mod conversions;
mod copies;
mod error;
mod form;
mod images;
mod kernel_args;
mod link;
mod opt;
mod pipeline;
mod pointers;
mod simd;
mod split_vectors;
mod sub_groups;

pub use error::Error;
pub use link::link;
pub use pipeline::{Checks, Options, Pass, lower, lower_for_export, lower_observed};
pub use simd::{Specialization, specialize, steering_arguments};
