//! `--profile`: gathering what the simulator counted, and showing it.

mod columns;
mod comparison;
mod html;
mod roofline;
mod table;

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use tempfile::NamedTempFile;
use trefoil::Profile;

use crate::output;

#[derive(Args)]
#[command(next_help_heading = "Profile")]
pub struct ProfileFlags {
    /// Run on the simulator, and print what each source line cost
    #[arg(long)]
    profile: bool,
    /// Write the profile as a web page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write the profile as JSON; - is standard output
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Compare the profile with one that --json wrote
    #[arg(long, value_name = "FILE")]
    against: Option<PathBuf>,
}

impl ProfileFlags {
    /// An empty log for the device to write to, if a profile is wanted.
    pub fn log(&self) -> Result<Option<NamedTempFile>> {
        // Before the program runs, so that no run is lost to a wrong name.
        self.earlier()?;
        for file in self.html.iter().chain(&self.json) {
            let folder = file.parent().filter(|folder| !folder.as_os_str().is_empty());
            ensure!(
                folder.is_none_or(Path::is_dir),
                "cannot write {}: its folder does not exist",
                file.display()
            );
        }
        let is_wanted = self.is_printed() || self.html.is_some() || self.json.is_some();
        let create =
            || NamedTempFile::with_prefix("trefoil-profile").context("cannot start a profile");
        is_wanted.then(create).transpose()
    }

    fn is_printed(&self) -> bool {
        self.profile || (self.against.is_some() && self.html.is_none())
    }

    fn earlier(&self) -> Result<Vec<Profile>> {
        let Some(file) = &self.against else { return Ok(Vec::new()) };
        let read = || {
            let profiles: Vec<Profile> = serde_json::from_slice(&fs::read(file)?)
                .context("it is not the UTF-8 JSON that --json writes")?;
            ensure!(
                profiles.iter().all(|profile| profile.version == Profile::VERSION),
                "it is of a later version"
            );
            Ok(profiles)
        };
        read().with_context(|| format!("cannot read the profile {}", file.display()))
    }

    /// Writes the files that were asked for, and gives the table, or nothing if it was not.
    pub fn show(&self, log: &Path) -> Result<String> {
        let profiles = read(log).context("cannot read the profile")?;
        let earlier = self.earlier()?;
        let tables = |profile| {
            let changes = comparison::counterpart(profile, &profiles, &earlier)
                .map(|earlier| comparison::table(earlier, profile));
            let absence =
                if self.against.is_some() { "The earlier run has no such kernel.\n" } else { "" };
            table::table(profile) + changes.as_deref().unwrap_or(absence)
        };
        if let Some(file) = &self.html {
            output::emit(Some(file), html::page(&profiles, &earlier))?;
        }
        if let Some(file) = &self.json {
            output::emit(Some(file), serde_json::to_string_pretty(&profiles)? + "\n")?;
        }
        let is_json_shown = self.json.as_ref().is_some_and(|file| file == "-");
        Ok(match () {
            () if !self.is_printed() || is_json_shown => String::new(),
            () if profiles.is_empty() => "No kernel was launched.\n".to_owned(),
            () => profiles.iter().map(tables).collect::<Vec<_>>().join("\n"),
        })
    }
}

/// One profile for each kernel, the costliest first.
fn read(log: &Path) -> Result<Vec<Profile>> {
    let mut profiles: Vec<Profile> = Vec::new();
    for line in BufReader::new(File::open(log)?).lines() {
        let launch: Profile = serde_json::from_str(&line?)?;
        ensure!(launch.version == Profile::VERSION, "another version of Trefoil's driver wrote it");
        if !profiles.iter_mut().any(|profile| profile.absorb(&launch)) {
            profiles.push(launch);
        }
    }
    profiles.sort_by_key(|profile| std::cmp::Reverse(profile.total().cycles));
    Ok(profiles)
}
