//! OpenCL C, compiled by clang in another process.

mod alignment;
mod headers;
mod includes;
mod installed;
mod job;
mod overloads;
mod runner;

use std::env;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use trefoil_nir::{Linkage, Module};
use trefoil_quarantine::frontend::{self, ClangAnswer, ClangRequest};

use crate::Error;
use crate::error::refuse_at_once;
use installed::major_version;
use job::Job;
use runner::Runner;

const SPIR: &str = "-triple=spir64-unknown-unknown";

const TO_BITCODE: &[&str] = &[
    // Keeps file names as they were given, rather than relative to the current folder.
    "-fdebug-compilation-dir=.",
    // Only to show where each variable is declared: these stores are marked, and are left out.
    // Markers of lifetimes would say the same, but change the shape of loops.
    "-ftrivial-auto-var-init=zero",
    // For that, clang first makes a constant for each element of an array.
    "-ftrivial-auto-var-init-max-size=65536",
    "-emit-llvm-bc",
    // The module is verified when it is read.
    "-disable-llvm-verifier",
];

/// What clang's SPIR-V back end needs leave to use, for the built-ins of some OpenCL extensions.
const SPIRV_EXTENSIONS: &[&str] = &[
    "SPV_KHR_bit_instructions",
    "SPV_KHR_integer_dot_product",
    "SPV_KHR_subgroup_rotate",
    "SPV_KHR_shader_clock",
    "SPV_INTEL_subgroups",
    "SPV_EXT_shader_atomic_float_add",
    "SPV_EXT_shader_atomic_float_min_max",
];

/// An OpenCL C translation unit, with all that decides how it compiles.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Source<'a> {
    /// The file name in diagnostics and source locations. Its folder is searched for includes.
    pub name: &'a str,
    /// The source text.
    pub text: &'a [u8],
    /// Build options, as `clBuildProgram` takes them. The default language is OpenCL C 1.2.
    pub options: &'a str,
    /// Headers held in memory, found before any on disk.
    pub headers: &'a [Header<'a>],
    /// The extensions (`cl_khr_fp64`) and features (`__opencl_c_fp64`) that the device enables.
    pub extensions: &'a [&'a str],
    /// Whether the module gets [symbols](Module::symbols), for a debugger.
    pub wants_symbols: bool,
}

impl<'a> Source<'a> {
    /// A source with no options, headers or extensions.
    pub fn new(name: &'a str, text: &'a [u8]) -> Self {
        Self { name, text, ..Self::default() }
    }
}

/// A header held in memory.
#[derive(Clone, Copy, Debug)]
pub struct Header<'a> {
    /// The path that `#include` finds it by.
    pub name: &'a str,
    /// The header's text.
    pub text: &'a [u8],
}

/// What a successful compilation gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Compiled<T> {
    /// The module.
    pub output: T,
    /// clang's warnings, as it printed them; empty if there were none.
    pub warnings: String,
    /// The files on disk that were included, and the paths where a new file would be found instead.
    pub dependencies: Vec<PathBuf>,
}

/// A clang of the same major version as the linked LLVM.
#[derive(Clone, Debug)]
pub struct Clang {
    path: PathBuf,
    /// Whether `path` is the executable of the frontend process, which has clang linked in.
    is_built_in: bool,
}

impl Clang {
    /// The clang in Trefoil's frontend process, which is kept running. If there is none, or
    /// `CLANG_PATH` is set, this is [`Self::find`].
    pub fn built_in_or_installed() -> Result<Self, Error> {
        let (version, _, _) = inkwell::support::get_llvm_version();
        let built_in = frontend::executable().filter(|_| {
            env::var_os("CLANG_PATH").is_none() && frontend::abilities().clang == Some(version)
        });
        built_in.map_or_else(Self::find, |path| Ok(Self { path: path.into(), is_built_in: true }))
    }

    /// An installed clang. Looks at `CLANG_PATH`, then along `PATH`, then in the folder of Debian's LLVM packages.
    pub fn find() -> Result<Self, Error> {
        let (version, _, _) = inkwell::support::get_llvm_version();
        let mut folders: Vec<_> = env::var_os("PATH").iter().flat_map(env::split_paths).collect();
        folders.push(format!("/usr/lib/llvm-{version}/bin").into());
        let named = |name: String| {
            folders.iter().map(move |folder| folder.join(&name)).filter(|path| path.is_file())
        };
        let matches = |path: &PathBuf| major_version(path) == Some(version);

        let path = match env::var_os("CLANG_PATH") {
            Some(path) => Some(PathBuf::from(path)).filter(matches),
            // Asking for the version costs as much as compiling, so a versioned name is trusted.
            None => named(format!("clang-{version}"))
                .next()
                .or_else(|| named("clang".to_owned()).find(matches)),
        };
        path.map(|path| Self { path, is_built_in: false }).ok_or(Error::ClangNotFound { version })
    }

