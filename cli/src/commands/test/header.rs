//! What a test says about itself, in a source's first comment or in a file of its own.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use trefoil::ReportClass;

use super::ways::Route;

const OPENING: &str = "/* trefoil-test ";
const NEWEST: u32 = 2;
/// Marks a line of the kernel at which a check must report.
const REPORT_MARK: &str = "// report: ";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Header {
    /// A key in a file of its own, and otherwise the number in the comment's opening.
    #[serde(default)]
    pub version: u32,
    /// The files that make the program.
    #[serde(default)]
    pub source: List<PathBuf>,
    #[serde(default)]
    pub include: List<PathBuf>,
    #[serde(default)]
    pub options: String,
    /// The values of specialisation constants, by id or name.
    #[serde(default)]
    pub spec: Values,
    /// In version 1: the only route to take, for a kernel that clang miscompiles on the other.
    route: Option<Route>,
    #[serde(default)]
    pub routes: List<Route>,
    #[serde(default, alias = "checks")]
    pub check: List<String>,
    #[serde(default, alias = "target")]
    pub targets: List<String>,
    #[serde(default, alias = "schedule")]
    pub schedules: List<String>,
    /// In version 1 this is only a note, and may be of any type.
    reference: Option<toml::Value>,
    /// The first values of the buffers that launches share.
    #[serde(default)]
    pub buffers: Values,
    #[serde(rename = "launch")]
    pub launches: Vec<LaunchEntry>,
    /// The reports that the launches must cause between them.
    #[serde(default, rename = "report")]
    pub reports: Vec<ExpectedReport>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LaunchEntry {
    /// These three replace the header's.
    #[serde(default)]
    pub source: List<PathBuf>,
    pub options: Option<String>,
    pub spec: Option<Values>,
    pub kernel: Option<String>,
    pub global: Vec<usize>,
    pub local: Option<Vec<usize>>,
    pub offset: Option<Vec<usize>>,
    #[serde(default)]
    pub args: Values,
    #[serde(default)]
    pub expect: Values,
    pub reference: Option<String>,
    pub prints: Option<String>,
    #[serde(default)]
    pub ulps: u64,
    #[serde(default)]
    pub tolerance: f64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ExpectedReport {
    #[serde(deserialize_with = "class_by_name")]
    pub class: ReportClass,
    pub line: Option<u32>,
    /// How the file's path ends.
    pub file: Option<PathBuf>,
}

fn class_by_name<'de, D: serde::Deserializer<'de>>(from: D) -> Result<ReportClass, D::Error> {
    class(&String::deserialize(from)?).map_err(serde::de::Error::custom)
}

fn class(name: &str) -> Result<ReportClass> {
    name.parse().ok().with_context(|| format!("`{name}` is not a class"))
}

/// One item, or an array of them.
#[derive(Deserialize)]
#[serde(try_from = "toml::Value", bound = "T: serde::de::DeserializeOwned")]
pub struct List<T>(pub Vec<T>);

impl<T> Default for List<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: serde::de::DeserializeOwned> TryFrom<toml::Value> for List<T> {
    type Error = toml::de::Error;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        Ok(Self(if value.is_array() { value.try_into()? } else { vec![value.try_into()?] }))
    }
}

/// Values as `--arg` takes them, by names such as `settings.scale`.
#[derive(Clone, Default, Deserialize)]
#[serde(try_from = "toml::Table")]
pub struct Values(pub BTreeMap<String, String>);

impl TryFrom<toml::Table> for Values {
    type Error = anyhow::Error;

    fn try_from(table: toml::Table) -> Result<Self> {
        let mut values = BTreeMap::new();
        for (name, value) in table {
            let entries = match value {
                toml::Value::Table(members) => {
                    let members = Self::try_from(members)?.0.into_iter();
                    members.map(|(member, text)| (format!("{name}.{member}"), text)).collect()
                }
                other => vec![(name.clone(), text_of(other).with_context(|| format!("`{name}`"))?)],
            };
            for (name, text) in entries {
                ensure!(!values.contains_key(&name), "`{name}` is given twice");
                values.insert(name, text);
            }
        }
        Ok(Self(values))
    }
}

fn text_of(value: toml::Value) -> Result<String> {
    Ok(match value {
        toml::Value::String(text) => text,
        toml::Value::Integer(number) => number.to_string(),
        toml::Value::Float(number) => format!("{number:?}"),
        toml::Value::Boolean(truth) => truth.to_string(),
        toml::Value::Array(items) => {
            items.into_iter().map(text_of).collect::<Result<Vec<_>>>()?.join(" ")
        }
        other => bail!("a {} is not a value", other.type_str()),
    })
}

impl Header {
    /// Whether a source seems to have a header, even one that is misspelt.
    pub fn is_in(source: &str) -> bool {
        // The zeros are those of UTF-16.
        let source = source.to_lowercase().replace('\0', "");
        let has_version = |rest: &str| rest.trim_start().starts_with(|c: char| c.is_ascii_digit());
        let mut after_name = ["trefoil-test", "trefoil_test", "trefoil test"]
            .into_iter()
            .flat_map(|name| source.split(name).skip(1));
        source.contains(OPENING.trim_end()) || after_name.any(has_version)
    }

    /// Reads the comment in a source.
    pub fn parse(file: &str) -> Result<Self> {
        let (before, rest) = file
            .split_once(OPENING)
            .with_context(|| format!("the header is missing: it starts `{OPENING}{NEWEST}`"))?;
        let (version, rest) = rest.split_once('\n').unwrap_or((rest, ""));
        let version = match version.trim() {
            "1" => 1,
            "2" => 2,
            other => bail!("the header is of version {other}, but only 1 and 2 are known"),
        };
        let (table, after) = rest.split_once("*/").context("the header has no `*/`")?;
        ensure!(
            version == 1 || !after.contains(OPENING),
            "the file has a second header: put all launches in the first"
        );

        // The blank lines make the line numbers in an error those of the file.
        let blank_lines = "\n".repeat(before.matches('\n').count() + 1);
        let mut header: Self = toml::from_str(&(blank_lines + table))?;
        ensure!(header.version == 0, "a header has its version in its first line, not as a key");
        header.version = version;
        header.check_keys()?;
        header.reports.extend(marked_reports(file, version)?);
        header.check_expects_something()?;
        Ok(header)
    }

    /// Reads a `.test.toml` file.
    pub fn parse_toml(file: &str) -> Result<Self> {
        let file = file.trim_start_matches('\u{feff}');
        // First, since another version may have other keys.
        match file.parse::<toml::Table>()?.get("version") {
            Some(toml::Value::Integer(version)) if *version == i64::from(NEWEST) => {}
            Some(other) => bail!("the file is of version {other}, but only {NEWEST} is known"),
            None => bail!("the file has to start with `version = {NEWEST}`"),
        }
        let header: Self = toml::from_str(file)?;
        header.check_keys()?;
        header.check_expects_something()?;
        Ok(header)
    }

    /// The Python that is evaluated for a launch.
    pub fn reference_of<'a>(&'a self, launch: &'a LaunchEntry) -> Option<&'a str> {
        let common = self.reference.as_ref().filter(|_| self.version >= 2);
        launch.reference.as_deref().or(common.and_then(toml::Value::as_str))
    }

    /// Whether a launch has nothing but a `reference` that is only a note.
    pub fn has_idle_reference(&self) -> bool {
        let has_no_values = |launch: &LaunchEntry| launch.expect.0.is_empty();
        self.version == 1 && self.reference.is_some() && self.launches.iter().any(has_no_values)
    }

    /// Whether a test of version 1 runs by this route.
    pub(super) fn takes(&self, route: Route) -> bool {
        let through = if route == Route::Written { Route::Llvm } else { route };
        self.route.is_none_or(|only| only == through)
    }

    fn check_keys(&self) -> Result<()> {
        if self.version >= 2 {
            ensure!(self.route.is_none(), "version 2 lists its `routes`, and has no `route`");
            ensure!(self.reference.iter().all(toml::Value::is_str), "`reference` is not a string");
            ensure!(!self.launches.is_empty(), "the test has no launch");
            return Ok(());
        }
        let in_launch = |has: fn(&LaunchEntry) -> bool| self.launches.iter().any(has);
        let newer = [
            ("`source`", !self.source.0.is_empty() || in_launch(|it| !it.source.0.is_empty())),
            ("`include`", !self.include.0.is_empty()),
            ("`routes`", !self.routes.0.is_empty()),
            ("`check`", !self.check.0.is_empty()),
            ("`targets`", !self.targets.0.is_empty()),
            ("`schedules`", !self.schedules.0.is_empty()),
            ("`buffers`", !self.buffers.0.is_empty()),
            ("`report`", !self.reports.is_empty()),
            ("`prints`", in_launch(|it| it.prints.is_some())),
            ("a launch's `options`", in_launch(|it| it.options.is_some())),
            ("a launch's `spec`", in_launch(|it| it.spec.is_some())),
            ("a launch's `reference`", in_launch(|it| it.reference.is_some())),
        ];
        match newer.iter().find(|(_, is_given)| *is_given) {
            Some((key, _)) => bail!("{key} needs `trefoil-test 2`"),
            None => Ok(()),
        }
    }

    fn check_expects_something(&self) -> Result<()> {
        let expects = |launch: &LaunchEntry| {
            !launch.expect.0.is_empty()
                || launch.prints.is_some()
                || self.reference_of(launch).is_some()
        };
        // A test that asks for checks expects them to find nothing.
        let has_checks = self.check.0.iter().any(|checks| checks != "off");
        if self.launches.iter().any(expects) || !self.reports.is_empty() || has_checks {
            return Ok(());
        }
        ensure!(
            self.reference.is_none(),
            "the test expects no value or report: `reference` is only evaluated in `trefoil-test 2`"
        );
        bail!("the test expects no value or report")
    }
}

fn marked_reports(file: &str, version: u32) -> Result<Vec<ExpectedReport>> {
    let mut reports = Vec::new();
    for (line, text) in (1..).zip(file.lines()) {
        let loosely = || {
            text.split_once("//")?.1.trim_start().strip_prefix("report:").filter(|_| version >= 2)
        };
        let Some(classes) = text.split_once(REPORT_MARK).map(|parts| parts.1).or_else(loosely)
        else {
            continue;
        };
        for name in crate::data::split_list(classes) {
            let class = class(name).with_context(|| format!("line {line}"))?;
            reports.push(ExpectedReport { class, line: Some(line), file: None });
        }
    }
    Ok(reports)
}
