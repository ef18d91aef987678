//! The files of a program, and the flags that reach the compiler.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;
use trefoil::nir::Kernel;
use trefoil::{Device, Format, Source, Unit, UnitKind};

use crate::launch::Declarations;
use crate::output;

#[derive(Args)]
pub struct Input {
    /// The program: .cl, .clcpp, .comp, .vert, .frag, .spv, .spvasm, .ll, .bc or .nir. Several files
    /// are linked
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
    /// Search a folder for included files
    #[arg(short = 'I', value_name = "FOLDER")]
    includes: Vec<String>,
    /// OpenCL build options, such as -cl-std=CL3.0
    #[arg(long, allow_hyphen_values = true)]
    options: Vec<String>,
    /// Set a specialisation constant of GLSL or SPIR-V, by its id or name
    #[arg(long = "spec", value_name = "ID=VALUE", value_parser = name_and_value)]
    constants: Vec<(String, String)>,
}

impl Input {
    /// Compiles and links the files. Warnings go to standard error.
    pub fn compile(&self, device: &Device) -> Result<Unit> {
        let unit = self.link(device, false)?;
        output::note(unit.warnings());
        Ok(unit)
    }

    /// What the files say of the arguments of a kernel that is no shader.
    pub fn declarations(&self, device: &Device, kernel: &Kernel) -> Declarations {
        let text = || self.files.iter().flat_map(fs::read).flatten().collect();
        Declarations::of([kernel], || self.link(device, true).ok(), text)
    }

    fn link(&self, device: &Device, wants_symbols: bool) -> Result<Unit> {
        let options = self.build_options()?;
        let compile = |file: &PathBuf| self.compile_file(device, file, &options, wants_symbols);
        let mut units = self.files.iter().map(compile).collect::<Result<Vec<_>>>()?;
        // One file stays exactly as its frontend made it.
        Ok(match units.len() {
            1 => units.remove(0),
            _ => Unit::link(units, UnitKind::Executable)?,
        })
    }

    /// The paths as they were given.
    pub fn paths(&self) -> &[PathBuf] {
        &self.files
    }

    /// Compiles one file as a program of its own. The flags come after `own_options`.
    pub fn compile_alone(&self, device: &Device, file: &Path, own_options: &str) -> Result<Unit> {
        self.compile_file(device, file, &format!("{own_options} {}", self.build_options()?), false)
    }

    fn compile_file(
        &self,
        device: &Device,
        path: &Path,
        options: &str,
        wants_symbols: bool,
    ) -> Result<Unit> {
        let name = path.to_string_lossy();
        let format = format_of(path)?;
        let bytes = read(path)?;
        let mut source = Source::new(&name, format, &bytes);
        (source.options, source.specialization_text) = (options, &self.constants);
        source.wants_symbols = wants_symbols;
        Ok(device.compile(&source)?)
    }

    fn build_options(&self) -> Result<String> {
        let defines = self.defines.iter().flat_map(|definition| ["-D", definition]);
        let includes = self.includes.iter().flat_map(|folder| ["-I", folder]);
        Ok(format!("{} {}", shlex::try_join(defines.chain(includes))?, self.options.join(" ")))
    }
}

pub fn format_of(path: &Path) -> Result<Format> {
    Format::of_file(path).with_context(|| {
        format!(
            "{}: a program's name ends in .cl, .clcpp, .comp, .vert, .frag, .spv, .spvasm, .ll, .bc \
             or .nir",
            path.display()
        )
    })
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

/// In a folder, a `.glsl` file that names no stage is taken to be one that others include.
pub fn is_only_included(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "glsl")
        && Format::of_file(&path.with_extension("")).is_none()
}

pub fn name_and_value(text: &str) -> Result<(String, String)> {
    let (name, value) = text.split_once('=').context("the `=` is missing")?;
    Ok((name.to_owned(), value.to_owned()))
}

/// Adds `path` if it is a file, and otherwise the `wanted` files under it, in order of name.
/// Links to folders are not followed, since they may form a cycle.
pub fn collect(
    path: &Path,
    wanted: fn(&Path) -> bool,
    files: &mut Vec<PathBuf>,
) -> std::io::Result<()> {
    if !fs::metadata(path)?.is_dir() {
        files.push(path.to_owned());
        return Ok(());
    }
    let mut entries = fs::read_dir(path)?.collect::<Result<Vec<_>, _>>()?;
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries {
        let path = entry.path();
        if entry.file_type()?.is_dir() {
            collect(&path, wanted, files)?;
        } else if wanted(&path) {
            files.push(path);
        }
    }
    Ok(())
}