    /// Where the executable is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Compiles `source` to unoptimised LLVM IR and translates that as [`crate::translate`] does.
    pub fn translate(&self, source: &Source) -> Result<Compiled<Module>, Error> {
        let mut job = Job::new(self.runner()?, source, &[SPIR])?;
        let Compiled { output, warnings, dependencies } = job.compile(&job.to_bitcode())?;
        let mut module = match job.translate(&output) {
            Err(Error::InvalidModule(_)) if job.is_cxx() => with_plain_constructors(&mut job)?,
            other => other?,
        };
        let imports = module.functions.values().any(|func| func.linkage == Linkage::Import);
        if imports && job.mentions(&["noinline", "optnone"]) {
            module = with_inline_bodies(&mut job, module)?;
        }
        if job.any_text(alignment::may_realign_a_type) {
            alignment::note_exact_alignment(&mut module);
        }
        Ok(Compiled { output: module, warnings, dependencies })
    }

    /// Like [`Self::translate`], but refuses the whole source for any function that it cannot
    /// translate.
    #[deprecated = "use `translate`, whose refusals are diagnostics"]
    pub fn to_nir(&self, source: &Source) -> Result<Compiled<Module>, Error> {
        let (module, warnings, dependencies) = match self.translate(source) {
            Ok(Compiled { output, warnings, dependencies }) => (Ok(output), warnings, dependencies),
            Err(error) => (Err(error), String::new(), Vec::new()),
        };
        Ok(Compiled { output: refuse_at_once(module)?, warnings, dependencies })
    }

    /// Compiles `source` with clang's SPIR-V back end, unoptimised.
    ///
    /// That back end keeps neither source lines nor the declared types of pointer arguments.
    pub fn to_spirv(&self, source: &Source) -> Result<Compiled<Vec<u8>>, Error> {
        if cfg!(feature = "llvm-19") {
            return Err(Error::Compile("clang 19 has no SPIR-V back end".to_owned()));
        }
        let extensions = format!("-spirv-ext=+{}", SPIRV_EXTENSIONS.join(",+"));
        // Under C99's rule the back end would drop the body of a plain `inline` function.
        let output = ["-fgnu89-inline", "-emit-obj", "-mllvm", &extensions];
        Job::new(self.runner()?, source, &["-triple=spirv64-unknown-unknown"])?.compile(&output)
    }

    fn runner(&self) -> Result<Runner<'_>, Error> {
        if self.is_built_in { Ok(Runner::FrontendProcess) } else { Runner::installed(&self.path) }
    }
}

/// In C99 a plain `inline` body is only there to be inlined, so clang drops one that is also
/// `noinline`. Without the keyword it keeps them all. `module`, which was compiled with it, tells
/// which of the functions another program may define too.
fn with_inline_bodies(job: &mut Job, module: Module) -> Result<Module, Error> {
    let without_keyword = ["-Dinline=", "-D__inline=", "-D__inline__=", "-w"];
    let Ok(compiled) = job.compile_again(&[&job.to_bitcode()[..], &without_keyword].concat())
    else {
        // The source needs the keyword. Linking names any function that is then missing.
        return Ok(module);
    };
    let exported = module.functions.values().filter(|func| func.linkage == Linkage::Export);
    let exported: FxHashSet<&str> = exported.map(|func| &*func.name).collect();
    let mut whole = job.translate(&compiled.output)?;
    for func in whole.functions.values_mut() {
        if func.linkage == Linkage::Export && !exported.contains(&*func.name) {
            func.linkage = Linkage::Weak;
        }
    }
    Ok(whole)
}

/// For a template's or an `inline` variable, clang names the variable in its list of constructors
/// with a pointer of the wrong space. That field only serves linkers, so it is left out.
fn with_plain_constructors(job: &mut Job) -> Result<Module, Error> {
    let as_text: Vec<_> =
        job.to_bitcode().iter().map(|word| word.trim_end_matches("-bc")).collect();
    let text = job.compile_again(&as_text)?.output;
    let mend = |line: &str| {
        if !line.starts_with("@llvm.global_ctors") {
            return line.to_owned();
        }
        let mut entries = line.split(", ptr addrspace(1) @");
        let start = entries.next().unwrap_or_default().to_owned();
        entries.fold(start, |mended, rest| {
            format!("{mended}, ptr null }}{}", rest.split_once('}').map_or("", |(_, after)| after))
        })
    };
    let mended: Vec<_> = String::from_utf8_lossy(&text).lines().map(mend).collect();
    job.translate(mended.join("\n").as_bytes())
}

/// Compiles a little program with `run`, which brings in most of what a first build needs.
pub(crate) fn warm_up(run: fn(ClangRequest) -> ClangAnswer) {
    let text =
        b"kernel void k(global float *x) { for (int i = 0; i < 2; i++) x[get_global_id(i)] *= 2; }";
    let source = Source::new("", text);
    if let Ok(job) = Job::new(Runner::FrontendProcess, &source, &[SPIR]) {
        run(job.request(&[job.builtin_arguments(), &job.to_bitcode()].concat(), None));
    }
}
