//! The figures as tables for the terminal.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::figures::{Figures, METRICS, Statistics};
use crate::table::columns;

/// Programs of this many passes have enough buffers for reuse to matter.
const MANY_PASSES: u64 = 10;

pub fn summary(statistics: &Statistics) -> String {
    let Statistics { target, checks, programs, failures, .. } = statistics;
    let all = || programs.values();
    let mut heading = format!(
        "{} program(s) with {} kernel(s), for {target} with checks {checks}",
        programs.len(),
        all().map(|figures| figures.kernels).sum::<u64>(),
    );
    if !failures.is_empty() {
        heading += &format!("; {} more could not be built", failures.len());
    }
    let sections = [
        heading + "\n",
        by_program(statistics),
        shares(["instructions", "count"], all().flat_map(|figures| &figures.instructions)),
        intermediates(statistics),
        memory(statistics),
        shares(["compiler pass", "microseconds"], all().flat_map(|figures| &figures.microseconds)),
    ];
    sections.into_iter().filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n")
}

fn by_program(Statistics { programs, .. }: &Statistics) -> String {
    let shown = || METRICS.iter().filter(|metric| !metric.name.starts_with("intermediate"));
    let row = |name: &str, cells: Vec<String>| [vec![name.to_owned()], cells].concat();
    let mut rows = vec![row("program", shown().map(|metric| metric.name.into()).collect())];
    for (name, figures) in programs {
        rows.push(row(name, shown().map(|metric| (metric.of)(figures).to_string()).collect()));
    }
    rows.push(row(
        "all",
        shown().map(|metric| metric.over(programs.values()).to_string()).collect(),
    ));
    columns(&rows, usize::MAX)
}

/// The sum for each name, largest first, with its part of the whole.
fn shares<'a>(titles: [&str; 2], entries: impl Iterator<Item = (&'a String, &'a u64)>) -> String {
    let mut sums: BTreeMap<&str, u64> = BTreeMap::new();
    entries.for_each(|(name, count)| *sums.entry(name).or_default() += count);
    let whole = sums.values().sum::<u64>().max(1) as f64;
    let mut sums: Vec<_> = sums.into_iter().collect();
    sums.sort_by_key(|sum| Reverse(sum.1));
    let row = |(name, sum): (&str, u64)| {
        vec![name.into(), sum.to_string(), format!("{:.1}%", 100.0 * sum as f64 / whole)]
    };
    let rows = [titles.map(String::from).to_vec()].into_iter().chain(sums.into_iter().map(row));
    columns(&rows.collect::<Vec<_>>(), usize::MAX)
}

fn intermediates(Statistics { programs, .. }: &Statistics) -> String {
    if programs.values().all(|figures| figures.intermediates.saved == 0) {
        return String::new();
    }
    let row = |name: &str, of: fn(&Figures) -> u64| {
        let sum = |least| programs.values().filter(|it| it.passes >= least).map(of).sum::<u64>();
        vec![name.into(), sum(0).to_string(), sum(MANY_PASSES).to_string()]
    };
    let rows = [
        vec!["intermediates".into(), "all".into(), format!("of {MANY_PASSES} passes or more")],
        row("scalars saved", |figures| figures.intermediates.saved),
        row("  if cut in source order", |figures| figures.intermediates.saved_in_source_order),
        row("bytes a work-item", |figures| figures.intermediates.bytes),
        row("  without reuse", |figures| figures.intermediates.bytes_without_reuse),
    ];
    columns(&rows, usize::MAX)
}

fn memory(Statistics { programs, .. }: &Statistics) -> String {
    let instructions = programs.values().map(Figures::instruction_count).sum::<u64>().max(1);
    let mut kinds: BTreeMap<&str, (usize, usize)> = BTreeMap::new();
    for (kind, share) in programs.values().flat_map(|figures| figures.ir.kinds()) {
        let (nodes, bytes) = kinds.entry(kind).or_default();
        (*nodes, *bytes) = (*nodes + share.nodes, *bytes + share.bytes);
    }
    let mut kinds: Vec<_> = kinds.into_iter().collect();
    kinds.sort_by_key(|(_, (_, bytes))| Reverse(*bytes));
    let row = |kind: &str, nodes: String, bytes: usize| {
        vec![
            kind.into(),
            nodes,
            bytes.to_string(),
            format!("{:.1}", bytes as f64 / instructions as f64),
        ]
    };
    let mut rows =
        vec![["IR", "nodes", "bytes", "bytes an instruction"].map(String::from).to_vec()];
    rows.extend(kinds.iter().map(|&(kind, (nodes, bytes))| row(kind, nodes.to_string(), bytes)));
    rows.push(row("all", String::new(), kinds.iter().map(|(_, (_, bytes))| bytes).sum()));
    columns(&rows, usize::MAX)
}
