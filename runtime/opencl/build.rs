//! Keeps the driver whole for the life of its host.

include!("../../scripts/self_contained.rs");

fn main() {
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        link_statically_what_llvm_needs();
        keep_constructors_together();
        // After `dlclose`, worker threads would be left running code that is no longer mapped.
        println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
        // See `src/exit.rs`.
        println!("cargo::rustc-cdylib-link-arg=-Wl,--wrap=__cxa_atexit");
        // The disk cache tells builds apart by it.
        println!("cargo::rustc-cdylib-link-arg=-Wl,--build-id");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
