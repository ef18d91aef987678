//! Translates LLVM IR, and OpenCL C by way of clang, to Trefoil's IR.
//!
//! ```
//! use trefoil_llvm::{Clang, Source};
//!
//! let text = b"kernel void twice(global int *x) { x[get_global_id(0)] *= 2; }";
//! let module = Clang::find()?.translate(&Source::new("twice.cl", text))?.output;
//! assert_eq!(module.kernels.len(), 1);
//! # Ok::<(), trefoil_llvm::Error>(())
//! ```

mod clang;
mod constructors;
mod error;
mod function;
mod initializer;
mod kernel;
mod llvm;
mod local_variables;
mod module;
mod options;
mod quarantine;
mod requirements;
mod stand_ins;
mod symbols;
mod types;

use trefoil_nir::Module;

pub use clang::{Clang, Compiled, Header, Source};
pub use error::Error;

/// This crate's part in the frontend process, and no part of its interface.
#[doc(hidden)]
pub mod served {
    use trefoil_quarantine::frontend::{ClangAnswer, ClangRequest, LlvmAnswer, LlvmRequest};

    /// Reads a module.
    pub fn answer(request: LlvmRequest) -> LlvmAnswer {
        crate::quarantine::answer(request)
    }

    /// Gives `clang` a first source, so that the host's own is compiled sooner.
    pub fn warm_up(clang: fn(ClangRequest) -> ClangAnswer) {
        crate::clang::warm_up(clang);
    }
}

/// Translates LLVM IR for a 64-bit SPIR target, as text or as bitcode.
///
/// A function whose body cannot be translated is marked
/// [`unsupported`](trefoil_nir::Function::unsupported), which only matters if a kernel reaches it.
/// LLVM's readers can crash on damaged input, so they run in another process.
pub fn translate(bytes: &[u8]) -> Result<Module, Error> {
    quarantine::translate(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes), false)
}

/// Like [`translate`], with the [symbols](Module::symbols) of the module's debug information.
pub fn translate_with_symbols(bytes: &[u8]) -> Result<Module, Error> {
    quarantine::translate(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes), true)
}

/// Like [`translate`], but refuses the whole module for any function that it cannot translate.
#[deprecated = "use `translate`, whose refusals are diagnostics"]
pub fn read(bytes: &[u8]) -> Result<Module, Error> {
    error::refuse_at_once(translate(bytes))
}

/// Checks build options as [`Clang`] would, for a program that needs no compiling.
pub fn check_options(options: &str) -> Result<(), Error> {
    options::Options::parse(options).map(drop)
}
