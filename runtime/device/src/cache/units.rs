//! The cache's entries for OpenCL C and GLSL, which save starting clang or glslang.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use super::{Cache, Key};
use crate::{Error, Format, Source, Unit};

/// Source that has one of these depends on more than can be seen from the files that it included.
const UNPREDICTABLE: [&str; 4] = ["__DATE__", "__TIME", "__has_include", "#embed"];

/// The first line of an entry, as JSON. The rest is the unit's binary.
#[derive(Serialize, Deserialize)]
struct Preamble {
    /// The hash of each file, or `None` for one that must not exist.
    dependencies: Vec<(PathBuf, Option<u128>)>,
    warnings: String,
}

impl Cache {
    /// As [`Unit::compile`]. Says too whether the unit was in the cache.
    pub(crate) fn compile(&self, source: &Source) -> Result<(Unit, bool), Error> {
        let Source {
            format, specialization, specialization_text, features, descriptor_counts, ..
        } = source;
        let choices = format!(
            "{format:?} {specialization:?} {specialization_text:?} {features:?} {descriptor_counts:?}"
        );
        let mut parts = vec![
            choices.as_bytes(),
            source.name.as_bytes(),
            source.options.as_bytes(),
            source.bytes,
        ];
        let headers = source.headers.iter().flat_map(|&(name, text)| [name.as_bytes(), text]);
        headers.for_each(|part| parts.push(part));
        let parts = || parts.iter().copied();
        let is_kept =
            matches!(format, Format::OpenClC | Format::Glsl) && parts().all(is_predictable);
        let Some(key) = is_kept.then(|| Key::of(parts())).flatten() else {
            return Ok((Unit::compile(source)?, false));
        };
        if let Some(unit) = self.read(key).and_then(|entry| unit_if_current(&entry)) {
            return Ok((unit, true));
        }
        let start = SystemTime::now();
        let (unit, dependencies) = Unit::compile_noting_dependencies(source)?;
        entry(&unit, dependencies, start).map(|entry| self.write(key, &entry));
        Ok((unit, false))
    }
}

fn is_predictable(text: &[u8]) -> bool {
    let text = String::from_utf8_lossy(text);
    !UNPREDICTABLE.iter().any(|word| text.contains(word))
}

fn contents(file: &Path) -> Option<Vec<u8>> {
    file.is_file().then(|| fs::read(file).ok()).flatten()
}

/// The unit in an entry, unless a file that it depends on has changed.
pub fn unit_if_current(entry: &[u8]) -> Option<Unit> {
    let (preamble, binary) = entry.split_at(entry.iter().position(|&byte| byte == b'\n')? + 1);
    let Preamble { dependencies, warnings } = serde_json::from_slice(preamble).ok()?;
    let is_same = |(file, hash): &(PathBuf, _)| contents(file).as_deref().map(xxh3_128) == *hash;
    let unit = dependencies.iter().all(is_same).then(|| Unit::from_binary(binary).ok())??;
    Some(Unit { warnings, ..unit })
}

/// `None` if a file has changed since `start`, for then the compiler may have read something else.
fn entry(unit: &Unit, dependencies: Vec<PathBuf>, start: SystemTime) -> Option<Vec<u8>> {
    let hashed = |file: PathBuf| {
        let Some(text) = contents(&file) else { return Some((file, None)) };
        let is_settled = fs::metadata(&file).ok()?.modified().ok()? < start;
        (is_settled && is_predictable(&text)).then(|| (file, Some(xxh3_128(&text))))
    };
    let dependencies = dependencies.into_iter().map(hashed).collect::<Option<_>>()?;
    let preamble = serde_json::to_vec(&Preamble { dependencies, warnings: unit.warnings.clone() });
    Some([preamble.ok()?, b"\n".to_vec(), unit.to_binary()].concat())
}
