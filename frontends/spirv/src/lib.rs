//! Translates SPIR-V 1.0 to 1.6, in the dialect of OpenCL kernels, to Trefoil's IR.
//!
//! ```
//! use trefoil_spirv::{Options, read};
//!
//! let bytes = std::fs::read("../../spirv-samples/specialized.spv")?;
//! let mut options = Options::default();
//! options.specialize(1, &5u32.to_le_bytes());
//! assert!(read(&bytes, &options)?.kernel("specialized").is_some());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

mod annotations;
mod binary;
mod constants;
mod error;
mod fold;
mod function;
mod kernel;
mod module;
mod specialization;
mod types;

use trefoil_nir::Module;

pub use error::Error;
pub use specialization::{Options, SpecializationConstant, specialization_constants};

/// Translates a binary module of either byte order. Any bytes are safe to pass.
pub fn read(bytes: &[u8], options: &Options) -> Result<Module, Error> {
    module::translate(&binary::Binary::new(bytes)?, options)
}
