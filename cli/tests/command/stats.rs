//! `trefoil stats`.

use serde_json::Value;

use crate::harness::{Folder, in_repository};

/// The second read of `x[1]` and the first write of `x[0]` are needless.
const WASTEFUL: &str = "kernel void k(global int *x) { x[0] = x[1]; x[0] = x[1] + 1; }";

const LADDER: &str = "kernel void k(global int *x, int choice) {
    local int tile[4];
    int *either = choice ? (int *)x : (int *)tile;
    x[1] = *either;
}";

/// The sum of the numbers at a JSON pointer, or in the object there.
fn total(figures: &Value, pointer: &str) -> u64 {
    match figures.pointer(pointer).unwrap() {
        Value::Object(parts) => parts.values().map(|part| total(part, "")).sum(),
        number => number.as_u64().unwrap(),
    }
}

fn of_benchmarks(target: &str) -> Vec<Value> {
    let line = format!("stats bench --json --options -cl-std=CL3.0 --target {target}");
    let statistics: Value = serde_json::from_str(&in_repository(&line)).unwrap();
    statistics["programs"].as_object().unwrap().values().cloned().collect()
}

#[test]
fn each_program_of_a_folder_has_its_figures() {
    let folder = Folder::with(&[("all/a.cl", WASTEFUL), ("all/b/b.cl", LADDER), ("all/c.txt", "")]);
    let json = folder.succeeds("stats all --json --options -cl-std=CL3.0");
    let statistics: Value = serde_json::from_str(&json).unwrap();
    assert_eq!(statistics["version"], 1);
    let [plain, ladder] = ["all/a.cl", "all/b/b.cl"].map(|name| &statistics["programs"][name]);
    for (pointer, expected) in [
        ("/instructions/load", 1),
        ("/instructions/store", 1),
        ("/instructions/alu", 1),
        ("/peak_live_values", 1),
        ("/ladders", 0),
        ("/passes", 1),
    ] {
        assert_eq!(total(plain, pointer), expected, "{pointer}");
    }
    assert_eq!(ladder["ladders"], 1);
    assert!(total(plain, "/peak_heap_bytes") > total(plain, "/ir"));
    assert!(plain["microseconds"]["optimize"].is_u64());
    assert!(folder.succeeds("stats all/a.cl").contains("bytes an instruction"));
}

#[test]
fn a_comparison_shows_what_was_helped_and_what_was_hurt() {
    let folder = Folder::with(&[("k.cl", WASTEFUL)]);
    let words = |line: &str| folder.succeeds(line).split_whitespace().collect::<Vec<_>>().join(" ");
    folder.write("kept.json", folder.succeeds("stats k.cl --json --keep-accesses"));
    folder.write("removed.json", folder.succeeds("stats k.cl --json"));
    let better = words("stats k.cl --against kept.json");
    assert!(better.contains("helped k.cl: loads 2 1 -50.0% helped k.cl: stores 2 1"), "{better}");
    assert!(!better.contains("HURT"), "{better}");
    let worse = words("stats k.cl --keep-accesses --against removed.json");
    assert!(worse.contains("HURT k.cl: loads 1 2 +100.0%"), "{worse}");
}

#[test]
fn wrong_input_is_named_and_the_rest_is_still_measured() {
    let folder = Folder::with(&[
        ("all/bad.cl", "kernel void k() { int x = ; }"),
        ("all/good.cl", WASTEFUL),
        ("empty/notes.txt", ""),
        ("later.json", "{\"version\": 2}"),
        ("cut.json", "{\"version\": 1"),
    ]);
    for (line, message) in [
        ("all", "all/bad.cl:1:27: error"),
        ("all", "1 program(s) with 1 kernel(s)"),
        ("empty", "no kernel or shader was found"),
        ("none", "cannot read none"),
        ("all --against later.json", "later.json is of version 2"),
        ("all --against cut.json", "cut.json is not the output of `trefoil stats --json`"),
    ] {
        folder.fails(&format!("stats {line}"), 1, message);
    }
}

#[test]
fn the_ir_takes_at_most_48_bytes_an_instruction() {
    let programs = of_benchmarks("scalar32");
    let kinds = programs.iter().flat_map(|figures| figures["ir"].as_object().unwrap().values());
    let bytes: u64 = kinds.map(|kind| total(kind, "/bytes")).sum();
    let instructions: u64 = programs.iter().map(|figures| total(figures, "/instructions")).sum();
    assert!(bytes <= 48 * instructions, "{bytes} bytes for {instructions} instructions");
}

#[test]
fn the_order_and_reuse_both_save_intermediates() {
    let programs = of_benchmarks("tiny");
    let sum = |least_passes, name: &str| -> u64 {
        let chosen = programs.iter().filter(|figures| total(figures, "/passes") >= least_passes);
        chosen.map(|figures| total(&figures["intermediates"][name], "")).sum()
    };
    assert!(sum(0, "saved") < sum(0, "saved_in_source_order"));
    assert!(2 * sum(10, "bytes") <= sum(10, "bytes_without_reuse"));
    assert!(sum(10, "bytes") > 0);
}
