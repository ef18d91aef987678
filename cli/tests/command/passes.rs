//! Kernels that a target's limits split into passes.

use std::collections::BTreeSet;

use crate::harness::{Folder, in_repository};

/// 40 multiplications and 40 additions, each of which needs the one before.
fn chain() -> String {
    let steps: String = (1..=40).map(|step| format!("    a = a * a + {step};\n")).collect();
    format!("kernel void k(global uint *x) {{\n    uint a = x[0];\n{steps}    x[0] = a;\n}}")
}

/// The kernel tests meet `tiny` on the route `written`.
#[test]
fn kernel_tests_pass_with_every_check_where_every_limit_binds() {
    let flags = "--check all --route llvm --target examples/targets/small.toml";
    assert!(in_repository(&format!("test cl-tests {flags}")).contains("tests passed"));
}

#[test]
fn passes_are_listed_against_the_limits_and_run_in_order() {
    let folder = Folder::with(&[("k.cl", &chain())]);
    let listing = folder.succeeds("compile k.cl --target tiny --emit passes");
    assert!(listing.starts_with("kernel k: 5 passes, 4 scalars saved in 16 bytes"), "{listing}");
    assert_eq!(listing.matches(" 16/16 ").count(), 5, "{listing}");
    assert!(folder.succeeds("compile k.cl --emit passes").starts_with("kernel k: 1 pass\n"));

    let expected = (1..=40).fold(3_u32, |a, step| a.wrapping_mul(a).wrapping_add(step));
    folder.succeeds("compile k.cl --target tiny -o split.nir");
    for (file, engine) in [("k.cl", "sim"), ("k.cl", "jit"), ("split.nir", "sim")] {
        let line = format!("run {file} --target tiny --engine {engine} --global 1 --arg x=3");
        assert_eq!(folder.succeeds(&format!("{line} --print x")), format!("x = {expected}\n"));
    }
}

#[test]
fn the_graph_has_a_colour_for_each_pass() {
    let graph =
        Folder::with(&[("k.cl", &chain())]).succeeds("compile k.cl --target tiny --emit dot");
    let colours = graph.split("fillcolor=\"").skip(1).filter_map(|rest| rest.split('"').next());
    assert!(graph.starts_with("digraph \"k\" {"));
    assert_eq!(colours.collect::<BTreeSet<_>>().len(), 5);
    // A value that is saved is read once, or twice by one multiplication.
    assert_eq!(graph.matches("dashed").count(), 4);
}

#[test]
fn what_cannot_fit_is_a_build_error() {
    let folder = Folder::with(&[
        ("k.cl", &chain()),
        ("blind.toml", "version = 1\n[pass]\nreads = 0"),
        ("typo.toml", "version = 1\n[pass]\nraeds = 4"),
    ]);
    let refusal = "k.cl:2:14: this cannot fit a pass: the target's limit on `reads` is 0";
    folder.fails("compile k.cl --target blind.toml", 1, refusal);
    folder.fails("run k.cl --target blind.toml --global 1 --arg x=3", 1, refusal);
    folder.fails("compile k.cl --target typo.toml", 2, "unknown field `raeds`");
}

#[cfg(feature = "glsl")]
#[test]
fn the_wood_shader_has_the_same_bits_however_it_is_split() {
    let folder = Folder::with(&[
        ("wood.frag", include_str!("../../../examples/wood.frag")),
        ("small.toml", include_str!("../../../examples/targets/small.toml")),
        ("medium.toml", include_str!("../../../examples/targets/medium.toml")),
    ]);
    let draw = |flags: &str| {
        let launch = "--global 32,18 --arg resolution=32,18 --save colour=wood.bin";
        folder.succeeds(&format!("run wood.frag {launch} {flags}"));
        folder.read("wood.bin")
    };
    let whole = draw("--engine sim");
    assert!(whole.chunks(16).collect::<BTreeSet<_>>().len() > 500);
    for target in ["tiny", "small.toml", "medium.toml"] {
        for engine in ["sim", "jit"] {
            assert!(
                draw(&format!("--target {target} --engine {engine}")) == whole,
                "{target}, {engine}"
            );
        }
    }
}
