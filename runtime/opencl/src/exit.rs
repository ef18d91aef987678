//! Lets the host exit while a kernel is being compiled.

use std::ffi::{c_int, c_void};

/// The linker sends here each request of the driver's own C++ code to destroy a static object at
/// exit. None is destroyed, since a thread of ours may still be using it.
extern "C" fn forget_destructor(_: *const c_void, _: *const c_void, _: *const c_void) -> c_int {
    0
}

// Unlike `no_mangle`, this does not export the name from the library.
#[cfg(target_os = "linux")]
std::arch::global_asm!(
    ".globl __wrap___cxa_atexit",
    ".hidden __wrap___cxa_atexit",
    ".set __wrap___cxa_atexit, {}",
    sym forget_destructor
);
