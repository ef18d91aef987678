//! The log: where a program's time goes, kernel by kernel. It is written to standard error.

use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, Write};
use std::str::FromStr;
use std::time::Duration;

use parking_lot::Mutex;

use crate::fork;

/// What is logged.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Log {
    /// A line for each source that is translated, and each kernel that is lowered, compiled or
    /// found on disk.
    pub build: bool,
    /// A line for each launch.
    pub launch: bool,
    /// A table of all kernels, when the process ends.
    pub summary: bool,
    /// After each report, a rule that would suppress it.
    pub suppressions: bool,
}

impl FromStr for Log {
    type Err = String;

    fn from_str(list: &str) -> Result<Self, String> {
        let mut log = Self::default();
        for word in list.split(',').map(str::trim) {
            match word {
                "off" => {}
                "build" => log.build = true,
                "launch" => log.launch = true,
                "summary" => log.summary = true,
                "suppressions" => log.suppressions = true,
                _ => {
                    return Err(format!(
                        "`{word}` is not one of off, build, launch, summary, suppressions"
                    ));
                }
            }
        }
        Ok(log)
    }
}

/// The code that work-groups run on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[cfg_attr(not(feature = "llvm"), expect(dead_code))]
pub(crate) enum Tier {
    #[strum(serialize = "sim")]
    Simulator,
    #[strum(serialize = "jit")]
    MachineCode,
    #[strum(serialize = "jit+args")]
    WithArguments,
}

/// A step towards running a kernel.
#[derive(Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Step {
    Lowered,
    Compiled,
    #[strum(serialize = "loaded from the cache")]
    Loaded,
}

/// One launch, once it has ended.
pub(crate) struct Launched<'a> {
    pub kernel: &'a str,
    pub global: &'a [u64],
    pub local: &'a [u32],
    /// The tiers of its first and last work-groups.
    pub tiers: [Tier; 2],
    pub time: Duration,
    /// For the compiler, before it began.
    pub waited: Duration,
    pub slow_accesses: u64,
}

/// A row of the summary. Kernels of one name share it.
#[derive(Default)]
struct Totals {
    /// By the tier that each began on.
    launches: [u64; 3],
    time: Duration,
    waited: Duration,
    compiling: Duration,
    compiled: u64,
    loaded: u64,
    slow_accesses: u64,
}

static SUMMARY: Mutex<BTreeMap<String, Totals>> = Mutex::new(BTreeMap::new());

// A driver is never told that its host is done, and `atexit` is taken from it.
#[used]
#[cfg_attr(target_os = "linux", unsafe(link_section = ".fini_array"))]
static AT_EXIT: extern "C" fn() = print_summary;

impl Log {
    pub(crate) fn watches_launches(self) -> bool {
        self.launch || self.summary
    }

    pub(crate) fn source(self, name: &str, is_cached: bool, time: Duration) {
        if self.build {
            let how = if is_cached { "loaded from the cache" } else { "translated" };
            write_line(format_args!("build: {name}: {how} in {}", Milliseconds(time)));
        }
    }

    /// `what` says which code of the kernel it is about, if not all.
    pub(crate) fn step(self, kernel: &str, what: fmt::Arguments, step: Step, time: Duration) {
        if self.build {
            write_line(format_args!("build: `{kernel}`{what}: {step} in {}", Milliseconds(time)));
        }
        if self.summary {
            let mut summary = SUMMARY.lock();
            let totals = summary.entry(kernel.to_owned()).or_default();
            totals.compiling += time;
            totals.compiled += u64::from(step == Step::Compiled);
            totals.loaded += u64::from(step == Step::Loaded);
        }
    }

    pub(crate) fn launched(self, launch: &Launched) {
        let &Launched { kernel, global, local, tiers, time, waited, slow_accesses } = launch;
        if self.launch {
            let mut line =
                format!("launch: `{kernel}`: {global:?} in groups of {local:?} on {}", tiers[0]);
            if tiers[1] != tiers[0] {
                line += &format!(", then {}", tiers[1]);
            }
            line += &format!(": {}", Milliseconds(time));
            if !waited.is_zero() {
                line += &format!(", after {} of waiting for the compiler", Milliseconds(waited));
            }
            if slow_accesses > 0 {
                line += &format!(", {slow_accesses} slow accesses");
            }
            write_line(line);
        }
        if self.summary {
            let mut summary = SUMMARY.lock();
            let totals = summary.entry(kernel.to_owned()).or_default();
            totals.launches[tiers[0] as usize] += 1;
            totals.time += time;
            totals.waited += waited;
            totals.slow_accesses += slow_accesses;
        }
    }
}

extern "C" fn print_summary() {
    // In a forked child, the lock may be held by a thread that is not there.
    if fork::check().is_err() {
        return;
    }
    let mut rows: Vec<_> = std::mem::take(&mut *SUMMARY.lock()).into_iter().collect();
    if rows.is_empty() {
        return;
    }
    rows.sort_by_key(|(_, totals)| std::cmp::Reverse(totals.time + totals.waited));
    write_line(
        "summary:    run ms   wait ms  build ms     sim     jit jit+args compiled  cached       slow  kernel",
    );
    for (kernel, totals) in rows {
        let Totals {
            launches: [sim, jit, with_arguments], compiled, loaded, slow_accesses, ..
        } = totals;
        let [time, waited, compiling] =
            [totals.time, totals.waited, totals.compiling].map(|time| time.as_secs_f64() * 1e3);
        write_line(format_args!(
            "summary: {time:9.1} {waited:9.1} {compiling:9.1} {sim:7} {jit:7} {with_arguments:8} \
             {compiled:8} {loaded:7} {slow_accesses:10}  {kernel}"
        ));
    }
}

struct Milliseconds(Duration);

impl fmt::Display for Milliseconds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.3} ms", self.0.as_secs_f64() * 1e3)
    }
}

/// One write a line, so that those of several threads do not mix.
fn write_line(line: impl fmt::Display) {
    let _ = io::stderr().write_all(format!("trefoil: {line}\n").as_bytes());
}
