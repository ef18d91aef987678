//! What a user can choose, by flag or by environment variable.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;
use std::{env, fs, thread};

use strum::{Display, EnumString, VariantNames};
use trefoil_nir::Target;

use crate::{Checks, Error, KernelPatterns, Log, Schedule, Suppressions};

/// What runs the kernels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Engine {
    /// The simulator at first, and the JIT once a kernel has enough work to repay compiling it.
    #[default]
    Auto,
    /// The SIMT simulator.
    Sim,
    /// Machine code, vectorised across work-items.
    Jit,
}

/// A limit on the instructions that the JIT uses. Results do not depend on it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Cpu {
    /// All that the host has.
    #[default]
    Host,
    /// On x86-64, nothing beyond AVX2.
    Avx2,
    /// On x86-64, nothing beyond SSE2.
    Sse2,
}

/// What the OpenCL driver says that the device is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum DeviceType {
    /// `CL_DEVICE_TYPE_GPU`, which most programs ask for.
    #[default]
    Gpu,
    /// `CL_DEVICE_TYPE_CPU`.
    Cpu,
}

/// Where the Vulkan driver departs from what it would do by itself.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct VulkanChoices {
    /// The device passes for one that can draw, for programs that take no other.
    pub claims_graphics: bool,
    /// An access outside a buffer is reported even if the program has asked for robust access.
    pub reports_robust_access: bool,
}

/// How a [`Device`](crate::Device) compiles and runs kernels.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// What runs the kernels.
    pub engine: Engine,
    /// Which faults are caught.
    pub checks: Checks,
    /// The GPU that is simulated.
    pub target: Target,
    /// The most threads that run kernels at one time.
    pub threads: NonZeroUsize,
    /// The instructions that the JIT may use.
    pub cpu: Cpu,
    /// The folder that compiled code is kept in from one process to the next.
    pub cache: Option<PathBuf>,
    /// The most bytes that it may hold.
    pub cache_size: u64,
    /// What the driver says that the device is.
    pub device_type: DeviceType,
    /// How many devices the driver offers. They share the threads.
    pub devices: NonZeroUsize,
    /// A file that each report is added to as a line of JSON, as well as going to standard error.
    pub report_log: Option<PathBuf>,
    /// The reports that are not wanted.
    pub suppressions: Suppressions,
    /// How long one launch may run.
    pub timeout: Option<Duration>,
    /// A file that each launch adds its [`Profile`](crate::Profile) to, as a line of JSON. With
    /// one, kernels run on the simulator.
    pub profile_log: Option<PathBuf>,
    /// Which times, tiers and hits of the cache are written to standard error.
    pub log: Log,
    /// The kernels that get [`Self::checks`]. Others get only what that has of [`Checks::BOUNDS`].
    pub checked_kernels: KernelPatterns,
    /// A folder that gets each program's source, under the name that reports then use.
    pub keep_sources: Option<PathBuf>,
    /// The order of work-groups, sub-groups and atomics. With another than the default, kernels
    /// run on the simulator.
    pub schedule: Schedule,
    /// The global id of a work-item whose lines and assignments go to standard output. With one,
    /// kernels run unoptimised on the simulator, on one thread.
    pub trace: Option<[u64; 3]>,
    /// The socket of `trefoil debug`, which sets this. Kernels then run as for a trace.
    pub debugger: Option<PathBuf>,
    /// What only the Vulkan driver reads.
    pub vulkan: VulkanChoices,
}

/// Names a field of [`Settings`], for setting it from text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::VariantArray)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Setting {
    Engine,
    Check,
    Target,
    Threads,
    Cpu,
    Cache,
    CacheSize,
    DeviceType,
    ReportLog,
    Suppress,
    Timeout,
    ProfileLog,
    Log,
    Devices,
    CheckKernels,
    KeepSources,
    Schedule,
    Trace,
    Debugger,
    Vulkan,
}

const MAX_THREADS: usize = 1024;
const MAX_DEVICES: usize = 64;

