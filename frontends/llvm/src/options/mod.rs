//! OpenCL build options, turned into arguments of `clang -cc1`.

mod words;

use std::path::PathBuf;

use crate::Error;

/// Options that clang spells as OpenCL does, and some of its own that other drivers let through.
const FORWARDED: &[&str] = &[
    "-cl-fast-relaxed-math",
    "-cl-finite-math-only",
    "-cl-fp32-correctly-rounded-divide-sqrt",
    "-cl-mad-enable",
    "-cl-no-signed-zeros",
    "-cl-single-precision-constant",
    "-cl-uniform-work-group-size",
    "-cl-unsafe-math-optimizations",
    "-ffp-contract=off",
    "-ffp-contract=on",
    "-pedantic",
    "-pedantic-errors",
    "-w",
];

/// Options that clang's front end spells in another way.
const RESPELLED: &[(&str, &str)] = &[
    ("-cl-no-signed-zeroes", "-cl-no-signed-zeros"),
    ("-ffast-math", "-cl-fast-relaxed-math"),
    // With `fast`, clang leaves all fusing to the back end.
    ("-ffp-contract=fast", "-ffp-contract=on"),
];

/// Options that grant a freedom the frontend does not use, or ask for what it always does.
const WITHOUT_EFFECT: &[&str] = &[
    "-O0",
    "-O1",
    "-O2",
    "-O3",
    "-Os",
    "-cl-denorms-are-zero",
    "-cl-intel-128-GRF-per-thread",
    "-cl-intel-256-GRF-per-thread",
    "-cl-intel-greater-than-4GB-buffer-required",
    "-cl-intel-no-prera-scheduling",
    "-cl-kernel-arg-info",
    "-cl-no-subgroup-ifp",
    "-cl-opt-disable",
    "-cl-strict-aliasing",
    "-fno-strict-aliasing",
    "-g",
    "-gline-tables-only",
];

const C_VERSIONS: &[&str] = &["CL1.0", "CL1.1", "CL1.2", "CL2.0", "CL3.0", "CL3.1"];
const CXX_VERSIONS: &[&str] = &["CLC++", "CLC++1.0", "CLC++2021"];

/// Options whose value is attached or is the next word.
const WITH_VALUE: &[&str] = &["-D", "-U", "-include"];
/// The same, where the value is a folder to search for headers.
const WITH_FOLDER: &[&str] = &["-I", "-iquote", "-isystem"];

/// What older versions of clang only warned of, so that programs in use still do it.
const ONCE_WARNINGS: &[&str] = &[
    "implicit-function-declaration",
    "implicit-int",
    "incompatible-function-pointer-types",
    "incompatible-pointer-types",
    "int-conversion",
    "return-mismatch",
    "return-type",
];

/// What a string of build options asks for.
#[derive(Debug, Default)]
pub(crate) struct Options {
    pub arguments: Vec<String>,
    /// The folders that are searched for headers.
    pub folders: Vec<PathBuf>,
    /// Whether the language is C++ for OpenCL.
    pub is_cxx: bool,
    /// Whether it is OpenCL C 3.1, which clang is given as 3.0.
    pub is_3_1: bool,
}

impl Options {
    pub fn parse(text: &str) -> Result<Self, Error> {
        let words = words::split(text).ok_or_else(|| Error::InvalidOption(text.to_owned()))?;
        let mut words = words.into_iter();
        let mut options = Self::default();
        while let Some(word) = words.next() {
            if options.add(&word, &mut words).is_none() {
                return Err(Error::InvalidOption(word));
            }
        }
        // Of two arguments that disagree, clang takes the later.
        options.arguments.splice(..0, defaults(&options.arguments));
        Ok(options)
    }

    /// Gives `None` if `word` is no option, or lacks its value.
    fn add(&mut self, word: &str, rest: &mut impl Iterator<Item = String>) -> Option<()> {
        let flag = WITH_VALUE.iter().chain(WITH_FOLDER).find(|&&flag| word.starts_with(flag));
        if let Some(&flag) = flag {
            let value = if word == flag { rest.next()? } else { word[flag.len()..].to_owned() };
            if WITH_FOLDER.contains(&flag) {
                self.folders.push(value.as_str().into());
            }
            self.arguments.extend([flag.to_owned(), value]);
        } else if let Some(version) = word.strip_prefix("-cl-std=") {
            let version = version.to_ascii_uppercase();
            self.is_cxx = CXX_VERSIONS.contains(&version.as_str());
            if !self.is_cxx && !C_VERSIONS.contains(&version.as_str()) {
                return None;
            }
            self.is_3_1 = version == "CL3.1";
            self.arguments
                .push(format!("-cl-std={}", if self.is_3_1 { "CL3.0" } else { &version }));
        } else if FORWARDED.contains(&word) || word.starts_with("-W") {
            self.arguments.push(word.to_owned());
        } else if let Some(&(_, spelling)) = RESPELLED.iter().find(|(name, _)| *name == word) {
            self.arguments.push(spelling.to_owned());
        } else if !WITHOUT_EFFECT.contains(&word) {
            return None;
        }
        Some(())
    }
}

/// The arguments that come before the user's own.
fn defaults(arguments: &[String]) -> Vec<String> {
    // A program may name the warnings of any compiler.
    let mut defaults = vec!["-cl-std=CL1.2".to_owned(), "-Wno-unknown-warning-option".to_owned()];
    let strictness = arguments.iter().rfind(|word| *word == "-Werror" || *word == "-Wno-error");
    let is_strict = strictness.is_some_and(|word| word == "-Werror");
    let is_silent = arguments.iter().any(|word| word == "-w");
    // `-Wno-error=` would exempt them from a later `-Werror` too.
    if !is_strict || is_silent {
        defaults.extend(ONCE_WARNINGS.iter().map(|name| format!("-Wno-error={name}")));
    }
    defaults
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_may_be_attached_separate_or_quoted() {
        let options = Options::parse(r#"-DA=1 -D B -I "my headers" -g"#).unwrap();
        let last = options.arguments.last_chunk().unwrap();
        assert_eq!(*last, ["-D", "A=1", "-D", "B", "-I", "my headers"]);
        assert_eq!(options.folders, [PathBuf::from("my headers")]);
    }

    #[test]
    fn bad_options_are_named() {
        for bad in ["-load", "-cl-std=CL9.9", "-D", "-I \"open"] {
            assert!(matches!(Options::parse(bad), Err(Error::InvalidOption(name)) if name == bad));
        }
    }
}
