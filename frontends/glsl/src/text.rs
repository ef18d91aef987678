//! The text that glslang is given: the source, after its version and the options' macros.

use std::ops::Range;

use crate::options::Options;
use crate::stage::Stage;
use crate::{Error, Source};

/// The name of the lines that `-D` makes.
const COMMAND_LINE: &str = "<options>";

pub struct Prepared {
    pub stage: Stage,
    /// The whole `#version` line.
    pub version: String,
    /// Whether the source has a `#version`, which an included file must then not have.
    pub is_versioned: bool,
    pub text: String,
}

impl Prepared {
    pub fn new(source: &Source, options: &Options) -> Result<Self, Error> {
        let (stage, mut body) = (Stage::of(source)?, decode(source.text));
        let directive = version_directive(&body);
        let is_versioned = directive.is_some();
        let version = match directive {
            Some(range) => {
                let version = accepted_version(&body[range.clone()], stage).map_err(|cause| {
                    let line = body[..range.start].matches('\n').count() + 1;
                    source.error_at(line, cause)
                })?;
                body.replace_range(range, "");
                version
            }
            None => "#version 460\n".to_owned(),
        };
        let (macros, name) = (&options.macros, quotable(source.name));
        let text = format!(
            "{version}#extension GL_GOOGLE_include_directive : enable\n\
             #line 1 \"{COMMAND_LINE}\"\n{macros}#line 1 \"{name}\"\n{body}\n"
        );
        Ok(Self { stage, version, is_versioned, text })
    }
}

/// A file as glslang can take it: with no byte order mark and no zero byte, and only `\n`.
pub fn decode(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    text.trim_start_matches('\u{feff}')
        .replace("\r\n", "\n")
        .replace('\r', "\n")
        .replace('\0', "\u{1}")
}

/// A name as it can stand in `#line`.
pub fn quotable(name: &str) -> String {
    name.replace(['"', '\n', '\r', '\0'], "?")
}

/// The `#version` directive without any comment after it, if only comments come before it.
pub fn version_directive(text: &str) -> Option<Range<usize>> {
    let mut rest = text.trim_start();
    while let Some(end) = [("//", "\n"), ("/*", "*/")]
        .into_iter()
        .find_map(|(open, close)| rest.strip_prefix(open)?.split_once(close))
    {
        rest = end.1.trim_start();
    }
    rest.strip_prefix('#')?.trim_start_matches([' ', '\t']).strip_prefix("version")?;
    let start = text.len() - rest.len();
    Some(start..start + rest.find(['\n', '/']).unwrap_or(rest.len()))
}

/// The nearest version from which glslang makes SPIR-V, as a line.
fn accepted_version(directive: &str, stage: Stage) -> Result<String, String> {
    let words: Vec<_> =
        directive.split_once("version").unwrap_or_default().1.split_whitespace().collect();
    let lowest = if stage == Stage::Compute { 420 } else { 330 };
    let (number, profile) = match (words.first().and_then(|word| word.parse().ok()), words.get(1..))
    {
        (Some(number @ (300 | 310 | 320)), Some(["es"])) => (number.max(310), " es"),
        (
            Some(number @ (330 | 400 | 410 | 420 | 430 | 440 | 450 | 460)),
            Some([] | ["core" | "compatibility"]),
        ) => (number.max(lowest), ""),
        _ => {
            return Err(format!(
                "`{}` is not supported: the versions are 330 to 460, and 300 es to 320 es",
                directive.trim_end()
            ));
        }
    };
    Ok(format!("#version {number}{profile}\n"))
}
