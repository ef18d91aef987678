//! What can go wrong.

use crate::RangeError;

/// Why a call or a command failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting has a value that means nothing.
    #[error("{0}")]
    Setting(String),
    /// A build option is unknown or incomplete.
    #[error("{0}")]
    BuildOptions(String),
    /// The compiler that this input needs is missing.
    #[error("{0}")]
    NoCompiler(String),
    /// A program could not be compiled or linked. The text is the build log.
    #[error("{0}")]
    Build(String),
    /// The bytes are not a program binary of this version.
    #[error("not a usable program binary: {0}")]
    Binary(&'static str),
    /// The program has no kernel of this name.
    #[error("no kernel is named `{0}`")]
    NoSuchKernel(String),
    /// The arguments do not fit the kernel's parameters.
    #[error("{0}")]
    Argument(String),
    /// The work sizes are impossible.
    #[error(transparent)]
    Range(#[from] RangeError),
    /// A launch needs more of something than the device has.
    #[error("{0}")]
    Resources(String),
    /// The host could not provide memory.
    #[error("cannot allocate {0} bytes")]
    OutOfMemory(usize),
    /// A region does not lie inside its buffer.
    #[error("the region does not lie inside its buffer")]
    OutOfBounds,
    /// An image is empty or too large.
    #[error("an image of this shape has from 1 to {limits:?} texels a side, not {extent:?}")]
    ImageSize {
        /// The texels asked for along each axis.
        extent: [usize; 3],
        /// The most that there may be.
        limits: [usize; 3],
    },
    /// An image's rows or slices overlap, split a texel, or cannot be counted.
    #[error("a pitch of {0} bytes does not fit the image")]
    ImagePitch(usize),
    /// The source and destination of a copy share bytes.
    #[error("the source and destination overlap")]
    Overlap,
    /// A launch was stopped at its time limit.
    #[error("it was stopped after {0:?}")]
    Timeout(std::time::Duration),
    /// An assertion of a kernel failed. A report says which.
    #[error("an assertion of the kernel failed")]
    Assertion,
    /// A command did not run, because an event that it waited for failed.
    #[error("an event that the command waited for failed")]
    Dependency,
    /// The application failed a user event, with a code of its own.
    #[error("cancelled with code {0}")]
    Cancelled(i32),
    /// The process is a child that was forked while Trefoil had other threads at work.
    #[error("this process was forked after Trefoil began to work: fork before the first command")]
    Forked,
    /// A fault in Trefoil itself.
    #[error("internal error: {0}")]
    Internal(String),
}
