//! `trefoil test`. The format of a test is in `docs/kernel-tests.md`.

mod case;
mod expect;
mod find;
mod header;
mod junit;
mod program;
mod reference;
mod reports;
mod step;
mod verdict;
mod ways;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;
use std::time::Instant;

use anyhow::{Context, Result};
use clap::Args;

pub use self::header::Header;
use self::verdict::Verdict;
use self::ways::{Route, Wishes};
use super::success_if;
use crate::output;
use crate::settings::DeviceFlags;

#[derive(Args)]
#[command(
    after_help = "With --engine, --target, --schedule or --route, tests run on that one alone."
)]
pub struct Test {
    /// Sources with a header, .test.toml files, or folders to search for both
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// How OpenCL C reaches the IR
    #[arg(long, value_enum)]
    route: Option<Route>,
    /// Write the results to a file too, as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    #[command(flatten)]
    device: DeviceFlags,
}

impl Test {
    pub fn execute(self) -> Result<ExitCode> {
        let wishes = Wishes::new(&self.device, self.route)?;
        let found = find::tests(&self.paths)?;
        let verdicts = run_all(&found.tests, &wishes)?;

        let count = |which: fn(&Verdict) -> bool| verdicts.iter().filter(|it| which(it)).count();
        let (failed, skipped) = (count(Verdict::has_failed), count(Verdict::is_skipped));
        let (total, ways) = (verdicts.len() - skipped, verdicts.iter().map(|it| it.ways).max());
        let mut summary = format!("{} of {total} tests passed", total - failed);
        if let Some(ways @ 1..) = ways {
            summary += &format!(", each in up to {ways} way(s)");
        }
        if skipped > 0 {
            summary += &format!("; {skipped} cannot take this route");
        }
        if found.other_sources > 0 {
            summary += &format!("; {} source(s) have no header", found.other_sources);
        }
        output::print(summary + "\n")?;
        if let Some(file) = &self.junit {
            // A fresh checkout has no folder for its reports.
            if let Some(folder) = file.parent() {
                std::fs::create_dir_all(folder)
                    .with_context(|| format!("cannot make {}", folder.display()))?;
            }
            output::save(file, junit::report(&verdicts).as_bytes())?;
        }
        // Unless the user has narrowed the routes, a run that tried nothing is no success.
        Ok(success_if(failed == 0 && (total > 0 || self.route.is_some())))
    }
}

/// Runs the tests on several threads, and prints their verdicts in the order of `files`.
fn run_all(files: &[PathBuf], wishes: &Wishes) -> Result<Vec<Verdict>> {
    let (next, (sender, finished)) = (&AtomicUsize::new(0), mpsc::channel());
    thread::scope(|scope| {
        for _ in 0..wishes.settings.threads.get().min(files.len()) {
            let sender = sender.clone();
            thread::Builder::new().stack_size(crate::STACK).spawn_scoped(scope, move || {
                loop {
                    let index = next.fetch_add(1, Ordering::Relaxed);
                    let Some(file) = files.get(index) else { break };
                    if sender.send((index, run_one(file, wishes))).is_err() {
                        break;
                    }
                }
            })?;
        }
        drop(sender);

        let (mut verdicts, mut early) = (Vec::new(), BTreeMap::new());
        for (index, verdict) in finished {
            early.insert(index, verdict);
            while let Some(verdict) = early.remove(&verdicts.len()) {
                output::print(&verdict)?;
                verdicts.push(verdict);
            }
        }
        Ok(verdicts)
    })
}

fn run_one(file: &Path, wishes: &Wishes) -> Verdict {
    let (mut verdict, start) = (Verdict::of(file.to_owned()), Instant::now());
    if let Err(error) = case::run(file, wishes, &mut verdict) {
        verdict.refuse(&error);
    }
    verdict.time = start.elapsed();
    verdict
}
