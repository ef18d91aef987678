//! Finding the executable of the frontend process.

use std::env;
use std::ffi::{CStr, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// Where the command lies, from the folder of a driver: in a build, and in the two installed layouts.
const PLACES: [&str; 3] = ["trefoil", "../bin/trefoil", "../../bin/trefoil"];

static EXECUTABLE: OnceLock<Option<PathBuf>> = OnceLock::new();

/// The file that `TREFOIL_FRONTEND` names, or the command that came with this code.
pub fn executable() -> Option<&'static Path> {
    let beside_this_code = || {
        let file = file_of_this_code()?;
        let folder = file.parent()?;
        PLACES.iter().map(|place| folder.join(place)).find(|path| path.is_file())
    };
    EXECUTABLE.get_or_init(|| chosen_or(beside_this_code)).as_deref()
}

/// Says that this program is the command, and so can be its own frontend process.
pub fn use_own_executable() {
    // SAFETY: the kernel passes every process the path that it was started by, as a C string. Unlike
    // `/proc`, that is there in any root.
    let started_by = unsafe { CStr::from_ptr(libc::getauxval(libc::AT_EXECFN) as *const _) };
    EXECUTABLE.get_or_init(|| chosen_or(|| resolve(started_by)));
}

fn chosen_or(default: impl FnOnce() -> Option<PathBuf>) -> Option<PathBuf> {
    match env::var_os("TREFOIL_FRONTEND").filter(|value| !value.is_empty()) {
        Some(value) if value == "off" => None,
        Some(path) => std::path::absolute(path).ok(),
        None => default(),
    }
}

/// The library or the program that this function is in.
fn file_of_this_code() -> Option<PathBuf> {
    // SAFETY: zeros are valid for the pointers of `Dl_info`. If `dladdr` succeeds it has filled in a
    // name that lasts while this code is loaded.
    unsafe {
        let mut found: libc::Dl_info = std::mem::zeroed();
        let has_name = libc::dladdr(file_of_this_code as *const _, &mut found) != 0
            && !found.dli_fname.is_null();
        resolve(has_name.then(|| CStr::from_ptr(found.dli_fname))?)
    }
}

fn resolve(path: &CStr) -> Option<PathBuf> {
    Path::new(OsStr::from_bytes(path.to_bytes())).canonicalize().ok()
}
