//! The build options that mean something for GLSL.

use std::path::PathBuf;

use crate::Error;

#[derive(Default)]
pub struct Options {
    /// `#define` and `#undef` lines, in the order given.
    pub macros: String,
    pub folders: Vec<PathBuf>,
    pub hides_warnings: bool,
    pub warnings_are_errors: bool,
}

impl Options {
    pub fn parse(text: &str) -> Result<Self, Error> {
        let words = shlex::split(&escape_apostrophes(text));
        let words = words.ok_or_else(|| Error::InvalidOption(text.to_owned()))?;
        let (mut words, mut options) = (words.into_iter(), Self::default());
        while let Some(word) = words.next() {
            let invalid = || Error::InvalidOption(word.clone());
            let (flag, attached) = word.split_at_checked(2).ok_or_else(invalid)?;
            let mut value = || match attached {
                "" => words.next().ok_or_else(invalid),
                _ => Ok(attached.to_owned()),
            };
            match (flag, word.as_str()) {
                ("-D", _) => {
                    let definition = value()?.replace(['\n', '\r', '\0'], " ");
                    let (name, body) = definition.split_once('=').unwrap_or((&definition, "1"));
                    options.macros += &format!("#define {name} {body}\n");
                }
                ("-U", _) => options.macros += &format!("#undef {}\n", value()?.replace('\0', " ")),
                ("-I", _) => options.folders.push(value()?.into()),
                (_, "-w") => options.hides_warnings = true,
                (_, "-Werror") => options.warnings_are_errors = true,
                (_, "-Wno-error") => options.warnings_are_errors = false,
                // glslang's warnings have no names. `-Wp,` and its kin would hand on other options.
                ("-W", _) if !word.contains(',') => {}
                // Lines are always kept. OpenCL's options are let by, so one set serves mixed files.
                _ if word == "-g" || word.starts_with("-cl-") => {}
                _ => return Err(invalid()),
            }
        }
        Ok(options)
    }
}

/// Protects each apostrophe within a name, as in `-I/home/o'neill`, from being taken for a quote.
fn escape_apostrophes(text: &str) -> String {
    let (mut escaped, mut open_quote) = (String::new(), None);
    let mut rest = text.chars().peekable();
    while let Some(next) = rest.next() {
        match (open_quote, next) {
            (None | Some('"'), '\\') => {
                escaped.push(next);
                escaped.extend(rest.next());
                continue;
            }
            (None, '\'')
                if ends_in_name(&escaped) && rest.peek().is_some_and(|it| it.is_alphanumeric()) =>
            {
                escaped.push('\\');
            }
            (None, '\'' | '"') => open_quote = Some(next),
            _ if open_quote == Some(next) => open_quote = None,
            _ => {}
        }
        escaped.push(next);
    }
    escaped
}

/// Whether the text ends in a letter or digit that is not that of a flag such as `-I`.
fn ends_in_name(text: &str) -> bool {
    let word = text.rsplit(char::is_whitespace).next().unwrap_or_default();
    word.ends_with(char::is_alphanumeric) && !matches!(word, "-D" | "-I" | "-U")
}
