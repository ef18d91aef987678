//! Keeps the driver loaded for the life of its host.

fn main() {
    // After `dlclose`, worker threads would be left running code that is no longer mapped.
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
