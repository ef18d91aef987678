// Shared by the build scripts of the command and the drivers.

/// Links statically the libraries that LLVM needs and that a bare system may lack, or have too old.
/// One that has no archive here stays dynamic.
fn link_statically_what_llvm_needs() {
    for name in ["stdc++", "zstd", "ffi", "z"] {
        let asked = std::process::Command::new("cc").arg(format!("-print-file-name=lib{name}.a")).output();
        let printed = asked.map(|output| output.stdout).unwrap_or_default();
        let archive = std::path::PathBuf::from(String::from_utf8_lossy(&printed).trim());
        if let Some(folder) = archive.parent().filter(|_| archive.is_absolute()) {
            println!("cargo::rustc-link-search=native={}", folder.display());
            println!("cargo::rustc-link-lib=static:-bundle={name}");
        }
    }
}

/// LLVM has hundreds of static constructors. Spread over its code, each would cost a page fault at
/// every start.
fn keep_constructors_together() {
    println!("cargo::rustc-link-arg=-Wl,-z,keep-text-section-prefix");
}
