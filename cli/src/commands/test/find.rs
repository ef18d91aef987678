//! Finding the tests among a project's files.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use trefoil::Format;

use super::Header;
use crate::input;

const ENDING: &str = ".test.toml";

#[derive(Default)]
pub struct Found {
    pub tests: Vec<PathBuf>,
    /// How many sources in the folders have no header, and no test beside them.
    pub other_sources: usize,
}

pub fn tests(paths: &[PathBuf]) -> Result<Found> {
    let mut found = Found::default();
    for path in paths {
        let mut files = Vec::new();
        input::collect(path, |file| is_source(file) || source_beside(file).is_some(), &mut files)
            .with_context(|| format!("cannot read {}", path.display()))?;
        for file in files {
            let is_named = file == *path;
            let mut beside = file.clone().into_os_string();
            beside.push(ENDING);
            let beside = Some(PathBuf::from(beside)).filter(|beside| beside.is_file());
            // A file that was named is tried in any case, so that its failure says what is missing.
            if is_toml(&file) || may_have_header(&file) || (is_named && beside.is_none()) {
                found.tests.push(file);
            } else if beside.is_none() {
                found.other_sources += 1;
            }
            found.tests.extend(beside);
        }
    }
    let mut seen = HashSet::new();
    found.tests.retain(|file| seen.insert(file.clone()));
    ensure!(
        !found.tests.is_empty(),
        "no test was found: a test is a .cl, .comp, .vert or .frag file with a `trefoil-test` \
         header, or a {ENDING} file"
    );
    Ok(found)
}

pub fn is_toml(file: &Path) -> bool {
    file.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("toml"))
}

/// For `sort.cl.test.toml`, the path of `sort.cl`.
pub fn source_beside(test: &Path) -> Option<PathBuf> {
    let has_ending = test.to_string_lossy().to_ascii_lowercase().ends_with(ENDING);
    has_ending.then(|| test.with_extension("").with_extension(""))
}

fn is_source(file: &Path) -> bool {
    matches!(Format::of_file(file), Some(Format::OpenClC | Format::Glsl))
        && !input::is_only_included(file)
}

/// A file that cannot be read may have one, and then fails as a test.
fn may_have_header(file: &Path) -> bool {
    fs::read(file).map_or(true, |bytes| Header::is_in(&String::from_utf8_lossy(&bytes)))
}
