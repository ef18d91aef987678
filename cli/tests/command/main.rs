//! The `trefoil` command, as a user runs it.

#![cfg(feature = "llvm")]

mod checks;
mod estimates;
mod files;
mod harness;
mod machine;
mod passes;
mod profile;
mod reports;
mod schedules;
#[cfg(feature = "glsl")]
mod shaders;
mod stats;
mod untrusted_ir;

use std::fs;
use std::path::Path;
use std::process::Command;

use harness::{Folder, in_repository, trefoil};

const SCALE: &str = "kernel void scale(global float *x, float by) { x[get_global_id(0)] *= by; }";

#[test]
fn every_kernel_test_passes_on_each_engine_route_and_target() {
    assert!(in_repository("test cl-tests").contains("tests passed, each in up to 12 way(s)"));
}

#[test]
fn run_takes_every_kind_of_value() {
    let source = "kernel void k(global int3 *out, global const short *in, local int *part, int2 by,
                               global int *absent) {
        int g = get_global_id(0);
        part[get_local_id(0)] = in[g];
        out[g] += (int3)(part[get_local_id(0)] * by, !absent);
    }";
    let printed = Folder::with(&[("k.cl", source)]).succeeds(
        "run k.cl --groups 1 --local 2 --arg out=iota:2 --arg 1=-3,0x10 --arg part=local:8 \
         --arg by=10,100 --arg absent=null --print out --print 1",
    );
    assert_eq!(printed, "out = (-30, -299, 3), (163, 1604, 6)\n1 = -3, 16\n");
}

#[test]
fn saved_files_read_back() {
    let folder = Folder::with(&[("k.cl", SCALE)]);
    folder.succeeds(
        "run k.cl --global 1,2 --arg x=0,0.2 --arg by=1 --save x=x.npy --save x=x.PNG --save x=x.bin",
    );
    assert_eq!(folder.read("x.bin"), [0.0_f32, 0.2].map(f32::to_le_bytes).concat());
    assert!(folder.read("x.PNG").starts_with(b"\x89PNG"));
    for file in ["x.npy", "x.PNG", "x.bin"] {
        let line = format!("run k.cl --global 2 --arg x={file} --arg by=2 --print x");
        assert_eq!(folder.succeeds(&line), "x = 0.0, 0.4\n");
    }
}

#[test]
fn files_are_linked_and_options_reach_the_compiler() {
    let folder = Folder::with(&[
        (
            "main.cl",
            "#include \"f.h\"\nkernel void k(global int *x) { *x = f(__OPENCL_C_VERSION__); }",
        ),
        ("my headers/f.h", "int f(int);"),
        ("f.cl", "int f(int x) { return x + MORE; }"),
    ]);
    let rest =
        "-I 'my headers' -D 'MORE=1 + 1' --options -cl-std=CL3.0 --global 1 --arg x=0 --print x";
    assert_eq!(folder.succeeds(&format!("run main.cl f.cl {rest}")), "x = 302\n");
    folder.fails(&format!("run main.cl {rest}"), 1, "`f`");
}

#[test]
fn opencl_c_links_with_spirv() {
    let main = "int f(int); kernel void k(global int *x) { *x = f(20); }";
    let folder = Folder::with(&[("main.cl", main), ("f.cl", "int f(int x) { return 2 * x + 1; }")]);
    let mut clang = std::process::Command::new(trefoil_llvm::Clang::find().unwrap().path());
    clang.args(["--target=spirv64", "-c", "f.cl", "-o", "f.spv"]).current_dir(folder.0.path());
    assert!(clang.status().unwrap().success());
    assert_eq!(folder.succeeds("run main.cl f.spv --global 1 --arg x=0 --print x"), "x = 41\n");
}

#[test]
fn a_report_names_its_line_and_sets_the_status() {
    let folder = Folder::with(&[("k.cl", SCALE)]);
    let outcome = trefoil(folder.0.path(), "run k.cl --global 3 --arg x=1,2 --arg by=2 --print x");
    assert_eq!((outcome.status, &*outcome.stdout), (1, "x = 2.0, 4.0\n"));
    assert!(outcome.stderr.starts_with("trefoil: oob-read: k.cl:1:"), "{}", outcome.stderr);
}

