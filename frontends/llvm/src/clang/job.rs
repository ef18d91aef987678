//! One source's runs of clang. Most sources need one.

use std::fs;
use std::path::{Path, PathBuf};

use trefoil_nir::Module;
use trefoil_quarantine::frontend::{ClangRequest, MemoryFile};

use super::headers::{PlacedHeaders, with_file_name};
use super::includes;
use super::overloads::HiddenBuiltins;
use super::runner::{Ran, Runner};
use crate::options::Options;
use crate::{Compiled, Error, Source, module};

const ALWAYS: &[&str] = &[
    // `-O0` would mark every function `noinline` and so hide the user's own marks.
    "-O1",
    "-disable-llvm-passes",
    "-disable-lifetime-markers",
    // Nothing reads the metadata for aliasing by type, which is much of a large module.
    "-relaxed-aliasing",
    "-xcl",
    "-finclude-default-header",
    "-cl-kernel-arg-info",
    "-D__OPENCL_VERSION__=310",
    "-DCL_VERSION_3_1=310",
];

const INTEL_PREFIX: &str = "intel_sub_group";

pub(super) struct Job<'a> {
    runner: Runner<'a>,
    source: &'a Source<'a>,
    /// The arguments that choose the target.
    target: &'a [&'a str],
    options: Options,
    headers: PlacedHeaders,
    /// The files on disk that the source includes, once clang has run.
    included: Vec<PathBuf>,
    hidden_builtins: Option<HiddenBuiltins>,
    /// Only `opencl-c.h` declares Intel's sub-group functions.
    needs_whole_header: bool,
}

