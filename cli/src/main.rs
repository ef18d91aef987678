//! The `trefoil` command.

mod allocator;

fn main() -> std::process::ExitCode {
    trefoil_cli::main()
}