#[test]
fn wrong_arguments_and_sizes_are_named() {
    let folder = Folder::with(&[("k.cl", SCALE), ("short.npy", "\u{93}NUM"), ("odd.bin", "abc")]);
    for (flags, message) in [
        ("--arg x=1", "kernel `scale` needs a value for `by` (float)"),
        ("--arg y=1", "no argument `y`; it has `x` (float*), `by` (float)"),
        ("--arg by=two", "argument `by` (float): `two` is not a value of type float"),
        ("--arg by=1,2", "it takes 4 bytes, but 2 of float make 8"),
        ("--arg by=1 --arg 1=2", "argument `by` (float) is given twice"),
        ("--arg x=local:4", "only a local pointer takes"),
        ("--arg x=ones:4", "`ones` is not zeros, iota, random"),
        ("--arg x=zeros:999999999999999999", "cannot allocate"),
        ("--arg x=uchar:256", "256 is out of range for type uchar"),
        ("--arg x=none.npy", "cannot read none.npy"),
        ("--arg x=short.npy", "short.npy: not a .npy file"),
        ("--arg x=odd.bin", "3 bytes do not make a whole number of float"),
        ("--kernel other", "no kernel is named `other`; the program has: scale"),
        ("--arg x=1 --arg by=1 --print by", "argument `by` (float) is not a buffer"),
        ("--arg x=1 --arg by=1 --local 3", "local size 3 does not divide the global size 4"),
        ("--arg x=1 --arg by=1 --local 2,2", "has 1 dimension(s) but the local size has 2"),
        ("--arg x=zeros:4 --arg by=1 --save x=no/x.bin", "cannot write no/x.bin"),
    ] {
        folder.fails(&format!("run k.cl --global 4 {flags}"), 1, message);
    }
}

#[test]
fn wrong_usage_has_its_own_status() {
    let folder = Folder::with(&[("k.cl", SCALE)]);
    for (line, message) in [
        ("run k.cl", "--global"),
        ("run k.cl --global 4 --arg x", "the `=` is missing"),
        ("run k.cl --global 4 --save x=x.jpg", "must end in .npy, .png or .bin"),
        ("run k.cl --groups 4", "--groups needs --local"),
        ("run k.cl --global 4 --engine gpu", "--engine: `gpu` is not one of auto, sim, jit"),
        ("compile k.cl --stop-after nothing", "frontend"),
        ("opt k.cl --passes nothing", "the passes are"),
    ] {
        folder.fails(line, 2, message);
    }
}

#[test]
fn wrong_programs_are_named_with_the_place() {
    let folder =
        Folder::with(&[("k.cl", "kernel void k() {\n  int x = ;\n}"), ("k.nir", "nir 1\n?")]);
    folder.write("k.spv", [3, 2, 0x23, 7, 0, 0]);
    folder.write("k.ll", "define nonsense");
    folder.fails("compile k.cl", 1, "k.cl:2:11: error: expected expression");
    folder.fails("compile k.nir", 1, "k.nir:2:1:");
    folder.fails("compile k.spv", 1, "cut short");
    folder.fails("compile k.ll", 1, "k.ll: invalid LLVM IR");
    folder.fails("compile k.txt", 1, "k.txt: a program's name ends in .cl");
    folder.fails("compile none.cl", 1, "cannot read none.cl");
}

#[test]
fn the_text_of_the_ir_can_be_optimised_and_run() {
    let folder = Folder::with(&[("k.cl", SCALE)]);
    folder.succeeds("compile k.cl --stop-after frontend -o raw.nir");
    folder.succeeds("opt raw.nir --passes inline,vars_to_ssa,dead_code -o small.nir");
    assert!(folder.read("small.nir").len() < folder.read("raw.nir").len());
    let printed = folder.succeeds("run small.nir --global 2 --arg x=1,2 --arg by=3 --print x");
    assert_eq!(printed, "x = 3.0, 6.0\n");
}

#[test]
fn the_code_of_the_jit_can_be_read() {
    let folder = Folder::with(&[("k.cl", SCALE)]);
    assert!(folder.succeeds("compile k.cl --emit llvm --local 64").contains("fmul <"));
    assert!(folder.succeeds("compile k.cl --emit asm").contains("mul"));
}

#[test]
fn avx2_code_has_no_masked_store_to_its_own_memory() {
    let file = "cl-tests/memory/partial_local_stores.cl";
    let printed = in_repository(&format!("compile {file} --local 32 --cpu avx2 --emit asm"));
    assert!(printed.contains("ret") && !printed.contains("maskmov"));
}

#[test]
fn only_unknown_address_spaces_need_a_ladder() {
    let unknown =
        in_repository("compile bench/kernels/generic_pointers.cl --options -cl-std=CL3.0");
    assert!(["load_global", "load_local", "load_private"].iter().all(|op| unknown.contains(op)));
    let known = in_repository("compile bench/kernels/saxpy.cl --options -cl-std=CL3.0");
    assert!(known.contains("load_global") && !known.contains("load_private"));
}

