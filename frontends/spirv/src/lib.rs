//! Translates SPIR-V 1.0 to 1.6, in the dialects of OpenCL kernels and of shaders, to Trefoil's IR.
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
mod assembly;
mod binary;
mod callees;
mod constants;
mod decorations;
mod error;
mod extract;
mod float_controls;
mod fold;
mod function;
mod inlined;
pub mod interface;
mod kernel;
mod modes;
mod module;
mod shader;
mod specialization;
mod symbols;
mod types;

use trefoil_nir::Module;

pub use assembly::assemble;
pub use error::Error;
pub use extract::{embedded_sources, only_compute_shader};
use interface::Interface;
pub use specialization::{Options, SpecializationConstant, specialization_constants};

/// Translates a binary module of either byte order. Any bytes are safe to pass.
pub fn read(bytes: &[u8], options: &Options) -> Result<Module, Error> {
    read_with_interfaces(bytes, options).map(|(module, _)| module)
}

/// Like [`read`], and describes each shader among the module's entry points.
pub fn read_with_interfaces(
    bytes: &[u8],
    options: &Options,
) -> Result<(Module, Vec<Interface>), Error> {
    let translated = module::translate(&binary::Binary::new(bytes)?, options);
    if options.locates_errors { translated } else { translated.map_err(Error::with_line_in_place) }
}
