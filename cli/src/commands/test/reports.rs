//! Comparing what the checks reported with what a test expects.

use std::path::Path;

use anyhow::{Result, bail};
use trefoil::{Place, Report};

use super::header::ExpectedReport;
use super::verdict::Mismatch;

/// A race may be expected at either access. Without source lines, only the class has to match.
fn fits(report: &Report, expected: &ExpectedReport) -> bool {
    let is_there = |place: &Place| {
        let is_in_file = |file| Path::new(&place.file).ends_with(file);
        expected.line.is_none_or(|line| line == place.line) && expected.file.iter().all(is_in_file)
    };
    let mut places = report.other.iter().map(|other| &other.place).chain([&report.place]);
    report.class == expected.class
        && places.any(|place| is_there(place) || place.function.is_some())
}

pub fn check_none_unexpected(actual: &[Report], expected: &[ExpectedReport]) -> Result<()> {
    match actual.iter().find(|report| !expected.iter().any(|one| fits(report, one))) {
        // Its work-item and even its line differ from way to way.
        Some(report) => bail!(Mismatch {
            subject: format!("{} report", report.class),
            message: format!("unexpected report: {report}"),
        }),
        None => Ok(()),
    }
}

pub fn check_none_missing(actual: &[Report], expected: &[ExpectedReport]) -> Result<()> {
    let Some(missing) = expected.iter().find(|one| !actual.iter().any(|report| fits(report, one)))
    else {
        return Ok(());
    };
    let line = missing.line.map(|line| format!(" at line {line}")).unwrap_or_default();
    let file = missing.file.as_ref().map(|file| format!(" in {}", file.display()));
    bail!("no {} was reported{line}{}", missing.class, file.unwrap_or_default())
}
