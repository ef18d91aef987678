//! Translating what a user hands in to the IR.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use trefoil_nir::{Diagnostic, Module, ParseError};
use trefoil_quarantine::frontend::{self as process, GlslAnswer, GlslRequest, MemoryFile};

use crate::Error;
use crate::interface::Interface;
use crate::limits::MAX_SOURCE_BYTES;
use crate::sources::SourceText;

/// The language of a [`Source`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// OpenCL C, by way of LLVM IR. A source whose name ends in `.clcpp` is C++ for OpenCL.
    OpenClC,
    /// OpenCL C by way of clang's SPIR-V back end, which drops source lines.
    OpenClCViaSpirV,
    /// GLSL. The stage comes from the source's name, as in `blur.comp`, or `#pragma shader_stage`.
    Glsl,
    /// A SPIR-V module of kernels or of shaders.
    SpirV,
    /// LLVM IR, as text or bitcode.
    LlvmIr,
    /// The text form of Trefoil's IR.
    Nir,
    /// SPIR-V as text, as `spirv-dis` writes it.
    SpirVAssembly,
}

impl Format {
    /// The format that a file's extension stands for.
    pub fn of_file(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "cl" | "clcpp" => Some(Self::OpenClC),
            "comp" | "vert" | "frag" | "glsl" | "vs" | "fs" | "vsh" | "fsh" => Some(Self::Glsl),
            // These are then refused by name.
            "geom" | "tesc" | "tese" | "mesh" | "task" => Some(Self::Glsl),
            "rgen" | "rint" | "rahit" | "rchit" | "rmiss" | "rcall" => Some(Self::Glsl),
            "spv" => Some(Self::SpirV),
            "spvasm" => Some(Self::SpirVAssembly),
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
    /// For OpenCL C and GLSL: headers that are found before any on disk.
    pub headers: &'a [Header<'a>],
    /// For SPIR-V and GLSL: ids of specialisation constants, and the bytes of their values.
    pub specialization: &'a [(u32, Vec<u8>)],
    /// The same as text: an id or a name, and a value such as `64`, `0.5` or `true`. Each must
    /// match a constant.
    pub specialization_text: &'a [(String, String)],
    /// Whether the module gets [symbols](Module::symbols). A device that debugs asks for them itself.
    pub wants_symbols: bool,
    /// For OpenCL C: the extensions and features that it may use. A device puts its own here.
    pub features: &'a [&'a str],
    /// See [`ComputeSource::descriptor_counts`](crate::ComputeSource::descriptor_counts).
    pub(crate) descriptor_counts: &'a [((u32, u32), u32)],
}

impl<'a> Source<'a> {
    /// A source with no options.
    pub fn new(name: &'a str, format: Format, bytes: &'a [u8]) -> Self {
        let (options, headers, specialization, specialization_text) = Default::default();
        Self {
            name,
            format,
            bytes,
            options,
            headers,
            specialization,
            specialization_text,
            wants_symbols: false,
            features: crate::features::ENABLED,
            descriptor_counts: &[],
        }
    }

    /// The id and the size in bytes of each specialisation constant of a SPIR-V module.
    pub fn specialization_constants(&self) -> Result<Vec<(u32, usize)>, Error> {
        let constants = trefoil_spirv::specialization_constants(self.bytes);
        let constants = constants.map_err(|error| self.failed(error.diagnostic()))?;
        Ok(constants.iter().map(|constant| (constant.id, constant.size)).collect())
    }

    /// Refuses options that `clBuildProgram` does not take. Compiling checks only those of source
    /// text, since a module has no use for most. A Trefoil without LLVM takes any.
    pub fn check_opencl_options(&self) -> Result<(), Error> {
        #[cfg(feature = "llvm")]
        trefoil_llvm::check_options(self.options)
            .map_err(|failure| Error::BuildOptions(failure.to_string()))?;
        Ok(())
    }

    /// Whether its kernels may have a local size that does not divide the global size.
    pub(crate) fn allows_short_groups(&self) -> bool {
        let mut options = self.options.split_whitespace();
        let language = options.clone().rev().find_map(|word| word.strip_prefix("-cl-std="));
        let is_allowed = match self.format {
            Format::OpenClC | Format::OpenClCViaSpirV => {
                let is_cxx_file = self.name.to_ascii_lowercase().ends_with(".clcpp");
                language.map_or(is_cxx_file, |version| {
                    !version.to_ascii_uppercase().starts_with("CL1.")
                })
            }
            Format::SpirV | Format::SpirVAssembly | Format::LlvmIr => true,
            // The text says so itself.
            Format::Nir | Format::Glsl => false,
        };
        is_allowed && !options.any(|word| word == "-cl-uniform-work-group-size")
    }

    /// The files that it holds as text, which its locations may name.
    pub(crate) fn texts(&self) -> Vec<SourceText> {
        let files = [(self.name, self.bytes)].into_iter().chain(self.headers.iter().copied());
        let text = |(name, bytes): Header| (name.to_owned(), String::from_utf8_lossy(bytes).into());
        files.filter(|_| matches!(self.format, Format::OpenClC | Format::Glsl)).map(text).collect()
    }

    fn text(&self) -> Cow<'a, str> {
        String::from_utf8_lossy(
            self.bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(self.bytes),
        )
    }

    /// The build log of a frontend's refusal.
    fn failed(&self, mut diagnostic: Diagnostic) -> Error {
        self.name_file(&mut diagnostic);
        Error::Build(diagnostic.to_string())
    }

    /// The author of GLSL never sees the module, so its line is all of the place that helps.
    fn hide_module(&self, diagnostic: &mut Diagnostic) {
        if self.format == Format::Glsl {
            diagnostic.context.clear();
        }
    }

    /// A frontend that reads a module is not told its name.
    fn name_file(&self, diagnostic: &mut Diagnostic) {
        if diagnostic.file.is_empty() {
            diagnostic.file = self.name.to_owned();
        }
    }

    fn refused(&self, cause: impl std::fmt::Display) -> Error {
        Error::Build(format!("{}: {cause}", self.name))
    }
}

