//! Silencing the reports of deliberate faults. `docs/reports.md` has the format.

use std::path::Path;
use std::str::FromStr;

use wildmatch::WildMatch;

use crate::{Error, Place, Report, ReportClass};

const VERSION: &str = "1";

/// Rules for the reports that are not wanted.
#[derive(Clone, Debug, Default)]
pub struct Suppressions(Vec<Rule>);

#[derive(Clone, Debug)]
struct Rule {
    class: Option<ReportClass>,
    subject: Subject,
}

#[derive(Clone, Debug)]
enum Subject {
    Kernel(WildMatch),
    Object(WildMatch),
    File(WildMatch, Option<u32>),
    /// The place of one of the calls that led to an access.
    Call(WildMatch, Option<u32>),
    /// A program's id, and a line of any of its files.
    Program(WildMatch, Option<u32>),
}

impl Suppressions {
    pub(crate) fn read(path: &Path) -> Result<Self, Error> {
        let name = path.display();
        let bytes = std::fs::read(path);
        let bytes =
            bytes.map_err(|error| Error::Setting(format!("cannot read {name}: {error}")))?;
        String::from_utf8_lossy(&bytes)
            .parse()
            .map_err(|error| Error::Setting(format!("{name}:{error}")))
    }

    /// Whether a rule silences `report`. For a race, either access may match.
    pub fn cover(&self, report: &Report) -> bool {
        self.0.iter().any(|rule| rule.covers(report))
    }

    /// A line that silences `report`, and little else.
    pub(crate) fn rule_for(report: &Report) -> String {
        let Report { class, place: Place { file, line, .. }, kernel, .. } = report;
        match &report.program {
            None => format!("{class} *"),
            Some(_) if *line == 0 => format!("{class} kernel:{kernel}"),
            // Every program that the driver is given has the same name.
            Some(program) if file.starts_with('<') => format!("{class} program:{program}:{line}"),
            Some(_) => format!("{class} {file}:{line}"),
        }
    }
}

impl FromStr for Suppressions {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut rules = Vec::new();
        for (line, number) in text.trim_start_matches('\u{feff}').lines().map(str::trim).zip(1..) {
            let refuse = |cause: String| Error::Setting(format!("{number}: {cause}"));
            let (word, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
            match (word, rest.trim()) {
                _ if line.is_empty() || line.starts_with('#') => {}
                ("version", VERSION) => {}
                ("version", other) => {
                    return Err(refuse(format!(
                        "the version is {other}, but only {VERSION} is known"
                    )));
                }
                (class, subject) => rules.push(Rule::new(class, subject).map_err(refuse)?),
            }
        }
        Ok(Self(rules))
    }
}

impl Rule {
    fn new(class: &str, subject: &str) -> Result<Self, String> {
        let parse =
            || class.parse().map_err(|_| format!("`{class}` is not a class of report, nor `*`"));
        let class = (class != "*").then(parse).transpose()?;
        let with_line = |text: &str| match text.rsplit_once(':') {
            Some((name, line)) if let Ok(line) = line.parse() => (WildMatch::new(name), Some(line)),
            _ => (WildMatch::new(text), None),
        };
        let subject = match subject.split_once(':') {
            _ if subject.is_empty() => {
                return Err(
                    "the class must be followed by FILE[:LINE], call:FILE[:LINE], program:ID[:LINE], kernel:NAME or object:NAME".into(),
                );
            }
            Some(("kernel", name)) => Subject::Kernel(WildMatch::new(name)),
            Some(("object", name)) => Subject::Object(WildMatch::new(name)),
            // A short number is a line, in a file that happens to be called so.
            Some((word @ ("call" | "program"), rest))
                if rest.len() == 8 || rest.parse::<u32>().is_err() =>
            {
                let (name, line) = with_line(rest);
                if word == "call" {
                    Subject::Call(name, line)
                } else {
                    Subject::Program(name, line)
                }
            }
            _ => {
                let (file, line) = with_line(subject);
                Subject::File(file, line)
            }
        };
        Ok(Self { class, subject })
    }

    fn covers(&self, report: &Report) -> bool {
        let is_there = |file: &WildMatch, line: Option<u32>, place: &Place| {
            let tails = place.file.match_indices('/').map(|(at, _)| &place.file[at + 1..]);
            line.is_none_or(|line| line == place.line)
                && tails.chain([&*place.file]).any(|tail| file.matches(tail))
        };
        let mut places = report.other.iter().map(|other| &other.place).chain([&report.place]);
        self.class.is_none_or(|class| class == report.class)
            && match &self.subject {
                Subject::Kernel(name) => name.matches(&report.kernel),
                Subject::Object(name) => report
                    .object
                    .iter()
                    .flat_map(|object| &object.name)
                    .any(|own| name.matches(own)),
                Subject::File(file, line) => places.any(|place| is_there(file, *line, place)),
                Subject::Call(file, line) => {
                    places.flat_map(|place| &place.callers).any(|call| is_there(file, *line, call))
                }
                Subject::Program(id, line) => {
                    report.program.as_ref().is_some_and(|own| id.matches(own))
                        && places.any(|place| line.is_none_or(|line| line == place.line))
                }
            }
    }
}
