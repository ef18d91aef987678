//! `trefoil opt`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Args;
use trefoil::Device;
use trefoil_lower::Pass;

use crate::input::Input;
use crate::output;
use crate::settings::DeviceFlags;

#[derive(Args)]
pub struct Opt {
    #[command(flatten)]
    input: Input,
    /// The passes to run, in order
    #[arg(long, required = true, value_delimiter = ',', value_parser = pass)]
    passes: Vec<Pass>,
    /// Write to a file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    device: DeviceFlags,
}

fn pass(name: &str) -> Result<Pass> {
    let names = || Pass::all().map(Pass::name).collect::<Vec<_>>().join(", ");
    Pass::named(name).with_context(|| format!("the passes are {}", names()))
}

impl Opt {
    pub fn execute(self) -> Result<ExitCode> {
        let settings = self.device.settings()?;
        let unit = self.input.compile(&Device::new(settings.clone()))?;
        let options = unit.lowering(&settings);
        let mut module = unit.module().clone();
        for pass in self.passes {
            pass.run(&mut module, &options).with_context(|| format!("pass {}", pass.name()))?;
        }
        output::emit(self.output.as_deref(), module.to_string())?;
        Ok(ExitCode::SUCCESS)
    }
}
