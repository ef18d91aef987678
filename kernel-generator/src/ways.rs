//! The ways in which a kernel can be compiled and run.

use std::fmt;
use std::num::NonZeroUsize;

use anyhow::{Context, Result};
use trefoil::nir::Target;
use trefoil::{Checks, Cpu, Engine, Format, Setting, Settings, Source, Unit};

use crate::case::Case;

/// How OpenCL C reaches the IR.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Route {
    Llvm,
    Spirv,
    /// Through LLVM IR, out to SPIR-V for the target of this name, and back.
    Written(&'static str),
}

/// All that decides what a source compiles to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Compilation {
    route: Route,
    optimize: bool,
}

impl Compilation {
    pub fn suits(self, case: &Case) -> bool {
        // Unoptimised code keeps every pointer in memory, from where it may reach the next window.
        let has_exact_bounds = self.optimize || !case.may_stray();
        has_exact_bounds && (self.route == Route::Llvm || !case.needs_llvm_route())
    }

    pub fn compile(self, text: &str) -> Result<Unit> {
        let format = match self.route {
            Route::Llvm | Route::Written(_) => Format::OpenClC,
            Route::Spirv => Format::OpenClCViaSpirV,
        };
        let level = if self.optimize { "" } else { "-cl-opt-disable" };
        let options = format!("-cl-std=CL3.0 -ffp-contract=off -w {level}");
        let mut source = Source::new("random.cl", format, text.as_bytes());
        source.options = &options;
        let unit = Unit::compile(&source)?;
        let Route::Written(target) = self.route else { return Ok(unit) };
        let module = unit.to_spirv(&Target::builtin(target).context("no such target")?)?;
        Ok(Unit::compile(&Source::new("written", Format::SpirV, &module))?)
    }
}

#[derive(Clone, Copy)]
pub struct Way {
    pub compilation: Compilation,
    engine: Engine,
    target: &'static str,
    cpu: Cpu,
    checks: Checks,
}

impl Way {
    /// The way that does the least to a kernel.
    pub const REFERENCE: Self = Self {
        compilation: Compilation { route: Route::Llvm, optimize: false },
        engine: Engine::Sim,
        target: "scalar32",
        cpu: Cpu::Host,
        checks: Checks::BOUNDS,
    };

    /// The simulator and the JIT, both optimised, and one further way. The lengths of the cycles
    /// have no common factor, so that every combination comes up.
    pub fn in_turn(turn: u64) -> Vec<Self> {
        fn cycle<T: Copy>(choices: &[T], turn: u64) -> T {
            choices[turn as usize % choices.len()]
        }
        let target = |ahead| cycle(Target::BUILTIN_NAMES, turn + ahead);
        let checks = cycle(&[Checks::BOUNDS, Checks::OFF, Checks::ALL], turn);
        let cpu = cycle(&[Cpu::Host, Cpu::Avx2, Cpu::Host, Cpu::Sse2, Cpu::Avx2], turn);
        let way = |route, optimize, engine, target| Self {
            compilation: Compilation { route, optimize },
            engine,
            target,
            cpu,
            checks,
        };
        let further = [
            way(Route::Spirv, true, Engine::Sim, target(2)),
            way(Route::Llvm, false, Engine::Jit, target(2)),
            way(Route::Spirv, false, Engine::Sim, target(2)),
            way(Route::Written("tiny"), turn.is_multiple_of(2), Engine::Sim, target(2)),
            way(Route::Spirv, true, Engine::Jit, target(2)),
            way(Route::Llvm, false, Engine::Sim, target(2)),
            way(Route::Written("scalar32"), true, Engine::Sim, target(2)),
        ];
        vec![
            Self { checks: Checks::BOUNDS, ..way(Route::Llvm, true, Engine::Sim, target(0)) },
            way(Route::Llvm, true, Engine::Jit, target(1)),
            cycle(&further, turn),
        ]
    }

    /// Both engines on each target. The checks, and whether code is optimised, change with the turn.
    pub fn on_targets(targets: &[&'static str], turn: u64) -> Vec<Self> {
        let checks = [Checks::BOUNDS, Checks::OFF, Checks::ALL][turn as usize % 3];
        let simulated = Compilation { route: Route::Llvm, optimize: turn % 4 != 3 };
        let compiled = Compilation { optimize: true, ..simulated };
        let both = |&target| {
            let way = Self { target, checks, compilation: simulated, ..Self::REFERENCE };
            [way, Self { engine: Engine::Jit, compilation: compiled, ..way }]
        };
        targets.iter().flat_map(both).collect()
    }

    /// Enough turns for each route, target and processor to come up.
    pub fn all() -> Vec<Self> {
        (0..7).flat_map(Self::in_turn).collect()
    }

    /// Whether the kernel's results are promised in this way, and cheap to get.
    pub fn suits(self, case: &Case) -> bool {
        let is_unsafe = case.may_stray() && self.checks == Checks::OFF;
        // With the race check's probes around each atomic, the JIT may compile for many seconds.
        let is_slow = case.has_locks() && self.engine == Engine::Jit && self.checks == Checks::ALL;
        self.compilation.suits(case) && !is_unsafe && !is_slow
    }

    pub fn settings(self) -> Result<Settings> {
        let mut settings = Settings::default();
        settings.set(Setting::Target, self.target)?;
        (settings.engine, settings.cpu, settings.checks) = (self.engine, self.cpu, self.checks);
        (settings.threads, settings.cache) = (NonZeroUsize::MIN, None);
        Ok(settings)
    }
}

impl fmt::Display for Way {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { compilation: Compilation { route, optimize }, engine, target, cpu, checks } =
            self;
        let level = if *optimize { "optimised" } else { "unoptimised" };
        write!(f, "{route:?} {level} --engine {engine} --target {target} --check {checks}")?;
        if *engine == Engine::Jit {
            write!(f, " --cpu {cpu}")?;
        }
        Ok(())
    }
}