/// What a frontend gives.
#[derive(Default)]
pub(crate) struct Translated {
    pub(crate) module: Module,
    pub(crate) interfaces: Vec<Interface>,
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
    let can_specialize =
        matches!(source.format, Format::SpirV | Format::SpirVAssembly | Format::Glsl);
    if !can_specialize && !source.specialization_text.is_empty() {
        return Err(source.refused("only GLSL and SPIR-V have specialisation constants"));
    }
    let mut translated = match source.format {
        Format::Glsl => through_glslang(source),
        Format::SpirV => read_spirv(source, source.bytes),
        Format::SpirVAssembly => {
            let module = trefoil_spirv::assemble(&source.text());
            read_spirv(source, &module.map_err(|refusal| source.failed(*refusal))?)
        }
        Format::Nir => Ok(read_nir(source)?.into()),
        Format::OpenClC | Format::OpenClCViaSpirV | Format::LlvmIr => through_llvm(source),
    }?;
    for func in translated.module.functions.values_mut() {
        if let Some(refusal) = &mut func.unsupported {
            source.name_file(refusal);
            source.hide_module(refusal);
        }
    }
    Ok(translated)
}

fn read_spirv(source: &Source, module: &[u8]) -> Result<Translated, Error> {
    let mut options = trefoil_spirv::Options::default();
    for (id, value) in source.specialization {
        options.specialize(*id, value);
    }
    for (key, value) in source.specialization_text {
        options.specialize_from_text(key, value);
    }
    for &(place, count) in source.descriptor_counts {
        options.count_descriptors(place, count);
    }
    if source.format == Format::Glsl {
        options.assume_automatic_bindings();
    }
    options.locate_errors();
    if source.wants_symbols {
        options.keep_symbols();
    }
    let read = trefoil_spirv::read_with_interfaces(module, &options);
    let (module, interfaces) = read.map_err(|error| {
        let mut diagnostic = error.diagnostic();
        if error.is_unsupported() {
            source.hide_module(&mut diagnostic);
        }
        source.failed(diagnostic)
    })?;
    Ok(Translated { interfaces, ..module.into() })
}

fn through_glslang(source: &Source) -> Result<Translated, Error> {
    let file = |(name, text): Header| MemoryFile { name: name.into(), contents: text.into() };
    let request = GlslRequest {
        source: file((source.name, source.bytes)),
        options: source.options.to_owned(),
        headers: source.headers.iter().copied().map(file).collect(),
    };
    let answer = if process::abilities().glsl {
        let gave_up = "error: glslang crashed on it, or ran out of time or memory";
        process::ask(request).map_err(|died| source.refused(format!("{gave_up}: {died}")))?
    } else {
        with_linked_glslang(request)?
    };
    match answer {
        GlslAnswer::Compiled { spirv, warnings, dependencies } => {
            let dependencies = dependencies.into_iter().map(PathBuf::from).collect();
            Ok(Translated { warnings, dependencies, ..read_spirv(source, &spirv)? })
        }
        GlslAnswer::InvalidOption(cause) => Err(Error::BuildOptions(cause)),
        GlslAnswer::Refused(log) => Err(Error::Build(log)),
    }
}

#[cfg(feature = "glsl")]
fn with_linked_glslang(request: GlslRequest) -> Result<GlslAnswer, Error> {
    Ok(trefoil_glsl::answer(request))
}

#[cfg(not(feature = "glsl"))]
fn with_linked_glslang(request: GlslRequest) -> Result<GlslAnswer, Error> {
    let name = request.source.name;
    Err(Error::NoCompiler(format!(
        "{name}: this Trefoil was built without GLSL, so give it SPIR-V"
    )))
}

fn read_nir(source: &Source) -> Result<Module, Error> {
    let parsed = source.text().parse();
    let module: Module = parsed.map_err(|error: ParseError| source.failed(error.diagnostic()))?;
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
        Failure::Refused(refusal) => source.failed(*refusal),
        _ => Error::Build(failure.to_string()),
    };
    if source.format == Format::LlvmIr {
        let translate = if source.wants_symbols {
            trefoil_llvm::translate_with_symbols
        } else {
            trefoil_llvm::translate
        };
        return Ok(translate(source.bytes).map_err(explain)?.into());
    }

    let header = |&(name, text)| trefoil_llvm::Header { name, text };
    let headers: Vec<_> = source.headers.iter().map(header).collect();
    let mut input = trefoil_llvm::Source::new(source.name, source.bytes);
    input.options = source.options;
    input.headers = &headers;
    input.wants_symbols = source.wants_symbols;
    input.extensions = source.features;

    let clang = Clang::built_in_or_installed().map_err(explain)?;
    if source.format == Format::OpenClCViaSpirV {
        let Compiled { output, warnings, dependencies, .. } =
            clang.to_spirv(&input).map_err(explain)?;
        return Ok(Translated { warnings, dependencies, ..read_spirv(source, &output)? });
    }
    let Compiled { output, warnings, dependencies, .. } =
        clang.translate(&input).map_err(explain)?;
    Ok(Translated { warnings, dependencies, ..output.into() })
}

#[cfg(not(feature = "llvm"))]
fn through_llvm(source: &Source) -> Result<Translated, Error> {
    let name = source.name;
    Err(Error::NoCompiler(format!(
        "{name}: this Trefoil was built without LLVM, so give it SPIR-V"
    )))
}
