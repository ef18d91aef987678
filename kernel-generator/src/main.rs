//! Runs random well-defined kernels in several ways, and compares the results.

mod case;
mod compare;
mod kernel;
mod rounds;
mod text;
mod ways;
mod windows;

use std::ops::Range;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Parser;

use case::Case;
use ways::Way;

/// The kernels that share a program, and so one run of clang and one choice of ways.
const BATCH: u64 = 20;

/// Runs random well-defined kernels in several ways, and compares the results
#[derive(Parser)]
struct Command {
    /// One seed, or FIRST..END without END. Each seed gives one kernel
    #[arg(value_parser = seeds)]
    seeds: Range<u64>,
    /// Run each kernel in all ways, not only in those whose turn it is
    #[arg(long)]
    all_ways: bool,
    /// Run each kernel on both engines for this target instead: a name or a TOML file. May be repeated
    #[arg(long, conflicts_with = "all_ways")]
    target: Vec<String>,
    /// Fail a launch that takes longer. This adds a countdown to each loop, and so changes the code
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// Print the kernels instead of running them
    #[arg(long)]
    print: bool,
}

fn seeds(text: &str) -> Result<Range<u64>> {
    let number = |text: &str| text.parse::<u32>().map(u64::from).context("a seed is a number");
    let range = match text.split_once("..") {
        Some((first, end)) => number(first)?..number(end)?,
        None => number(text)?..number(text)? + 1,
    };
    ensure!(!range.is_empty(), "the range holds no seed");
    Ok(range)
}

fn seconds(text: &str) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

fn main() -> Result<ExitCode> {
    let Command { seeds, all_ways, target, timeout, print } = Command::parse();
    if print {
        print!("{}", case::program(&seeds.map(Case::new).collect::<Vec<_>>()));
        return Ok(ExitCode::SUCCESS);
    }
    let targets: Vec<&str> = target.into_iter().map(|name| &*name.leak()).collect();
    let mut failures = 0;
    for batch in seeds.start / BATCH..seeds.end.div_ceil(BATCH) {
        let part = seeds.start.max(batch * BATCH)..seeds.end.min((batch + 1) * BATCH);
        // Names the suspects, should an engine crash or hang.
        eprintln!("seeds {part:?}");
        let kernels: Vec<_> = part.map(Case::new).collect();
        let ways = match all_ways {
            true => Way::all(),
            false if targets.is_empty() => Way::in_turn(batch),
            false => Way::on_targets(&targets, batch),
        };
        for failure in compare::failures(&kernels, &ways, timeout)? {
            println!("{failure}");
            failures += 1;
        }
    }
    println!("{} kernels, {failures} failures", seeds.end - seeds.start);
    Ok(if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
