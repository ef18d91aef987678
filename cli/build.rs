//! Makes the command start quickly, and run on any system with a recent C library.

include!("../scripts/self_contained.rs");

fn main() {
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        link_statically_what_llvm_needs();
        keep_constructors_together();
        // Relocating the tables of clang and LLVM would take longer than compiling a small kernel.
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
