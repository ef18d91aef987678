//! The call into `bridge.cpp`.

use std::ffi::{CStr, CString, OsStr, OsString, c_char, c_void};
use std::os::unix::ffi::OsStrExt;

// The bridge needs LLVM's libraries, which that crate links.
use llvm_sys as _;
use trefoil_quarantine::frontend::{ClangAnswer, ClangRequest, retire, take_log, take_output};

/// Where clang is told that it is installed. No such folder is on disk.
const RESOURCES: &str = "/<built-in>/clang";

/// The names and texts of clang's own headers. Each text ends in a zero.
const HEADERS: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/headers.rs"));

#[repr(C)]
struct File {
    name: *const c_char,
    contents: *const u8,
    /// Without the zero at the end.
    size: usize,
}

unsafe extern "C" {
    fn trefoil_run_clang(
        arguments: *const *const c_char,
        argument_count: usize,
        files: *const File,
        file_count: usize,
        context: *mut c_void,
        note_file: unsafe extern "C" fn(*mut c_void, *const c_char),
    ) -> bool;
}

pub(crate) fn run(ClangRequest { mut arguments, mut files }: ClangRequest) -> ClangAnswer {
    // LLVM's SPIR-V back end keeps ids and options from one module to the next.
    if arguments.iter().any(|word| word == "-emit-obj") {
        retire();
    }
    arguments.extend(["-resource-dir", RESOURCES].map(String::from));
    let arguments: Vec<_> = arguments.iter().map(|word| c_string(word)).collect();
    let arguments: Vec<_> = arguments.iter().map(|word| word.as_ptr()).collect();

    for file in &mut files {
        file.contents.push(0);
    }
    let given = files.iter().map(|file| (c_string(&file.name), &file.contents[..]));
    let own = HEADERS
        .iter()
        .map(|(name, text)| (c_string(&format!("{RESOURCES}/include/{name}")), text.as_bytes()));
    let named: Vec<_> = given.chain(own).collect();
    let describe = |(name, text): &(CString, &[u8])| File {
        name: name.as_ptr(),
        contents: text.as_ptr(),
        size: text.len() - 1,
    };
    let files: Vec<_> = named.iter().map(describe).collect();

    let mut included: Vec<OsString> = Vec::new();
    // SAFETY: every pointer outlives the call, and the context is what `note_file` expects.
    let has_succeeded = unsafe {
        trefoil_run_clang(
            arguments.as_ptr(),
            arguments.len(),
            files.as_ptr(),
            files.len(),
            (&raw mut included).cast(),
            note_file,
        )
    };
    included.retain(|name| !name.as_bytes().starts_with(RESOURCES.as_bytes()));
    let log = String::from_utf8_lossy(&take_log()).into_owned();
    ClangAnswer { has_succeeded, output: take_output(), log, included }
}

unsafe extern "C" fn note_file(included: *mut c_void, name: *const c_char) {
    // SAFETY: the context is the list in `run`, and the bridge passes a C string.
    let (included, name) =
        unsafe { (&mut *included.cast::<Vec<OsString>>(), CStr::from_ptr(name)) };
    included.push(OsStr::from_bytes(name.to_bytes()).to_owned());
}

fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', " ")).unwrap_or_default()
}
