//! The instruction set, registers, and the targets that stand for real devices.

use std::collections::HashMap;

use crate::harness::{Folder, in_repository};

/// Keeps forty values until it has the last.
const CROWDED: &str = "kernel void k(global uint *x) {
    global uint *own = x + 40 * get_global_id(0);
    uint held[40], sum = 0;
    #pragma unroll
    for (int i = 0; i < 40; i++) sum += held[i] = ((volatile global uint *)own)[i];
    #pragma unroll
    for (int i = 0; i < 40; i++) own[i] = sum - held[i];
}";

const FEW_REGISTERS: &str =
    "version = 1\nname = \"few\"\n[machine]\nregisters = 10\nuniform_registers = 2\n";

fn resources(folder: &Folder, rest: &str) -> HashMap<String, String> {
    let line = folder.succeeds(&format!("compile k.cl --emit resources {rest}"));
    let fields = line.split_whitespace().filter_map(|field| field.split_once('='));
    fields.map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
}

#[test]
fn every_kernel_test_passes_with_hardly_any_registers() {
    let folder = Folder::with(&[("few.toml", FEW_REGISTERS)]);
    let target = folder.0.path().join("few.toml");
    let line = format!("test cl-tests --engine sim --route llvm --target '{}'", target.display());
    assert!(in_repository(&line).contains("tests passed"));
}

#[test]
fn values_that_do_not_fit_are_spilled_and_come_back() {
    let folder = Folder::with(&[("k.cl", CROWDED), ("few.toml", FEW_REGISTERS)]);
    let number = |rest, name: &str| resources(&folder, rest)[name].parse::<u32>().unwrap();
    assert!(number("--target nvidia", "registers") >= 40);
    assert_eq!(number("--target nvidia", "spills"), 0);
    assert!(number("--target few.toml", "registers") <= 10);
    assert!(number("--target few.toml", "spills") >= 30);

    folder.succeeds(
        "run k.cl --engine sim --target few.toml --global 1 --arg x=iota:40 --save x=x.bin",
    );
    assert_eq!(
        folder.read("x.bin"),
        Vec::from_iter((0..40_u32).flat_map(|held| (780 - held).to_le_bytes()))
    );
}

#[test]
fn an_unrolled_walk_over_a_tile_keeps_no_register_for_each_address() {
    let source = "kernel void k(global float *x, int rounds) {
        local float tile[32][16];
        for (int round = 0; round < rounds; round++) {
            tile[round & 31][get_local_id(0)] = x[round];
            barrier(CLK_LOCAL_MEM_FENCE);
            float sum = 0;
            #pragma unroll
            for (int row = 0; row < 32; row++) sum += tile[row][get_local_id(0)];
            x[get_global_id(0)] = sum;
        }
    }";
    let found = resources(&Folder::with(&[("k.cl", source)]), "--target amd");
    assert!(found["registers"].parse::<u32>().unwrap() < 16, "{found:?}");
}

#[test]
fn local_memory_limits_occupancy() {
    let source = "kernel void k(global int *x) { local int a[8192]; a[x[0]] = 1; barrier(1); x[1] = a[x[2]]; }";
    // Two groups of four waves fit in 64 KiB, and a unit holds forty waves.
    let found = resources(&Folder::with(&[("k.cl", source)]), "--target amd --local 256");
    assert_eq!([&found["local"], &found["occupancy"], &found["limit"]], ["32768", "20", "local"]);
}

#[test]
fn instructions_follow_their_source_line() {
    let source =
        "kernel void other() {}\nkernel void k(global float *x) {\n    x[get_local_id(0)] = 2;\n}";
    let folder = Folder::with(&[("k.cl", source)]);
    let isa = folder.succeeds("compile k.cl --emit isa --kernel k");
    let (_, after) = isa.rsplit_once("; k.cl:3: x[get_local_id(0)] = 2;\n").expect(&isa);
    assert!(after.contains("store.global") && !isa.contains("kernel other"), "{isa}");
    folder.fails("compile k.cl --emit isa --kernel absent", 1, "absent");
}

#[test]
fn a_target_refuses_what_its_device_lacks() {
    let fails = |body: &str, rest: &str, reason| {
        let source = format!("kernel void k(global float *x) {{ {body} }}");
        Folder::with(&[("k.cl", &source)]).fails(&format!("run k.cl --arg x=0 {rest}"), 1, reason);
    };
    fails(
        "local float a[32768]; a[(int)*x] = 1; *x = a[0];",
        "--global 1 --target nvidia",
        "local memory",
    );
    fails("double d = *x; *x = d / 3;", "--global 1 --target mobile", "double");
    fails("", "--global 512 --local 512 --target amd", "256");
    fails(
        "*x = get_sub_group_id();",
        "--global 1 --target minimal --options=-cl-std=CL3.0",
        "get_sub_group_id",
    );
}
