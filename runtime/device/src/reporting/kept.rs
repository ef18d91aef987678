//! Names for programs that have none, and files for their sources.

use std::io::{self, Write};
use std::path::Path;
use std::{fmt, fs};

use xxhash_rust::xxh3::Xxh3;

use super::for_each_place;
use crate::sources::Sources;
use crate::{Place, Report};

/// The same for every build of one source, in any process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ProgramId(u64);

impl ProgramId {
    pub(crate) fn of<'a>(texts: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let mut hasher = Xxh3::new();
        texts.into_iter().for_each(|text| hasher.update(text));
        Self(hasher.digest())
    }
}

impl fmt::Display for ProgramId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:08x}", self.0 >> 32)
    }
}

/// `<source>` is `ID.cl`, `lib/a.h` is `ID-a.h`, and the listing `<il>#f` is `ID-f.nir`.
fn file_name(name: &str, text: &[u8]) -> String {
    /// Mangled names can be longer than a file's may be.
    const LONGEST: usize = 100;
    let id = ProgramId::of([text]);
    let plain = |name: &str| -> String {
        let is_plain = |c: char| c.is_alphanumeric() || "._-".contains(c);
        name.chars().take(LONGEST).map(|c| if is_plain(c) { c } else { '_' }).collect()
    };
    match name.rsplit_once('#') {
        Some((_, function)) if text.starts_with(b"fn ") => format!("{id}-{}.nir", plain(function)),
        _ if name.starts_with("<il>") => format!("{id}.spv"),
        _ if name.starts_with('<') => format!("{id}.cl"),
        _ => format!("{id}-{}", plain(name.rsplit('/').next().unwrap_or(name))),
    }
}

/// Puts a source into `folder`, and gives its path there.
pub(crate) fn keep(folder: &Path, name: &str, text: &[u8]) -> Option<String> {
    let path = folder.join(file_name(name, text));
    // Hosts often pass a text's closing zero with it, which editors take for a binary file.
    let is_module = name.starts_with("<il>");
    let padding = text.iter().rev().take_while(|&&byte| byte == 0 && !is_module).count();
    let text = &text[..text.len() - padding];
    let write = || -> io::Result<()> {
        if fs::read(&path).is_ok_and(|kept| kept == text) {
            return Ok(());
        }
        // Another process may be keeping the same source.
        fs::create_dir_all(folder)?;
        let mut file = tempfile::Builder::new()
            .permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666))
            .tempfile_in(folder)?;
        file.write_all(text)?;
        file.persist(&path)?;
        Ok(())
    };
    if let Err(error) = write() {
        let _ = writeln!(io::stderr(), "trefoil: error: {}: {error}", path.display());
        return None;
    }
    Some(path.to_string_lossy().into_owned())
}

/// Makes `report` name the kept copies of the files that only its program holds.
pub(super) fn rename_files(report: &mut Report, sources: &Sources, folder: &Path) {
    let kept = |file: &str| keep(folder, file, sources.held_text(file)?.as_bytes());
    for file in sources.held_files() {
        let mention = format!(" at {file}:");
        if report.message.contains(&mention)
            && let Some(path) = kept(file)
        {
            report.message = report.message.replace(&mention, &format!(" at {path}:"));
        }
    }
    let rename = |place: &mut Place| {
        if let Some(path) = kept(&place.file) {
            place.file = path;
        }
    };
    for_each_place(report, &mut |place| {
        rename(place);
        place.macros.iter_mut().for_each(|definition| rename(&mut definition.place));
    });
}
