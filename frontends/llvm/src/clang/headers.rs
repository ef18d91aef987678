//! Headers that are held in memory, written to where clang finds them.

use std::ffi::OsString;
use std::fs;
use std::path::{Component, Path, PathBuf};

use tempfile::TempDir;

use crate::{Error, Header};

/// A temporary folder with the headers.
pub(super) struct HeaderFolder {
    folder: TempDir,
    /// The arguments that make clang look there.
    pub arguments: Vec<OsString>,
}

impl HeaderFolder {
    pub fn write(headers: &[Header]) -> Result<Self, Error> {
        let folder = tempfile::Builder::new().prefix("trefoil-headers").tempdir()?;
        // The folder that is searched lies so deep that no name climbs out of the temporary one.
        let depth = headers.iter().map(|header| climbs(header.name)).max().unwrap_or(0);
        let mut searched = folder.path().join("relative");
        searched.extend(std::iter::repeat_n("_", depth));
        fs::create_dir_all(&searched)?;
        let mut arguments: Vec<OsString> = Vec::new();
        for flag in ["-iquote", "-I"] {
            arguments.extend([flag.into(), searched.clone().into()]);
        }

        // Of two headers with one name the first counts, so it is written last.
        for (index, Header { name, text }) in headers.iter().enumerate().rev() {
            if Path::new(name).file_name().is_none() {
                return Err(Error::Compile(format!("header name `{name}` is not a file's name")));
            }
            let path = if Path::new(name).is_absolute() {
                // clang searches no folder for such a name, but can be given the file's contents.
                let path = folder.path().join(index.to_string());
                let mut mapping = OsString::from(format!("{name};"));
                mapping.push(&path);
                arguments.extend(["-remap-file".into(), mapping]);
                path
            } else {
                make_folders(&searched, name)?
            };
            fs::write(path, with_file_name(name, text))?;
        }
        Ok(Self { folder, arguments })
    }

    pub fn holds(&self, file: &Path) -> bool {
        file.starts_with(self.folder.path())
    }
}

fn climbs(name: &str) -> usize {
    Path::new(name).components().filter(|part| *part == Component::ParentDir).count()
}

/// Makes each folder that the path `name` passes through, even one that it leaves again by `..`.
fn make_folders(start: &Path, name: &str) -> Result<PathBuf, Error> {
    let mut path = start.to_owned();
    for part in Path::new(name).components() {
        fs::create_dir_all(&path)?;
        path.push(part);
    }
    Ok(path)
}

/// Makes diagnostics and line tables speak of `name`, wherever clang reads the text from.
pub(super) fn with_file_name(name: &str, text: &[u8]) -> Vec<u8> {
    let name = name.replace('\\', r"\\").replace('"', "\\\"").replace(['\n', '\r'], " ");
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    let padding = text.iter().rev().take_while(|&&byte| byte == 0).count();
    [format!("#line 1 \"{name}\"\n").as_bytes(), &text[..text.len() - padding]].concat()
}