impl Setting {
    /// The environment variable that holds it.
    pub fn variable(self) -> &'static str {
        match self {
            Self::Engine => "TREFOIL_ENGINE",
            Self::Check => "TREFOIL_CHECK",
            Self::Target => "TREFOIL_TARGET",
            Self::Threads => "TREFOIL_THREADS",
            Self::Cpu => "TREFOIL_CPU",
            Self::Cache => "TREFOIL_CACHE",
            Self::CacheSize => "TREFOIL_CACHE_SIZE",
            Self::DeviceType => "TREFOIL_DEVICE_TYPE",
            Self::ReportLog => "TREFOIL_REPORT_LOG",
            Self::Suppress => "TREFOIL_SUPPRESS",
            Self::Timeout => "TREFOIL_TIMEOUT",
            Self::ProfileLog => "TREFOIL_PROFILE_LOG",
            Self::Log => "TREFOIL_LOG",
            Self::Devices => "TREFOIL_DEVICES",
            Self::CheckKernels => "TREFOIL_CHECK_KERNELS",
            Self::KeepSources => "TREFOIL_KEEP_SOURCES",
            Self::Schedule => "TREFOIL_SCHEDULE",
            Self::Trace => "TREFOIL_TRACE",
            Self::Debugger => "TREFOIL_DEBUGGER",
            Self::Vulkan => "TREFOIL_VULKAN",
        }
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            engine: Engine::default(),
            checks: Checks::default(),
            target: Target::default(),
            threads: thread::available_parallelism().unwrap_or(NonZeroUsize::MIN),
            cpu: Cpu::default(),
            cache: user_cache_folder().map(|folder| folder.join("trefoil")),
            cache_size: 512 << 20,
            device_type: DeviceType::default(),
            devices: NonZeroUsize::MIN,
            report_log: None,
            suppressions: Suppressions::default(),
            timeout: None,
            profile_log: None,
            log: Log::default(),
            checked_kernels: KernelPatterns::default(),
            keep_sources: None,
            schedule: Schedule::default(),
            trace: None,
            debugger: None,
            vulkan: VulkanChoices::default(),
        }
    }
}

impl Settings {
    /// The defaults, changed by each `TREFOIL_*` variable that is set and not empty.
    pub fn from_environment() -> Result<Self, Error> {
        Self::from_environment_except(&[])
    }

    /// Like [`Self::from_environment`], but does not read the variables of `overridden`.
    pub fn from_environment_except(overridden: &[Setting]) -> Result<Self, Error> {
        let mut settings = Self::default();
        let all = <Setting as strum::VariantArray>::VARIANTS;
        for &setting in all.iter().filter(|setting| !overridden.contains(setting)) {
            let variable = setting.variable();
            if let Some(value) = env::var_os(variable).filter(|value| !value.is_empty()) {
                let named = |error| Error::Setting(format!("{variable}: {error}"));
                settings.set(setting, &value.to_string_lossy()).map_err(named)?;
            }
        }
        Ok(settings)
    }

    /// Whether kernels run on the simulator alone.
    pub(crate) fn is_simulated(&self) -> bool {
        self.engine == Engine::Sim
            || self.is_debugged()
            || self.profile_log.is_some()
            || self.schedule != Schedule::Order
            || !cfg!(feature = "llvm")
    }

    pub(crate) fn is_debugged(&self) -> bool {
        self.trace.is_some() || self.debugger.is_some()
    }

    /// The checks that the kernel of this name gets.
    pub(crate) fn checks_of(&self, kernel: &str) -> Checks {
        if self.checks == Checks::OFF || self.checked_kernels.matches(kernel) {
            self.checks
        } else {
            Checks::BOUNDS
        }
    }

    /// Changes one setting to a value as a user would type it.
    pub fn set(&mut self, setting: Setting, value: &str) -> Result<(), Error> {
        match setting {
            Setting::Engine => self.engine = engine(value)?,
            Setting::Check => self.checks = value.parse().map_err(Error::Setting)?,
            Setting::Target => self.target = target(value)?,
            Setting::Threads => self.threads = count(value, MAX_THREADS)?,
            Setting::Devices => self.devices = count(value, MAX_DEVICES)?,
            Setting::Cpu => self.cpu = one_of(value)?,
            Setting::Cache => self.cache = (value != "off").then(|| absolute(value)),
            Setting::CacheSize => self.cache_size = size(value)?,
            Setting::DeviceType => self.device_type = one_of(value)?,
            Setting::ReportLog => self.report_log = Some(absolute(value)),
            Setting::Suppress => self.suppressions = Suppressions::read(value.as_ref())?,
            Setting::Timeout => self.timeout = timeout(value)?,
            Setting::ProfileLog => self.profile_log = Some(absolute(value)),
            Setting::Log => self.log = value.parse().map_err(Error::Setting)?,
            Setting::CheckKernels => {
                self.checked_kernels = value.parse().map_err(Error::Setting)?
            }
            Setting::KeepSources => self.keep_sources = Some(absolute(value)),
            Setting::Trace => self.trace = Some(global_id(value)?),
            Setting::Debugger => self.debugger = Some(absolute(value)),
            Setting::Vulkan => self.vulkan = vulkan_choices(value)?,
            Setting::Schedule => self.schedule = value.parse().map_err(Error::Setting)?,
        }
        Ok(())
    }
}

