//! Headers that are held in memory, placed where clang finds them.

use std::path::{Component, Path};

use trefoil_quarantine::frontend::MemoryFile;

use crate::{Error, Header};

/// The headers as files, and the arguments that make clang look for them.
#[derive(Default)]
pub(super) struct PlacedHeaders {
    pub files: Vec<MemoryFile>,
    pub arguments: Vec<String>,
}

impl PlacedHeaders {
    pub fn new(headers: &[Header], folder: &str) -> Result<Self, Error> {
        let mut placed = Self::default();
        let Some(depth) = headers.iter().map(|header| climbs(header.name)).max() else {
            return Ok(placed);
        };
        // The folder that is searched lies so deep that no name climbs out of `folder`.
        let searched = format!("{folder}/relative{}", "/_".repeat(depth));
        placed.arguments.extend(["-iquote", &searched, "-I", &searched].map(String::from));
        // A folder in memory only exists if a file is in it.
        placed.files.push(MemoryFile { name: format!("{searched}/.keep"), contents: Vec::new() });

        for (index, Header { name, text }) in headers.iter().enumerate() {
            if Path::new(name).file_name().is_none() {
                return Err(Error::Compile(format!("header name `{name}` is not a file's name")));
            }
            // Of two headers with one name the first counts.
            if headers[..index].iter().any(|earlier| is_same_path(earlier.name, name)) {
                continue;
            }
            let path = if Path::new(name).is_absolute() {
                // clang searches no folder for such a name, but can be given the file's contents.
                let path = format!("{folder}/absolute/{index}");
                placed.arguments.extend(["-remap-file".to_owned(), format!("{name};{path}")]);
                path
            } else {
                format!("{searched}/{name}")
            };
            placed.files.push(MemoryFile { name: path, contents: with_file_name(name, text) });
        }
        Ok(placed)
    }
}

fn climbs(name: &str) -> usize {
    Path::new(name).components().filter(|part| *part == Component::ParentDir).count()
}

fn is_same_path(a: &str, b: &str) -> bool {
    Path::new(".").join(a) == Path::new(".").join(b)
}

/// Makes diagnostics and line tables speak of `name`, wherever clang reads the text from.
pub(super) fn with_file_name(name: &str, text: &[u8]) -> Vec<u8> {
    let name = name.replace('\\', r"\\").replace('"', "\\\"").replace(['\n', '\r'], " ");
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    let padding = text.iter().rev().take_while(|&&byte| byte == 0).count();
    [format!("#line 1 \"{name}\"\n").as_bytes(), &text[..text.len() - padding]].concat()
}
