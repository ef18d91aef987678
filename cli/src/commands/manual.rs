//! `trefoil completions`, and the manual pages that packages hold.

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap_complete::Shell;

use crate::output;

pub fn completions(mut command: clap::Command, shell: Shell) -> Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "trefoil", &mut script);
    output::emit(None, script)?;
    Ok(ExitCode::SUCCESS)
}

pub fn pages(command: clap::Command, folder: &Path) -> Result<ExitCode> {
    clap_mangen::generate_to(command, folder)
        .with_context(|| format!("cannot write into {}", folder.display()))?;
    Ok(ExitCode::SUCCESS)
}
