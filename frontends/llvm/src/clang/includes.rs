//! Which files on disk a compilation depends on.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// `files`, and each one's name in every other folder that is searched.
pub(super) fn with_rivals<'a>(
    files: &'a [PathBuf],
    searched: impl Iterator<Item = &'a Path>,
) -> Vec<PathBuf> {
    let beside = files.iter().filter_map(|file| file.parent());
    let folders: BTreeSet<_> = searched.chain(beside).chain([Path::new(".")]).collect();
    let names = files
        .iter()
        .flat_map(|file| folders.iter().filter_map(|folder| file.strip_prefix(folder).ok()));
    let rivals = names.flat_map(|name| folders.iter().map(move |folder| folder.join(name)));
    Vec::from_iter(BTreeSet::from_iter(rivals.chain(files.iter().cloned())))
}
