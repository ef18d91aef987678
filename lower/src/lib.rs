//! Links, optimises and lowers Trefoil's IR.
//!
//! [`link`] joins the modules that frontends made, and [`lower`] turns the result into what the
//! simulator runs. [`specialize`] goes on from there to what the JIT compiles.
//! [`lower_for_export`] prepares a module for another driver instead.
//!
//! ```
//! use trefoil_lower::{Options, Pass};
//!
//! let mut module: trefoil_nir::Module = "nir 1
//!     fn @f -> (32) {
//!     b0(%x: 32):
//!         %y: 32 = imul %x, 1:32
//!         return(%y)
//!     }"
//! .parse()?;
//! assert!(Pass::named("optimize").unwrap().run(&mut module, &Options::default())?);
//! assert!(!module.to_string().contains("imul"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

mod builtins;
mod call_chains;
mod checks;
mod clone;
mod collectives;
mod convergence;
mod conversions;
mod copies;
mod debug_lines;
mod error;
mod faults;
mod form;
mod images;
mod input;
mod kernel_args;
mod link;
mod liveness;
mod opt;
mod partition;
mod pass;
mod pipeline;
mod pointers;
mod resources;
mod shader;
mod signatures;
mod simd;
mod split_vectors;
mod sub_groups;

pub use error::Error;
pub use link::{extract_kernel, link};
pub use partition::{Order, Partition, PassSummary, partition};
pub use pass::Pass;
pub use pipeline::{Checks, Options, lower, lower_for_export, lower_observed};
pub use resources::{Usage, peak_live_scalars, validate_passes};
pub use simd::{
    ArgumentUse, HostShadows, ShadowUses, Specialization, Watching, argument_uses, specialize,
    steering_arguments,
};
