//! From glslang's log to messages with a file, a line and a caret.

use std::path::Path;

use trefoil_nir::{Diagnostic, Severity};

use crate::legacy::tokens::{is_in_word, words};
use crate::legacy::vocabulary::successor;
use crate::options::Options;
use crate::text::{decode, quotable};
use crate::{Source, includes};

/// Lines of the log that only say that there were errors.
const SUMMARIES: [&str; 3] = ["compilation errors.", "compilation terminated", "missing #endif"];
const MOST_SHOWN: usize = 20;
/// A longer line is not quoted.
const LONGEST_QUOTE: usize = 400;

/// Whether a log is that of a shader in the other flavour.
pub fn blames_flavour(log: &str) -> bool {
    let names = [
        "'gl_VertexID'",
        "'gl_InstanceID'",
        "'gl_VertexIndex'",
        "'gl_InstanceIndex'",
        "'gl_FragColor'",
    ];
    let rules = ["when using GLSL for Vulkan", "when generating SPIR-V"];
    rules.iter().chain(&names).any(|words| log.contains(words))
}

/// Whether the first of two failures has its first error further on. One with no place is from
/// linking, which comes last.
pub fn is_nearer(log: &str, other: &str) -> bool {
    let first_error = |log: &str| {
        let mut errors =
            log.lines().filter_map(|entry| split_place(entry.strip_prefix("ERROR: ")?));
        errors.next().map_or((usize::MAX, 0), |(_, line, column, _)| (line, column))
    };
    first_error(log) > first_error(other)
}

/// One entry of a log.
#[derive(Clone, Debug, PartialEq)]
pub struct Message {
    pub diagnostic: Diagnostic,
    /// Its line of the source, with a caret under the column. Empty if that cannot be shown.
    excerpt: String,
}

impl From<Diagnostic> for Message {
    fn from(diagnostic: Diagnostic) -> Self {
        Self { diagnostic, excerpt: String::new() }
    }
}

/// The messages as a build log.
pub fn render(messages: &[Message]) -> String {
    messages.iter().map(|it| format!("{}\n{}", it.diagnostic, it.excerpt)).collect()
}

pub fn read_log(log: &str, source: &Source, options: &Options) -> Vec<Message> {
    let mut messages: Vec<Message> = Vec::new();
    for line in log.lines() {
        let (severity, rest) = match line.split_once(": ") {
            Some(("WARNING", _)) if options.hides_warnings => continue,
            Some(("WARNING", rest)) if !options.warnings_are_errors => (Severity::Warning, rest),
            Some(("WARNING" | "ERROR" | "INTERNAL ERROR" | "UNIMPLEMENTED", rest)) => {
                (Severity::Error, rest)
            }
            // The link step names the culprit on a line of its own.
            _ => {
                if let Some(last) = messages.last_mut().filter(|_| !line.trim().is_empty()) {
                    last.diagnostic.message += &format!("\n{line}");
                }
                continue;
            }
        };
        let is_summary = SUMMARIES.iter().any(|summary| rest.contains(summary));
        let mut message = describe(rest, source);
        message.diagnostic.severity = severity;
        if (messages.is_empty() || !is_summary) && !messages.contains(&message) {
            messages.push(message);
        }
        if messages.len() == MOST_SHOWN {
            break;
        }
    }
    messages
}

/// `entry` is `FILE:LINE:COLUMN: 'TOKEN' : TEXT`, or a text alone.
fn describe(entry: &str, source: &Source) -> Message {
    let Some((file, line, column, rest)) = split_place(entry) else {
        return Diagnostic::error(entry.trim()).at(source.name, 0, 0).into();
    };
    let (token, text) =
        rest.strip_prefix('\'').and_then(|rest| rest.split_once("' :")).unwrap_or(("", rest));
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let quoted = line_of(file, line, source);
    let token = quoted.as_deref().map_or(token, |quoted| as_written(token, quoted));
    let text = if token.is_empty() { text } else { format!("`{token}`: {text}") };
    let Some(quoted) = &quoted else {
        return Diagnostic::error(text).at(file, line as u32, 0).into();
    };
    let start = caret(quoted, token, column);
    let pad: String = quoted[..start].chars().map(|c| if c == '\t' { c } else { ' ' }).collect();
    Message {
        diagnostic: Diagnostic::error(text).at(file, line as u32, start as u32 + 1),
        excerpt: format!("{line:>5} | {quoted}\n      | {pad}^\n"),
    }
}

/// The old function in a line that `token` has replaced, or else `token`.
fn as_written<'t>(token: &'t str, line: &'t str) -> &'t str {
    let calls = |name: &str| line.contains(&format!("{name}("));
    let became_it = |word: &&str| successor(word).is_some_and(|new| new.name == token);
    words(line).find(became_it).filter(|_| !calls(token)).unwrap_or(token)
}

fn split_place(entry: &str) -> Option<(&str, usize, usize, &str)> {
    entry.match_indices(": ").find_map(|(end, _)| {
        let (place, column) = entry[..end].rsplit_once(':')?;
        let (file, line) = place.rsplit_once(':')?;
        let column: i64 = column.parse().ok()?;
        Some((file, line.parse().ok()?, column.max(0) as usize, &entry[end + 2..]))
    })
}

fn line_of(file: &str, line: usize, source: &Source) -> Option<String> {
    let in_memory = [(source.name, source.text)].into_iter().chain(source.headers.iter().copied());
    let known = in_memory.into_iter().find(|(name, _)| quotable(name) == file);
    let text = known.map(|(_, text)| decode(text)).or_else(|| includes::read(Path::new(file)))?;
    let quoted = text.lines().nth(line.checked_sub(1)?)?;
    (quoted.len() <= LONGEST_QUOTE).then(|| quoted.to_owned())
}

/// Where the caret goes, in bytes. glslang counts columns after preprocessing, which changes the
/// spaces, so the token that it names is the better guide.
fn caret(line: &str, token: &str, column: usize) -> usize {
    let is_whole = |&start: &usize| {
        !token.starts_with(is_in_word)
            || !(line[..start].ends_with(is_in_word)
                || line[start + token.len()..].starts_with(is_in_word))
    };
    let starts = line.match_indices(token).map(|(start, _)| start).filter(is_whole);
    let indent = line.len() - line.trim_start().len();
    let guess = line.floor_char_boundary(column.saturating_sub(1).max(indent));
    starts.filter(|_| !token.is_empty()).min_by_key(|start| start.abs_diff(guess)).unwrap_or(guess)
}
