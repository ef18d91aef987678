//! The macros behind a place.
//!
//! clang gives all the code of a macro the place where it is used. So the name is read off that
//! line, and its definitions are looked for in the text.

use crate::sources::Sources;
use crate::{MacroDefinition, Place};

/// The most definitions that one place shows.
const MOST: usize = 4;

/// The definitions of the macro that starts at `place`. If there is one, and it uses just one other
/// macro with parameters, that one's follow.
pub(super) fn used_at(place: &Place, sources: &Sources) -> Vec<MacroDefinition> {
    let rest = |line| str::get(line, place.column.checked_sub(1)? as usize..);
    let mut name = place.source.as_deref().and_then(rest).map_or("", first_word).to_owned();
    if name.is_empty() || place.function.is_some() {
        return Vec::new();
    }
    let files = sources.files();
    let look_up = |name: &str| -> Vec<_> {
        let in_file = |(file, text): &(String, std::sync::Arc<str>)| {
            let end = if *file == place.file { place.line } else { u32::MAX };
            definitions(name, file, text, end)
        };
        files.iter().flat_map(in_file).collect()
    };
    let mut found: Vec<MacroDefinition> = Vec::new();
    while found.len() < MOST && found.iter().all(|earlier| earlier.name != name) {
        let candidates = look_up(&name);
        let is_certain = candidates.len() == 1;
        let body = candidates.first().map(|(_, body)| body.clone()).unwrap_or_default();
        let define = |(place, _)| MacroDefinition::new(name.clone(), place, is_certain);
        found.extend(candidates.into_iter().map(define));

        let mut inner: Vec<_> =
            called_words(&body).filter(|word| !look_up(word).is_empty()).collect();
        inner.dedup();
        match inner[..] {
            [only] if is_certain => name = only.to_owned(),
            _ => break,
        }
    }
    found.truncate(MOST);
    found
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

fn first_word(text: &str) -> &str {
    text.split(|c| !is_in_word(c)).next().unwrap_or_default()
}

/// The words that a `(` follows.
fn called_words(text: &str) -> impl Iterator<Item = &str> {
    let before = text.match_indices('(').map(|(at, _)| text[..at].trim_end());
    before.filter_map(|text| text.rsplit(|c| !is_in_word(c)).next().filter(|word| !word.is_empty()))
}

/// The definitions of `name` before line `end` that no `#undef` has ended, each with its body.
fn definitions(name: &str, file: &str, text: &str, end: u32) -> Vec<(Place, String)> {
    let mut found = Vec::new();
    let mut lines = (1..end).zip(text.lines());
    while let Some((number, line)) = lines.next() {
        let Some(directive) = line.trim_start().strip_prefix('#').map(str::trim_start) else {
            continue;
        };
        let keyword = first_word(directive);
        let rest = directive[keyword.len()..].trim_start();
        if first_word(rest) != name {
            continue;
        }
        if keyword == "undef" {
            found.clear();
        } else if keyword == "define" {
            let mut body = rest[name.len()..].to_owned();
            while body.trim_end().ends_with('\\')
                && let Some((_, more)) = lines.next()
            {
                body.push('\n');
                body += more;
                if more.trim().is_empty() {
                    break;
                }
            }
            let mut place = Place::default();
            (place.file, place.line) = (file.to_owned(), number);
            place.column = (line.len() - rest.len() + 1) as u32;
            place.source = Some(line.to_owned());
            found.push((place, body));
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_definitions_in_force_count() {
        let text =
            "#define A 1\n#undef A\n # define A(x) B(x) \\\n + C (x)\n#define AB 2\n#define A 3";
        let [(place, body)] = &definitions("A", "k.cl", text, 6)[..] else { panic!() };
        assert_eq!((place.line, place.column), (3, 11));
        assert_eq!(Vec::from_iter(called_words(body)), ["B", "C"]);
    }
}
