//! What a test file says about itself.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde::de::IgnoredAny;
use trefoil::ReportClass;

use super::Route;

const OPENING: &str = "/* trefoil-test ";
const VERSION: &str = "1";
/// Marks a line of the kernel at which a check must report.
const REPORT_MARK: &str = "// report: ";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Header {
    #[serde(default)]
    pub options: String,
    /// The values of a shader's specialisation constants, by id or name.
    #[serde(default)]
    pub spec: BTreeMap<String, String>,
    /// The only route to take, for a kernel that clang miscompiles on the other.
    route: Option<Route>,
    /// The calculation that the expected values came from, which only their generator reads.
    #[serde(default, rename = "reference")]
    _reference: IgnoredAny,
    #[serde(rename = "launch")]
    pub launches: Vec<LaunchEntry>,
    /// The class and line of each report that the launches must cause between them.
    #[serde(skip)]
    pub reports: Vec<(ReportClass, u32)>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LaunchEntry {
    pub kernel: Option<String>,
    pub global: Vec<usize>,
    pub local: Option<Vec<usize>>,
    pub offset: Option<Vec<usize>>,
    #[serde(default)]
    pub args: BTreeMap<String, String>,
    #[serde(default)]
    pub expect: BTreeMap<String, String>,
    #[serde(default)]
    pub ulps: u64,
    #[serde(default)]
    pub tolerance: f64,
}

impl Header {
    pub(super) fn takes(&self, route: Route) -> bool {
        let through = if route == Route::Written { Route::Llvm } else { route };
        // Written code has no checks, so its optimiser is free to drop a faulty access.
        self.route.is_none_or(|only| only == through)
            && (route != Route::Written || self.reports.is_empty())
    }

    pub fn parse(file: &str) -> Result<Self> {
        let (before, rest) = file
            .split_once(OPENING)
            .with_context(|| format!("the header is missing: it starts `{OPENING}{VERSION}`"))?;
        let (version, rest) = rest.split_once('\n').unwrap_or((rest, ""));
        let version = version.trim();
        ensure!(
            version == VERSION,
            "the header is of version {version}, but only {VERSION} is known"
        );
        let (table, _) = rest.split_once("*/").context("the header has no `*/`")?;

        // The blank lines make the line numbers in an error those of the file.
        let blank_lines = "\n".repeat(before.matches('\n').count() + 1);
        let mut header: Self = toml::from_str(&(blank_lines + table))?;
        header.reports = marked_reports(file)?;

        let expects_values = header.launches.iter().any(|launch| !launch.expect.is_empty());
        ensure!(
            expects_values || !header.reports.is_empty(),
            "the test expects no value or report"
        );
        Ok(header)
    }
}

fn marked_reports(file: &str) -> Result<Vec<(ReportClass, u32)>> {
    let mut reports = Vec::new();
    for (line, text) in (1..).zip(file.lines()) {
        let Some((_, classes)) = text.split_once(REPORT_MARK) else { continue };
        for name in crate::data::split_list(classes) {
            let class = name.parse().ok();
            reports.push((
                class.with_context(|| format!("line {line}: `{name}` is not a class"))?,
                line,
            ));
        }
    }
    Ok(reports)
}
