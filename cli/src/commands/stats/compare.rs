//! What was helped and what was hurt between two runs.

use anyhow::{Result, ensure};

use super::figures::{Figures, METRICS, Metric, Statistics};
use crate::table::columns;

/// A program's path, and its figures before and after.
type Pair<'a> = (&'a str, &'a Figures, &'a Figures);

pub fn comparison(before: &Statistics, after: &Statistics) -> Result<String> {
    let pairs: Vec<Pair> = (after.programs.iter())
        .filter_map(|(name, now)| Some((name.as_str(), before.programs.get(name)?, now)))
        .collect();
    ensure!(
        !pairs.is_empty(),
        "no program was built in both runs: they are matched by their paths"
    );
    let setting = |run: &Statistics| format!("{} with checks {}", run.target, run.checks);
    let mut text = format!(
        "{} program(s): {} before, {} after\n",
        pairs.len(),
        setting(before),
        setting(after)
    );
    for (one, other, when) in [(before, after, "before"), (after, before, "after")] {
        let alone = one.programs.keys().filter(|name| !other.programs.contains_key(*name));
        text.extend(alone.map(|name| format!("only built {when}: {name}\n")));
    }

    let changes = |verdict: &str, is_chosen: fn(&u64, &u64) -> bool| {
        let mut rows = Vec::new();
        for &(name, old, new) in &pairs {
            for metric in METRICS.iter().filter(|metric| metric.is_steady) {
                let [old, new] = [old, new].map(metric.of);
                if is_chosen(&new, &old) {
                    rows.push(row(format!("{verdict} {name}: {}", metric.name), old, new));
                }
            }
        }
        columns(&rows, usize::MAX)
    };
    let titles = ["", "before", "after", "change", "helped", "hurt"].map(String::from).to_vec();
    let totals = [titles].into_iter().chain(METRICS.iter().map(|metric| total_row(metric, &pairs)));
    let totals = columns(&totals.collect::<Vec<_>>(), usize::MAX);
    let sections = [text, changes("helped", u64::lt), changes("HURT", u64::gt), totals];
    Ok(sections.into_iter().filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n"))
}

fn row(name: String, old: u64, new: u64) -> Vec<String> {
    let change = match old {
        0 => String::new(),
        _ => format!("{:+.1}%", 100.0 * (new as f64 / old as f64 - 1.0)),
    };
    vec![name, old.to_string(), new.to_string(), change]
}

fn total_row(metric: &Metric, pairs: &[Pair]) -> Vec<String> {
    let old = metric.over(pairs.iter().map(|pair| pair.1));
    let mut row = row(metric.name.into(), old, metric.over(pairs.iter().map(|pair| pair.2)));
    if metric.is_steady {
        row.extend([u64::lt, u64::gt].map(|is_chosen| {
            let chosen = pairs
                .iter()
                .filter(|(_, old, new)| is_chosen(&(metric.of)(new), &(metric.of)(old)));
            chosen.count().to_string()
        }));
    }
    row
}
