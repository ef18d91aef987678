//! The `trefoil` command, which under another name is also the frontend process.

mod allocator;
mod frontend_process;

use trefoil_quarantine::frontend;

include!("../../scripts/foreign_back_ends.rs");

fn main() -> std::process::ExitCode {
    if frontend::is_requested() {
        frontend_process::serve();
    }
    frontend::use_own_executable();
    trefoil_cli::main()
}
