//! Translating what a user hands in to the IR.

use std::path::{Path, PathBuf};

use trefoil_nir::Module;

use crate::Error;
use crate::limits::MAX_SOURCE_BYTES;
use crate::sources::SourceText;

/// The language of a [`Source`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// OpenCL C, by way of LLVM IR.
    OpenClC,
    /// OpenCL C by way of clang's SPIR-V back end, which drops source lines.
    OpenClCViaSpirV,
    /// A SPIR-V module of the kernel dialect.
    SpirV,
    /// LLVM IR, as text or bitcode.
    LlvmIr,
    /// The text form of Trefoil's IR.
    Nir,
}

impl Format {
    /// The format that a file's extension stands for.
    pub fn of_file(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "cl" => Some(Self::OpenClC),
            "spv" => Some(Self::SpirV),
            "ll" | "bc" => Some(Self::LlvmIr),
            "nir" => Some(Self::Nir),
            _ => None,
        }
    }
}

/// A header held in memory: the path that `#include` finds it by, and its text.
pub type Header<'a> = (&'a str, &'a [u8]);

/// One translation unit, with all that decides how it compiles.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Source<'a> {
    /// The file name in messages and reports.
    pub name: &'a str,
    /// The language.
    pub format: Format,
    /// The text or the module.
    pub bytes: &'a [u8],
    /// Build options, as `clBuildProgram` takes them.
    pub options: &'a str,
    /// For OpenCL C: headers that are found before any on disk.
    pub headers: &'a [Header<'a>],
    /// For SPIR-V: ids of specialisation constants, and the bytes of their values.
    pub specialization: &'a [(u32, Vec<u8>)],
}

impl<'a> Source<'a> {
    /// A source with no options.
    pub fn new(name: &'a str, format: Format, bytes: &'a [u8]) -> Self {
        Self { name, format, bytes, options: "", headers: &[], specialization: &[] }
    }

    /// The id and the size in bytes of each specialisation constant of a SPIR-V module.
    pub fn specialization_constants(&self) -> Result<Vec<(u32, usize)>, Error> {
        let constants = trefoil_spirv::specialization_constants(self.bytes);
        let constants = constants.map_err(|error| self.refused(error))?;
        Ok(constants.iter().map(|constant| (constant.id, constant.size)).collect())
    }

    /// Whether its kernels may have a local size that does not divide the global size.
    pub(crate) fn allows_short_groups(&self) -> bool {
        let mut options = self.options.split_whitespace();
        let language = options.clone().rev().find_map(|word| word.strip_prefix("-cl-std=CL"));
        let is_allowed = match self.format {
            Format::OpenClC | Format::OpenClCViaSpirV => {
                language.is_some_and(|version| version >= "2")
            }
            Format::SpirV | Format::LlvmIr => true,
            // The text says so itself.
            Format::Nir => false,
        };
        is_allowed && !options.any(|word| word == "-cl-uniform-work-group-size")
    }

    /// The files that it holds as text, which its locations may name.
    pub(crate) fn texts(&self) -> Vec<SourceText> {
        let files = [(self.name, self.bytes)].into_iter().chain(self.headers.iter().copied());
        let text = |(name, bytes): Header| (name.to_owned(), String::from_utf8_lossy(bytes).into());
        files.filter(|_| self.format == Format::OpenClC).map(text).collect()
    }

    fn refused(&self, cause: impl std::fmt::Display) -> Error {
        Error::Build(format!("{}: {cause}", self.name))
    }
}

/// What a frontend gives.
#[derive(Default)]
pub(crate) struct Translated {
    pub(crate) module: Module,
    pub(crate) warnings: String,
    /// The files on disk that decide the module, by their contents or by their absence.
    pub(crate) dependencies: Vec<PathBuf>,
}

impl From<Module> for Translated {
    fn from(module: Module) -> Self {
        Self { module, ..Self::default() }
    }
}

pub(crate) fn translate(source: &Source) -> Result<Translated, Error> {
    let size = source.bytes.len();
    if size > MAX_SOURCE_BYTES {
        return Err(source.refused(format!("it has {size} bytes; the limit is {MAX_SOURCE_BYTES}")));
    }
    match source.format {
        Format::SpirV => Ok(read_spirv(source, source.bytes)?.into()),
        Format::Nir => Ok(read_nir(source)?.into()),
        Format::OpenClC | Format::OpenClCViaSpirV | Format::LlvmIr => through_llvm(source),
    }
}

fn read_spirv(source: &Source, module: &[u8]) -> Result<Module, Error> {
    let mut options = trefoil_spirv::Options::default();
    for (id, value) in source.specialization {
        options.specialize(*id, value);
    }
    trefoil_spirv::read(module, &options).map_err(|error| source.refused(error))
}

fn read_nir(source: &Source) -> Result<Module, Error> {
    let text = String::from_utf8_lossy(source.bytes);
    let parsed = text.trim_start_matches('\u{feff}').parse();
    let module: Module =
        parsed.map_err(|error| Error::Build(format!("{}:{error}", source.name)))?;
    module.validate().map_err(|error| source.refused(error))?;
    Ok(module)
}

#[cfg(feature = "llvm")]
fn through_llvm(source: &Source) -> Result<Translated, Error> {
    use trefoil_llvm::{Clang, Compiled, Error as Failure};

    let explain = |failure: Failure| match failure {
        Failure::ClangNotFound { .. } => Error::NoCompiler(failure.to_string()),
        Failure::InvalidOption(_) => Error::BuildOptions(failure.to_string()),
        Failure::InvalidModule(_) => source.refused(failure),
        _ => Error::Build(failure.to_string()),
    };
    if source.format == Format::LlvmIr {
        return Ok(trefoil_llvm::read(source.bytes).map_err(explain)?.into());
    }

    let header = |&(name, text)| trefoil_llvm::Header { name, text };
    let headers: Vec<_> = source.headers.iter().map(header).collect();
    let mut input = trefoil_llvm::Source::new(source.name, source.bytes);
    input.options = source.options;
    input.headers = &headers;
    input.extensions = crate::features::ENABLED;

    let clang = Clang::find().map_err(explain)?;
    if source.format == Format::OpenClCViaSpirV {
        let Compiled { output, warnings, dependencies, .. } =
            clang.to_spirv(&input).map_err(explain)?;
        return Ok(Translated { module: read_spirv(source, &output)?, warnings, dependencies });
    }
    let Compiled { output, warnings, dependencies, .. } = clang.to_nir(&input).map_err(explain)?;
    Ok(Translated { module: output, warnings, dependencies })
}

#[cfg(not(feature = "llvm"))]
fn through_llvm(source: &Source) -> Result<Translated, Error> {
    let name = source.name;
    Err(Error::NoCompiler(format!(
        "{name}: this Trefoil was built without LLVM, so give it SPIR-V"
    )))
}
