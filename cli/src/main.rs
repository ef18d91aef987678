//! The `trefoil` command.

fn main() -> std::process::ExitCode {
    trefoil_cli::main()
}
