//! The text that glslang is given: the source, after its version and the options' macros.

use std::ops::Range;

use crate::legacy::tokens::{replace_words, words};
use crate::legacy::vocabulary::is_absorbed;
use crate::options::Options;
use crate::stage::Stage;
use crate::version::{Profile, Version};
use crate::{Error, Source};

/// The name of the lines that `-D` makes.
const COMMAND_LINE: &str = "<options>";

/// A source without its `#version`.
pub struct Body {
    pub stage: Stage,
    /// If there is none, an included file may have one.
    pub version: Option<Version>,
    text: String,
}

impl Body {
    pub fn new(source: &Source) -> Result<Self, Error> {
        let (stage, mut text) = (Stage::of(source)?, decode(source.text));
        let Some(range) = version_directive(&text) else {
            return Ok(Self { stage, version: None, text });
        };
        let version = Version::parse(&text[range.clone()], stage).map_err(|cause| {
            let line = text[..range.start].matches('\n').count() + 1;
            source.error_at(line, cause)
        })?;
        text.replace_range(range, "");
        Ok(Self { stage, version: Some(version), text })
    }

    /// The versions that it could be if it has no `#version` and is not modern, the likelier first.
    pub fn old_versions(&self) -> Vec<Version> {
        if self.version.is_some() || self.stage == Stage::Compute {
            return Vec::new();
        }
        let has = |wanted: &str| words(&self.text).any(|word| word == wanted);
        // One that asks for `GL_ES` is written for both.
        if ["lowp", "mediump", "highp"].into_iter().any(has) && !has("GL_ES") {
            vec![Version::OLDEST_ES, Version::OLDEST]
        } else {
            vec![Version::OLDEST, Version::OLDEST_ES]
        }
    }

    /// The text to preprocess, for a shader of `version` that glslang is told is `stated`.
    pub fn prepared(
        &self,
        source: &Source,
        options: &Options,
        version: Version,
        stated: Version,
    ) -> String {
        let mut body =
            if version.is_old() { as_old_drivers_read(&self.text) } else { self.text.clone() };
        if stated.number != version.number {
            body = replace_words(&body, |word| {
                (word == "__VERSION__").then(|| version.number.to_string())
            });
        }
        let mut text = format!("{stated}#extension GL_GOOGLE_include_directive : enable\n");
        if version.is_old() && version.profile != Profile::Es {
            // Drivers let a backslash continue a line in any version.
            text += "#extension GL_ARB_shading_language_420pack : enable\n";
        }
        let (macros, name) = (&options.macros, quotable(source.name));
        let first = u32::from(!version.numbers_own_line());
        text + &format!(
            "#line {first} \"{COMMAND_LINE}\"\n{macros}#line {first} \"{name}\"\n{body}\n"
        )
    }
}

/// Without the extensions that are no longer needed, and with no backslash that continues a comment.
fn as_old_drivers_read(text: &str) -> String {
    let mut result = String::new();
    for line in text.lines() {
        let directive = line.trim_start().strip_prefix('#').unwrap_or_default();
        let mut parts = words(directive);
        if parts.next() == Some("extension") && parts.next().is_some_and(is_absorbed) {
            result += line.find('/').map_or("", |comment| &line[comment..]);
        } else if line.contains("//") {
            result += line.trim_end_matches('\\');
        } else {
            result += line;
        }
        result += "\n";
    }
    result
}

/// A file as glslang can take it: with no byte order mark and no zero byte, and only `\n`.
pub fn decode(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    text.trim_start_matches('\u{feff}')
        .trim_end_matches('\0')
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
