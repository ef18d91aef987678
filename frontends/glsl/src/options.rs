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
        let words = shlex::split(text).ok_or_else(|| Error::InvalidOption(text.to_owned()))?;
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
                // Lines are always kept. OpenCL's options are let by, so one set serves mixed files.
                _ if word == "-g" || word.starts_with("-cl-") => {}
                _ => return Err(invalid()),
            }
        }
        Ok(options)
    }
}
