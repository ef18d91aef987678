//! Compiles GLSL to SPIR-V with glslang, the Khronos reference compiler. `trefoil-spirv` reads the
//! result.
//!
//! ```
//! use trefoil_glsl::{Source, compile};
//!
//! let text = b"#version 450\nbuffer Data { uint x[]; };\nvoid main() { x[0] *= 2; }";
//! let module = compile(&Source::new("twice.comp", text))?.spirv;
//! assert_eq!(module[..4], 0x0723_0203_u32.to_le_bytes());
//! # Ok::<(), trefoil_glsl::Error>(())
//! ```

mod diagnostics;
mod glslang;
mod includes;
mod legacy;
mod options;
mod stage;
mod text;
mod version;

use std::path::PathBuf;

use trefoil_nir::Diagnostic;
use trefoil_quarantine::frontend::{GlslAnswer, GlslRequest};

use crate::diagnostics::{Message, blames_flavour, is_nearer, read_log, render};
use crate::glslang::{Flavour, Job, Outcome};
use crate::options::Options;
use crate::text::Body;
use crate::version::Version;

/// A shader, with all that decides how it compiles.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Source<'a> {
    /// The file name in messages. Its ending gives the stage, and included files lie beside it.
    pub name: &'a str,
    /// The text.
    pub text: &'a [u8],
    /// `-D`, `-U`, `-I`, `-w` and `-Werror`, quoted as for a shell. An apostrophe within a name
    /// needs no quotes.
    pub options: &'a str,
    /// The names and texts of files that are found before any on disk.
    pub headers: &'a [(&'a str, &'a [u8])],
    /// Asks for [`Error::Located`] in place of [`Error::Refused`].
    pub locates_errors: bool,
}

impl<'a> Source<'a> {
    /// A source with no options.
    pub fn new(name: &'a str, text: &'a [u8]) -> Self {
        Self { name, text, options: "", headers: &[], locates_errors: false }
    }
}

/// What [`compile`] gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Compiled {
    /// A module with source lines, in which every resource that is used has a binding.
    pub spirv: Vec<u8>,
    /// The warnings, ready to print.
    pub warnings: String,
    /// The files on disk that decide the module, by their contents or by their absence.
    pub dependencies: Vec<PathBuf>,
}

/// Why a shader could not be compiled.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An option is unknown or incomplete.
    #[error("`{0}` is not an option for GLSL, which takes -D, -U, -I, -w and -Werror")]
    InvalidOption(String),
    /// The shader is wrong. The text gives each error with its file, line and caret.
    #[error("{0}")]
    Refused(String),
    /// The same with the errors as data too, if [`Source::locates_errors`] is set.
    #[error("{log}")]
    #[non_exhaustive]
    Located {
        /// The text of [`Self::Refused`].
        log: String,
        /// Each error and warning in it.
        diagnostics: Vec<Diagnostic>,
    },
}

impl Error {
    /// Each error and warning. They have a file and a line if [`Source::locates_errors`] was set.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        match self {
            Self::Located { diagnostics, .. } => diagnostics.clone(),
            _ => vec![Diagnostic::error(self.to_string())],
        }
    }
}

impl Source<'_> {
    fn refusal(&self, messages: Vec<Message>) -> Error {
        let log = render(&messages).trim_end().to_owned();
        if !self.locates_errors {
            return Error::Refused(log);
        }
        Error::Located { log, diagnostics: messages.into_iter().map(|it| it.diagnostic).collect() }
    }

    /// An error at a line of the shader, or with zero, of the shader as a whole.
    fn error_at(&self, line: usize, cause: String) -> Error {
        self.refusal(vec![Diagnostic::error(cause).at(self.name, line as u32, 0).into()])
    }
}

/// Compiles a shader as Vulkan's GLSL, or if it is not that, as OpenGL's. One with no `#version`
/// is of the newest, or if it is not that, of the oldest.
pub fn compile(source: &Source) -> Result<Compiled, Error> {
    let options = Options::parse(source.options)?;
    let body = Body::new(source)?;
    let attempt =
        |version, flavour| Job { source, options: &options, body: &body, version, flavour }.run();

    let version = body.version.unwrap_or(Version::NEWEST);
    let mut outcome = if version.is_old() {
        attempt(version, Flavour::OpenGl)?
    } else {
        in_either_flavour(|flavour| attempt(version, flavour))?
    };
    for version in body.old_versions() {
        if !outcome.spirv.is_empty() {
            break;
        }
        let old = attempt(version, Flavour::OpenGl)?;
        outcome.dependencies.extend(old.dependencies);
        if !old.spirv.is_empty() || is_nearer(&old.log, &outcome.log) {
            (outcome.spirv, outcome.log) = (old.spirv, old.log);
        }
    }
    let messages = read_log(&outcome.log, source, &options);
    if outcome.spirv.is_empty() || (options.warnings_are_errors && !messages.is_empty()) {
        return Err(source.refusal(messages));
    }
    let warnings = render(&messages);
    Ok(Compiled { spirv: outcome.spirv, warnings, dependencies: outcome.dependencies })
}

/// If both fail, this gives the errors of the flavour that the shader seems to be.
fn in_either_flavour(
    attempt: impl Fn(Flavour) -> Result<Outcome, Error>,
) -> Result<Outcome, Error> {
    let mut first = attempt(Flavour::Vulkan)?;
    if !first.spirv.is_empty() {
        return Ok(first);
    }
    let mut second = attempt(Flavour::OpenGl)?;
    second.dependencies.extend(first.dependencies.iter().cloned());
    Ok(match [&first, &second].map(|it| blames_flavour(&it.log)) {
        _ if !second.spirv.is_empty() => second,
        [true, false] => second,
        [true, true] => {
            first.log += &second.log;
            first
        }
        // Vulkan reserves words that OpenGL's shaders may use, such as `sampler`.
        [false, false] if is_nearer(&second.log, &first.log) => second,
        _ => first,
    })
}

/// [`compile`], in the terms of the frontend process. It is no part of this crate's interface.
#[doc(hidden)]
pub fn answer(GlslRequest { source, options, headers }: GlslRequest) -> GlslAnswer {
    let headers: Vec<_> = headers.iter().map(|file| (&*file.name, &*file.contents)).collect();
    let mut source = Source::new(&source.name, &source.contents);
    (source.options, source.headers) = (&options, &headers);
    match compile(&source) {
        Ok(Compiled { spirv, warnings, dependencies }) => {
            let dependencies = dependencies.into_iter().map(Into::into).collect();
            GlslAnswer::Compiled { spirv, warnings, dependencies }
        }
        Err(failure @ Error::InvalidOption(_)) => GlslAnswer::InvalidOption(failure.to_string()),
        Err(failure) => GlslAnswer::Refused(failure.to_string()),
    }
}
