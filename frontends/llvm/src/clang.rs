//! OpenCL C, compiled by clang in a child process.

use std::io::{Seek, Write};
use std::path::{Component, Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use tempfile::TempDir;
use trefoil_nir::Module;
use trefoil_quarantine::read_back;

use crate::options::clang_arguments;
use crate::{Error, includes, module};

/// What clang's SPIR-V back end needs leave to use, for the built-ins of some OpenCL extensions.
const SPIRV_EXTENSIONS: &[&str] =
    &["SPV_KHR_bit_instructions", "SPV_KHR_integer_dot_product", "SPV_KHR_subgroup_rotate"];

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
    /// The relative path that `#include` finds it by.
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

/// An installed clang of the same major version as the linked LLVM.
#[derive(Clone, Debug)]
pub struct Clang {
    path: PathBuf,
}

impl Clang {
    /// Looks at `CLANG_PATH`, then along `PATH`, then in the folder of Debian's LLVM packages.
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
        path.map(|path| Self { path }).ok_or(Error::ClangNotFound { version })
    }

    /// Where the executable is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Compiles `source` to unoptimised LLVM IR and translates that.
    pub fn to_nir(&self, source: &Source) -> Result<Compiled<Module>, Error> {
        let route = [
            "-triple=spir64-unknown-unknown",
            "-debug-info-kind=line-tables-only",
            // Keeps file names as they were given, rather than relative to the current folder.
            "-fdebug-compilation-dir=.",
            "-emit-llvm-bc",
        ];
        let Compiled { output, warnings, dependencies } = self.compile(source, &route)?;
        Ok(Compiled { output: module::translate(&output)?, warnings, dependencies })
    }

    /// Compiles `source` with clang's SPIR-V back end, unoptimised.
    ///
    /// That back end keeps neither source lines nor the declared types of pointer arguments.
    pub fn to_spirv(&self, source: &Source) -> Result<Compiled<Vec<u8>>, Error> {
        if cfg!(feature = "llvm-19") {
            return Err(Error::Compile("clang 19 has no SPIR-V back end".to_owned()));
        }
        // Under C99's rule the back end would drop the body of a plain `inline` function.
        let route = ["-triple=spirv64-unknown-unknown", "-fgnu89-inline", "-emit-obj"];
        let extensions = ["-mllvm", &format!("-spirv-ext=+{}", SPIRV_EXTENSIONS.join(",+"))];
        self.compile(source, &[&route[..], &extensions].concat())
    }

    fn compile(&self, source: &Source, route: &[&str]) -> Result<Compiled<Vec<u8>>, Error> {
        let options = clang_arguments(source.options)?;
        let mut command = Command::new(&self.path);
        command.arg("-cc1").args(route);
        // `-O0` would mark every function `noinline` and so hide the user's own marks.
        command.args(["-O1", "-disable-llvm-passes", "-disable-lifetime-markers"]);
        command.args(["-x", "cl", "-finclude-default-header", "-fdeclare-opencl-builtins"]);
        command.args(["-cl-kernel-arg-info", "-D__OPENCL_VERSION__=300"]);
        command.args(extension_arguments(source.extensions));

        let headers = write_headers(source.headers)?;
        if let Some(folder) = &headers {
            command.arg("-iquote").arg(folder.path()).arg("-I").arg(folder.path());
        }
        let here = Path::new(".");
        let beside = Path::new(source.name).parent().filter(|folder| folder.is_dir());
        command.arg("-iquote").arg(beside.unwrap_or(here));
        let included = tempfile::NamedTempFile::new()?;
        command.arg("-header-include-file").arg(included.path());
        // Given `-`, clang would look for includes in the current folder before any other.
        let input = if Path::new("/dev/fd").is_dir() { "/dev/fd/0" } else { "-" };
        command.args(&options).arg("-I").arg(here).args(["-o", "-", input]);
        let mut compiled = run(command, &with_file_name(source.name, source.text))?;

        let mut files = includes::listed_in(&fs::read(included.path())?);
        files.retain(|file| headers.as_ref().is_none_or(|folder| !file.starts_with(folder.path())));
        compiled.dependencies =
            includes::with_rivals(&files, includes::folders(&options).chain(beside));
        Ok(compiled)
    }
}

fn major_version(clang: &Path) -> Option<u32> {
    let mut command = Command::new(clang);
    command.arg("-dumpversion");
    String::from_utf8_lossy(&run(command, b"").ok()?.output).split('.').next()?.trim().parse().ok()
}

fn extension_arguments(extensions: &[&str]) -> Vec<String> {
    let enabled: String = extensions.iter().map(|name| format!(",+{name}")).collect();
    let mut arguments = vec![format!("-cl-ext=-all{enabled}")];
    // clang defines macros only for the extensions that it knows, and for features only in OpenCL C
    // 3.0. Those of the dot products belong to an extension, which every version has.
    let is_extension =
        |name: &str| name.starts_with("cl_") || name.contains("_integer_dot_product");
    let macros = extensions.iter().filter(|name| is_extension(name));
    arguments.extend(macros.map(|name| format!("-D{name}=1")));
    if !extensions.contains(&"__opencl_c_images") {
        arguments.push("-U__IMAGE_SUPPORT__".to_owned());
    }
    arguments
}

/// Makes diagnostics and line tables speak of `name`, wherever clang reads the text from.
fn with_file_name(name: &str, text: &[u8]) -> Vec<u8> {
    let name = name.replace('\\', r"\\").replace('"', "\\\"").replace(['\n', '\r'], " ");
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    [format!("#line 1 \"{name}\"\n").as_bytes(), text].concat()
}

fn write_headers(headers: &[Header]) -> Result<Option<TempDir>, Error> {
    if headers.is_empty() {
        return Ok(None);
    }
    let folder = tempfile::Builder::new().prefix("trefoil-headers").tempdir()?;
    // Of two headers with one name the first counts, so it is written last.
    for Header { name, text } in headers.iter().rev() {
        let stays_inside = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        if name.is_empty() || !Path::new(name).components().all(stays_inside) {
            return Err(Error::Compile(format!(
                "header name `{name}` is not a plain relative path"
            )));
        }
        let path = folder.path().join(name);
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        fs::write(path, with_file_name(name, text))?;
    }
    Ok(Some(folder))
}

fn run(mut command: Command, input: &[u8]) -> Result<Compiled<Vec<u8>>, Error> {
    // A file rather than a pipe: writing to a child that has died would raise SIGPIPE in the host.
    let mut stdin = tempfile::tempfile()?;
    stdin.write_all(input)?;
    stdin.rewind()?;
    let (mut stdout, mut stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    // A host that ignores `SIGCHLD`, or reaps every child, leaves no status. The wait still lasts
    // until clang has ended, and clang writes no output if it fails.
    let status = command.env("LLVM_DISABLE_SYMBOLIZATION", "1").spawn()?.wait().ok();

    let output = read_back(&mut stdout)?;
    let diagnostics = String::from_utf8_lossy(&read_back(&mut stderr)?).into_owned();
    match status.map_or(Some(output.is_empty().into()), |status| status.code()) {
        Some(0) => Ok(Compiled { output, warnings: diagnostics, dependencies: vec![] }),
        Some(1) => Err(Error::Compile(diagnostics.trim_end().to_owned())),
        _ => {
            let cause = diagnostics.lines().take_while(|line| !line.starts_with("PLEASE submit"));
            let cause: String = cause.map(|line| format!("\n{line}")).collect();
            let status = status.map(|status| format!(" ({status})")).unwrap_or_default();
            Err(Error::Compile(format!("clang crashed on this input{status}{cause}")))
        }
    }
}
