//! Reports, suppressions and time limits.

use serde_json::{Value, json};

use crate::harness::{Folder, in_repository, trefoil};

const RACY: &str = "kernel void shift(global int *x) {
\tint next = x[get_global_id(0) ^ 1];
\tx[get_global_id(0)] = next;
}";
const RUN_RACY: &str = "run k.cl --global 4 --local 4 --arg x=iota:4 --check all";

#[test]
fn no_check_reports_on_a_correct_kernel() {
    let said = in_repository("test cl-tests --check all --route llvm --target scalar32");
    assert!(said.contains("tests passed, each in up to 2 way(s)"));
}

#[test]
fn a_race_shows_both_accesses_once_with_a_count() {
    let folder = Folder::with(&[("k.cl", RACY)]);
    for engine in ["sim", "jit"] {
        let outcome = trefoil(folder.0.path(), &format!("{RUN_RACY} --engine {engine}"));
        let expected = "\
trefoil: race: k.cl:3:22: in kernel `shift`, work-item 0 writes 4 bytes at offset 0 of `x` (global, 16 bytes), \
which work-item 1 of the same work-group reads at k.cl:2:13, with nothing to order the two (4 times)
    3 | \tx[get_global_id(0)] = next;
      | \t                    ^
trefoil: race: k.cl:2:13: note: the other access is here
    2 | \tint next = x[get_global_id(0) ^ 1];
      | \t           ^
  in launch 1 of `shift`, [4] in groups of [4], of program ";
        let rest =
            outcome.stderr.strip_prefix(expected).unwrap_or_else(|| panic!("{}", outcome.stderr));
        assert_eq!((outcome.status, &rest[8..]), (1, "\ntrefoil: 1 report: 1 race\n"));
    }
}

#[test]
fn the_log_has_a_line_of_json_for_each_report() {
    let folder = Folder::with(&[("k.cl", RACY)]);
    folder.fails(&format!("{RUN_RACY} --report-log log"), 1, "race");
    let report: Value = serde_json::from_slice(&folder.read("log")).unwrap();
    let fields = [
        "/version",
        "/class",
        "/line",
        "/count",
        "/object/name",
        "/other/line",
        "/other/work_item",
    ];
    assert_eq!(
        json!(fields.map(|field| report.pointer(field))),
        json!([1, "race", 3, 4, "x", 2, [1, 0, 0]])
    );
}

#[test]
fn a_list_of_classes_reports_only_those() {
    let folder = Folder::with(&[("k.cl", RACY)]);
    let run = |list| RUN_RACY.replace("all", list);
    folder.succeeds(&run("bounds,uninit,misaligned"));
    folder.fails(&run("uninit,race"), 1, "trefoil: race:");
    folder.fails(
        &run("race,leaks"),
        2,
        "`leaks` is not one of bounds, off, all, numbers, oob-read",
    );
}

#[test]
fn a_suppression_silences_only_what_it_names() {
    let folder = Folder::with(&[("k.cl", RACY)]);
    let run = format!("{RUN_RACY} --suppress known");
    for rule in
        ["race k.cl:2", "race *.cl", "* kernel:sh*", "\u{feff}version 1\r\n# why\r\nrace object:x"]
    {
        folder.write("known", rule);
        folder.succeeds(&run);
    }
    for rule in ["race k.cl:1", "uninit k.cl", "race kernel:other", "race object:y"] {
        folder.write("known", rule);
        folder.fails(&run, 1, "trefoil: race:");
    }
    folder.write("known", "\nraces k.cl");
    folder.fails(&run, 2, "known:2: `races` is not a class");
}

