//! How one test went. Each failure is told once, with the ways in which it happened.

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

/// A failure whose details may differ from way to way.
#[derive(Debug)]
pub struct Mismatch {
    /// What went wrong. Within a launch, those of one subject are one failure.
    pub subject: String,
    pub message: String,
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Mismatch {}

#[derive(Default)]
pub struct Verdict {
    pub file: PathBuf,
    pub time: Duration,
    /// In how many ways it ran.
    pub ways: usize,
    pub note: Option<String>,
    failures: Vec<Failure>,
}

struct Failure {
    key: String,
    /// As the first of its ways gave it.
    message: String,
    ways: Vec<String>,
}

impl Verdict {
    pub fn of(file: PathBuf) -> Self {
        Self { file, ..Self::default() }
    }

    pub fn add(&mut self, way: String, error: Option<&anyhow::Error>) {
        self.ways += 1;
        let Some(error) = error else { return };
        let message = format!("{error:#}");
        let key = match error.downcast_ref::<Mismatch>() {
            Some(mismatch) => message.replace(&mismatch.message, &mismatch.subject),
            None => message.clone(),
        };
        match self.failures.iter_mut().find(|failure| failure.key == key) {
            Some(known) => known.ways.push(way),
            None => self.failures.push(Failure { key, message, ways: vec![way] }),
        }
    }

    /// For a test that could not be tried.
    pub fn refuse(&mut self, error: &anyhow::Error) {
        let message = format!("{error:#}");
        self.failures.push(Failure { key: String::new(), message, ways: Vec::new() });
    }

    pub fn has_failed(&self) -> bool {
        !self.failures.is_empty()
    }

    /// Whether the flags left it no way to run in.
    pub fn is_skipped(&self) -> bool {
        self.ways == 0 && !self.has_failed()
    }

    /// The lines that tell of its failures.
    pub fn details(&self) -> String {
        let mut text = String::new();
        for Failure { message, ways, .. } in &self.failures {
            text += &format!("{}\n", message.trim_end());
            if !ways.is_empty() {
                text +=
                    &format!("in {} of {} way(s): {}\n", ways.len(), self.ways, ways.join(", "));
            }
        }
        text
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let word = match (self.has_failed(), self.is_skipped()) {
            (true, _) => "FAIL",
            (_, true) => "skip",
            _ => "ok  ",
        };
        writeln!(f, "{word} {}", self.file.display())?;
        self.details().lines().try_for_each(|line| writeln!(f, "       {line}"))?;
        self.note.iter().try_for_each(|note| writeln!(f, "       note: {note}"))
    }
}
