//! Why a program cannot be lowered.

use thiserror::Error;
use trefoil_nir::{Diagnostic, Intermediate, Resource, Space, TargetError, ValidationError};

/// Why a program cannot be linked or lowered.
#[derive(Clone, Debug, Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Error {
    /// The module breaks a rule of the IR.
    #[error("invalid IR: {0}")]
    Invalid(#[from] ValidationError),
    /// A field of the target is out of its range.
    #[error("invalid target: {0}")]
    Target(#[from] TargetError),
    /// A pass was run before those that it needs.
    #[error("pass `{pass}` comes too early: {cause}")]
    TooEarly { pass: &'static str, cause: ValidationError },
    /// The input is what the JIT makes of a kernel.
    #[error("`{0}` has been cut at its barriers, and cannot be lowered again")]
    AlreadyCut(String),
    /// Two modules define the same name.
    #[error("`{0}` is defined more than once")]
    Redefined(String),
    /// A declaration and its definition disagree.
    #[error("`{0}` is declared with a different type than it is defined with")]
    Mismatched(String),
    /// A kernel needs something that no module defines.
    #[error("{place}: `{name}` is used but never defined")]
    Undefined { place: String, name: String },
    /// A kernel reaches a function that its frontend could not translate.
    #[error("{0}")]
    Unsupported(Box<Diagnostic>),
    /// The functions of a cycle of calls.
    #[error("recursion is not allowed: `{}` calls `{}`", .0.join("` calls `"), .0[0])]
    Recursion(Vec<String>),
    /// A kernel's variables do not fit the target.
    #[error("kernel `{kernel}` needs {needed} bytes of {space} memory, but the target has {limit}")]
    OutOfMemory { kernel: String, space: Space, needed: u64, limit: u32 },
    /// Inlining the calls that reach barriers would make a function too large.
    #[error("`{0}` grows too large when the calls that reach a barrier are inlined")]
    TooLarge(String),
    /// Inlining the calls that nest too deeply for an engine's stack would make a function too large.
    #[error("`{0}` nests its calls too deeply, and grows too large when they are inlined")]
    TooDeep(String),
    /// Inlining all calls, which passes cannot make, would make a function too large.
    #[error("`{0}` grows too large when its calls are inlined, as splitting it into passes needs")]
    TooLargeToPartition(String),
    /// One operation needs more than the target has in a pass.
    #[error(
        "{place}: this cannot fit a pass: the target's limit on `{resource}` is {limit}, and it needs {needed}"
    )]
    DoesNotFit { place: String, resource: Resource, needed: u32, limit: u32 },
    /// A kernel keeps too much from pass to pass.
    #[error("kernel `{0}` needs more than {max} intermediate buffers", max = Intermediate::MAX_BUFFERS)]
    TooManyIntermediates(String),
    /// A kernel to be partitioned still has parameters or derefs.
    #[error("`{0}` has parameters or derefs: only a lowered kernel can be split into passes")]
    NotLowered(String),
    /// What [`validate_passes`](crate::validate_passes) found.
    #[error("function `{function}`: {problem}")]
    Unfit { function: String, problem: String },
    /// The partitioner made such a pass, which is a fault of Trefoil's.
    #[error("internal error: `partition` made an invalid pass: {0}")]
    Partitioner(String),
    /// A pass broke the IR, which is a fault of Trefoil's.
    #[error("internal error: pass `{pass}` made invalid IR: {cause}")]
    Internal { pass: &'static str, cause: ValidationError },
}