impl<'a> Job<'a> {
    pub fn new(
        runner: Runner<'a>,
        source: &'a Source,
        target: &'a [&'a str],
    ) -> Result<Self, Error> {
        let is_cxx_file =
            Path::new(source.name).extension().is_some_and(|it| it.eq_ignore_ascii_case("clcpp"));
        let language = if is_cxx_file { "-cl-std=CLC++2021" } else { "" };
        let options = Options::parse(&format!("{language} {}", source.options))?;
        let headers = PlacedHeaders::new(source.headers, &runner.folder())?;
        Ok(Self {
            runner,
            source,
            target,
            options,
            headers,
            included: vec![],
            hidden_builtins: None,
            needs_whole_header: false,
        })
    }

    /// Compiles the source. `output` has the arguments that say to what.
    pub fn compile(&mut self, output: &[&str]) -> Result<Compiled<Vec<u8>>, Error> {
        let mut ran = self.run(&[self.builtin_arguments(), output].concat(), None);
        self.included = std::mem::take(&mut ran.included);
        let mut compiled = ran.compiled();

        if !self.options.is_cxx && self.mentions(&["overloadable"]) {
            self.hidden_builtins = self.find_hidden_builtins();
        }
        // Few programs that name these use them, and reading the whole header is slow.
        self.needs_whole_header = matches!(&compiled, Err(Error::Compile(log))
            if log.contains(INTEL_PREFIX) || self.mentions(&[INTEL_PREFIX]));
        if self.needs_whole_header {
            self.hidden_builtins = None;
        }
        if self.hidden_builtins.is_some() || self.needs_whole_header {
            compiled = self.compile_again(output);
        }
        Ok(Compiled { dependencies: self.dependencies(), ..compiled? })
    }

    /// Compiles the source with what [`Self::compile`] has learnt about it.
    pub fn compile_again(&mut self, output: &[&str]) -> Result<Compiled<Vec<u8>>, Error> {
        let arguments = [self.builtin_arguments(), output].concat();
        loop {
            let declarations = self.hidden_builtins.as_ref().map(HiddenBuiltins::header);
            let compiled = self.run(&arguments, declarations).compiled();
            let (Err(Error::Compile(log)), Some(hidden)) = (&compiled, &mut self.hidden_builtins)
            else {
                return compiled;
            };
            if !hidden.drop_replaced(log) {
                return compiled;
            }
        }
    }

    /// Whether one of `words` is anywhere in the source, its options or the files that it includes.
    pub fn mentions(&self, words: &[&str]) -> bool {
        self.any_text(|text| words.iter().any(|word| text.contains(word)))
    }

    /// Whether `test` holds for the source, its options or a file that it includes.
    pub fn any_text(&self, test: impl Fn(&str) -> bool) -> bool {
        let holds = |text: &[u8]| test(&String::from_utf8_lossy(text));
        holds(self.source.text)
            || holds(self.source.options.as_bytes())
            || self.source.headers.iter().any(|header| holds(header.text))
            || self.included.iter().any(|file| fs::read(file).is_ok_and(|text| holds(&text)))
    }

    pub fn is_cxx(&self) -> bool {
        self.options.is_cxx
    }

    /// The arguments that ask for bitcode, with as much debug information as is wanted.
    pub fn to_bitcode(&self) -> Vec<&'static str> {
        let debug = match self.source.wants_symbols {
            true => "-debug-info-kind=standalone",
            false => "-debug-info-kind=line-tables-only",
        };
        [super::TO_BITCODE, &[debug]].concat()
    }

    /// Translates what clang has made of the source.
    pub fn translate(&self, output: &[u8]) -> Result<Module, Error> {
        let hidden = self.hidden_builtins.as_ref();
        let prototypes = hidden.map(|hidden| hidden.prototypes.clone()).unwrap_or_default();
        module::translate(output, Some(&prototypes), self.source.wants_symbols)
    }

    fn find_hidden_builtins(&self) -> Option<HiddenBuiltins> {
        // A source that cannot be preprocessed has already given its errors.
        let preprocessed = self.run(&["-E", "-w"], None).compiled().ok()?.output;
        let hidden = HiddenBuiltins::find(&String::from_utf8_lossy(&preprocessed));
        (!hidden.is_empty()).then_some(hidden)
    }

    /// In C++ any function is an overload, so there clang reads the declarations of all built-ins.
    pub fn builtin_arguments(&self) -> &'static [&'static str] {
        if self.options.is_cxx {
            // Work-items cannot wait for each other, and the guard would be an atomic byte.
            &["-fno-threadsafe-statics"]
        } else if self.needs_whole_header {
            // The header hides the block functions of images behind this, which OpenCL C 1.2 lacks.
            &["-D__opencl_c_images=1"]
        } else {
            &["-fdeclare-opencl-builtins"]
        }
    }

    fn run(&self, own_arguments: &[&str], declarations: Option<String>) -> Ran {
        self.runner.run(self.request(own_arguments, declarations))
    }

    /// `declarations` is a header to read before the source.
    pub fn request(&self, own_arguments: &[&str], declarations: Option<String>) -> ClangRequest {
        let folder = self.runner.folder();
        let mut request = ClangRequest {
            arguments: self.target.iter().chain(own_arguments).map(|&word| word.into()).collect(),
            files: self.headers.files.clone(),
        };
        if let Some(declarations) = declarations {
            let name = format!("{folder}/declarations.h");
            request.arguments.extend(["-include".to_owned(), name.clone()]);
            request.files.push(MemoryFile { name, contents: declarations.into() });
        }
        request.arguments.extend(self.common_arguments());
        // clang looks beside a file first for what it includes, so the source lies alone.
        let name = format!("{folder}/source/<source>");
        request.arguments.extend(["-o", "-", &name].map(String::from));
        request.files.push(MemoryFile { name, contents: self.text() });
        request
    }

    fn common_arguments(&self) -> Vec<String> {
        let mut arguments = Vec::from_iter(ALWAYS.iter().map(|&word| word.to_owned()));
        arguments.extend(extension_arguments(self.source.extensions));
        arguments.extend(self.headers.arguments.iter().cloned());
        let beside_source = self.source_folder().unwrap_or(Path::new("."));
        arguments.extend(["-iquote".to_owned(), beside_source.display().to_string()]);
        arguments.extend(self.options.arguments.iter().cloned());
        arguments.extend(["-I", "."].map(String::from));
        arguments
    }

    fn text(&self) -> Vec<u8> {
        // It comes after clang's own headers, which know no version above 300.
        const AS_3_1: &[u8] = b"#undef __OPENCL_C_VERSION__\n#define __OPENCL_C_VERSION__ 310\n";
        let text = with_file_name(self.source.name, self.source.text);
        if self.options.is_3_1 { [AS_3_1, &text].concat() } else { text }
    }

    fn source_folder(&self) -> Option<&Path> {
        Path::new(self.source.name).parent().filter(|folder| folder.is_dir())
    }

    fn dependencies(&self) -> Vec<PathBuf> {
        let searched = self.options.folders.iter().map(PathBuf::as_path);
        includes::with_rivals(&self.included, searched.chain(self.source_folder()))
    }
}

fn extension_arguments(extensions: &[&str]) -> Vec<String> {
    let enabled: String = extensions.iter().map(|name| format!(",+{name}")).collect();
    let mut arguments = vec![format!("-cl-ext=-all{enabled}")];
    // clang defines macros only for the extensions that it knows, and for features only in OpenCL C
    // 3.0. But every version has the extensions, and they build on these features.
    let is_in_every_version = |name: &str| {
        name.starts_with("cl_")
            || name.contains("_integer_dot_product")
            || name.contains("_kernel_clock_")
            || name.starts_with("__opencl_c_ext_")
            || name == "__opencl_c_subgroups"
    };
    let macros = extensions.iter().filter(|name| is_in_every_version(name));
    arguments.extend(macros.map(|name| format!("-D{name}=1")));
    if !extensions.contains(&"__opencl_c_images") {
        arguments.push("-U__IMAGE_SUPPORT__".to_owned());
    }
    arguments
}
