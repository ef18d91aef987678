//! A module for each subcommand.

pub mod compile;
pub mod doctor;
pub mod exec;
pub mod loaders;
pub mod manual;
pub mod opt;
pub mod run;
pub mod stats;
pub mod test;

use std::process::ExitCode;

fn success_if(condition: bool) -> ExitCode {
    if condition { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
