//! Failures, and the guards that keep them and panics from the host.

use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use ash::vk;

/// Why a call did not succeed.
#[derive(Clone, Debug)]
pub struct Error {
    pub code: vk::Result,
    /// For a failure whose code alone would leave the user guessing.
    cause: Option<String>,
}

pub type Result<T = ()> = std::result::Result<T, Error>;

impl Error {
    /// A call that breaks the specification's rules, or asks for what the driver does not have.
    pub fn refused(cause: impl Into<String>) -> Self {
        Self::explained(vk::Result::ERROR_UNKNOWN, cause)
    }

    pub fn explained(code: vk::Result, cause: impl Into<String>) -> Self {
        Self { code, cause: Some(cause.into()) }
    }

    /// With the thing that it concerns before its cause.
    pub fn within(self, subject: impl std::fmt::Display) -> Self {
        Self { cause: self.cause.map(|cause| format!("{subject}: {cause}")), ..self }
    }

    /// Leaves the work that is [`contained`], from code that has no other way to fail.
    pub fn unwind(self) -> ! {
        resume_unwind(Box::new(self))
    }

    /// Writes the cause to standard error, if there is one.
    pub fn tell(&self) -> vk::Result {
        if let Some(cause) = &self.cause {
            let _ = writeln!(io::stderr(), "trefoil: error: {cause}");
        }
        self.code
    }
}

impl From<vk::Result> for Error {
    fn from(code: vk::Result) -> Self {
        Self { code, cause: None }
    }
}

impl From<trefoil::Error> for Error {
    fn from(error: trefoil::Error) -> Self {
        match error {
            trefoil::Error::OutOfMemory(_) => vk::Result::ERROR_OUT_OF_DEVICE_MEMORY.into(),
            // `tell` says that it is one.
            _ => Self::refused(error.to_string().trim_start_matches("error: ")),
        }
    }
}

/// Runs `work`, and makes a panic an error.
pub fn contained<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| match payload.downcast() {
        Ok(error) => Err(*error),
        Err(_) => Err(Error::refused("internal error in the Vulkan driver")),
    })
}

/// The body of an entry point that returns a code.
pub fn status(work: impl FnOnce() -> Result) -> vk::Result {
    contained(work).map_or_else(|error| error.tell(), |()| vk::Result::SUCCESS)
}

/// The body of one that returns nothing.
pub fn guarded(work: impl FnOnce() -> Result) {
    let _ = status(work);
}
