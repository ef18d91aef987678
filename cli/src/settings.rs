//! The flags that stand for the driver's environment variables, and take their place.

use std::fmt;

use anyhow::Result;
use clap::Args;
use trefoil::{Setting, Settings};

/// A mistake on the command line that the parser cannot see. The exit status is 2.
#[derive(Debug)]
pub struct WrongUsage(pub String);

impl fmt::Display for WrongUsage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for WrongUsage {}

#[derive(Args)]
#[command(next_help_heading = "Device")]
pub struct DeviceFlags {
    /// What runs kernels: auto, sim or jit [env: TREFOIL_ENGINE]
    #[arg(long)]
    engine: Option<String>,
    /// What to check: bounds, off, all, or classes such as race,uninit [env: TREFOIL_CHECK]
    #[arg(long)]
    check: Option<String>,
    /// The kernels to check, such as scan,reduce_*; others get only bounds [env: TREFOIL_CHECK_KERNELS]
    #[arg(long, value_name = "PATTERNS")]
    check_kernels: Option<String>,
    /// The order of work-groups, sub-groups and atomics: order, reverse, random or random:SEED
    /// [env: TREFOIL_SCHEDULE]
    #[arg(long, value_name = "ORDER")]
    schedule: Option<String>,
    /// Print each line that the work-item of this global id runs, and what it assigns [env: TREFOIL_TRACE]
    #[arg(long, value_name = "X[,Y[,Z]]")]
    trace: Option<String>,
    /// The simulated GPU: scalar32, vec4, wave64, tiny, nvidia, amd, intel, mobile, minimal or a TOML file [env: TREFOIL_TARGET]
    #[arg(long)]
    target: Option<String>,
    /// The most threads that run kernels [default: the CPUs available] [env: TREFOIL_THREADS]
    #[arg(long, value_name = "COUNT")]
    threads: Option<String>,
    /// The most that the JIT uses of the processor: host, avx2 or sse2 [env: TREFOIL_CPU]
    #[arg(long)]
    cpu: Option<String>,
    /// Where compiled code is kept: a folder, or off [default: trefoil in the user's cache folder]
    /// [env: TREFOIL_CACHE]
    #[arg(long, value_name = "FOLDER")]
    cache: Option<String>,
    /// The most that the cache holds [default: 512M] [env: TREFOIL_CACHE_SIZE]
    #[arg(long, value_name = "SIZE")]
    cache_size: Option<String>,
    /// What the driver says it is: gpu or cpu [env: TREFOIL_DEVICE_TYPE]
    #[arg(long, value_name = "TYPE")]
    device_type: Option<String>,
    /// How many devices the driver offers [default: 1] [env: TREFOIL_DEVICES]
    #[arg(long, value_name = "COUNT")]
    devices: Option<String>,
    /// For the Vulkan driver: plain, or a list of graphics (claim a graphics queue) and strict (report
    /// stray accesses that robust access allows) [env: TREFOIL_VULKAN]
    #[arg(long, value_name = "LIST")]
    vulkan: Option<String>,
    /// Stop a launch after this many seconds, or a time such as 500ms [env: TREFOIL_TIMEOUT]
    #[arg(long, value_name = "TIME")]
    timeout: Option<String>,
    /// Add each report to a file, as a line of JSON [env: TREFOIL_REPORT_LOG]
    #[arg(long, value_name = "FILE")]
    report_log: Option<String>,
    /// Leave out the reports that a file lists [env: TREFOIL_SUPPRESS]
    #[arg(long, value_name = "FILE")]
    suppress: Option<String>,
    /// Put each program's source in a folder, and name that file in reports [env: TREFOIL_KEEP_SOURCES]
    #[arg(long, value_name = "FOLDER")]
    keep_sources: Option<String>,
    /// Show times, tiers and cache hits, or a rule to suppress each report: off, or a list of build,
    /// launch, summary, suppressions [env: TREFOIL_LOG]
    #[arg(long, value_name = "LIST")]
    log: Option<String>,
}

impl DeviceFlags {
    /// The flags that were given, each with its setting and its value.
    pub fn given(&self) -> impl Iterator<Item = (&'static str, Setting, &str)> {
        let flags = [
            ("--engine", Setting::Engine, &self.engine),
            ("--check", Setting::Check, &self.check),
            ("--check-kernels", Setting::CheckKernels, &self.check_kernels),
            ("--schedule", Setting::Schedule, &self.schedule),
            ("--trace", Setting::Trace, &self.trace),
            ("--keep-sources", Setting::KeepSources, &self.keep_sources),
            ("--target", Setting::Target, &self.target),
            ("--threads", Setting::Threads, &self.threads),
            ("--cpu", Setting::Cpu, &self.cpu),
            ("--cache", Setting::Cache, &self.cache),
            ("--cache-size", Setting::CacheSize, &self.cache_size),
            ("--device-type", Setting::DeviceType, &self.device_type),
            ("--devices", Setting::Devices, &self.devices),
            ("--vulkan", Setting::Vulkan, &self.vulkan),
            ("--timeout", Setting::Timeout, &self.timeout),
            ("--report-log", Setting::ReportLog, &self.report_log),
            ("--suppress", Setting::Suppress, &self.suppress),
            ("--log", Setting::Log, &self.log),
        ];
        flags
            .into_iter()
            .filter_map(|(flag, setting, value)| Some((flag, setting, value.as_deref()?)))
    }

    pub fn sets(&self, setting: Setting) -> bool {
        self.given().any(|(_, given, _)| given == setting)
    }

    pub fn settings(&self) -> Result<Settings> {
        let overridden: Vec<_> = self.given().map(|(_, setting, _)| setting).collect();
        let settings = Settings::from_environment_except(&overridden);
        let mut settings = settings.map_err(|error| WrongUsage(error.to_string()))?;
        for (flag, setting, value) in self.given() {
            settings.set(setting, value).map_err(|error| WrongUsage(format!("{flag}: {error}")))?;
        }
        Ok(settings)
    }
}
