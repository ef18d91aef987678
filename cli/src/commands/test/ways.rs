//! The ways in which a test runs, as its header and the flags ask.

use std::path::Path;

use anyhow::{Context, Result};
use clap::ValueEnum;
use trefoil::nir::Target;
use trefoil::{Checks, Engine, Schedule, Setting, Settings};

use super::Header;
use crate::settings::DeviceFlags;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Route {
    /// Through LLVM IR
    Llvm,
    /// Through SPIR-V
    Spirv,
    /// Through LLVM IR, and then out to SPIR-V and back
    Written,
}

impl Route {
    pub fn name(self) -> &'static str {
        match self {
            Self::Llvm => "llvm",
            Self::Spirv => "spirv",
            Self::Written => "written",
        }
    }
}

/// What the command line asks of every test.
pub struct Wishes {
    pub settings: Settings,
    route: Option<Route>,
    /// The settings that a flag gave. Those win over a header's.
    given: Vec<Setting>,
}

impl Wishes {
    pub fn new(flags: &DeviceFlags, route: Option<Route>) -> Result<Self> {
        let mut settings = flags.settings()?;
        // A test is there to try the compiler.
        settings.cache = settings.cache.filter(|_| flags.sets(Setting::Cache));
        Ok(Self { settings, route, given: flags.given().map(|(_, setting, _)| setting).collect() })
    }
}

pub struct Ways {
    pub routes: Vec<Route>,
    targets: Vec<Target>,
    /// Those for [`Route::Written`], to which other things matter than vector widths.
    written_for: Vec<Target>,
    /// Each engine, with the schedule that it runs.
    runners: Vec<(Engine, Schedule)>,
    /// The settings that do not vary.
    base: Settings,
}

impl Ways {
    /// A target's file is looked for in `folder`.
    pub fn of(header: &Header, folder: &Path, wishes: &Wishes) -> Result<Self> {
        let mut base = wishes.settings.clone();
        base.checks = checks(header, base.checks)?;
        let mut targets = targets(header, folder)?;
        let mut written_for = targets.clone();
        if wishes.given.contains(&Setting::Target) || targets.is_empty() {
            targets = vec![base.target.clone()];
            written_for = targets.clone();
        }
        if header.version == 1 && !wishes.given.contains(&Setting::Target) {
            targets = ["scalar32", "vec4"].into_iter().filter_map(Target::builtin).collect();
            written_for = ["scalar32", "tiny"].into_iter().filter_map(Target::builtin).collect();
        }
        let (routes, runners) = (routes(header, wishes.route), runners(header, wishes)?);
        Ok(Self { routes, targets, written_for, runners, base })
    }

    pub fn targets(&self, route: Route) -> &[Target] {
        if route == Route::Written { &self.written_for } else { &self.targets }
    }

    /// The name and the settings of each way on this target.
    pub fn on(&self, target: &Target) -> Vec<(String, Settings)> {
        let way = |&(engine, schedule): &(Engine, Schedule)| {
            let mut settings = self.base.clone();
            (settings.target, settings.engine, settings.schedule) =
                (target.clone(), engine, schedule);
            let order = match schedule {
                Schedule::Order => String::new(),
                Schedule::Reverse => "/reverse".to_owned(),
                Schedule::Random(Some(seed)) => format!("/random:{seed}"),
                _ => "/random".to_owned(),
            };
            (format!("{}/{engine}{order}", target.name), settings)
        };
        self.runners.iter().map(way).collect()
    }
}

fn routes(header: &Header, only: Option<Route>) -> Vec<Route> {
    let mut routes = match (only, &header.routes.0[..]) {
        (Some(only), _) => vec![only],
        // clang 19 has no SPIR-V back end.
        (None, []) if header.version == 1 && cfg!(feature = "llvm-19") => {
            vec![Route::Llvm, Route::Written]
        }
        (None, []) if header.version == 1 => Route::value_variants().to_vec(),
        // The other routes try tools that a user's kernel does not go through.
        (None, []) => vec![Route::Llvm],
        (None, listed) => listed.to_vec(),
    };
    // Written code has no checks, so its optimiser is free to drop a faulty access.
    let can_report = |route| route != Route::Written || header.reports.is_empty();
    routes.retain(|&route| header.takes(route) && can_report(route));
    routes
}

/// Those that are asked for anywhere, and all of them if an expected report needs more.
fn checks(header: &Header, asked: Checks) -> Result<Checks> {
    let names = [vec![asked.to_string()], header.check.0.clone()].concat().join(",");
    let checks: Checks = names.parse().map_err(anyhow::Error::msg).context("`check`")?;
    let expected = || header.reports.iter().map(|report| report.class);
    if expected().all(|class| checks.contains(class)) {
        return Ok(checks);
    }
    let more = if header.check.0.is_empty() { Checks::ALL } else { checks };
    Ok(expected().fold(more, Checks::with))
}

fn targets(header: &Header, folder: &Path) -> Result<Vec<Target>> {
    let target = |name: &String| {
        let (mut settings, file) = (Settings::default(), folder.join(name));
        let is_file = Target::builtin(name).is_none() && file.is_file();
        let value = if is_file { file.to_string_lossy() } else { name.into() };
        settings.set(Setting::Target, &value).context("`targets`")?;
        Ok(settings.target)
    };
    header.targets.0.iter().map(target).collect()
}

fn runners(header: &Header, wishes: &Wishes) -> Result<Vec<(Engine, Schedule)>> {
    let Wishes { settings, given, .. } = wishes;
    let listed = header.schedules.0.iter().map(|name| name.parse().map_err(anyhow::Error::msg));
    let mut schedules = listed.collect::<Result<Vec<Schedule>>>().context("`schedules`")?;
    if schedules.is_empty() || given.contains(&Setting::Schedule) {
        schedules = vec![settings.schedule];
    }
    let mut runners = Vec::new();
    for schedule in schedules {
        if schedule != Schedule::Order {
            // Only the simulator has schedules.
            runners.push((Engine::Sim, schedule));
        } else if given.contains(&Setting::Engine) {
            runners.push((settings.engine, schedule));
        } else {
            runners.extend([(Engine::Sim, schedule), (Engine::Jit, schedule)]);
        }
    }
    Ok(runners)
}
