//! Comparing what a launch left with what its test expects.

use anyhow::{Result, bail, ensure};
use trefoil::{Report, ReportClass};

use super::header::LaunchEntry;
use crate::data::{Array, Scalar, split_list};
use crate::launch::{Launch, Output};

/// Stands for a value that the language leaves open.
const ANY: &str = "_";

/// What one buffer must hold.
pub struct Expectation<'a> {
    name: &'a str,
    pub output: Output<'a>,
    scalar: Scalar,
    values: Vec<Option<u64>>,
    ulps: u64,
    tolerance: f64,
}

impl<'a> Expectation<'a> {
    pub fn new(launch: &'a Launch, entry: &LaunchEntry, name: &'a str, text: &str) -> Result<Self> {
        let output = launch.output(name)?;
        let (scalar, needed) = output
            .view
            .array(output.view.initial())
            .map(|it| (it.element.scalar, it.scalars().count()))?;
        let values =
            split_list(text).map(|word| (word != ANY).then(|| scalar.parse(word)).transpose());
        let values = values.collect::<Result<Vec<_>>>()?;
        let given = values.len();
        ensure!(given == needed, "`{name}` holds {needed} numbers, but {given} are expected");
        Ok(Self { name, output, scalar, values, ulps: entry.ulps, tolerance: entry.tolerance })
    }

    pub fn check(&self, actual: &Array) -> Result<()> {
        self.compare(actual, self.values.iter().copied(), "expected", |got, want| {
            is_same(self.scalar, got, want) || self.is_close(got, want)
        })
    }

    /// Two engines must give the same bits, even where the test allows some error.
    pub fn check_same(&self, actual: &Array, other: &Array) -> Result<()> {
        let theirs = other.scalars().zip(&self.values).map(|(bits, value)| value.and(Some(bits)));
        self.compare(actual, theirs, "the other engine gave", |a, b| is_same(self.scalar, a, b))
    }

    fn compare(
        &self,
        actual: &Array,
        wanted: impl Iterator<Item = Option<u64>>,
        source: &str,
        agrees: impl Fn(u64, u64) -> bool,
    ) -> Result<()> {
        let pairs = actual.scalars().zip(wanted).enumerate();
        let pairs = pairs.filter_map(|(index, (got, want))| Some((index, got, want?)));
        let mut wrong = pairs.filter(|&(_, got, want)| !agrees(got, want));
        let Some((index, got, want)) = wrong.next() else { return Ok(()) };

        let place = match actual.element.components {
            1 => format!("{}[{index}]", self.name),
            width => format!("{}[{}].s{:x}", self.name, index / width, index % width),
        };
        let [got, want] = [got, want].map(|bits| self.scalar.format(bits));
        let (count, total) = (wrong.count() + 1, self.values.len());
        bail!("{place} is {got}, {source} {want} ({count} of {total} differ)")
    }

    fn is_close(&self, got: u64, want: u64) -> bool {
        let scalar = self.scalar;
        let [x, y] = [got, want].map(|bits| scalar.to_f64(bits));
        let within_ulps = self.ulps > 0 && scalar.ulps_between(got, want) <= self.ulps;
        let within_tolerance = (x - y).abs() < self.tolerance * y.abs().max(1.0);
        scalar.is_float() && x.is_finite() && y.is_finite() && (within_ulps || within_tolerance)
    }
}

fn is_same(scalar: Scalar, a: u64, b: u64) -> bool {
    a == b || (scalar.to_f64(a).is_nan() && scalar.to_f64(b).is_nan())
}

/// A race may be expected at either access. Without source lines, only the class has to match.
fn fits(report: &Report, &(class, line): &(ReportClass, u32)) -> bool {
    let mut places = report.other.iter().map(|other| &other.place).chain([&report.place]);
    report.class == class && places.any(|place| place.line == line || place.function.is_some())
}

pub fn check_none_unexpected(actual: &[Report], expected: &[(ReportClass, u32)]) -> Result<()> {
    match actual.iter().find(|report| !expected.iter().any(|one| fits(report, one))) {
        Some(report) => bail!("unexpected report: {report}"),
        None => Ok(()),
    }
}

pub fn check_none_missing(actual: &[Report], expected: &[(ReportClass, u32)]) -> Result<()> {
    match expected.iter().find(|one| !actual.iter().any(|report| fits(report, one))) {
        Some((class, line)) => bail!("no {class} was reported at line {line}"),
        None => Ok(()),
    }
}
