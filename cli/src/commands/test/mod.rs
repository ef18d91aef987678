//! `trefoil test`. The format of a test is in `docs/testing.md`.

mod case;
mod expect;
mod header;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{iter, thread};

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use trefoil::nir::Target;
use trefoil::{Engine, Format, Setting, Settings};

pub use self::header::Header;
use super::success_if;
use crate::settings::DeviceFlags;
use crate::{input, output};

#[derive(Args)]
#[command(after_help = "With --engine, --target or --route, tests run on that one alone.")]
pub struct Test {
    /// Test files, or folders to search for them
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// How OpenCL C reaches the IR
    #[arg(long, value_enum)]
    route: Option<Route>,
    #[command(flatten)]
    device: DeviceFlags,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
enum Route {
    /// Through LLVM IR
    Llvm,
    /// Through SPIR-V
    Spirv,
    /// Through LLVM IR, and then out to SPIR-V and back
    Written,
}

impl Route {
    fn name(self) -> &'static str {
        match self {
            Self::Llvm => "llvm",
            Self::Spirv => "spirv",
            Self::Written => "written",
        }
    }
}

/// The ways in which each test runs.
struct Matrix {
    routes: Vec<Route>,
    targets: Vec<Target>,
    /// As many targets for [`Route::Written`], to which other things matter than vector widths.
    written_for: Vec<Target>,
    engines: Vec<Engine>,
    /// The settings that do not vary.
    base: Settings,
}

impl Test {
    pub fn execute(self) -> Result<ExitCode> {
        let matrix = self.matrix()?;
        let mut files = Vec::new();
        for path in &self.paths {
            input::collect(path, is_test, &mut files)
                .with_context(|| format!("cannot read {}", path.display()))?;
        }
        ensure!(
            !files.is_empty(),
            "no test was found: a test's name ends in .cl, .comp, .vert or .frag"
        );

        let (next, passed) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let work = || {
            for file in iter::from_fn(|| files.get(next.fetch_add(1, Ordering::Relaxed))) {
                passed.fetch_add(run_and_tell(file, &matrix).into(), Ordering::Relaxed);
            }
        };
        thread::scope(|scope| {
            for _ in 1..matrix.base.threads.get().min(files.len()) {
                scope.spawn(work);
            }
            work();
        });

        let (passed, total) = (passed.into_inner(), files.len());
        let ways = matrix.routes.len() * matrix.targets.len() * matrix.engines.len();
        output::print(format_args!(
            "{passed} of {total} tests passed, each in up to {ways} way(s)\n"
        ))?;
        Ok(success_if(passed == total))
    }

    fn matrix(&self) -> Result<Matrix> {
        let mut base = self.device.settings()?;
        // A test is there to try the compiler.
        base.cache = base.cache.filter(|_| self.device.sets(Setting::Cache));
        let mut routes = Route::value_variants().to_vec();
        // clang 19 has no SPIR-V back end.
        routes.retain(|&route| route != Route::Spirv || !cfg!(feature = "llvm-19"));
        let mut matrix = Matrix {
            routes: self.route.map_or(routes, |route| vec![route]),
            targets: ["scalar32", "vec4"].into_iter().filter_map(Target::builtin).collect(),
            written_for: ["scalar32", "tiny"].into_iter().filter_map(Target::builtin).collect(),
            engines: vec![Engine::Sim, Engine::Jit],
            base,
        };
        if self.device.sets(Setting::Target) {
            matrix.targets = vec![matrix.base.target.clone()];
            matrix.written_for = matrix.targets.clone();
        }
        if self.device.sets(Setting::Engine) {
            matrix.engines = vec![matrix.base.engine];
        }
        Ok(matrix)
    }
}

fn is_test(path: &Path) -> bool {
    matches!(Format::of_file(path), Some(Format::OpenClC | Format::Glsl))
        && !input::is_only_included(path)
}

/// Runs one test, prints the verdict, and says whether it passed.
fn run_and_tell(file: &Path, matrix: &Matrix) -> bool {
    let failures = case::run(file, matrix).unwrap_or_else(|error| vec![format!("{error:#}")]);
    let verdict = if failures.is_empty() { "ok  " } else { "FAIL" };
    let lines = failures.iter().flat_map(|failure| failure.lines());
    let details: String = lines.map(|line| format!("       {line}\n")).collect();
    let told = output::print(format_args!("{verdict} {}\n{details}", file.display()));
    failures.is_empty() && told.is_ok()
}