#[test]
fn without_source_lines_a_report_quotes_the_instruction() {
    let folder = Folder::with(&[("k.cl", "kernel void k(global int *x) { x[9] = 1; }")]);
    folder.succeeds("compile k.cl --emit spirv -o k.spv");
    let outcome = trefoil(folder.0.path(), "run k.spv --global 1 --arg 0=int:zeros:2");
    let lines: Vec<_> = outcome.stderr.lines().collect();
    assert!(lines[0].starts_with("trefoil: oob-write: k.spv#k:"), "{lines:?}");
    assert!(lines[1].contains("|     store_deref 1:32, "), "{lines:?}");
}

#[test]
fn a_time_limit_names_the_endless_loop() {
    let source = "
__attribute__((noinline)) int sum(global const int *x, int n) {
    int total = 0;
    for (int i = 0; i < n; i++) total += x[i];
    return total;
}
kernel void nested(global int *x, int n) {
    while (sum(x, n) == 0) {}
}
kernel void waiting(global int *x, int n) {
    while (n > 0) barrier(CLK_LOCAL_MEM_FENCE);
}
kernel void huge(global int *x, int n) {}";
    let folder = Folder::with(&[("k.cl", source)]);
    for engine in ["sim", "jit"] {
        let run = |kernel, items: u64| {
            let arguments = "--arg x=zeros:8 --arg n=8 --timeout 100ms --local 64";
            format!("run k.cl --kernel {kernel} --global {items} {arguments} --engine {engine}")
        };
        folder.fails(&run("nested", 128), 1, "trefoil: timeout: k.cl:8:");
        folder.fails(&run("waiting", 128), 1, "trefoil: timeout: k.cl:11:");
        folder.fails(&run("huge", 1 << 60), 1, "kernel `huge` failed: it was stopped after 100ms");
    }
}

#[test]
fn bugs_planted_in_correct_kernels_are_found() {
    let barrier = "barrier(CLK_LOCAL_MEM_FENCE);";
    for (kernel, original, mutation, class) in [
        ("reduce", &*format!("step];\n        {barrier}"), "step];", "race"),
        ("scan", &format!(": 0;\n        {barrier}"), ": 0;", "race"),
        ("gemm_tiled", &format!("[x];\n        {barrier}"), "[x];", "race"),
        ("histogram", &format!("0;\n    {barrier}"), "0;", "race"),
        ("reduce", "part[me + step]", "part[me + step - 1]", "race"),
        ("scan", "me >= step ?", "me >= step - 1 ?", "oob-read"),
        ("stencil", "out[at] = in[at]", "out[at + 1] = in[at]", "oob-write"),
        ("gemm_tiled", "sum = 0.0f", "sum", "uninit"),
        ("histogram", "counts[me] = 0;", "", "uninit"),
    ] {
        let path = format!("{}/../cl-tests/bench/{kernel}.cl", env!("CARGO_MANIFEST_DIR"));
        let source = std::fs::read_to_string(path).unwrap();
        assert!(source.contains(original), "{kernel} has no `{original}`");
        let folder = Folder::with(&[("k.cl", &source.replace(original, mutation))]);
        for engine in ["sim", "jit"] {
            let run = format!(
                "test k.cl --route llvm --target scalar32 --engine {engine} --check {class}"
            );
            folder.fails(&run, 1, &format!("unexpected report: trefoil: {class}:"));
        }
    }
}

#[test]
fn a_time_limit_that_machine_code_keeps_to_is_not_spent_on_getting_that() {
    // Compiling takes longer than the limit, and so would simulating, but less than compiling.
    let round =
        |i| format!("v = v * {}u + (v >> {}) + x[(g + {i}) & 63];\n", 2 * i + 3, i % 13 + 1);
    let rounds: String = (0..240).map(round).collect();
    let source = format!(
        "kernel void k(global const uint *x, global uint *out) {{
            uint g = get_global_id(0), v = g; {rounds} out[g] = v;
        }}"
    );
    let arguments = "--global 49152 --local 64 --arg x=iota:64 --arg out=zeros:49152";
    let folder = Folder::with(&[("k.cl", &source)]);
    folder.succeeds(&format!("run k.cl {arguments} --threads 1 --timeout 80ms"));
}
