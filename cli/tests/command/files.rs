//! Files as people save them, and input that is past the limits.

use std::process::Command;

use crate::harness::Folder;

/// With a byte-order mark, CRLF, and a comment in Latin-1.
fn as_on_windows(comment: &str, text: &str) -> Vec<u8> {
    let text = text.replace('\n', "\r\n");
    ["\u{feff}".as_bytes(), comment.as_bytes(), b" caf\xe9\r\n", text.as_bytes()].concat()
}

#[test]
fn the_encoding_and_the_name_of_a_file_change_nothing() {
    let folder = Folder::with(&[]);
    let source = "#include <é.h>\nkernel void k(global int *x) {\n x[get_global_id(0)] += BY; }\n";
    folder.write("mes données/K.CL", as_on_windows("//", source));
    folder.write("en têtes/é.h", as_on_windows("//", "#define BY \\\n 2\n"));
    folder.write("à.TOML", as_on_windows("#", "version = 1\nalu_width = 4\n"));
    folder.write("à.txt", as_on_windows("#", "version 1\n* kernel:k\n"));
    let (program, launch) = ("'mes données/K.CL' -I 'en têtes'", "--arg x=1 --print x --global");
    folder.fails(&format!("run {program} {launch} 2"), 1, "oob-read: mes données/K.CL:4:");

    let text = folder.succeeds(&format!("compile {program} --stop-after frontend"));
    folder.write("K.NIR", as_on_windows(";", &text));
    for program in [program, "K.NIR"] {
        let line = format!("run {program} --target à.TOML --suppress à.txt {launch} 2");
        assert_eq!(folder.succeeds(&line), "x = 3\n");
    }

    let text = "define spir_kernel void @k(ptr addrspace(1) %x) {
        store i32 3, ptr addrspace(1) %x\n ret void }";
    folder.write("K.LL", as_on_windows(";", text));
    assert_eq!(folder.succeeds("run K.LL --global 1 --arg x=int:1 --print x"), "x = 3\n");

    let header = "/* trefoil-test 1\n[[launch]]\nglobal = [1]\nargs.x = '1'\nexpect.x = '3'\n*/\n";
    folder.write(
        "t/T.CL",
        as_on_windows("//", &format!("{header}{}", "kernel void k(global int *x) { *x += 2; }")),
    );
    assert!(folder.succeeds("test t --engine sim").contains("1 of 1 tests passed"));
}

/// Runs a kernel `k` with one gigabyte of address space, and expects a refusal.
#[track_caller]
fn refused(file: &str, contents: impl AsRef<[u8]>, flags: &str, message: &str) {
    let folder = Folder::with(&[]);
    folder.write(file, contents);
    let line = format!("ulimit -v 1000000; exec \"$0\" run {file} --global 1 --cache off {flags}");
    let mut shell = Command::new("sh");
    shell.args(["-c", &line, env!("CARGO_BIN_EXE_trefoil")]).current_dir(folder.0.path());
    let output = shell.output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(1) && said.contains(message), "{}: {said}", output.status);
}

#[test]
fn sizes_past_the_limits_are_refused() {
    let with = |array| format!("kernel void k(global int *x) {{ {array}; a[*x] = 1; *x = a[1]; }}");
    refused("k.cl", with("int a[1 << 28]"), "", "bytes of private memory");
    refused("k.cl", with("local int a[1 << 28]"), "", "bytes of local memory");
    refused("k.cl", with("int a[1L << 40]"), "", "k.cl:1:");
    refused(
        "k.cl",
        with("static global int a[1 << 28]"),
        "--options -cl-std=CL3.0",
        "cannot allocate",
    );
    refused("k.cl", with("int a[2]"), "--arg x=zeros:1000000000", "cannot allocate");
    refused("k.nir", vec![b' '; (256 << 20) + 1], "", "the limit is 268435456");
    let header = [0x0723_0203, 0x1_0000, 0, u32::MAX, 0].map(u32::to_le_bytes);
    refused("k.spv", header.concat(), "", "the id bound is 4294967295; the limit is 4194303");
}

#[test]
fn nesting_past_the_limits_is_refused() {
    let brackets = format!("kernel void k() {{ {}{} }}", "{".repeat(100_000), "}".repeat(100_000));
    refused("k.cl", brackets, "", "bracket nesting level exceeded");
    let arrays =
        format!("@x = global {}i8{} zeroinitializer", "[1 x ".repeat(1 << 22), "]".repeat(1 << 22));
    refused("k.ll", arrays, "", "k.ll: invalid LLVM IR");
    let doubling: String =
        (1..40).map(|n| format!("void f{n}() {{ f{0}(); f{0}(); }}", n - 1)).collect();
    let source = format!("void f0() {{ barrier(1); }} {doubling} kernel void k() {{ f39(); }}");
    refused("k.cl", source, "", "grows too large");
}