#[test]
fn a_test_fails_when_it_should() {
    let folder = Folder::with(&[]);
    let launch = "[[launch]]\nglobal = [2]\nargs = { x = '1 2', by = '2' }";
    for (header, mark, message) in [
        (format!("1\n{launch}\nexpect.x = '2 5'"), "", "x[1] is 4.0, expected 5.0 (1 of 2 differ)"),
        (format!("1\n{launch}\nexpect.x = '2'"), "", "`x` holds 2 numbers, but 1 are expected"),
        (format!("1\n{launch}"), "", "expects no value or report"),
        (format!("1\n{launch}"), "// report: oob-read", "no oob-read was reported at line 6"),
        (format!("1\n{launch}\nexpect.x = '_ _'").replace("[2]", "[3]"), "", "unexpected report"),
        (format!("1\n{launch}\nexpcet.x = '2 4'"), "", "line 5"),
        (format!("3\n{launch}"), "", "version 3"),
    ] {
        folder.write("t.cl", format!("/* trefoil-test {header}\n*/\n{SCALE} {mark}"));
        folder.fails("test t.cl --engine sim --route llvm --target scalar32", 1, message);
    }
}

#[test]
fn written_spirv_keeps_the_signature_and_runs() {
    let source = "typedef struct { char tag; long by; } Step;
        kernel __attribute__((reqd_work_group_size(2, 1, 1)))
        void k(global uint2 *restrict out, global const float *in, Step step, ushort n) {
            int g = get_global_id(0);
            out[g] = (uint2)(in[g], step.by + n);
        }";
    let folder = Folder::with(&[("k.cl", source)]);
    folder.succeeds("compile k.cl --emit spirv -o k.spv");
    let signature = |file: &str| {
        let module = folder.succeeds(&format!("compile {file} --stop-after frontend"));
        module.lines().filter(|line| line.contains(" arg ")).collect::<Vec<_>>().join("\n")
    };
    assert_eq!(signature("k.spv"), signature("k.cl"));
    assert_eq!(signature("k.spv").lines().count(), 4);
    let printed = folder.succeeds(
        "run k.spv --groups 1 --arg out=zeros:2 --arg in=1.5,7 --arg step=long:0,5 --arg n=65535 \
         --print out",
    );
    assert_eq!(printed, "out = (1, 65540), (7, 65540)\n");
}

#[test]
fn written_spirv_is_valid_and_generic_only_if_the_target_allows() {
    let (repository, folder) =
        (Path::new(env!("CARGO_MANIFEST_DIR")).join(".."), Folder::with(&[]));
    let tool = |name: &str| {
        let output = Command::new(name).arg(folder.0.path().join("k.spv")).output();
        let output = output.expect("spirv-tools is installed");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    let mut generic_on = Vec::new();
    for tests in ["bench/kernels", "cl-tests/control", "cl-tests/memory", "cl-tests/sync"] {
        let files =
            fs::read_dir(repository.join(tests)).unwrap().map(|entry| entry.unwrap().path());
        for file in files.filter(|file| !file.to_string_lossy().contains("/sub_group_")) {
            println!("{}", file.display());
            folder.write("k.cl", fs::read(file).unwrap());
            for target in ["scalar32", "tiny"] {
                let flags = format!("--options -cl-std=CL3.0 --target {target}");
                folder.succeeds(&format!("compile k.cl {flags} --emit spirv -o k.spv"));
                tool("spirv-val");
                generic_on.extend(tool("spirv-dis").contains(" Generic").then_some(target));
            }
        }
    }
    assert!(generic_on.contains(&"scalar32") && !generic_on.contains(&"tiny"));
}

#[test]
fn what_spirv_cannot_hold_is_named() {
    for (source, message) in [
        (
            "struct N { global struct N *next; }; global struct N ring = {&ring};\n\
             kernel void k(global ulong *out) { *out = (ulong)ring.next; }",
            "cannot be written as SPIR-V: the initializer of `ring` leads back to it",
        ),
        (
            "kernel void k() { printf(\"hello\"); }",
            "k.cl:1:19: cannot be written as SPIR-V: `printf`",
        ),
        ("int f() { return 1; }", "it has no kernel"),
    ] {
        let line = "compile k.cl --options -cl-std=CL3.0 --emit spirv -o k.spv";
        Folder::with(&[("k.cl", source)]).fails(line, 1, message);
    }
}
