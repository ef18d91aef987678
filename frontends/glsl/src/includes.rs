//! Finding the files that `#include` names.

use std::fs;
use std::path::{Component, Path, PathBuf};

use crate::Source;
use crate::options::Options;
use crate::text::{decode, quotable, version_directive};

/// Stops a file that includes itself.
const MOST_NESTED: usize = 200;

pub struct Includes<'a> {
    source: &'a Source<'a>,
    options: &'a Options,
    drops_versions: bool,
    /// Every path on disk that was tried.
    pub tried: Vec<PathBuf>,
}

impl<'a> Includes<'a> {
    pub fn new(source: &'a Source<'a>, options: &'a Options, drops_versions: bool) -> Self {
        Self { source, options, drops_versions, tried: Vec::new() }
    }

    /// The file's name for messages, and its text. `includer` is `None` for `#include <name>`.
    pub fn find(
        &mut self,
        name: &str,
        includer: Option<&str>,
        depth: usize,
    ) -> Option<(String, String)> {
        let (name, mut text) = self.search(name, includer, depth)?;
        if let Some(directive) = version_directive(&text).filter(|_| self.drops_versions) {
            text.replace_range(directive, "");
        }
        if depth > MOST_NESTED {
            return Some((name, format!("#error includes nest more than {MOST_NESTED} deep\n")));
        }
        Some((name, text))
    }

    fn search(
        &mut self,
        name: &str,
        includer: Option<&str>,
        depth: usize,
    ) -> Option<(String, String)> {
        // glslang has no name for the first file.
        let includer = includer.map(|file| if depth <= 1 { self.source.name } else { file });
        let beside = includer.and_then(|file| Path::new(file).parent());
        let in_memory = |path: &Path| {
            let path = normalized(path);
            self.source.headers.iter().find(|header| normalized(Path::new(header.0)) == path)
        };
        let header = in_memory(Path::new(name)).or_else(|| in_memory(&beside?.join(name)));
        if let Some((name, text)) = header {
            return Some((quotable(name), decode(text)));
        }
        let first = Path::new(self.source.name).parent().filter(|_| includer.is_some());
        let folders = self.options.folders.iter().map(PathBuf::as_path);
        beside.into_iter().chain(folders).chain(first).find_map(|folder| {
            let path = folder.join(name);
            if !self.tried.contains(&path) {
                self.tried.push(path.clone());
            }
            Some((quotable(&path.to_string_lossy()), read(&path)?))
        })
    }
}

/// The name of a header in memory without `.`, and without `..` where a folder comes before it.
fn normalized(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if result.file_name().is_some() => _ = result.pop(),
            _ => result.push(component),
        }
    }
    result
}

/// The text of a plain file: a device or a pipe might never end.
pub fn read(path: &Path) -> Option<String> {
    Some(decode(&path.is_file().then(|| fs::read(path).ok())??))
}
