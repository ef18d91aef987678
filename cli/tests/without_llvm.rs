//! What works in a build with `--no-default-features`.

#![cfg(not(feature = "llvm"))]

#[path = "command/harness.rs"]
#[allow(dead_code, reason = "the other tests use the rest")]
mod harness;

use harness::Folder;

#[test]
fn spirv_runs_on_the_simulator() {
    let folder = Folder::with(&[]);
    folder.write("k.spv", include_bytes!("../../spirv-samples/particles.O2.spv"));
    let printed = folder.succeeds(
        "run k.spv --global 1 --arg 0=float4:3,0,4,0 --arg 1=uint:0 --arg 2=uchar:zeros:32 --print 0",
    );
    assert_eq!(printed, "0 = (3.0, 0.0, 4.0, 5.0)\n");
}

#[test]
fn what_needs_llvm_says_so() {
    let folder = Folder::with(&[("k.cl", "kernel void k() {}")]);
    folder.fails("run k.cl --global 1", 1, "built without LLVM");
    folder.fails("run k.cl --global 1 --engine jit", 2, "LLVM");
}
