//! The `trefoil` command. It is a library for the fuzzer's sake, and has no interface to rely on.

#![deny(unsafe_code)]

mod child;
mod commands;
mod data;
mod debugger;
#[doc(hidden)]
pub mod fuzzing;
#[doc(hidden)]
pub mod heap;
mod input;
mod launch;
mod output;
mod passes;
mod profile;
mod progress;
mod settings;
mod shader;
mod table;

use std::env;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use crate::commands::{compile, doctor, exec, loaders, manual, opt, run, stats, test};
use crate::debugger::{Recipe, adapter, console};
use crate::settings::WrongUsage;

/// Compiles OpenCL C, GLSL, SPIR-V and LLVM IR and runs them on a simulated GPU.
#[derive(Parser)]
#[command(name = "trefoil", version)]
#[command(after_help = "Exit status: 0 fine, 1 wrong input or a check reported, 2 wrong usage.")]
enum Command {
    /// Launch a kernel
    Run(run::Run),
    /// Launch a kernel in the debugger, which reads gdb's commands
    Debug(run::Run),
    /// Serve an editor as a debug adapter, on standard input and output
    Dap,
    /// Print the IR or the machine code of a program
    Compile(compile::Compile),
    /// Run chosen passes and print the IR
    Opt(opt::Opt),
    /// Run kernel tests on each engine, route and target
    Test(test::Test),
    /// Measure the compiler and its output on kernels and shaders
    Stats(stats::Stats),
    /// Run any OpenCL or Vulkan compute program on Trefoil
    Exec(exec::Exec),
    /// Show what was found, what is missing, and how to get it
    Doctor,
    /// Print the completions for a shell
    Completions { shell: clap_complete::Shell },
    /// Ask a loader for Trefoil
    #[command(hide = true)]
    TryLoader { api: loaders::Api },
    /// Write the manual pages into a folder
    #[command(hide = true)]
    ManPages { folder: std::path::PathBuf },
}

/// Passes recurse as deeply as their input nests.
const STACK: usize = 128 << 20;

/// Runs the command on the arguments of the process.
#[doc(hidden)]
pub fn main() -> ExitCode {
    let command = Command::parse();
    let work = move || match command {
        Command::Run(run) => run.execute(),
        Command::Debug(_) => {
            let arguments = ["run".into()].into_iter().chain(env::args_os().skip(2)).collect();
            console::run(Recipe { arguments, ..Recipe::default() }, true)
        }
        Command::Dap => adapter::run(),
        Command::Compile(compile) => compile.execute(),
        Command::Opt(opt) => opt.execute(),
        Command::Test(test) => test.execute(),
        Command::Stats(stats) => stats.execute(),
        Command::Exec(exec) => exec.execute(),
        Command::Doctor => doctor::execute(),
        Command::Completions { shell } => manual::completions(Command::command(), shell),
        Command::TryLoader { api } => api.try_loader(),
        Command::ManPages { folder } => manual::pages(Command::command(), &folder),
    };
    let result = match std::thread::Builder::new().stack_size(STACK).spawn(work) {
        Ok(thread) => thread.join().unwrap_or_else(|_| Err(anyhow::anyhow!("internal error"))),
        Err(error) => Err(error.into()),
    };
    result.unwrap_or_else(|error| {
        output::note(format_args!("trefoil: error: {error:#}\n"));
        ExitCode::from(if error.is::<WrongUsage>() { 2 } else { 1 })
    })
}
