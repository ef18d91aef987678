//! Compiles the bridge to clang, links clang's libraries, and lists the headers to build in.
//!
//! `clang-sys` binds libclang, which cannot generate code, and Debian has no static one for it to link.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// Each needs only those after it.
const LIBRARIES: [&str; 16] = [
    "CodeGen",
    "Frontend",
    "Driver",
    "Options",
    "Parse",
    "Serialization",
    "Sema",
    "AnalysisLifetimeSafety",
    "Analysis",
    "ASTMatchers",
    "APINotes",
    "Edit",
    "AST",
    "Lex",
    "Basic",
    "Support",
];

/// How the names of the headers begin that a kernel can use: OpenCL's, and those of freestanding C.
const HEADERS: [&str; 7] = ["opencl-c", "std", "__std", "float", "__float", "limits", "iso646"];

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-changed=src/bridge.cpp");
    println!("cargo::rustc-check-cfg=cfg(has_clang)");
    let Some(llvm_config) = env::var_os("DEP_LLVM_22_CONFIG_PATH") else { return };
    let folder = |flag| {
        let printed = Command::new(&llvm_config).arg(flag).output().expect("llvm-config runs");
        PathBuf::from(String::from_utf8_lossy(&printed.stdout).trim())
    };
    let (libraries, includes) = (folder("--libdir"), folder("--includedir"));
    let headers = libraries.join("clang/22/include");
    // So that installing them later is noticed.
    println!("cargo::rerun-if-changed={}", includes.display());
    if !(libraries.join("libclangCodeGen.a").exists() && headers.join("opencl-c.h").exists()) {
        println!("cargo::warning=no libclang-22-dev, so OpenCL C will need clang-22 at run time");
        return;
    }

    cc::Build::new()
        .cpp(true)
        .std("c++17")
        .flags(["-fno-exceptions", "-isystem", &includes.to_string_lossy()])
        .define("NDEBUG", None)
        .debug(false)
        .file("src/bridge.cpp")
        .compile("bridge");
    for name in LIBRARIES {
        println!("cargo::rustc-link-lib=static:-bundle=clang{name}");
    }
    list_headers(&headers);
    println!("cargo::rustc-cfg=has_clang");
}

/// Writes an array of each header's name and contents.
fn list_headers(folder: &Path) {
    let files = fs::read_dir(folder).expect("the folder exists").flatten();
    let mut names: Vec<_> = files.map(|file| file.file_name().display().to_string()).collect();
    names.retain(|name| HEADERS.iter().any(|start| name.starts_with(start)));
    names.sort();
    let entry = |name: &String| {
        // clang's lexer wants a zero after the text.
        format!("({name:?}, concat!(include_str!({:?}), \"\\0\")),\n", folder.join(name))
    };
    let list = format!("&[{}]", names.iter().map(entry).collect::<String>());
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    fs::write(out.join("headers.rs"), list).expect("the build folder can be written");
}
