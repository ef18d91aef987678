//! Translates LLVM IR, and OpenCL C by way of clang, to Trefoil's IR.
//!
//! ```
//! use trefoil_llvm::{Clang, Source};
//!
//! let text = b"kernel void twice(global int *x) { x[get_global_id(0)] *= 2; }";
//! let module = Clang::find()?.to_nir(&Source::new("twice.cl", text))?.output;
//! assert_eq!(module.kernels.len(), 1);
//! # Ok::<(), trefoil_llvm::Error>(())
//! ```

mod clang;
mod error;
mod function;
mod includes;
mod initializer;
mod kernel;
mod llvm;
mod module;
mod options;
mod quarantine;
mod types;

use trefoil_nir::Module;

pub use clang::{Clang, Compiled, Header, Source};
pub use error::Error;

/// Translates LLVM IR for a 64-bit SPIR target, as text or as bitcode.
///
/// LLVM's readers can crash on damaged input, so they run in a forked child process.
pub fn read(bytes: &[u8]) -> Result<Module, Error> {
    quarantine::translate(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes))
}
