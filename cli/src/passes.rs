//! The passes that a target's limits split kernels into.

use std::ops::ControlFlow;

use trefoil::nir::{Intermediate, Module, PassLimits, Resource};
use trefoil_lower::{Partition, Pass, PassSummary};

use crate::table::columns;

pub const BUFFER_BYTES: u32 = 4 * Intermediate::BUFFER_WORDS;

/// Stops the pipeline where only partitioning is left.
pub fn before_partitioning(pass: Pass) -> ControlFlow<()> {
    if pass.name() == "engine_form" { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
}

/// A table of one kernel's passes.
pub fn listing(module: &Module, partition: &Partition, limits: &PassLimits) -> String {
    let Partition { kernel, passes, saved, buffers, buffers_without_reuse, .. } = partition;
    let heading = match passes.len() {
        1 if *saved == 0 => format!("kernel {kernel}: 1 pass"),
        count => format!(
            "kernel {kernel}: {count} passes, {saved} scalars saved in {} bytes a work-item ({} without reuse)",
            buffers * BUFFER_BYTES,
            buffers_without_reuse * BUFFER_BYTES,
        ),
    };
    let names = Resource::ALL.iter().map(Resource::to_string);
    let titles =
        ["pass".to_owned()].into_iter().chain(names).chain(["runs".into(), "source".into()]);
    let row = |(number, pass): (usize, &PassSummary)| {
        let amounts = Resource::ALL.iter().map(|&resource| {
            let limit = limits.of(resource).map(|limit| format!("/{limit}"));
            format!("{}{}", pass.usage.of(resource), limit.unwrap_or_default())
        });
        let runs = match (pass.is_repeated, pass.is_conditional) {
            (true, _) => "in a loop",
            (_, true) => "in a branch",
            _ => "once",
        };
        [number.to_string()]
            .into_iter()
            .chain(amounts)
            .chain([runs.into(), source(module, pass)])
            .collect()
    };
    let rows: Vec<_> = [titles.collect()].into_iter().chain((1..).zip(passes).map(row)).collect();
    format!("{heading}\n{}", columns(&rows, Resource::ALL.len()))
}

fn source(module: &Module, pass: &PassSummary) -> String {
    let Some([first, last]) = pass.source else { return String::new() };
    let file = module.file_of(first).map_or("", |file| file.as_str());
    match last.line {
        line if line == first.line => format!("{file}:{line}"),
        line => format!("{file}:{}-{line}", first.line),
    }
}