/// The host may change its working folder later.
fn absolute(path: &str) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.into())
}

fn one_of<T: FromStr + VariantNames>(value: &str) -> Result<T, Error> {
    let unknown = |_| Error::Setting(format!("`{value}` is not one of {}", T::VARIANTS.join(", ")));
    value.parse().map_err(unknown)
}

fn engine(value: &str) -> Result<Engine, Error> {
    match one_of(value)? {
        Engine::Jit if !cfg!(feature = "llvm") => Err(crate::tiers::no_jit()),
        engine => Ok(engine),
    }
}

fn vulkan_choices(list: &str) -> Result<VulkanChoices, Error> {
    let mut choices = VulkanChoices::default();
    for word in list.split(',').map(str::trim) {
        match word {
            "plain" => {}
            "graphics" => choices.claims_graphics = true,
            "strict" => choices.reports_robust_access = true,
            _ => {
                return Err(Error::Setting(format!(
                    "`{word}` is not one of plain, graphics, strict"
                )));
            }
        }
    }
    Ok(choices)
}

fn count(value: &str, most: usize) -> Result<NonZeroUsize, Error> {
    let count = value.parse().ok().filter(|count: &NonZeroUsize| count.get() <= most);
    count.ok_or_else(|| Error::Setting(format!("`{value}` is not a number from 1 to {most}")))
}

fn global_id(value: &str) -> Result<[u64; 3], Error> {
    let sides = value.split(',').map(|side| side.trim().parse().ok()).collect::<Option<Vec<_>>>();
    match sides.as_deref() {
        Some(&[x]) => Ok([x, 0, 0]),
        Some(&[x, y]) => Ok([x, y, 0]),
        Some(&[x, y, z]) => Ok([x, y, z]),
        _ => Err(Error::Setting(format!("`{value}` is not a global id such as 5 or 2,3"))),
    }
}

fn user_cache_folder() -> Option<PathBuf> {
    let named =
        env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
    named.or_else(|| Some(env::home_dir()?.join(".cache")))
}

/// A number and one of `units` after it, as a multiple of the unit whose name is empty.
fn quantity(value: &str, units: &[(&str, f64)]) -> Option<f64> {
    let (number, unit) = value.split_at(value.find(char::is_alphabetic).unwrap_or(value.len()));
    let (_, factor) = units.iter().find(|known| known.0.eq_ignore_ascii_case(unit))?;
    number.trim().parse().ok().filter(|&number| number >= 0.0).map(|number: f64| number * factor)
}

fn size(value: &str) -> Result<u64, Error> {
    let units = [("", 1.0), ("K", 1024.0), ("M", 1024_f64.powi(2)), ("G", 1024_f64.powi(3))];
    let refused = || Error::Setting(format!("`{value}` is not a size such as 500M or 2G"));
    quantity(value, &units).map(|bytes| bytes as u64).ok_or_else(refused)
}

fn timeout(value: &str) -> Result<Option<Duration>, Error> {
    let units = [("", 1.0), ("s", 1.0), ("ms", 1e-3), ("m", 60.0), ("h", 3600.0)];
    match quantity(value, &units).and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()) {
        None if value != "off" => Err(Error::Setting(format!(
            "`{value}` is not a number of seconds, a time such as 500ms or 2m, or off"
        ))),
        limit => Ok(limit.filter(|limit| !limit.is_zero())),
    }
}

fn target(value: &str) -> Result<Target, Error> {
    if let Some(target) = Target::builtin(value) {
        return Ok(target);
    }
    let text = fs::read(value).map_err(|error| {
        let names = [Target::BUILTIN_NAMES, Target::DEVICE_NAMES].concat().join(", ");
        Error::Setting(format!("`{value}` is not one of {names}, nor a readable file: {error}"))
    })?;
    Target::from_toml(&String::from_utf8_lossy(&text))
        .map_err(|error| Error::Setting(format!("{value}: {error}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrong_value_lists_the_right_ones() {
        let message =
            |setting, value| Settings::default().set(setting, value).unwrap_err().to_string();
        assert_eq!(message(Setting::Engine, "gpu"), "`gpu` is not one of auto, sim, jit");
        assert_eq!(message(Setting::Threads, "0"), "`0` is not a number from 1 to 1024");
        assert!(
            message(Setting::Target, "vec5").starts_with("`vec5` is not one of scalar32, vec4")
        );
    }
}
