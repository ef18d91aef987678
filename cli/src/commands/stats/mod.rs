//! `trefoil stats`. The figures and their JSON are in `docs/statistics.md`.

mod compare;
mod figures;
mod measure;
mod summary;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Args;
use trefoil::{Device, Format};

use super::success_if;
use crate::input::{self, Input};
use crate::output;
use crate::settings::DeviceFlags;
use figures::Statistics;

#[derive(Args)]
#[command(mut_arg("files", |files| {
    files.value_name("PATH").help("Programs, or folders to search for them. Each is compiled alone")
}))]
pub struct Stats {
    #[command(flatten)]
    input: Input,
    /// Print the figures of every program as JSON
    #[arg(long)]
    json: bool,
    /// Show what was helped and what was hurt since this output of --json. With --json, that goes to
    /// standard error
    #[arg(long, value_name = "FILE")]
    against: Option<PathBuf>,
    /// Leave redundant loads and dead stores in, to see what removing them gives
    #[arg(long)]
    keep_accesses: bool,
    #[command(flatten)]
    device: DeviceFlags,
}

impl Stats {
    pub fn execute(self) -> Result<ExitCode> {
        let mut settings = self.device.settings()?;
        // A hit would hide the frontend's time and memory.
        settings.cache = None;
        let earlier = self.against.as_deref().map(Statistics::read).transpose()?;
        let mut files = Vec::new();
        for path in self.input.paths() {
            input::collect(path, is_program, &mut files)
                .with_context(|| format!("cannot read {}", path.display()))?;
        }
        ensure!(!files.is_empty(), "no kernel or shader was found");

        let mut statistics = Statistics::new(&settings);
        let device = Device::new(settings);
        for file in &files {
            let name = file.strip_prefix(".").unwrap_or(file).components().collect::<PathBuf>();
            let name = name.to_string_lossy().into_owned();
            match measure::measure(&self.input, &device, file, self.keep_accesses) {
                Ok(figures) => _ = statistics.programs.insert(name, figures),
                Err(error) => {
                    let message = format!("{error:#}");
                    output::note(format_args!("trefoil: error: {name}: {}\n", message.trim_end()));
                    statistics.failures.insert(name, message);
                }
            }
        }

        let comparison =
            earlier.map(|earlier| compare::comparison(&earlier, &statistics)).transpose()?;
        if self.json {
            output::print(serde_json::to_string_pretty(&statistics)? + "\n")?;
            comparison.inspect(|text| output::note(text));
        } else {
            output::print(comparison.unwrap_or_else(|| summary::summary(&statistics)))?;
        }
        Ok(success_if(statistics.failures.is_empty()))
    }
}

fn is_program(path: &Path) -> bool {
    Format::of_file(path).is_some() && !input::is_only_included(path)
}
