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

#[test]
fn a_shader_runs_as_spirv() {
    let folder = Folder::with(&[("s.frag", "")]);
    folder.write("s.spv", include_bytes!("../../spirv-samples/shade.spv"));
    let printed = folder.succeeds(
        "run s.spv --global 2,1 --spec GAIN=2 --arg uv=grid --arg picture=1x1:1,2,3,4 \
         --arg turn=1,0,0,2 --arg extra=zeros:3 --print colour --print kept",
    );
    assert_eq!(printed, "colour = (2.0, 4.0, 0.25, 0.25), (0.0, 0.0, 0.0, 0.0)\nkept = 3\n");
    if !cfg!(feature = "glsl") {
        folder.fails("compile s.frag", 1, "built without GLSL");
    }
}
