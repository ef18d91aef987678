//! Keeping built-ins visible beside a program's own overloads of their names.
//!
//! clang declares a built-in only when it looks a name up and finds nothing. After
//! `overloadable long fma(long, long, long)` it finds that, and so `fma(0.5f, x, y)` would convert
//! to `long`. Its header `opencl-c.h` declares every built-in, but takes several times as long to
//! parse as most programs. So only the declarations of the overloaded names are taken from there.

use std::collections::BTreeSet;

/// What clang's messages call the declarations.
const FILE_NAME: &str = "<built-ins>";

/// The built-ins whose names a program overloads.
pub(super) struct HiddenBuiltins {
    /// One for each line of the header.
    declarations: Vec<String>,
    /// The names that the program declares with no body, so that another source may define them.
    pub prototypes: BTreeSet<String>,
}

impl HiddenBuiltins {
    /// Reads a program that was preprocessed together with `opencl-c.h`.
    pub fn find(preprocessed: &str) -> Self {
        let (mut builtins, mut program) = (String::new(), String::new());
        let mut is_builtin = false;
        for line in preprocessed.lines() {
            if let Some(marker) = line.strip_prefix("# ") {
                is_builtin = marker.contains("/opencl-c.h\"");
            } else if !is_builtin {
                program.extend([line, "\n"]);
            } else if !line.starts_with('#') {
                builtins.extend([line, " "]);
            }
        }
        let names = overloaded_names(&program, &[";", "{"]);
        let is_hidden = |declaration: &&str| {
            names.iter().any(|name| declaration.contains(name))
                && !overloaded_names(declaration, &[";"]).is_disjoint(&names)
        };
        let declarations = builtins.split_inclusive(';').filter(is_hidden).map(str::to_owned);
        let prototypes = overloaded_names(&program, &[";"]).into_iter().map(str::to_owned);
        Self { declarations: declarations.collect(), prototypes: prototypes.collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.declarations.is_empty()
    }

    /// A header that declares them.
    pub fn header(&self) -> String {
        format!(
            "#pragma clang system_header\n\
             #pragma OPENCL EXTENSION cl_khr_fp16 : enable\n\
             #line 1 \"{FILE_NAME}\"\n\
             {}\n\
             #pragma OPENCL EXTENSION cl_khr_fp16 : disable\n",
            self.declarations.join("\n")
        )
    }

    /// Drops those that clash with a function of the program, and says whether there were any.
    ///
    /// A function with a built-in's parameters replaces it, even if it is `static` or gives another
    /// type. Only clang knows which parameters are the same, and it names the line in its `log`.
    pub fn drop_replaced(&mut self, log: &str) -> bool {
        let count = self.declarations.len();
        let line_of = |note: &str| -> Option<usize> {
            note.strip_prefix(FILE_NAME)?.split(':').nth(1)?.parse().ok()
        };
        let notes = log.lines().filter(|line| line.contains(": note: previous "));
        let clashing: BTreeSet<usize> = notes.filter_map(line_of).collect();
        for line in clashing.into_iter().rev().filter(|line| (1..=count).contains(line)) {
            self.declarations.remove(line - 1);
        }
        self.declarations.len() < count
    }
}

/// The names of the functions that preprocessed text declares `overloadable`, in a declaration
/// that one of the tokens `ends` follows.
fn overloaded_names<'t>(text: &'t str, ends: &[&str]) -> BTreeSet<&'t str> {
    let mut names = BTreeSet::new();
    // `#pragma clang attribute` can give the attribute to all functions that follow.
    let mut marks_all = false;
    // Of the declaration being read: what may be its name, and whether it has the attribute.
    let (mut candidates, mut is_marked) = (Vec::new(), false);
    let (mut braces, mut brackets, mut previous) = (0, 0, "");
    for line in text.lines() {
        if line.trim_start().starts_with('#') {
            marks_all |= line.contains("overloadable");
            continue;
        }
        for token in tokens(line) {
            match token {
                "overloadable" | "__overloadable__" => is_marked = true,
                "(" => {
                    if brackets == 0 && !previous.starts_with("__attribute") {
                        candidates.push(previous);
                    }
                    brackets += 1;
                }
                ")" => brackets -= 1,
                ";" | "{" | "}" => {
                    let is_overload = is_marked || (marks_all && braces == 0);
                    if is_overload && ends.contains(&token) {
                        names.extend(candidates.iter().filter(|name| name.starts_with(is_in_name)));
                    }
                    candidates.clear();
                    is_marked = false;
                    braces += i32::from(token == "{") - i32::from(token == "}");
                }
                _ => {}
            }
            previous = token;
        }
    }
    names
}

fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// The names, numbers, quoted constants and single other characters of a line.
fn tokens(mut line: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        line = line.trim_start();
        let length = match line.chars().next()? {
            '"' | '\'' => quoted_length(line.as_bytes()),
            first if is_in_name(first) => line.find(|c| !is_in_name(c)).unwrap_or(line.len()),
            other => other.len_utf8(),
        };
        let (token, rest) = line.split_at(length);
        line = rest;
        Some(token)
    })
}

/// The length of the constant that `text` starts with, or of all of `text` if it is left open.
fn quoted_length(text: &[u8]) -> usize {
    let mut at = 1;
    while at < text.len() && text[at] != text[0] {
        at += if text[at] == b'\\' { 2 } else { 1 };
    }
    text.len().min(at + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_overloadable_functions_are_named() {
        let text = r#"
            int plain(int x) { printf("overloadable ( {"); return abs(x) + '('; }
            static __attribute__((overloadable)) long
                fma(long step, long b, long c) { return mad(step, b, c); }
            float2 dot(pair a, pair b) __attribute__((__overloadable__));"#;
        assert_eq!(Vec::from_iter(overloaded_names(text, &[";", "{"])), ["dot", "fma"]);
        assert_eq!(Vec::from_iter(overloaded_names(text, &[";"])), ["dot"]);
    }
}
