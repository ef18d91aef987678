//! The programs that a test's launches run.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use trefoil::nir::{ArgKind, Builtin, Function, Op, Target};
use trefoil::{Format, Source, Unit, UnitKind};

use super::find;
use super::header::{Header, LaunchEntry};
use super::ways::Route;
use crate::input;
use crate::launch::Declarations;

/// All that decides what is compiled.
#[derive(PartialEq)]
pub struct Recipe {
    files: Vec<(PathBuf, Format)>,
    options: String,
    constants: Vec<(String, String)>,
}

impl Recipe {
    /// That of one launch of the test in `file`.
    pub fn of(file: &Path, header: &Header, launch: &LaunchEntry) -> Result<Self> {
        let folder = file.parent().unwrap_or(Path::new(""));
        let listed = if launch.source.0.is_empty() { &header.source.0 } else { &launch.source.0 };
        let mut files = Vec::new();
        for path in listed.iter().map(|name| folder.join(name)) {
            files.push((path.clone(), input::format_of(&path)?));
        }
        if files.is_empty() {
            files.push(own_source(file)?);
        }

        let mut options = launch.options.as_ref().unwrap_or(&header.options).clone();
        for include in &header.include.0 {
            options +=
                &format!(" -I {}", shlex::try_quote(&folder.join(include).to_string_lossy())?);
        }
        let constants =
            launch.spec.as_ref().unwrap_or(&header.spec).0.clone().into_iter().collect();
        Ok(Self { files, options, constants })
    }

    /// `opencl_c` is the format that OpenCL C is compiled as.
    fn compile(&self, opencl_c: Format, wants_symbols: bool) -> Result<Unit> {
        let mut units = Vec::new();
        for (path, format) in &self.files {
            let (name, bytes) = (path.to_string_lossy(), input::read(path)?);
            let format = if *format == Format::OpenClC { opencl_c } else { *format };
            let mut source = Source::new(&name, format, &bytes);
            (source.options, source.specialization_text) = (&self.options, &self.constants);
            source.wants_symbols = wants_symbols;
            units.push(Unit::compile(&source)?);
        }
        Ok(match units.len() {
            1 => units.remove(0),
            _ => Unit::link(units, UnitKind::Executable)?,
        })
    }
}

/// The source of a test that names none: the file itself, or the one that it is named after.
fn own_source(file: &Path) -> Result<(PathBuf, Format)> {
    if !find::is_toml(file) {
        let is_shader = Format::of_file(file) == Some(Format::Glsl);
        return Ok((file.to_owned(), if is_shader { Format::Glsl } else { Format::OpenClC }));
    }
    let beside = find::source_beside(file).and_then(|path| Some((Format::of_file(&path)?, path)));
    let (format, path) = beside
        .context("the test needs `source = \"FILE\"`, or a name such as `sort.cl.test.toml`")?;
    Ok((path, format))
}

pub struct Program {
    pub recipe: Recipe,
    /// Of OpenCL C's routes only the first keeps the arguments' types, so all get their values by it.
    pub direct: Unit,
    pub declarations: Declarations,
}

impl Program {
    pub fn compile(recipe: Recipe) -> Result<Self> {
        let direct = recipe.compile(Format::OpenClC, false)?;
        let kernels = direct.module().kernels.iter();
        let declarations = Declarations::of(
            kernels.filter(|kernel| direct.interface(&kernel.name).is_none()),
            || recipe.compile(Format::OpenClC, true).ok(),
            || recipe.files.iter().flat_map(|(path, _)| input::read(path)).flatten().collect(),
        );
        Ok(Self { recipe, direct, declarations })
    }

    /// Only OpenCL C has more than one route.
    pub fn has_routes(&self) -> bool {
        self.recipe.files.iter().any(|&(_, format)| format == Format::OpenClC)
    }

    /// The SPIR-V writer refuses images, samplers, sub-groups and `printf`.
    pub fn takes(&self, route: Route) -> bool {
        if route != Route::Written || !self.has_routes() {
            return true;
        }
        let module = self.direct.module();
        let mut kinds = module.kernels.iter().flat_map(|kernel| &kernel.args).map(|arg| arg.kind);
        let is_refused = |op: Op| op == Op::Builtin(Builtin::Printf) || op.concerns_sub_group();
        let has_refused = |func: &Function| func.insts().any(|inst| is_refused(func.op(inst)));
        !kinds.any(|kind| matches!(kind, ArgKind::Image(_) | ArgKind::Sampler))
            && !module.functions.values().any(has_refused)
    }

    /// Only [`Route::Written`] depends on the target.
    pub fn by(&self, route: Route, target: &Target) -> Result<Unit> {
        match route {
            Route::Spirv if self.has_routes() => {
                self.recipe.compile(Format::OpenClCViaSpirV, false)
            }
            Route::Written if self.has_routes() => {
                let module = self.direct.to_spirv(target)?;
                Ok(Unit::compile(&Source::new("written", Format::SpirV, &module))?)
            }
            _ => Ok(self.direct.clone()),
        }
    }
}
