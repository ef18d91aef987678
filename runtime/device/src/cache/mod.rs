//! Compiled code on disk, which any number of processes share.
//!
//! An entry is a file named by the hash of its key and of Trefoil's build. It is written under
//! another name and then renamed, and starts with a checksum. Whatever goes wrong is a miss.

mod units;

use std::fs::{self, DirBuilder, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::SystemTime;

use findshlibs::{Avma, IterationControl, Segment, SharedLibrary, TargetSharedLibrary};
use xxhash_rust::xxh3::{Xxh3, xxh3_64_with_seed, xxh3_128};

pub use self::units::unit_if_current;
use crate::Settings;

/// The folder of this format, inside the one that the user names.
const VERSION: &str = "v1";
/// Each has an equal share of the size, so that making room only has to list a few files.
const SHARDS: u64 = 64;
const DRAFT_PREFIX: &str = "draft";

/// The linker's id for the file that this code is in.
static BUILD: LazyLock<Option<Vec<u8>>> = LazyLock::new(|| {
    let (here, mut build) = (Avma((&raw const BUILD).addr()), None);
    TargetSharedLibrary::each(|file| {
        if !file.segments().any(|segment| segment.is_load() && segment.contains_avma(file, here)) {
            return IterationControl::Continue;
        }
        build = file.id().map(|id| id.as_bytes().to_vec());
        IterationControl::Break
    });
    build
});

#[derive(Clone)]
pub(crate) struct Cache {
    folder: PathBuf,
    shard_size: u64,
}

/// Names an entry.
#[derive(Clone, Copy)]
pub(crate) struct Key(u128);

impl Key {
    /// `None` in a build that has no id, which could not tell its entries from another's.
    pub(crate) fn of<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> Option<Self> {
        let mut hasher = Xxh3::new();
        hasher.update(BUILD.as_deref()?);
        for part in parts {
            hasher.update(&part.len().to_le_bytes());
            hasher.update(part);
        }
        Some(Self(hasher.digest128()))
    }

    /// The key of a part of what this one names.
    #[cfg_attr(not(feature = "llvm"), expect(dead_code))]
    pub(crate) fn and(self, part: &[u8]) -> Self {
        Self(xxh3_128(&[&self.0.to_le_bytes(), part].concat()))
    }

    /// Also tells an entry from one that was copied over it.
    fn checksum(self, contents: &[u8]) -> [u8; 8] {
        xxh3_64_with_seed(contents, self.0 as u64).to_le_bytes()
    }
}

impl Cache {
    pub(crate) fn of(settings: &Settings) -> Option<Self> {
        let folder = std::path::absolute(settings.cache.as_ref()?).ok()?.join(VERSION);
        Some(Self { folder, shard_size: settings.cache_size / SHARDS })
    }

    fn shard(&self, key: Key) -> PathBuf {
        self.folder.join(format!("{:02x}", key.0 as u64 % SHARDS))
    }

    fn path(&self, key: Key) -> PathBuf {
        self.shard(key).join(format!("{:032x}", key.0))
    }

    pub(crate) fn read(&self, key: Key) -> Option<Vec<u8>> {
        let path = self.path(key);
        fs::metadata(&path)
            .ok()
            .filter(|found| found.is_file() && found.len() <= self.shard_size)?;
        let (mut file, mut checksum, mut contents) = (File::open(path).ok()?, [0; 8], Vec::new());
        file.metadata().ok().filter(is_own)?;
        file.read_exact(&mut checksum).and_then(|()| file.read_to_end(&mut contents)).ok()?;
        // The entries that were used longest ago go first.
        let _ = file.set_modified(SystemTime::now());
        (checksum == key.checksum(&contents)).then_some(contents)
    }

    pub(crate) fn write(&self, key: Key, contents: &[u8]) -> io::Result<()> {
        let (shard, entry) = (self.shard(key), [&key.checksum(contents), contents].concat());
        let room =
            self.shard_size.checked_sub(entry.len() as u64).ok_or(io::ErrorKind::FileTooLarge)?;
        // Entries are run as machine code, so they are the user's alone.
        DirBuilder::new().recursive(true).mode(0o700).create(&shard)?;
        shrink(&shard, room)?;
        let mut draft = tempfile::NamedTempFile::with_prefix_in(DRAFT_PREFIX, shard)?;
        draft.write_all(&entry)?;
        draft.persist(self.path(key))?;
        Ok(())
    }
}

/// Whether nobody but this user can have written a file.
fn is_own(file: &fs::Metadata) -> bool {
    // SAFETY: the call has no preconditions.
    file.uid() == unsafe { libc::geteuid() } && file.mode() & 0o022 == 0
}

/// Removes the oldest files of a shard, drafts that were left behind too, until the rest fit `size`.
fn shrink(shard: &Path, size: u64) -> io::Result<()> {
    let describe = |file: fs::DirEntry| {
        let name = file.file_name().into_string().ok()?;
        let is_ours = name.starts_with(DRAFT_PREFIX)
            || (name.len() == 32 && u128::from_str_radix(&name, 16).is_ok());
        let metadata = file.metadata().ok().filter(|_| is_ours)?;
        Some((metadata.modified().ok()?, metadata.len(), file.path()))
    };
    let mut files: Vec<_> = fs::read_dir(shard)?.flatten().filter_map(describe).collect();
    files.sort_unstable();
    let mut kept = 0;
    for (_, length, path) in files.into_iter().rev() {
        kept += length;
        if kept > size {
            let _ = fs::remove_file(path);
        }
    }
    Ok(())
}
